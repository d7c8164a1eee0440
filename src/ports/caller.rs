//! The process on the other side of an intercepted call.

use std::time::Duration;

use anyhow::Result;

use crate::domain::replay::Call;
use crate::domain::scenario::{FileEffect, Stream};
use crate::domain::system::{Environment, Exit};
use crate::domain::text::Bytes;

#[derive(Clone, Copy)]
pub enum Want {
    /// Up to and including a newline.
    Line,
    /// At least one byte, and at most this many.
    UpTo(usize),
}

#[derive(Debug, PartialEq)]
pub enum Input {
    Data(Vec<u8>),
    End,
    /// The time ran out, after this much of a line.
    Silence(Vec<u8>),
    Signal(i32),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Delivery {
    Done,
    ReaderGone,
    Signal(i32),
}

pub trait Caller: Environment {
    fn read_all(&self) -> Result<Bytes>;
    /// Takes nothing from stdin beyond what it returns. Input that is ready wins over a signal.
    fn read(&self, want: Want, timeout: Duration) -> Result<Input>;
    fn write(&self, stream: Stream, bytes: &[u8]) -> Result<Delivery>;
    /// From now on a signal is reported by the other methods instead of ending the process.
    fn trap_signals(&self) -> Result<()>;
    /// Returns the signal that cut the pause short.
    fn pause(&self, duration: Duration) -> Result<Option<i32>>;
    /// Gives `Signal`; `End` once nobody reads stdout; or, if `watch_input`, the `Data` that arrives.
    fn await_signal(&self, watch_input: bool) -> Result<Input>;
    /// Runs the real tool, with any stdin that matching has read put back.
    fn run_for_real(&self, call: &Call) -> Result<Exit>;
}

pub trait Workspace {
    /// Writes rendered files, refusing any that lie outside what the call points at.
    fn write(&self, call: &Call, files: &[FileEffect]) -> Result<()>;
}
