//! The standard streams and signals of an intercepted call.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io::{self, ErrorKind, Read};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;

use super::computed::{compute, stdin_copy};
use crate::adapters::environment::{self, ProcessEnvironment};
use crate::adapters::os::{self, Interest, Peeker, Standard, Wake};
use crate::adapters::processes::command::{command_for, run_tool};
use crate::adapters::programs::search_path::SearchPath;
use crate::domain::files::FileIdentity;
use crate::domain::limits;
use crate::domain::replay::Call;
use crate::domain::scenario::Stream;
use crate::domain::system::{AdapterError, Environment, Exit};
use crate::domain::text::Bytes;
use crate::ports::{Caller, CallerTerminal, Computation, Delivery, Input, Want};

const INPUT: Interest = Interest {
    input: true,
    reader: false,
};
const LARGEST_PEEK: usize = 64 << 10;

pub struct ProcessCaller {
    /// The folder on `PATH` through which the call came.
    intercepts: PathBuf,
    arguments: Vec<OsString>,
    /// The real tool, if another process has already found it.
    pub tool: Option<PathBuf>,
    /// Most calls never read stdin, so this is set up on first use.
    reader: RefCell<Option<StdinReader>>,
}

struct StdinReader {
    peeker: Peeker,
    buffer: Vec<u8>,
    has_ended: bool,
}

impl StdinReader {
    fn new() -> io::Result<Self> {
        Ok(Self {
            peeker: Peeker::new(1)?,
            buffer: vec![0; LARGEST_PEEK],
            has_ended: false,
        })
    }

    fn read(&mut self, want: Want, timeout: Duration) -> Result<Input> {
        let began = Instant::now();
        let mut taken = Vec::new();
        loop {
            match os::wait_for(INPUT, Some(timeout.saturating_sub(began.elapsed())))? {
                Wake::Signal(signal) => return Ok(Input::Signal(signal)),
                Wake::Timeout => return Ok(Input::Silence(taken)),
                Wake::Input | Wake::ReaderGone => {}
            }
            let is_complete = self.take(want, &mut taken).context("cannot read stdin")?;
            ensure!(taken.len() <= limits::INPUT_BYTES, limits::INPUT_TOO_LARGE);
            if is_complete && taken.is_empty() {
                return Ok(Input::End);
            }
            if is_complete {
                return Ok(Input::Data(taken));
            }
        }
    }

    /// Takes what is ready and wanted, and tells whether that was all.
    fn take(&mut self, want: Want, taken: &mut Vec<u8>) -> io::Result<bool> {
        let most = match want {
            Want::UpTo(most) => most,
            // Looking far ahead would copy a backlog of short lines once for each.
            Want::Line => 1024 + taken.len(),
        };
        let length = match self.peeker.peek(&mut self.buffer[..most.min(LARGEST_PEEK)]) {
            Ok(length) => length,
            Err(error) => match error.kind() {
                ErrorKind::WouldBlock | ErrorKind::Interrupted => return Ok(false),
                ErrorKind::ConnectionReset => 0,
                _ => return Err(error),
            },
        };
        if length == 0 {
            self.has_ended = true;
            return Ok(true);
        }
        let seen = &self.buffer[..length];
        let end = match want {
            Want::Line => seen.find_byte(b'\n').map(|newline| newline + 1),
            Want::UpTo(_) => Some(length),
        };
        let wanted = &seen[..end.unwrap_or(length)];
        taken.extend(wanted);
        self.peeker.take(wanted.len())?;
        Ok(end.is_some())
    }
}

impl ProcessCaller {
    pub fn new(intercepts: PathBuf, arguments: Vec<OsString>) -> Self {
        Self {
            intercepts,
            arguments,
            tool: None,
            reader: RefCell::new(None),
        }
    }

    fn input_has_ended(&self) -> bool {
        self.reader
            .borrow()
            .as_ref()
            .is_some_and(|reader| reader.has_ended)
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
    fn now(&self) -> Duration {
        environment::now()
    }

    fn read_all(&self) -> Result<Bytes, AdapterError> {
        let stdin = os::standard(Standard::Input);
        let mut bounded = (&*stdin).take(limits::INPUT_BYTES as u64 + 1);
        let mut input = Vec::new();
        while let Err(error) = bounded.read_to_end(&mut input) {
            if error.kind() != ErrorKind::WouldBlock {
                return Err(AdapterError::new(format!("cannot read stdin: {error}")));
            }
            os::wait_for(INPUT, None)?;
        }
        if input.len() > limits::INPUT_BYTES {
            return Err(AdapterError::new(limits::INPUT_TOO_LARGE));
        }
        Ok(Bytes(input))
    }

    fn read(&self, want: Want, timeout: Duration) -> Result<Input, AdapterError> {
        let mut slot = self.reader.borrow_mut();
        let reader = match &mut *slot {
            Some(reader) => reader,
            empty => empty.insert(StdinReader::new().context("cannot read stdin")?),
        };
        Ok(reader.read(want, timeout)?)
    }

    fn write(&self, stream: Stream, bytes: &[u8]) -> Result<Delivery, AdapterError> {
        let error = match os::write_standard(stream.into(), bytes) {
            Ok(None) => return Ok(Delivery::Done),
            Ok(Some(signal)) => return Ok(Delivery::Signal(signal)),
            Err(error) => error,
        };
        if matches!(
            error.kind(),
            ErrorKind::BrokenPipe | ErrorKind::ConnectionReset
        ) {
            return Ok(Delivery::ReaderGone);
        }
        let name = match stream {
            Stream::Stdout => "stdout",
            Stream::Stderr => "stderr",
        };
        Err(AdapterError::new(format!(
            "cannot write to {name}: {error}"
        )))
    }

    fn has_unread_output(&self) -> bool {
        os::has_unread_output()
    }

    fn output(&self) -> Option<FileIdentity> {
        os::output_identity(&*os::standard(Standard::Output))
    }

    fn trap_signals(&self) -> Result<(), AdapterError> {
        Ok(os::trap_signals()?)
    }

    fn pause(&self, duration: Duration) -> Result<Option<i32>, AdapterError> {
        match os::wait_for(Interest::default(), Some(duration))? {
            Wake::Signal(signal) => Ok(Some(signal)),
            _ => Ok(None),
        }
    }

    fn await_signal(&self, watch_input: bool) -> Result<Input, AdapterError> {
        loop {
            let interest = Interest {
                input: watch_input && !self.input_has_ended(),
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

    fn terminal(&self) -> Option<Box<dyn CallerTerminal>> {
        os::caller_terminal()
    }

    fn compute(&self, computation: &Computation, call: &Call) -> Result<Exit, AdapterError> {
        Ok(compute(
            computation,
            call,
            &self.arguments,
            &self.intercepts,
        )?)
    }

    fn run_for_real(&self, call: &Call) -> Result<Exit, AdapterError> {
        let name = call.command().to_os_str_lossy();
        let path = SearchPath::current().without(&self.intercepts);
        let tool = self
            .tool
            .clone()
            .or_else(|| path.meant_tool(&name))
            .with_context(|| format!("passthrough: there is no real {} on PATH", name.display()))?;
        let mut command = command_for(&tool, &self.arguments, &path)?;
        if let Some(stdin) = &call.stdin {
            command.stdin(
                stdin_copy(stdin, &self.intercepts)
                    .context("cannot hand stdin to the real tool")?,
            );
        }
        Ok(run_tool(command, &name)?)
    }
}
