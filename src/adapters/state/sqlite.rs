//! State in one SQLite database, shared by the sessions of a state folder.
//!
//! Callers queue on a file lock before they open it. SQLite's own waiting is sleep-and-retry, which starves
//! some of many writers, and opening or closing a WAL database can fail as busy without any retry.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use rusqlite::types::FromSql;
use rusqlite::{Connection, OpenFlags, OptionalExtension, ToSql, TransactionBehavior, params};

use super::lock::with_lock;
use super::version::check_version;
use crate::adapters::os;
use crate::domain::replay::{Counter, Entry, EntryId, Progress};
use crate::domain::system::AdapterError;
use crate::ports::{Backend, Capacity, StateStore, StorePlace, Transaction};

const VERSION: u64 = 1;
const DATABASE: &str = "cli-replay.db";
const QUEUE: &str = "cli-replay.db.lock";
/// This file is in the session's folder, and its time of change is the session's last use.
const MARKER: &str = "sqlite";

const SCHEMA: &str = "
    CREATE TABLE sessions (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
    CREATE TABLE cells (session INTEGER, cell INTEGER, value INTEGER NOT NULL, PRIMARY KEY (session, cell)) WITHOUT ROWID;
    CREATE TABLE captures (session INTEGER, name TEXT, value BLOB NOT NULL, PRIMARY KEY (session, name)) WITHOUT ROWID;
    CREATE TABLE journal (session INTEGER, id INTEGER, entry TEXT NOT NULL, PRIMARY KEY (session, id)) WITHOUT ROWID;";

pub struct SqliteBackend;

impl Backend for SqliteBackend {
    fn name(&self) -> &'static str {
        "sqlite"
    }

    fn create(&self, place: &StorePlace, _: Capacity) -> Result<(), AdapterError> {
        os::private_file()
            .create_new(true)
            .open(place.folder.join(MARKER))?;
        queued(place, || add_session(place))
    }

    fn open(&self, place: &StorePlace) -> Result<Box<dyn StateStore>, AdapterError> {
        Ok(Box::new(SqliteStore(place.clone())))
    }

    fn remove(&self, place: &StorePlace) -> Result<(), AdapterError> {
        let database = root_of(place).join(DATABASE).symlink_metadata();
        if !database.is_ok_and(|database| database.is_file()) {
            return Ok(());
        }
        queued(place, || remove_session(place))
    }
}

fn root_of(place: &StorePlace) -> &Path {
    place.folder.parent().unwrap_or(&place.folder)
}

fn queued<T>(place: &StorePlace, work: impl FnOnce() -> Result<T>) -> Result<T, AdapterError> {
    let root = root_of(place);
    let unusable = || {
        format!(
            "cannot use the session state in {}",
            root.join(DATABASE).display()
        )
    };
    let outcome = with_lock(&root.join(QUEUE), work).with_context(unusable)?;
    Ok(outcome.with_context(unusable)?)
}

fn connect(root: &Path) -> Result<(Connection, u64)> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(root.join(DATABASE), flags)?;
    // Only a reader from outside, such as the sqlite3 shell, can make us wait here.
    connection.busy_timeout(Duration::from_secs(30))?;
    // Being alone, we can do without the shared-memory file.
    connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF")?;
    let version: i64 = connection.query_row("PRAGMA user_version", [], |row| row.get(0))?;
    Ok((connection, version as u64))
}

fn delete_rows(connection: &Connection, name: &str) -> Result<()> {
    for table in ["cells", "captures", "journal"] {
        connection.execute(
            &format!(
                "DELETE FROM {table} WHERE session = (SELECT id FROM sessions WHERE name = ?1)"
            ),
            [name],
        )?;
    }
    connection.execute("DELETE FROM sessions WHERE name = ?1", [name])?;
    Ok(())
}

