//! Writes the frames of one call to a file of their own.

use std::fs::File;
use std::io::{self, Write};
use std::sync::Mutex;
use std::time::Instant;

use super::log::Log;
use super::turns::TurnGate;
use crate::adapters::processes::input::InputLog;
use crate::domain::recording::Channel;
use crate::ports::CallLog;

pub struct FrameLog {
    log: Log,
    name: String,
    began: Instant,
    pub gate: Option<TurnGate>,
    /// Made at the first frame, since many calls have none.
    file: Mutex<Option<io::Result<File>>>,
}

impl InputLog for FrameLog {
    fn append(&self, channel: Channel, data: &[u8]) {
        FrameLog::append(self, channel, data);
    }
}

impl FrameLog {
    pub fn new(log: Log, name: String) -> Self {
        Self {
            log,
            name,
            began: Instant::now(),
            gate: None,
            file: Mutex::default(),
        }
    }

    /// A failure spoils the recording, but must not disturb the script.
    pub fn append(&self, channel: Channel, data: &[u8]) {
        if let Some(gate) = &self.gate {
            gate.pass(channel, data.len());
        }
        let Ok(mut slot) = self.file.lock() else {
            return;
        };
        let state = slot.get_or_insert_with(|| self.log.folder.create_file(&self.name));
        let nanos = self.began.elapsed().as_nanos() as u64;
        let length = data.len() as u32;
        let frame = [
            &[channel as u8][..],
            &nanos.to_le_bytes(),
            &length.to_le_bytes(),
            data,
        ]
        .concat();
        if let Ok(file) = state
            && let Err(error) = file.write_all(&frame)
        {
            *state = Err(error);
        }
        if let Err(error) = state {
            self.log
                .note_error(&format!("cannot store the streams of a call: {error}"));
        }
    }
}
