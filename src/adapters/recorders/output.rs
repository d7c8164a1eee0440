//! Passes a tool's output on as it comes, and copies it to the tape first.

use std::io::{self, ErrorKind, IsTerminal, PipeReader, Read};
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use tokio::task::{JoinHandle, spawn_blocking};

use super::tape::Tape;
use crate::adapters::os::{self, OrderedPipes, Standard};
use crate::domain::recording::Channel;

/// How long the pipes may stay open after the tool's exit before we conclude that a daemon holds them.
const LINGER: Duration = Duration::from_millis(200);
const TICK: Duration = Duration::from_millis(50);

pub struct OutputTap {
    pipes: Vec<Pipe>,
    order: Option<OrderedPipes>,
}

struct Pipe {
    /// Dropped when our own reader leaves, so that the tool gets its SIGPIPE.
    reader: Option<PipeReader>,
    channel: Channel,
    to: Standard,
}

pub struct Pumps {
    tasks: Vec<JoinHandle<io::Result<()>>>,
    exited: Arc<OnceLock<Instant>>,
}

impl OutputTap {
    /// Where the streams are `merged` and their order cannot be had otherwise, they share one pipe.
    pub fn attach(command: &mut Command, merged: bool) -> io::Result<Self> {
        let (order, [(stdout, to_stdout), (stderr, to_stderr)]) = match if merged { OrderedPipes::new()? } else { None }
        {
            Some((order, pipes)) => (Some(order), pipes),
            None => (None, [io::pipe()?, io::pipe()?]),
        };
        let shared = merged && order.is_none() && !io::stdout().is_terminal();
        command.stderr(if shared { to_stdout.try_clone()? } else { to_stderr }).stdout(to_stdout);
        let pipes = [(stdout, Channel::Stdout, Standard::Output), (stderr, Channel::Stderr, Standard::Error)];
        Ok(Self { pipes: pipes.map(|(reader, channel, to)| Pipe { reader: Some(reader), channel, to }).into(), order })
    }

    pub fn start(self, tape: &Arc<Tape>) -> Pumps {
        let exited = Arc::new(OnceLock::new());
        let taps = match self.order {
            Some(_) => vec![self],
            None => self.pipes.into_iter().map(|pipe| Self { pipes: vec![pipe], order: None }).collect(),
        };
        let spawn = |tap: Self| {
            let (tape, exited) = (tape.clone(), exited.clone());
            spawn_blocking(move || tap.pump(&tape, &exited))
        };
        Pumps { tasks: taps.into_iter().map(spawn).collect(), exited }
    }

    fn pump(mut self, tape: &Tape, exited: &OnceLock<Instant>) -> io::Result<()> {
        let mut buffer = vec![0; 64 << 10];
        while self.pipes.iter().any(|pipe| pipe.reader.is_some()) {
            let is_late = exited.get().is_some_and(|exited| exited.elapsed() > LINGER);
            match &self.order {
                _ if is_late => return self.pipes.iter_mut().try_for_each(|pipe| pipe.hand_over(tape, &mut buffer)),
                None => self.pipes[0].pass_on(tape, &mut buffer, TICK).map(drop)?,
                Some(order) => match order.next(TICK)? {
                    Some((index, closed)) => {
                        self.pipes[index].pass_on(tape, &mut buffer, Duration::ZERO)?;
                        // A close that comes with the last write has no event of its own.
                        while closed && self.pipes[index].reader.is_some() {
                            self.pipes[index].pass_on(tape, &mut buffer, TICK)?;
                        }
                    }
                    // A tool that enlarges its pipe can queue several packets behind one event.
                    None => self.pipes.iter_mut().try_for_each(|pipe| pipe.drain(tape, &mut buffer))?,
                },
            }
        }
        Ok(())
    }
}

impl Pipe {
    /// Passes on one read's worth, if any comes in time, and returns its length.
    fn pass_on(&mut self, tape: &Tape, buffer: &mut [u8], timeout: Duration) -> io::Result<usize> {
        let Some(reader) = &mut self.reader else { return Ok(0) };
        if !os::readable(reader, timeout)? {
            return Ok(0);
        }
        let length = match reader.read(buffer) {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(0),
            length => length?,
        };
        if length > 0 {
            tape.append(self.channel, &buffer[..length]);
        }
        if length == 0 || os::write_standard(self.to, &buffer[..length]).is_err() {
            self.reader = None;
        }
        Ok(length)
    }

    fn drain(&mut self, tape: &Tape, buffer: &mut [u8]) -> io::Result<()> {
        let mut owed = self.reader.as_ref().map_or(0, os::unread);
        while owed > 0 && self.reader.is_some() {
            owed = owed.saturating_sub(self.pass_on(tape, buffer, TICK)?);
        }
        Ok(())
    }

    /// Passes on all that the tool itself wrote, and leaves the rest to a relay.
    fn hand_over(&mut self, tape: &Tape, buffer: &mut [u8]) -> io::Result<()> {
        self.drain(tape, buffer)?;
        self.pass_on(tape, buffer, Duration::ZERO)?;
        self.reader.take().map_or(Ok(()), |reader| os::relay(reader, self.to))
    }
}

impl Pumps {
    /// A caller that has `signalled` may have stopped reading for good, so it is not waited for long.
    pub async fn finish(self, signalled: bool) -> io::Result<()> {
        self.exited.get_or_init(Instant::now);
        for task in self.tasks {
            match signalled {
                true => tokio::time::timeout(5 * LINGER, task).await.unwrap_or(Ok(Ok(())))??,
                false => task.await??,
            }
        }
        Ok(())
    }
}
