//! Passes a tool's output on as it comes, and copies it to the call's log first.

use std::io::{self, ErrorKind, PipeReader, Read};
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use tokio::task::{JoinHandle, spawn_blocking};

use super::frame_log::FrameLog;
use crate::adapters::os::{self, Standard};
use crate::domain::recording::Channel;

/// How long a pipe may stay open after the tool's exit before we conclude that a daemon holds it.
const LINGER: Duration = Duration::from_millis(200);
const TICK: Duration = Duration::from_millis(50);

pub struct OutputTap(Vec<Pipe>);

struct Pipe {
    reader: PipeReader,
    channel: Channel,
    to: Standard,
}

pub struct Pumps {
    tasks: Vec<JoinHandle<io::Result<()>>>,
    exited: Arc<OnceLock<Instant>>,
}

impl OutputTap {
    /// Two pipes cannot tell the order of their writes. One that is `shared` can, but makes all of it stdout.
    pub fn attach(command: &mut Command, shared: bool) -> io::Result<Self> {
        let (reader, writer) = os::output_pipe()?;
        let mut pipes = vec![Pipe {
            reader,
            channel: Channel::Stdout,
            to: Standard::Output,
        }];
        if shared {
            command.stderr(writer.try_clone()?);
        } else {
            let (reader, writer) = os::output_pipe()?;
            command.stderr(writer);
            pipes.push(Pipe {
                reader,
                channel: Channel::Stderr,
                to: Standard::Error,
            });
        }
        command.stdout(writer);
        Ok(Self(pipes))
    }

    pub fn start(self, frame_log: &Arc<FrameLog>) -> Pumps {
        let exited = Arc::new(OnceLock::new());
        let spawn = |pipe: Pipe| {
            let (frame_log, exited) = (frame_log.clone(), exited.clone());
            spawn_blocking(move || pipe.pump(&frame_log, &exited))
        };
        Pumps {
            tasks: self.0.into_iter().map(spawn).collect(),
            exited,
        }
    }
}

impl Pipe {
    /// What a daemon still writes is passed on by another process, and not recorded.
    fn hand_over(self) -> io::Result<()> {
        let has_ended =
            os::readable(&self.reader, Duration::ZERO)? && os::unread(&self.reader) == 0;
        if has_ended {
            Ok(())
        } else {
            os::relay(self.reader, self.to)
        }
    }

    /// Returning closes the pipe, so when our own reader leaves, the tool gets its SIGPIPE.
    fn pump(mut self, frame_log: &FrameLog, exited: &OnceLock<Instant>) -> io::Result<()> {
        let mut buffer = vec![0; 64 << 10];
        // Once the tool is long gone, this is how much is left of what it wrote itself.
        let mut owed = None;
        loop {
            let is_long_gone = exited.get().is_some_and(|exited| exited.elapsed() > LINGER);
            if is_long_gone && *owed.get_or_insert_with(|| os::unread(&self.reader)) == 0 {
                return self.hand_over();
            }
            if !os::readable(&self.reader, TICK)? {
                continue;
            }
            let length = match self.reader.read(&mut buffer) {
                Ok(0) => return Ok(()),
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                length => length?,
            };
            frame_log.append(self.channel, &buffer[..length]);
            if os::write_standard(self.to, &buffer[..length]).is_err() {
                return Ok(());
            }
            owed = owed.map(|owed: usize| owed.saturating_sub(length));
        }
    }
}

impl Pumps {
    /// A caller that has `signalled` may have stopped reading for good, so it is not waited for long.
    pub async fn finish(self, signalled: bool) -> io::Result<()> {
        self.exited.get_or_init(Instant::now);
        for task in self.tasks {
            if !signalled {
                task.await??;
            } else if let Ok(finished) = tokio::time::timeout(5 * LINGER, task).await {
                finished??;
            }
        }
        Ok(())
    }
}
