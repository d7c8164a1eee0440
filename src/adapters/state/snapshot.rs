//! A validated scenario in a form from which a call reads single steps.
//!
//! After the magic text come little-endian 64-bit words: the version and the counts of steps and index
//! entries; the offsets of the records and of their end; and the sorted index, as pairs of key and step.
//! The records are JSON: the session's details, then each step's expectation and response.

use std::fs::File;
use std::io::Write;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;

use super::{VERSION, check_version};
use crate::adapters::os;
use crate::domain::limits;
use crate::domain::replay::{Layout, Placement, Plan};
use crate::domain::scenario::{Expectation, Response, Scenario};
use crate::domain::system::AdapterError;
use crate::ports::SessionInfo;

pub const FILE: &str = "snapshot";
const MAGIC: &[u8; 8] = b"clireply";
const HEADER_WORDS: u64 = 4;
const CORRUPT: &str = "the session's snapshot is corrupt";

pub fn write(mut file: File, info: &SessionInfo, scenario: &Scenario) -> Result<()> {
    let Layout { placements, index } = Layout::of(scenario);
    let (steps, entries) = (scenario.steps.len() as u64, index.len() as u64);
    let base = 8 * (HEADER_WORDS + 2 * steps + 2 + 2 * entries);
    let mut words = vec![u64::from_le_bytes(*MAGIC), VERSION, steps, entries, base];
    let mut records = serde_json::to_vec(info)?;
    for (step, placement) in scenario.steps.iter().zip(placements) {
        words.push(base + records.len() as u64);
        serde_json::to_writer(&mut records, &(&step.expectation, placement))?;
        words.push(base + records.len() as u64);
        serde_json::to_writer(&mut records, &step.response)?;
    }
    words.push(base + records.len() as u64);
    words.extend(index.into_iter().flat_map(|(key, step)| [key, step.into()]));
    file.write_all(
        &words
            .into_iter()
            .flat_map(u64::to_le_bytes)
            .collect::<Vec<_>>(),
    )?;
    Ok(file.write_all(&records)?)
}

pub struct Snapshot {
    file: File,
    length: u64,
    steps: u32,
    entries: u64,
}

impl Snapshot {
    pub fn open(file: File) -> Result<(Self, SessionInfo)> {
        let mut snapshot = Self {
            length: file.metadata()?.len(),
            file,
            steps: 0,
            entries: 0,
        };
        let [magic, version, steps, entries] = snapshot.words(0)?;
        ensure!(magic.to_le_bytes() == *MAGIC, CORRUPT);
        check_version(version)?;
        // Each step is in the index one to three times. Fewer steps than there were could pass for all met.
        ensure!(
            (1..=limits::STEPS as u64).contains(&steps) && (steps..=3 * steps).contains(&entries),
            CORRUPT
        );
        (snapshot.steps, snapshot.entries) = (steps as u32, entries);
        ensure!(
            snapshot.words(HEADER_WORDS + 2 * steps + 1)? == [snapshot.length],
            CORRUPT
        );
        let info = snapshot.record(0)?;
        Ok((snapshot, info))
    }

    fn words<const N: usize>(&self, first: u64) -> Result<[u64; N]> {
        let mut words = [[0; 8]; N];
        os::read_at(&self.file, words.as_flattened_mut(), 8 * first).context(CORRUPT)?;
        Ok(words.map(u64::from_le_bytes))
    }

    fn record<T: DeserializeOwned>(&self, number: u64) -> Result<T> {
        ensure!(number <= 2 * u64::from(self.steps), CORRUPT);
        let [start, end] = self.words(HEADER_WORDS + number)?;
        ensure!(start <= end && end <= self.length, CORRUPT);
        let mut json = vec![0; (end - start) as usize];
        os::read_at(&self.file, &mut json, start).context(CORRUPT)?;
        serde_json::from_slice(&json).context(CORRUPT)
    }

    fn index_entry(&self, number: u64) -> Result<[u64; 2]> {
        self.words(HEADER_WORDS + 2 * u64::from(self.steps) + 2 + 2 * number)
    }
}

impl Plan for Snapshot {
    fn step_count(&self) -> u32 {
        self.steps
    }

    fn expectation(&self, step: u32) -> Result<(Expectation, Placement), AdapterError> {
        let (expectation, placement): (Expectation, _) = self.record(1 + 2 * u64::from(step))?;
        if expectation.argv.is_empty() {
            return Err(AdapterError::new(CORRUPT));
        }
        Ok((expectation, placement))
    }

    fn response(&self, step: u32) -> Result<Response, AdapterError> {
        Ok(self.record(2 + 2 * u64::from(step))?)
    }

    fn next_indexed(&self, key: u64, from: u32) -> Result<Option<u32>, AdapterError> {
        let (mut low, mut high, mut found) = (0, self.entries, None);
        while low < high {
            let middle = low.midpoint(high);
            match self.index_entry(middle)? {
                entry if entry < [key, from.into()] => low = middle + 1,
                entry => (high, found) = (middle, Some(entry)),
            }
        }
        let step = found.filter(|[hash, _]| *hash == key).map(|[_, step]| step);
        if step.is_some_and(|step| step >= self.steps.into()) {
            return Err(AdapterError::new(CORRUPT));
        }
        Ok(step.map(|step| step as u32))
    }
}
