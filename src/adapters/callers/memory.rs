//! A caller in the same process, whose input is given at the start and whose output is collected.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::thread;
use std::time::Duration;

use bstr::ByteSlice;

use crate::adapters::environment;
use crate::domain::replay::Call;
use crate::domain::scenario::Stream;
use crate::domain::system::{AdapterError, Environment, Exit};
use crate::domain::text::Bytes;
use crate::ports::{Caller, Computation, Delivery, Input, Want};

pub struct MemoryCaller<'a> {
    variables: BTreeMap<String, Bytes>,
    unread: Cell<&'a [u8]>,
    stdout: RefCell<Vec<u8>>,
    stderr: RefCell<Vec<u8>>,
}

impl<'a> MemoryCaller<'a> {
    pub fn new(variables: BTreeMap<String, Bytes>, stdin: &'a [u8]) -> Self {
        Self {
            variables,
            unread: Cell::new(stdin),
            stdout: RefCell::default(),
            stderr: RefCell::default(),
        }
    }

    /// Gives stdout and stderr.
    pub fn into_output(self) -> (Vec<u8>, Vec<u8>) {
        (self.stdout.into_inner(), self.stderr.into_inner())
    }
}

impl Environment for MemoryCaller<'_> {
    fn var(&self, name: &str) -> Option<Bytes> {
        self.variables.get(name).cloned()
    }

    fn vars(&self) -> Vec<(String, Bytes)> {
        Vec::from_iter(self.variables.clone())
    }
}

impl Caller for MemoryCaller<'_> {
    fn now(&self) -> Duration {
        environment::now()
    }

    fn read_all(&self) -> Result<Bytes, AdapterError> {
        Ok(self.unread.take().into())
    }

    fn read(&self, want: Want, _: Duration) -> Result<Input, AdapterError> {
        let unread = self.unread.get();
        if unread.is_empty() {
            return Ok(Input::End);
        }
        let length = match want {
            Want::Line => unread
                .find_byte(b'\n')
                .map_or(unread.len(), |newline| newline + 1),
            Want::UpTo(most) => most.min(unread.len()),
        };
        let (taken, rest) = unread.split_at(length);
        self.unread.set(rest);
        Ok(Input::Data(taken.into()))
    }

    fn write(&self, stream: Stream, bytes: &[u8]) -> Result<Delivery, AdapterError> {
        match stream {
            Stream::Stdout => self.stdout.borrow_mut().extend(bytes),
            Stream::Stderr => self.stderr.borrow_mut().extend(bytes),
        }
        Ok(Delivery::Done)
    }

    /// No signal can be sent to a call that is no process.
    fn trap_signals(&self) -> Result<(), AdapterError> {
        Ok(())
    }

    fn pause(&self, duration: Duration) -> Result<Option<i32>, AdapterError> {
        thread::sleep(duration);
        Ok(None)
    }

    /// The caller is waiting for the output, so it counts as having left.
    fn await_signal(&self, watch_input: bool) -> Result<Input, AdapterError> {
        if watch_input {
            self.read(Want::Line, Duration::ZERO)
        } else {
            Ok(Input::End)
        }
    }

    /// There are no intercepts here, so what the command called would run for real.
    fn compute(&self, _: &Computation, _: &Call) -> Result<Exit, AdapterError> {
        Err(AdapterError::new(
            "respond.run: a replay inside the process starts no command; use a Session",
        ))
    }

    fn run_for_real(&self, _: &Call) -> Result<Exit, AdapterError> {
        Err(AdapterError::new(
            "passthrough: a replay inside the process runs no real tool",
        ))
    }
}
