//! One blocking connection to SQLite or PostgreSQL, with migrations and transactions.

mod copy;
mod postgres;
mod sqlite;
mod value;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use sqlx::any::AnyRow;
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{AnyConnection, AssertSqlSafe, Connection, FromRow, SqlSafeStr};
use tokio::runtime::Runtime;

pub(super) use value::Value;
use value::bind;

use crate::domain::{DatabaseUrl, Databases, Id};
use crate::error::Context;
use crate::fault::durable;
use crate::{Error, Result};

/// A database's migrations, oldest first. A released one is never edited.
pub(super) type Schema = &'static [&'static str];

#[derive(Clone)]
pub(crate) enum Place {
    Sqlite(PathBuf),
    Postgres(DatabaseUrl),
}

/// Keeps any other `init` or `migrate` out of two databases, until it is dropped.
pub(crate) struct Reservation {
    _connections: [Database; 2],
}

pub(super) struct Database {
    place: Place,
    schema: Schema,
    runtime: Runtime,
    /// Absent once lost, until the next statement outside a transaction.
    connection: RefCell<Option<AnyConnection>>,
    in_transaction: Cell<bool>,
}

macro_rules! values {
    ($($value:expr),* $(,)?) => { vec![$($crate::store::database::Value::from($value)),*] };
}
pub(super) use values;

const FAILED: &str = "the bank's database failed";
const BUSY: &str = ". Another command has held the bank for a minute: try again when it ends";
const KEYRING_IN_USE: &str = "another program is reading the keyring, so deleted keys cannot be wiped from it. \
    Close that program, and run the command again";
const DISK_FULL: &str = ". The disk is full or failing. What was stored is safe: free some space, and run the command again";
/// How long a server that was there may take to come back.
const PATIENCE: Duration = Duration::from_secs(60);

impl Place {
    /// Fails unless a new bank could be kept in these two, without harm to anything there.
    pub(crate) fn reserve(Databases { data, keyring }: &Databases) -> Result<Reservation> {
        let reserve = |url: &DatabaseUrl| {
            let database = Database::connect(&Self::Postgres(url.clone()), &[], true)?;
            postgres::reserve(&database).map(|()| database)
        };
        Ok(Reservation {
            _connections: [reserve(data)?, reserve(keyring)?],
        })
    }

    /// Puts the place in front of the cause.
    pub(crate) fn blame(&self, error: Error) -> Error {
        match self {
            Self::Sqlite(file) => error.in_file(file),
            Self::Postgres(url) => Error::new(error.kind(), format!("{url}: {error}")),
        }
    }
}

impl Database {
    pub(super) fn create(place: &Place, schema: Schema) -> Result<Self> {
        Self::connect(place, schema, true)?.migrated()
    }

    pub(super) fn open(place: &Place, schema: Schema) -> Result<Self> {
        let database = Self::connect(place, schema, false)?;
        if database.server().is_some() && !database.has_table("_sqlx_migrations")? {
            let advice =
                "holds no bank. Correct the address in bank.toml, or use `agentbank restore`";
            return Err(place.blame(Error::failed(advice)));
        }
        database.migrated()
    }

    pub(super) fn server(&self) -> Option<&DatabaseUrl> {
        match &self.place {
            Place::Sqlite(_) => None,
            Place::Postgres(url) => Some(url),
        }
    }

    /// Returns how many rows changed.
    pub(super) fn execute(&self, sql: &'static str, values: Vec<Value>) -> Result<u64> {
        let done = self.run(async |connection| bind(sql, &values).execute(connection).await)?;
        Ok(done.rows_affected())
    }

    pub(super) fn rows<T>(&self, sql: &'static str, values: Vec<Value>) -> Result<Vec<T>>
    where
        T: for<'r> FromRow<'r, AnyRow>,
    {
        let rows = self.any_rows(sql, &values)?;
        let rows: sqlx::Result<_> = rows.iter().map(T::from_row).collect();
        rows.context(FAILED)
    }

    /// Not generic, so that it is compiled once.
    fn any_rows(&self, sql: &'static str, values: &[Value]) -> Result<Vec<AnyRow>> {
        self.run(async |connection| bind(sql, values).fetch_all(connection).await)
    }

    pub(super) fn row<T>(&self, sql: &'static str, values: Vec<Value>) -> Result<Option<T>>
    where
        T: for<'r> FromRow<'r, AnyRow>,
    {
        Ok(self.rows(sql, values)?.into_iter().next())
    }

    pub(super) fn texts(&self, sql: &'static str, values: Vec<Value>) -> Result<Vec<String>> {
        Ok(self
            .rows::<(String,)>(sql, values)?
            .into_iter()
            .map(|(text,)| text)
            .collect())
    }

    pub(super) fn text(&self, sql: &'static str, values: Vec<Value>) -> Result<Option<String>> {
        Ok(self.texts(sql, values)?.into_iter().next())
    }

    pub(super) fn ids(&self, sql: &'static str) -> Result<BTreeSet<Id>> {
        self.texts(sql, values![])?
            .iter()
            .map(|id| id.parse())
            .collect()
    }

    pub(super) fn script(&self, sql: &str) -> Result<()> {
        self.run(async |connection| {
            let script = sqlx::raw_sql(AssertSqlSafe(sql));
            script.execute(connection).await.map(drop)
        })
    }

    /// Takes the write lock at the start, so that a check and its change cannot be separated.
    pub(super) fn exclusively<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (begin, commit) = match self.place {
            Place::Sqlite(_) => ("BEGIN IMMEDIATE", "COMMIT"),
            Place::Postgres(_) => (postgres::BEGIN_WRITING, postgres::COMMIT),
        };
        self.transaction(begin, work, || durable(|| self.script(commit)))
    }

    pub(super) fn consistently<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let begin = match self.place {
            Place::Sqlite(_) => "BEGIN",
            Place::Postgres(_) => postgres::BEGIN_READING,
        };
        self.transaction(begin, work, || self.script("COMMIT"))
    }

