//! Jobs that survive a server's restart.

use super::{Bank, Credential, LongJob, Session};
use crate::domain::{Action, Name};
use crate::gate::{Gate, Queued};
use crate::{Error, ErrorKind, Result};

#[doc(hidden)]
impl Session<'_> {
    /// Keeps work under the name `job`, until [`Bank::run_queued`] has run it.
    pub fn enqueue(
        &self,
        job: &str,
        Credential(credential): Credential,
        work: LongJob,
    ) -> Result<()> {
        let owner = self.holdings.store.account_with_token(credential)?;
        if owner.as_ref() != Some(self.account()) {
            return Err(Error::invalid(
                "a job can be queued only under your own token",
            ));
        }
        self.gate.enqueue(Queued {
            job: job.to_owned(),
            credential,
            work,
            began: None,
        })
    }
}

#[doc(hidden)]
impl Bank {
    /// Each job that has yet to end, with what it does and whose it is, oldest first.
    pub fn queued(&self) -> Result<Vec<(String, Action, Name)>> {
        let queued = self.holdings.queued()?.into_iter();
        Ok(queued
            .map(|(it, owner)| (it.job, it.work.action(), owner.name))
            .collect())
    }

    /// Gives `run` the work and its owner's session. However that ends, the job leaves the queue.
    pub fn run_queued<T>(
        &self,
        job: &str,
        run: impl FnOnce(&Session, LongJob) -> Result<T>,
    ) -> Result<T> {
        self.holdings.resume()?;
        let mut queued = self.holdings.queued()?.into_iter();
        let (queued, owner) = queued.find(|(it, _)| it.job == job).ok_or_else(|| {
            let cause =
                "this job no longer waits: its token has ended, or another server has run it";
            Error::new(ErrorKind::Unauthenticated, cause)
        })?;
        let session = Session {
            holdings: &self.holdings,
            gate: Gate::of(&self.holdings, owner)?,
        };
        let outcome = (session.gate.take_up(queued)).and_then(|work| run(&session, work));
        self.holdings.resume()?;
        self.holdings.dequeue(job)?;
        outcome
    }
}
