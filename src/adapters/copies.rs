//! Temporary copies of a folder, for runs that must not disturb it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use walkdir::{DirEntry, WalkDir};

use super::os;
use crate::domain::limits::{COPIED_BYTES, COPIED_ENTRIES};
use crate::domain::system::{AdapterError, DEFAULT_STATE_FOLDER};
use crate::ports::{Copier, FolderCopy};

pub struct TemporaryCopies;

struct TemporaryCopy {
    parent: TempDir,
    path: PathBuf,
}

impl Copier for TemporaryCopies {
    fn copy(&self, folder: &Path) -> Result<Box<dyn FolderCopy>, AdapterError> {
        let copy = copy_of(folder).with_context(|| format!("cannot copy {}", folder.display()))?;
        Ok(Box::new(copy))
    }
}

impl FolderCopy for TemporaryCopy {
    fn path(&self) -> PathBuf {
        self.path.clone()
    }
}

impl Drop for TemporaryCopy {
    fn drop(&mut self) {
        make_removable(self.parent.path());
    }
}

/// Nothing can be removed from a folder that is read-only.
pub fn make_removable(folder: &Path) {
    for entry in WalkDir::new(folder).into_iter().flatten() {
        if entry.file_type().is_dir() {
            let _ = os::set_mode(entry.path(), 0o700);
        }
    }
}

fn copy_of(folder: &Path) -> Result<TemporaryCopy> {
    let folder = dunce::canonicalize(folder)?;
    let entries = list(&folder)?;
    let parent = tempfile::Builder::new()
        .prefix("cli-replay-copy-")
        .tempdir()?;
    let name = folder
        .file_name()
        .context("it is the root of a file system")?;
    let path = dunce::canonicalize(parent.path())?.join(name);
    let copy = TemporaryCopy { parent, path };
    let twin_of = |original: &Path| match original.strip_prefix(&folder) {
        Ok(inner) => copy.path.join(inner),
        Err(_) => original.into(),
    };
    for entry in &entries {
        match copy_entry(entry, &twin_of) {
            // Another process has removed it since it was listed, and may have made it again.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(_) if entry.path().symlink_metadata().is_err() => {}
            copied => copied.with_context(|| entry.path().display().to_string())?,
        }
    }
    // A folder that is read-only has to be filled first.
    for entry in entries
        .iter()
        .rev()
        .filter(|entry| entry.file_type().is_dir())
    {
        if let Ok(metadata) = entry.metadata() {
            fs::set_permissions(twin_of(entry.path()), metadata.permissions())?;
        }
    }
    Ok(copy)
}

fn list(folder: &Path) -> Result<Vec<DirEntry>> {
    let is_wanted = |entry: &DirEntry| {
        entry.depth() == 0
            || !(entry.file_name() == DEFAULT_STATE_FOLDER || leads_to_other_checkout(entry))
    };
    let mut entries = Vec::new();
    let mut bytes = 0;
    for entry in WalkDir::new(folder).into_iter().filter_entry(is_wanted) {
        let entry = match entry {
            Err(error)
                if error
                    .io_error()
                    .is_some_and(|cause| cause.kind() == io::ErrorKind::NotFound) =>
            {
                continue;
            }
            entry => entry?,
        };
        bytes += entry.metadata().map_or(0, |metadata| metadata.len());
        entries.push(entry);
        ensure!(
            entries.len() <= COPIED_ENTRIES && bytes <= COPIED_BYTES,
            "it has more than the limit of 200,000 entries or 2 GiB"
        );
    }
    Ok(entries)
}

/// Through the `.git` file of a linked work tree, git in the copy would change the original.
fn leads_to_other_checkout(entry: &DirEntry) -> bool {
    if entry.file_name() != ".git" || !entry.file_type().is_file() {
        return false;
    }
    let text = fs::read_to_string(entry.path()).unwrap_or_default();
    text.strip_prefix("gitdir: ")
        .is_some_and(|path| Path::new(path).is_absolute())
}

/// Pipes, sockets and devices are left out.
fn copy_entry(entry: &DirEntry, twin_of: &dyn Fn(&Path) -> PathBuf) -> io::Result<()> {
    let (original, kind) = (entry.path(), entry.file_type());
    let twin = twin_of(original);
    if kind.is_dir() {
        fs::create_dir(twin)
    } else if kind.is_symlink() {
        os::symlink(&twin_of(&fs::read_link(original)?), &twin)
    } else if kind.is_file() {
        let metadata = entry.metadata()?;
        let mut file = File::create(twin)?;
        io::copy(&mut File::open(original)?, &mut file)?;
        // make goes by these times.
        file.set_modified(metadata.modified()?)?;
        file.set_permissions(metadata.permissions())
    } else {
        Ok(())
    }
}
