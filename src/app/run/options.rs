//! What a use case asks of a run, and the defaults that follow from its purpose.

use std::collections::BTreeSet;
use std::ffi::OsString;

use crate::app::services::Services;
use crate::app::session::start::StartOptions;
use crate::domain::recording::Hold;
use crate::domain::scenario::{DEFAULT_TIMEOUT, Meta, Run, SealMode};
use crate::domain::system::{AdapterError, StopRules, VariableChanges};
use crate::domain::text::GoDuration;
use crate::ports::{BarrierKind, ScriptInput, ScriptOutput};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Purpose {
    /// A person's own command is replayed where they stand, and `run` plays no part.
    #[default]
    Command,
    /// A person's own command is recorded where they stand.
    Recording,
    Test,
    /// Made-up answers send the script down paths that nobody has tried.
    UntriedPaths,
    /// The recorder replays what it has just recorded.
    Check,
    /// A scenario's script runs with real tools.
    RealTools,
}

#[derive(Clone, Copy, Default)]
pub struct IsolationFlags {
    /// A test runs in place, with no barrier.
    pub is_off: bool,
    /// The run has its sandbox, and no barrier.
    pub is_unconfined: bool,
    /// The sandbox of a test that fails is not removed.
    pub keeps_failures: bool,
}

/// Which scripts of the project get markers.
#[derive(Clone)]
pub enum Marked {
    All,
    Only(BTreeSet<String>),
}

#[derive(Clone, Default)]
pub struct RunOptions {
    pub purpose: Purpose,
    /// This runs instead of `run.command`, in our own folder.
    pub command: Option<Vec<OsString>>,
    pub start: StartOptions,
    /// Its timeout outranks `run.timeout`.
    pub stop: StopRules,
    pub isolation: IsolationFlags,
    /// The default is `run.stdin`, or none for a given command.
    pub input: Option<ScriptInput>,
    pub output: ScriptOutput,
    /// These changes are made before `run.env` is applied.
    pub variables: VariableChanges,
    pub hold: Option<Hold>,
    /// In an isolated run, these scripts report their lines.
    pub marked: Option<Marked>,
}

/// Why a run cannot begin.
#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error("{0} has no run, so give the command after --")]
    NoCommand(String),
    #[error("the seal is required, but {0}")]
    NoSeal(AdapterError),
    #[error(
        "nothing would keep the script from changing this machine, since {0}; --unconfined runs it in a copy of the project all the same"
    )]
    NoBarrier(AdapterError),
    #[error(transparent)]
    Adapter(#[from] AdapterError),
}

impl RunOptions {
    pub fn is_isolated(&self, run: &Run) -> bool {
        match self.purpose {
            Purpose::Command | Purpose::Recording => false,
            Purpose::Test => !self.isolation.is_off && run.isolate != Some(false),
            Purpose::UntriedPaths | Purpose::Check => true,
            // Real tools do their work in place, unless the test needs a start of its own.
            Purpose::RealTools => run.isolate == Some(true) || !run.files.is_empty(),
        }
    }

    /// The barrier of an isolated run.
    pub(super) fn barrier(
        &self,
        services: &Services,
        warnings: &mut Vec<String>,
    ) -> Result<Option<BarrierKind>, PlanError> {
        if self.isolation.is_unconfined || self.purpose == Purpose::RealTools {
            return Ok(None);
        }
        match services.runner.probe_barrier() {
            Ok(barrier) => Ok(Some(barrier)),
            Err(reason) if self.purpose == Purpose::Test => {
                warnings.push(format!(
                    "the test ran in a copy of the project, but with no barrier, since {reason}"
                ));
                Ok(None)
            }
            Err(reason) => Err(PlanError::NoBarrier(reason)),
        }
    }

    pub(super) fn is_sealed(
        &self,
        services: &Services,
        meta: &Meta,
        warnings: &mut Vec<String>,
    ) -> Result<bool, PlanError> {
        let mode = self.start.seal.or(meta.seal).unwrap_or(SealMode::Auto);
        if mode == SealMode::Off {
            return Ok(false);
        }
        match services.runner.probe_seal() {
            Ok(()) => Ok(true),
            Err(reason) if mode == SealMode::Required => Err(PlanError::NoSeal(reason)),
            Err(reason) => {
                warnings.push(format!(
                    "the run was not sealed, since {reason}; a call by path would have run the real tool"
                ));
                Ok(false)
            }
        }
    }

    pub(super) fn timeout(&self, run: &Run) -> Option<GoDuration> {
        let default = match self.purpose {
            Purpose::Test | Purpose::UntriedPaths => run.timeout.or(Some(DEFAULT_TIMEOUT)),
            // A test's timeout is made for replays, and could end a real tool halfway through its work.
            _ => None,
        };
        self.stop.timeout.or(default)
    }
}
