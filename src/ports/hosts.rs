//! A test runner that can run its test again.

use super::processes::ProcessRunner;
use crate::domain::scenario::NamedFolder;

/// Its `supervise` runs the test, whatever the command, and gives the exit code 0 if the test passes.
pub trait TestHost: ProcessRunner {
    /// Sets the test up once more, and gives its new folders. It is `None` if the runner has given up.
    fn begin_run(&self) -> Option<Vec<NamedFolder>>;
}
