//! `agentbank migrate`, and the flags that name a bank's PostgreSQL databases.

use agentbank::Result;
use agentbank::domain::Databases;

use super::progress::Bar;
use super::{Globals, Output};
use crate::present::counted;

/// Kept as text, since clap would quote an address that it cannot parse, password and all.
#[derive(clap::Args)]
pub struct Postgres {
    /// An empty PostgreSQL database for the data, as postgres://USER@HOST/NAME
    #[arg(
        long,
        value_name = "URL",
        requires = "keyring",
        env = "AGENTBANK_DATABASE",
        hide_env_values = true
    )]
    database: Option<String>,
    /// Another for the keyring, which backups of the data must leave out
    #[arg(
        long,
        value_name = "URL",
        requires = "database",
        env = "AGENTBANK_KEYRING",
        hide_env_values = true
    )]
    keyring: Option<String>,
}

#[derive(clap::Args)]
#[command(mut_arg("database", |arg| arg.required(true)))]
pub struct Migrate {
    #[command(flatten)]
    to: Postgres,
}

impl Postgres {
    pub fn databases(&self) -> Result<Option<Databases>> {
        let urls = self.database.as_ref().zip(self.keyring.as_ref());
        urls.map(|(data, keyring)| Ok(Databases::new(data.parse()?, keyring.parse()?)))
            .transpose()
    }
}

impl Migrate {
    pub fn run(self, globals: &Globals, out: Output) -> Result<()> {
        let to = (self.to.databases()?)
            .ok_or_else(|| agentbank::Error::invalid("give --database and --keyring"))?;
        globals.signed_in(|session| {
            let moved = session.migrate(&globals.location()?, &to, &Bar::new())?;
            out.result(&moved, || {
                format!(
                    "Moved {} to {}, and their keys to {}.\n\
                     The log verifies there, and auditors' checkpoints still hold. The SQLite files are deleted.\n\
                     If `agentbank serve` is running, start it again.",
                    counted(moved.participants, "participant"),
                    to.data,
                    to.keyring
                )
            })
        })
    }
}