fn add_session(place: &StorePlace) -> Result<()> {
    // SQLite would make the file readable by all.
    os::private_file()
        .create(true)
        .open(root_of(place).join(DATABASE))?;
    let (mut connection, version) = connect(root_of(place))?;
    if version == 0 {
        connection.execute_batch(&format!(
            "PRAGMA journal_mode = WAL; BEGIN; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT"
        ))?;
    } else {
        check_version(version, VERSION)?;
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    delete_rows(&transaction, &place.id)?;
    transaction.execute("INSERT INTO sessions (name) VALUES (?1)", [&place.id])?;
    Ok(transaction.commit()?)
}

/// Removes a session's rows, and the database with its last session, whatever state it is in.
fn remove_session(place: &StorePlace) -> Result<()> {
    let root = root_of(place);
    let mut folders = fs::read_dir(root)?.flatten().map(|entry| entry.path());
    let is_shared = folders.any(|other| other != place.folder && other.join(MARKER).exists());
    if !is_shared {
        let _ = fs::remove_file(root.join(format!("{DATABASE}-wal")));
        return Ok(fs::remove_file(root.join(DATABASE))?);
    }
    let (mut connection, version) = connect(root)?;
    check_version(version, VERSION)?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    delete_rows(&transaction, &place.id)?;
    Ok(transaction.commit()?)
}

struct SqliteStore(StorePlace);

impl SqliteStore {
    fn with_rows<T>(&self, work: impl FnOnce(&Rows) -> Result<T>) -> Result<T, AdapterError> {
        let root = root_of(&self.0);
        queued(&self.0, || {
            ensure!(root.join(DATABASE).is_file(), "it is missing");
            let (mut connection, version) = connect(root)?;
            check_version(version, VERSION)?;
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let query = "SELECT id FROM sessions WHERE name = ?1";
            let found = transaction.query_row(query, [&self.0.id], |row| row.get(0));
            let session = found
                .optional()?
                .context("the session is missing from it")?;
            let result = work(&Rows {
                connection: &transaction,
                session,
            })?;
            transaction.commit()?;
            Ok(result)
        })
    }
}

impl StateStore for SqliteStore {
    fn transact(&self, decide: Transaction) -> Result<Option<EntryId>, AdapterError> {
        self.with_rows(|rows| {
            let Some(entry) = decide(rows) else {
                return Ok(None);
            };
            let marker = os::private_file().open(self.0.folder.join(MARKER))?;
            marker.set_modified(SystemTime::now())?;
            Ok(Some(rows.append(&entry)?))
        })
    }

    fn journal(&self) -> Result<Vec<(EntryId, Entry)>, AdapterError> {
        self.with_rows(
            |Rows {
                 connection,
                 session,
             }| {
                let query = "SELECT id, entry FROM journal WHERE session = ?1 ORDER BY id";
                let mut statement = connection.prepare(query)?;
                let mut rows = statement.query([session])?;
                let mut entries = Vec::new();
                while let Some(row) = rows.next()? {
                    let id = row.get::<_, i64>(0)? as EntryId;
                    ensure!(
                        id == entries.len() as u64 + 1,
                        "it is corrupt: the journal has a gap"
                    );
                    entries.push((id, Entry::decode(&row.get::<_, String>(1)?)?));
                }
                Ok(entries)
            },
        )
    }
}

struct Rows<'a> {
    connection: &'a Connection,
    session: i64,
}

impl Rows<'_> {
    fn append(&self, entry: &Entry) -> Result<EntryId> {
        let Self {
            connection,
            session,
        } = self;
        let id: i64 = connection.query_row(
            "SELECT ifnull(max(id), 0) + 1 FROM journal WHERE session = ?1",
            [session],
            |row| row.get(0),
        )?;
        connection.execute(
            "INSERT INTO journal VALUES (?1, ?2, ?3)",
            params![session, id, entry.encode()?],
        )?;
        for (counter, value) in entry.counters() {
            connection
                .prepare_cached("REPLACE INTO cells VALUES (?1, ?2, ?3)")?
                .execute(params![session, counter.index(), value as i64])?;
        }
        for (name, value) in entry.captures() {
            connection
                .prepare_cached("REPLACE INTO captures VALUES (?1, ?2, ?3)")?
                .execute(params![session, name, value])?;
        }
        Ok(id as u64)
    }

    fn value<T: FromSql>(&self, query: &str, key: impl ToSql) -> Result<Option<T>> {
        let mut statement = self.connection.prepare_cached(query)?;
        let row = statement.query_row(params![self.session, key], |row| row.get(0));
        Ok(row.optional()?)
    }
}

impl Progress for Rows<'_> {
    fn counter(&self, counter: Counter) -> Result<u64, AdapterError> {
        let query = "SELECT value FROM cells WHERE session = ?1 AND cell = ?2";
        let value: Option<i64> = self.value(query, counter.index())?;
        Ok(value.unwrap_or(0) as u64)
    }

    fn capture(&self, name: &str) -> Result<Option<Vec<u8>>, AdapterError> {
        let query = "SELECT value FROM captures WHERE session = ?1 AND name = ?2";
        Ok(self.value(query, name)?)
    }
}
