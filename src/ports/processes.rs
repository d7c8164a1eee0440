//! Putting intercepts in place, and running a command behind them.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::domain::system::{AdapterError, Exit};

pub trait Installer {
    /// Makes each command in `folder` start this program.
    fn install(&self, folder: &Path, commands: &[String]) -> Result<(), AdapterError>;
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
    /// When a signal first told us to stop, if one did while the command ran.
    pub interrupted_at: Option<Duration>,
}

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    NotStarted(#[from] NotStarted),
    #[error(transparent)]
    Adapter(#[from] AdapterError),
}

/// A command that could not be started, with the exit code that a shell gives for that.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct NotStarted {
    pub code: i32,
    pub message: String,
}

pub trait ProcessRunner {
    /// Runs a command to its end, and then ends whatever it left running.
    fn supervise(&self, argv: &[OsString], inside: &SessionEnvironment) -> Result<Ended, RunError>;
}

/// The programs of this machine.
pub trait Programs {
    /// The names of all the programs on `PATH`.
    fn names(&self) -> Vec<String>;
    fn is_installed(&self, name: &str) -> bool;
    /// The name under which scenarios know a command, which may be given as a path.
    fn bare_name(&self, command: &OsStr) -> String;
}
