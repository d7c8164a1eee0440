//! Chooses the adapters, from flags and the environment.

use std::env;
use std::ffi::OsString;
use std::fmt::Display;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::args::{DEFAULT_MAX_DELAY, Existing, Format, Install, InstallerKind, Replay, StateDir};
use crate::adapters::console::Terminal;
use crate::adapters::environment::{self, setting};
use crate::adapters::fixtures::FixtureFolder;
use crate::adapters::installers::{CmdInstaller, CopyInstaller, SymlinkInstaller};
use crate::adapters::process::Processes;
use crate::adapters::recorders::{DirectRecorder, ShimRecorder};
use crate::adapters::reporters::{JsonReporter, JunitReporter, Palette, TextReporter};
use crate::adapters::search_path::bare_name;
use crate::adapters::state::{DEFAULT_FOLDER, Folder, StateFolder};
use crate::adapters::templates::RENDERERS;
use crate::adapters::yaml::YamlFile;
use crate::app::run::{Launcher, Rules, SCENARIO_VARIABLE, SESSION_VARIABLE};
use crate::domain::text::{Bytes, Keyword};
use crate::ports::{Backend, CallRecorder, Installer, Reporter, SessionKey};

const STATE_DIR_VARIABLE: &str = "CLI_REPLAY_STATE_DIR";
/// The session of a hand-made link, when the environment names none.
const DEFAULT_SESSION: &str = "default";

/// One session's place on disk.
pub struct Address {
    pub key: SessionKey,
    /// The scenario file, as the user named it.
    pub file: PathBuf,
    pub state: StateFolder,
    is_default_folder: bool,
}

pub fn new_session_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

impl StateDir {
    pub fn chosen(&self) -> Result<Option<PathBuf>> {
        let chosen = self
            .state_dir
            .clone()
            .or_else(|| setting(STATE_DIR_VARIABLE).map(PathBuf::from));
        Ok(chosen.map(path::absolute).transpose()?)
    }
}

impl Address {
    /// Only the folder is resolved, since a session outlives changes to the file itself.
    pub fn new(file: &Path, id: String, state: &StateDir) -> Result<Self> {
        let absolute = path::absolute(file).context("the scenario's path is empty")?;
        let (folder, name) = absolute
            .parent()
            .zip(absolute.file_name())
            .with_context(|| format!("{} is not a scenario file", file.display()))?;
        let folder = dunce::canonicalize(folder).unwrap_or(folder.into());
        let (key, chosen) = (
            SessionKey {
                scenario: Bytes::from_os(folder.join(name)),
                id,
            },
            state.chosen()?,
        );
        Ok(Self {
            key,
            file: file.into(),
            is_default_folder: chosen.is_none(),
            state: StateFolder(chosen.unwrap_or(folder.join(DEFAULT_FOLDER))),
        })
    }

    /// The session that flags or the environment name.
    pub fn existing(file: Option<&Path>, options: &Existing) -> Result<Self> {
        let file = file
            .map(PathBuf::from)
            .or_else(|| setting(SCENARIO_VARIABLE).map(PathBuf::from));
        let file =
            file.with_context(|| format!("name a scenario file, or set {SCENARIO_VARIABLE}"))?;
        let id = options
            .session
            .clone()
            .or_else(|| setting(SESSION_VARIABLE).map(|id| id.to_string_lossy().into_owned()));
        Self::new(&file, id.unwrap_or(DEFAULT_SESSION.into()), &options.state)
    }

    /// What a later `verify` or `clean` needs, beyond the scenario and the session.
    pub fn variables(&self) -> Vec<(&'static str, OsString)> {
        Vec::from_iter(
            (!self.is_default_folder).then(|| (STATE_DIR_VARIABLE, self.state.0.clone().into())),
        )
    }

    /// Lends a launcher that is wired to the real world. `program` is what the intercepts run.
    pub fn with_launcher<T>(
        &self,
        options: &Replay,
        program: PathBuf,
        work: impl FnOnce(Launcher) -> Result<T>,
    ) -> Result<T> {
        let backend = options
            .state_backend
            .map(Ok)
            .or_else(|| from_environment("CLI_REPLAY_STATE_BACKEND", Backend::from_word));
        let names = |names: &Vec<String>| {
            names
                .iter()
                .filter(|name| !name.trim().is_empty())
                .map(|name| bare_name(name.trim().as_ref()))
                .collect()
        };
        let rules = Rules {
            allowed_commands: options.allowed_commands.as_ref().map(names),
            also_intercepted: Vec::new(),
            max_delay: options
                .max_delay
                .map_or_else(|| DEFAULT_MAX_DELAY.parse(), Ok)
                .map_err(|error| anyhow!(error))?,
            backend: backend.transpose()?.unwrap_or_default(),
        };
        work(Launcher {
            source: &YamlFile(self.file.clone()),
            fixtures: &FixtureFolder::beside(&self.key.scenario.path()),
            renderers: RENDERERS,
            sessions: &self.state,
            installer: &*installer(&options.install, program)?,
            runner: &Processes(&Terminal),
            console: &Terminal,
            key: self.key.clone(),
            file: self.file.display().to_string(),
            places: environment::places(),
            rules,
        })
    }
}

pub fn from_environment<T, E: Display>(
    name: &str,
    parse: impl Fn(&str) -> Result<T, E>,
) -> Option<Result<T>> {
    setting(name)
        .map(|value| parse(&value.to_string_lossy()).map_err(|error| anyhow!("{name}: {error}")))
}

pub fn own_program() -> Result<PathBuf> {
    env::current_exe()
        .and_then(dunce::canonicalize)
        .context("cannot find the cli-replay program itself")
}

pub fn installer(options: &Install, program: PathBuf) -> Result<Box<dyn Installer>> {
    Ok(
        match options.installer.unwrap_or(if cfg!(windows) {
            InstallerKind::Copy
        } else {
            InstallerKind::Symlink
        }) {
            InstallerKind::Symlink => Box::new(SymlinkInstaller(program)),
            InstallerKind::Copy => Box::new(CopyInstaller(program)),
            InstallerKind::Cmd => {
                ensure!(
                    cfg!(windows),
                    "--installer cmd works only on Windows; here nothing would be intercepted"
                );
                Box::new(CmdInstaller(program))
            }
        },
    )
}

/// `commands` is `None` to record the command itself.
pub fn recorder<'a>(
    folder: Folder,
    installer: &'a dyn Installer,
    commands: Option<Vec<String>>,
) -> Box<dyn CallRecorder + 'a> {
    match commands {
        Some(commands) => Box::new(ShimRecorder {
            folder,
            installer,
            commands,
        }),
        None => Box::new(DirectRecorder(folder)),
    }
}

pub fn reporter(format: Format, palette: Palette) -> Box<dyn Reporter> {
    match format {
        Format::Text => Box::new(TextReporter(palette)),
        Format::Json => Box::new(JsonReporter),
        Format::Junit => Box::new(JunitReporter),
    }
}

pub fn stderr_palette() -> Palette {
    Palette {
        colour: crate::adapters::console::stderr_has_colour(),
    }
}
