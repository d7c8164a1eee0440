//! What a person asks of an update, what its parts share, and why one may change nothing.

use std::ffi::OsString;

use crate::app::record::again::EarlierRules;
use crate::app::record::options::{BadOption, RecordOptions};
use crate::app::record::probe::ProbeError;
use crate::app::run::{IsolationFlags, PlanError};
use crate::app::services::Services;
use crate::app::session::start::StartOptions;
use crate::app::session::validate::InvalidScenario;
use crate::domain::recording::ComposeError;
use crate::domain::scenario::ParsedScenario;
use crate::domain::system::{AdapterError, Stop};
use crate::domain::text::GoDuration;
use crate::domain::update::{RealCalls, ReviseError};
use crate::domain::validation::ValidScenario;
use crate::ports::ScenarioEditor;

/// What an update follows. The later passes start from the scenario that the first has written.
#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    Everything,
    LeftFiles,
    /// It runs the script twice, and changes nothing unless a value is new in each run.
    RandomValues,
}

#[derive(Clone)]
pub struct UpdateOptions {
    pub real_calls: RealCalls,
    pub writes: bool,
    pub pass: Pass,
    /// This runs instead of `run`, and the expected output then stays as it is.
    pub command: Option<Vec<OsString>>,
    pub start: StartOptions,
    pub isolation: IsolationFlags,
    /// These rules are for the new text, and for what is stored already.
    pub redaction: RecordOptions,
    /// What the default rules find in the stored text goes too.
    pub redacts_defaults: bool,
    pub expect_exit: Option<i32>,
    pub timeout: Option<GoDuration>,
}

#[derive(Debug, thiserror::Error)]
pub enum UpdateError {
    #[error(transparent)]
    Invalid(#[from] InvalidScenario),
    #[error(transparent)]
    Plan(#[from] PlanError),
    #[error(transparent)]
    Earlier(#[from] EarlierRules),
    #[error(transparent)]
    Option(#[from] BadOption),
    #[error(transparent)]
    Probe(#[from] ProbeError),
    #[error("the run was interrupted")]
    Interrupted(i32),
    #[error("{0}")]
    Stopped(Stop),
    #[error("{0}")]
    Call(String),
    #[error("the command exited with code {actual}, not {expected}{details}")]
    Exit {
        actual: i32,
        expected: i32,
        details: String,
    },
    #[error(transparent)]
    Compose(#[from] ComposeError),
    #[error(transparent)]
    Revise(#[from] ReviseError),
    #[error("the result would not be valid; the lines are those of the changed text: {0}")]
    InvalidResult(InvalidScenario),
    #[error(transparent)]
    Adapter(#[from] AdapterError),
}

pub struct Update<'a> {
    pub services: &'a Services<'a>,
    pub editor: &'a dyn ScenarioEditor,
    pub options: &'a UpdateOptions,
    pub parsed: &'a ParsedScenario,
    pub valid: ValidScenario,
    pub settings: RecordOptions,
    pub was_scrubbed: bool,
}
