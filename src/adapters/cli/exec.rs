//! `exec`: runs one test, and delivers its report.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::address::{Address, new_session_id};
use super::args::ExecArgs;
use super::options::exec_options;
use super::record::announce_recording;
use super::results_flag::AwaitedVerdict;
use super::run::dry_run;
use super::wiring::{DEFAULT_FORMAT, Program, installer, own_executable};
use crate::adapters::console::{Terminal, stderr_style, to_stderr, to_stdout};
use crate::adapters::results::is_results_database;
use crate::app::exec::{self, Execution, RecordMode, exit_code};
use crate::app::services::Services;
use crate::app::start::StartOptions;
use crate::domain::replay::Verdict;
use crate::domain::system::{AdapterError, SUCCESS};
use crate::ports::{Console, Style};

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
        verdict.fault = Some(error.to_string());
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

fn require_no_results(report_file: &Path) -> Result<()> {
    ensure!(
        !is_results_database(report_file),
        "--report-file would overwrite the results in {}",
        report_file.display()
    );
    Ok(())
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
        preview(services, options.mode, &options.replay.start)?;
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
    }
    let Some(path) = &args.report_file else {
        return Ok(());
    };
    let format = args.format.as_deref().unwrap_or(program.format_of(path));
    let report = program
        .reporter(format)?
        .report(verdict, Style::default())?;
    write_report(path, &report)
}

/// Makes the file's folder if it is missing.
pub fn write_report(path: &Path, report: &str) -> Result<()> {
    require_no_results(path)?;
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| fs::write(path, report))
        .with_context(|| format!("cannot write the report {}", path.display()))
}
