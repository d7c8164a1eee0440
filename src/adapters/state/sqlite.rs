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

use super::folder::{Folder, Kind};
use super::version::check_version;
use crate::adapters::os;
use crate::domain::replay::{Counter, Entry, EntryId, Progress};
use crate::domain::system::AdapterError;
use crate::ports::{StateStore, Transaction};

const VERSION: u64 = 1;
const DATABASE: &str = "cli-replay.db";
const QUEUE: &str = "cli-replay.db.lock";
/// In the session's folder. Its time of change is the session's last use.
const MARKER: &str = "sqlite";

const SCHEMA: &str = "
    CREATE TABLE sessions (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
    CREATE TABLE cells (session INTEGER, cell INTEGER, value INTEGER NOT NULL, PRIMARY KEY (session, cell)) WITHOUT ROWID;
    CREATE TABLE captures (session INTEGER, name TEXT, value BLOB NOT NULL, PRIMARY KEY (session, name)) WITHOUT ROWID;
    CREATE TABLE journal (session INTEGER, id INTEGER, entry TEXT NOT NULL, PRIMARY KEY (session, id)) WITHOUT ROWID;";

pub struct SqliteStore(pub Folder);

fn name_of(folder: &Folder) -> String {
    format!("{:016x}-{:016x}", folder.name.scenario, folder.name.id)
}

fn queued<T>(root: &Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let run = || {
        let mut lock =
            fd_lock::RwLock::new(os::private_file().create(true).open(root.join(QUEUE))?);
        let _held = lock.write()?;
        work()
    };
    run().with_context(|| {
        format!(
            "cannot use the session state in {}",
            root.join(DATABASE).display()
        )
    })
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

/// Removes a session's rows, and the database with its last session, whatever state it is in.
pub fn forget(folder: &Folder) -> Result<()> {
    let root = folder.root();
    if !root
        .join(DATABASE)
        .symlink_metadata()
        .is_ok_and(|database| database.is_file())
    {
        return Ok(());
    }
    let others = fs::read_dir(root)?
        .flatten()
        .filter_map(|entry| Folder::parse(&entry.path()));
    let is_shared = { others }.any(|other| {
        other.kind == Kind::Session && other.name != folder.name && other.path.join(MARKER).exists()
    });
    queued(root, || {
        if !is_shared {
            let _ = fs::remove_file(root.join(format!("{DATABASE}-wal")));
            return Ok(fs::remove_file(root.join(DATABASE))?);
        }
        let (mut connection, version) = connect(root)?;
        check_version(version, VERSION)?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        delete_rows(&transaction, &name_of(folder))?;
        Ok(transaction.commit()?)
    })
}

impl SqliteStore {
    pub fn create(folder: &Folder) -> Result<()> {
        folder.create_file(MARKER)?;
        queued(folder.root(), || {
            // SQLite would make it readable by all.
            os::private_file()
                .create(true)
                .open(folder.root().join(DATABASE))?;
            let (mut connection, version) = connect(folder.root())?;
            if version == 0 {
                connection.execute_batch(&format!(
                    "PRAGMA journal_mode = WAL; BEGIN; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT"
                ))?;
            } else {
                check_version(version, VERSION)?;
            }
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            delete_rows(&transaction, &name_of(folder))?;
            transaction.execute("INSERT INTO sessions (name) VALUES (?1)", [name_of(folder)])?;
            Ok(transaction.commit()?)
        })
    }

    fn with_rows<T>(&self, work: impl FnOnce(&Rows) -> Result<T>) -> Result<T> {
        queued(self.0.root(), || {
            ensure!(self.0.root().join(DATABASE).is_file(), "it is missing");
            let (mut connection, version) = connect(self.0.root())?;
            check_version(version, VERSION)?;
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let found = transaction.query_row(
                "SELECT id FROM sessions WHERE name = ?1",
                [name_of(&self.0)],
                |row| row.get(0),
            );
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
    fn transact(&self, decide: Transaction) -> Result<Option<EntryId>> {
        // An error of `decide` is carried out whole, so that it is not blamed on the database.
        self.with_rows(|rows| match decide(rows) {
            Ok(Some(entry)) => {
                os::private_file()
                    .open(self.0.path.join(MARKER))?
                    .set_modified(SystemTime::now())?;
                rows.append(&entry).map(|id| Ok(Some(id)))
            }
            other => Ok(other.map(|_| None)),
        })?
    }

    fn journal(&self) -> Result<Vec<(EntryId, Entry)>> {
        self.with_rows(
            |Rows {
                 connection,
                 session,
             }| {
                let mut statement = connection
                    .prepare("SELECT id, entry FROM journal WHERE session = ?1 ORDER BY id")?;
                let rows = statement.query_map([session], |row| {
                    Ok((row.get::<_, i64>(0)?, row.get::<_, String>(1)?))
                })?;
                let entries = rows.zip(1..).map(|(row, expected)| {
                    let (id, entry) = row?;
                    ensure!(id == expected, "it is corrupt: the journal has a gap");
                    Ok((
                        id as u64,
                        serde_json::from_str(&entry).context("it is corrupt")?,
                    ))
                });
                entries.collect()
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
            params![session, id, serde_json::to_string(entry)?],
        )?;
        for (counter, value) in &entry.counters {
            connection
                .prepare_cached("REPLACE INTO cells VALUES (?1, ?2, ?3)")?
                .execute(params![session, counter.0, *value as i64])?;
        }
        for (name, value) in &entry.captures {
            connection
                .prepare_cached("REPLACE INTO captures VALUES (?1, ?2, ?3)")?
                .execute(params![session, name, value.0])?;
        }
        Ok(id as u64)
    }
}

impl Rows<'_> {
    fn value<T: FromSql>(&self, query: &str, key: impl ToSql) -> Result<Option<T>> {
        let mut statement = self.connection.prepare_cached(query)?;
        let row = statement.query_row(params![self.session, key], |row| row.get(0));
        Ok(row.optional()?)
    }
}

impl Progress for Rows<'_> {
    fn counter(&self, counter: Counter) -> Result<u64, AdapterError> {
        let query = "SELECT value FROM cells WHERE session = ?1 AND cell = ?2";
        let value: Option<i64> = self.value(query, counter.0)?;
        Ok(value.unwrap_or(0) as u64)
    }

    fn capture(&self, name: &str) -> Result<Option<Vec<u8>>, AdapterError> {
        let query = "SELECT value FROM captures WHERE session = ?1 AND name = ?2";
        Ok(self.value(query, name)?)
    }
}
