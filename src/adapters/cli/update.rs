//! `update`: prints what changes in each scenario, and tells the person how it went.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::address::{Address, new_session_id};
use super::args::UpdateArgs;
use super::options::{default_start_options, seal_mode};
use super::wiring::{Program, installer, own_executable};
use crate::adapters::console::{Terminal, to_stdout};
use crate::adapters::discovery::scenario_files;
use crate::adapters::recorders::DiskEditor;
use crate::adapters::search_path::bare_name;
use crate::app::services::Services;
use crate::app::start::StartOptions;
use crate::app::update::{self, UpdateError, UpdateOptions, check_tests};
use crate::domain::scenario::commands;
use crate::domain::system::{FAILURE, SUCCESS};
use crate::ports::Console;

enum Outcome {
    Done,
    Failed,
    Interrupted(i32),
}

pub fn update(program: &Program, args: &UpdateArgs) -> Result<i32> {
    let options = update_options(program, args)?;
    let installer = installer(args.install.installer, own_executable(true)?)?;
    let mut code = SUCCESS;
    for file in &scenario_files(&args.scenarios)? {
        let address = Address::new(
            file,
            new_session_id(),
            args.install.state.state_dir.as_deref(),
        )?;
        match program.with_services(&address, &*installer, |services| {
            update_one(services, file, &options)
        })? {
            Outcome::Done => {}
            Outcome::Failed => code = FAILURE,
            Outcome::Interrupted(code) => return Ok(code.max(FAILURE)),
        }
    }
    Ok(code)
}

fn update_options(program: &Program, args: &UpdateArgs) -> Result<UpdateOptions> {
    let has_no_time = args.timeout.is_some_and(|timeout| timeout.0.is_zero());
    ensure!(!has_no_time, "--timeout must be more than zero");
    let mut also_intercepted = Vec::new();
    for name in &args.commands {
        commands::check_entry(name).context("--command")?;
        also_intercepted.push(bare_name(name.as_ref()));
    }
    Ok(UpdateOptions {
        real_calls: args.record,
        writes: !args.diff,
        command: (!args.argv.is_empty()).then(|| args.argv.clone()),
        start: StartOptions {
            also_intercepted,
            seal: seal_mode(args.install.seal)?,
            dirs: args.install.dirs.clone(),
            ..default_start_options(program)?
        },
        redact: args.redact.clone(),
        expect_exit: args.expect_exit,
        timeout: args.timeout,
    })
}

fn update_one(services: &Services, file: &Path, options: &UpdateOptions) -> Result<Outcome> {
    let name = file.display();
    let diff = match update::update(services, &DiskEditor(file), options) {
        Ok(diff) => diff,
        Err(error) => {
            Terminal.note(&format!("{name} was not updated: {error}"));
            return Ok(match error {
                UpdateError::Interrupted(code) => Outcome::Interrupted(code),
                _ => Outcome::Failed,
            });
        }
    };
    if diff.is_empty() {
        Terminal.note(&format!("{name} is up to date"));
        return Ok(Outcome::Done);
    }
    to_stdout(diff)?;
    if !options.writes {
        Terminal.note(&format!("{name} is out of date"));
        return Ok(Outcome::Failed);
    }
    Terminal.note(&format!("updated {name}"));
    if options.command.is_none() {
        for warning in check_tests(services, &options.start) {
            Terminal.note(&format!("warning: {warning}"));
        }
    }
    Ok(Outcome::Done)
}
