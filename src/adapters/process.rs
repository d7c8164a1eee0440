//! Running scripts and real tools as children.

use std::cell::Cell;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::process::Command;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use tokio::runtime::{Builder, Runtime};

use super::os::{Role, Supervisor};
use super::search_path::{SearchPath, locate};
use crate::domain::system::{Exit, NOT_EXECUTABLE, NOT_FOUND};
use crate::ports::{Console, Ended, ProcessRunner, SessionEnvironment};

pub fn runtime() -> Result<Runtime> {
    Builder::new_current_thread()
        .enable_all()
        .build()
        .context("cannot start the async runtime")
}

pub fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// A command that could not be started, and the exit code that a shell gives for that.
#[derive(Debug)]
pub struct NotStarted {
    pub code: i32,
    message: String,
}

impl NotStarted {
    pub fn new(command: &OsStr, error: &io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound => Self {
                code: NOT_FOUND,
                message: format!("{}: command not found", command.display()),
            },
            _ => Self {
                code: NOT_EXECUTABLE,
                message: format!("cannot run {}: {error}", command.display()),
            },
        }
    }

    pub fn not_found(command: &OsStr) -> Self {
        Self::new(command, &ErrorKind::NotFound.into())
    }
}

impl std::fmt::Display for NotStarted {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for NotStarted {}

pub fn command_for(argv: &[OsString], path: &SearchPath) -> Result<Command> {
    let mut command =
        Command::new(locate(&argv[0], path).ok_or_else(|| NotStarted::not_found(&argv[0]))?);
    command.args(&argv[1..]).env("PATH", path.joined()?);
    Ok(command)
}

/// Runs a script behind intercepts. Also gives the time at which it was first interrupted.
pub fn run_script(
    argv: &[OsString],
    inside: &SessionEnvironment,
) -> Result<(Exit, Option<Duration>)> {
    let mut command = command_for(argv, &SearchPath::current().with_first(&inside.intercepts))?;
    command.envs(inside.variables.iter().cloned());
    let interrupted = Cell::new(None);
    runtime()?.block_on(async {
        let mut supervisor = Supervisor::new(Role::Script)?;
        let child = supervisor
            .spawn(command, &argv[0])
            .map_err(|error| NotStarted::new(&argv[0], &error))?;
        let exit = supervisor
            .wait(child, &|| {
                interrupted.set(interrupted.get().or(Some(now())))
            })
            .await;
        supervisor.finish(&inside.intercepts);
        Ok((exit?, interrupted.get()))
    })
}

/// Runs a real tool with our own streams.
pub fn run_tool(command: Command, name: &OsStr) -> Result<Exit> {
    runtime()?.block_on(async {
        let mut supervisor = Supervisor::new(Role::Tool)?;
        let child = supervisor
            .spawn(command, name)
            .map_err(|error| NotStarted::new(name, &error))?;
        Ok(supervisor.wait(child, &|| ()).await?)
    })
}

pub struct Processes<'a>(pub &'a dyn Console);

impl ProcessRunner for Processes<'_> {
    fn programs(&self) -> Vec<String> {
        SearchPath::current().programs()
    }

    fn supervise(&self, argv: &[OsString], inside: &SessionEnvironment) -> Result<Ended> {
        let (exit, interrupted) = run_script(argv, inside).or_else(|error| {
            let refusal = error.downcast::<NotStarted>()?;
            self.0.note(&refusal.message);
            anyhow::Ok((Exit::Code(refusal.code), None))
        })?;
        Ok(Ended {
            exit,
            interrupted: interrupted.is_some(),
        })
    }
}
