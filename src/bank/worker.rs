//! A worker: takes jobs from the bank's queue, and does each in its enclave.
//!
//! Doing a job twice changes no result, so one that was cut short is simply done again.

use std::collections::HashMap;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use agentbank_inference::ModelFiles;
use tokio::sync::watch;

use super::batch::Shareable;
use super::build::Building;
use super::deidentify::Drafting;
use super::keys::enclave_with;
use super::tokens::account_named;
use super::{Bank, BuildOptions, Session};
use crate::domain::{Action, Id, Name, Silent};
use crate::gate::{Gate, Holdings, Order, Permit, Remarks, Work};
use crate::store::{Delivery, Job};
use crate::vault::{ErrandKey, KeyFile};
use crate::{Error, Result};

/// An enclave, with its keys and models, is kept this long for more jobs of the same order.
const LINGER: Duration = Duration::from_secs(10);

/// Tells a worker to finish the jobs that it has in hand, and return.
#[derive(Clone, Default)]
pub struct StopWorker(watch::Sender<bool>);

struct Worker<'a> {
    holdings: &'a Holdings,
    key: ErrandKey,
    deliveries: Receiver<Delivery>,
    /// The job that is being done.
    current: Option<Delivery>,
}

impl StopWorker {
    pub fn now(&self) {
        self.0.send_replace(true);
    }
}

impl Bank {
    /// Does jobs until stopped, and outlasts an outage of the database. Holding the bank's keys is
    /// the authority to do so. The log gives `name` with each job.
    pub fn work(mut self, name: &Name, stop: &StopWorker) -> Result<()> {
        self.holdings.worker = Some(name.clone());
        let holdings = &self.holdings;
        let consumer = holdings.store.consumer(name)?;
        // A wrong key or a missing sandbox should stop it now, and not fail every job.
        let key_file = KeyFile::at(holdings.keys.bank_key_file(), &holdings.passphrase)?;
        enclave_with(&holdings.store, &holdings.keyring, key_file)?;

        let ((deliver, deliveries), stopped) = (mpsc::channel(), stop.0.subscribe());
        let queue = std::thread::spawn(move || consumer.run(&deliver, &stopped));
        tracing::info!(worker = %name, "waiting for jobs");
        let mut worker = Worker {
            holdings,
            key: holdings.errand_key(),
            deliveries,
            current: None,
        };
        worker.run();
        (queue.join()).map_err(|_| Error::failed("the queue's thread stopped unexpectedly"))?
    }
}

