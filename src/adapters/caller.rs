//! The standard streams and signals of an intercepted call.

use std::cell::{Cell, RefCell};
use std::ffi::OsString;
use std::io::{ErrorKind, Read, Seek, Write};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;

use super::environment::ProcessEnvironment;
use super::os::{self, Interest, Peeker, Standard, Wake};
use super::process::run_tool;
use super::search_path::SearchPath;
use crate::domain::limits;
use crate::domain::replay::Call;
use crate::domain::scenario::Stream;
use crate::domain::system::{Environment, Exit};
use crate::domain::text::Bytes;
use crate::ports::{Caller, Delivery, Input, Want};

const INPUT: Interest = Interest {
    input: true,
    reader: false,
};

pub struct ProcessCaller {
    /// The session's folder on `PATH`.
    intercepts: PathBuf,
    arguments: Vec<OsString>,
    peeker: RefCell<Option<(Peeker, Vec<u8>)>>,
    input_ended: Cell<bool>,
}

impl ProcessCaller {
    pub fn new(intercepts: PathBuf, arguments: Vec<OsString>) -> Self {
        Self {
            intercepts,
            arguments,
            peeker: None.into(),
            input_ended: false.into(),
        }
    }
}

impl Environment for ProcessCaller {
    fn var(&self, name: &str) -> Option<Bytes> {
        ProcessEnvironment.var(name)
    }

    fn vars(&self) -> Vec<(String, Bytes)> {
        ProcessEnvironment.vars()
    }

    fn logical_cwd(&self) -> Option<Bytes> {
        ProcessEnvironment.logical_cwd()
    }
}

impl Caller for ProcessCaller {
    fn read_all(&self) -> Result<Bytes> {
        let (stdin, mut input) = (os::standard(Standard::Input), Vec::new());
        let mut bounded = (&*stdin).take(limits::INPUT_BYTES as u64 + 1);
        while let Err(error) = bounded.read_to_end(&mut input) {
            ensure!(
                error.kind() == ErrorKind::WouldBlock,
                "cannot read stdin: {error}"
            );
            os::wait_for(INPUT, None)?;
        }
        ensure!(input.len() <= limits::INPUT_BYTES, limits::INPUT_TOO_LARGE);
        Ok(Bytes(input))
    }

    fn read(&self, want: Want, timeout: Duration) -> Result<Input> {
        let mut slot = self.peeker.borrow_mut();
        let (peeker, buffer) = match &mut *slot {
            Some(ready) => ready,
            empty => empty.insert((
                Peeker::new(1).context("cannot read stdin")?,
                vec![0; 64 << 10],
            )),
        };
        let (began, mut taken) = (Instant::now(), Vec::new());
        loop {
            match os::wait_for(INPUT, Some(timeout.saturating_sub(began.elapsed())))? {
                Wake::Signal(signal) => return Ok(Input::Signal(signal)),
                Wake::Timeout => return Ok(Input::Silence(taken)),
                Wake::Input | Wake::ReaderGone => {}
            }
            // Looking far ahead would copy a backlog of short lines once for each.
            let most = if let Want::UpTo(most) = want {
                most
            } else {
                1024 + taken.len()
            }
            .min(buffer.len());
            let seen = match peeker.peek(&mut buffer[..most]) {
                Ok(length) => &buffer[..length],
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
                {
                    continue;
                }
                Err(error) if error.kind() == ErrorKind::ConnectionReset => &[],
                Err(error) => bail!("cannot read stdin: {error}"),
            };
            if seen.is_empty() {
                self.input_ended.set(true);
                return Ok(if taken.is_empty() {
                    Input::End
                } else {
                    Input::Data(taken)
                });
            }
            let end = if let Want::Line = want {
                seen.find_byte(b'\n').map(|at| at + 1)
            } else {
                Some(seen.len())
            };
            taken.extend(&seen[..end.unwrap_or(seen.len())]);
            peeker
                .take(end.unwrap_or(seen.len()))
                .context("cannot read stdin")?;
            ensure!(taken.len() <= limits::INPUT_BYTES, limits::INPUT_TOO_LARGE);
            if end.is_some() {
                return Ok(Input::Data(taken));
            }
        }
    }

    fn write(&self, stream: Stream, bytes: &[u8]) -> Result<Delivery> {
        match os::write_standard(stream.into(), bytes) {
            Ok(signal) => Ok(signal.map_or(Delivery::Done, Delivery::Signal)),
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::BrokenPipe | ErrorKind::ConnectionReset
                ) =>
            {
                Ok(Delivery::ReaderGone)
            }
            Err(error) => {
                bail!(
                    "cannot write to {}: {error}",
                    if stream == Stream::Stdout {
                        "stdout"
                    } else {
                        "stderr"
                    }
                )
            }
        }
    }

    fn trap_signals(&self) -> Result<()> {
        Ok(os::trap_signals()?)
    }

    fn pause(&self, duration: Duration) -> Result<Option<i32>> {
        Ok(
            if let Wake::Signal(signal) = os::wait_for(Interest::default(), Some(duration))? {
                Some(signal)
            } else {
                None
            },
        )
    }

    fn await_signal(&self, watch_input: bool) -> Result<Input> {
        loop {
            let interest = Interest {
                input: watch_input && !self.input_ended.get(),
                reader: true,
            };
            match os::wait_for(interest, None)? {
                Wake::Signal(signal) => return Ok(Input::Signal(signal)),
                Wake::ReaderGone | Wake::Timeout => return Ok(Input::End),
                Wake::Input => match self.read(Want::UpTo(4096), Duration::ZERO)? {
                    Input::End | Input::Silence(_) => {}
                    input => return Ok(input),
                },
            }
        }
    }

    fn run_for_real(&self, call: &Call) -> Result<Exit> {
        let (name, path) = (
            call.command().to_os_str_lossy(),
            SearchPath::current().without(&self.intercepts),
        );
        let tool = path
            .real_tool(&name)
            .with_context(|| format!("passthrough: there is no real {} on PATH", name.display()))?;
        let mut command = Command::new(tool);
        command.args(&self.arguments).env("PATH", path.joined()?);
        if let Some(stdin) = &call.stdin {
            let mut copy = tempfile::tempfile_in(&self.intercepts)?;
            copy.write_all(stdin)
                .and_then(|()| copy.rewind())
                .context("cannot hand stdin to the real tool")?;
            command.stdin(copy);
        }
        run_tool(command, &name)
    }
}
