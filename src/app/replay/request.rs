//! What a replay is asked for, and what it gives.

use std::collections::BTreeSet;

use crate::app::run::{PlanError, RunOptions};
use crate::app::session::validate::InvalidScenario;
use crate::domain::files::FileIdentity;
use crate::domain::pattern::Captures;
use crate::domain::recording::{HeldCall, LeftFile};
use crate::domain::replay::Verdict;
use crate::domain::system::{AdapterError, Places};

#[derive(Clone, Default)]
pub struct ReplayOptions {
    pub run: RunOptions,
    /// The default is the scenario's main test.
    pub branch: Option<String>,
    /// This outranks `expect.exit`.
    pub expect_exit: Option<i32>,
    pub allow_unexpected: bool,
    /// The result has a `Trace`.
    pub is_traced: bool,
    pub lines: Lines,
}

/// What a second run, with markers, is to find out.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Lines {
    /// Only a test that fails has one, for the places of its wrong calls and refusals.
    #[default]
    OfFailures,
    OfCalls,
    WithCoverage,
}

pub struct Replayed {
    pub verdict: Verdict,
    pub was_interrupted: bool,
    /// The verdict's error is a refusal of the barrier.
    pub met_barrier: bool,
    pub trace: Option<Trace>,
    /// The pipes that were the script's own stdout and stderr.
    pub outputs: [Option<FileIdentity>; 2],
    /// In a run with markers, the names of the scripts that ran.
    pub(super) started: BTreeSet<String>,
}

/// What a replay shows besides its verdict.
pub struct Trace {
    pub places: Places,
    pub captures: Captures,
    pub left: Vec<LeftFile>,
    pub held: Vec<HeldCall>,
    /// The captures that name no file once the script has ended.
    pub missing: Vec<String>,
}

/// Why the command did not run.
#[derive(Debug, thiserror::Error)]
pub enum ReplayRefused {
    #[error(transparent)]
    Invalid(#[from] InvalidScenario),
    #[error(transparent)]
    Adapter(#[from] AdapterError),
    #[error(transparent)]
    Plan(#[from] PlanError),
    #[error("{0} has no branch called {1:?}")]
    NoBranch(String, String),
}
