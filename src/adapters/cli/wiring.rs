//! Chooses the adapters. A new backend or report format needs one line here.

use std::path::Path;
use std::sync::Arc;
use std::{env, fmt};

use anyhow::{Context, Result, ensure};

use super::address::Address;
use crate::adapters::console::Terminal;
use crate::adapters::environment::{self, ProcessEnvironment};
use crate::adapters::files::disk::Disk;
use crate::adapters::files::fixtures::FixtureFolder;
use crate::adapters::processes::runner::Processes;
use crate::adapters::programs::installed::InstalledPrograms;
use crate::adapters::programs::installers::{
    CmdInstaller, CopyInstaller, SymlinkInstaller, WithEveryEnding,
};
use crate::adapters::recorders::DiskRecordings;
use crate::adapters::reporters::{HtmlReporter, JsonReporter, JunitReporter, TextReporter};
use crate::adapters::sandbox::DiskSandboxes;
use crate::adapters::state::{Backends, Executable, FileBackend, SqliteBackend, StateFolder};
use crate::adapters::templates::RENDERERS;
use crate::adapters::yaml::{YamlData, YamlFile, YamlFiles};
use crate::app::services::Services;
use crate::domain::text::{Keyword, UnknownWord};
use crate::ports::{Backend, Installer, Reporter};

pub const DEFAULT_BACKEND: &str = "file";
pub const DEFAULT_FORMAT: &str = "text";

/// The whole `cli-replay` program, to which backends and report formats of your own can be added.
///
/// The intercepts run the same executable, and it tells itself from them by its file name, which
/// must therefore start with `cli-replay`.
///
/// ```no_run
/// let program = cli_replay::Program::new(); // .with_backend(…).with_reporter(…)
/// std::process::exit(program.run(std::env::args_os()));
/// ```
#[derive(Clone)]
pub struct Program {
    backends: Backends,
    reporters: Vec<Arc<dyn Reporter>>,
}

impl Default for Program {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Program")
            .field("backends", &self.backends.names())
            .field("formats", &self.formats())
            .finish()
    }
}

impl Program {
    /// The program with its built-in backends and formats.
    pub fn new() -> Self {
        let bare = Self {
            backends: Backends::default(),
            reporters: Vec::new(),
        };
        bare.with_backend(FileBackend)
            .with_backend(SqliteBackend)
            .with_reporter(TextReporter)
            .with_reporter(JsonReporter)
            .with_reporter(JunitReporter)
            .with_reporter(HtmlReporter)
    }

    /// Adds a choice for `--state-backend`, in place of any that has the same name.
    #[must_use]
    pub fn with_backend(mut self, backend: impl Backend + 'static) -> Self {
        self.backends
            .0
            .retain(|known| known.name() != backend.name());
        self.backends.0.push(Arc::new(backend));
        self
    }

    /// Adds a choice for `--format`, in place of any that has the same name.
    #[must_use]
    pub fn with_reporter(mut self, reporter: impl Reporter + 'static) -> Self {
        self.reporters
            .retain(|known| known.name() != reporter.name());
        self.reporters.push(Arc::new(reporter));
        self
    }

    pub(super) fn backends(&self) -> &Backends {
        &self.backends
    }

    pub(super) fn formats(&self) -> Vec<&'static str> {
        self.reporters
            .iter()
            .map(|reporter| reporter.name())
            .collect()
    }

    pub(super) fn reporter(&self, format: &str) -> Result<&dyn Reporter, UnknownWord> {
        match self
            .reporters
            .iter()
            .find(|reporter| reporter.name().eq_ignore_ascii_case(format))
        {
            Some(reporter) => Ok(&**reporter),
            None => Err(UnknownWord {
                word: format.into(),
                known: self.formats(),
            }),
        }
    }

    /// The format that a report file's name asks for.
    pub(super) fn format_of(&self, file: &Path) -> &'static str {
        let ending = file.extension().unwrap_or_default();
        for reporter in &self.reporters {
            if reporter
                .extension()
                .is_some_and(|own| ending.eq_ignore_ascii_case(own))
            {
                return reporter.name();
            }
        }
        DEFAULT_FORMAT
    }

    pub(super) fn state_folder(&self, path: &Path) -> StateFolder {
        StateFolder {
            path: path.into(),
            backends: self.backends.clone(),
            is_temporary: false,
        }
    }

    pub(super) fn sandboxes(&self) -> DiskSandboxes {
        DiskSandboxes::new(self.backends.clone())
    }

    /// Calls `work` with the adapters of one session.
    pub(super) fn with_services<T>(
        &self,
        address: &Address,
        installer: &dyn Installer,
        work: impl FnOnce(&Services) -> T,
    ) -> T {
        let state = self.state_folder(&address.state_folder);
        let scenario = address.key.scenario.path();
        work(&Services {
            key: address.key.clone(),
            file: address.file.display().to_string(),
            places: environment::places(),
            scenario_folder: scenario.parent().unwrap_or(&scenario).into(),
            state_variables: address.variables(),
            source: &YamlFile(address.file.clone()),
            fixtures: &FixtureFolder::beside(&scenario),
            renderers: RENDERERS,
            scenario_files: &YamlFiles,
            sandboxes: &self.sandboxes(),
            sessions: &state,
            recordings: &DiskRecordings {
                state: &state,
                output: &address.file,
            },
            installer,
            programs: &InstalledPrograms,
            runner: &Processes,
            files: &Disk,
            workspace: &Disk,
            yaml: &YamlData,
            environment: &ProcessEnvironment,
            console: &Terminal,
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum InstallerKind {
    Symlink,
    Copy,
    Cmd,
}

impl Keyword for InstallerKind {
    const WORDS: &[(&str, Self)] = &[
        ("symlink", Self::Symlink),
        ("copy", Self::Copy),
        ("cmd", Self::Cmd),
    ];
}

/// `stays_running` says whether this process lives as long as the session that it starts.
pub fn own_executable(stays_running: bool) -> Result<Executable> {
    let path = env::current_exe()
        .and_then(dunce::canonicalize)
        .context("cannot find the cli-replay program itself")?;
    Ok(Executable {
        path,
        stays_running,
    })
}

/// The intercepts will run `executable`.
pub fn installer(
    kind: Option<InstallerKind>,
    executable: Executable,
) -> Result<Box<dyn Installer + Send + Sync>> {
    let default = if cfg!(windows) {
        InstallerKind::Copy
    } else {
        InstallerKind::Symlink
    };
    let programs: Box<dyn Installer + Send + Sync> = match kind.unwrap_or(default) {
        InstallerKind::Symlink => Box::new(SymlinkInstaller(executable)),
        InstallerKind::Copy => Box::new(CopyInstaller(executable.path)),
        InstallerKind::Cmd => {
            ensure!(
                cfg!(windows),
                "--installer cmd works only on Windows; here nothing would be intercepted"
            );
            return Ok(Box::new(CmdInstaller(executable.path)));
        }
    };
    if cfg!(windows) {
        return Ok(Box::new(WithEveryEnding(programs)));
    }
    Ok(programs)
}
