//! `PATH`: reading it, changing it, and finding programs on it.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

use super::wrappers::spelt_out;
use crate::adapters::environment::setting;
use crate::adapters::state::{Folder, Guard};
use crate::adapters::{os, seal};
use crate::domain::scenario::commands::is_own_name;
use crate::ports::SessionEnvironment;

/// `execvp` searches these when there is no `PATH`.
const DEFAULT_PATH: &str = if cfg!(unix) { "/usr/bin:/bin" } else { "" };

pub struct SearchPath(pub Vec<PathBuf>);

impl SearchPath {
    pub fn current() -> Self {
        let path = setting("PATH").unwrap_or_else(|| DEFAULT_PATH.into());
        Self(env::split_paths(&path).collect())
    }

    /// The `PATH` of a process inside a session.
    pub fn inside(inside: &SessionEnvironment) -> Self {
        let rest = Self::behind(inside).0;
        Self(inside.first_on_path().cloned().chain(rest).collect())
    }

    pub fn behind(inside: &SessionEnvironment) -> Self {
        inside.rest_of_path.clone().map_or_else(Self::current, Self)
    }

    /// The intercepts of the sessions around this process.
    pub fn sessions(&self) -> impl Iterator<Item = Folder> {
        self.0
            .iter()
            .filter_map(|entry| Folder::of_intercepts(entry))
    }

    /// The folders of other sessions stay: a command that an outer session intercepts must not get past it.
    pub fn without(mut self, intercepts: &Path) -> Self {
        let session_of = |entry: &Path| Folder::of_intercepts(entry).map(|folder| folder.name);
        if let Some(own) = session_of(intercepts) {
            self.0.retain(|entry| session_of(entry) != Some(own));
        }
        self
    }

    pub fn without_any_session(mut self) -> Self {
        self.0
            .retain(|entry| Folder::of_intercepts(entry).is_none());
        self
    }

    /// Puts a session's intercepts and its guard in front, unless they are first already.
    pub fn with(mut self, intercepts: &Path) -> Self {
        if self.0.first().is_none_or(|entry| entry != intercepts) {
            let guard = Folder::of_intercepts(intercepts).and_then(|own| Guard::find(own.name));
            let front = [Some(intercepts.into()), guard.map(|guard| guard.commands())];
            self.0.splice(..0, front.into_iter().flatten());
        }
        self
    }

    pub fn joined(&self) -> Result<OsString> {
        env::join_paths(&self.0).context("cannot put the intercepts on PATH")
    }

    /// An empty entry means the working folder.
    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.0.iter().map(|entry| Path::new(".").join(entry))
    }

    /// Every file that the command could mean, the best first.
    pub fn candidates(&self, command: &OsStr) -> Vec<PathBuf> {
        let names = os::program_file_names(command);
        let mut files = Vec::new();
        for folder in self.folders() {
            files.extend(names.iter().map(|name| folder.join(name)));
        }
        files
    }

    /// The commands that have a file with this extension in one of the folders.
    pub fn commands_ending_in(&self, extension: &str) -> BTreeSet<String> {
        let mut commands = BTreeSet::new();
        for entry in self.folders().flat_map(fs::read_dir).flatten().flatten() {
            let name = entry.file_name();
            let own = Path::new(&name).extension().unwrap_or_default();
            if own.eq_ignore_ascii_case(extension) {
                commands.insert(os::command_name(&name));
            }
        }
        commands
    }

    /// The program behind an intercept.
    pub fn real_tool(&self, command: &OsStr) -> Option<PathBuf> {
        self.real_tools(command).next()
    }

    /// The programs of this name, the best first. No link to this program is among them.
    pub fn real_tools(&self, command: &OsStr) -> impl Iterator<Item = PathBuf> {
        let own = env::current_exe().and_then(fs::canonicalize).ok();
        let leads_to_us = move |path: &Path| {
            if path.parent().and_then(Folder::of_intercepts).is_some() {
                // The intercept of an outer session counts as the real tool.
                return false;
            }
            fs::canonicalize(path)
                .is_ok_and(|file| is_own_name(&bare_name(file.as_ref())) || Some(file) == own)
        };
        let candidates = self.candidates(command).into_iter();
        candidates.filter(move |path| os::is_executable(path) && !leads_to_us(path))
    }

    /// The program that the caller of this intercept meant: the one at the path that the seal turned
    /// aside, the one with the ending that the caller gave, or else the one behind the intercept on `PATH`.
    pub fn meant_tool(&self, command: &OsStr) -> Option<PathBuf> {
        let by_path = seal::redirected_from().filter(|path| os::is_executable(path));
        by_path
            .or_else(|| self.real_tool(&spelt_out(command)?))
            .or_else(|| self.real_tool(command))
    }
}

/// The bare name of a command that may be given as a path.
pub fn bare_name(command: &OsStr) -> String {
    os::command_name(Path::new(command).file_name().unwrap_or(command))
}

pub fn is_path(command: &OsStr) -> bool {
    Path::new(command).file_name() != Some(command)
}

/// The file that a path or a name means. On Windows a name may also be in the working folder.
pub fn locate(command: &OsStr, path: &SearchPath) -> Option<PathBuf> {
    let names = os::program_file_names(command);
    let mut files = Vec::new();
    if is_path(command) {
        files.extend(names.iter().map(PathBuf::from));
    } else {
        files.extend(path.candidates(command));
        if cfg!(windows) {
            files.extend(names.iter().map(|name| Path::new(".").join(name)));
        }
    }
    files.retain(|file| file.exists());
    // A file that cannot be run is still given, so that the error can say so.
    let runnable = files.iter().find(|file| os::is_executable(file));
    runnable.or(files.first()).cloned()
}
