//! Turns what was typed, and the environment, into the options of the use cases.

use std::fmt::Display;

use anyhow::{Result, bail, ensure};

use super::args::{ExecArgs, ReplayFlags};
use super::recording_flags::record_options;
use super::wiring::{DEFAULT_BACKEND, Program};
use crate::adapters::environment::setting;
use crate::adapters::search_path::bare_name;
use crate::app::exec::{ExecOptions, RecordMode};
use crate::app::replay::ReplayOptions;
use crate::app::start::StartOptions;
use crate::domain::scenario::SealMode;
use crate::domain::system::StopRules;
use crate::domain::text::Keyword;
use crate::ports::Launch;

/// Reads a variable that stands in for a flag.
fn from_environment<T, E: Display>(
    name: &str,
    parse: impl Fn(&str) -> Result<T, E>,
) -> Result<Option<T>> {
    let Some(value) = setting(name) else {
        return Ok(None);
    };
    match parse(&value.to_string_lossy()) {
        Ok(parsed) => Ok(Some(parsed)),
        Err(error) => bail!("{name}: {error}"),
    }
}

/// The options of a session for which no flags were given.
pub fn default_start_options(program: &Program) -> Result<StartOptions> {
    let backends = program.backends();
    let backend = from_environment("CLI_REPLAY_STATE_BACKEND", |name| backends.get(name))?;
    Ok(StartOptions {
        backend: backend
            .map_or(DEFAULT_BACKEND, |backend| backend.name())
            .into(),
        seal: seal_mode(None)?,
        ..StartOptions::default()
    })
}

pub fn start_options(program: &Program, flags: &ReplayFlags) -> Result<StartOptions> {
    let mut options = match &flags.state_backend {
        Some(backend) => StartOptions {
            backend: backend.clone(),
            ..StartOptions::default()
        },
        None => default_start_options(program)?,
    };
    options.seal = seal_mode(flags.install.seal)?;
    options.max_delay = flags.max_delay;
    options.dirs = flags.install.dirs.clone();
    if let Some(names) = &flags.allowed_commands {
        let names = names
            .iter()
            .map(|name| name.trim())
            .filter(|name| !name.is_empty());
        options.allowed_commands = Some(names.map(|name| bare_name(name.as_ref())).collect());
    }
    Ok(options)
}

pub fn seal_mode(flag: Option<SealMode>) -> Result<Option<SealMode>> {
    match flag {
        Some(mode) => Ok(Some(mode)),
        None => from_environment("CLI_REPLAY_SEAL", SealMode::from_word),
    }
}

pub fn record_mode(flag: Option<RecordMode>) -> Result<RecordMode> {
    match flag {
        Some(mode) => Ok(mode),
        None => {
            Ok(from_environment("CLI_REPLAY_RECORD", RecordMode::from_word)?.unwrap_or_default())
        }
    }
}

pub fn exec_options(program: &Program, args: &ExecArgs) -> Result<ExecOptions> {
    let has_no_time = args.timeout.is_some_and(|timeout| timeout.0.is_zero());
    ensure!(!has_no_time, "--timeout must be more than zero");
    let mode = record_mode(args.record.mode)?;
    let mut start = start_options(program, &args.replay)?;
    let recording = record_options(&args.record.flags, &args.replay.install, &args.results)?;
    start.also_intercepted = recording.commands.clone();
    let stop = StopRules {
        fail_fast: args.fail_fast,
        timeout: args.timeout,
    };
    Ok(ExecOptions {
        replay: ReplayOptions {
            argv: args.argv.clone(),
            start,
            launch: Launch {
                stop,
                ..Launch::default()
            },
            expect_exit: args.expect_exit,
            expect: None,
            allow_unexpected: args.allow_unexpected,
        },
        mode,
        recording,
    })
}
