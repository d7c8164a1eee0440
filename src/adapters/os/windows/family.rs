//! The processes around a call, of which Windows shows too little to go by.

use std::io;
use std::path::Path;

use crate::adapters::os::types::Activity;
use crate::domain::recording::OpenFiles;

pub const SHOWS_REST: bool = false;

pub fn activity() -> Activity {
    Activity::Running
}

pub fn await_release(_pipe: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn release(_pipe: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// No two calls are known to have one parent.
pub fn parent_of_call() -> u32 {
    std::process::id()
}

pub fn open_files(_recorder: u32) -> OpenFiles {
    OpenFiles::default()
}

pub fn has_unrecorded_job(_recorder: u32) -> bool {
    false
}

pub fn has_own_stdin() -> bool {
    false
}
