//! The simplest backend: one file of entries, which every call reads whole.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use cli_replay::AdapterError;
use cli_replay::state::{
    Backend, Capacity, Counter, Entry, EntryId, Progress, StateStore, StorePlace, Transaction,
};

const FILE: &str = "entries.log";

pub struct LogBackend;

impl Backend for LogBackend {
    fn name(&self) -> &'static str {
        "log"
    }

    fn create(&self, place: &StorePlace, _: Capacity) -> Result<(), AdapterError> {
        File::create_new(place.folder.join(FILE))?;
        Ok(())
    }

    fn open(&self, place: &StorePlace) -> Result<Box<dyn StateStore>, AdapterError> {
        Ok(Box::new(LogStore(place.folder.join(FILE))))
    }
}

struct LogStore(PathBuf);

impl LogStore {
    /// The file stays locked until it is closed, and is ready for the next entry.
    fn lock_and_read(&self) -> Result<(File, Vec<Entry>), AdapterError> {
        let mut file = File::options().read(true).write(true).open(&self.0)?;
        file.lock()?;
        let mut content = Vec::new();
        file.read_to_end(&mut content)?;
        // A line without its end was left by a killed call, and was never committed.
        let committed = content
            .iter()
            .rposition(|&byte| byte == b'\n')
            .map_or(0, |last| last + 1);
        file.set_len(committed as u64)?;
        file.seek(SeekFrom::End(0))?;
        let text = String::from_utf8_lossy(&content[..committed]);
        let entries = text.lines().map(Entry::decode).collect::<Result<_, _>>()?;
        Ok((file, entries))
    }
}

impl StateStore for LogStore {
    fn transact(&self, decide: Transaction) -> Result<Option<EntryId>, AdapterError> {
        let (mut file, entries) = self.lock_and_read()?;
        let Some(entry) = decide(&Latest::of(&entries)) else {
            return Ok(None);
        };
        file.write_all((entry.encode()? + "\n").as_bytes())?;
        Ok(Some(entries.len() as EntryId))
    }

    fn journal(&self) -> Result<Vec<(EntryId, Entry)>, AdapterError> {
        let (_, entries) = self.lock_and_read()?;
        Ok((0..).zip(entries).collect())
    }
}

struct Latest<'a> {
    counters: HashMap<Counter, u64>,
    captures: HashMap<&'a str, &'a [u8]>,
}

impl<'a> Latest<'a> {
    fn of(entries: &'a [Entry]) -> Self {
        Self {
            counters: entries.iter().flat_map(Entry::counters).collect(),
            captures: entries.iter().flat_map(Entry::captures).collect(),
        }
    }
}

impl Progress for Latest<'_> {
    fn counter(&self, counter: Counter) -> Result<u64, AdapterError> {
        Ok(self.counters.get(&counter).copied().unwrap_or(0))
    }

    fn capture(&self, name: &str) -> Result<Option<Vec<u8>>, AdapterError> {
        Ok(self.captures.get(name).map(|value| value.to_vec()))
    }
}

#[test]
fn it_keeps_the_contract() {
    cli_replay::state::check_backend(&LogBackend);
}
