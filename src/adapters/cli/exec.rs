//! `exec`: runs one test, and delivers its report.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use super::address::{Address, new_session_id};
use super::help;
use super::job_log::JobLog;
use super::options::{
    InPlace, ReplayFlags, Unconfined, parse_exit_code, parse_timeout, record_mode, start_options,
};
use super::record::announce_recording;
use super::recording_flags::{RecordWhen, record_options};
use super::report_flags::{require_no_results, write_report};
use super::results_flag::{AwaitedVerdict, ResultsFlag};
use super::run::dry_run;
use super::wiring::{DEFAULT_FORMAT, Program, installer, own_executable};
use crate::adapters::console::{Terminal, stderr_style, to_stderr, to_stdout};
use crate::adapters::reporters::accepting_line;
use crate::app::exec::{self, ExecOptions, Execution, RecordMode, exit_code};
use crate::app::replay::ReplayOptions;
use crate::app::run::{IsolationFlags, Purpose, RunOptions};
use crate::app::services::Services;
use crate::app::session::start::StartOptions;
use crate::domain::replay::Verdict;
use crate::domain::system::{AdapterError, SUCCESS, StopRules};
use crate::domain::text::{Bytes, GoDuration, command_line};
use crate::ports::{Console, ScriptInput, ScriptOutput, Style};

pub fn exec(program: &Program, args: &ExecArgs) -> Result<i32> {
    if let Some(report) = &args.report_file {
        ensure!(
            !is_same_file(report, &args.scenario),
            "--report-file would overwrite the scenario"
        );
        require_no_results(report)?;
        if !args.replay.dry_run {
            discard_old_report(report);
        }
    }
    // A real run may have secrets to mask, and a report on stderr must stay whole.
    let is_replay = record_mode(args.record.mode).is_ok_and(|mode| mode == RecordMode::None);
    let has_text_on_stderr = args.format.is_none() || args.report_file.is_some();
    let _log = (is_replay && has_text_on_stderr).then(JobLog::begin);
    let mut awaited = AwaitedVerdict::default();
    let execution = match run_or_preview(program, args, &mut awaited) {
        Ok(Some(execution)) => execution,
        Ok(None) => return Ok(SUCCESS),
        Err(error) => Execution::Refused(AdapterError::from(error).into()),
    };

    // A report in another format takes stderr for itself, unless it has a file to go to.
    let stderr_format = match (&args.format, &args.report_file) {
        (Some(format), None) => format,
        _ => DEFAULT_FORMAT,
    };
    let is_for_people = stderr_format.eq_ignore_ascii_case(DEFAULT_FORMAT);
    match &execution {
        Execution::Recorded(recorded) => announce_recording(recorded, &args.scenario),
        Execution::Refused(error) if is_for_people => Terminal.note(&error.to_string()),
        _ => {}
    }
    let reports_on_stderr = !is_for_people || matches!(execution, Execution::Replayed(_));
    let expect_exit = args.expect_exit;
    let mut verdict = execution.into_verdict(&args.scenario.display().to_string(), expect_exit);
    awaited.finish(&mut verdict);

    if let Err(error) = deliver(
        program,
        args,
        &verdict,
        reports_on_stderr.then_some(stderr_format),
    ) {
        Terminal.note(&format!("{error:#}"));
        verdict.error = Some(error.to_string());
        awaited.finish(&mut verdict);
    }
    Ok(exit_code(&verdict, expect_exit))
}

/// If this run is killed, the verdict of an earlier one must not pass for its own.
fn discard_old_report(path: &Path) {
    if fs::symlink_metadata(path).is_ok_and(|found| found.is_file() && found.len() > 0) {
        // A file that cannot be removed may still be written at the end.
        let _ = fs::remove_file(path);
    }
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    match (fs::canonicalize(a), fs::canonicalize(b)) {
        (Ok(a), Ok(b)) => a == b,
        _ => false,
    }
}

/// A dry run has no outcome.
fn run_or_preview(
    program: &Program,
    args: &ExecArgs,
    awaited: &mut AwaitedVerdict,
) -> Result<Option<Execution>> {
    if !args.replay.dry_run {
        *awaited = args.results.begin("exec", Some(&args.scenario))?;
    }
    let options = exec_options(program, args)?;
    let install = &args.replay.install;
    let address = Address::new(
        &args.scenario,
        new_session_id(),
        install.state.state_dir.as_deref(),
    )?;
    let installer = installer(install.installer, own_executable(true)?)?;
    program.with_services(&address, &*installer, |services| {
        if !args.replay.dry_run {
            return Ok(Some(exec::exec(services, &options)));
        }
        if options.mode.records(services.source) {
            options.check_for_recording()?;
        }
        preview(services, options.mode, &options.replay.run.start)?;
        Ok(None)
    })
}

