//! Putting intercepts in place, and running a command behind them.

use std::ffi::{OsStr, OsString};
use std::iter;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::domain::scenario::Installed;
use crate::domain::seal::SealRules;
use crate::domain::system::{AdapterError, Exit, Shadow, Stop, StopRules, Streams};
use crate::domain::text::Bytes;

pub trait Installer {
    /// Makes each command in `folder` start this program. Fails if the intercepts could not run.
    fn install(&self, folder: &Path, commands: &[String]) -> Result<(), AdapterError>;
}

/// What puts a process inside a session.
#[derive(Default)]
pub struct SessionEnvironment {
    /// This folder goes first on `PATH`.
    pub intercepts: PathBuf,
    /// This one goes second. Any user can reach it, and its commands refuse the call and fail the
    /// session, so a look-up that misses the intercepts does not find the real tool.
    pub guard: Option<PathBuf>,
    /// The rest of `PATH`, where it must differ from ours.
    pub rest_of_path: Option<Vec<PathBuf>>,
    pub variables: Vec<(String, OsString)>,
    pub unset_variables: Vec<String>,
    /// These exported shell functions would outrank an intercept.
    pub shadowing_functions: Vec<String>,
}

impl SessionEnvironment {
    /// The folders that go in front of the rest of `PATH`.
    pub fn first_on_path(&self) -> impl Iterator<Item = &PathBuf> {
        iter::once(&self.intercepts).chain(&self.guard)
    }
}

/// How a command is run, besides being inside a session.
#[derive(Clone, Default)]
pub struct Launch {
    pub stop: StopRules,
    /// The default is our own working folder.
    pub folder: Option<PathBuf>,
    pub variables: Vec<(String, Bytes)>,
    pub input: ScriptInput,
    pub output: ScriptOutput,
}

#[derive(Clone, Default, PartialEq)]
pub enum ScriptInput {
    #[default]
    Ours,
    /// It is ours, and what the command reads of it is kept. A terminal's is not.
    Kept,
    Given(Bytes),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum ScriptOutput {
    #[default]
    Ours,
    /// It is kept, and passed on.
    Shown,
    /// It is kept, and not passed on.
    Hidden,
}

#[derive(Clone)]
pub struct Ended {
    pub exit: Exit,
    /// Why we ended the command, if we did. `exit` is then not its own.
    pub stopped: Option<Stop>,
    /// When a signal first told us to stop, if one did while the command ran.
    pub interrupted_at: Option<Duration>,
    /// The names of the processes that the command left running, and that had to be ended.
    pub leftovers: Vec<String>,
    /// Why the seal had to refuse a call instead of passing it to its intercept.
    pub refused: Option<String>,
    /// The set-user-id programs that were started under the seal, and so without their rights.
    pub without_rights: Vec<String>,
    pub streams: Streams,
}

impl Ended {
    pub fn with(exit: Exit) -> Self {
        Self {
            exit,
            stopped: None,
            interrupted_at: None,
            leftovers: Vec::new(),
            refused: None,
            without_rights: Vec::new(),
            streams: Streams::default(),
        }
    }

    pub fn by(stop: Stop) -> Self {
        Self {
            stopped: Some(stop),
            ..Self::with(Exit::Code(stop.exit_code()))
        }
    }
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
    /// Runs a command to its end or until a rule stops it, and then ends whatever is left running.
    fn supervise(
        &self,
        argv: &[OsString],
        inside: &SessionEnvironment,
        launch: &Launch,
    ) -> Result<Ended, RunError>;
}

/// Runs a command so that intercepted programs reach their intercepts however they are started.
pub trait Seal {
    /// Fails, with the reason, where the system does not allow it.
    fn probe(&self) -> Result<(), AdapterError>;

    /// Like [`ProcessRunner::supervise`]. What the session's own intercepts start is left alone.
    fn supervise(
        &self,
        argv: &[OsString],
        inside: &SessionEnvironment,
        launch: &Launch,
        rules: &SealRules,
    ) -> Result<Ended, RunError>;
}

/// The programs of this machine.
pub trait Programs: Installed {
    /// The name under which scenarios know a command, which may be given as a path.
    fn bare_name(&self, command: &OsStr) -> String;

    /// The name of a command's program file, which on Windows ends in `.exe`.
    fn file_name(&self, command: &str) -> String;

    /// Whether a path leads to the very program that `PATH` gives for its name.
    fn is_found_by_name(&self, path: &OsStr) -> bool;

    /// Where a caller may find these commands before it looks at the front of `PATH`. `started` is
    /// the command that is about to run, and `folder` is where, unless that is our working folder.
    fn shadows(
        &self,
        commands: &[String],
        started: Option<&OsStr>,
        folder: Option<&Path>,
    ) -> Vec<Shadow>;

    /// Gives a `PATH` on which none of these names is found, if ours has any of them. What it needs
    /// for that, it keeps beside a session's intercepts.
    fn path_without(
        &self,
        names: &[String],
        intercepts: &Path,
    ) -> Result<Option<Vec<PathBuf>>, AdapterError>;
}
