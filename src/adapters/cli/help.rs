//! The parts of `--help` that belong to no one flag. Everyday flags have no heading, and so come first.

pub const WORKFLOW: &str = "Workflow steps";
pub const RECORDING: &str = "Recording";
pub const SECRETS: &str = "Secrets";
pub const FINE_TUNING: &str = "Fine-tuning a recording";
pub const REPORTS: &str = "Reports";
pub const ISOLATION: &str = "Isolation";
pub const SESSIONS: &str = "Sessions";

pub const OVERVIEW: &str = "\
Example:
  cli-replay record ./deploy.sh
  cli-replay test
  cli-replay faults --save

Exit codes:
  0  Success
  1  A failed test, or bad usage
  2  record: the command failed or was interrupted
  3  record: nothing was written
  4  record: the recording does not replay
  N  exec: the command's own code, or 124 after --timeout

Environment:
  CLI_REPLAY_TRACE=1    Each call prints which step took it
  CLI_REPLAY_COLOR=1|0  Colour on or off; it overrides NO_COLOR";
