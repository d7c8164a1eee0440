//! Feeds a command under test, and keeps what it reads and prints.

use std::io::{self, PipeWriter, Read, Write};
use std::mem;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use tokio::task::{JoinHandle, spawn_blocking};

use super::input::{InputLog, InputTap};
use crate::adapters::os::{self, Standard};
use crate::domain::recording::Channel;
use crate::domain::system::{KeptStream, Streams};
use crate::ports::{Launch, ScriptInput, ScriptOutput};

/// A process that escaped being ended may hold a pipe open for good.
const LONGEST_DRAIN: Duration = Duration::from_secs(5);

#[derive(Default)]
struct Keeper(Mutex<KeptStream>);

impl Keeper {
    fn stream(&self) -> MutexGuard<'_, KeptStream> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&self) -> KeptStream {
        mem::take(&mut self.stream())
    }
}

impl InputLog for Keeper {
    fn append(&self, _: Channel, data: &[u8]) {
        self.stream().append(data);
    }
}

#[derive(Default)]
pub struct ScriptStreams {
    tap: Option<InputTap>,
    pumps: Vec<JoinHandle<()>>,
    stdin: Arc<Keeper>,
    stdout: Arc<Keeper>,
    stderr: Arc<Keeper>,
}

impl ScriptStreams {
    /// This must be called inside a runtime.
    pub fn attach(command: &mut Command, launch: &Launch) -> Result<Self> {
        let mut streams = Self::default();
        match &launch.input {
            ScriptInput::Ours => {}
            ScriptInput::Kept => {
                let keeper = &streams.stdin;
                streams.tap = Some(InputTap::attach(command, keeper.clone(), keeper.clone())?);
            }
            ScriptInput::Given(input) => {
                command.stdin(feed(input.to_vec())?);
            }
        }
        if launch.output != ScriptOutput::Ours {
            let shown_on = |stream| (launch.output == ScriptOutput::Shown).then_some(stream);
            command.stdout(streams.keep(streams.stdout.clone(), shown_on(Standard::Output))?);
            command.stderr(streams.keep(streams.stderr.clone(), shown_on(Standard::Error))?);
        }
        Ok(streams)
    }

    /// A file would not do, since `> /dev/stderr` empties it.
    fn keep(&mut self, keeper: Arc<Keeper>, shown_on: Option<Standard>) -> io::Result<PipeWriter> {
        let (mut reader, writer) = os::output_pipe()?;
        keeper.stream().pipe = os::output_identity(&writer);
        self.pumps.push(spawn_blocking(move || {
            let mut buffer = vec![0; 64 << 10];
            loop {
                match reader.read(&mut buffer) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    Ok(0) | Err(_) => return,
                    Ok(length) => {
                        keeper.stream().append(&buffer[..length]);
                        // A reader that has left must not change the verdict.
                        if let Some(stream) = shown_on {
                            let _ = os::write_standard(stream, &buffer[..length]);
                        }
                    }
                }
            }
        }));
        Ok(writer)
    }

    pub async fn finish(self) -> Result<Streams> {
        let unread = self.tap.map_or(Ok(0), InputTap::finish)?;
        let mut stdin = self.stdin.take();
        if !stdin.is_cut {
            stdin.bytes.0.truncate(stdin.bytes.len() - unread);
        }
        for pump in self.pumps {
            let _ = tokio::time::timeout(LONGEST_DRAIN, pump).await;
        }
        Ok(Streams {
            written: Default::default(),
            stdin,
            stdout: self.stdout.take(),
            stderr: self.stderr.take(),
        })
    }
}

fn feed(input: Vec<u8>) -> io::Result<Stdio> {
    if input.is_empty() {
        return Ok(Stdio::null());
    }
    let (reader, mut writer) = io::pipe()?;
    // The command need not read it all, so a broken pipe is no fault.
    spawn_blocking(move || writer.write_all(&input));
    Ok(reader.into())
}
