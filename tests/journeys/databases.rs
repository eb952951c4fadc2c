//! Reaches a site's databases behind the bank's back.
//!
//! With `AGENTBANK_TEST_POSTGRES` set to a superuser's address, such as `postgres://me@127.0.0.1:5432`,
//! every site keeps its bank on that server. `.ci/checks/postgres.sh` runs the journeys so.

use std::collections::HashSet;
use std::fs;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use sqlx::{AssertSqlSafe, Connection, PgConnection, Row, SqliteConnection};

use crate::site::Site;

/// Two databases, made when first needed.
pub struct Postgres {
    server: String,
    prefix: String,
    made: Mutex<HashSet<String>>,
}

/// One moment of a database, to go back to.
pub enum Saved {
    File(&'static str, Vec<u8>),
    Database(&'static str, String),
}

impl Postgres {
    pub fn if_given() -> Option<Self> {
        Some(Self {
            server: std::env::var("AGENTBANK_TEST_POSTGRES").ok()?,
            prefix: unique(),
            made: Mutex::default(),
        })
    }

    pub fn required() -> Self {
        Self::if_given().expect("set AGENTBANK_TEST_POSTGRES, or run .ci/checks/postgres.sh")
    }

    pub fn url(&self, database: &str) -> String {
        let name = self.name(database);
        if self.made.lock().unwrap().insert(name.clone()) {
            self.administer(&format!("CREATE DATABASE {name}"));
        }
        format!("{}/{name}", self.server)
    }

    pub fn flags(&self) -> String {
        format!(
            "--database {} --keyring {}",
            self.url("data"),
            self.url("keyring")
        )
    }

    pub fn sql(&self, database: &str, sql: &str) -> Vec<String> {
        // SQLite's spellings of bytes, so that one statement serves both.
        let mut sql = sql.replace("hex(", "encode(");
        while let Some(start) = sql.find(" x'") {
            sql.replace_range(start..start + 3, " '\\x");
        }
        for column in ["ciphertext", "tree", "wrapped"] {
            sql = sql.replace(
                &format!("encode({column})"),
                &format!("encode({column}, 'hex')"),
            );
        }
        on_server(&self.url(database), &sql)
    }

    pub fn administer(&self, sql: &str) -> Vec<String> {
        on_server(&format!("{}/postgres", self.server), sql)
    }

    fn name(&self, database: &str) -> String {
        format!("{}_{database}", self.prefix)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            for name in &*self.made.lock().unwrap() {
                self.administer(&format!("DROP DATABASE {name} WITH (FORCE)"));
            }
        }
    }
}

impl Site {
    /// Where the bank is now, which a restore or a migration changes.
    pub fn server(&self) -> Option<&Postgres> {
        let marker = fs::read_to_string(self.path("bank/bank.toml")).unwrap();
        (self.postgres.as_ref()).filter(|_| marker.contains("[postgres]"))
    }

    /// Returns the first column of each row as text.
    pub fn sql(&self, database: &str, sql: &str) -> Vec<String> {
        if let Some(postgres) = self.server() {
            return postgres.sql(database, sql);
        }
        let file = self.path(&format!("bank/{database}.sqlite"));
        block_on(async {
            let url = format!("sqlite:{}", file.display());
            let mut connection = SqliteConnection::connect(&url).await.unwrap();
            let script = sqlx::raw_sql(AssertSqlSafe(sql));
            let rows = script.fetch_all(&mut connection).await.unwrap();
            connection.close().await.unwrap();
            rows.iter().map(|row| row.get_unchecked(0)).collect()
        })
    }

    pub fn save(&self, database: &'static str) -> Saved {
        let Some(postgres) = self.server() else {
            return Saved::File(database, self.read(&format!("bank/{database}.sqlite")));
        };
        let (copy, name) = (unique(), postgres.name(database));
        postgres.administer(&format!("CREATE DATABASE {copy} TEMPLATE {name}"));
        postgres.made.lock().unwrap().insert(copy.clone());
        Saved::Database(database, copy)
    }

    pub fn put_back(&self, saved: &Saved) {
        match saved {
            Saved::File(database, bytes) => self.write(&format!("bank/{database}.sqlite"), bytes),
            Saved::Database(database, copy) => {
                let postgres = self.server().unwrap();
                let name = postgres.name(database);
                postgres.administer(&format!("DROP DATABASE {name} WITH (FORCE)"));
                postgres.administer(&format!("CREATE DATABASE {name} TEMPLATE {copy}"));
            }
        }
    }

    /// Every byte of a database's files. For PostgreSQL, the write-ahead log is left out.
    pub fn stored_bytes(&self, database: &str) -> Vec<u8> {
        let Some(postgres) = self.server() else {
            let files =
                ["sqlite", "sqlite-wal"].map(|end| self.path(&format!("bank/{database}.{end}")));
            return files.iter().flat_map(fs::read).flatten().collect();
        };
        postgres.administer("CHECKPOINT");
        let folder = postgres.administer(&format!(
            "SELECT current_setting('data_directory') || '/base/' || oid FROM pg_database WHERE datname = '{}'",
            postgres.name(database)
        ));
        let files = fs::read_dir(&folder[0])
            .unwrap()
            .map(|file| file.unwrap().path());
        // Those numbered below 16384 are the server's own catalogue.
        let is_ours = |file: &std::path::PathBuf| {
            let number = file.file_name().unwrap().to_str().unwrap().parse::<u32>();
            number.is_ok_and(|number| number >= 16_384)
        };
        files.filter(is_ours).flat_map(fs::read).flatten().collect()
    }
}

fn on_server(url: &str, sql: &str) -> Vec<String> {
    block_on(async {
        let mut connection = PgConnection::connect(url).await.unwrap();
        let script = sqlx::raw_sql(AssertSqlSafe(sql));
        let rows = script.fetch_all(&mut connection).await.unwrap();
        connection.close().await.unwrap();
        rows.iter().map(|row| row.get_unchecked(0)).collect()
    })
}

fn unique() -> String {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    format!(
        "test_{}_{}",
        std::process::id(),
        NEXT.fetch_add(1, Ordering::Relaxed)
    )
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build().unwrap().block_on(work)
}
