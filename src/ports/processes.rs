//! Putting intercepts in place, and running a command behind them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::domain::system::Exit;

pub trait Installer {
    /// Makes each command in `folder` start this program.
    fn install(&self, folder: &Path, commands: &[String]) -> Result<()>;
}

/// What puts a process inside a session.
pub struct SessionEnvironment {
    /// Goes first on `PATH`.
    pub intercepts: PathBuf,
    pub variables: Vec<(&'static str, OsString)>,
}

#[derive(Clone, Copy)]
pub struct Ended {
    pub exit: Exit,
    /// A signal told us to stop while the child ran.
    pub interrupted: bool,
}

pub trait ProcessRunner {
    /// The names of the programs on `PATH`.
    fn programs(&self) -> Vec<String>;
    /// Runs a command to its end, and then ends whatever it left running.
    fn supervise(&self, argv: &[OsString], inside: &SessionEnvironment) -> Result<Ended>;
}
