//! The flags that several commands share, and the options that they and the environment resolve to.
//! The doc comments are the help text.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::address::Address;
use super::help;
use super::wiring::{DEFAULT_BACKEND, InstallerKind, Program};
use crate::adapters::environment::setting;
use crate::adapters::programs::search_path::bare_name;
use crate::app::exec::RecordMode;
use crate::app::session::start::StartOptions;
use crate::domain::scenario::{NamedFolder, SealMode, windows_code};
use crate::domain::text::{GoDuration, Keyword};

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

pub fn keyword<T: Keyword + Send + Sync>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::WORDS.iter().map(|(word, _)| word))
        .try_map(|word| T::from_word(&word.to_lowercase()))
}

#[derive(Args)]
pub struct StateDir {
    /// Keep state and intercepts here [default: .cli-replay beside the scenario] [env: CLI_REPLAY_STATE_DIR]
    #[arg(long, value_name = "DIR", help_heading = help::SESSIONS)]
    pub state_dir: Option<PathBuf>,
}

#[derive(Args)]
pub struct InstallFlags {
    #[command(flatten)]
    pub state: StateDir,
    /// How intercepts are made [default: symlink on Unix, copy on Windows]
    #[arg(long, value_name = "KIND", value_parser = keyword::<InstallerKind>(), help_heading = help::SESSIONS)]
    pub installer: Option<InstallerKind>,
    /// Intercept calls by path too, on Linux [default: meta.seal, else auto] [env: CLI_REPLAY_SEAL]
    #[arg(long, value_name = "WHEN", value_parser = keyword::<SealMode>(), help_heading = help::ISOLATION)]
    pub seal: Option<SealMode>,
    /// Name a folder whose path differs between machines; repeatable
    #[arg(long = "dir", value_name = "NAME=PATH", help_heading = help::SESSIONS)]
    pub dirs: Vec<NamedFolder>,
}

#[derive(Args)]
pub struct Unconfined {
    /// Replay with no barrier, so that the script can change this machine
    #[arg(long, help_heading = help::ISOLATION)]
    pub unconfined: bool,
}

#[derive(Args)]
pub struct InPlace {
    /// Run a test in the project itself, with your own home folder and no barrier
    #[arg(long, conflicts_with = "unconfined", help_heading = help::ISOLATION)]
    pub no_isolate: bool,
}

#[derive(Args)]
pub struct ReplayFlags {
    /// Refuse a scenario that intercepts any command but these
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = help::ISOLATION)]
    pub allowed_commands: Option<Vec<String>>,
    /// Refuse a scenario with a longer delay or sleep [default: 5m]
    #[arg(long, value_name = "DURATION", help_heading = help::SESSIONS)]
    pub max_delay: Option<GoDuration>,
    /// Show the steps, and change and run nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Where progress is stored [default: file] [env: CLI_REPLAY_STATE_BACKEND]
    #[arg(long, value_name = "BACKEND", help_heading = help::SESSIONS)]
    pub state_backend: Option<String>,
    #[command(flatten)]
    pub install: InstallFlags,
}

#[derive(Args)]
pub struct SessionFlags {
    /// The session [env: CLI_REPLAY_SESSION]
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,
    #[command(flatten)]
    pub state: StateDir,
}

impl SessionFlags {
    pub fn address(&self, scenario: Option<&Path>) -> anyhow::Result<Address> {
        Address::existing(
            scenario,
            self.session.as_deref(),
            self.state.state_dir.as_deref(),
        )
    }
}

/// Only on Windows can a command exit with more than a byte.
pub fn parse_exit_code(text: &str) -> anyhow::Result<i32> {
    if cfg!(windows) {
        return Ok(windows_code(text.parse()?)?);
    }
    let byte: u8 = text.parse().context("expected 0 to 255")?;
    Ok(byte.into())
}

pub fn parse_timeout(text: &str) -> Result<GoDuration> {
    let timeout: GoDuration = text.parse()?;
    anyhow::ensure!(!timeout.0.is_zero(), "--timeout must be more than zero");
    Ok(timeout)
}
