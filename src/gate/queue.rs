//! Work that a server has promised to do, kept so that it outlasts the server.
//!
//! A place here allows nothing: the gate decides each job when it runs.

use serde::{Deserialize, Serialize};

use super::{Gate, Holdings};
use crate::domain::{
    Account, Action, AgentKind, Details, Digest, Entry, Name, NerEngine, Outcome, Query,
    RedactionProfile,
};
use crate::store::{Order, Store};
use crate::{Error, Result};

const SETTING: &str = "queued-jobs";

/// A long job that can be described without any participant's data.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum LongJob {
    Query(Box<Query>),
    Deidentify {
        profile: Option<RedactionProfile>,
        engine: NerEngine,
        again: bool,
    },
    Build {
        model: Option<Name>,
        kind: AgentKind,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Queued {
    pub job: String,
    /// It runs only while this credential works.
    pub credential: Digest,
    pub work: LongJob,
    /// The size of the log when it first ran.
    pub began: Option<u64>,
}

impl LongJob {
    pub fn action(&self) -> Action {
        match self {
            Self::Query(_) => Action::Query,
            Self::Deidentify { .. } => Action::Deidentify,
            Self::Build { .. } => Action::Build,
        }
    }

    /// A study's own profile may list names, and the queue is not sealed.
    pub fn can_be_queued(&self) -> bool {
        !matches!(self, Self::Deidentify { profile: Some(profile), .. } if !profile.is_shipped())
    }
}

impl Gate<'_> {
    pub(crate) fn enqueue(&self, queued: Queued) -> Result<()> {
        if !queued.work.can_be_queued() {
            return Err(Error::invalid("a profile of your own cannot be queued"));
        }
        let (action, details) = match &queued.work {
            LongJob::Query(query) => (Action::QueueQuery, Details::about(&query.task)),
            _ => (Action::QueueJob, Details::default()),
        };
        self.commit(&self.permit(action)?, Outcome::Done, |transaction| {
            let mut queue = queue(transaction)?;
            queue.push(queued);
            transaction.set(SETTING, &queue).map(|()| details)
        })
    }

    /// A fresh query that was released just before a crash must not be paid for again.
    pub(crate) fn take_up(&self, mut queued: Queued) -> Result<LongJob> {
        if let LongJob::Query(query) = &mut queued.work
            && query.fresh
        {
            match queued.began {
                Some(began) => query.fresh = !self.has_released(&query.task, began)?,
                None => self.holdings.mark_begun(&queued.job)?,
            }
        }
        Ok(queued.work)
    }

    fn has_released(&self, task: &Name, since: u64) -> Result<bool> {
        let (store, mut released) = (&self.holdings.store, false);
        store.scan_entries(Order::Before(u64::MAX), |text| {
            let entry: Entry = text.parse()?;
            let is_recent = entry.index >= since;
            released = is_recent
                && (entry.action, entry.outcome) == (Action::Query, Outcome::Done)
                && entry.account.as_ref() == Some(&self.account.name)
                && entry.details.subject.as_ref() == Some(task);
            Ok(is_recent && !released)
        })?;
        Ok(released)
    }
}

impl Holdings {
    /// Oldest first. Those whose credentials no longer work are dropped.
    pub(crate) fn queued(&self) -> Result<Vec<(Queued, Account)>> {
        let mut live = Vec::new();
        for queued in queue(&self.store)? {
            match self.store.account_with_token(queued.credential)? {
                Some(account) => live.push((queued, account)),
                None => self.dequeue(&queued.job)?,
            }
        }
        Ok(live)
    }

    /// Adds no entry: the job's own entries say how it ended.
    pub(crate) fn dequeue(&self, job: &str) -> Result<()> {
        self.write(|transaction| {
            let mut queue = queue(transaction)?;
            queue.retain(|queued| queued.job != job);
            transaction.set(SETTING, &queue)
        })
    }

    fn mark_begun(&self, job: &str) -> Result<()> {
        self.write(|transaction| {
            let mut queue = queue(transaction)?;
            for queued in queue.iter_mut().filter(|queued| queued.job == job) {
                queued.began = Some(transaction.next_index());
            }
            transaction.set(SETTING, &queue)
        })
    }
}

fn queue(store: &Store) -> Result<Vec<Queued>> {
    Ok(store.setting(SETTING)?.unwrap_or_default())
}
