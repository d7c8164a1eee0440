//! The log and the summary of a GitHub Actions job. Anywhere else, nothing is written.

use std::fs::File;
use std::io::Write;
use std::path::{self, Path};

use crate::adapters::console::{Terminal, to_stderr};
use crate::adapters::environment::setting;
use crate::adapters::reporters::{annotations, step_summary};
use crate::domain::report::Suite;
use crate::ports::Console;

/// While it lives, the runner takes no line of the log for a command.
pub struct JobLog {
    /// A script cannot guess it, and so cannot start the commands again.
    token: Option<String>,
}

impl JobLog {
    pub fn begin() -> Self {
        let is_job = setting("GITHUB_ACTIONS").is_some_and(|value| value == "true");
        let token = is_job.then(|| uuid::Uuid::new_v4().to_string());
        if let Some(token) = &token {
            to_stderr(&format!("::stop-commands::{token}\n"));
        }
        Self { token }
    }

    pub fn end_with(self, suite: &Suite) {
        if self.token.is_none() {
            return;
        }
        if let Some(path) = setting("GITHUB_STEP_SUMMARY") {
            let file = File::options().append(true).create(true).open(path);
            if let Err(error) = file.and_then(|mut it| it.write_all(step_summary(suite).as_bytes()))
            {
                Terminal.note(&format!("warning: cannot write the job's summary: {error}"));
            }
        }
        drop(self);
        to_stderr(&annotations(suite, &in_workspace));
    }
}

impl Drop for JobLog {
    fn drop(&mut self) {
        if let Some(token) = &self.token {
            // A script's last line may lack its end.
            to_stderr(&format!("\n::{token}::\n"));
        }
    }
}

/// An annotation names its file from the top of the repository.
fn in_workspace(file: &str) -> String {
    let below = || {
        let whole = dunce::canonicalize(path::absolute(file).ok()?).ok()?;
        let workspace = dunce::canonicalize(setting("GITHUB_WORKSPACE")?).ok()?;
        whole.strip_prefix(workspace).ok().map(Path::to_path_buf)
    };
    below().map_or(file.into(), |path| path.to_string_lossy().into())
}
