//! Restoring a bank, without bringing back a withdrawn participant or spent budget.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use agentbank_audit::PublicKey;
use serde::Serialize;

use super::audit::{Evidence, examine};
use super::init::check_location;
use super::keys::{enclave_with, recover_log_key};
use super::{Bank, Bundle, Location, Recovery, Session, Trusted};
use crate::domain::{Action, Details, Entry, Id, Outcome};
use crate::error::Context;
use crate::gate::Holdings;
use crate::store::{Books, Keyring, Store, Transaction};
use crate::vault::{KeyFile, KeyFolder, write_new};
use crate::{Error, Result};

#[non_exhaustive]
pub struct RestoreOptions {
    pub data: PathBuf,
    pub keyring: PathBuf,
    /// Audit bundles, or folders of the same bank. The newest log among them is used.
    pub logs: Vec<PathBuf>,
    /// For a machine that does not have the keys to this keyring.
    pub recovery: Option<Recovery>,
}

#[derive(Debug, Default, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Restored {
    pub participants: usize,
    /// Entries that the backup lacked, taken from the newest log.
    pub later_entries: u64,
    /// Participants in the backup who have been erased since, and are erased again.
    pub erased_again: usize,
    pub later_charges: usize,
    /// Participants who came after the backup, and must be ingested again.
    pub lost_participants: usize,
    /// Participants whom this keyring is too old to open.
    pub without_key: usize,
    /// Why queries wait until a steward accepts the risk. Empty if they do not.
    pub held: Vec<String>,
}

/// A later log that is known to continue the backup's.
struct Later {
    evidence: Box<dyn Evidence>,
    books: Books,
    entries: u64,
    faultless: bool,
}

impl RestoreOptions {
    pub fn new(data: PathBuf, keyring: PathBuf) -> Self {
        Self {
            data,
            keyring,
            logs: Vec::new(),
            recovery: None,
        }
    }
}

impl Bank {
    /// Makes a bank in a new folder. Holding its keys is the authority to do so.
    pub fn restore(location: &Location, options: &RestoreOptions) -> Result<Restored> {
        check_location(location)?;
        let (id, restored) = rebuild(location, options).inspect_err(|_| {
            // The folder was empty, so all of this is ours.
            for file in fs::read_dir(&location.folder)
                .into_iter()
                .flatten()
                .flatten()
            {
                let _ = fs::remove_file(file.path());
            }
        })?;
        // Written last: a crash before this leaves no bank, rather than one that has forgotten.
        location.write_marker(&id, None)?;
        if let Some(recovery) = &options.recovery {
            Self::recover(location, recovery)?;
        }
        Ok(restored)
    }
}

impl Session<'_> {
    /// Lifts the hold that follows a restore. The reason goes on the record.
    pub fn accept_restore_risk(&self, reason: &str) -> Result<()> {
        let permit = self.gate.permit(Action::AcceptRisk)?;
        if !(1..=2_000).contains(&reason.trim().chars().count()) {
            return Err(Error::invalid(
                "give the auditor a reason, in at most 2,000 characters",
            ));
        }
        self.gate.commit(&permit, Outcome::Done, |transaction| {
            if transaction.hold()?.is_none() {
                return Err(Error::invalid(
                    "queries are not held, so there is no risk to accept",
                ));
            }
            transaction.set_hold(None)?;
            Ok(Details {
                note: Some(transaction.add_note(reason.trim())?),
                ..Details::default()
            })
        })
    }
}

