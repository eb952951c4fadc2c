//! What only SQLite needs.

use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use sqlx::{AnyConnection, Connection};

use super::{Database, FAILED, values};
use crate::error::Context;
use crate::fault::durable;
use crate::{Error, Result};

/// `secure_delete` overwrites what is deleted; `synchronous` makes a commit survive power loss.
pub(super) const SETTINGS: &str = "PRAGMA busy_timeout = 60000; PRAGMA journal_mode = WAL; \
    PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY";

const NOT_UNICODE: &str = "the path is not valid Unicode";

pub(super) async fn connect(file: &Path, create: bool) -> sqlx::Result<AnyConnection> {
    let file = (file.to_str()).ok_or_else(|| sqlx::Error::InvalidArgument(NOT_UNICODE.into()))?;
    let file = utf8_percent_encode(file, NON_ALPHANUMERIC);
    let mode = if create { "rwc" } else { "rw" };
    AnyConnection::connect(&format!("sqlite:{file}?mode={mode}")).await
}

/// `secure_delete` is not enough: a row that once moved between pages can leave a copy behind.
pub(super) fn scrub(db: &Database) -> Result<()> {
    durable(|| db.script("VACUUM"))?;
    durable(
        || match db.row::<(i64, i64, i64)>("PRAGMA wal_checkpoint(TRUNCATE)", values![])? {
            Some((0, ..)) => Ok(()),
            _ => Err(Error::failed(super::KEYRING_IN_USE)),
        },
    )
}

pub(super) fn copy_to(db: &Database, file: &Path) -> Result<()> {
    // Absolute, so that SQLite cannot take it for a URI.
    let file = std::path::absolute(file).context(FAILED)?;
    let file = file.to_str().ok_or_else(|| Error::invalid(NOT_UNICODE))?;
    db.execute("VACUUM INTO $1", values![file]).map(drop)
}

pub(super) fn structural_faults(db: &Database) -> Result<Vec<String>> {
    let mut faults = db.texts("PRAGMA integrity_check", values![])?;
    faults.retain(|fault| fault != "ok");
    let sql = "SELECT DISTINCT 'a row of ' || \"table\" || ' has lost its row of ' || parent \
               FROM pragma_foreign_key_check";
    faults.extend(db.texts(sql, values![])?);
    Ok(faults)
}

pub(super) fn advice(cause: &sqlx::Error) -> &'static str {
    let code = cause
        .as_database_error()
        .and_then(|cause| cause.code()?.parse::<u32>().ok());
    // The low byte is SQLite's primary result code.
    match code.map(|code| code & 0xff) {
        Some(5) => super::BUSY,
        Some(10 | 13) => super::DISK_FULL,
        Some(11 | 26) => ". The file is damaged: use `agentbank restore`",
        _ => "",
    }
}
