//! Shares a long job out among a bank's workers, if it has any.
//!
//! Workers only ever save time: whatever they do not report as done is done here.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use agentbank_inference::{ModelFiles, ModelSource};
use serde::{Deserialize, Serialize};

use super::plan::Plan;
use super::survey::Survey;
use super::{Gate, Permit};
use crate::domain::{
    Action, AgentKind, Digest, Id, Name, NerEngine, Progress, Query, RedactionProfile,
};
use crate::vault::ErrandKey;
use crate::{Error, Result};

const POLL: Duration = Duration::from_millis(100);
const CHECK_ON_WORKERS: Duration = Duration::from_secs(1);
/// Workers cannot be heard from while the database is away, so they get time to come back.
const WORKERS_RETURN_WITHIN: Duration = Duration::from_secs(5);

/// What to do for each participant.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Work {
    Deidentify {
        profile: RedactionProfile,
        model: ModelSource,
        engine: NerEngine,
    },
    Build {
        model: Name,
        kind: AgentKind,
        embedder: ModelSource,
    },
    /// Placed only once the query has been paid for, or approved if it adds no noise.
    Answer { query: Box<Query>, plan: Digest },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub id: Id,
    /// The worker acts as this account, and asks the policy again.
    pub account: Name,
    pub work: Work,
    /// A worker whose copies differ must not take part.
    pub models: Vec<String>,
    pub version: String,
}

/// What a command's summary says of one participant, beyond what is stored.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Remarks {
    pub removed_mentions: usize,
    pub too_long: bool,
    pub unreflected: bool,
}

pub(crate) struct Crew<'a> {
    gate: &'a Gate<'a>,
    work: Work,
    models: Vec<ModelFiles>,
    /// The workers have done all that they will.
    finished: bool,
    /// Of each participant whom a worker did.
    done: HashMap<Id, Remarks>,
}

impl Work {
    pub(super) fn answer(query: &Query, plan: &Plan) -> Self {
        Self::Answer {
            query: Box::new(query.clone()),
            plan: plan.key,
        }
    }

    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Deidentify { .. } => "deidentify",
            Self::Build { .. } => "build",
            Self::Answer { .. } => "answer",
        }
    }
}

impl Order {
    pub(crate) fn digests(models: &[&ModelFiles]) -> Result<Vec<String>> {
        models.iter().map(|model| Ok(model.digest()?)).collect()
    }
}

impl Gate<'_> {
    /// Gives a worker's `jobs` the models in use, and the means to have one agent answer. The
    /// answers stay sealed, and only the order's owner can tally them.
    pub(crate) fn answer_for_order(
        &self,
        query: &Query,
        ordered: Digest,
        jobs: impl FnOnce(&[&ModelFiles], &mut dyn FnMut(&Id) -> Result<bool>) -> Result<()>,
    ) -> Result<()> {
        let permit = self.permit(Action::Query)?;
        let plan = Plan::new(query, &self.holdings.store, &self.policy.rules)?;
        if plan.key != ordered {
            return Err(Error::failed(
                "the task has changed since the query was paid for",
            ));
        }
        let mut survey = Survey::prepare(self, &permit, &plan, None)?;
        let models = survey.models();
        jobs(&Vec::from_iter(&models), &mut |id| survey.ask_one(id))
    }
}

impl<'a> Crew<'a> {
    pub(crate) fn new(
        gate: &'a Gate,
        _permit: &Permit,
        work: Work,
        models: &[&ModelFiles],
    ) -> Self {
        Self {
            gate,
            work,
            models: models.iter().copied().cloned().collect(),
            finished: false,
            done: HashMap::new(),
        }
    }

    /// Gives `here` one batch at a time, until workers appear and take all that is left.
    /// Returns those whom the workers did.
    pub(crate) fn divide(
        mut self,
        mut waiting: Vec<Id>,
        batch: usize,
        progress: &dyn Progress,
        mut here: impl FnMut(&[Id]) -> Result<()>,
    ) -> Result<HashMap<Id, Remarks>> {
        let store = &self.gate.holdings.store;
        while !waiting.is_empty() {
            if !self.finished && store.has_workers()? {
                let order = Id::random()?;
                let shared = self.share_out(&order, &waiting, progress);
                shared.and(store.end_order(&order))?;
                waiting.retain(|id| !self.done.contains_key(id));
            }
            let mine: Vec<_> = waiting.drain(..batch.min(waiting.len())).collect();
            if !mine.is_empty() {
                here(&mine)?;
                progress.advance(mine.len() as u64);
            }
        }
        Ok(self.done)
    }

    fn share_out(&mut self, order: &Id, waiting: &[Id], progress: &dyn Progress) -> Result<()> {
        let holdings = self.gate.holdings;
        let key = holdings.errand_key();
        let sealed = key.seal(&Order {
            id: order.clone(),
            account: self.gate.account.name.clone(),
            work: self.work.clone(),
            models: Order::digests(&self.models.iter().collect::<Vec<_>>())?,
            version: env!("CARGO_PKG_VERSION").into(),
        })?;
        if let Err(cause) = holdings.store.place_order(order, &sealed, waiting) {
            progress.note(&format!("{cause}. The work goes on here."));
            return Ok(());
        }
        progress.note("The bank's workers are doing this.");
        let ended = self.await_jobs(order, &key, progress)?;
        // Jobs that vanished, as when an order lapses during an outage, can be placed again.
        self.finished = ended == waiting.len();
        Ok(())
    }

    /// Returns how many jobs were seen to end.
    fn await_jobs(
        &mut self,
        order: &Id,
        key: &ErrandKey,
        progress: &dyn Progress,
    ) -> Result<usize> {
        let store = &self.gate.holdings.store;
        let mut ended = 0;
        let (mut checked, mut alone_since) = (Instant::now(), None);
        while store.has_jobs(order)? {
            std::thread::sleep(POLL);
            for (participant, report) in store.collect_jobs(order)? {
                ended += 1;
                // A report names its job, so that it cannot stand in for another.
                let report: Option<(Id, Id, Remarks)> = report.and_then(|it| key.open(&it).ok());
                if let Some((.., remarks)) =
                    report.filter(|it| (&it.0, &it.1) == (order, &participant))
                {
                    self.done.insert(participant, remarks);
                    progress.advance(1);
                }
            }
            if checked.elapsed() > CHECK_ON_WORKERS {
                checked = Instant::now();
                store.renew_order(order)?;
                if store.has_workers()? {
                    alone_since = None;
                } else if alone_since.get_or_insert(checked).elapsed() > WORKERS_RETURN_WITHIN {
                    progress.note("No worker is left that can do this; their logs say why. The work goes on here.");
                    break;
                }
            }
        }
        Ok(ended)
    }
}
