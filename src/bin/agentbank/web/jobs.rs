//! Work that outlasts a request. The list is in memory, and the bank keeps unfinished queries.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use agentbank::Result;
use agentbank::bank::{Bank, Built, Deidentified, Ingested, Location, Session};
use agentbank::domain::{Action, Id, Name, Progress, Query, Release, ReleaseMethod};
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::Serialize;

use super::reply::{Answer, Stop};
use super::route::Call;
use super::workers::{Workers, crashed};
use super::{locked, random_hex};

const MOST_UNFINISHED_AN_ACCOUNT: usize = 4;
const MOST_FINISHED_AN_ACCOUNT: usize = 50;

/// Two lanes, so that a query does not wait for a long ingest.
pub(super) struct Jobs {
    preparing: Workers,
    querying: Workers,
    /// Newest first.
    all: Mutex<VecDeque<(Name, Arc<Mutex<Job>>)>>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct Job {
    pub id: String,
    pub action: Action,
    pub state: JobState,
    /// What it is doing now.
    step: String,
    /// Null where the account may not know how many participants there are.
    progress: Option<Count>,
    notes: Vec<String>,
    /// Present once it is `done`.
    result: Option<Arc<Finished>>,
    /// Present once it has `stopped`. A query that needs review stops as `waiting`.
    stop: Option<Stop>,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum JobState {
    Queued,
    Running,
    Done,
    Stopped,
}

#[derive(Clone, Serialize, JsonSchema)]
struct Count {
    done: u64,
    total: u64,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Finished {
    Ingested(Ingested),
    Deidentified(Deidentified),
    Built(Built),
    Release(Box<Release>),
    /// The request whose individual answers can now be fetched.
    Answers(Id),
}

/// The worker's hold on a job. Dropping it unfinished stops the job.
struct Running(Arc<Mutex<Job>>);

impl Jobs {
    /// Goes on with the queries that the last server left unfinished.
    pub(super) fn start(location: &Location) -> Result<Self> {
        let jobs = Self {
            preparing: Workers::start(location, 1)?,
            querying: Workers::start(location, 1)?,
            all: Mutex::default(),
        };
        for (id, owner) in Bank::open(location)?.queued()? {
            let job = Arc::new(Mutex::new(Job::new(id, Action::Query)));
            locked(&jobs.all).push_front((owner, job.clone()));
            jobs.run_queued(Running(job));
        }
        Ok(jobs)
    }

    pub(super) fn ask(&self, session: &Session, call: &Call, query: Query) -> Answer<Job> {
        if query.fresh {
            return self.submit((session, call), Action::Query, move |session, progress| {
                answer(session, &query, progress)
            });
        }
        let (job, running) = self.keep(&session.account().name, Action::Query)?;
        let queued = session.enqueue(&job.id, &call.token, &query);
        queued.inspect_err(|error| running.end(Err(error.clone())))?;
        self.run_queued(running);
        Ok(job)
    }

    /// The work signs in when its turn comes, so it runs under the token and policy of that time.
    pub(super) fn submit(
        &self,
        (session, call): (&Session, &Call),
        action: Action,
        work: impl FnOnce(&Session, &dyn Progress) -> Result<Finished> + Send + 'static,
    ) -> Answer<Job> {
        let (job, running) = self.keep(&session.account().name, action)?;
        let lane = match action {
            Action::Query => &self.querying,
            _ => &self.preparing,
        };
        let token = call.token.clone();
        running.take_turn(lane, move |bank, progress| {
            work(&bank.sign_in(&token)?, progress)
        });
        Ok(job)
    }

    /// Newest first. Nobody sees another's jobs.
    pub(super) fn of(&self, session: &Session) -> Vec<Job> {
        let all = locked(&self.all);
        let own = all
            .iter()
            .filter(|(owner, _)| *owner == session.account().name);
        own.map(|(_, job)| locked(job).clone()).collect()
    }

    fn run_queued(&self, running: Running) {
        let id = locked(&running.0).id.clone();
        running.take_turn(&self.querying, move |bank, progress| {
            bank.run_queued(&id, |session, query| answer(session, query, progress))
        });
    }

    fn keep(&self, account: &Name, action: Action) -> Answer<(Job, Running)> {
        let mut all = locked(&self.all);
        let (mut finished, mut unfinished) = (0, 0);
        all.retain(|(owner, job)| {
            if owner != account {
                return true;
            }
            let is_finished = locked(job).is_finished();
            *if is_finished {
                &mut finished
            } else {
                &mut unfinished
            } += 1;
            !is_finished || finished <= MOST_FINISHED_AN_ACCOUNT
        });
        if unfinished >= MOST_UNFINISHED_AN_ACCOUNT {
            let cause = format!("you have {unfinished} jobs under way; wait for one to end");
            return Err(Stop::new(StatusCode::TOO_MANY_REQUESTS, cause));
        }
        let job = Job::new(format!("{:.20}", random_hex()?), action);
        let shared = Arc::new(Mutex::new(job.clone()));
        all.push_front((account.clone(), shared.clone()));
        Ok((job, Running(shared)))
    }
}

fn answer(session: &Session, query: &Query, progress: &dyn Progress) -> Result<Finished> {
    if query.method != ReleaseMethod::Individual {
        let answered = session.query(query, progress)?;
        return Ok(Finished::Release(Box::new(answered.release)));
    }
    // A finished job keeps its result, and these must not outlive a withdrawal.
    let answers = session.individual_answers(query, progress)?;
    Ok(Finished::Answers(answers.request))
}

impl Job {
    fn new(id: String, action: Action) -> Self {
        Self {
            id,
            action,
            state: JobState::Queued,
            step: "Waiting for its turn".into(),
            progress: None,
            notes: Vec::new(),
            result: None,
            stop: None,
        }
    }

    pub(super) fn is_finished(&self) -> bool {
        matches!(self.state, JobState::Done | JobState::Stopped)
    }
}

impl Running {
    fn take_turn(
        self,
        lane: &Workers,
        work: impl FnOnce(&Bank, &dyn Progress) -> Result<Finished> + Send + 'static,
    ) {
        let watch = crate::observe::Job::queued(locked(&self.0).action);
        lane.queue(move |bank| {
            self.begin("Starting", None);
            self.end(watch.run(|| work(bank?, &self)));
        });
    }

    fn end(&self, outcome: Result<Finished>) {
        let mut job = locked(&self.0);
        match outcome {
            _ if job.is_finished() => {}
            Ok(result) => (job.state, job.result) = (JobState::Done, Some(Arc::new(result))),
            Err(error) => (job.state, job.stop) = (JobState::Stopped, Some(error.into())),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.end(Err(crashed()));
    }
}

impl Progress for Running {
    fn begin(&self, step: &str, total: Option<u64>) {
        let mut job = locked(&self.0);
        (job.state, job.step) = (JobState::Running, step.into());
        job.progress = total.map(|total| Count { done: 0, total });
    }

    fn advance(&self, done: u64) {
        if let Some(count) = &mut locked(&self.0).progress {
            count.done += done;
        }
    }

    fn note(&self, message: &str) {
        locked(&self.0).notes.push(message.into());
    }
}
