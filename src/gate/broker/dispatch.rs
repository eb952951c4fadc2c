//! Sends a round of calls: so many at a time, each logged first, with retries.
//!
//! One transaction stores the replies that have arrived and logs the calls that take their places.
//! So no more calls than the endpoint's concurrency are ever paid for and not yet stored.
//!
//! Only the transfers run on other threads. Consent, the log and the enclave stay on this one.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use super::client::Fault;
use super::{Line, Party};
use crate::domain::{Details, Digest, Outcome, today};
use crate::enclave::{Call, Calls, Enclave, KeepReplies, Reply};
use crate::gate::Gate;
use crate::{Error, Result};

const FIRST_WAIT: Duration = Duration::from_millis(500);
/// A server that asks for a longer wait pauses the job.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// How long a reply waits for others to share its transaction.
const LINGER: Duration = Duration::from_millis(5);

pub(super) struct Dispatch<'a> {
    gate: &'a Gate<'a>,
    line: &'a Line,
    parties: &'a mut [Party],
    /// These go before any new call.
    retries: VecDeque<Errand>,
    in_flight: usize,
    /// Parties whose first call is out. Their others wait, to find its prefix in the server's cache.
    warming: BTreeSet<usize>,
    warm: BTreeSet<usize>,
    /// No call starts before this. A server that is busy for one call is busy for all.
    not_before: Instant,
    outage: Option<Error>,
    /// What the next transaction stores: each party's replies, and failures for the log.
    arrived: BTreeMap<usize, Vec<(Digest, Reply)>>,
    failures: Vec<Details>,
}

struct Errand {
    party: usize,
    call: Call,
    failures: u32,
    attempt: Attempt,
}

/// A prompt is given up only if it fails both before and after the endpoint answers another.
#[derive(Clone, Copy, PartialEq)]
enum Attempt {
    Usual,
    /// Invented text goes in its place, to tell an outage from one bad prompt.
    Probe,
    Last,
}

type Arrival = (Errand, Result<Reply, Fault>);

impl<'a> Dispatch<'a> {
    /// Makes every call that the parties want, and adds the stored replies to theirs.
    pub(super) fn run(
        gate: &'a Gate,
        line: &'a Line,
        enclave: &mut Enclave,
        parties: &'a mut [Party],
    ) -> Result<()> {
        let mut round = Self {
            gate,
            line,
            parties,
            retries: VecDeque::new(),
            in_flight: 0,
            warming: BTreeSet::new(),
            warm: BTreeSet::new(),
            not_before: Instant::now(),
            outage: None,
            arrived: BTreeMap::new(),
            failures: Vec::new(),
        };
        let (sender, arrivals) = mpsc::channel();
        thread::scope(|scope| {
            loop {
                let ready = round.take_ready();
                for errand in round.commit(ready, enclave)? {
                    round.in_flight += 1;
                    let sender = sender.clone();
                    scope.spawn(move || {
                        let reply = match errand.attempt {
                            Attempt::Probe => line.client.probe(&errand.call.prompt.shape),
                            _ => line.client.call(&errand.call.prompt),
                        };
                        // Nobody listens only if the round has already failed.
                        let _ = sender.send((errand, reply));
                    });
                }
                // After an outage, what is in flight is still awaited: it is being paid for.
                if round.in_flight == 0 && (round.outage.is_some() || round.is_done()) {
                    return round.outage.take().map_or(Ok(()), Err);
                }
                round.await_arrivals(&arrivals);
            }
        })
    }

    fn is_done(&self) -> bool {
        self.retries.is_empty() && self.parties.iter().all(|party| party.wanted.is_empty())
    }

    fn take_ready(&mut self) -> Vec<Errand> {
        if self.outage.is_some() || Instant::now() < self.not_before {
            return Vec::new();
        }
        let room = self.line.client.endpoint.concurrency - self.in_flight;
        let retried = room.min(self.retries.len());
        let mut ready: Vec<_> = self.retries.drain(..retried).collect();
        for (place, party) in self.parties.iter_mut().enumerate() {
            while ready.len() < room
                && (self.warm.contains(&place) || !self.warming.contains(&place))
                && let Some(call) = party.wanted.pop()
            {
                self.warming.insert(place);
                ready.push(Errand {
                    party: place,
                    call,
                    failures: 0,
                    attempt: Attempt::Usual,
                });
            }
        }
        ready
    }

