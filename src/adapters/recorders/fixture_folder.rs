//! The folder of fixtures beside a recorded scenario.
//!
//! A fixture is named by the hash of its content, so new ones can go in beside the old.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

pub const HASH_DIGITS: usize = 20;
/// Git must neither skip a fixture nor convert its line ends.
const GIT_FILES: [(&str, &str); 2] = [(".gitattributes", "* -text\n"), (".gitignore", "!*\n")];

pub struct RecordedFixtures {
    path: PathBuf,
    /// These files were not there before.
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

    /// Moves these files in from the folder where they were staged.
    pub fn add(&mut self, staged: &Path, names: &BTreeSet<String>) -> io::Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        fs::create_dir_all(&self.path)?;
        for (name, content) in GIT_FILES {
            let file = self.path.join(name);
            if !file.exists() {
                self.new_files.push(file.clone());
                fs::write(file, content)?;
            }
        }
        for name in names {
            let file = self.path.join(name);
            if !file.exists() {
                self.new_files.push(file.clone());
            }
            move_into_place(&staged.join(name), &file)?;
        }
        Ok(())
    }

    /// Leaves the folder as it was, after a failure.
    pub fn undo(self) {
        self.delete(&self.new_files);
    }

    /// Deletes the fixtures of earlier recordings. Files that the user put there stay.
    pub fn keep_only(self, names: &BTreeSet<String>) {
        let Ok(entries) = fs::read_dir(&self.path) else {
            return;
        };
        let mut to_delete = Vec::new();
        let mut kept = 0;
        for entry in entries.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if is_fixture_name(&name) && !names.contains(&name) {
                to_delete.push(entry.path());
            } else {
                kept += 1;
            }
        }
        if names.is_empty() && kept == GIT_FILES.len() {
            to_delete.extend(GIT_FILES.map(|(name, _)| self.path.join(name)));
        }
        self.delete(&to_delete);
    }

    /// The folder goes too if it is left empty. What cannot be deleted does no harm.
    fn delete(&self, files: &[PathBuf]) {
        for file in files {
            let _ = fs::remove_file(file);
        }
        let _ = fs::remove_dir(&self.path);
    }
}

fn is_fixture_name(name: &str) -> bool {
    let Some((hash, _)) = name.split_once('.') else {
        return false;
    };
    hash.len() == HASH_DIGITS && hash.bytes().all(|digit| digit.is_ascii_hexdigit())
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
