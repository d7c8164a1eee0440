//! `PATH`: reading it, changing it, and finding programs on it.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

use super::environment::setting;
use super::mirror::mirror_without;
use super::os;
use super::shadows::find_shadows;
use super::state::{Folder, Guard};
use super::wrappers::spelt_out;
use crate::domain::scenario::Installed;
use crate::domain::scenario::commands::is_own_name;
use crate::domain::system::{AdapterError, Shadow};
use crate::ports::{Programs, SessionEnvironment};

/// `execvp` searches these when there is no `PATH`.
const DEFAULT_PATH: &str = if cfg!(unix) { "/usr/bin:/bin" } else { "" };

pub struct SearchPath(Vec<PathBuf>);

impl SearchPath {
    pub fn current() -> Self {
        let path = setting("PATH").unwrap_or_else(|| DEFAULT_PATH.into());
        Self(env::split_paths(&path).collect())
    }

    /// The `PATH` of a process inside a session.
    pub fn inside(inside: &SessionEnvironment) -> Self {
        let rest = inside
            .rest_of_path
            .clone()
            .unwrap_or_else(|| Self::current().0);
        Self(inside.first_on_path().cloned().chain(rest).collect())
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
        let by_path = os::redirected_from().filter(|path| os::is_executable(path));
        by_path
            .or_else(|| self.real_tool(&spelt_out(command)?))
            .or_else(|| self.real_tool(command))
    }
}

/// The programs on this process's `PATH`.
pub struct InstalledPrograms;

impl Installed for InstalledPrograms {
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

    fn among(&self, names: &[&str]) -> Vec<String> {
        let path = SearchPath::current();
        let mut wanted: BTreeSet<&str> = names.iter().copied().collect();
        let mut found = Vec::new();
        let mut seen_folders = BTreeSet::new();
        for folder in path.folders() {
            if !fs::canonicalize(&folder).is_ok_and(|real| seen_folders.insert(real)) {
                continue;
            }
            wanted.retain(|name| {
                let mut files = os::program_file_names(name.as_ref()).into_iter();
                let is_here = files.any(|file| os::is_executable(&folder.join(file)));
                if is_here {
                    found.push(name.to_string());
                }
                !is_here
            });
        }
        found.sort();
        found
    }
}

impl Programs for InstalledPrograms {
    fn bare_name(&self, command: &OsStr) -> String {
        bare_name(command)
    }

    fn file_name(&self, command: &str) -> String {
        format!("{command}{}", env::consts::EXE_SUFFIX)
    }

    fn is_found_by_name(&self, path: &OsStr) -> bool {
        let search = SearchPath::current();
        let resolved = |file: Option<PathBuf>| fs::canonicalize(file?).ok();
        let given = resolved(locate(path, &search));
        given.is_some() && given == resolved(search.real_tool(bare_name(path).as_ref()))
    }

    fn shadows(
        &self,
        commands: &[String],
        started: Option<&OsStr>,
        folder: Option<&Path>,
    ) -> Vec<Shadow> {
        if !cfg!(windows) {
            return Vec::new();
        }
        let own_folder = env::current_dir().unwrap_or_default();
        find_shadows(commands, started, folder.unwrap_or(&own_folder))
    }

    fn path_without(
        &self,
        names: &[String],
        intercepts: &Path,
    ) -> Result<Option<Vec<PathBuf>>, AdapterError> {
        let SearchPath(mut entries) = SearchPath::current();
        let mut has_changed = false;
        for entry in &mut entries {
            if let Some(mirror) = mirror_without(&Path::new(".").join(&entry), names, intercepts)? {
                *entry = mirror;
                has_changed = true;
            }
        }
        Ok(has_changed.then_some(entries))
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
