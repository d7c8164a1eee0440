//! Putting intercepts in place, and running a command behind them.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::iter;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::domain::isolation::{BarrierLog, BarrierRules};
use crate::domain::recording::{HeldCall, Hold, ScriptActivity};
use crate::domain::scenario::{FileLooks, Installed};
use crate::domain::seal::SealRules;
use crate::domain::system::{
    AdapterError, Exit, Shadow, Stop, StopRules, Streams, VariableChanges,
};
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
    /// The intercepts of a second session, whose state these intercepts change too.
    pub second_session: Option<PathBuf>,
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
    pub variables: VariableChanges,
    /// These count as set by the command itself, so a session sees them as changes.
    pub own_variables: BTreeMap<String, Bytes>,
    pub input: ScriptInput,
    pub output: ScriptOutput,
    /// With these, intercepted programs reach their intercepts however they are started.
    pub seal: Option<SealRules>,
    pub barrier: Option<BarrierRules>,
    /// Each call waits until nothing else can go on, and then one of those that wait is released.
    pub hold: Option<Hold>,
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
    pub seal: SealLog,
    /// There is one if the barrier saw each change.
    pub barrier: Option<BarrierLog>,
    pub streams: Streams,
    /// The calls that were held, in the order of their release.
    pub held: Vec<HeldCall>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SealLog {
    /// Why the seal had to refuse a call instead of passing it to its intercept.
    pub refused: Option<String>,
    /// The programs that were started without the rights that they need.
    pub without_rights: BTreeSet<String>,
    /// What each look at the standard path of an intercepted command found.
    pub looks: FileLooks,
    /// There is one if the rules asked for it.
    pub activity: Option<ScriptActivity>,
}

impl Ended {
    pub fn with(exit: Exit) -> Self {
        Self {
            exit,
            stopped: None,
            interrupted_at: None,
            leftovers: Vec::new(),
            seal: SealLog::default(),
            barrier: None,
            streams: Streams::default(),
            held: Vec::new(),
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

/// What a system's barrier can do.
#[derive(Clone, Copy, PartialEq)]
pub enum BarrierKind {
    /// It sees each change, and can name what it refuses.
    #[cfg_attr(not(has_seal), allow(dead_code, reason = "it needs seccomp"))]
    Watching,
    /// It only makes the calls fail.
    #[cfg_attr(has_seal, allow(dead_code, reason = "it is that of macOS"))]
    Silent,
}

pub trait ProcessRunner {
    /// Fails, with the reason, where the system does not allow the seal.
    fn probe_seal(&self) -> Result<(), AdapterError>;

    /// Fails, with the reason, where the system has no barrier.
    fn probe_barrier(&self) -> Result<BarrierKind, AdapterError>;

    /// Whether the system shows when processes have come to rest, as `Launch::hold` needs.
    fn can_hold(&self) -> bool {
        false
    }

    /// Runs a command to its end or until a rule stops it, and then ends whatever is left running.
    fn supervise(
        &self,
        argv: &[OsString],
        inside: &SessionEnvironment,
        launch: &Launch,
    ) -> Result<Ended, RunError>;
}

/// The programs of this machine.
pub trait Programs: Installed {
    /// The name under which scenarios know a command, which may be given as a path.
    fn bare_name(&self, command: &OsStr) -> String;

    /// The names for which `PATH` finds a file in this folder, each with that file.
    fn found_under(&self, folder: &Path) -> Vec<(String, PathBuf)>;

    /// Whether a command is the path of a file that starts with `#!`.
    fn is_script(&self, command: &OsStr) -> bool;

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

    /// The rest of a session's `PATH`, with each folder relocated but those of other sessions.
    fn moved_path(
        &self,
        inside: &SessionEnvironment,
        relocate: &dyn Fn(&Path) -> PathBuf,
    ) -> Vec<PathBuf>;

    /// Gives a `PATH` on which none of these names is found, if ours has any of them. What it needs
    /// for that, it keeps beside a session's intercepts.
    fn path_without(
        &self,
        names: &[String],
        intercepts: &Path,
    ) -> Result<Option<Vec<PathBuf>>, AdapterError>;
}
