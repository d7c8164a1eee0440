//! `record`: makes a recording, and tells the person how it went.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;

use super::address::{Address, new_session_id};
use super::help;
use super::options::{InstallFlags, Unconfined, default_start_options, parse_timeout};
use super::recording_flags::{RecordingFlags, record_options};
use super::results_flag::ResultsFlag;
use super::wiring::{Program, installer, own_executable};
use crate::adapters::console::{Terminal, stderr_style, to_stderr};
use crate::adapters::programs::search_path::bare_name;
use crate::adapters::reporters::{Palette, printed_lines, recording_summary, text_report};
use crate::app::record::options::ScriptOrTool;
use crate::app::record::outcome::{CheckFailure, Recorded};
use crate::app::record::run;
use crate::app::session::start::StartOptions;
use crate::domain::files::way_between;
use crate::domain::scenario::{StepReference, is_script_runner};
use crate::domain::system::SUCCESS;
use crate::domain::text::{Bytes, GoDuration};
use crate::domain::workflow::normalised;
use crate::ports::Console;

const TESTS: &str = "tests";

pub fn record(program: &Program, args: &RecordArgs) -> Result<i32> {
    let mut options = record_options(&args.recording, &args.install, &ResultsFlag::default())?;
    options.is_unconfined = args.barrier.unconfined;
    options.mode = if args.direct {
        ScriptOrTool::Tool
    } else {
        ScriptOrTool::Either
    };
    options.timeout = args.timeout;
    options.with = args.step.with.iter().cloned().collect();
    let output = match &args.output {
        Some(file) => file.clone(),
        None => default_output(args),
    };
    let folder = output.parent().unwrap_or(&output);
    fs::create_dir_all(folder)
        .with_context(|| format!("cannot make the folder {}", folder.display()))?;
    let start = StartOptions {
        dirs: options.dirs.clone(),
        ..default_start_options(program)?
    };
    let address = Address::new(
        &output,
        new_session_id(),
        args.install.state.state_dir.as_deref(),
    )?;
    let installer = installer(args.install.installer, own_executable(true)?)?;
    let recorded = program.with_services(&address, &*installer, |services| {
        let (Some(file), Some(step)) = (&args.step.workflow, &args.step.step) else {
            return anyhow::Ok(run::record(services, &args.argv, &options, &start)?);
        };
        let whole =
            dunce::canonicalize(file).with_context(|| format!("cannot read {}", file.display()))?;
        let reference = StepReference {
            file: way_between(&services.scenario_folder, &whole).unwrap_or(Bytes::from_os(&whole)),
            job: args.step.job.clone(),
            step: step.clone(),
        };
        Ok(run::record_step(services, &reference, &options, &start)?)
    })?;
    announce_recording(&recorded, &output);
    Ok(recorded.exit_code())
}

fn default_output(args: &RecordArgs) -> PathBuf {
    let name = match &args.step.step {
        Some(step) => name_of_step(args.step.job.as_deref(), step).into(),
        None => name_of_script(&args.argv),
    };
    Path::new(TESTS).join(name).with_added_extension("yaml")
}

fn name_of_step(job: Option<&str>, step: &str) -> String {
    let whole = format!("{} {step}", job.unwrap_or_default()).to_lowercase();
    let words = whole.split(|letter: char| !letter.is_alphanumeric());
    Vec::from_iter(words.filter(|word| !word.is_empty())).join("-")
}

fn name_of_script(argv: &[OsString]) -> OsString {
    let command = bare_name(&argv[0]);
    let is_file = |word: &&OsString| Path::new(word).is_file();
    let script = argv[1..]
        .iter()
        .find(is_file)
        .filter(|_| is_script_runner(&command));
    let name = Path::new(script.unwrap_or(&argv[0])).file_stem();
    name.unwrap_or_default().into()
}

