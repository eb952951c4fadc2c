//! Rotating, protecting and recovering the bank's keys. All three replace the bank key.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::tokens::account_named;
use super::{Bank, Location, Passphrase, Problem, Session, Token};
use crate::domain::{Account, Action, Details, Digest, Entry, Name, Outcome, Role};
use crate::enclave::jobs::{RecoverLogKey, Rewrap};
use crate::enclave::{Enclave, Launch, Unlock};
use crate::gate::Permit;
use crate::store::{Keyring, Store, StoredToken};
use crate::vault::{KeyFile, KeyFolder, NewKey, Successors, write_private};
use crate::{Error, Result};

const REWRAPPED_TOGETHER: usize = 1_024;

#[derive(Debug, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct KeyStatus {
    pub key_folder: PathBuf,
    /// The public key that an auditor should hold.
    pub log_key: String,
    pub passphrase: bool,
    /// The recovery key has yet to be moved off this machine.
    pub recovery_key_here: bool,
    /// Erased participants whose keys an older keyring would still yield.
    pub erasures_awaiting_rotation: usize,
}

#[derive(Debug, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Rotated {
    pub participants: usize,
    /// The new recovery key, if there is one, to be moved off the machine.
    pub recovery_key: Option<PathBuf>,
    pub passphrase: bool,
    /// Keys that were damaged already, and are left as they were.
    pub problems: Vec<Problem>,
}

#[non_exhaustive]
pub struct Recovery {
    pub recovery_key: PathBuf,
    /// Who gets a new token. By default, the first steward.
    pub steward: Option<Name>,
    /// For the new bank key.
    pub passphrase: Option<Passphrase>,
}

impl Recovery {
    pub fn with(recovery_key: PathBuf) -> Self {
        Self {
            recovery_key,
            steward: None,
            passphrase: None,
        }
    }
}

impl Session<'_> {
    pub fn key_status(&self) -> Result<KeyStatus> {
        let permit = self.gate.permit(Action::ReadKeyStatus)?;
        self.gate
            .record(&permit, Outcome::Done, Details::default())?;
        let (mut erased, mut awaiting) = (0, 0);
        self.holdings.store.each_entry(|text| {
            let entry: Entry = text.parse()?;
            if entry.erases() {
                erased += entry.details.participants.len();
                awaiting += entry.details.participants.len();
            } else if entry.rotation_concluded().is_some() {
                awaiting = 0;
            } else if entry.action == Action::Restore {
                // The restored keyring may be from before a rotation.
                awaiting = erased;
            }
            Ok(())
        })?;
        let keys = &self.holdings.keys;
        Ok(KeyStatus {
            key_folder: keys.path().into(),
            log_key: self.holdings.charter.keys.log_key.clone(),
            passphrase: keys.has_passphrase(),
            recovery_key_here: keys.recovery_key_file().exists(),
            erasures_awaiting_rotation: awaiting,
        })
    }

    /// Replaces the bank key and the recovery key. No transcript is encrypted again.
    pub fn rotate_keys(&self) -> Result<Rotated> {
        let permit = self.gate.permit(Action::RotateKeys)?;
        let enclave = self.gate.enclave(&permit, &[])?;
        let passphrase = &self.holdings.passphrase;
        let passphrase = self.holdings.keys.has_passphrase().then_some(passphrase);
        self.replace_keys(&permit, enclave, passphrase, Some(&NewKey::generate(None)?))
    }

    /// Sets, changes or removes the passphrase. The bank key is replaced, so that an older copy of
    /// its file is no way around the new passphrase.
    pub fn set_passphrase(&self, passphrase: Option<&Passphrase>) -> Result<Rotated> {
        let permit = self.gate.permit(Action::ReplaceBankKey)?;
        let enclave = self.gate.enclave(&permit, &[])?;
        self.replace_keys(&permit, enclave, passphrase, None)
    }

    /// Until the intent commits, the old keys hold and a crash undoes the preparation. After it,
    /// the new keys hold and a crash only delays the switch.
    fn replace_keys(
        &self,
        permit: &Permit,
        mut enclave: Enclave,
        passphrase: Option<&Passphrase>,
        recovery: Option<&NewKey>,
    ) -> Result<Rotated> {
        let holdings = self.holdings;
        let bank = NewKey::generate(passphrase)?;
        let to = Successors::new(&bank, recovery);
        let mut rotated = Rotated {
            participants: 0,
            recovery_key: recovery.map(|_| holdings.keys.recovery_key_file()),
            passphrase: passphrase.is_some(),
            problems: Vec::new(),
        };
        // The write lock is held throughout, so no key can come or go unseen.
        self.gate.commit(permit, Outcome::Begun, |transaction| {
            holdings.discard_rotation(transaction)?;
            let mut everyone = holdings.keyring.holders()?.into_iter().peekable();
            let bank_key = loop {
                let ids: Vec<_> = everyone.by_ref().take(REWRAPPED_TOGETHER).collect();
                let people = ids.iter().map(|id| holdings.keyed(id));
                let (wrapping, results) = enclave.run(Rewrap {
                    to: to.clone(),
                    people: people.collect::<Result<_>>()?,
                })?;
                let mut keys = Vec::new();
                for (id, result) in ids.into_iter().zip(results) {
                    match result {
                        Ok(key) => keys.push((id, key)),
                        Err(cause) => rotated.problems.push(Problem::of_participant(&id, &cause)),
                    }
                }
                holdings.keyring.stage(transaction, &wrapping, &keys)?;
                rotated.participants += keys.len();
                if everyone.peek().is_none() {
                    break wrapping.bank_key;
                }
            };
            transaction.check_still_held()?;
            holdings.keys.write_next_keys(&bank, recovery)?;
            if transaction.is_on_a_server() {
                holdings.keys.claim_rotation(transaction.next_index())?;
            }
            transaction.set_rotation(Some(transaction.next_index()))?;
            Ok(Details {
                digests: vec![bank_key],
                ..Details::default().with_receipt(enclave.receipt()?)
            })
        })?;
        holdings.finish_rotation()?;
        Ok(rotated)
    }
}

