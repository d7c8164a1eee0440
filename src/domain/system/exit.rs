//! How a process ends, and every exit code that the tool itself chooses.

use serde::{Deserialize, Serialize};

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
