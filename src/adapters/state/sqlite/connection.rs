//! Opens a database of session state.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OpenFlags};

use crate::adapters::state::lock::with_lock;
use crate::domain::system::AdapterError;

/// Callers queue on a file lock before they open a database. SQLite's own waiting is
/// sleep-and-retry, which starves some of many writers.
pub fn queued<T>(database: &Path, work: impl FnOnce() -> Result<T>) -> Result<T, AdapterError> {
    let unusable = || format!("cannot use the session state in {}", database.display());
    let outcome = with_lock(&queue_of(database), work).with_context(unusable)?;
    Ok(outcome.with_context(unusable)?)
}

pub fn queue_of(database: &Path) -> PathBuf {
    database.with_added_extension("lock")
}

pub fn connect(database: &Path) -> Result<Connection> {
    ensure!(database.is_file(), "it is missing");
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(database, flags)?;
    // Only a reader from outside, such as the sqlite3 shell, can make us wait here.
    connection.busy_timeout(Duration::from_secs(30))?;
    // Being alone, we need to take SQLite's own locks only once.
    connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF")?;
    Ok(connection)
}

pub fn version(connection: &Connection) -> Result<u64> {
    let version: i64 = connection.query_row("PRAGMA user_version", [], |row| row.get(0))?;
    Ok(version as u64)
}