pub fn announce_recording(recorded: &Recorded, file: &Path) {
    let code = recorded.ended.exit.code();
    if recorded.is_interrupted() {
        Terminal
            .note("interrupted; only the calls that finished are kept, and no file is replaced");
    } else if code != SUCCESS {
        Terminal.note(&format!("the command exited with code {code}"));
    }
    for warning in &recorded.warnings {
        Terminal.note(&format!("warning: {warning}"));
    }
    let saved = match &recorded.saved {
        Ok(saved) => saved,
        Err(error) => {
            return Terminal.note(&format!("{} was not written: {error}", file.display()));
        }
    };
    Terminal.note(&recording_summary(
        &saved.path,
        &saved.composition,
        &saved.fixtures,
        &saved.other_programs,
    ));
    if !recorded.uncalled.is_empty() {
        Terminal.note(&format!("{} got no call", recorded.uncalled.join(", ")));
    }
    if saved.path != file {
        Terminal.note(&format!("{} is as it was", file.display()));
    }
    match &saved.check {
        None => {}
        Some(Ok(())) if saved.composition.scenario.run.is_none() => {
            Terminal.note("checked: the recording replays");
        }
        Some(Ok(())) => Terminal.note("checked: the recording replays in a copy of the project"),
        Some(Err(failure)) => {
            if let CheckFailure::Replay(verdict) = failure {
                let palette = Palette {
                    colour: stderr_style().colour,
                };
                for line in printed_lines(verdict, palette) {
                    to_stderr(&format!("{line}\n"));
                }
                to_stderr(&text_report(verdict, palette));
            }
            Terminal.note(&failure.to_string());
        }
    }
}

#[derive(Args)]
pub struct RecordArgs {
    /// The command to run
    #[arg(
        required_unless_present = "workflow",
        trailing_var_arg = true,
        value_name = "COMMAND"
    )]
    pub argv: Vec<OsString>,
    /// The scenario file to write [default: tests/NAME.yaml, after the script]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// End the command after this long, and keep the calls so far beside the scenario
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout)]
    pub timeout: Option<GoDuration>,
    /// Record the command itself as one step, even if it is a script
    #[arg(long, conflicts_with = "commands")]
    pub direct: bool,
    #[command(flatten)]
    pub recording: RecordingFlags,
    #[command(flatten)]
    pub step: StepFlags,
    #[command(flatten)]
    pub barrier: Unconfined,
    #[command(flatten)]
    pub install: InstallFlags,
}

#[derive(Args)]
pub struct StepFlags {
    /// Record a step of this GitHub workflow or composite action, in the place of a command
    #[arg(long, value_name = "FILE", requires = "step", conflicts_with_all = ["argv", "direct"], help_heading = help::WORKFLOW)]
    workflow: Option<PathBuf>,
    /// The id of the step's job, if there are several
    #[arg(long, value_name = "ID", requires = "workflow", conflicts_with = "argv", help_heading = help::WORKFLOW)]
    job: Option<String>,
    /// The id or the name of the step
    #[arg(long, value_name = "NAME", requires = "workflow", conflicts_with = "argv", help_heading = help::WORKFLOW)]
    step: Option<String>,
    /// The value of one of the step's expressions; repeatable
    #[arg(long, value_name = "EXPRESSION=VALUE", requires = "workflow", conflicts_with = "argv", value_parser = parse_with, help_heading = help::WORKFLOW)]
    with: Vec<(String, Bytes)>,
}

/// An `=` in a quoted string or in an operator is part of the expression.
fn parse_with(text: &str) -> Result<(String, Bytes), &'static str> {
    let (mut is_quoted, mut at) = (false, 0);
    while let Some(letter) = text[at..].chars().next() {
        let rest = &text[at..];
        is_quoted ^= letter == '\'';
        let is_operator = ["==", "!=", "<=", ">="]
            .iter()
            .any(|it| rest.starts_with(it));
        if !is_quoted && !is_operator && letter == '=' {
            return Ok((normalised(&text[..at]), rest[1..].into()));
        }
        at += if is_operator { 2 } else { letter.len_utf8() };
    }
    Err("write EXPRESSION=VALUE")
}