impl Bank {
    /// Rebuilds the key folder from the recovery key alone: the log key, a new bank key, and a new
    /// token for one steward, whose other tokens are revoked. It can be run again after a crash.
    pub fn recover(location: &Location, recovery: &Recovery) -> Result<Rotated> {
        let marker = location.read_marker()?;
        let keys = KeyFolder::of(&location.home, &marker.id);
        let (store, keyring) = location.open_databases(&marker)?;
        recover_log_key(&store, &keyring, &keys, &recovery.recovery_key)?;
        if let Some(unfinished) = store.rotation()? {
            keys.claim_rotation(unfinished)?;
        }

        let bank = Self::open(location)?;
        let steward = steward_to_recover(&store, recovery.steward.as_ref())?;
        let token = Token::generate()?;
        bank.holdings
            .write_as_operator(Action::RecoverKeys, |transaction| {
                let mut details = Details::about(&steward.name);
                for old in transaction.tokens()? {
                    if old.account == steward.name {
                        transaction.revoke_token(old.digest)?;
                        details.digests.push(old.digest);
                    }
                }
                transaction.add_token(&StoredToken {
                    digest: token.digest(),
                    account: steward.name.clone(),
                    expires: None,
                })?;
                Ok(details)
            })?;
        write_private(&keys.token_file(), token.expose())?;

        let session = bank.sign_in(token.expose())?;
        let permit = session.gate.permit(Action::ReplaceBankKey)?;
        let enclave = enclave_with(&store, &keyring, recovery_key_file(&recovery.recovery_key)?)?;
        session.replace_keys(&permit, enclave, recovery.passphrase.as_ref(), None)
    }
}

/// Writes nothing unless the recovery key opens this keyring.
pub(super) fn recover_log_key(
    store: &Store,
    keyring: &Keyring,
    keys: &KeyFolder,
    recovery_key: &Path,
) -> Result<()> {
    let secret =
        enclave_with(store, keyring, recovery_key_file(recovery_key)?)?.run(RecoverLogKey)?;
    if agentbank_audit::LogKey::from_secret(&secret)?
        .public()
        .to_string()
        != store.charter()?.keys.log_key
    {
        return Err(Error::failed("the keyring belongs to another bank"));
    }
    write_private(&keys.log_key_file(), &secret)
}

fn recovery_key_file(path: &Path) -> Result<KeyFile> {
    if !path.is_file() {
        return Err(Error::invalid("there is no such file").in_file(path));
    }
    KeyFile::at(path.into(), &Passphrase::default())
}

/// Fails unless the key opens this keyring.
pub(super) fn enclave_with(store: &Store, keyring: &Keyring, key_file: KeyFile) -> Result<Enclave> {
    Enclave::launch(&Launch {
        unlock: Some(Unlock {
            key_file,
            wrapping: keyring.wrapping()?,
            policy: Digest::of(store.policy()?),
        }),
        models: Vec::new(),
        may_run_unsandboxed: store.charter()?.unsandboxed,
    })
}

fn steward_to_recover(store: &Store, name: Option<&Name>) -> Result<Account> {
    let account = match name {
        Some(name) => Some(account_named(store, name)?),
        None => (store.accounts()?.into_iter()).find(|account| account.created_by.is_none()),
    };
    account
        .filter(|account| account.role == Role::Steward)
        .ok_or_else(|| Error::invalid("name a steward's account with --steward"))
}