    /// Stores what has arrived, and logs each errand whose participant has not left, changed or
    /// ceased to consent. Returns those errands, which may now go out.
    fn commit(&mut self, mut errands: Vec<Errand>, enclave: &mut Enclave) -> Result<Vec<Errand>> {
        if errands.is_empty() && self.arrived.is_empty() && self.failures.is_empty() {
            return Ok(errands);
        }
        let (model, parties) = (&self.line.model, &mut *self.parties);
        let (arrived, mut entries) = (std::mem::take(&mut self.arrived), Vec::new());
        let (owners, mut bundles): (Vec<usize>, _) = (arrived.keys().copied().collect(), vec![]);
        if !arrived.is_empty() {
            let own = |(place, replies): (usize, _)| (parties[place].person.clone(), replies);
            bundles = enclave.run(KeepReplies(arrived.into_iter().map(own).collect()))?;
            let details = Details::about(&model.name).with_receipt(enclave.receipt()?);
            entries.push((Outcome::Progressed, details));
        }
        entries.extend(self.failures.drain(..).map(|it| (Outcome::Failed, it)));
        let concerned = errands.iter().map(|errand| errand.party);
        let concerned: BTreeSet<usize> = concerned.chain(owners.iter().copied()).collect();

        self.gate.commit_all(&self.line.permit, |transaction| {
            let ids = concerned.iter().map(|&place| &parties[place].person.id);
            let current = transaction.participants_among(ids)?;
            let unchanged = |party: &Party| {
                let now = current.get(&party.person.id);
                now.filter(|now| now.revision == party.revision)
            };
            for (place, bundle) in owners.into_iter().zip(bundles) {
                let (party, bundle) = (&mut parties[place], bundle?);
                if unchanged(party).is_some() {
                    transaction.add_item(&bundle)?;
                    party.replies.push(bundle);
                } else {
                    party.leave();
                }
            }
            errands.retain(|errand| {
                let party = &mut parties[errand.party];
                if !unchanged(party).is_some_and(|now| model.may_read(&now.consent, today())) {
                    party.leave();
                    return false;
                }
                let mut details = Details::about(&model.name);
                if errand.attempt != Attempt::Probe {
                    details.add(&party.person.id, errand.call.key);
                }
                entries.push((Outcome::Opened, details));
                true
            });
            Ok(entries)
        })?;
        Ok(errands)
    }

    /// Returns when there is something to store or to send.
    fn await_arrivals(&mut self, arrivals: &Receiver<Arrival>) {
        let held = self.not_before.saturating_duration_since(Instant::now());
        let patience = match self.in_flight {
            1.. if held.is_zero() => LONGEST_WAIT,
            _ => held,
        };
        let Ok(first) = arrivals.recv_timeout(patience) else {
            return;
        };
        self.receive(first);
        let until = Instant::now() + LINGER;
        while self.in_flight > 0
            && let Ok(next) = arrivals.recv_timeout(until.saturating_duration_since(Instant::now()))
        {
            self.receive(next);
        }
    }

    fn receive(&mut self, (errand, outcome): Arrival) {
        self.in_flight -= 1;
        match (outcome, errand.attempt) {
            (Ok(_), Attempt::Probe) => self.retry(errand, Attempt::Last),
            (Ok(reply), _) => self.keep(&errand, reply),
            (Err(fault), Attempt::Last) if fault.may_be_the_prompts => self.give_up(&errand),
            (Err(fault), _) => self.retry_or_pause(errand, &fault),
        }
    }

    fn keep(&mut self, errand: &Errand, reply: Reply) {
        self.warm.insert(errand.party);
        let replies = self.arrived.entry(errand.party).or_default();
        replies.push((errand.call.key, reply));
    }

    /// A pause would tell the researcher of this one prompt, with no noise. Auditors are told.
    fn give_up(&mut self, errand: &Errand) {
        let party = &mut self.parties[errand.party];
        if !std::mem::replace(&mut party.troubled, true) {
            let mut details = Details::about(&self.line.model.name);
            details.add(&party.person.id, errand.call.key);
            self.failures.push(details);
        }
        self.keep(errand, Reply::Failed(today()));
    }

    fn retry(&mut self, errand: Errand, attempt: Attempt) {
        self.retries.push_back(Errand { attempt, ..errand });
    }

    fn retry_or_pause(&mut self, mut errand: Errand, fault: &Fault) {
        let wait =
            (fault.retry_after).unwrap_or((FIRST_WAIT * (1 << errand.failures)).min(LONGEST_WAIT));
        let may_retry = fault.passing
            && errand.failures < self.line.client.endpoint.retries
            && wait <= LONGEST_WAIT;
        let is_suspect =
            fault.may_be_the_prompts && errand.attempt == Attempt::Usual && wait <= LONGEST_WAIT;
        // Where the record itself is the cause, each question would otherwise hold everyone up.
        if is_suspect && (!may_retry || self.parties[errand.party].troubled) {
            self.retry(errand, Attempt::Probe);
        } else if may_retry {
            errand.failures += 1;
            self.not_before = self.not_before.max(Instant::now() + wait);
            self.retry(errand, Attempt::Usual);
        } else if self.outage.is_none() {
            let name = &self.line.model.name;
            self.failures.push(Details::about(name));
            self.outage = Some(Error::failed(format!(
                "paused: the endpoint of the model {name} {}. Run the same command again to go on; \
                 no reply that has arrived is paid for twice",
                fault.cause
            )));
        }
    }
}

impl Party {
    fn leave(&mut self) {
        (self.has_left, self.wanted) = (true, Calls::default());
    }
}
