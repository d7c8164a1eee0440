//! `run`: starts a session and prints the shell code that enters it.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use super::address::{Address, new_session_id};
use super::options::{ReplayFlags, keyword, start_options};
use super::results_flag::pinned_results;
use super::wiring::{Program, installer, own_executable};
use crate::adapters::console::to_stdout;
use crate::adapters::reporters::preview;
use crate::adapters::shells::{Cleanup, Shell};
use crate::app::services::Services;
use crate::app::session::start::{self, Entered, StartOptions};
use crate::domain::redaction::Redactor;
use crate::domain::system::SUCCESS;
use crate::domain::text::Keyword;

pub fn run(program: &Program, args: &RunArgs) -> Result<i32> {
    let shell = args.shell.unwrap_or_else(Shell::detect);
    let is_evaluated = !io::stdout().is_terminal() && !args.replay.dry_run;
    let mut finished = "";
    if is_evaluated {
        to_stdout(shell.unfinished())?;
        finished = shell.finished();
    }
    if let Err(error) = enter(program, args, shell, finished) {
        if !io::stdout().is_terminal() {
            let _ = to_stdout([finished, shell.failure()].concat());
        }
        return Err(error);
    }
    Ok(SUCCESS)
}

/// `eval "$(…)"` hides our exit code, and a script that went on would run the real commands.
pub fn stop_the_caller(shell: Shell) {
    if !io::stdout().is_terminal() {
        let _ = to_stdout(shell.failure());
    }
}

/// The shell that a command line asks for, when that line could not be parsed.
pub fn shell_named_in(argv: &[OsString]) -> Shell {
    let texts = argv.iter().filter_map(|word| word.to_str());
    let mut words = texts.flat_map(|word| word.splitn(2, '='));
    let named = words
        .find(|word| *word == "--shell")
        .and_then(|_| words.next());
    named
        .and_then(|name| Shell::from_word(name).ok())
        .unwrap_or_else(Shell::detect)
}

pub fn dry_run(services: &Services, options: &StartOptions) -> Result<Vec<String>> {
    let scenario = start::load(services, options)?;
    let meta = scenario.meta();
    let redactor = Redactor::for_replay(&meta.redact_env, services.environment);
    Ok(preview(&scenario, &options.allowlist(meta), &redactor))
}

/// `finished` is printed in one write with the code that enters the session.
fn enter(program: &Program, args: &RunArgs, shell: Shell, finished: &str) -> Result<()> {
    let id = args.session.clone().unwrap_or_else(new_session_id);
    let is_unfit = |letter: char| letter.is_control() || letter == '"';
    ensure!(
        !id.is_empty() && !id.contains(is_unfit),
        "--session must not be empty, or hold a double quote or a control character"
    );
    let options = start_options(program, &args.replay)?;
    let install = &args.replay.install;
    let address = Address::new(&args.scenario, id, install.state.state_dir.as_deref())?;
    let executable = own_executable(false)?;
    let cleanup = cleanup(&executable.path, &address);
    let installer = installer(install.installer, executable)?;
    program.with_services(&address, &*installer, |services| {
        if args.replay.dry_run {
            // The lines are comments, in case the output is evaluated all the same.
            let lines = dry_run(services, &options)?;
            to_stdout(
                lines
                    .iter()
                    .map(|line| shell.comment(line))
                    .collect::<String>(),
            )?;
            stop_the_caller(shell);
            return Ok(());
        }
        let Entered {
            session,
            is_resumed,
        } = start::resume_or_start(services, &options)?;
        let mut inside = services.inside(&*session)?;
        inside.variables.extend(pinned_results());
        drop(session);
        if let Some(name) = shell.unquotable(&inside) {
            if !is_resumed {
                services.sessions.remove(&services.key)?;
            }
            anyhow::bail!(
                "cmd cannot set {name}, whose value has a double quote or a line break; use exec"
            );
        }
        // A session is left to the shell that started it.
        let cleanup = (!args.no_trap && !is_resumed).then_some(cleanup);
        let code = shell.setup(&inside, cleanup.as_ref());
        let printed = to_stdout([finished.as_bytes(), &code].concat());
        // Nobody has learnt the id of a new session whose code was not printed.
        if printed.is_err() && args.session.is_none() {
            let _ = services.sessions.remove(&services.key);
        }
        printed
    })
}

fn cleanup(executable: &Path, address: &Address) -> Cleanup {
    let key = &address.key;
    let name = key.name();
    let mut program = OsString::from(executable);
    if cfg!(windows) {
        // A Unix shell looks on PATH for a command that has no slash in it.
        program = program.to_string_lossy().replace('\\', "/").into();
    }
    Cleanup {
        argv: vec![
            program,
            "clean".into(),
            format!("--session={}", key.id).into(),
            "--state-dir".into(),
            address.state_folder.clone().into(),
            key.scenario.path().as_os_str().into(),
        ],
        tag: format!("{:x}", name.scenario ^ name.id),
    }
}

#[derive(Args)]
pub struct RunArgs {
    /// The scenario file
    pub scenario: PathBuf,
    /// The shell to print code for [default: the shell that runs this command]
    #[arg(long, ignore_case = true, value_parser = keyword::<Shell>())]
    pub shell: Option<Shell>,
    /// Resume this session, or create it
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,
    /// Leave the session in place when the shell exits
    #[arg(long)]
    pub no_trap: bool,
    #[command(flatten)]
    pub replay: ReplayFlags,
}
