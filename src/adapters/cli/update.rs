//! `update`: prints what changes in each scenario, and tells the person how it went.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::address::{Address, new_session_id};
use super::help;
use super::job_log::JobLog;
use super::options::{
    InstallFlags, Unconfined, default_start_options, keyword, parse_exit_code, parse_timeout,
    seal_mode,
};
use super::wiring::{Program, installer, own_executable};
use crate::adapters::console::{Terminal, to_stdout};
use crate::adapters::discovery::scenario_files;
use crate::adapters::os;
use crate::adapters::programs::search_path::bare_name;
use crate::adapters::recorders::DiskEditor;
use crate::app::record::options::RecordOptions;
use crate::app::run::IsolationFlags;
use crate::app::services::Services;
use crate::app::session::start::StartOptions;
use crate::app::update::{self, Pass, UpdateError, UpdateOptions, check_and_amend};
use crate::domain::scenario::{RecordingSettings, commands};
use crate::domain::system::{FAILURE, SUCCESS};
use crate::domain::text::{Glob, GoDuration};
use crate::domain::update::RealCalls;
use crate::ports::Console;

enum Outcome {
    Done,
    Failed,
    Interrupted(i32),
}

pub fn update(program: &Program, args: &UpdateArgs) -> Result<i32> {
    let options = update_options(program, args)?;
    let installer = installer(args.install.installer, own_executable(true)?)?;
    let _log = JobLog::begin();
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
        ensure!(os::stop_requests() == 0, "the run was interrupted");
    }
    Ok(code)
}

fn update_options(program: &Program, args: &UpdateArgs) -> Result<UpdateOptions> {
    let mut also_intercepted = Vec::new();
    for name in &args.commands {
        commands::check_entry(name).context("--command")?;
        also_intercepted.push(bare_name(name.as_ref()));
    }
    Ok(UpdateOptions {
        real_calls: args.record,
        writes: !args.diff,
        pass: Pass::Everything,
        command: (!args.argv.is_empty()).then(|| args.argv.clone()),
        start: StartOptions {
            also_intercepted,
            seal: seal_mode(args.install.seal)?,
            dirs: args.install.dirs.clone(),
            ..default_start_options(program)?
        },
        isolation: IsolationFlags {
            is_unconfined: args.barrier.unconfined,
            ..IsolationFlags::default()
        },
        redaction: RecordOptions {
            redact: args.redact.clone(),
            redact_env: args.redact_env.clone(),
            settings: RecordingSettings {
                redact_json: args.redact_json.clone(),
                ..RecordingSettings::default()
            },
            ..RecordOptions::default()
        },
        redacts_defaults: args.redact_secrets,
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
        let (diff, warnings) = check_and_amend(services, &DiskEditor(file), options);
        to_stdout(diff)?;
        for warning in warnings {
            Terminal.note(&format!("warning: {warning}"));
        }
    }
    Ok(Outcome::Done)
}

#[derive(Args)]
pub struct UpdateArgs {
    /// Scenario files, and folders to search for tests
    #[arg(value_name = "PATH", required = true)]
    pub scenarios: Vec<PathBuf>,
    /// The calls that run for real: none, those that fit no step or stub, or all
    #[arg(long, value_name = "CALLS", default_value = "none", value_parser = keyword::<RealCalls>())]
    pub record: RealCalls,
    /// Write nothing, and exit 1 if anything would change
    #[arg(long)]
    pub diff: bool,
    /// Also intercept this command, which the scenario does not name yet; repeatable
    #[arg(short, long = "command", value_name = "NAME", value_delimiter = ',')]
    pub commands: Vec<String>,
    /// Remove text that matches, also from what is stored; repeatable
    #[arg(long, value_name = "REGEX", help_heading = help::SECRETS)]
    pub redact: Vec<String>,
    /// Remove the values of the variables with such names; repeatable
    #[arg(long, value_name = "GLOB", help_heading = help::SECRETS)]
    pub redact_env: Vec<Glob>,
    /// Remove the values of this JSON field, at any depth; repeatable
    #[arg(long, value_name = "FIELD", help_heading = help::SECRETS)]
    pub redact_json: Vec<String>,
    /// Remove what validate --secrets finds
    #[arg(long, help_heading = help::SECRETS)]
    pub redact_secrets: bool,
    /// The exit code that the command must have [default: expect.exit, else 0]
    #[arg(long, value_name = "CODE", value_parser = parse_exit_code, allow_negative_numbers = true)]
    pub expect_exit: Option<i32>,
    /// End the command after this long [default: run.timeout, but none if real tools may run]
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout)]
    pub timeout: Option<GoDuration>,
    #[command(flatten)]
    pub barrier: Unconfined,
    #[command(flatten)]
    pub install: InstallFlags,
    /// The command to run instead of the scenario's own
    #[arg(last = true, value_name = "COMMAND")]
    pub argv: Vec<OsString>,
}