    /// Leaves no trace of deleted rows in the files of the database's tables.
    pub(super) fn scrub(&self) -> Result<()> {
        match self.place {
            Place::Sqlite(_) => sqlite::scrub(self),
            Place::Postgres(_) => postgres::scrub(self),
        }
    }

    /// PostgreSQL enforces references itself, and reports a damaged page when it is read.
    pub(super) fn structural_faults(&self) -> Result<Vec<String>> {
        match self.place {
            Place::Sqlite(_) => sqlite::structural_faults(self),
            Place::Postgres(_) => Ok(Vec::new()),
        }
    }

    fn transaction<T>(
        &self,
        begin: &'static str,
        work: impl FnOnce() -> Result<T>,
        commit: impl FnOnce() -> Result<()>,
    ) -> Result<T> {
        if self.in_transaction.get() {
            return Err(Error::failed(format!("{FAILED}: a transaction is open")));
        }
        let begun = self.script(begin);
        self.in_transaction.set(true);
        let result = begun
            .and_then(|()| work())
            .and_then(|value| commit().map(|()| value));
        if result.is_err() {
            // It may have rolled back already, and the first error is the one to report.
            let _ = self.script("ROLLBACK");
        }
        self.in_transaction.set(false);
        result
    }

    /// Outside a transaction, waits for a server that has gone away, and runs `work` again.
    fn run<T>(&self, work: impl AsyncFn(&mut AnyConnection) -> sqlx::Result<T>) -> Result<T> {
        let mut slot = self.connection.borrow_mut();
        let mut deadline = None;
        loop {
            let attempt = async {
                match &mut *slot {
                    Some(connection) => work(connection).await,
                    None if self.in_transaction.get() => Err(postgres::lost()),
                    None => work(slot.insert(dial(&self.place, false).await?)).await,
                }
            };
            let result = self.runtime.block_on(async {
                match self.place {
                    Place::Sqlite(_) => attempt.await,
                    Place::Postgres(_) => postgres::within(postgres::SILENCE, attempt).await,
                }
            });
            match result {
                Err(cause) if self.server().is_some() && postgres::is_lost(&cause) => {
                    *slot = None;
                    let deadline = *deadline.get_or_insert_with(|| Instant::now() + PATIENCE);
                    if self.in_transaction.get() || Instant::now() > deadline {
                        return Err(self.explained(&cause));
                    }
                    std::thread::sleep(Duration::from_millis(200));
                }
                result => return result.map_err(|cause| self.explained(&cause)),
            }
        }
    }

    /// Says what to do about the failures that an operator can mend.
    fn explained(&self, cause: &sqlx::Error) -> Error {
        match self.place {
            Place::Sqlite(_) => {
                Error::failed(format!("{FAILED}: {cause}{}", sqlite::advice(cause)))
            }
            Place::Postgres(_) => postgres::explained(cause),
        }
    }

    fn connect(place: &Place, schema: Schema, create: bool) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .context(FAILED)?;
        let connection = runtime.block_on(dial(place, create)).map_err(|cause| {
            place.blame(match place {
                Place::Sqlite(_) => Error::failed(format!(
                    "cannot be opened: {cause}{}",
                    sqlite::advice(&cause)
                )),
                Place::Postgres(_) => postgres::unreachable(&cause),
            })
        })?;
        Ok(Self {
            place: place.clone(),
            schema,
            runtime,
            connection: RefCell::new(Some(connection)),
            in_transaction: Cell::new(false),
        })
    }

    fn migrated(self) -> Result<Self> {
        let migrations = (1..).zip(self.schema).map(|(version, sql)| {
            let sql = match self.place {
                Place::Sqlite(_) => (*sql).to_owned(),
                Place::Postgres(_) => postgres::sorting_by_bytes(sql),
            };
            let sql = AssertSqlSafe(sql).into_sql_str();
            Migration::new(version, "".into(), MigrationType::Simple, sql, false)
        });
        let migrator = Migrator::with_migrations(migrations.collect());
        let migrated = match self.run(async |connection| Ok(migrator.run(connection).await))? {
            Err(MigrateError::VersionMissing(_)) => Err(Error::failed(
                "was written by a newer agentbank. Upgrade agentbank to open it",
            )),
            other => other.context("cannot be brought up to date"),
        };
        migrated.map_err(|error| self.place.blame(error))?;
        Ok(self)
    }
}

impl Drop for Database {
    /// A clean close folds SQLite's write-ahead log into the file, so a copy of the file is whole.
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            let _ = self.runtime.block_on(connection.close());
        }
    }
}

async fn dial(place: &Place, create: bool) -> sqlx::Result<AnyConnection> {
    let (mut connection, settings) = match place {
        Place::Sqlite(file) => (sqlite::connect(file, create).await?, sqlite::SETTINGS),
        Place::Postgres(url) => (postgres::connect(url).await?, postgres::SETTINGS),
    };
    sqlx::raw_sql(settings).execute(&mut connection).await?;
    Ok(connection)
}
