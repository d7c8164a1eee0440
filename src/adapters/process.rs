//! Running scripts and real tools as children.

use std::cell::OnceCell;
use std::env;
use std::ffi::{OsStr, OsString};
use std::future::pending;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::Semaphore;

use super::alarm::Alarm;
use super::os::{Role, Supervisor};
use super::results::RESULTS_VARIABLE;
use super::script_streams::ScriptStreams;
use super::search_path::{SearchPath, is_path, locate};
use crate::domain::system::{Exit, NOT_EXECUTABLE, NOT_FOUND, Stop, exported_function};
use crate::domain::text::GoDuration;
use crate::ports::{Ended, Launch, NotStarted, ProcessRunner, RunError, SessionEnvironment};

pub fn runtime() -> Result<Runtime> {
    Builder::new_current_thread()
        .enable_all()
        .build()
        .context("cannot start the async runtime")
}

/// The time since the Unix epoch.
pub fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

pub fn not_started(command: &OsStr, error: &io::Error) -> NotStarted {
    let command = command.display();
    if error.kind() == ErrorKind::NotFound {
        NotStarted {
            code: NOT_FOUND,
            message: format!("{command}: command not found"),
        }
    } else {
        NotStarted {
            code: NOT_EXECUTABLE,
            message: format!("cannot run {command}: {error}"),
        }
    }
}

pub fn not_found(command: &OsStr) -> NotStarted {
    not_started(command, &ErrorKind::NotFound.into())
}

/// Tells a command that could not start from any other failure.
pub fn run_error(error: anyhow::Error) -> RunError {
    match error.downcast::<NotStarted>() {
        Ok(refusal) => refusal.into(),
        Err(other) => RunError::Adapter(other.into()),
    }
}

pub fn command_for(program: &Path, arguments: &[OsString], path: &SearchPath) -> Result<Command> {
    let mut command = Command::new(program);
    command.args(arguments).env("PATH", path.joined()?);
    Ok(command)
}

/// Runs a real tool with our own streams.
pub fn run_tool(command: Command, name: &OsStr) -> Result<Exit> {
    runtime()?.block_on(async {
        let mut supervisor = Supervisor::new(Role::Tool)?;
        let child = supervisor
            .spawn(command, name)
            .map_err(|error| not_started(name, &error))?;
        Ok(supervisor.wait(child, &|| ()).await?)
    })
}

pub struct Processes;

impl ProcessRunner for Processes {
    fn supervise(
        &self,
        argv: &[OsString],
        inside: &SessionEnvironment,
        launch: &Launch,
    ) -> Result<Ended, RunError> {
        let command = script_command(argv, inside, launch).map_err(run_error)?;
        run_script(command, &argv[0], inside, launch).map_err(run_error)
    }
}

/// The command of `exec` or `record`, set up to run inside its session.
pub fn script_command(
    argv: &[OsString],
    inside: &SessionEnvironment,
    launch: &Launch,
) -> Result<Command> {
    let path = SearchPath::inside(inside);
    let name = &argv[0];
    let program = match &launch.folder {
        Some(folder) if is_path(name) => locate(folder.join(name).as_os_str(), &path),
        _ => locate(name, &path),
    };
    let mut command = command_for(&program.ok_or_else(|| not_found(name))?, &argv[1..], &path)?;
    if let Some(folder) = &launch.folder {
        command.current_dir(folder);
    }
    // A script's own runs of cli-replay are not tests of this suite, and may be meant to fail.
    command.env_remove(RESULTS_VARIABLE);
    for (name, value) in &launch.variables {
        command.env(name, &*value.path());
    }
    apply_variables(&mut command, inside);
    Ok(command)
}

pub fn apply_variables(command: &mut Command, inside: &SessionEnvironment) {
    command.envs(inside.variables.iter().cloned());
    for name in variables_to_unset(inside) {
        command.env_remove(name);
    }
}

/// The variables of this process that a command inside the session must not have.
pub fn variables_to_unset(inside: &SessionEnvironment) -> Vec<String> {
    let mut unset = inside.unset_variables.clone();
    for variable in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        let function = exported_function(&variable);
        if inside
            .shadowing_functions
            .iter()
            .any(|name| function == Some(name))
        {
            unset.push(variable);
        }
    }
    unset
}

pub fn run_script(
    mut command: Command,
    name: &OsStr,
    inside: &SessionEnvironment,
    launch: &Launch,
) -> Result<Ended> {
    let stop = launch.stop;
    let mut alarm = None;
    if stop.fail_fast {
        alarm = Some(Alarm::set(&inside.intercepts).context("cannot set up --fail-fast")?);
    }
    let interrupted_at = OnceCell::new();
    let on_stop = || {
        interrupted_at.get_or_init(now);
    };
    let runtime = runtime()?;
    let ended = runtime.block_on(async {
        let mut supervisor = Supervisor::new(Role::Script)?;
        let streams = ScriptStreams::attach(&mut command, launch)?;
        let child = supervisor
            .spawn(command, name)
            .map_err(|error| not_started(name, &error))?;
        let ended = tokio::select! {
            biased;
            exit = supervisor.wait(child, &on_stop) => exit.map(Ended::with),
            reason = alarm_rung(alarm.as_ref()) => Ok(Ended::by(reason)),
            reason = cancelled() => Ok(Ended::by(reason)),
            reason = time_up(stop.timeout) => Ok(Ended::by(reason)),
        };
        let leftovers = supervisor.finish(&inside.intercepts);
        let mut ended = ended?;
        ended.streams = streams.finish().await?;
        ended.interrupted_at = interrupted_at.get().copied();
        if ended.stopped.is_none() {
            ended.leftovers = leftovers;
            // The script may have ended just after a background job's unexpected call.
            if alarm.as_ref().is_some_and(Alarm::has_rung) {
                ended.stopped = Some(Stop::UnexpectedCall);
            }
        }
        Ok(ended)
    });
    // The thread that feeds stdin may be waiting for input that never comes.
    runtime.shutdown_background();
    ended
}

async fn alarm_rung(alarm: Option<&Alarm>) -> Stop {
    let Some(alarm) = alarm else {
        return pending().await;
    };
    alarm.rung().await;
    Stop::UnexpectedCall
}

/// This has no permits, so a wait for one lasts until it is closed.
static UNTIL_CANCELLED: Semaphore = Semaphore::const_new(0);

/// Ends the script that this process runs, and any that it starts later.
pub fn cancel_scripts() {
    UNTIL_CANCELLED.close();
}

async fn cancelled() -> Stop {
    let _ = UNTIL_CANCELLED.acquire().await;
    Stop::Interrupted
}

async fn time_up(timeout: Option<GoDuration>) -> Stop {
    let Some(limit) = timeout else {
        return pending().await;
    };
    tokio::time::sleep(limit.0).await;
    Stop::TimedOut(limit)
}
