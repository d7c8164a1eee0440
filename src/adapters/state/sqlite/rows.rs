//! The journal and the progress of one session, within a transaction.

use anyhow::{Result, ensure};
use rusqlite::types::FromSql;
use rusqlite::{Connection, OptionalExtension, Params, Transaction, TransactionBehavior, params};

use crate::domain::replay::{Counter, Entry, EntryId, Progress};
use crate::domain::system::AdapterError;

/// The statements for one version of the schema. Their parameters are a key and then a value.
pub struct Queries {
    pub entries: String,
    pub last_id: String,
    pub append: String,
    pub counter: String,
    pub set_counter: String,
    pub capture: String,
    pub set_capture: String,
}

pub struct Rows<'a> {
    connection: &'a Connection,
    queries: &'a Queries,
}

impl Rows<'_> {
    pub fn transact<T>(
        connection: &Connection,
        queries: &Queries,
        work: impl FnOnce(&Rows) -> Result<T>,
    ) -> Result<T> {
        let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
        let result = work(&Rows {
            connection,
            queries,
        })?;
        transaction.commit()?;
        Ok(result)
    }

    pub fn append(&self, entry: &Entry) -> Result<EntryId> {
        let last: Option<i64> = self.value(&self.queries.last_id, [])?;
        let id = last.unwrap_or(0).saturating_add(1);
        self.write(&self.queries.append, params![id, entry.encode()?])?;
        for (counter, value) in entry.counters() {
            let cell = params![counter.index(), value as i64];
            self.write(&self.queries.set_counter, cell)?;
        }
        for (name, value) in entry.captures() {
            self.write(&self.queries.set_capture, params![name, value])?;
        }
        Ok(id as EntryId)
    }

    pub fn journal(&self) -> Result<Vec<(EntryId, Entry)>> {
        let mut statement = self.connection.prepare(&self.queries.entries)?;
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
        self.connection.prepare_cached(query)?.execute(values)?;
        Ok(())
    }

    fn value<T: FromSql>(&self, query: &str, key: impl Params) -> Result<Option<T>> {
        let mut statement = self.connection.prepare_cached(query)?;
        Ok(statement.query_row(key, |row| row.get(0)).optional()?)
    }
}

impl Progress for Rows<'_> {
    fn counter(&self, counter: Counter) -> Result<u64, AdapterError> {
        let value: Option<i64> = self.value(&self.queries.counter, [counter.index()])?;
        Ok(value.unwrap_or(0) as u64)
    }

    fn capture(&self, name: &str) -> Result<Option<Vec<u8>>, AdapterError> {
        Ok(self.value(&self.queries.capture, [name])?)
    }
}
