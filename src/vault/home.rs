//! The folder, outside the bank, that holds its keys and the first steward's token.

use std::fs::{self, DirBuilder};
use std::io;
use std::path::{Path, PathBuf};

use agentbank_audit::LogKey;
use zeroize::Zeroizing;

use super::NewKey;
use super::passphrase::is_protected;
use crate::domain::{Databases, Id};
use crate::error::Context;
use crate::fault::durable;
use crate::{Error, Result};

/// Begins the name of a file that is still being written.
const PARTIAL: &str = ".partial-";

const ROTATION: &str = "last-rotation";
const PASSWORD_FILES: [&str; 2] = ["data.password", "keyring.password"];

pub(crate) struct KeyFolder(PathBuf);

impl KeyFolder {
    pub(crate) fn of(home: &Path, bank: &Id) -> Self {
        Self(home.join("banks").join(bank.as_str()))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn bank_key_file(&self) -> PathBuf {
        self.0.join("bank.key")
    }

    pub(crate) fn log_key_file(&self) -> PathBuf {
        self.0.join("log.key")
    }

    pub(crate) fn recovery_key_file(&self) -> PathBuf {
        self.0.join("recovery.key")
    }

    pub(crate) fn token_file(&self) -> PathBuf {
        self.0.join("token")
    }

    pub(crate) fn log_key(&self) -> Result<LogKey> {
        let path = self.log_key_file();
        LogKey::from_secret(read_secret(&path)?.trim())
            .map_err(|_| Error::failed("is not a log key").in_file(&path))
    }

    pub(crate) fn token(&self) -> Result<Zeroizing<String>> {
        read_secret(&self.token_file())
    }

    /// Keeps the passwords that came in these addresses, since `bank.toml` holds none.
    pub(crate) fn keep_passwords(&self, databases: &Databases) -> Result<()> {
        let urls = [&databases.data, &databases.keyring];
        for (name, url) in PASSWORD_FILES.into_iter().zip(urls) {
            let file = self.0.join(name);
            match url.password() {
                Some(password) => write_private(&file, password)?,
                None if file.exists() => fs::remove_file(&file).context(file.display())?,
                None => {}
            }
        }
        Ok(())
    }

    pub(crate) fn with_passwords(&self, databases: Databases) -> Result<Databases> {
        let [data, keyring] = PASSWORD_FILES.map(|name| {
            let file = Some(self.0.join(name)).filter(|file| file.exists());
            let line = file.map(|file| read_secret(&file)).transpose()?;
            Ok::<_, Error>(line.map(|line| line.trim_end_matches(['\r', '\n']).to_owned().into()))
        });
        Ok(Databases {
            data: databases.data.or_password(data?),
            keyring: databases.keyring.or_password(keyring?),
        })
    }

    pub(crate) fn has_passphrase(&self) -> bool {
        is_protected(&self.bank_key_file())
    }

    /// Lays a rotation's keys beside those in use.
    pub(crate) fn write_next_keys(&self, bank: &NewKey, recovery: Option<&NewKey>) -> Result<()> {
        self.discard_next_keys()?;
        if let Some(recovery) = recovery {
            write_private_bytes(&next(&self.recovery_key_file()), &recovery.file_content)?;
        }
        write_private_bytes(&next(&self.bank_key_file()), &bank.file_content)
    }

    /// Notes that the rotation whose intent is entry `index` belongs to this folder.
    pub(crate) fn claim_rotation(&self, index: u64) -> Result<()> {
        write_private(&self.0.join(ROTATION), &index.to_string())
    }

    pub(crate) fn has_claimed_rotation(&self, index: u64) -> bool {
        fs::read_to_string(self.0.join(ROTATION)).is_ok_and(|text| text.trim() == index.to_string())
    }

    pub(crate) fn has_next_keys(&self) -> bool {
        next(&self.bank_key_file()).exists()
    }

    pub(crate) fn promote_next_keys(&self) -> Result<()> {
        self.for_each_next_key(|next, current| fs::rename(next, current))
    }

    /// Also those that a crash left half-written.
    pub(crate) fn discard_next_keys(&self) -> Result<()> {
        for file in fs::read_dir(&self.0).context(self.0.display())?.flatten() {
            if file.file_name().to_string_lossy().starts_with(PARTIAL) {
                fs::remove_file(file.path()).context(file.path().display())?;
            }
        }
        self.for_each_next_key(|next, _| fs::remove_file(next))
    }

    fn for_each_next_key(&self, change: impl Fn(&Path, &Path) -> io::Result<()>) -> Result<()> {
        for current in [self.recovery_key_file(), self.bank_key_file()] {
            if next(&current).exists() {
                durable(|| {
                    change(&next(&current), &current)
                        .and_then(|()| sync_folder(&self.0))
                        .context(format!("cannot replace {}", current.display()))
                })?;
            }
        }
        Ok(())
    }
}

fn next(key_file: &Path) -> PathBuf {
    key_file.with_added_extension("next")
}

/// Writes a line to a file that only its owner can read. A crash leaves the old content or the new.
pub(crate) fn write_private(path: &Path, content: &str) -> Result<()> {
    write_private_bytes(path, &Zeroizing::new([content.as_bytes(), b"\n"].concat()))
}

pub(crate) fn write_private_bytes(path: &Path, content: &[u8]) -> Result<()> {
    write_whole(path, true, |partial| {
        fs::write(partial, content).context(format!("cannot write {}", path.display()))
    })
}

/// Has `fill` write to an empty, private file, which takes the new name only once it is whole.
pub(crate) fn write_new(path: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    if path.exists() {
        return Err(Error::invalid("exists already; name a new file").in_file(path));
    }
    write_whole(path, false, fill)
}

fn write_whole(path: &Path, replace: bool, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let folder = path
        .parent()
        .filter(|parent| parent != &"")
        .unwrap_or(Path::new("."));
    create_private_folder(folder)?;
    let failed = format!("cannot write {}", path.display());
    let file = tempfile::Builder::new()
        .prefix(PARTIAL)
        .tempfile_in(folder)
        .context(&failed)?;
    fill(file.path())?;
    let publish = || {
        file.as_file().sync_all()?;
        match replace {
            true => file.persist(path)?,
            false => file.persist_noclobber(path)?,
        };
        sync_folder(folder)
    };
    durable(|| publish().context(&failed))
}

/// Makes the folder's new and changed names survive a power cut.
fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) {
        fs::File::open(folder)?.sync_all()?;
    }
    Ok(())
}

pub(crate) fn create_private_folder(folder: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(folder)
        .context(format!("cannot create {}", folder.display()))
}

fn read_secret(path: &Path) -> Result<Zeroizing<String>> {
    let bytes = read_secret_bytes(path)?;
    Ok(Zeroizing::new(String::from_utf8_lossy(&bytes).into_owned()))
}

pub(super) fn read_secret_bytes(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    fs::read(path).map(Zeroizing::new).map_err(|cause| {
        Error::failed(format!(
            "cannot read {}: {cause}. Set AGENTBANK_HOME to the folder that holds this bank's keys, \
             or rebuild them with `agentbank key recover`",
            path.display()
        ))
    })
}
