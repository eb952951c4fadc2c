//! The one door from the enclave to a model endpoint.
//!
//! Before each call, retries included, one transaction checks the participant's consent and
//! writes the log entry. Replies are sealed and stored as they arrive.

mod client;
mod dispatch;

use super::{Gate, Permit};
use crate::domain::{Action, Details, Endpoint, Engine, Model, Outcome, Usage, today};
use crate::enclave::{Calls, Consult, Consultation, Enclave, Keyed, Turnout};
use crate::store::Participant;
use crate::vault::{ItemKind, Sealed};
use crate::{Error, Result};
use client::Client;
use dispatch::Dispatch;

pub(crate) struct Broker<'a> {
    gate: &'a Gate<'a>,
    /// Absent for an embedded model, which never asks for a call.
    line: Option<Line>,
}

struct Line {
    model: Model,
    client: Client,
    permit: Permit,
}

/// What was made for a participant, and the slots of the stored replies that went wholly into it.
pub(super) type Consulted<T> = (T, Vec<String>);

/// A participant whose work is under way.
struct Party {
    /// Among those that the broker was given.
    place: usize,
    person: Keyed,
    revision: i64,
    replies: Vec<Sealed>,
    wanted: Calls,
    /// One of their prompts has been given up.
    troubled: bool,
    /// They withdrew, changed or ceased to consent.
    has_left: bool,
}

impl<'a> Broker<'a> {
    /// Makes no call, so a missing key or a refusal stops a query before it costs anything.
    pub(crate) fn open(gate: &'a Gate, model: &Model) -> Result<Self> {
        let line = match &model.engine {
            Engine::Embedded(_) => None,
            Engine::Endpoint(endpoint) => Some(Line {
                permit: gate.permit(Action::CallModel)?,
                client: Client::new(endpoint)?,
                model: model.clone(),
            }),
        };
        Ok(Self { gate, line })
    }

    /// Tries an endpoint on invented text, and returns it with the settings that worked.
    pub(crate) fn try_out(gate: &Gate, model: &Model, endpoint: &Endpoint) -> Result<Endpoint> {
        let permit = gate.permit(Action::CallModel)?;
        client::try_out(endpoint, || {
            gate.record(&permit, Outcome::Opened, Details::about(&model.name))
        })
    }

    /// What `work` makes for each participant. An outage is an error of the whole, never of one.
    pub(crate) fn consult<C: Consultation>(
        &self,
        enclave: &mut Enclave,
        work: &C,
        people: Vec<(Participant, C::Input)>,
    ) -> Result<Vec<Result<C::Made>>> {
        let results = self.consult_tracing_replies(enclave, work, people)?;
        Ok(results.into_iter().map(|it| Ok(it?.0)).collect())
    }

    /// As [`Self::consult`], for work whose result makes its replies needless.
    pub(super) fn consult_tracing_replies<C: Consultation>(
        &self,
        enclave: &mut Enclave,
        work: &C,
        people: Vec<(Participant, C::Input)>,
    ) -> Result<Vec<Result<Consulted<C::Made>>>> {
        let mut results: Vec<_> = people.iter().map(|_| Err(no_longer_held())).collect();
        let mut parties = self.parties(&people)?;
        let today = today();
        while !parties.is_empty() {
            let case = |party: &Party| {
                let input = people[party.place].1.clone();
                (party.person.clone(), input, party.replies.clone())
            };
            let turnouts = enclave.run(Consult {
                work: work.clone(),
                people: parties.iter().map(case).collect(),
                estimate: false,
                today,
            })?;
            for (mut party, turnout) in std::mem::take(&mut parties).into_iter().zip(turnouts) {
                results[party.place] = match turnout {
                    Ok(Turnout::Needs(calls)) if !calls.is_empty() && self.line.is_some() => {
                        party.wanted = calls;
                        parties.push(party);
                        continue;
                    }
                    Ok(Turnout::Made(made, spent)) => Ok((made, spent)),
                    Ok(_) => Err(Error::failed("the job made nothing")),
                    Err(cause) => Err(cause),
                };
            }
            if let Some(line) = &self.line {
                Dispatch::run(self.gate, line, enclave, &mut parties)?;
            }
            parties.retain(|party| !party.has_left);
        }
        Ok(results)
    }

    /// The most calls in flight at once.
    pub(super) fn concurrency(&self) -> usize {
        (self.line.as_ref()).map_or(0, |line| line.client.endpoint.concurrency)
    }

    fn parties<T>(&self, people: &[(Participant, T)]) -> Result<Vec<Party>> {
        let holdings = self.gate.holdings;
        let mut keys = holdings.keyed_among(people.iter().map(|(it, _)| &it.id))?;
        let mut parties = Vec::new();
        for (place, (Participant { id, revision, .. }, _)) in people.iter().enumerate() {
            let Some(person) = keys.remove(id) else {
                continue;
            };
            parties.push(Party {
                place,
                person,
                revision: *revision,
                replies: match self.line {
                    Some(_) => holdings.store.items(id, ItemKind::Reply, None)?,
                    None => Vec::new(),
                },
                wanted: Calls::default(),
                troubled: false,
                has_left: false,
            });
        }
        Ok(parties)
    }

    /// The calls and tokens that `work` would take. Nothing leaves the enclave but the sums.
    pub(crate) fn estimate<C: Consultation>(
        gate: &Gate,
        enclave: &mut Enclave,
        work: &C,
        people: Vec<(Participant, C::Input)>,
    ) -> Result<Usage> {
        let mut inputs = Vec::new();
        for (participant, input) in people {
            let person = gate.holdings.keyed_if_held(&participant.id)?;
            inputs.extend(person.map(|person| (person, input, Vec::new())));
        }
        let turnouts = enclave.run(Consult {
            work: work.clone(),
            people: inputs,
            estimate: true,
            today: today(),
        })?;
        let mut total = Usage::default();
        for turnout in turnouts {
            if let Turnout::Estimated(usage) = turnout? {
                total += usage;
            }
        }
        Ok(total)
    }
}

fn no_longer_held() -> Error {
    Error::failed("withdrew, or was changed by someone else meanwhile; run the command again")
}
