//! The flags that `record` and `exec` share, and the options that they resolve to.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use clap::Args;

use super::args::{InstallFlags, keyword};
use super::options::seal_mode;
use super::results_flag::ResultsFlag;
use crate::adapters::search_path::bare_name;
use crate::app::record_options::RecordOptions;
use crate::domain::conversation::check_ignored_path;
use crate::domain::scenario::{Order, commands};
use crate::domain::text::{Bytes, Glob};

#[derive(Args)]
pub struct RecordingFlags {
    /// Intercept this command; repeatable. '@remote' means the well-known tools that reach other machines, '*' means all but the standard utilities, and '!NAME' excludes one [default: record COMMAND itself]
    #[arg(short, long = "command", value_name = "NAME", value_delimiter = ',')]
    pub commands: Vec<String>,
    /// The scenario's name [default: that of its file]
    #[arg(short, long)]
    pub name: Option<String>,
    /// The scenario's description
    #[arg(short, long, value_name = "TEXT")]
    pub description: Option<String>,
    /// The order that replay demands [default: strict]
    #[arg(long, value_parser = keyword::<Order>())]
    pub order: Option<Order>,
    /// Replay the recording in a copy of the working folder, learn what varies, and fail if it does not replay
    #[arg(long)]
    pub check: bool,
    /// Store the command's own output, so that the test checks it
    #[arg(long)]
    pub expect_output: bool,
    /// Leave out the values of the variables with such names; repeatable
    #[arg(long, value_name = "GLOB")]
    pub redact_env: Vec<Glob>,
    /// Leave out text that matches; repeatable
    #[arg(long, value_name = "REGEX")]
    pub redact: Vec<String>,
    /// Leave out the values of this JSON field, at any depth; repeatable
    #[arg(long, value_name = "FIELD")]
    pub redact_json: Vec<String>,
    /// Do not look for well-known credentials, nor for the values of variables named like secrets
    #[arg(long)]
    pub no_default_redaction: bool,
    /// Also capture the files that match, when a call creates or changes them; repeatable
    #[arg(long, value_name = "GLOB", conflicts_with = "no_files")]
    pub capture_files: Vec<Glob>,
    /// Capture no files
    #[arg(long)]
    pub no_files: bool,
    /// Do not check the files that a call is given to read
    #[arg(long)]
    pub no_input_files: bool,
    /// Also check the variables with such names; repeatable
    #[arg(long, value_name = "GLOB")]
    pub watch_env: Vec<Glob>,
    /// Treat text that matches as a value that differs between runs; repeatable
    #[arg(long, value_name = "REGEX", conflicts_with = "exact")]
    pub vary: Vec<String>,
    /// Keep temporary paths, folders and timestamps as they are
    #[arg(long)]
    pub exact: bool,
    /// Keep the pauses in the output
    #[arg(long)]
    pub timing: bool,
    /// Let this field of a JSON message differ, appear or vanish, as in params.clientInfo.name; repeatable
    #[arg(long, value_name = "PATH", value_parser = ignored_path)]
    pub ignore_json: Vec<String>,
    /// Give each tool that is called at a terminal one of its own, and record its prompts and answers
    #[arg(long)]
    pub pty: bool,
    /// Store the calls that start with these words as stubs, which answer at any time; repeatable
    #[arg(long = "stub", value_name = "WORDS")]
    pub stubs: Vec<String>,
    /// Store a run that made no calls
    #[arg(long)]
    pub allow_empty: bool,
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
    Ok(RecordOptions {
        name: flags.name.clone(),
        description: flags.description.clone(),
        order: flags.order,
        commands: Vec::from_iter(names),
        redact_env: flags.redact_env.clone(),
        redact: flags.redact.clone(),
        redact_json: flags.redact_json.clone(),
        no_default_redaction: flags.no_default_redaction,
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
        dirs: install.dirs.clone(),
        results: results.database().map(Bytes::from_os),
        check: flags.check,
        expect_output: flags.expect_output,
        ..RecordOptions::default()
    })
}
