//! The parts of an open bank that lie behind the gate.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;

use agentbank_audit::LogKey;

use super::{Permit, Policy};
use crate::domain::{Digest, Id, Name};
use crate::enclave::{Keyed, Unlock};
use crate::store::{Charter, Keyring, Store, Transaction};
use crate::vault::{ErrandKey, KeyFile, KeyFolder, Passphrase};
use crate::{Error, Result};

pub(crate) struct Holdings {
    pub store: Store,
    pub keyring: Keyring,
    pub keys: KeyFolder,
    pub passphrase: Passphrase,
    pub charter: Charter,
    /// The name that this process gives in the log, if it is a worker.
    pub worker: Option<Name>,
    pub group: Option<super::CommitGroup>,
    log_key: LogKey,
    /// The bank key that this session's latest enclave holds.
    pub(super) unlocked: Cell<Option<Digest>>,
    parsed_policy: Cell<Option<Arc<Policy>>>,
}

impl Holdings {
    pub(crate) fn open(
        store: Store,
        keyring: Keyring,
        keys: KeyFolder,
        passphrase: Passphrase,
    ) -> Result<Self> {
        let (charter, log_key) = (store.charter()?, keys.log_key()?);
        if log_key.public().to_string() != charter.keys.log_key {
            return Err(
                Error::failed("is not this bank's key. Put the right key file back")
                    .in_file(&keys.log_key_file()),
            );
        }
        if !keyring.belongs_to(&charter.id)? {
            return Err(Error::failed(
                "the keyring belongs to another bank. Put this bank's keyring back",
            ));
        }
        Ok(Self {
            store,
            keyring,
            keys,
            passphrase,
            charter,
            worker: None,
            group: None,
            log_key,
            unlocked: Cell::new(None),
            parsed_policy: Cell::new(None),
        })
    }

    /// The policy in force. Parsing it is most of a request's work, so that is done once for each text.
    pub(super) fn policy(&self) -> Result<Arc<Policy>> {
        let stored = self.store.policy()?;
        let policy = match self.parsed_policy.take() {
            Some(parsed) if parsed.stored() == stored => parsed,
            _ => Arc::new(Policy::from_stored(&stored)?),
        };
        self.parsed_policy.set(Some(policy.clone()));
        Ok(policy)
    }

    /// Confirms the keys of participants who have been stored, and sweeps away the orphans.
    pub(crate) fn settle_keys(&self) -> Result<()> {
        if self.keyring.pending()?.is_empty() {
            return Ok(());
        }
        self.write(|transaction| self.keyring.settle(transaction, &self.keyring.pending()?))
    }

    pub(crate) fn keyed(&self, id: &Id) -> Result<Keyed> {
        self.keyed_if_held(id)?
            .ok_or_else(|| Error::not_found(format!("the keyring has no key for participant {id}")))
    }

    pub(crate) fn keyed_if_held(&self, id: &Id) -> Result<Option<Keyed>> {
        Ok(self.keyring.key(id)?.map(|key| Keyed {
            id: id.clone(),
            key,
        }))
    }

    /// Those of these participants whose keys are held.
    pub(super) fn keyed_among<'a>(
        &self,
        ids: impl IntoIterator<Item = &'a Id>,
    ) -> Result<HashMap<Id, Keyed>> {
        let keys = self.keyring.keys_among(ids)?.into_iter();
        Ok(keys
            .map(|(id, key)| (id.clone(), Keyed { id, key }))
            .collect())
    }

    /// Signs a statement for someone outside the bank, who checks it with the log's public key.
    pub(crate) fn sign_statement(&self, text: &str) -> Result<String> {
        Ok(self.log_key.sign_note(text)?)
    }

    pub(crate) fn errand_key(&self) -> ErrandKey {
        ErrandKey::from(&self.log_key)
    }

    /// What an enclave needs in order to hold this bank's keys.
    pub(super) fn unlock(&self, policy: Digest) -> Result<Unlock> {
        self.finish_rotation()?;
        let wrapping = self.keyring.wrapping()?;
        self.unlocked.set(Some(wrapping.bank_key));
        Ok(Unlock {
            key_file: KeyFile::at(self.keys.bank_key_file(), &self.passphrase)?,
            wrapping,
            policy,
        })
    }

    /// For the middle of a workflow that logs its own beginning and end.
    pub(crate) fn write_unlogged<T>(
        &self,
        _permit: &Permit,
        change: impl FnOnce(&Transaction) -> Result<T>,
    ) -> Result<T> {
        self.write(change)
    }

    pub(super) fn write<T>(&self, change: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        self.store.write(&self.log_key, |transaction| {
            self.check_keys_are_current(transaction)?;
            change(transaction)
        })
    }

    /// An enclave with retired keys would wrap new participants' keys to them, and would leave
    /// everyone else out of a tally.
    fn check_keys_are_current(&self, transaction: &Transaction) -> Result<()> {
        if let Some(unlocked) = self.unlocked.get()
            && (transaction.rotation()?.is_some() || self.keyring.wrapping()?.bank_key != unlocked)
        {
            return Err(Error::failed(
                "the bank's keys were rotated while this ran; run the command again",
            ));
        }
        Ok(())
    }
}
