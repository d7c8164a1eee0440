//! The flags of `session`, and the options that they resolve to.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use crate::adapters::cli::options::{ReplayFlags, record_mode, start_options};
use crate::adapters::cli::recording_flags::{RecordWhen, record_options};
use crate::adapters::cli::results_flag::ResultsFlag;
use crate::adapters::cli::wiring::Program;
use crate::app::runner_session::RunnerSessionOptions;

#[derive(Args)]
pub struct SessionArgs {
    /// The scenario file, or - for one that is the first line of stdin, as JSON
    pub scenario: PathBuf,
    /// Do not fail for calls that no step takes
    #[arg(long)]
    pub allow_unexpected: bool,
    #[command(flatten)]
    pub replay: ReplayFlags,
    #[command(flatten)]
    pub record: RecordWhen,
    #[command(flatten)]
    pub results: ResultsFlag,
}

impl SessionArgs {
    /// The scenario's file, unless it is given inline.
    pub fn file(&self) -> Option<&Path> {
        Some(self.scenario.as_path()).filter(|file| *file != Path::new("-"))
    }

    pub fn options(&self, program: &Program) -> Result<RunnerSessionOptions> {
        let flags = &self.record.flags;
        for (name, is_given) in [
            ("--no-check", flags.no_check),
            ("--env", !flags.env.is_empty()),
            ("--expect-output", flags.expect_output),
        ] {
            ensure!(
                !is_given,
                "{name} needs a command to run, and a session has none; use record"
            );
        }
        let recording = record_options(flags, &self.replay.install, &self.results)?;
        let mut start = start_options(program, &self.replay)?;
        start.also_intercepted = recording.commands().into();
        Ok(RunnerSessionOptions {
            start,
            mode: record_mode(self.record.mode)?,
            recording,
            allow_unexpected: self.allow_unexpected,
            can_seal: false,
        })
    }
}
