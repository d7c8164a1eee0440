//! State in SQLite, with one database for each session.
//!
//! A call opens the database for one transaction. A write-ahead log would be made, copied back and
//! deleted each time, so the database has a rollback journal instead, whose file stays.

mod connection;
mod rows;
mod shared;

use std::path::PathBuf;

use anyhow::Result;

use self::connection::{connect, queue_of, queued};
use self::rows::{Queries, Rows};
use super::version::check_version;
use crate::adapters::os;
use crate::domain::replay::{Entry, EntryId};
use crate::domain::system::AdapterError;
use crate::ports::{Backend, Capacity, StateStore, StorePlace, Transaction};

const VERSION: u64 = 2;
const DATABASE: &str = "session.db";

/// A commit writes each page that it changes twice, so pages are small.
/// The folder is not a session yet, so there is nothing to roll back to.
const SCHEMA: &str = "
    PRAGMA page_size = 1024;
    PRAGMA journal_mode = OFF;
    BEGIN;
    CREATE TABLE journal (id INTEGER PRIMARY KEY, entry TEXT NOT NULL);
    CREATE TABLE counters (id INTEGER PRIMARY KEY, value INTEGER NOT NULL);
    CREATE TABLE captures (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;";

pub struct SqliteBackend;

impl Backend for SqliteBackend {
    fn name(&self) -> &'static str {
        "sqlite"
    }

    fn create(&self, place: &StorePlace, _: Capacity) -> Result<(), AdapterError> {
        // An older program would take the rows of a namesake for this session's. It cannot use a
        // database that we cannot.
        let _ = shared::remove(place);
        Ok(create_database(place)?)
    }

    fn open(&self, place: &StorePlace) -> Result<Box<dyn StateStore>, AdapterError> {
        if shared::holds(place) {
            return Ok(Box::new(shared::SharedStore(place.clone())));
        }
        Ok(Box::new(SqliteStore(place.folder.join(DATABASE))))
    }

    fn remove(&self, place: &StorePlace) -> Result<(), AdapterError> {
        shared::remove(place)
    }
}

fn create_database(place: &StorePlace) -> Result<()> {
    let path = place.folder.join(DATABASE);
    // SQLite would make the file readable by all.
    os::private_file().create_new(true).open(&path)?;
    // If `verify` made this file, an idle session would look newly used.
    os::private_file().create_new(true).open(queue_of(&path))?;
    let script = format!("{SCHEMA} PRAGMA user_version = {VERSION}; COMMIT");
    Ok(connect(&path)?.execute_batch(&script)?)
}

/// The store in the database at this path.
struct SqliteStore(PathBuf);

impl SqliteStore {
    fn with_rows<T>(&self, work: impl FnOnce(&Rows) -> Result<T>) -> Result<T, AdapterError> {
        queued(&self.0, || {
            let connection = connect(&self.0)?;
            connection.execute_batch("PRAGMA journal_mode = PERSIST")?;
            check_version(connection::version(&connection)?, VERSION)?;
            Rows::transact(&connection, &queries(), work)
        })
    }
}

fn queries() -> Queries {
    Queries {
        entries: "SELECT id, entry FROM journal ORDER BY id".into(),
        last_id: "SELECT id FROM journal ORDER BY id DESC LIMIT 1".into(),
        append: "INSERT INTO journal VALUES (?1, ?2)".into(),
        counter: "SELECT value FROM counters WHERE id = ?1".into(),
        set_counter: "REPLACE INTO counters VALUES (?1, ?2)".into(),
        capture: "SELECT value FROM captures WHERE name = ?1".into(),
        set_capture: "REPLACE INTO captures VALUES (?1, ?2)".into(),
    }
}

impl StateStore for SqliteStore {
    fn transact(&self, decide: Transaction) -> Result<Option<EntryId>, AdapterError> {
        self.with_rows(|rows| decide(rows).map(|entry| rows.append(&entry)).transpose())
    }

    fn journal(&self) -> Result<Vec<(EntryId, Entry)>, AdapterError> {
        self.with_rows(|rows| rows.journal())
    }
}