fn rebuild(location: &Location, options: &RestoreOptions) -> Result<(Id, Restored)> {
    let holdings = open_copies(location, options)?;
    let (store, keyring) = (&holdings.store, &holdings.keyring);
    let before = store.participants()?.len();
    let mut restored = Restored::default();
    let log_key: PublicKey = holdings.charter.keys.log_key.parse()?;
    let own = examine(
        store,
        &store.books()?,
        &log_key,
        &Trusted::default(),
        &mut |_| {},
    );
    if !own.is_ok_and(|own| own.faults.is_empty()) {
        restored
            .held
            .push("The backup's own log does not verify.".into());
    }
    let later = newest(location, &options.logs, store, &log_key)?;
    holdings.write_as_operator(Action::Restore, |transaction| {
        match &later {
            Some(later) => restored.catch_up(transaction, later)?,
            None => restored.held.push(
                "No log as new as the backup was given, so later withdrawals, changes of consent, \
                 revoked tokens and spent budget may be forgotten."
                    .into(),
            ),
        }
        if !keyring.destroyed()?.is_subset(&transaction.erased()?) {
            restored
                .held
                .push("The keyring records a withdrawal that no log given has.".into());
        }
        restored.held.extend(transaction.hold()?);
        // Keys with no data would outlive a later withdrawal of the same people.
        keyring.settle(transaction, &keyring.holders()?)?;
        let reasons = Some(restored.held.join(" ")).filter(|reasons| !reasons.is_empty());
        transaction.set_hold(reasons.as_deref())?;
        Ok(Details {
            held: reasons.is_some(),
            note: reasons
                .map(|reasons| transaction.add_note(&reasons))
                .transpose()?,
            ..Details::default()
        })
    })?;
    holdings.finish_pending()?;
    let (participants, keys) = (store.participants()?, keyring.holders()?);
    restored.participants = participants.len();
    restored.erased_again = before.saturating_sub(participants.len());
    restored.without_key = participants
        .iter()
        .filter(|held| !keys.contains(&held.id))
        .count();
    Ok((holdings.charter.id.clone(), restored))
}

fn open_copies(location: &Location, options: &RestoreOptions) -> Result<Holdings> {
    let unusable = |path, what| {
        move |cause: Error| {
            Error::invalid(format!(
                "is not a backup of a bank's {what}, or is damaged ({cause})"
            ))
            .in_file(path)
        }
    };
    copy_database(&options.data, &location.data_file())?;
    copy_database(&options.keyring, &location.keyring_file())?;
    let [data, keyring] = location.places(None);
    let store = Store::open(&data).map_err(unusable(&options.data, "data"))?;
    let charter = store.charter().map_err(unusable(&options.data, "data"))?;
    let keyring = Keyring::open(&keyring).map_err(unusable(&options.keyring, "keyring"))?;
    if !keyring.belongs_to(&charter.id)? {
        return Err(Error::invalid("is not the keyring of this bank").in_file(&options.keyring));
    }
    let keys = KeyFolder::of(&location.home, &charter.id);
    match &options.recovery {
        Some(recovery) => recover_log_key(&store, &keyring, &keys, &recovery.recovery_key)?,
        None => drop(
            enclave_with(&store, &keyring, KeyFile::at(keys.bank_key_file(), &location.passphrase)?)
                .map_err(|cause| Error::failed(format!(
                    "{cause}. To restore with the recovery key of the keyring backup's day, add --recovery-key FILE"
                )))?,
        ),
    }
    Holdings::open(store, keyring, keys, location.passphrase.clone())
}

/// A database from a bank's own folder may have its latest commits in a write-ahead log.
fn copy_database(from: &Path, to: &Path) -> Result<()> {
    let copy = |from: &Path, to: &Path| {
        write_new(to, |partial| {
            // Not `fs::copy`, which would carry over a backup's read-only mode.
            let mut source = fs::File::open(from).context(from.display())?;
            let copied = fs::File::create(partial)
                .and_then(|mut file| std::io::copy(&mut source, &mut file));
            copied.map(drop).context(from.display())
        })
    };
    let wal = |file: &Path| {
        let mut name = file.as_os_str().to_owned();
        name.push("-wal");
        PathBuf::from(name)
    };
    if wal(from).exists() {
        copy(&wal(from), &wal(to))?;
    }
    copy(from, to)
}

fn newest(
    location: &Location,
    logs: &[PathBuf],
    backup: &Store,
    log_key: &PublicKey,
) -> Result<Option<Later>> {
    let mut newest: Option<Later> = None;
    for path in logs {
        let evidence: Box<dyn Evidence> = match path.is_dir() {
            true => Box::new(data_of(path, location)?),
            false => Box::new(Bundle::open(path, Some(&log_key.to_string()))?),
        };
        let known = newest
            .as_ref()
            .map_or(backup as &dyn Evidence, |later| &*later.evidence);
        let checked = continuation(evidence, known.checkpoint()?, log_key);
        newest = checked.map_err(|cause| cause.in_file(path))?.or(newest);
    }
    Ok(newest)
}