pub fn preview(services: &Services, mode: RecordMode, start: &StartOptions) -> Result<()> {
    if mode.records(services.source) {
        let file = &services.file;
        to_stdout(format!(
            "Would run the command for real and record {file}\n"
        ))
    } else {
        to_stdout(dry_run(services, start)?.join("\n") + "\n")
    }
}

fn deliver(
    program: &Program,
    args: &ExecArgs,
    verdict: &Verdict,
    stderr_format: Option<&str>,
) -> Result<()> {
    if let Some(format) = stderr_format {
        to_stderr(&program.reporter(format)?.report(verdict, stderr_style())?);
        if format.eq_ignore_ascii_case(DEFAULT_FORMAT) && verdict.is_out_of_date() {
            let file = command_line(&[Bytes::from_os(&args.scenario)]);
            // The command is not repeated, since it may hold a secret.
            let command = if args.argv.is_empty() {
                ""
            } else {
                " -- COMMAND"
            };
            to_stderr(&accepting_line(&format!(
                "cli-replay update {file}{command}"
            )));
        }
    }
    let Some(path) = &args.report_file else {
        return Ok(());
    };
    let format = args.format.as_deref().unwrap_or(program.format_of(path));
    let report = program
        .reporter(format)?
        .report(verdict, Style::default())?;
    write_report(path, report.as_bytes())
}

pub fn exec_options(program: &Program, args: &ExecArgs) -> Result<ExecOptions> {
    let mode = record_mode(args.record.mode)?;
    let mut start = start_options(program, &args.replay)?;
    let mut recording = record_options(&args.record.flags, &args.replay.install, &args.results)?;
    recording.is_unconfined = args.barrier.unconfined;
    // Only its check would run in a copy.
    let is_in_place = !args.argv.is_empty() && mode == RecordMode::None;
    ensure!(
        !(is_in_place && args.barrier.unconfined),
        "--unconfined is for a run in a copy, and a command after -- runs in place"
    );
    start.also_intercepted = recording.commands().into();
    let stop = StopRules {
        fail_fast: args.fail_fast,
        timeout: args.timeout,
    };
    let mut run = RunOptions {
        purpose: Purpose::Test,
        start,
        stop,
        isolation: IsolationFlags {
            is_off: args.in_place.no_isolate,
            is_unconfined: args.barrier.unconfined,
            keeps_failures: false,
        },
        output: ScriptOutput::Shown,
        ..RunOptions::default()
    };
    if !args.argv.is_empty() {
        run.purpose = Purpose::Command;
        run.command = Some(args.argv.clone());
        run.input = Some(ScriptInput::Ours);
        run.output = ScriptOutput::Ours;
    }
    Ok(ExecOptions {
        replay: ReplayOptions {
            run,
            expect_exit: args.expect_exit,
            allow_unexpected: args.allow_unexpected,
            ..ReplayOptions::default()
        },
        mode,
        recording,
    })
}

#[derive(Args)]
pub struct ExecArgs {
    /// The scenario file
    pub scenario: PathBuf,
    /// The command to run, after -- [default: the one in the scenario's run section, checked against its expect section]
    #[arg(last = true, value_name = "COMMAND")]
    pub argv: Vec<OsString>,
    /// The format of the report [default: by the report file's extension, else text]
    #[arg(long, ignore_case = true, help_heading = help::REPORTS)]
    pub format: Option<String>,
    /// Write the report to this file
    #[arg(long, value_name = "FILE", help_heading = help::REPORTS)]
    pub report_file: Option<PathBuf>,
    #[command(flatten)]
    pub results: ResultsFlag,
    /// Pass only if the command exits with this code
    #[arg(long, value_name = "N", value_parser = parse_exit_code, allow_negative_numbers = true)]
    pub expect_exit: Option<i32>,
    /// Do not fail for calls that no step takes
    #[arg(long)]
    pub allow_unexpected: bool,
    /// End the command at the first call that no step takes, and exit 1
    #[arg(long, conflicts_with = "allow_unexpected")]
    pub fail_fast: bool,
    /// End the command when it has run for this long, and exit 124
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout)]
    pub timeout: Option<GoDuration>,
    #[command(flatten)]
    pub in_place: InPlace,
    #[command(flatten)]
    pub barrier: Unconfined,
    #[command(flatten)]
    pub replay: ReplayFlags,
    #[command(flatten)]
    pub record: RecordWhen,
}
