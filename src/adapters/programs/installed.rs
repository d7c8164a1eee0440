//! The programs on this process's `PATH`, as the use cases see them.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::mirror::mirror_without;
use super::search_path::{SearchPath, bare_name, is_path, locate};
use super::shadows::find_shadows;
use crate::adapters::os;
use crate::adapters::state::Folder;
use crate::domain::scenario::Installed;
use crate::domain::system::{AdapterError, Shadow};
use crate::ports::{Programs, SessionEnvironment};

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

    fn found_under(&self, folder: &Path) -> Vec<(String, PathBuf)> {
        let path = SearchPath::current();
        let mut found = Vec::new();
        let entries = path.folders().flat_map(dunce::canonicalize);
        for entry in entries.filter(|entry| entry.starts_with(folder)) {
            for file in entry.read_dir().into_iter().flatten().flatten() {
                let name = os::command_name(&file.file_name());
                if self.is_found_by_name(file.path().as_os_str()) {
                    found.push((name, file.path()));
                }
            }
        }
        found
    }

    fn is_script(&self, command: &OsStr) -> bool {
        let mut start = [0; 2];
        let read = File::open(command).and_then(|mut file| file.read_exact(&mut start));
        is_path(command) && read.is_ok() && start == *b"#!"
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

    fn moved_path(
        &self,
        inside: &SessionEnvironment,
        relocate: &dyn Fn(&Path) -> PathBuf,
    ) -> Vec<PathBuf> {
        let mut entries = SearchPath::behind(inside).0;
        for entry in &mut entries {
            let is_in_session = entry
                .ancestors()
                .any(|above| Folder::parse(above).is_some());
            if !is_in_session {
                *entry = relocate(entry);
            }
        }
        entries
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
