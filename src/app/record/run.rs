//! Runs a command for real and stores its calls as a scenario.

use std::ffi::OsString;

use super::again::take_up_settings;
use super::call::record_call;
use super::check::Check;
use super::options::{RecordOptions, ScriptOrTool};
use super::outcome::Recorded;
use super::recorder::{Ran, RecordError, RecordingRun};
use super::tools::default_commands;
use crate::app::run::{Intercepted, PlanError, Purpose, RunOptions, StepSource, with_plan};
use crate::app::services::Services;
use crate::app::session::start::StartOptions;
use crate::domain::scenario::{Meta, Run, SHELL, StepReference, commands};
use crate::domain::seal::worth_storing;
use crate::domain::system::StopRules;
use crate::domain::text::Bytes;
use crate::ports::{ScriptInput, ScriptOutput};

/// Records a workflow's step. It starts from its repository, wherever the person stands.
pub fn record_step(
    services: &Services,
    reference: &StepReference,
    asked: &RecordOptions,
    start: &StartOptions,
) -> Result<Recorded, RecordError> {
    let source = StepSource::open(services, reference)?;
    let command = source.command(&asked.with)?;
    let mut there = services.clone();
    there.places.workdir = vec![Bytes::from_os(&source.repository)];
    let mut options = asked.clone();
    options.workflow = Some(reference.clone());
    // Many steps only work out their outputs.
    options.settings.allow_empty = true;
    // The recorder looks for secrets in the files that a command line names.
    let argv = [command.program().into(), source.file.into()];
    record(&there, &argv, &options, start)
}

/// `start` is for the replays of a check, and bounds the commands that may be recorded.
pub fn record(
    services: &Services,
    argv: &[OsString],
    asked: &RecordOptions,
    start: &StartOptions,
) -> Result<Recorded, RecordError> {
    let started = services.programs.bare_name(&argv[0]);
    let mut options = take_up_settings(services, asked, &started)?;
    if options.commands().is_empty() && options.mode == ScriptOrTool::Either {
        let allowlist = start.allowlist(&Meta::default());
        let command = if options.workflow.is_some() {
            SHELL.as_ref()
        } else {
            &*argv[0]
        };
        options.settings.commands = Some(default_commands(services, command, &allowlist));
    }
    let is_script = !options.commands().is_empty();
    let (mut check, mut warnings) = (None, Vec::new());
    let is_wanted = options.settings.check;
    // A bad option is refused before the project is copied.
    options.rules(options.meta(&services.file)?, services.environment)?;
    if is_script && is_wanted != Some(false) {
        match Check::prepare(services, start, options.is_unconfined) {
            Ok(prepared) => check = Some(prepared),
            Err(reason) if is_wanted.is_none() || matches!(reason, PlanError::NoBarrier(_)) => {
                warnings.push(format!("the check was skipped: {reason}"));
            }
            Err(error) => return Err(error.into()),
        }
    }
    if !is_script && asked.settings.check == Some(true) {
        warnings.push(
            "a command that is recorded directly makes no test, so there is nothing to check"
                .into(),
        );
    }
    let mut recorder = RecordingRun::prepare(services, argv, options, start)?;
    recorder.warnings = warnings;
    let ran = if is_script {
        run_script(services, &mut recorder, &started)?
    } else {
        run_tool(services, &recorder, &started)?
    };
    Ok(recorder.save(services, ran, check.as_ref()))
}

/// The command is itself the one step.
fn run_tool(services: &Services, recorder: &RecordingRun, name: &str) -> Result<Ran, RecordError> {
    let Services {
        files, environment, ..
    } = *services;
    commands::check_name(name.as_bytes())?;
    recorder.allowlist.check(name)?;
    let recording = recorder.begin(services, false)?;
    let ended = record_call(recording.direct(), files, environment, name, &recorder.argv)?;
    Ok(Ran {
        recording,
        ended,
        sealed: false,
    })
}

fn run_script(
    services: &Services,
    recorder: &mut RecordingRun,
    started: &str,
) -> Result<Ran, RecordError> {
    let tools = recorder.choose_tools(services, Some(started))?;
    let options = RunOptions {
        purpose: Purpose::Recording,
        command: Some(recorder.argv.clone()),
        start: StartOptions {
            seal: recorder.options.settings.seal,
            dirs: recorder.options.dirs.clone(),
            ..StartOptions::default()
        },
        // The runner gives a step no input.
        input: recorder
            .options
            .workflow
            .is_none()
            .then_some(ScriptInput::Kept),
        stop: StopRules {
            fail_fast: false,
            timeout: recorder.options.timeout,
        },
        output: if recorder.options.settings.expect_output {
            ScriptOutput::Shown
        } else {
            ScriptOutput::Ours
        },
        ..RunOptions::default()
    };
    let meta = recorder.meta.clone();
    let run = Run {
        workflow: recorder.options.workflow.clone(),
        with: recorder.options.with.clone(),
        cwd: recorder
            .options
            .workflow
            .as_ref()
            .and(services.places.workdir.last().cloned()),
        ..Run::default()
    };
    with_plan(services, &options, &meta, Some(&run), |services, plan| {
        let (recording, inside) = recorder.intercept(services, &tools)?;
        let intercepted = Intercepted {
            meta: &meta,
            commands: &tools.all,
            named: &tools.named,
            awaited: &tools.missing,
            only_command: None,
            inside,
        };
        let mut ended = plan.run(services, intercepted)?;
        if let Some(stop) = ended.stopped {
            recorder.warnings.push(stop.to_string());
            ended
                .interrupted_at
                .get_or_insert(services.recordings.now());
        }
        recorder.meta.installed = worth_storing(ended.seal.looks.clone());
        recorder.warnings.extend(plan.warnings(&ended));
        let warnings = tools.settle(services, &mut recorder.meta, ended.seal.activity.as_ref());
        recorder.warnings.extend(warnings);
        Ok(Ran {
            recording,
            ended,
            sealed: plan.start.is_sealed,
        })
    })
}
