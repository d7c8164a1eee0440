//! What makes a scenario a test: the command to run, what it must leave behind, and its branches.

use std::time::Duration;

use super::criteria::FileCriterion;
use super::exit_code::ExitCode;
use super::source::Origin;
use crate::domain::text::{Bytes, GoDuration};

pub const DEFAULT_TIMEOUT: GoDuration = GoDuration(Duration::from_secs(60));

/// `command` and `stdin` may hold variables and secrets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    pub command: Vec<Bytes>,
    /// It counts from the scenario's folder, which is also the default.
    pub cwd: Option<Bytes>,
    pub stdin: Bytes,
    pub timeout: Option<GoDuration>,
    pub isolate: bool,
    pub origin: Origin,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Expect {
    pub exit: ExitCode,
    pub stdout: Option<Bytes>,
    pub stderr: Option<Bytes>,
    pub files: Vec<FileCriterion>,
    pub origin: Origin,
}
