//! State in two JSON files, updated in place so that a call's work does not grow with either.
//!
//! `journal.jsonl` is the truth, and appending a line to it is the commit. `progress.json` is an array of
//! fixed-width numbers: a header, the counters, and a hash table from capture names to journal lines. Its
//! header says how much of the journal it reflects, so the next call finishes the work of a killed one.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use crate::adapters::files::lock::with_locked_file;
use crate::adapters::os;
use crate::domain::replay::{Counter, Entry, EntryId, Progress};
use crate::domain::system::AdapterError;
use crate::domain::text::stable_hash;
use crate::ports::{Backend, Capacity, StateStore, StorePlace, Transaction};

const PROGRESS: &str = "progress.json";
const JOURNAL: &str = "journal.jsonl";
const CORRUPT: &str = "it is corrupt";

/// A number and the `[` or `,` before it. None crosses a page, so a kill cannot tear one.
const WIDTH: usize = 16;
/// The header is the counts of counters and of capture slots, and this.
const APPLIED: u64 = 2;
const HEADER: u64 = 3;

fn digits(value: u64) -> String {
    format!("{value:>width$}", width = WIDTH - 1)
}

pub struct FileBackend;

impl Backend for FileBackend {
    fn name(&self) -> &'static str {
        "file"
    }

    fn create(&self, place: &StorePlace, capacity: Capacity) -> Result<(), AdapterError> {
        // The table is at most half full, so that probes stay short.
        let slots = 2 * capacity.captures + 1;
        let header = [capacity.counters, slots, 0].map(digits).join(",");
        let zeroes = format!(",{}", digits(0)).repeat((capacity.counters + 2 * slots) as usize);
        let create = |name| {
            os::private_file()
                .create_new(true)
                .open(place.folder.join(name))
        };
        create(PROGRESS)?.write_all(format!("[{header}{zeroes}]\n").as_bytes())?;
        create(JOURNAL)?;
        Ok(())
    }

    fn open(&self, place: &StorePlace) -> Result<Box<dyn StateStore>, AdapterError> {
        Ok(Box::new(FileStore(place.folder.clone())))
    }
}

/// The store in a session's folder.
struct FileStore(PathBuf);

impl FileStore {
    fn with_tables<T>(&self, work: impl FnOnce(&Tables) -> Result<T>) -> Result<T, AdapterError> {
        let unusable = || format!("cannot use the session state in {}", self.0.display());
        Ok(self.locked(work).with_context(unusable)?)
    }

    fn locked<T>(&self, work: impl FnOnce(&Tables) -> Result<T>) -> Result<T> {
        let progress = os::private_file().open(self.0.join(PROGRESS))?;
        let journal = os::private_file().open(self.0.join(JOURNAL))?;
        with_locked_file(progress, |progress| {
            work(&Tables::recovered(progress, journal)?)
        })?
    }
}

impl StateStore for FileStore {
    fn transact(&self, decide: Transaction) -> Result<Option<EntryId>, AdapterError> {
        self.with_tables(|tables| match decide(tables) {
            Some(entry) => Ok(Some(tables.commit(&entry)?)),
            None => Ok(None),
        })
    }

    fn journal(&self) -> Result<Vec<(EntryId, Entry)>, AdapterError> {
        self.with_tables(|tables| {
            let mut lines = tables.lines_from(0)?;
            let mut entries = Vec::new();
            let mut offset = 0;
            while offset < tables.length {
                let (entry, length) = next_entry(&mut lines)?.context(CORRUPT)?;
                entries.push((offset, entry));
                offset += length;
            }
            Ok(entries)
        })
    }
}

/// Gives an entry and its length, or `None` at the end. A line without its newline was never committed.
fn next_entry(lines: &mut impl BufRead) -> Result<Option<(Entry, u64)>> {
    let mut line = Vec::new();
    lines.read_until(b'\n', &mut line)?;
    if !line.ends_with(b"\n") {
        return Ok(None);
    }
    let entry = Entry::decode(str::from_utf8(&line).context(CORRUPT)?)?;
    Ok(Some((entry, line.len() as u64)))
}

struct Tables<'a> {
    progress: &'a File,
    journal: File,
    counters: u64,
    slots: u64,
    /// The length of the committed journal, which is also the id of the next entry.
    length: u64,
}

/// A place in the table of captures: a name's hash, then the offset of the entry that set it.
struct Slot {
    place: u64,
    hash: u64,
    /// A free slot has no offset.
    offset: Option<u64>,
}

impl<'a> Tables<'a> {
    /// Opens the tables, and finishes the work of a call that was killed.
    fn recovered(progress: &'a File, journal: File) -> Result<Self> {
        let [counters, slots, applied] = read_numbers(progress, 0)?;
        let written = journal.metadata()?.len();
        ensure!(slots > 0 && applied <= written, CORRUPT);
        let mut tables = Self {
            progress,
            journal,
            counters,
            slots,
            length: applied,
        };
        while tables.length < written {
            let Some((entry, length)) = next_entry(&mut tables.lines_from(tables.length)?)? else {
                tables.journal.set_len(tables.length)?;
                break;
            };
            tables.apply(&entry, length)?;
            tables.length += length;
        }
        Ok(tables)
    }

