//! A run and its verdicts, as they were last stored.

pub const UNFINISHED: &str = "was killed, or is still going on";

#[derive(Default)]
pub struct RunDescription {
    pub command: String,
    pub host: Option<String>,
    /// The number of the shard, and how many there are.
    pub shard: Option<(u32, u32)>,
    pub started: String,
    pub is_finished: bool,
    /// How many tests it planned, if it got that far.
    pub tests: Option<u32>,
    pub error: Option<String>,
    pub warnings: Vec<String>,
}

impl RunDescription {
    pub fn title(&self) -> String {
        let host = self.host.as_deref().unwrap_or("an unknown host");
        format!("`{}` on {host} at {}", self.command, self.started)
    }

    /// Whether this is a later copy of the same run.
    pub(super) fn follows(&self, other: &Self) -> bool {
        let stage = |run: &Self| (run.is_finished, run.tests, run.error.is_some());
        stage(self) > stage(other)
    }
}

/// `T` is what a report shows of the test.
pub struct StoredVerdict<T> {
    /// The id of its run.
    pub run: String,
    pub outcome: StoredOutcome,
    pub test: T,
}

/// These are in the order in which they can replace each other, so a failure is final.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StoredOutcome {
    Unfinished,
    /// The run ended before it started this test.
    Skipped,
    /// The test's runner did not want it judged.
    Withdrawn,
    Passed,
    Failed,
}
