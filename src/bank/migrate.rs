//! Moving a bank from SQLite to PostgreSQL.
//!
//! One commit in the old file decides it. Before that commit, a crash leaves the bank in SQLite.
//! After it, opening the bank finishes the move.

use std::fs;

use agentbank_audit::PublicKey;
use serde::Serialize;

use super::audit::examine;
use super::{Bank, Location, Session, Trusted};
use crate::domain::{Action, Databases, Details, Outcome, Progress};
use crate::error::Context;
use crate::fault::durable;
use crate::gate::Holdings;
use crate::store::{Keyring, Place, Store, Transaction};
use crate::{Error, Result};

#[derive(Debug, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Migrated {
    pub participants: usize,
    /// Of the log, which was verified in PostgreSQL before the bank moved.
    pub entries: u64,
}

impl Session<'_> {
    /// Moves the bank at `location` into two empty databases, and deletes its SQLite files. Every
    /// [`Bank`] that was open before, this one too, must then be opened again.
    pub fn migrate(
        &self,
        location: &Location,
        to: &Databases,
        progress: &dyn Progress,
    ) -> Result<Migrated> {
        let permit = self.gate.permit(Action::Migrate)?;
        let holdings = self.holdings;
        if holdings.store.is_on_a_server() {
            return Err(Error::invalid(
                "this bank is in PostgreSQL already. To change servers, back it up, restore it and migrate that",
            ));
        }
        let _reserved = Place::reserve(to)?;
        (self.gate).record(&permit, Outcome::Begun, Details::default())?;
        holdings.keys.keep_passwords(to)?;
        progress.begin("Copying the bank, and verifying the copy", None);
        let moved = holdings.write_unlogged(&permit, |transaction| {
            let migrated = copy_and_compare(transaction, holdings, to)?;
            transaction.hand_over(to).map(|()| migrated)
        });
        // A commit that reports a failure may still have landed, and then the copy is the bank.
        if moved.is_err() && matches!(holdings.store.moved_to(), Ok(None)) {
            Store::vacate(to, &holdings.charter.id);
        }
        let migrated = moved?;
        Bank::open(location).map(|_| migrated)
    }
}

fn copy_and_compare(old: &Transaction, holdings: &Holdings, to: &Databases) -> Result<Migrated> {
    let (store, keyring) = old.copy_bank(&holdings.keyring, to)?;
    let log_key: PublicKey = holdings.charter.keys.log_key.parse()?;
    let trusted = Trusted {
        log_key: None,
        checkpoint: Some(old.checkpoint()?),
    };
    let examined = examine(&store, &store.books()?, &log_key, &trusted, &mut |_| {});
    let sound = examined.ok().filter(|examined| examined.faults.is_empty());
    let sound = sound.ok_or_else(|| {
        Error::failed(
            "the log does not verify, so the bank stays where it is. See `agentbank audit verify`",
        )
    })?;
    if keyring.holders()? != holdings.keyring.holders()? {
        return Err(Error::failed(
            "the copy of the keyring lacks some keys, so the bank stays where it is",
        ));
    }
    Ok(Migrated {
        participants: store.participants()?.len(),
        entries: sound.verified.entries,
    })
}

/// Points the bank's folder at the databases that it has moved to.
pub(super) fn follow(location: &Location, old: &Holdings, to: Databases) -> Result<Holdings> {
    let mut marker = location.read_marker()?;
    marker.postgres = Some(to);
    let holdings = location.holdings(&marker)?;
    location.write_marker(&old.charter.id, marker.postgres.as_ref())?;
    Ok(holdings)
}

/// The data file goes last, as it is the sign that there is still something to do.
pub(super) fn clear_old_files(location: &Location, holdings: &Holdings) -> Result<()> {
    let [data, keyring] = location.places(None);
    if !holdings.store.is_on_a_server()
        || !location.data_file().exists()
        || Store::open(&data)?.moved_to()?.is_none()
    {
        return Ok(());
    }
    if location.keyring_file().exists() {
        Keyring::open(&keyring)?.wipe()?;
    }
    holdings.write_as_operator(Action::Migrate, |_| Ok(Details::default()))?;
    let remove = |file: std::path::PathBuf| match fs::remove_file(&file) {
        Err(_) if !file.exists() => Ok(()),
        removed => removed.context(file.display()),
    };
    for file in [location.keyring_file(), location.data_file()] {
        let extensions = ["sqlite", "sqlite-wal", "sqlite-shm"];
        durable(|| (extensions.iter()).try_for_each(|it| remove(file.with_extension(it))))?;
    }
    Ok(())
}
