//! The drivers: the command line, an intercepted call, and the session that Rust tests embed.

mod args;
mod clean;
pub mod embedded;
mod exec;
mod inspect;
mod intercept;
mod record;
mod run;
mod wiring;

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use super::console::{Terminal, to_stdout};
use super::installers::WRAPPER_FLAG;
use super::search_path::bare_name;
use super::{os, yaml};
use crate::domain::scenario::commands::is_own_name;
use crate::domain::system::{Exit, FAILURE, SUCCESS};
use crate::ports::Console;
use args::{Cli, Command};

/// Runs the program and returns its exit code.
pub fn main(argv: Vec<OsString>) -> i32 {
    os::prepare_process();
    let outcome = match &argv[..] {
        [_, flag, wrapper, arguments @ ..]
            if flag == WRAPPER_FLAG && is_own_name(&bare_name(&argv[0])) =>
        {
            intercept::answer(Path::new(wrapper), arguments.into())
        }
        [program, arguments @ ..] if !is_own_name(&bare_name(program)) => {
            intercept::answer(Path::new(program), arguments.into())
        }
        _ => command(&argv).map(Exit::Code),
    };
    let exit = outcome.unwrap_or_else(|error| {
        Terminal.note(&format!("{error:#}"));
        Exit::Code(FAILURE)
    });
    if let Exit::Signal(signal) = exit {
        os::die_of(signal);
    }
    exit.code()
}

fn command(argv: &[OsString]) -> Result<i32> {
    let command = match Cli::try_parse_from(argv) {
        Ok(cli) => cli.command,
        Err(error) if !error.use_stderr() => return Ok(error.print().map(|()| SUCCESS)?),
        Err(error) => {
            let _ = error.print();
            if argv.get(1).is_some_and(|command| command == "run") {
                run::stop_the_caller(run::shell_named_in(argv));
            }
            return Ok(FAILURE);
        }
    };
    match command {
        Command::Run(options) => run::run(&options),
        Command::Exec(options) => exec::exec(&options),
        Command::Record(options) => record::record(&options),
        Command::Verify(options) => inspect::verify(&options),
        Command::Validate(options) => inspect::validate(&options),
        Command::Clean(options) => clean::clean(&options),
        Command::Schema => to_stdout(yaml::SCHEMA).map(|()| SUCCESS),
        Command::Completion { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "cli-replay", &mut script);
            to_stdout(script).map(|()| SUCCESS)
        }
    }
}
