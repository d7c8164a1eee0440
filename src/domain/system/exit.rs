//! How a command ends: the exit codes, and the rules by which we stop it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::domain::text::GoDuration;

pub const SUCCESS: i32 = 0;
/// Verification failed, a call was unexpected, or the usage, scenario or state is bad.
pub const FAILURE: i32 = 1;
/// `record`: the command failed or was interrupted. A scenario was still written.
pub const RECORDED_COMMAND_FAILED: i32 = 2;
/// `record`: no scenario was written.
pub const NOTHING_RECORDED: i32 = 3;
/// `record --check`: the recording does not replay.
pub const DOES_NOT_REPLAY: i32 = 4;
/// `exec`: the command was ended by `--timeout`.
pub const TIMED_OUT: i32 = 124;
pub const NOT_EXECUTABLE: i32 = 126;
pub const NOT_FOUND: i32 = 127;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

impl Exit {
    /// As a shell reports it.
    pub fn code(self) -> i32 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => 128 + signal,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct StopRules {
    pub fail_fast: bool,
    pub timeout: Option<GoDuration>,
}

/// Why the command was ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    UnexpectedCall,
    TimedOut(GoDuration),
    /// The run of many tests, of which this is one, was interrupted.
    Interrupted,
}

impl Stop {
    pub fn exit_code(self) -> i32 {
        match self {
            Self::UnexpectedCall | Self::Interrupted => FAILURE,
            Self::TimedOut(_) => TIMED_OUT,
        }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::UnexpectedCall => out.write_str("--fail-fast ended the command"),
            Self::Interrupted => out.write_str("the command was interrupted"),
            Self::TimedOut(limit) => write!(out, "the command timed out after {limit}"),
        }
    }
}
