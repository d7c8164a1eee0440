//! Version 1, in which the sessions of a state folder share one database. No session starts so
//! any more, but those of an older program go on where they are, since it may still be using them.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use rusqlite::{Connection, OptionalExtension, TransactionBehavior};

use super::connection::{connect, queued, version};
use super::rows::{Queries, Rows};
use crate::adapters::os;
use crate::adapters::state::version::check_version;
use crate::domain::replay::{Entry, EntryId};
use crate::domain::system::AdapterError;
use crate::ports::{StateStore, StorePlace, Transaction};

const VERSION: u64 = 1;
const DATABASE: &str = "cli-replay.db";
/// This file is in the session's folder, and its time of change is the session's last use.
const MARKER: &str = "sqlite";

pub fn holds(place: &StorePlace) -> bool {
    place.folder.join(MARKER).exists()
}

fn root_of(place: &StorePlace) -> &Path {
    place.folder.parent().unwrap_or(&place.folder)
}

fn database_of(place: &StorePlace) -> PathBuf {
    root_of(place).join(DATABASE)
}

fn open(database: &Path) -> Result<Connection> {
    let connection = connect(database)?;
    check_version(version(&connection)?, VERSION)?;
    Ok(connection)
}

/// Removes a session's rows, and the database with its last session, whatever state it is in.
pub fn remove(place: &StorePlace) -> Result<(), AdapterError> {
    let database = database_of(place);
    let is_there = || database.symlink_metadata().is_ok_and(|file| file.is_file());
    if !is_there() {
        return Ok(());
    }
    queued(&database, || {
        // Another session may have removed it while we waited.
        if !is_there() {
            return Ok(());
        }
        let root = root_of(place);
        let mut folders = fs::read_dir(root)?.flatten().map(|entry| entry.path());
        if folders.any(|other| other != place.folder && other.join(MARKER).exists()) {
            return delete_rows(&mut open(&database)?, &place.id);
        }
        let _ = fs::remove_file(root.join(format!("{DATABASE}-wal")));
        Ok(fs::remove_file(&database)?)
    })
}

fn delete_rows(connection: &mut Connection, name: &str) -> Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for table in ["cells", "captures", "journal"] {
        let session = "SELECT id FROM sessions WHERE name = ?1";
        let query = format!("DELETE FROM {table} WHERE session = ({session})");
        transaction.execute(&query, [name])?;
    }
    transaction.execute("DELETE FROM sessions WHERE name = ?1", [name])?;
    Ok(transaction.commit()?)
}

pub struct SharedStore(pub StorePlace);

impl SharedStore {
    fn with_rows<T>(&self, work: impl FnOnce(&Rows) -> Result<T>) -> Result<T, AdapterError> {
        let database = database_of(&self.0);
        queued(&database, || {
            let connection = open(&database)?;
            let query = "SELECT id FROM sessions WHERE name = ?1";
            let found = connection.query_row(query, [&self.0.id], |row| row.get(0));
            let session = found
                .optional()?
                .context("the session is missing from it")?;
            Rows::transact(&connection, &queries(session), work)
        })
    }
}

fn queries(session: i64) -> Queries {
    let own = format!("WHERE session = {session}");
    Queries {
        entries: format!("SELECT id, entry FROM journal {own} ORDER BY id"),
        last_id: format!("SELECT id FROM journal {own} ORDER BY id DESC LIMIT 1"),
        append: format!("INSERT INTO journal VALUES ({session}, ?1, ?2)"),
        counter: format!("SELECT value FROM cells {own} AND cell = ?1"),
        set_counter: format!("REPLACE INTO cells VALUES ({session}, ?1, ?2)"),
        capture: format!("SELECT value FROM captures {own} AND name = ?1"),
        set_capture: format!("REPLACE INTO captures VALUES ({session}, ?1, ?2)"),
    }
}

impl StateStore for SharedStore {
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
        self.with_rows(|rows| rows.journal())
    }
}
