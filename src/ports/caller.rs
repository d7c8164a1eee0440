//! The process on the other side of an intercepted call.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use crate::domain::files::{FileIdentity, FileView};
use crate::domain::replay::Call;
use crate::domain::scenario::{Stream, TerminalMode};
use crate::domain::system::{AdapterError, Environment, Exit};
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

/// Bash code that computes the answer to a call.
pub struct Computation<'a> {
    pub code: &'a [u8],
    /// It is added to the call's environment.
    pub variable: (&'a str, String),
}

pub trait Caller: Environment {
    /// The time since the Unix epoch.
    fn now(&self) -> Duration;
    fn read_all(&self) -> Result<Bytes, AdapterError>;
    /// Takes nothing from stdin beyond what it returns. Input that is ready wins over a signal.
    fn read(&self, want: Want, timeout: Duration) -> Result<Input, AdapterError>;
    fn write(&self, stream: Stream, bytes: &[u8]) -> Result<Delivery, AdapterError>;
    /// Whether the caller has yet to read some of stdout, where the system can tell.
    fn has_unread_output(&self) -> bool {
        false
    }
    /// The pipe or the file that stdout is. A device has none.
    fn output(&self) -> Option<FileIdentity> {
        None
    }
    /// From now on a signal is reported by the other methods instead of ending the process.
    fn trap_signals(&self) -> Result<(), AdapterError>;
    /// Returns the signal that cut the pause short.
    fn pause(&self, duration: Duration) -> Result<Option<i32>, AdapterError>;
    /// Gives `Signal`; `End` once nobody reads stdout; or, if `watch_input`, the `Data` that arrives.
    fn await_signal(&self, watch_input: bool) -> Result<Input, AdapterError>;
    /// Runs the real tool, with any stdin that matching has read put back.
    fn run_for_real(&self, call: &Call) -> Result<Exit, AdapterError>;
    /// Runs the code with the call's arguments, folder and streams, and with any stdin that matching
    /// has read put back. What it calls is intercepted.
    fn compute(&self, computation: &Computation, call: &Call) -> Result<Exit, AdapterError>;
    /// The terminal that the call was made at.
    fn terminal(&self) -> Option<Box<dyn CallerTerminal>> {
        None
    }
}

/// Dropping it restores the settings that it had.
pub trait CallerTerminal {
    fn show(&mut self, text: &[u8]) -> Result<(), AdapterError>;
    fn set_mode(&mut self, mode: TerminalMode) -> Result<(), AdapterError>;
    /// Whether echo is off, whoever turned it off.
    fn hides(&self) -> bool;
    /// One byte at a time leaves the rest for the next reader.
    fn read_byte(&mut self, timeout: Duration) -> Result<Input, AdapterError>;
}

/// The files around a call, which a response may change. Missing parent folders are made.
pub trait Workspace: FileView {
    /// Replaces the content of a file, even of a read-only one.
    fn write_file(
        &self,
        path: &Path,
        content: FileContent,
        mode: Option<u32>,
    ) -> Result<(), AdapterError>;
    /// Writes to a device or a pipe.
    fn write_special(&self, path: &Path, content: FileContent) -> Result<(), AdapterError>;
    /// Whether a path leads, through any links, to something other than a regular file.
    fn is_special(&self, path: &Path) -> bool;
    /// Replaces a file or a link that is in the way.
    fn make_link(&self, path: &Path, target: &Path) -> Result<(), AdapterError>;
    fn make_folder(&self, path: &Path) -> Result<(), AdapterError>;
    /// Removes a file, a link, or a folder with its content. No link is followed, and a path that
    /// is not there is no error.
    fn remove(&self, path: &Path) -> Result<(), AdapterError>;
    fn set_mode(&self, path: &Path, mode: u32) -> Result<(), AdapterError>;
}

pub enum FileContent<'a> {
    Bytes(&'a [u8]),
    CopyOf(&'a Path),
    Stream(&'a mut dyn Read),
}
