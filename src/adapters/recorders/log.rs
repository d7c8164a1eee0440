//! The private folder of a recording: its settings, a JSON Lines log of calls, and their bulk data.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::argument_pipe::ArgumentPipe;
use super::frames;
use crate::adapters::files::lock::with_locked_file;
use crate::adapters::os;
use crate::adapters::state::{Folder, lost_call};
use crate::domain::recording::{
    CallEnd, CallSettings, CallStart, Channel, Frames, RecordedCall, RecordingStore,
};
use crate::domain::scenario::DateAnswer;
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::ports::{CallLog, Owner, PipeTap};

const SETTINGS: &str = "settings.json";
const CALLS: &str = "calls.jsonl";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogEntry {
    Start(CallStart),
    End(CallEnd),
    Date(DateAnswer),
}

#[derive(Clone)]
pub struct Log {
    pub folder: Folder,
    settings: Arc<CallSettings>,
}

fn unusable(folder: &Folder) -> String {
    format!(
        "cannot use the recording's log in {}",
        folder.path.display()
    )
}

impl Log {
    pub fn create(folder: Folder, settings: CallSettings) -> Result<Self> {
        let json = serde_json::to_vec(&settings)?;
        let created = folder
            .create_file(CALLS)
            .and_then(|_| folder.create_file(SETTINGS)?.write_all(&json));
        created.with_context(|| unusable(&folder))?;
        Ok(Self {
            folder,
            settings: Arc::new(settings),
        })
    }

    pub fn open(folder: Folder) -> Result<Self> {
        let read = || {
            Ok::<_, anyhow::Error>(serde_json::from_slice(&fs::read(
                folder.path.join(SETTINGS),
            )?)?)
        };
        let settings: CallSettings = read()
            .with_context(|| unusable(&folder))
            .inspect_err(|error| folder.note_lost_call(&format!("{error:#}"), CALLS))?;
        Ok(Self {
            folder,
            settings: Arc::new(settings),
        })
    }

    pub fn error(&self) -> Option<String> {
        lost_call(&self.folder, CALLS)
    }

    /// A record starts with a newline too, so that one torn by a kill does not swallow the next.
    pub fn append(&self, record: &LogEntry) -> Result<()> {
        let line = [b"\n", &*serde_json::to_vec(record)?, b"\n"].concat();
        self.append_line(&line)
            .with_context(|| unusable(&self.folder))
    }

    fn append_line(&self, line: &[u8]) -> io::Result<()> {
        let file = os::private_file().open(self.folder.path.join(CALLS))?;
        with_locked_file(file, |mut file| {
            file.seek(SeekFrom::End(0))?;
            file.write_all(line)
        })?
    }

    fn records(&self) -> Result<Vec<LogEntry>> {
        let log = fs::read(self.folder.path.join(CALLS)).with_context(|| unusable(&self.folder))?;
        let mut records = Vec::new();
        for line in log.lines() {
            match serde_json::from_slice(line) {
                Ok(record) => records.push(record),
                // The line is blank, or a kill tore it.
                Err(error) if error.is_eof() => {}
                Err(error) => return Err(error).with_context(|| unusable(&self.folder)),
            }
        }
        Ok(records)
    }

    pub fn dates(&self) -> Result<Vec<DateAnswer>> {
        let mut dates = Vec::new();
        for record in self.records()? {
            if let LogEntry::Date(answer) = record {
                dates.push(answer);
            }
        }
        Ok(dates)
    }

    pub fn calls(&self) -> Result<Vec<RecordedCall>> {
        let mut starts = Vec::new();
        let mut ends = HashMap::new();
        for record in self.records()? {
            match record {
                LogEntry::Start(start) => starts.push(start),
                LogEntry::End(end) => drop(ends.insert(end.id.clone(), end)),
                LogEntry::Date(_) => {}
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

impl CallLog for Log {
    fn settings(&self) -> &CallSettings {
        &self.settings
    }

    fn state_folder(&self) -> &Path {
        self.folder.root()
    }

    fn has_other_recording(&self) -> bool {
        let Ok(entries) = fs::read_dir(self.folder.root()) else {
            return false;
        };
        let folders = entries.flatten().map(|entry| entry.path());
        folders
            .filter(|folder| *folder != self.folder.path && folder.join(CALLS).exists())
            .filter_map(|folder| Folder::parse(&folder))
            .any(|folder| folder.owner() != Owner::Dead)
    }

    fn log_start(&self, start: &CallStart) -> Result<(), AdapterError> {
        Ok(self.append(&LogEntry::Start(start.clone()))?)
    }

    fn log_end(&self, end: CallEnd) -> Result<(), AdapterError> {
        Ok(self.append(&LogEntry::End(end))?)
    }

    fn keep_file(&self, name: &str, path: &Path, length: u64) -> Result<(), AdapterError> {
        let mut content = File::open(path)?.take(length);
        io::copy(&mut content, &mut self.folder.create_file(name)?)?;
        Ok(())
    }

    fn keep_note(&self, name: &str, text: &[u8]) -> Result<(), AdapterError> {
        Ok(self.folder.create_file(name)?.write_all(text)?)
    }

    fn tap_pipe(
        &self,
        descriptor: i32,
        name: &str,
        most: u64,
    ) -> Result<Option<Box<dyn PipeTap>>, AdapterError> {
        let log = self.clone();
        let note_error = move |reason: &str| log.note_error(reason);
        match ArgumentPipe::attach(descriptor, self.folder.create_file(name)?, most, note_error)? {
            Some(pipe) => Ok(Some(Box::new(pipe))),
            None => Ok(None),
        }
    }

    fn note_error(&self, reason: &str) {
        self.folder.note_lost_call(reason, CALLS);
    }
}

impl RecordingStore for Log {
    fn frames(&self, call: &str) -> Result<Frames, AdapterError> {
        let early = frames::read(&self.folder.path.join(frames::early_name(call)))?;
        let main = frames::read(&self.folder.path.join(call))?;
        Ok(Box::new(early.chain(main)))
    }

    fn stream(&self, call: &str, channel: Channel) -> Result<Box<dyn Read>, AdapterError> {
        let early =
            frames::read_channel(&self.folder.path.join(frames::early_name(call)), channel)?;
        let main = frames::read_channel(&self.folder.path.join(call), channel)?;
        Ok(Box::new(early.chain(main)))
    }

    fn blob(&self, name: &Bytes) -> Result<Box<dyn Read>, AdapterError> {
        let file = File::open(self.folder.path.join(name.path()))
            .with_context(|| unusable(&self.folder))?;
        Ok(Box::new(BufReader::new(file)))
    }
}
