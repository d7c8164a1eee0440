//! `--results`, for the commands that give verdicts.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::Args;

use super::help;
use crate::adapters::console::Terminal;
use crate::adapters::environment::{RESULTS_VARIABLE, now, setting};
use crate::adapters::results::StoredRun;
use crate::adapters::yaml::YamlText;
use crate::domain::replay::Verdict;
use crate::domain::report::{TestName, TestRecord};
use crate::ports::Console;

/// The commands that have the flag.
pub const STORING_COMMANDS: [&str; 4] = ["exec", "test", "session", "verify"];

/// This is stored in place of the message of a usage error, which may quote a secret.
pub const REFUSED_ARGUMENTS: &str = "its arguments were refused";

#[derive(Args, Clone, Default)]
pub struct ResultsFlag {
    /// Add each verdict and its calls to this SQLite database, for report [env: CLI_REPLAY_RESULTS]
    #[arg(long, value_name = "FILE", help_heading = help::REPORTS)]
    pub results: Option<PathBuf>,
}

impl ResultsFlag {
    pub fn database(&self) -> Option<PathBuf> {
        let from_environment = || setting(RESULTS_VARIABLE).map(PathBuf::from);
        let file = self.results.clone().or_else(from_environment)?;
        Some(path::absolute(&file).unwrap_or(file))
    }

    /// Notes the start of a command that judges one scenario, which has no file if it is inline.
    /// It must come before anything runs.
    pub fn begin(&self, command: &str, file: Option<&Path>) -> Result<AwaitedVerdict> {
        let Some(database) = self.database() else {
            return Ok(AwaitedVerdict::default());
        };
        let name = file.map_or(YamlText::NAME.into(), |file| file.display().to_string());
        Ok(AwaitedVerdict {
            run: Some(StoredRun::begin_single(&database, command, &name, file)?),
            name,
            file: file.map(|file| path::absolute(file).unwrap_or(file.into())),
            began: now(),
        })
    }

    /// Stores an error that ended a command and is in no verdict.
    pub fn store_error(&self, command: &str, error: impl Display) {
        if let Some(database) = self.database() {
            StoredRun::store_error(&database, command, &format!("{error:#}"));
        }
    }
}

/// What keeps a relative `CLI_REPLAY_RESULTS` the same file for a host that changes folder.
pub fn pinned_results() -> Option<(String, OsString)> {
    let file = setting(RESULTS_VARIABLE).filter(|file| Path::new(file).is_relative())?;
    Some((RESULTS_VARIABLE.into(), path::absolute(file).ok()?.into()))
}

/// Until it is finished, the database shows it as a failure. The default one stores nothing.
#[derive(Default)]
pub struct AwaitedVerdict {
    run: Option<StoredRun>,
    name: String,
    file: Option<PathBuf>,
    began: Duration,
}

impl AwaitedVerdict {
    /// Stores the verdict, or else fails it, so this must come before it is reported.
    /// A later call replaces what an earlier one stored.
    pub fn finish(&self, verdict: &mut Verdict) {
        let Some(run) = &self.run else { return };
        // The calls of a session that `verify` judges came before it.
        let times = verdict.calls.iter().filter_map(|call| call.record.at);
        let began = times
            .map(Duration::from_micros)
            .fold(self.began, Duration::min);
        let mut name = TestName::of_file(verdict.file.clone());
        // Only its own name tells one inline scenario from the next.
        if self.file.is_none() && !verdict.scenario.is_empty() && verdict.scenario != name.file {
            name.file = format!("{} {}", name.file, verdict.scenario);
        }
        let record = TestRecord::new(name, verdict, began, now().saturating_sub(began));
        if let Err(error) = run.end_single(self.file.as_deref(), &record) {
            Terminal.note(&format!("{error:#}"));
            verdict.error.get_or_insert(error.to_string());
        }
    }

    /// Stores this reason as the verdict.
    pub fn fail(&self, reason: impl Display) {
        self.finish(&mut Verdict::of_error(&self.name, format!("{reason:#}")));
    }

    /// Notes that there will be no verdict, and that this is no failure.
    pub fn withdraw(&self) -> Result<()> {
        self.run.as_ref().map_or(Ok(()), StoredRun::withdraw_single)
    }
}
