//! State in two JSON files, updated in place so that a call's work does not grow with either.
//!
//! `journal.jsonl` is the truth, and appending a line to it is the commit. `progress.json` is an array of
//! fixed-width numbers: a header, the counters, and a hash table from capture names to journal lines. Its
//! header says how much of the journal it reflects, so the next call finishes the work of a killed one.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};

use anyhow::{Context, Result, bail, ensure};

use super::folder::Folder;
use super::version::check_version;
use crate::adapters::os;
use crate::domain::replay::{Counter, Entry, EntryId, Progress};
use crate::domain::system::AdapterError;
use crate::domain::text::stable_hash;
use crate::ports::{StateStore, Transaction};

const VERSION: u64 = 1;
const PROGRESS: &str = "progress.json";
const JOURNAL: &str = "journal.jsonl";
const CORRUPT: &str = "it is corrupt";

/// A number and the `[` or `,` before it. None crosses a page, so a kill cannot tear one.
const WIDTH: usize = 16;
/// The header is the version, the counts of counters and of capture slots, and this.
const APPLIED: u64 = 3;
const HEADER: u64 = 4;

fn digits(value: u64) -> String {
    format!("{value:>width$}", width = WIDTH - 1)
}

pub struct FileStore(pub Folder);

impl FileStore {
    pub fn create(folder: &Folder, counters: u64, captures: u64) -> Result<()> {
        // At most half full, so that probes stay short.
        let slots = 2 * captures + 1;
        let header = [VERSION, counters, slots, 0].map(digits).join(",");
        let zeroes = format!(",{}", digits(0)).repeat((counters + 2 * slots) as usize);
        folder
            .create_file(PROGRESS)?
            .write_all(format!("[{header}{zeroes}]\n").as_bytes())?;
        Ok(folder.create_file(JOURNAL).map(drop)?)
    }

    /// Errors of `work` itself pass through without being blamed on the state.
    fn with_tables<T>(&self, work: impl FnOnce(&Tables) -> Result<T>) -> Result<T> {
        let open = |name| {
            os::private_file()
                .open(self.0.path.join(name))
                .with_context(|| self.unusable())
        };
        let mut lock = fd_lock::RwLock::new(open(PROGRESS)?);
        let journal = open(JOURNAL)?;
        let progress = lock.write().with_context(|| self.unusable())?;
        work(&Tables::recovered(&progress, journal).with_context(|| self.unusable())?)
    }

    fn unusable(&self) -> String {
        format!("cannot use the session state in {}", self.0.path.display())
    }
}

impl StateStore for FileStore {
    fn transact(&self, decide: Transaction) -> Result<Option<EntryId>> {
        self.with_tables(|tables| {
            let Some(entry) = decide(tables)? else {
                return Ok(None);
            };
            let mut line = serde_json::to_vec(&entry)?;
            line.push(b'\n');
            os::write_at(&tables.journal, &line, tables.length).with_context(|| self.unusable())?;
            tables
                .apply(&entry, tables.length, line.len())
                .with_context(|| self.unusable())?;
            Ok(Some(tables.length))
        })
    }

    fn journal(&self) -> Result<Vec<(EntryId, Entry)>> {
        self.with_tables(|tables| {
            let (mut lines, mut offset, mut entries) = (tables.lines_from(0)?, 0, Vec::new());
            while offset < tables.length {
                let (entry, length) = next_entry(&mut lines)
                    .and_then(|found| found.context(CORRUPT))
                    .with_context(|| self.unusable())?;
                entries.push((offset, entry));
                offset += length as u64;
            }
            Ok(entries)
        })
    }
}

/// `None` at the end, where a line without its newline was never committed.
fn next_entry(lines: &mut impl BufRead) -> Result<Option<(Entry, usize)>> {
    let mut line = Vec::new();
    lines.read_until(b'\n', &mut line)?;
    line.ends_with(b"\n")
        .then(|| Ok((serde_json::from_slice(&line).context(CORRUPT)?, line.len())))
        .transpose()
}

struct Tables<'a> {
    progress: &'a File,
    journal: File,
    counters: u64,
    slots: u64,
    /// Of the committed journal.
    length: u64,
}

