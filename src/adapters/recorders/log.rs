//! The private folder of a recording: its settings, a JSON Lines log of calls, and their bulk data.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufReader, Read, Seek, SeekFrom, Write};

use anyhow::{Context, Result};
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::tape;
use crate::adapters::os;
use crate::adapters::state::Folder;
use crate::domain::recording::{CallEnd, CallStart, Frames, RecordedCall, Spool, Watch};
use crate::domain::system::{AdapterError, Places};
use crate::domain::text::Bytes;

const SETTINGS: &str = "settings.json";
const CALLS: &str = "calls.jsonl";

#[derive(Serialize, Deserialize)]
pub struct Settings {
    pub watch: Watch,
    pub places: Places,
    /// Keep stdout and stderr apart even where they go to one place, at the cost of their exact order.
    pub streams_apart: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Start(CallStart),
    End(CallEnd),
}

#[derive(Clone)]
pub struct Log(pub Folder);

impl Log {
    pub fn create(&self, watch: &Watch, places: &Places) -> Result<Settings> {
        let settings = Settings {
            watch: watch.clone(),
            places: places.clone(),
            streams_apart: false,
        };
        let write = || {
            self.0.create_file(CALLS)?;
            anyhow::Ok(
                self.0
                    .create_file(SETTINGS)?
                    .write_all(&serde_json::to_vec(&settings)?)?,
            )
        };
        write().with_context(|| self.unusable()).map(|()| settings)
    }

    fn unusable(&self) -> String {
        format!(
            "cannot use the recording's log in {}",
            self.0.path.display()
        )
    }

    pub fn settings(&self) -> Result<Settings> {
        let read = || {
            anyhow::Ok(serde_json::from_slice(&fs::read(
                self.0.path.join(SETTINGS),
            )?)?)
        };
        read().with_context(|| self.unusable())
    }

    pub fn note_fault(&self, error: &anyhow::Error) {
        self.0.note_lost_call(&format!("{error:#}"), CALLS);
    }

    /// A record starts with a newline too, so that one torn by a kill does not swallow the next.
    pub fn append(&self, record: &Record) -> Result<()> {
        let write = || {
            let line = [b"\n", &*serde_json::to_vec(record)?, b"\n"].concat();
            let mut lock = fd_lock::RwLock::new(os::private_file().open(self.0.path.join(CALLS))?);
            let mut file = lock.write()?;
            file.seek(SeekFrom::End(0))?;
            anyhow::Ok(file.write_all(&line)?)
        };
        write().with_context(|| self.unusable())
    }

    pub fn calls(&self) -> Result<Vec<RecordedCall>> {
        let (mut starts, mut ends) = (Vec::new(), HashMap::new());
        for line in fs::read(self.0.path.join(CALLS))
            .with_context(|| self.unusable())?
            .lines()
        {
            match serde_json::from_slice(line) {
                Ok(Record::Start(start)) => starts.push(start),
                Ok(Record::End(end)) => drop(ends.insert(end.id.clone(), end)),
                Err(error) if error.is_eof() => {}
                Err(error) => return Err(error).with_context(|| self.unusable()),
            }
        }
        starts.sort_by_key(|start| start.at);
        Ok(starts
            .into_iter()
            .map(|start| RecordedCall {
                end: ends.remove(&start.id),
                start,
            })
            .collect())
    }
}

impl Spool for Log {
    fn frames(&self, call: &str) -> Result<Frames, AdapterError> {
        let [early, main] =
            [tape::early_name(call), call.into()].map(|name| tape::read(&self.0.path.join(name)));
        Ok(Box::new(early?.chain(main?)))
    }

    fn blob(&self, name: &Bytes) -> Result<Box<dyn Read>, AdapterError> {
        Ok(Box::new(BufReader::new(
            File::open(self.0.path.join(name.path())).with_context(|| self.unusable())?,
        )))
    }
}
