//! `run`: starts a session and prints the shell code that enters it.

use std::ffi::OsString;
use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};

use super::args::Run;
use super::wiring::{Address, new_session_id, own_program};
use crate::adapters::console::to_stdout;
use crate::adapters::environment::ProcessEnvironment;
use crate::adapters::reporters::preview;
use crate::adapters::shells::{Cleanup, Shell};
use crate::app::run::{Launcher, environment_of};
use crate::domain::redaction::Redactor;
use crate::domain::scenario::commands::Allowlist;
use crate::domain::system::SUCCESS;
use crate::domain::text::Keyword;
use crate::ports::Sessions;

pub fn run(options: &Run) -> Result<i32> {
    let shell = options.shell.unwrap_or_else(Shell::detect);
    start(options, shell)
        .map(|()| SUCCESS)
        .inspect_err(|_| stop_the_caller(shell))
}

/// `eval "$(…)"` hides our exit code, and a script that went on would run the real commands.
pub fn stop_the_caller(shell: Shell) {
    if !io::stdout().is_terminal() {
        let _ = to_stdout(shell.failure());
    }
}

/// The shell that a command line asks for, when that line could not be parsed.
pub fn shell_named_in(argv: &[OsString]) -> Shell {
    let words: Vec<_> = argv
        .iter()
        .filter_map(|word| word.to_str())
        .flat_map(|word| word.splitn(2, '='))
        .collect();
    words
        .windows(2)
        .find(|pair| pair[0] == "--shell")
        .and_then(|pair| Shell::from_word(pair[1]).ok())
        .unwrap_or_else(Shell::detect)
}

pub fn dry_run(launcher: &Launcher) -> Result<Vec<String>> {
    let scenario = launcher.load()?;
    let allowlist = Allowlist::new(scenario.meta(), launcher.rules.allowed_commands.as_deref());
    Ok(preview(
        &scenario,
        &allowlist,
        &Redactor::for_replay(&scenario.meta().redact_env, &ProcessEnvironment),
    ))
}

fn start(options: &Run, shell: Shell) -> Result<()> {
    let id = options.session.clone().unwrap_or_else(new_session_id);
    ensure!(
        !id.is_empty() && !id.contains(|letter: char| letter.is_control() || letter == '"'),
        "--session must not be empty, or hold a double quote or a control character"
    );
    let (address, program) = (
        Address::new(&options.scenario, id, &options.replay.install.state)?,
        own_program()?,
    );
    address.with_launcher(&options.replay, program.clone(), |launcher| {
        if options.replay.dry_run {
            // As comments, in case the output is evaluated all the same.
            to_stdout(
                dry_run(&launcher)?
                    .iter()
                    .map(|line| shell.comment(line))
                    .collect::<String>(),
            )?;
            stop_the_caller(shell);
            return Ok(());
        }
        let mut inside = environment_of(&*launcher.resume_or_start()?);
        inside.variables.extend(address.variables());
        let (key, name) = (&address.key, address.key.name());
        let flags = [
            "clean".into(),
            format!("--session={}", key.id).into(),
            "--state-dir".into(),
            address.state.0.clone(),
        ];
        let argv = [program]
            .into_iter()
            .chain(flags)
            .chain([key.scenario.path().into()])
            .map(Into::into)
            .collect();
        let cleanup = Cleanup {
            argv,
            tag: format!("{:x}", name.scenario ^ name.id),
        };
        to_stdout(shell.setup(&inside, Some(&cleanup).filter(|_| !options.no_trap))).inspect_err(
            |_| {
                // Nobody has learnt its id.
                if options.session.is_none() {
                    let _ = address.state.remove(key);
                }
            },
        )
    })
}
