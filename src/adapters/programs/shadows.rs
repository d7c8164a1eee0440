//! The folders in which a Windows caller looks for a program before it reaches the intercepts.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::search_path::{SearchPath, bare_name, locate};
use crate::adapters::environment::setting;
use crate::adapters::os;
use crate::domain::system::{Searcher, Shadow};

/// Git's launcher puts these folders of its installation first on `PATH`, as far as they exist.
const GIT_FOLDERS: [&str; 5] = ["mingw64", "mingw32", "ucrt64", "clangarm64", "usr"];
const SHELLS: [&str; 2] = ["bash", "sh"];

pub fn find_shadows(commands: &[String], started: Option<&OsStr>, folder: &Path) -> Vec<Shadow> {
    let mut shadows = vec![shadow_in(folder, Searcher::WorkingFolder, commands)];
    if let Some(windows) = setting("SystemRoot").map(PathBuf::from) {
        for folder in [windows.join("System32"), windows.join("System"), windows] {
            shadows.push(system_shadow(&folder, commands));
        }
    }
    let path = SearchPath::current();
    // Any script may start the shell that is on PATH.
    let shells = started.into_iter().chain(SHELLS.map(OsStr::new));
    let mut seen = BTreeSet::new();
    for shell in shells.filter_map(|name| locate(name, &path)) {
        for folder in put_first_by(&shell) {
            if dunce::canonicalize(&folder).is_ok_and(|real| seen.insert(real)) {
                shadows.push(shadow_in(
                    &folder,
                    Searcher::GitShell(shell.clone()),
                    commands,
                ));
            }
        }
    }
    shadows.retain(|shadow| !shadow.commands.is_empty());
    shadows
}

/// `CreateProcess` adds no other ending than `.exe`.
fn system_shadow(folder: &Path, commands: &[String]) -> Shadow {
    let is_here = |command: &&String| folder.join(format!("{command}.exe")).is_file();
    Shadow {
        folder: folder.into(),
        searcher: Searcher::System,
        commands: commands.iter().filter(is_here).cloned().collect(),
    }
}

fn shadow_in(folder: &Path, searcher: Searcher, commands: &[String]) -> Shadow {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let programs: BTreeSet<String> = entries
        .filter(os::is_executable_entry)
        .map(|entry| os::command_name(&entry.file_name()))
        .collect();
    let is_here = |command: &&String| programs.contains(*command);
    Shadow {
        folder: folder.into(),
        searcher,
        commands: commands.iter().filter(is_here).cloned().collect(),
    }
}

/// Git's `bin\bash.exe` is a launcher for `usr\bin\bash.exe`. Any other program gives no folders.
fn put_first_by(program: &Path) -> Vec<PathBuf> {
    let (Some(name), Some(root)) = (program.file_name(), program.ancestors().nth(2)) else {
        return Vec::new();
    };
    let is_launcher = SHELLS.contains(&bare_name(name).as_str())
        && root.join("usr").join("bin").join(name).is_file();
    if !is_launcher {
        return Vec::new();
    }
    let home = setting("HOME").or_else(|| setting("USERPROFILE"));
    let parents = GIT_FOLDERS.iter().map(|folder| root.join(folder));
    parents
        .chain(home.map(PathBuf::from))
        .map(|parent| parent.join("bin"))
        .collect()
}
