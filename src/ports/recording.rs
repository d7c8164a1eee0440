//! Watching real calls, and storing the scenario that comes of them.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;

use super::processes::Ended;
use crate::domain::recording::{FixtureSink, RecordedCall, RunFacts, Spool, Watch};
use crate::domain::scenario::Scenario;

pub struct Recording {
    /// In the order in which they began.
    pub calls: Vec<RecordedCall>,
    pub spool: Box<dyn Spool>,
    pub ended: Ended,
    pub facts: RunFacts,
    /// Why a call could not be logged. The recording is then not the whole truth.
    pub fault: Option<String>,
}

pub trait CallRecorder {
    /// Fails only when the command could not be started.
    fn record(&self, argv: &[OsString], watch: &Watch) -> Result<Recording>;
}

/// A scenario file in the making. Dropping it leaves what was there before.
pub trait Draft: FixtureSink {
    /// Checks that the stored form reads back the same, then puts it in place and returns where.
    /// Unless `replace`, an existing file stays and the new one gets another name.
    fn publish(&mut self, scenario: &Scenario, replace: bool) -> Result<PathBuf>;
}
