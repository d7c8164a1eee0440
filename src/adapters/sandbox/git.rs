//! What git needs in order to work in a copy, and never on the original.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::ByteSlice;

use crate::domain::text::Bytes;

/// The files of a copy have other inodes and change times, and `git diff-index` would call them modified.
const COPY_SETTINGS: &str =
    "\n[core]\n\ttrustctime = false\n\tcheckStat = minimal\n\tfsmonitor = false\n";

/// These files of a git folder may hold the absolute path of a work tree or of another git folder.
const POINTERS: [&str; 4] = ["gitdir", "commondir", "config", "config.worktree"];

fn is_in_git_folder(path: &Path) -> bool {
    let has = |name| path.with_file_name(name).exists();
    has("HEAD") && (has("objects") || has("commondir"))
}

fn name_of(path: &Path) -> &OsStr {
    path.file_name().unwrap_or_default()
}

/// Objects never change, so a copy borrows them.
pub fn is_object_store(folder: &Path) -> bool {
    name_of(folder) == "objects" && is_in_git_folder(folder)
}

/// Large files are kept here, as if git ignored them.
pub fn is_large_file_store(folder: &Path) -> bool {
    name_of(folder) == "lfs" && is_in_git_folder(folder)
}

pub fn borrow_objects(original: &Path, copy: &Path) -> io::Result<()> {
    fs::create_dir_all(copy.join("pack"))?;
    fs::create_dir_all(copy.join("info"))?;
    let line = [&Bytes::from_os(original), &b"\n"[..]].concat();
    fs::write(copy.join("info").join("alternates"), line)
}

pub fn holds_paths(file: &Path) -> bool {
    let name = name_of(file);
    name == ".git" || (POINTERS.iter().any(|known| name == *known) && is_in_git_folder(file))
}

/// What the copy of a file that holds paths gets at its end.
pub fn addition_to(file: &Path) -> &'static str {
    if name_of(file) == "config" {
        COPY_SETTINGS
    } else {
        ""
    }
}

/// The folder with the history that a `.git` file or link leads to, as in a linked work tree or a submodule.
pub fn folder_behind(dot_git: &Path) -> Option<PathBuf> {
    let named_in = |file: &Path, label: &str| {
        let text = fs::read(file).ok()?;
        let path = text.strip_prefix(label.as_bytes())?.trim().to_path().ok()?;
        Some(file.parent()?.join(path))
    };
    let own = named_in(dot_git, "gitdir:").unwrap_or(dot_git.into());
    let common = named_in(&own.join("commondir"), "").unwrap_or(own);
    let common = dunce::canonicalize(common).ok()?;
    is_object_store(&common.join("objects")).then_some(common)
}
