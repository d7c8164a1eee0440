//! `PATH`: reading it, changing it, and finding programs on it.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

use super::environment::setting;
use super::os;
use super::state::Folder;
use crate::ports::Programs;

/// `execvp` searches these when there is no `PATH`.
const DEFAULT_PATH: &str = if cfg!(unix) { "/usr/bin:/bin" } else { "" };

pub struct SearchPath(Vec<PathBuf>);

impl SearchPath {
    pub fn current() -> Self {
        let path = setting("PATH").unwrap_or_else(|| DEFAULT_PATH.into());
        Self(env::split_paths(&path).collect())
    }

    pub fn with_first(mut self, folder: &Path) -> Self {
        self.0.insert(0, folder.into());
        self
    }

    /// The folders of other sessions stay: a command that an outer session intercepts must not get past it.
    pub fn without(mut self, intercepts: &Path) -> Self {
        let session_of =
            |entry: &Path| Folder::of_intercepts(entry).map(|folder| (folder.kind, folder.name));
        if let Some(own) = session_of(intercepts) {
            self.0.retain(|entry| session_of(entry) != Some(own));
        }
        self
    }

    pub fn joined(&self) -> Result<OsString> {
        env::join_paths(&self.0).context("cannot put the intercepts on PATH")
    }

    /// An empty entry means the working folder.
    fn folders(&self) -> impl Iterator<Item = PathBuf> {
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

    /// The program behind an intercept. A hand-made link to this program is not it.
    pub fn real_tool(&self, command: &OsStr) -> Option<PathBuf> {
        let own = env::current_exe().and_then(fs::canonicalize).ok();
        let is_hand_made = |path: &Path| {
            let is_installed = path.parent().and_then(Folder::of_intercepts).is_some();
            !is_installed && fs::canonicalize(path).ok() == own
        };
        let mut candidates = self.candidates(command).into_iter();
        candidates.find(|path| os::is_executable(path) && !is_hand_made(path))
    }
}

/// The programs on this process's `PATH`.
pub struct InstalledPrograms;

impl Programs for InstalledPrograms {
    fn names(&self) -> Vec<String> {
        // Entries such as /bin and /usr/bin are often one folder, which is listed only once.
        let folders: BTreeSet<_> = SearchPath::current()
            .folders()
            .flat_map(fs::canonicalize)
            .collect();
        let mut names = Vec::new();
        for entries in folders.into_iter().flat_map(fs::read_dir) {
            for entry in entries.flatten().filter(os::is_executable_entry) {
                names.push(os::command_name(&entry.file_name()));
            }
        }
        names
    }

    fn is_installed(&self, name: &str) -> bool {
        SearchPath::current().real_tool(name.as_ref()).is_some()
    }

    fn bare_name(&self, command: &OsStr) -> String {
        bare_name(command)
    }
}

/// The bare name of a command that may be given as a path.
pub fn bare_name(command: &OsStr) -> String {
    os::command_name(Path::new(command).file_name().unwrap_or(command))
}

/// The file that a path or a name means. On Windows a name may also be in the working folder.
pub fn locate(command: &OsStr, path: &SearchPath) -> Option<PathBuf> {
    let is_path = Path::new(command).file_name() != Some(command);
    let names = os::program_file_names(command);
    let mut files = Vec::new();
    if is_path {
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
