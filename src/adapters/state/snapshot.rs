//! A valid scenario in a form from which a call reads single steps.
//!
//! After the magic text come little-endian 64-bit words: the version and the counts of steps and
//! index entries; the offsets of the records and of their end; and the sorted index, as pairs of
//! key and step. The records are JSON: the session's details, then each step's expectation and reply.
//! Stubs are stored as further steps, and their count follows the details.

use std::collections::btree_map::{BTreeMap, Entry};
use std::fs::File;
use std::io::Write;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;

use crate::adapters::os;
use crate::domain::limits;
use crate::domain::replay::{Plan, PlanLayout, PlannedStep};
use crate::domain::system::AdapterError;
use crate::domain::validation::{Reply, ValidScenario};
use crate::ports::SessionInfo;

pub const FILE: &str = "snapshot";
/// This is the version of all of a session's state. A session has its own copy of the program, so no
/// other version need read it. It goes up with any change to what is stored.
const VERSION: u64 = 7;
const MAGIC: &[u8; 8] = b"clireply";
const WORD: u64 = 8;
const HEADER_WORDS: u64 = 4;
const MOST_ENTRIES_FOR_A_STEP: u64 = 5;
/// A call may look up hundreds of keys, so it reads the index in pages and keeps them.
const ENTRIES_IN_A_PAGE: u64 = 64;
const CORRUPT: &str = "the session's snapshot is corrupt";

/// There is one offset for the details, two for each step, and one for the end.
fn offset_count(steps: u64) -> u64 {
    2 * steps + 2
}

pub fn write(mut file: File, info: &SessionInfo, scenario: &ValidScenario) -> Result<()> {
    let PlanLayout { placements, index } = PlanLayout::of(scenario);
    let steps = placements.len() as u64;
    let entries = index.len() as u64;
    let records_start = WORD * (HEADER_WORDS + offset_count(steps) + 2 * entries);
    let mut words = vec![
        u64::from_le_bytes(*MAGIC),
        VERSION,
        steps,
        entries,
        records_start,
    ];
    let mut records = serde_json::to_vec(&(info, scenario.stubs().len()))?;
    for (step, placement) in scenario.steps_and_stubs().zip(placements) {
        words.push(records_start + records.len() as u64);
        serde_json::to_writer(
            &mut records,
            &(&step.location, &step.expectation, placement),
        )?;
        words.push(records_start + records.len() as u64);
        serde_json::to_writer(&mut records, &step.reply)?;
    }
    words.push(records_start + records.len() as u64);
    for (key, step) in index {
        words.extend([key, step.into()]);
    }
    let head: Vec<u8> = words.into_iter().flat_map(u64::to_le_bytes).collect();
    file.write_all(&head)?;
    Ok(file.write_all(&records)?)
}

/// A key and a step.
type StoredEntry = [[u8; WORD as usize]; 2];

pub struct Snapshot {
    file: File,
    length: u64,
    /// This counts the stubs too.
    steps: u32,
    stubs: u32,
    entries: u64,
    pages: Mutex<BTreeMap<u64, Vec<StoredEntry>>>,
}

impl Snapshot {
    pub fn open(file: File) -> Result<(Self, SessionInfo)> {
        let [magic, version, steps, entries] = read_words(&file, 0)?;
        ensure!(magic.to_le_bytes() == *MAGIC, CORRUPT);
        ensure!(
            version == VERSION,
            "another version of cli-replay started this session; clean it, and start it again"
        );
        // Fewer steps than there were could pass for all met, so the counts must agree with the rest.
        ensure!(steps <= 2 * limits::STEPS as u64, CORRUPT);
        ensure!(
            (steps..=MOST_ENTRIES_FOR_A_STEP * steps).contains(&entries),
            CORRUPT
        );
        let length = file.metadata()?.len();
        let [end] = read_words(&file, HEADER_WORDS + offset_count(steps) - 1)?;
        ensure!(end == length, CORRUPT);

        let mut snapshot = Self {
            file,
            length,
            steps: steps as u32,
            stubs: 0,
            entries,
            pages: Mutex::default(),
        };
        let (info, stubs) = snapshot.record(0)?;
        ensure!(stubs <= snapshot.steps, CORRUPT);
        snapshot.stubs = stubs;
        Ok((snapshot, info))
    }

    fn record<T: DeserializeOwned>(&self, number: u64) -> Result<T> {
        ensure!(number <= 2 * u64::from(self.steps), CORRUPT);
        let [start, end] = read_words(&self.file, HEADER_WORDS + number)?;
        ensure!(start <= end && end <= self.length, CORRUPT);
        let mut json = vec![0; (end - start) as usize];
        os::read_at(&self.file, &mut json, start).context(CORRUPT)?;
        serde_json::from_slice(&json).context(CORRUPT)
    }

    fn entry(&self, number: u64) -> Result<[u64; 2]> {
        let first = number - number % ENTRIES_IN_A_PAGE;
        let mut pages = self.pages.lock().unwrap_or_else(PoisonError::into_inner);
        let page = match pages.entry(first) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(self.read_page(first)?),
        };
        Ok(page[(number - first) as usize].map(u64::from_le_bytes))
    }

    fn read_page(&self, first: u64) -> Result<Vec<StoredEntry>> {
        let index_start = HEADER_WORDS + offset_count(self.steps.into());
        let count = ENTRIES_IN_A_PAGE.min(self.entries - first);
        let mut page = vec![StoredEntry::default(); count as usize];
        let bytes = page.as_flattened_mut().as_flattened_mut();
        os::read_at(&self.file, bytes, WORD * (index_start + 2 * first)).context(CORRUPT)?;
        Ok(page)
    }

    /// The first pair of key and step in the index that is not below `wanted`.
    fn first_entry_from(&self, wanted: [u64; 2]) -> Result<Option<[u64; 2]>> {
        let mut unsearched = 0..self.entries;
        let mut found = None;
        while !unsearched.is_empty() {
            let middle = unsearched.start.midpoint(unsearched.end);
            let entry = self.entry(middle)?;
            if entry < wanted {
                unsearched.start = middle + 1;
            } else {
                unsearched.end = middle;
                found = Some(entry);
            }
        }
        Ok(found)
    }
}

fn read_words<const N: usize>(file: &File, first: u64) -> Result<[u64; N]> {
    let mut words = [[0; WORD as usize]; N];
    os::read_at(file, words.as_flattened_mut(), WORD * first).context(CORRUPT)?;
    Ok(words.map(u64::from_le_bytes))
}

impl Plan for Snapshot {
    fn step_count(&self) -> u32 {
        self.steps - self.stubs
    }

    fn stub_count(&self) -> u32 {
        self.stubs
    }

    fn step(&self, step: u32) -> Result<PlannedStep, AdapterError> {
        let (location, expectation, placement) = self.record(1 + 2 * u64::from(step))?;
        let step = PlannedStep {
            location,
            expectation,
            placement,
        };
        if step.expectation.argv.is_empty() {
            return Err(AdapterError::new(CORRUPT));
        }
        Ok(step)
    }

    fn reply(&self, step: u32) -> Result<Reply, AdapterError> {
        Ok(self.record(2 + 2 * u64::from(step))?)
    }

    fn next_indexed(&self, key: u64, from: u32) -> Result<Option<u32>, AdapterError> {
        match self.first_entry_from([key, from.into()])? {
            Some([hash, _]) if hash != key => Ok(None),
            Some([_, step]) if step < self.steps.into() => Ok(Some(step as u32)),
            Some(_) => Err(AdapterError::new(CORRUPT)),
            None => Ok(None),
        }
    }
}