impl Worker<'_> {
    fn run(&mut self) {
        while let Some(delivery) = (self.current.take()).or_else(|| self.deliveries.recv().ok()) {
            let order = delivery.job.order.clone();
            self.current = Some(delivery);
            if let Err(cause) = self.fulfil(&order) {
                tracing::error!(cause = without_ids(&cause), "a job failed");
                self.reply(Err(cause));
            }
        }
    }

    /// Sets up once for an order, and does its jobs for as long as they keep coming.
    fn fulfil(&mut self, id: &Id) -> Result<()> {
        let holdings = self.holdings;
        let Some(sealed) = holdings.store.standing_order(id)? else {
            holdings.store.drop_lapsed_orders()?;
            self.reply(Ok(None));
            return Ok(());
        };
        let order: Order = self.key.open(&sealed)?;
        if order.id != *id || order.version != env!("CARGO_PKG_VERSION") {
            return Err(Error::failed(
                "the order is not this job's, or is from another version of agentbank. Run the same version everywhere",
            ));
        }
        holdings.resume()?;
        let session = Session {
            holdings,
            gate: Gate::of(holdings, account_named(&holdings.store, &order.account)?)?,
        };
        match order.work.clone() {
            Work::Deidentify {
                profile,
                model,
                engine,
            } => {
                let permit = session.gate.permit(Action::Deidentify)?;
                let model = model.locate()?;
                let mut job = Drafting {
                    holdings,
                    profile,
                    model: model.clone(),
                    engine,
                    remarks: HashMap::new(),
                };
                self.make_items(&order, (&session, &permit), &[&model], &mut job)
            }
            Work::Build {
                model,
                kind,
                embedder,
            } => {
                let permit = session.gate.permit(Action::Build)?;
                let options = BuildOptions {
                    model: Some(model),
                    kind,
                    embedder: Some(embedder),
                };
                let blueprint = session.blueprint(&options, &Silent)?;
                let (mut job, models) = (
                    Building::new(&session, &blueprint)?,
                    blueprint.work.setup.files(),
                );
                self.make_items(&order, (&session, &permit), &models, &mut job)
            }
            Work::Answer { query, plan } => {
                session.gate.answer_for_order(&query, plan, |models, ask| {
                    check_models(&order, models)?;
                    self.each_job(&order, |participant| {
                        Ok(ask(participant)?.then(Remarks::default))
                    })
                })
            }
        }
    }

    fn make_items(
        &mut self,
        order: &Order,
        (session, permit): (&Session, &Permit),
        models: &[&ModelFiles],
        job: &mut impl Shareable,
    ) -> Result<()> {
        check_models(order, models)?;
        let mut enclave = session.gate.enclave(permit, models)?;
        self.each_job(order, |participant| {
            let batch = std::slice::from_ref(participant);
            let mut worked = session.work_on(permit, &mut enclave, batch, job)?;
            Ok(worked.done.remove(participant))
        })
    }

    /// `work` gives nothing for a participant with a problem, which the order's owner then meets.
    fn each_job(
        &mut self,
        order: &Order,
        mut work: impl FnMut(&Id) -> Result<Option<Remarks>>,
    ) -> Result<()> {
        while let Some(Job { participant, .. }) = self.job_of(order)? {
            let began = Instant::now();
            let remarks = work(&participant)?;
            let report = remarks.map(|it| self.key.seal(&(&order.id, &participant, it)));
            self.reply(report.transpose());
            tracing::info!(
                kind = order.work.name(),
                outcome = if remarks.is_some() {
                    "done"
                } else {
                    "handed-back"
                },
                seconds = began.elapsed().as_millis() as f64 / 1e3,
                "job"
            );
            self.current = self.deliveries.recv_timeout(LINGER).ok();
        }
        Ok(())
    }

    /// The current job, if it is of this order and the order still stands.
    fn job_of(&self, order: &Order) -> Result<Option<Job>> {
        let job = self.current.as_ref().map(|delivery| &delivery.job);
        let Some(job) = job.filter(|job| job.order == order.id) else {
            return Ok(None);
        };
        let standing = self.holdings.store.standing_order(&order.id)?;
        Ok(standing.map(|_| job.clone()))
    }

    fn reply(&mut self, report: Result<Option<String>>) {
        if let Some(delivery) = self.current.take() {
            // Nobody listens if the connection was lost. The queue then gives the job out again.
            let _ = delivery.reply.send(report);
        }
    }
}

fn check_models(order: &Order, models: &[&ModelFiles]) -> Result<()> {
    if Order::digests(models)? != order.models {
        return Err(Error::failed(
            "this machine's copy of a model differs from the one that the order names; copy it again",
        ));
    }
    Ok(())
}

/// The operator needs the cause of a failure, but not whose job it was.
fn without_ids(error: &Error) -> String {
    let message = error.to_string();
    let words = message.split(|c: char| !c.is_ascii_alphanumeric());
    let ids = words.filter(|word| word.parse::<Id>().is_ok());
    ids.fold(message.clone(), |text, id| text.replace(id, "[id]"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_logged_failure_names_nobody() {
        let id = Id::random().unwrap();
        let error = Error::failed(format!("participant {id}: the key of {id} is damaged"));
        let expected = "participant [id]: the key of [id] is damaged";
        assert_eq!(without_ids(&error), expected);
    }
}
