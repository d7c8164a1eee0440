//! What a person asks of an update, and why one may change nothing.

use std::ffi::OsString;

use super::trial::TrialError;
use crate::app::record_again::EarlierRules;
use crate::app::record_options::BadOption;
use crate::app::start::StartOptions;
use crate::app::validate::InvalidScenario;
use crate::domain::recording::ComposeError;
use crate::domain::system::{AdapterError, Stop};
use crate::domain::text::GoDuration;
use crate::domain::update::{RealCalls, ReviseError};

pub struct UpdateOptions {
    pub real_calls: RealCalls,
    pub writes: bool,
    /// This runs instead of `run`, and the expected output then stays as it is.
    pub command: Option<Vec<OsString>>,
    pub start: StartOptions,
    pub redact: Vec<String>,
    pub expect_exit: Option<i32>,
    pub timeout: Option<GoDuration>,
}

#[derive(Debug, thiserror::Error)]
pub enum UpdateError {
    #[error(transparent)]
    Invalid(#[from] InvalidScenario),
    #[error("it has no run, so give the command after --")]
    NoCommand,
    #[error(transparent)]
    Earlier(#[from] EarlierRules),
    #[error(transparent)]
    Option(#[from] BadOption),
    #[error(transparent)]
    Trial(#[from] TrialError),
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
