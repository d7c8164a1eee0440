//! Copies of what a replay in place has replaced, in the user's own state folder.
//!
//! A set of them is a folder with a list of paths, and below `files` a copy of each under its whole path.

use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};

use super::copies::{Existing, copy_tree, files_under, remove_tree};
use crate::adapters::environment::setting;
use crate::adapters::os;
use crate::domain::redaction::holds_placeholder;
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::ports::Backups;

const WEEK: Duration = Duration::from_secs(7 * 24 * 60 * 60);
const LIST: &str = "paths.jsonl";

pub struct BackupFolder(pub PathBuf);

fn all_backups() -> PathBuf {
    let chosen = setting("XDG_STATE_HOME").or_else(|| setting("LOCALAPPDATA"));
    let chosen = chosen.map(PathBuf::from).filter(|path| path.is_absolute());
    let home = || env::home_dir().unwrap_or_else(env::temp_dir);
    let state = chosen.unwrap_or_else(|| home().join(".local").join("state"));
    state.join("cli-replay").join("replaced")
}

/// Removes the sets that are more than a week old.
pub fn expire() {
    expire_in(&all_backups());
}

fn expire_in(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let changed = fs::metadata(entry.path().join(LIST)).and_then(|list| list.modified());
        if changed.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > WEEK)) {
            let _ = remove_tree(&entry.path());
        }
    }
}

fn has_placeholder(file: &Path) -> bool {
    let is_plain = file.symlink_metadata().is_ok_and(|file| file.is_file());
    is_plain && fs::read(file).is_ok_and(|content| holds_placeholder(&content))
}

impl BackupFolder {
    /// Nothing is made until something is kept.
    pub fn new() -> Self {
        let name = format!("{:08x}", uuid::Uuid::new_v4().as_fields().0);
        Self(all_backups().join(name))
    }

    fn copy_of(&self, path: &Path) -> PathBuf {
        let mut copy = self.folder();
        let is_name = |part: &Component| matches!(part, Component::Normal(_));
        copy.extend(path.components().filter(is_name));
        copy
    }

    fn copy(&self, path: &Path) -> Result<()> {
        let copy = self.copy_of(path);
        let is_listed = self.kept().iter().any(|kept| path.starts_with(kept));
        if is_listed {
            return Ok(());
        }
        if !self.0.exists() {
            expire_in(self.0.parent().unwrap_or(&self.0));
        }
        let parent = copy.parent().unwrap_or(&copy);
        os::private_folder().recursive(true).create(parent)?;
        copy_tree(path, &copy, Existing::Stays)?;
        let line = serde_json::to_string(&Bytes::from_os(path))? + "\n";
        let mut options = os::private_file();
        let mut list = options.create(true).append(true).open(self.0.join(LIST))?;
        Ok(list.write_all(line.as_bytes())?)
    }

    fn put_back_under(&self, path: &Path) -> io::Result<()> {
        let top = self.copy_of(path);
        for copy in Vec::from_iter(files_under(&top)) {
            let mut file = path.to_owned();
            file.extend(copy.strip_prefix(&top).into_iter().flatten());
            if has_placeholder(&file) {
                // Writing keeps the file's owner and its other names, where that is allowed.
                fs::copy(&copy, &file)
                    .map(drop)
                    .or_else(|_| copy_tree(&copy, &file, Existing::IsReplaced))?;
                fs::remove_file(copy)?;
            }
        }
        Ok(())
    }
}

impl Backups for BackupFolder {
    fn keep(&self, path: &Path) -> Result<(), AdapterError> {
        let folder = self.0.display();
        let cannot = || format!("what is there cannot be kept in {folder}");
        Ok(self.copy(path).with_context(cannot)?)
    }

    fn kept(&self) -> Vec<PathBuf> {
        let list = fs::read_to_string(self.0.join(LIST)).unwrap_or_default();
        let paths = list.lines().flat_map(serde_json::from_str::<Bytes>);
        paths.map(|path| path.path().into()).collect()
    }

    fn folder(&self) -> PathBuf {
        self.0.join("files")
    }

    fn will_put_back(&self, path: &Path) -> bool {
        self.copy_of(path).is_file() && has_placeholder(path)
    }

    fn put_back(&self) {
        let kept = self.kept();
        for path in &kept {
            let _ = self.put_back_under(path);
        }
        let is_gone = |path: &PathBuf| self.copy_of(path).symlink_metadata().is_err();
        if !kept.is_empty() && kept.iter().all(is_gone) {
            let _ = remove_tree(&self.0);
        }
    }
}
