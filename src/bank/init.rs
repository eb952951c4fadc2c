//! Creating a bank.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Bank, Location, Passphrase, Policy, Token};
use crate::domain::{
    Account, Action, Codebook, Databases, Details, Entry, Id, Name, Outcome, Role,
};
use crate::enclave::{Enclave, Launch};
use crate::error::Context;
use crate::store::{Charter, Keyring, Place, Store};
use crate::vault::{
    KeyFolder, NewKey, NewKeys, create_private_folder, write_private, write_private_bytes,
};
use crate::{Error, Result, gate};

#[non_exhaustive]
pub struct InitOptions {
    pub codebook: Codebook,
    pub policy: Policy,
    /// The first steward's account.
    pub steward: Name,
    /// Lets the bank run where the system has no sandbox.
    pub unsandboxed: bool,
    /// For the bank key's file.
    pub passphrase: Option<Passphrase>,
    /// Two empty databases. Without them, the bank is kept in SQLite files in its folder.
    pub postgres: Option<Databases>,
}

#[derive(Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Created {
    pub id: Id,
    pub key_folder: PathBuf,
    /// To be moved off the machine.
    pub recovery_key: PathBuf,
    /// The public key that an auditor should hold.
    pub log_key: String,
}

impl InitOptions {
    pub fn new(policy: Policy) -> Result<Self> {
        Ok(Self {
            codebook: Codebook::default(),
            policy,
            steward: "steward".parse()?,
            unsandboxed: false,
            passphrase: None,
            postgres: None,
        })
    }
}

impl Bank {
    pub fn init(location: &Location, options: &InitOptions) -> Result<Created> {
        check_location(location)?;
        let _reserved = options.postgres.as_ref().map(Place::reserve).transpose()?;
        // A bank that could never run a job should not come to exist.
        Enclave::launch(&Launch {
            unlock: None,
            models: Vec::new(),
            may_run_unsandboxed: options.unsandboxed,
        })?;

        let id = Id::random()?;
        let key_folder = KeyFolder::of(&location.home, &id);
        create(location, options, id.clone(), &key_folder).inspect_err(|_| {
            // All of these are new: the folder and databases were empty, and the id is random.
            options
                .postgres
                .iter()
                .for_each(|databases| Store::vacate(databases, &id));
            let _ = fs::remove_dir_all(key_folder.path());
            let _ = [location.data_file(), location.keyring_file()].map(fs::remove_file);
        })
    }
}

fn create(
    location: &Location,
    options: &InitOptions,
    id: Id,
    key_folder: &KeyFolder,
) -> Result<Created> {
    let bank_key = NewKey::generate(options.passphrase.as_ref())?;
    let recovery_key = NewKey::generate(None)?;
    let (keys, token) = (
        NewKeys::generate(&id, &bank_key, &recovery_key)?,
        Token::generate()?,
    );
    write_private_bytes(&key_folder.bank_key_file(), &bank_key.file_content)?;
    write_private_bytes(&key_folder.recovery_key_file(), &recovery_key.file_content)?;
    write_private(&key_folder.log_key_file(), keys.log.expose_secret())?;
    write_private(&key_folder.token_file(), token.expose())?;

    create_private_folder(&location.folder)?;
    if let Some(databases) = &options.postgres {
        key_folder.keep_passwords(databases)?;
    }
    let [data, keyring] = location.places(options.postgres.clone());
    Keyring::create(&keyring, &id, &keys.wrapping)?;
    let InitOptions {
        codebook,
        policy,
        steward,
        unsandboxed,
        ..
    } = options;
    let charter = Charter {
        id: id.clone(),
        keys: keys.public.clone(),
        unsandboxed: *unsandboxed,
        ceiling: policy.rules.budget.ceiling,
    };
    let steward = Account {
        name: steward.clone(),
        role: Role::Steward,
        created_by: None,
    };
    Store::create(&data)?.write_first(&keys.log, |transaction| {
        transaction.set_charter(&charter)?;
        transaction.set_codebook(codebook)?;
        transaction.add_policy(policy.stored())?;
        transaction.add_account(&steward, token.digest())?;
        let details = Details {
            role: Some(steward.role),
            rho: Some(charter.ceiling),
            log_key: Some(charter.keys.log_key.clone()),
            receipt_key: Some(charter.keys.receipt_key.clone()),
            unsandboxed: charter.unsandboxed,
            ..Details::about(&steward.name)
        };
        transaction.append(&Entry {
            details,
            ..gate::entry(
                transaction,
                Some(&steward),
                policy,
                Action::Init,
                Outcome::Done,
            )
        })
    })?;
    // Written last: a crash before this leaves a folder that is no bank, and holds no participant.
    location.write_marker(&id, options.postgres.as_ref())?;
    Ok(Created {
        id,
        key_folder: key_folder.path().into(),
        recovery_key: key_folder.recovery_key_file(),
        log_key: charter.keys.log_key,
    })
}

pub(super) fn check_location(location: &Location) -> Result<()> {
    let fault = if location.holds_a_bank() {
        "there is already a bank here"
    } else if fs::read_dir(&location.folder).is_ok_and(|mut entries| entries.next().is_some()) {
        "the folder is not empty; name a new one with --bank"
    } else if resolved(&location.home)?.starts_with(resolved(&location.folder)?) {
        "the keys must be kept outside the bank's folder; set AGENTBANK_HOME to another"
    } else {
        return Ok(());
    };
    Err(Error::invalid(fault).in_file(&location.folder))
}

/// Follows links as far as the path exists.
fn resolved(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path).context(format!("cannot resolve {}", path.display()))?;
    let resolve = |ancestor: &Path| {
        Some(
            ancestor
                .canonicalize()
                .ok()?
                .join(path.strip_prefix(ancestor).ok()?),
        )
    };
    Ok(path
        .ancestors()
        .find_map(resolve)
        .unwrap_or_else(|| path.clone()))
}
