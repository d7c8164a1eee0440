//! The flags that `record` and `exec` share, and the options that they resolve to.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use clap::Args;

use super::help;
use super::options::{InstallFlags, keyword, seal_mode};
use super::results_flag::ResultsFlag;
use crate::adapters::programs::search_path::bare_name;
use crate::app::exec::RecordMode;
use crate::app::record::options::RecordOptions;
use crate::domain::conversation::check_ignored_path;
use crate::domain::scenario::{Order, RecordingSettings, commands};
use crate::domain::text::{Bytes, Glob};

#[derive(Args)]
pub struct RecordingFlags {
    /// Record this command, '@remote' or '*', or exclude '!NAME'; repeatable [default: '*' and sleep]
    #[arg(short, long = "command", value_name = "NAME", value_delimiter = ',', help_heading = help::RECORDING)]
    pub commands: Vec<String>,
    /// Store the command's own output, so that the test checks it
    #[arg(long, help_heading = help::RECORDING)]
    pub expect_output: bool,
    /// Store this variable in the test, even if no replay needs it; repeatable
    #[arg(long, value_name = "NAME", help_heading = help::RECORDING)]
    pub env: Vec<String>,
    /// Store the calls that start with these words as stubs, which answer at any time; repeatable
    #[arg(long = "stub", value_name = "WORDS", help_heading = help::RECORDING)]
    pub stubs: Vec<String>,
    /// Store a short stand-in for the output of the calls that start with these words; repeatable
    #[arg(long, value_name = "WORDS", help_heading = help::RECORDING)]
    pub omit: Vec<String>,
    /// The order that replay demands [default: strict]
    #[arg(long, value_parser = keyword::<Order>(), help_heading = help::RECORDING)]
    pub order: Option<Order>,
    /// Store a run that made no calls
    #[arg(long, help_heading = help::RECORDING)]
    pub allow_empty: bool,
    /// Do not replay the recording to find out what it needs
    #[arg(long, conflicts_with = "check", help_heading = help::RECORDING)]
    pub no_check: bool,
    /// Record prompts and answers at the terminal
    #[arg(long, help_heading = help::RECORDING)]
    pub pty: bool,
    /// Leave out the values of the variables with such names; repeatable
    #[arg(long, value_name = "GLOB", help_heading = help::SECRETS)]
    pub redact_env: Vec<Glob>,
    /// Leave out text that matches; repeatable
    #[arg(long, value_name = "REGEX", help_heading = help::SECRETS)]
    pub redact: Vec<String>,
    /// Leave out the values of this JSON field, at any depth; repeatable
    #[arg(long, value_name = "FIELD", help_heading = help::SECRETS)]
    pub redact_json: Vec<String>,
    /// Store the values that match, although they look like secrets; repeatable
    #[arg(long, value_name = "REGEX", help_heading = help::SECRETS)]
    pub keep: Vec<String>,
    /// Leave out only what the --redact flags name
    #[arg(long, help_heading = help::SECRETS)]
    pub no_default_redaction: bool,
    /// The scenario's name [default: that of its file]
    #[arg(short, long, help_heading = help::FINE_TUNING)]
    pub name: Option<String>,
    /// The scenario's description
    #[arg(short, long, value_name = "TEXT", help_heading = help::FINE_TUNING)]
    pub description: Option<String>,
    /// Check the recording although the earlier one was made with --no-check
    #[arg(long, help_heading = help::FINE_TUNING)]
    pub check: bool,
    /// Also store these files when a call changes them; repeatable
    #[arg(long, value_name = "GLOB", conflicts_with = "no_files", help_heading = help::FINE_TUNING)]
    pub capture_files: Vec<Glob>,
    /// Store no files that calls write
    #[arg(long, help_heading = help::FINE_TUNING)]
    pub no_files: bool,
    /// Do not check the files that a call is given to read
    #[arg(long, help_heading = help::FINE_TUNING)]
    pub no_input_files: bool,
    /// Also check the variables with such names; repeatable
    #[arg(long, value_name = "GLOB", help_heading = help::FINE_TUNING)]
    pub watch_env: Vec<Glob>,
    /// Let text that matches differ between runs; repeatable
    #[arg(long, value_name = "REGEX", conflicts_with = "exact", help_heading = help::FINE_TUNING)]
    pub vary: Vec<String>,
    /// Keep temporary paths, folders and timestamps as they are
    #[arg(long, help_heading = help::FINE_TUNING)]
    pub exact: bool,
    /// Keep the pauses in the output
    #[arg(long, help_heading = help::FINE_TUNING)]
    pub timing: bool,
    /// Let this field of a JSON message differ, appear or vanish; repeatable
    #[arg(long, value_name = "PATH", value_parser = ignored_path, help_heading = help::FINE_TUNING)]
    pub ignore_json: Vec<String>,
}

fn ignored_path(path: &str) -> Result<String, String> {
    check_ignored_path(path).map(|()| path.into())
}

pub fn record_options(
    flags: &RecordingFlags,
    install: &InstallFlags,
    results: &ResultsFlag,
) -> Result<RecordOptions> {
    let mut names = BTreeSet::new();
    for name in &flags.commands {
        commands::check_entry(name).context("--command")?;
        names.insert(bare_name(name.as_ref()));
    }
    let settings = RecordingSettings {
        commands: Some(Vec::from_iter(names)),
        redact_json: flags.redact_json.clone(),
        no_default_redaction: flags.no_default_redaction,
        keep: flags.keep.clone(),
        capture_files: flags.capture_files.clone(),
        no_files: flags.no_files,
        no_input_files: flags.no_input_files,
        watch_env: flags.watch_env.clone(),
        vary: flags.vary.clone(),
        exact: flags.exact,
        timing: flags.timing,
        ignore_json: flags.ignore_json.clone(),
        pty: flags.pty,
        stubs: flags.stubs.clone(),
        allow_empty: flags.allow_empty,
        seal: seal_mode(install.seal)?,
        check: (flags.check || flags.no_check).then_some(flags.check),
        env: flags.env.clone(),
        omit: flags.omit.clone(),
        expect_output: flags.expect_output,
        redact_patterns: flags.redact.len(),
    };
    Ok(RecordOptions {
        name: flags.name.clone(),
        description: flags.description.clone(),
        order: flags.order,
        settings,
        redact_env: flags.redact_env.clone(),
        redact: flags.redact.clone(),
        dirs: install.dirs.clone(),
        results: results.database().map(Bytes::from_os),
        ..RecordOptions::default()
    })
}

#[derive(Args)]
pub struct RecordWhen {
    /// When to record instead of replaying [default: none] [env: CLI_REPLAY_RECORD]
    #[arg(long = "record", value_name = "WHEN", value_parser = keyword::<RecordMode>(), help_heading = help::RECORDING)]
    pub mode: Option<RecordMode>,
    #[command(flatten)]
    pub flags: RecordingFlags,
}
