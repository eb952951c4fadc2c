//! A query from request to release: decide, charge, run, record, and only then show.

use super::plan::{Plan, Protected};
use super::ruling::{Ruling, Situation, Verdict};
use super::survey::Survey;
use super::{Gate, Permit, Work, signing};
use crate::domain::{
    Action, Details, Digest, Id, Outcome, Progress, Query, Release, ReleaseMethod, Request,
    RequestStatus,
};
use crate::enclave::jobs::{AddNoise, ApplyRules};
use crate::store::{Charge, Store};
use crate::{Error, Result};

#[derive(Debug, serde::Deserialize)]
#[non_exhaustive]
pub struct Answered {
    pub release: Release,
    /// The release was already stored, and cost nothing this time.
    pub replayed: bool,
}

/// A query that the policy allows, with the approval that it needed.
pub(super) struct Admitted {
    pub permit: Permit,
    pub plan: Plan,
    pub request: Option<Request>,
}

impl Gate<'_> {
    pub(crate) fn query(&self, query: &Query, progress: &dyn Progress) -> Result<Answered> {
        if query.method == ReleaseMethod::Individual {
            return Err(Error::invalid(
                "individual answers are not a release of tables",
            ));
        }
        let admitted = self.admit(query)?;
        self.release(&admitted, query.fresh, |survey| {
            survey.ask_everyone(Work::answer(query, &admitted.plan), progress)
        })
    }

    /// Replays the stored release, or pays, has `count` fill the tally, and stores a new one.
    pub(super) fn release(
        &self,
        admitted: &Admitted,
        fresh: bool,
        count: impl Fn(&mut Survey) -> Result<()>,
    ) -> Result<Answered> {
        let Admitted {
            permit,
            plan,
            request,
        } = admitted;
        let store = &self.holdings.store;
        if let Some(id) = self.paid_for(plan, request.as_ref(), fresh, store)?
            && let Some(release) = store.release(&id)?
        {
            self.record(permit, Outcome::Replayed, admitted.about(&id))?;
            return Ok(Answered {
                release,
                replayed: true,
            });
        }

        // A wrong key or a missing model stops the query here, before it costs anything.
        let mut survey = Survey::prepare(self, permit, plan, None)?;
        let id = self.charge(admitted, fresh)?;
        loop {
            let exclusions = store.exclusions()?;
            count(&mut survey)?;
            if let Some(answered) = self.conclude(admitted, &id, &mut survey, exclusions)? {
                return Ok(answered);
            }
            survey.begin_again()?;
        }
    }

    /// Protects the tally and stores its release, unless someone has withdrawn or changed their
    /// consent since [`Store::exclusions`] was as given. The draw is then dropped unseen.
    fn conclude(
        &self,
        admitted: &Admitted,
        id: &Id,
        survey: &mut Survey,
        exclusions: u64,
    ) -> Result<Option<Answered>> {
        let Admitted {
            permit,
            plan,
            request,
        } = admitted;
        let protected = match self.policy.rules.classical {
            Some(rules) if plan.method == ReleaseMethod::Classical => {
                Protected::Rounded(survey.enclave.run(ApplyRules(rules))?, rules)
            }
            _ => Protected::Noised(survey.enclave.run(AddNoise(plan.per_table))?),
        };
        let receipt = survey.enclave.receipt()?;

        // A crash before this commits loses a draw that nobody saw. The charge then serves again.
        self.commit_returning(permit, |transaction| {
            if let Some(release) = transaction.release(id)? {
                let replayed = Answered {
                    release,
                    replayed: true,
                };
                return Ok((Outcome::Replayed, admitted.about(id), Some(replayed)));
            }
            if transaction.exclusions()? != exclusions {
                return Ok((Outcome::Resumed, admitted.about(id), None));
            }
            self.check_still_allowed(transaction, request.as_ref())?;
            let (rules, charter) = (&self.policy.rules, &self.holdings.charter);
            let mut release = plan.release(
                id.clone(),
                &protected,
                rules,
                charter,
                transaction.log_root(),
            )?;
            if let Some(request) = request {
                let mut request = transaction.request(&request.id)?;
                request.release = Some(id.clone());
                if plan.method == ReleaseMethod::Classical {
                    request.status = RequestStatus::Done;
                }
                transaction.put_request(&request)?;
                release.request = Some(request.id);
            }
            release.signature = signing::sign(self.holdings, &release)?;
            let details = Details {
                digests: vec![transaction.add_release(&release)?],
                receipt: Some(receipt),
                ..admitted.about(id)
            };
            Ok((
                Outcome::Done,
                details,
                Some(Answered {
                    release,
                    replayed: false,
                }),
            ))
        })
    }

    pub(super) fn admit(&self, query: &Query) -> Result<Admitted> {
        let mut permit = self.permit(Action::Query)?;
        let (store, rules) = (&self.holdings.store, &self.policy.rules);
        let mut plan = Plan::new(query, store, rules)?;
        let ruling = self.ruling(query, &plan)?;
        if ruling.verdict == Verdict::Refuse {
            return Err(self.refuse_by(&permit, &plan, ruling));
        }
        if plan.layout.measures.is_empty() && plan.method != ReleaseMethod::Individual {
            return Err(Error::invalid(
                "this task has no table; remove a tabulate = false",
            ));
        }
        let mut request = None;
        if ruling.verdict == Verdict::Review {
            permit.rules.extend(ruling.rules);
            let approved = self.approved_query(&permit, query, &plan)?;
            // What runs is what the reviewers read, down to its title.
            plan = Plan::new(approved.query().unwrap_or(query), store, rules)?;
            request = Some(approved);
        }
        Ok(Admitted {
            permit,
            plan,
            request,
        })
    }

    pub(super) fn ruling(&self, query: &Query, plan: &Plan) -> Result<Ruling> {
        self.policy.explain(&Situation {
            account: Some(self.account.name.clone()),
            without_agreement: !self.holdings.store.terms(&self.account.name)?.agreed,
            own_questions: query.own.is_some(),
            free_text: plan.shows_free_text(),
            method: plan.method,
            ..Situation::new(self.account.role, Action::Query)
        })
    }

    pub(super) fn refuse_by(&self, permit: &Permit, plan: &Plan, ruling: Ruling) -> Error {
        let permit = Permit {
            action: permit.action,
            rules: ruling.rules,
        };
        self.refuse(&permit, Details::about(&plan.task.name), &ruling.reason)
    }

    /// The charge that serves this query: any, or for a fresh one, one that has no release yet.
    pub(super) fn paid_for(
        &self,
        plan: &Plan,
        request: Option<&Request>,
        fresh: bool,
        store: &Store,
    ) -> Result<Option<Id>> {
        let fresh = fresh && plan.method == ReleaseMethod::Noised;
        Ok(match store.latest_charge(ledger_key(plan, request))? {
            Some(id) if !fresh || store.release(&id)?.is_none() => Some(id),
            _ => None,
        })
    }

    /// Pays for the query, unless it has been paid for. The check and the charge share one lock.
    fn charge(&self, admitted: &Admitted, fresh: bool) -> Result<Id> {
        let Admitted {
            permit,
            plan,
            request,
        } = admitted;
        let mut shortfall = None;
        let charged = self.commit_returning(permit, |transaction| {
            if let Some(id) = self.paid_for(plan, request.as_ref(), fresh, transaction)? {
                return Ok((Outcome::Resumed, admitted.about(&id), id));
            }
            self.check_still_allowed(transaction, request.as_ref())?;
            shortfall = self.shortfall(plan, transaction)?;
            if let Some(ruling) = &shortfall {
                return Err(Error::failed(&ruling.reason));
            }
            let charge = Charge {
                id: Id::random()?,
                query_key: ledger_key(plan, request.as_ref()),
                account: self.account.name.clone(),
                cost: plan.cost(),
            };
            transaction.add_charge(&charge)?;
            let details = Details {
                rho: Some(charge.cost),
                ..admitted.about(&charge.id)
            };
            Ok((Outcome::Charged, details, charge.id))
        });
        shortfall.map_or(charged, |ruling| Err(self.refuse_by(permit, plan, ruling)))
    }
}

impl Admitted {
    fn about(&self, release: &Id) -> Details {
        Details {
            release: Some(release.clone()),
            request: self.request.as_ref().map(|request| request.id.clone()),
            protocol: (self.request.as_ref()).and_then(|request| request.protocol()?.name()),
            ..Details::about(&self.plan.task.name)
        }
    }
}

/// Anyone may replay a release with noise. One without belongs to its request.
fn ledger_key(plan: &Plan, request: Option<&Request>) -> Digest {
    match request.filter(|_| plan.method != ReleaseMethod::Noised) {
        Some(request) => Digest::of_parts([plan.key.as_ref(), request.id.as_str().as_bytes()]),
        None => plan.key,
    }
}
