//! `PATH`: reading it, changing it, and finding programs on it.

use std::collections::BTreeSet;
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::os;
use super::state::Folder;

pub struct SearchPath(Vec<PathBuf>);

impl SearchPath {
    /// Without `PATH`, the folders that `execvp` would search. An empty entry would mean the working folder.
    pub fn current() -> Self {
        let path = super::environment::setting("PATH")
            .unwrap_or_else(|| if cfg!(unix) { "/usr/bin:/bin" } else { "" }.into());
        Self(env::split_paths(&path).collect())
    }

    pub fn with_first(mut self, folder: &Path) -> Self {
        self.0.insert(0, folder.into());
        self
    }

    /// The folders of other sessions stay: a command that an outer session intercepts must not get past it.
    pub fn without(mut self, intercepts: &Path) -> Self {
        let identity =
            |entry: &Path| Folder::of_intercepts(entry).map(|folder| (folder.kind, folder.name));
        let own = identity(intercepts);
        self.0
            .retain(|entry| own.is_none() || identity(entry) != own);
        self
    }

    pub fn joined(&self) -> Result<OsString> {
        env::join_paths(&self.0).context("cannot put the intercepts on PATH")
    }

    /// Every file that the command could mean, the best first.
    pub fn candidates(&self, command: &OsStr) -> impl Iterator<Item = PathBuf> {
        let names = os::program_file_names(command);
        self.0.iter().flat_map(move |folder| {
            names
                .clone()
                .into_iter()
                .map(move |name| Path::new(".").join(folder).join(name))
        })
    }

    /// The program behind an intercept. A hand-made link to this program is not it.
    pub fn real_tool(&self, command: &OsStr) -> Option<PathBuf> {
        let own = env::current_exe().and_then(fs::canonicalize).ok();
        let is_hand_made = |path: &Path| {
            path.parent().and_then(Folder::of_intercepts).is_none()
                && fs::canonicalize(path).ok() == own
        };
        self.candidates(command)
            .find(|path| os::is_executable(path) && !is_hand_made(path))
    }

    pub fn programs(&self) -> Vec<String> {
        let folders: BTreeSet<_> = self
            .0
            .iter()
            .filter_map(|folder| fs::canonicalize(Path::new(".").join(folder)).ok())
            .collect();
        let entries = folders
            .into_iter()
            .flat_map(fs::read_dir)
            .flatten()
            .flatten();
        entries
            .filter(os::is_executable_entry)
            .map(|entry| os::command_name(&entry.file_name()))
            .collect()
    }
}

/// The bare name of a command that may be given as a path.
pub fn bare_name(command: &OsStr) -> String {
    os::command_name(Path::new(command).file_name().unwrap_or(command))
}

/// The file that a path or a name means. On Windows a name may also be in the working folder.
pub fn locate(command: &OsStr, path: &SearchPath) -> Option<PathBuf> {
    let is_path = Path::new(command).file_name() != Some(command);
    let beside = os::program_file_names(command)
        .into_iter()
        .map(|name| {
            if is_path {
                name.into()
            } else {
                Path::new(".").join(name)
            }
        })
        .filter(|_| is_path || cfg!(windows));
    let found: Vec<_> = path
        .candidates(command)
        .filter(|_| !is_path)
        .chain(beside)
        .filter(|file| file.exists())
        .collect();
    found
        .iter()
        .find(|file| os::is_executable(file))
        .or(found.first())
        .cloned()
}
