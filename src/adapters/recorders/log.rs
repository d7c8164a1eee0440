//! The private folder of a recording: its settings, a JSON Lines log of calls, and their bulk data.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};

use anyhow::{Context, Result};
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::tape;
use crate::adapters::os;
use crate::adapters::state::{Folder, lost_call, with_locked_file};
use crate::domain::recording::{
    CallEnd, CallStart, Channel, Frames, RecordedCall, RecordingSettings, Spool,
};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::ports::Owner;

const SETTINGS: &str = "settings.json";
/// This folder has an empty file for each tool that ran unrecorded.
const UNRECORDED: &str = "unrecorded";
const CALLS: &str = "calls.jsonl";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Start(CallStart),
    End(CallEnd),
}

#[derive(Clone)]
pub struct Log(pub Folder);

impl Log {
    pub fn create(&self, settings: &RecordingSettings) -> Result<()> {
        let json = serde_json::to_vec(settings)?;
        self.0.create_file(CALLS).with_context(|| self.unusable())?;
        let mut file = self
            .0
            .create_file(SETTINGS)
            .with_context(|| self.unusable())?;
        file.write_all(&json).with_context(|| self.unusable())
    }

    fn unusable(&self) -> String {
        format!(
            "cannot use the recording's log in {}",
            self.0.path.display()
        )
    }

    pub fn settings(&self) -> Result<RecordingSettings> {
        let json = fs::read(self.0.path.join(SETTINGS)).with_context(|| self.unusable())?;
        serde_json::from_slice(&json).with_context(|| self.unusable())
    }

    /// Whether the state folder holds another live recording, whose run may share our working folder.
    pub fn has_rival(&self) -> bool {
        let Ok(entries) = fs::read_dir(self.0.root()) else {
            return false;
        };
        let folders = entries.flatten().map(|entry| entry.path());
        folders
            .filter(|folder| *folder != self.0.path && folder.join(CALLS).exists())
            .filter_map(|folder| Folder::parse(&folder))
            .any(|folder| folder.owner() != Owner::Dead)
    }

    pub fn note_fault(&self, reason: &str) {
        self.0.note_lost_call(reason, CALLS);
    }

    pub fn fault(&self) -> Option<String> {
        lost_call(&self.0, CALLS)
    }

    pub fn note_unrecorded(&self, name: &OsStr) -> io::Result<()> {
        let folder = self.0.path.join(UNRECORDED);
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(name), "")
    }

    pub fn unrecorded(&self) -> Vec<String> {
        let Ok(entries) = fs::read_dir(self.0.path.join(UNRECORDED)) else {
            return Vec::new();
        };
        let mut names: Vec<_> = entries
            .flatten()
            .map(|entry| entry.file_name().display().to_string())
            .collect();
        names.sort();
        names
    }

    /// A record starts with a newline too, so that one torn by a kill does not swallow the next.
    pub fn append(&self, record: &Record) -> Result<()> {
        let line = [b"\n", &*serde_json::to_vec(record)?, b"\n"].concat();
        self.append_line(&line).with_context(|| self.unusable())
    }

    fn append_line(&self, line: &[u8]) -> io::Result<()> {
        let file = os::private_file().open(self.0.path.join(CALLS))?;
        with_locked_file(file, |mut file| {
            file.seek(SeekFrom::End(0))?;
            file.write_all(line)
        })?
    }

    pub fn calls(&self) -> Result<Vec<RecordedCall>> {
        let log = fs::read(self.0.path.join(CALLS)).with_context(|| self.unusable())?;
        let mut starts = Vec::new();
        let mut ends = HashMap::new();
        for line in log.lines() {
            match serde_json::from_slice(line) {
                Ok(Record::Start(start)) => starts.push(start),
                Ok(Record::End(end)) => {
                    ends.insert(end.id.clone(), end);
                }
                // The line is blank, or a kill tore it.
                Err(error) if error.is_eof() => {}
                Err(error) => return Err(error).with_context(|| self.unusable()),
            }
        }
        starts.sort_by_key(|start| start.at);
        let mut calls = Vec::new();
        for start in starts {
            calls.push(RecordedCall {
                end: ends.remove(&start.id),
                start,
            });
        }
        Ok(calls)
    }
}

impl Spool for Log {
    fn frames(&self, call: &str) -> Result<Frames, AdapterError> {
        let early = tape::read(&self.0.path.join(tape::early_name(call)))?;
        let main = tape::read(&self.0.path.join(call))?;
        Ok(Box::new(early.chain(main)))
    }

    fn stream(&self, call: &str, channel: Channel) -> Result<Box<dyn Read>, AdapterError> {
        let early = tape::read_channel(&self.0.path.join(tape::early_name(call)), channel)?;
        let main = tape::read_channel(&self.0.path.join(call), channel)?;
        Ok(Box::new(early.chain(main)))
    }

    fn blob(&self, name: &Bytes) -> Result<Box<dyn Read>, AdapterError> {
        let file = File::open(self.0.path.join(name.path())).with_context(|| self.unusable())?;
        Ok(Box::new(BufReader::new(file)))
    }
}