/// The data of the bank in `folder`, which may have lost everything but that one file.
fn data_of(folder: &Path, restored: &Location) -> Result<Store> {
    let old = Location {
        folder: folder.into(),
        ..restored.clone()
    };
    let [data, _] = match old.data_file().exists() || !old.holds_a_bank() {
        true => old.places(None),
        false => old.places_in(&old.read_marker()?)?,
    };
    Store::open(&data)
}

/// Nothing if the log is older than `known`, and an error if it does not continue it.
fn continuation(
    evidence: Box<dyn Evidence>,
    known: String,
    log_key: &PublicKey,
) -> Result<Option<Later>> {
    let size = |signed: &str| log_key.open_checkpoint(signed).map(|head| head.size);
    if size(&evidence.checkpoint()?)? < size(&known)? {
        return Ok(None);
    }
    let books = evidence.books()?;
    let trusted = Trusted {
        log_key: None,
        checkpoint: Some(known),
    };
    let examined = examine(&*evidence, &books, log_key, &trusted, &mut |_| {})?;
    Ok(Some(Later {
        evidence,
        books,
        entries: examined.verified.entries,
        faultless: examined.faults.is_empty(),
    }))
}

impl Restored {
    /// Takes over the later entries themselves, so that an auditor's checkpoints still hold.
    fn catch_up(&mut self, transaction: &Transaction, later: &Later) -> Result<()> {
        let charges = transaction.books()?.charges.len();
        self.later_charges = later.books.charges.len().saturating_sub(charges);
        transaction.adopt_books(&later.books)?;
        later
            .evidence
            .each_note(&mut |note| transaction.adopt_note(&note))?;
        let (known, mut index, mut ingested) = (transaction.next_index(), 0, BTreeSet::new());
        later.evidence.each_entry(&mut |text| {
            if index >= known {
                transaction.adopt_entry(text)?;
                replay(transaction, &text.parse()?, &mut ingested)?;
            }
            index += 1;
            Ok(())
        })?;
        if index != later.entries {
            return Err(Error::failed(
                "the log that was given is still in use; stop that bank first",
            ));
        }
        self.later_entries = index.saturating_sub(known);
        let mut changed = 0;
        for participant in &ingested - &transaction.erased()? {
            match transaction.participant(&participant)? {
                Some(_) => changed += 1,
                None => self.lost_participants += 1,
            }
        }
        if changed > 0 {
            self.held.push(format!(
                "A later ingest changed {changed} of the backup's participants, and perhaps their consent. Run it again."
            ));
        }
        if !later.faultless {
            self.held
                .push("The newest log does not agree with its own ledger or accounts.".into());
        }
        Ok(())
    }
}

/// Does again whatever took something away.
fn replay(transaction: &Transaction, entry: &Entry, ingested: &mut BTreeSet<Id>) -> Result<()> {
    let details = &entry.details;
    if details.concludes.is_some() && details.concludes == transaction.rotation()? {
        transaction.set_rotation(None)?;
    }
    for (place, participant) in details.participants.iter().enumerate() {
        match (entry.action, entry.outcome, details.digests.get(place)) {
            (.., Some(code_hash)) if entry.erases() => {
                transaction.erase_as_of(participant, *code_hash, entry.index)?;
            }
            (Action::Withdraw | Action::SweepExpired, Outcome::Done, _) => {
                transaction.finish_erasure(participant)?;
            }
            (Action::ChangeConsent, Outcome::Done, _) => {
                let note = details
                    .note
                    .map(|note| transaction.note(note))
                    .transpose()?;
                let consent = note.flatten().ok_or_else(|| {
                    Error::failed(format!(
                        "the consent recorded in entry {} is missing",
                        entry.index
                    ))
                })?;
                transaction.change_consent(participant, &consent.parse()?)?;
            }
            (Action::Ingest, ..) => drop(ingested.insert(participant.clone())),
            _ => {}
        }
    }
    Ok(())
}
