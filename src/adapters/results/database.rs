//! Opens a results database, and refuses any other file.
//!
//! It has a rollback journal and no write-ahead log, so whatever is committed is in the one file.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OpenFlags, Transaction, TransactionBehavior};

const VERSION: u32 = 1;
const APPLICATION_ID: u32 = u32::from_be_bytes(*b"clir");
const SCHEMA: &str = include_str!("schema.sql");
const FOREIGN: &str = "it is not a results database of cli-replay";
/// A writer takes a millisecond, but hundreds may be waiting on a machine that is busy.
const PATIENCE: Duration = Duration::from_secs(120);

const MAGIC: &[u8] = b"SQLite format 3\0";
const VERSION_OFFSET: usize = 60;
const APPLICATION_OFFSET: usize = 68;

/// A process that closes a file loses all its locks on it, even those of another thread's connection.
fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives the version of our schema, or `None` for an empty file. The header is read by hand, since
/// SQLite may write to a database just by opening it.
fn version_of(path: &Path) -> Result<Option<u32>> {
    ensure!(fs::metadata(path)?.is_file(), "it is not a regular file");
    let mut header = Vec::new();
    File::open(path)?.take(100).read_to_end(&mut header)?;
    if header.is_empty() {
        return Ok(None);
    }
    let number_at = |offset| Some(u32::from_be_bytes(*header.get(offset..)?.first_chunk()?));
    let is_ours =
        header.starts_with(MAGIC) && number_at(APPLICATION_OFFSET) == Some(APPLICATION_ID);
    ensure!(is_ours, FOREIGN);
    Ok(number_at(VERSION_OFFSET))
}

pub fn is_results_database(path: &Path) -> bool {
    let _turn = take_turn();
    matches!(version_of(path), Ok(Some(_)))
}

/// Makes an empty file if there is none. The first transaction gives it its tables.
pub fn create(path: &Path) -> Result<()> {
    let _turn = take_turn();
    if !path.exists() {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        File::options().create(true).append(true).open(path)?;
    }
    Ok(())
}

fn connect(path: &Path) -> Result<Connection> {
    if let Some(version) = version_of(path)? {
        check_version(version)?;
    }
    // A reader needs to write too, to undo the half of a commit that a killed writer left.
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    // SQLite would take a name that starts with `file:` for a URI.
    let connection = Connection::open_with_flags(std::path::absolute(path)?, flags)?;
    connection.busy_timeout(PATIENCE)?;
    Ok(connection)
}

/// The header is looked at again under the lock, since another process may have come first.
fn has_schema(transaction: &Transaction) -> Result<bool> {
    let number = |query| transaction.query_row(query, [], |row| row.get::<_, u32>(0));
    if number("SELECT count(*) FROM sqlite_schema")? == 0 {
        return Ok(false);
    }
    ensure!(number("PRAGMA application_id")? == APPLICATION_ID, FOREIGN);
    check_version(number("PRAGMA user_version")?)?;
    Ok(true)
}

/// The database is open only for the transaction, so no script ever finds it locked or half written.
pub fn write(path: &Path, work: impl FnOnce(&Transaction) -> Result<()>) -> Result<()> {
    let _turn = take_turn();
    let mut connection = connect(path)?;
    // What the system has been given survives any kill, and every writer would wait for the disk.
    connection.execute_batch("PRAGMA synchronous = OFF")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    if !has_schema(&transaction)? {
        transaction.execute_batch(SCHEMA)?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", VERSION)?;
    }
    work(&transaction)?;
    Ok(transaction.commit()?)
}

pub fn read<T>(path: &Path, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
    let _turn = take_turn();
    let mut connection = connect(path)?;
    let transaction = connection.transaction()?;
    ensure!(has_schema(&transaction)?, "it holds no verdict");
    // A copy that was made in the middle of a commit could otherwise just lack some rows.
    let health: String = transaction
        .query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))
        .context("it is damaged")?;
    ensure!(health == "ok", "it is damaged: {health}");
    work(&transaction)
}

fn check_version(found: u32) -> Result<()> {
    ensure!(
        found <= VERSION,
        "it has format version {found}, from a newer cli-replay; this one reads version {VERSION}"
    );
    ensure!(found > 0, "it is corrupt: it has no format version");
    Ok(())
}
