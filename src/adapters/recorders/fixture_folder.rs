//! The folder of fixtures beside a recorded scenario.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

pub const HASH_DIGITS: usize = 20;
/// Git must neither skip a fixture nor convert its line ends.
const GIT_FILES: [(&str, &str); 2] = [(".gitattributes", "* -text\n"), (".gitignore", "!*\n")];
const ROLES: [&str; 7] = [
    "stdin", "stdout", "stderr", "input", "file", "tree", "jsonl",
];

pub struct RecordedFixtures {
    pub path: PathBuf,
    /// These files were not there before, and no scenario refers to them yet.
    new_files: Vec<PathBuf>,
}

impl RecordedFixtures {
    pub fn folder_name(scenario: &Path) -> String {
        format!(
            "{}.fixtures",
            scenario.file_name().unwrap_or_default().display()
        )
    }

    pub fn of(scenario: &Path) -> Self {
        Self {
            path: scenario.with_file_name(Self::folder_name(scenario)),
            new_files: Vec::new(),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.path.join(name).symlink_metadata().is_ok()
    }

    /// Moves a file in from where it was staged.
    pub fn add(&mut self, staged: &Path, name: &str) -> io::Result<()> {
        fs::create_dir_all(&self.path)?;
        for (name, content) in GIT_FILES {
            if !self.has(name) {
                self.new_files.push(self.path.join(name));
                fs::write(self.path.join(name), content)?;
            }
        }
        if !self.has(name) {
            self.new_files.push(self.path.join(name));
        }
        move_into_place(staged, &self.path.join(name))
    }

    pub fn remove<'a>(&self, names: impl Iterator<Item = &'a String>) {
        delete(&Vec::from_iter(names.map(|name| self.path.join(name))));
    }

    /// Leaves the folder as it was, after a failure.
    pub fn undo(self) {
        delete(&self.new_files);
    }

    /// Deletes the fixtures of earlier recordings. Files that the user put there stay.
    pub fn keep_only(self, names: &BTreeSet<&str>, earlier_scenario: &[u8]) {
        let Ok(entries) = fs::read_dir(&self.path) else {
            return;
        };
        let mut to_delete = Vec::new();
        let mut kept = 0;
        for entry in entries.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if !names.contains(&*name) && was_recorded(&name, earlier_scenario) {
                to_delete.push(entry.path());
            } else {
                kept += 1;
            }
        }
        if names.is_empty() && kept == GIT_FILES.len() {
            to_delete.extend(GIT_FILES.map(|(name, _)| self.path.join(name)));
        }
        delete(&to_delete);
    }
}

/// What cannot be deleted does no harm.
fn delete(files: &[PathBuf]) {
    for file in files {
        let _ = fs::remove_file(file);
    }
}

/// The scenario is searched as text, since a merge may have left it unreadable.
fn was_recorded(name: &str, scenario: &[u8]) -> bool {
    let Some((stem, role)) = name.rsplit_once('.') else {
        return false;
    };
    let is_hash = stem.len() == HASH_DIGITS && stem.bytes().all(|digit| digit.is_ascii_hexdigit());
    is_hash || (ROLES.contains(&role) && scenario.contains_str(format!(".fixtures/{name}")))
}

pub fn folder_of(file: &Path) -> &Path {
    match file.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    }
}

/// The file at `to` is at every moment either the old one or the whole new one.
pub fn move_into_place(from: &Path, to: &Path) -> io::Result<()> {
    File::options().write(true).open(from)?.sync_all()?;
    match fs::rename(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            let copy = tempfile::NamedTempFile::new_in(folder_of(to))?;
            fs::copy(from, &copy)?;
            copy.as_file().sync_all()?;
            copy.persist(to)?;
            Ok(())
        }
        moved => moved,
    }
}
