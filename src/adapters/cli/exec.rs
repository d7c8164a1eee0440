//! `exec`: replays or records around one command, and delivers the report.

use crate::app::exec;
use std::ffi::{OsStr, OsString};
use std::fs;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use super::args::{Exec, Format, RecordMode};
use super::record::{self, command_names};
use super::run::dry_run;
use super::wiring::{
    Address, from_environment, new_session_id, own_program, reporter, stderr_palette,
};
use crate::adapters::console::{Terminal, to_stderr, to_stdout};
use crate::adapters::environment::ProcessEnvironment;
use crate::adapters::process::NotStarted;
use crate::adapters::reporters::Palette;
use crate::adapters::search_path::bare_name;
use crate::app::exec::exit_code;
use crate::app::run::Launcher;
use crate::domain::replay::{ChildResult, Verdict};
use crate::domain::system::{FAILURE, SUCCESS};
use crate::ports::Console;

pub fn exec(options: &Exec) -> Result<i32> {
    let same = |a, b| fs::canonicalize(a).is_ok_and(|a| fs::canonicalize(b).is_ok_and(|b| a == b));
    ensure!(
        !options
            .report_file
            .as_ref()
            .is_some_and(|report| same(report, &options.scenario)),
        "--report-file would overwrite the scenario"
    );
    let (verdict, is_announced) = match attempt(options) {
        Ok(Some(outcome)) => outcome,
        Ok(None) => return Ok(SUCCESS),
        // A report is still owed, or an earlier one that passed would stand.
        Err(error) => {
            let mut verdict = Verdict::of_fault(
                &options.scenario.display().to_string(),
                &format!("{error:#}"),
            );
            verdict.child = error
                .downcast_ref()
                .map(|refusal: &NotStarted| ChildResult {
                    exit: refusal.code,
                    expected: SUCCESS,
                });
            if options.report_file.is_some()
                || options.format.is_none_or(|format| format == Format::Text)
            {
                Terminal.note(&format!("{error:#}"));
            }
            (verdict, true)
        }
    };
    let delivered = deliver(options, &verdict, is_announced)
        .inspect_err(|error| Terminal.note(&format!("{error:#}")));
    let child_exit = verdict.child.map_or(FAILURE, |child| child.exit);
    Ok(exit_code(
        verdict.passed() && delivered.is_ok(),
        child_exit,
        options.expect_exit.map(i32::from),
    ))
}

/// The verdict, and whether the person has already been told it. A dry run has none.
fn attempt(options: &Exec) -> Result<Option<(Verdict, bool)>> {
    let parse = |word: &str| {
        RecordMode::from_str(word, false)
            .map_err(|_| format!("{word:?} is not one of: none, missing, all"))
    };
    let mode = options
        .record
        .map(Ok)
        .or_else(|| from_environment("CLI_REPLAY_RECORD", parse))
        .transpose()?;
    let is_missing = || match fs::metadata(&options.scenario) {
        Ok(file) => {
            file.is_file()
                && file.len() < 4096
                && fs::read(&options.scenario).is_ok_and(|text| text.trim_ascii().is_empty())
        }
        Err(error) => error.kind() == std::io::ErrorKind::NotFound,
    };
    let records =
        mode == Some(RecordMode::All) || (mode == Some(RecordMode::Missing) && is_missing());
    let expect_exit = options.expect_exit.map(i32::from);
    let address = Address::new(
        &options.scenario,
        new_session_id(),
        &options.replay.install.state,
    )?;
    address.with_launcher(&options.replay, own_program()?, |mut launcher| {
        launcher.rules.also_intercepted = command_names(&options.recording)?;
        if options.replay.dry_run {
            let lines = if records {
                vec![format!(
                    "Would run the command for real and record {}",
                    launcher.file
                )]
            } else {
                dry_run(&launcher)?
            };
            return to_stdout(lines.join("\n") + "\n").map(|()| None);
        }
        if records {
            let allowed = launcher.rules.allowed_commands.as_deref();
            let recorded = record::perform(
                &address,
                &options.argv,
                &options.recording,
                &options.replay.install,
                allowed,
            )?;
            return Ok(Some((
                recorded.verdict(&launcher.file, expect_exit.unwrap_or(SUCCESS)),
                true,
            )));
        }
        let (mut argv, command) = (options.argv.clone(), bare_name(&options.argv[0]));
        // A direct recording has the command itself under its bare name, and its path would run it for real.
        if argv[0] != *command && is_only_step(&launcher, &command, &argv[1..]) {
            ensure!(
                mode == Some(RecordMode::Missing),
                "{} would run for real, since a path is not intercepted; run it as {command}",
                argv[0].display()
            );
            argv[0] = command.clone().into();
        }
        let exec = exec::Exec {
            argv: &argv,
            command: &command,
            variables: address.variables(),
            expect_exit,
            allow_unexpected: options.allow_unexpected,
        };
        Ok(Some((exec.run(&launcher, &ProcessEnvironment)?, false)))
    })
}

fn is_only_step(launcher: &Launcher, command: &str, arguments: &[OsString]) -> bool {
    // Reading a large scenario twice would slow every run, and a pipe can be read only once.
    let is_small =
        fs::metadata(&launcher.file).is_ok_and(|file| file.is_file() && file.len() < 64 << 10);
    is_small
        && matches!(&launcher.source.read().scenario.steps[..], [only] if only.expectation.command() == command.as_bytes() && only.expectation.argv.len() == 1 + arguments.len())
}

fn deliver(options: &Exec, verdict: &Verdict, is_announced: bool) -> Result<()> {
    let on_stderr = options
        .format
        .filter(|_| options.report_file.is_none())
        .unwrap_or(Format::Text);
    if on_stderr != Format::Text || !is_announced {
        to_stderr(&reporter(on_stderr, stderr_palette()).report(verdict)?);
    }
    let Some(path) = &options.report_file else {
        return Ok(());
    };
    let format = options.format.unwrap_or(
        match path
            .extension()
            .and_then(OsStr::to_str)
            .map(str::to_lowercase)
            .as_deref()
        {
            Some("json") => Format::Json,
            Some("xml") => Format::Junit,
            _ => Format::Text,
        },
    );
    fs::write(path, reporter(format, Palette::PLAIN).report(verdict)?)
        .with_context(|| format!("cannot write the report {}", path.display()))
}
