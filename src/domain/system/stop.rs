//! When `exec` ends its command instead of waiting for it.

use std::fmt;

use super::exit::{FAILURE, TIMED_OUT};
use crate::domain::text::GoDuration;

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
