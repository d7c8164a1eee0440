//! What a system without a seal has in its place.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use crate::domain::seal::SealRules;
use crate::domain::system::Exit;
use crate::ports::SessionEnvironment;

/// No process is started in the place of another.
pub fn redirected_from() -> Option<PathBuf> {
    None
}

/// Every call is recorded where it is made.
pub fn record_outside(_intercept: &Path, _arguments: &[OsString]) -> Option<Exit> {
    None
}

pub fn launch_arguments(_: &SessionEnvironment, _: &SealRules) -> io::Result<Vec<String>> {
    Err(io::ErrorKind::Unsupported.into())
}
