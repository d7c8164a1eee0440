//! Builds the commands of scripts and real tools, and explains why one did not start.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use tokio::runtime::{Builder, Runtime};

use crate::adapters::os::{Role, Supervisor};
use crate::adapters::programs::search_path::SearchPath;
use crate::domain::system::{Exit, NOT_EXECUTABLE, NOT_FOUND, exported_function};
use crate::ports::{NotStarted, RunError, SessionEnvironment};

pub fn runtime() -> Result<Runtime> {
    Builder::new_current_thread()
        .enable_all()
        .build()
        .context("cannot start the async runtime")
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