    fn commit(&self, entry: &Entry) -> Result<EntryId> {
        let line = entry.encode()? + "\n";
        os::write_at(&self.journal, line.as_bytes(), self.length)?;
        self.apply(entry, line.len() as u64)?;
        Ok(self.length)
    }

    /// Brings the progress up to an entry that lies at the end of the committed journal.
    fn apply(&self, entry: &Entry, length: u64) -> Result<()> {
        for (counter, value) in entry.counters() {
            self.set(self.place_of(counter)?, value)?;
        }
        for (name, _) in entry.captures() {
            let slot = self.slot(name)?;
            self.set(slot.place + 1, self.length)?;
            self.set(slot.place, slot.hash)?;
        }
        self.set(APPLIED, self.length + length)
    }

    fn set(&self, place: u64, value: u64) -> Result<()> {
        Ok(os::write_at(
            self.progress,
            digits(value).as_bytes(),
            place * WIDTH as u64 + 1,
        )?)
    }

    fn place_of(&self, counter: Counter) -> Result<u64> {
        let index = u64::from(counter.index());
        ensure!(index < self.counters, CORRUPT);
        Ok(HEADER + index)
    }

    fn lines_from(&self, offset: u64) -> Result<BufReader<&File>> {
        (&self.journal).seek(SeekFrom::Start(offset))?;
        Ok(BufReader::new(&self.journal))
    }

    /// The slot that holds a name, or is free for it.
    fn slot(&self, name: &str) -> Result<Slot> {
        // 49 bits fit in a field, and zero marks a free slot.
        let hash = (stable_hash([name.as_bytes()]) >> 15).max(1);
        for probe in 0..self.slots {
            let place = HEADER + self.counters + 2 * ((hash + probe) % self.slots);
            let [found, offset] = read_numbers(self.progress, place)?;
            if found == 0 {
                return Ok(Slot {
                    place,
                    hash,
                    offset: None,
                });
            }
            if found == hash {
                return Ok(Slot {
                    place,
                    hash,
                    offset: Some(offset),
                });
            }
        }
        bail!("its table of captures is full; was a script_file edited while the session ran?")
    }

    fn read_counter(&self, counter: Counter) -> Result<u64> {
        let [value] = read_numbers(self.progress, self.place_of(counter)?)?;
        Ok(value)
    }

    fn read_capture(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let Some(offset) = self.slot(name)?.offset else {
            return Ok(None);
        };
        let (entry, _) = next_entry(&mut self.lines_from(offset)?)?.context(CORRUPT)?;
        let (_, value) = entry
            .captures()
            .find(|(set, _)| *set == name)
            .context(CORRUPT)?;
        Ok(Some(value.into()))
    }
}

fn read_numbers<const N: usize>(progress: &File, first: u64) -> Result<[u64; N]> {
    let mut fields = [[0; WIDTH]; N];
    os::read_at(progress, fields.as_flattened_mut(), first * WIDTH as u64).context(CORRUPT)?;
    let mut numbers = [0; N];
    for (number, field) in numbers.iter_mut().zip(&fields) {
        let text = String::from_utf8_lossy(field[1..].trim_ascii());
        *number = text.parse().ok().context(CORRUPT)?;
    }
    Ok(numbers)
}

impl Progress for Tables<'_> {
    fn counter(&self, counter: Counter) -> Result<u64, AdapterError> {
        Ok(self
            .read_counter(counter)
            .context("cannot read the session's progress")?)
    }

    fn capture(&self, name: &str) -> Result<Option<Vec<u8>>, AdapterError> {
        Ok(self
            .read_capture(name)
            .context("cannot read the session's captures")?)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::adapters::state::contract::{read_sample, sample_entry};

    #[test]
    fn the_next_call_finishes_a_commit_and_drops_a_torn_line() {
        let root = tempfile::tempdir().unwrap();
        let place = StorePlace {
            folder: root.path().into(),
            id: "s".into(),
        };
        FileBackend
            .create(
                &place,
                Capacity {
                    counters: 10,
                    captures: 2,
                },
            )
            .unwrap();
        let committed = sample_entry(7, b"a").encode().unwrap() + "\n";
        fs::write(
            root.path().join(JOURNAL),
            format!("{committed}{}", &committed[..20]),
        )
        .unwrap();

        assert_eq!(
            read_sample(&*FileBackend.open(&place).unwrap()),
            (7, Some(b"a".into()))
        );
        assert_eq!(
            fs::read_to_string(root.path().join(JOURNAL)).unwrap(),
            committed
        );
        let progress: Vec<u64> =
            serde_json::from_slice(&fs::read(root.path().join(PROGRESS)).unwrap()).unwrap();
        assert_eq!(progress[APPLIED as usize], committed.len() as u64);
    }
}
