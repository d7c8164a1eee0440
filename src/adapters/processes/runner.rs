//! Running scripts and real tools as children.

use std::cell::OnceCell;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::future::pending;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use anyhow::{Context, Result};
use tokio::sync::Semaphore;

use super::alarm::Alarm;
use super::command::{apply_variables, command_for, not_found, not_started, run_error, runtime};
use super::gate::holding;
use super::restrictions;
use super::script_streams::ScriptStreams;
use crate::adapters::environment::{RESULTS_VARIABLE, now};
use crate::adapters::os::{self, Role, Supervisor};
use crate::adapters::programs::bash::find_bash;
use crate::adapters::programs::search_path::{SearchPath, is_path, locate};
use crate::domain::lines::is_shell_script;
use crate::domain::system::{AdapterError, Stop};
use crate::domain::text::GoDuration;
use crate::ports::{BarrierKind, Ended, Launch, ProcessRunner, RunError, SessionEnvironment};

pub struct Processes;

static OWNS_PROCESS: AtomicBool = AtomicBool::new(false);

/// From now on no script starts after an interrupt, whenever that came. A library's host decides that
/// for itself.
pub fn heed_interrupts() {
    OWNS_PROCESS.store(true, SeqCst);
}

impl ProcessRunner for Processes {
    fn probe_seal(&self) -> Result<(), AdapterError> {
        restrictions::probe_seal().map_err(AdapterError::new)
    }

    fn probe_barrier(&self) -> Result<BarrierKind, AdapterError> {
        restrictions::probe_barrier().map_err(AdapterError::new)
    }

    fn can_hold(&self) -> bool {
        os::SHOWS_REST
    }

    fn supervise(
        &self,
        argv: &[OsString],
        inside: &SessionEnvironment,
        launch: &Launch,
    ) -> Result<Ended, RunError> {
        if OWNS_PROCESS.load(SeqCst) && os::stop_requests() > 0 {
            return Ok(Ended {
                interrupted_at: Some(now()),
                ..Ended::by(Stop::Interrupted)
            });
        }
        let command = script_command(argv, inside, launch).map_err(run_error)?;
        let run = |command| run_script(command, &argv[0], inside, launch);
        let run = || restrictions::run_under(command, inside, launch, run).map_err(run_error);
        let Some(hold) = launch.hold else {
            return run();
        };
        let (ended, held) = holding(&inside.intercepts, hold, run).map_err(AdapterError::from)?;
        Ok(Ended { held, ..ended? })
    }
}

/// The command of `exec` or `record`, set up to run inside its session.
fn script_command(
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
    let mut command = match program {
        Some(program) => command_for(&program, &argv[1..], &path)?,
        None => through_bash(argv, launch, &path).ok_or_else(|| not_found(name))??,
    };
    if let Some(folder) = &launch.folder {
        command.current_dir(folder);
    }
    // A script's own runs of cli-replay are not tests of this suite, and may be meant to fail.
    command.env_remove(RESULTS_VARIABLE);
    for (name, value) in &launch.variables {
        match value {
            Some(value) => command.env(name, &*value.path()),
            None => command.env_remove(name),
        };
    }
    apply_variables(&mut command, inside);
    for (name, value) in &launch.own_variables {
        command.env(name, &*value.path());
    }
    Ok(command)
}

/// Windows cannot start a shell script by its path.
fn through_bash(argv: &[OsString], launch: &Launch, path: &SearchPath) -> Option<Result<Command>> {
    if !cfg!(windows) || !is_path(&argv[0]) {
        return None;
    }
    let file = launch.folder.clone().unwrap_or_default().join(&argv[0]);
    let bash =
        find_bash().filter(|_| fs::read(&file).is_ok_and(|text| is_shell_script(&file, &text)))?;
    Some(command_for(&bash, argv, path))
}

fn run_script(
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

pub fn is_cancelled() -> bool {
    UNTIL_CANCELLED.is_closed()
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
