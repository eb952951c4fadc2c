//! A worker's end of the queue. It has a thread of its own, so heartbeats go on during a long job.

use std::sync::mpsc::Sender;
use std::time::Duration;

use apalis::prelude::{BackendExt, BoxDynError, WorkerBuilder, WorkerBuilderExt, WorkerError};
use apalis_postgres::{Config, PostgresStorage};
use sqlx::PgPool;
use sqlx::postgres::PgPoolOptions;
use tokio::sync::{oneshot, watch};

use super::{FAILED, HEARTBEAT_SECONDS, Job, MISSED_HEARTBEATS, QUEUE};
use crate::Result;
use crate::domain::{DatabaseUrl, Id, Name};
use crate::error::Context;
use crate::store::Store;

const POLL: Duration = Duration::from_millis(200);
const BEFORE_RECONNECTING: Duration = Duration::from_secs(1);
/// One job runs while the next waits, so no time is lost between them.
const IN_HAND: usize = 2;

pub(crate) struct Consumer {
    url: DatabaseUrl,
    name: Name,
}

/// A job, and where to send its sealed report, or nothing to hand it back.
pub(crate) struct Delivery {
    pub job: Job,
    pub reply: oneshot::Sender<Result<Option<String>>>,
}

impl Store {
    /// Makes the queue's tables if they are not there.
    pub(crate) fn consumer(&self, name: &Name) -> Result<Consumer> {
        let consumer = Consumer {
            url: self.queue_url()?.clone(),
            name: name.clone(),
        };
        self.db.exclusively(|| {
            self.db.block_on(async {
                let pool = consumer.pool()?;
                let made = PostgresStorage::setup(&pool).await;
                pool.close().await;
                made.context("cannot set up the queue, which needs PostgreSQL's extensions hstore and pgcrypto")
            })?;
            self.db.script(
                "CREATE TABLE IF NOT EXISTS work_orders \
                 (id TEXT PRIMARY KEY, sealed TEXT NOT NULL, renewed TIMESTAMPTZ NOT NULL); \
                 DELETE FROM apalis.workers WHERE last_seen < now() - interval '1 day' \
                 AND NOT EXISTS (SELECT 1 FROM apalis.jobs WHERE lock_by = workers.id)",
            )
        })?;
        Ok(consumer)
    }
}

impl Consumer {
    /// Delivers jobs until `stop` turns true or is dropped, then finishes those in hand.
    pub(crate) fn run(&self, to: &Sender<Delivery>, stop: &watch::Receiver<bool>) -> Result<()> {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_all().build().context(FAILED)?;
        runtime.block_on(async {
            let pool = self.pool()?;
            while stop.has_changed().is_ok() && !*stop.borrow() {
                // A new name each time, so that jobs lost with a connection are seen as orphans.
                let name = format!("{}-{}", self.name, Id::random()?);
                let ended = consume(&pool, &name, to.clone(), stop.clone()).await;
                let leave =
                    "UPDATE apalis.workers SET last_seen = now() - interval '1 hour' WHERE id = $1";
                let _ = sqlx::query(leave).bind(&name).execute(&pool).await;
                if let Err(cause) = ended {
                    tracing::warn!(%cause, "lost the queue, and will connect again");
                    tokio::time::sleep(BEFORE_RECONNECTING).await;
                }
            }
            pool.close().await;
            Ok(())
        })
    }

    fn pool(&self) -> Result<PgPool> {
        let options = PgPoolOptions::new().max_connections(1);
        let options =
            options.acquire_timeout(Duration::from_secs(HEARTBEAT_SECONDS * MISSED_HEARTBEATS));
        options.connect_lazy(&self.url.expose()).context(FAILED)
    }
}

async fn consume(
    pool: &PgPool,
    name: &str,
    to: Sender<Delivery>,
    mut stop: watch::Receiver<bool>,
) -> Result<(), WorkerError> {
    // apalis sends no heartbeat while fetched jobs wait in its buffer, so it fetches one at a time.
    let config = Config::default()
        .queue(QUEUE)
        .batch_size(1)
        .heartbeat_interval(Duration::from_secs(HEARTBEAT_SECONDS))
        .missed_heartbeats(MISSED_HEARTBEATS as usize);
    let queue = PostgresStorage::<Job>::new(pool).with_config(config);
    let deliver = move |job: Job| {
        let (reply, replied) = oneshot::channel();
        // If nobody is there to take it, `reply` is dropped, which fails the job.
        let _ = to.send(Delivery { job, reply });
        async move {
            // The cause stays in the worker's own log: the queue holds only ids.
            let report = replied.await.ok().and_then(Result::ok);
            report.ok_or_else(|| BoxDynError::from("failed"))
        }
    };
    let worker = WorkerBuilder::new(name)
        .backend(queue.poll_with_interval(POLL))
        .concurrency(IN_HAND)
        .build(deliver);
    let stopped = async move {
        let _ = stop.wait_for(|stop| *stop).await;
        Ok::<_, WorkerError>(())
    };
    worker.run_until(stopped).await
}
