//! State in SQLite, with one database for each session.
//!
//! A call opens the database for one transaction. A write-ahead log would be made, copied back and
//! deleted each time, so the database has a rollback journal instead, whose file stays.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rusqlite::types::FromSql;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, TransactionBehavior, params};

use crate::adapters::files::lock::with_lock;
use crate::adapters::os;
use crate::domain::replay::{Counter, Entry, EntryId, Progress};
use crate::domain::system::AdapterError;
use crate::ports::{Backend, Capacity, StateStore, StorePlace, Transaction};

const DATABASE: &str = "session.db";

/// A commit writes each page that it changes twice, so pages are small.
/// The folder is not a session yet, so there is nothing to roll back to.
const SCHEMA: &str = "
    PRAGMA page_size = 1024;
    PRAGMA journal_mode = OFF;
    BEGIN;
    CREATE TABLE journal (id INTEGER PRIMARY KEY, entry TEXT NOT NULL);
    CREATE TABLE counters (id INTEGER PRIMARY KEY, value INTEGER NOT NULL);
    CREATE TABLE captures (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;
    COMMIT";

pub struct SqliteBackend;

impl Backend for SqliteBackend {
    fn name(&self) -> &'static str {
        "sqlite"
    }

    fn create(&self, place: &StorePlace, _: Capacity) -> Result<(), AdapterError> {
        let database = place.folder.join(DATABASE);
        // SQLite would make the file readable by all.
        os::private_file().create_new(true).open(&database)?;
        // If `verify` made this file, an idle session would look newly used.
        os::private_file()
            .create_new(true)
            .open(queue_of(&database))?;
        let created = connect(&database)?.execute_batch(SCHEMA);
        created.map_err(AdapterError::new)
    }

    fn open(&self, place: &StorePlace) -> Result<Box<dyn StateStore>, AdapterError> {
        Ok(Box::new(SqliteStore(place.folder.join(DATABASE))))
    }
}

/// Callers queue on a lock on this file before they open a database. SQLite's own waiting is
/// sleep-and-retry, which starves some of many writers.
fn queue_of(database: &Path) -> PathBuf {
    database.with_added_extension("lock")
}

fn connect(database: &Path) -> Result<Connection> {
    ensure!(database.symlink_metadata().is_ok(), "it is missing");
    os::replace_sqlite_system_calls();
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(database, flags)?;
    // Only a reader from outside, such as the sqlite3 shell, can make us wait here.
    connection.busy_timeout(Duration::from_secs(30))?;
    // Being alone, we need to take SQLite's own locks only once.
    connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF")?;
    Ok(connection)
}

/// The store in the database at this path.
struct SqliteStore(PathBuf);

impl SqliteStore {
    fn with_tables<T>(&self, work: impl FnOnce(&Tables) -> Result<T>) -> Result<T, AdapterError> {
        let transact = || -> Result<T> {
            let mut connection = connect(&self.0)?;
            connection.execute_batch("PRAGMA journal_mode = PERSIST")?;
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let result = work(&Tables(&transaction))?;
            transaction.commit()?;
            Ok(result)
        };
        let unusable = || format!("cannot use the session state in {}", self.0.display());
        let outcome = with_lock(&queue_of(&self.0), transact).with_context(unusable)?;
        Ok(outcome.with_context(unusable)?)
    }
}

impl StateStore for SqliteStore {
    fn transact(&self, decide: Transaction) -> Result<Option<EntryId>, AdapterError> {
        self.with_tables(|tables| {
            decide(tables)
                .map(|entry| tables.append(&entry))
                .transpose()
        })
    }

    fn journal(&self) -> Result<Vec<(EntryId, Entry)>, AdapterError> {
        self.with_tables(|tables| tables.journal())
    }
}

/// The journal and the progress, within a transaction.
struct Tables<'a>(&'a Connection);

impl Tables<'_> {
    fn append(&self, entry: &Entry) -> Result<EntryId> {
        let last: Option<i64> =
            self.value("SELECT id FROM journal ORDER BY id DESC LIMIT 1", [])?;
        let id = last.unwrap_or(0).saturating_add(1);
        self.write(
            "INSERT INTO journal VALUES (?1, ?2)",
            params![id, entry.encode()?],
        )?;
        for (counter, value) in entry.counters() {
            let row = params![counter.index(), value as i64];
            self.write("REPLACE INTO counters VALUES (?1, ?2)", row)?;
        }
        for (name, value) in entry.captures() {
            self.write(
                "REPLACE INTO captures VALUES (?1, ?2)",
                params![name, value],
            )?;
        }
        Ok(id as EntryId)
    }

    fn journal(&self) -> Result<Vec<(EntryId, Entry)>> {
        let mut statement = self
            .0
            .prepare("SELECT id, entry FROM journal ORDER BY id")?;
        let mut rows = statement.query([])?;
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
    }

    fn write(&self, query: &str, values: impl Params) -> Result<()> {
        self.0.prepare_cached(query)?.execute(values)?;
        Ok(())
    }

    fn value<T: FromSql>(&self, query: &str, key: impl Params) -> Result<Option<T>> {
        let mut statement = self.0.prepare_cached(query)?;
        Ok(statement.query_row(key, |row| row.get(0)).optional()?)
    }
}

impl Progress for Tables<'_> {
    fn counter(&self, counter: Counter) -> Result<u64, AdapterError> {
        let query = "SELECT value FROM counters WHERE id = ?1";
        let value: Option<i64> = self.value(query, [counter.index()])?;
        Ok(value.unwrap_or(0) as u64)
    }

    fn capture(&self, name: &str) -> Result<Option<Vec<u8>>, AdapterError> {
        Ok(self.value("SELECT value FROM captures WHERE name = ?1", [name])?)
    }
}