impl<'a> Tables<'a> {
    fn recovered(progress: &'a File, journal: File) -> Result<Self> {
        let mut tables = Self {
            progress,
            journal,
            counters: 0,
            slots: 0,
            length: 0,
        };
        let [version, counters, slots, applied] = tables.numbers(0)?;
        check_version(version, VERSION)?;
        let written = tables.journal.metadata()?.len();
        ensure!(slots > 0 && applied <= written, CORRUPT);
        (tables.counters, tables.slots, tables.length) = (counters, slots, applied);
        while tables.length < written {
            let Some((entry, length)) = next_entry(&mut tables.lines_from(tables.length)?)? else {
                tables.journal.set_len(tables.length)?;
                break;
            };
            tables.apply(&entry, tables.length, length)?;
            tables.length += length as u64;
        }
        Ok(tables)
    }

    fn numbers<const N: usize>(&self, first: u64) -> Result<[u64; N]> {
        let (mut fields, mut numbers) = ([[0; WIDTH]; N], [0; N]);
        os::read_at(
            self.progress,
            fields.as_flattened_mut(),
            first * WIDTH as u64,
        )
        .context(CORRUPT)?;
        for (number, field) in numbers.iter_mut().zip(&fields) {
            *number = str::from_utf8(field[1..].trim_ascii())
                .ok()
                .and_then(|text| text.parse().ok())
                .context(CORRUPT)?;
        }
        Ok(numbers)
    }

    fn set(&self, index: u64, value: u64) -> Result<()> {
        Ok(os::write_at(
            self.progress,
            digits(value).as_bytes(),
            index * WIDTH as u64 + 1,
        )?)
    }

    fn place_of(&self, counter: Counter) -> Result<u64> {
        ensure!(u64::from(counter.0) < self.counters, CORRUPT);
        Ok(HEADER + u64::from(counter.0))
    }

    fn lines_from(&self, offset: u64) -> Result<BufReader<&File>> {
        (&self.journal).seek(SeekFrom::Start(offset))?;
        Ok(BufReader::new(&self.journal))
    }

    /// The slot that holds a name or is free for it: its place, the name's hash, and the journal offset in it.
    fn slot(&self, name: &str) -> Result<(u64, u64, Option<u64>)> {
        // 49 bits fit in a field, and zero marks a free slot.
        let hash = (stable_hash([name.as_bytes()]) >> 15).max(1);
        for probe in 0..self.slots {
            let place = HEADER + self.counters + 2 * ((hash + probe) % self.slots);
            match self.numbers(place)? {
                [0, _] => return Ok((place, hash, None)),
                [found, offset] if found == hash => return Ok((place, hash, Some(offset))),
                _ => {}
            }
        }
        bail!("its table of captures is full; was a script_file edited while the session ran?")
    }

    fn apply(&self, entry: &Entry, offset: u64, length: usize) -> Result<()> {
        entry
            .counters
            .iter()
            .try_for_each(|&(counter, value)| self.set(self.place_of(counter)?, value))?;
        for name in entry.captures.keys() {
            let (place, hash, _) = self.slot(name)?;
            self.set(place + 1, offset)?;
            self.set(place, hash)?;
        }
        self.set(APPLIED, offset + length as u64)
    }
}

impl Progress for Tables<'_> {
    fn counter(&self, counter: Counter) -> Result<u64, AdapterError> {
        Ok(self
            .place_of(counter)
            .and_then(|place| self.numbers::<1>(place))
            .context("cannot read the session's progress")?[0])
    }

    fn capture(&self, name: &str) -> Result<Option<Vec<u8>>, AdapterError> {
        let read = || {
            let Some(offset) = self.slot(name)?.2 else {
                return Ok(None);
            };
            let (mut entry, _) = next_entry(&mut self.lines_from(offset)?)?.context(CORRUPT)?;
            entry
                .captures
                .remove(name)
                .context(CORRUPT)
                .map(|value| Some(value.0))
        };
        Ok(read().context("cannot read the session's captures")?)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::adapters::state::contract::{entry, folder, read};

    #[test]
    fn the_next_call_finishes_a_commit_and_drops_a_torn_line() {
        let root = tempfile::tempdir().unwrap();
        let store = FileStore(folder(root.path(), 1));
        FileStore::create(&store.0, 10, 2).unwrap();
        let committed = serde_json::to_string(&entry(7, "a")).unwrap() + "\n";
        fs::write(
            store.0.path.join(JOURNAL),
            format!("{committed}{}", &committed[..20]),
        )
        .unwrap();

        assert_eq!(read(&store), (7, Some("a".into())));
        assert_eq!(
            fs::read_to_string(store.0.path.join(JOURNAL)).unwrap(),
            committed
        );
        let progress: Vec<u64> =
            serde_json::from_slice(&fs::read(store.0.path.join(PROGRESS)).unwrap()).unwrap();
        assert_eq!(progress[APPLIED as usize], committed.len() as u64);
    }
}
