//! The files on disk around a call.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::Context;

use super::clock;
use super::copies::remove_tree;
use super::ignored::is_ignored;
use crate::adapters::os;
use crate::domain::files::{FileKind, FileState, FileView};
use crate::domain::system::AdapterError;
use crate::ports::{FileContent, Workspace};

pub struct Disk;

impl FileView for Disk {
    fn state(&self, path: &Path) -> Option<FileState> {
        let metadata = path.symlink_metadata().ok()?;
        let kind = if metadata.is_symlink() {
            FileKind::Link(fs::read_link(path).ok()?)
        } else if metadata.is_dir() {
            FileKind::Folder
        } else if metadata.is_file() {
            FileKind::File
        } else {
            FileKind::Special
        };
        let modified = metadata.modified().ok();
        Some(FileState {
            kind,
            length: metadata.len(),
            modified: modified.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok()),
            mode: os::mode_of(&metadata),
            identity: os::identity(&metadata),
        })
    }

    fn changed_at(&self, path: &Path) -> Option<Duration> {
        os::changed_at(&path.symlink_metadata().ok()?)
    }

    fn made_at(&self, path: &Path) -> Option<Duration> {
        let created = path.symlink_metadata().ok()?.created().ok()?;
        created.duration_since(SystemTime::UNIX_EPOCH).ok()
    }

    fn fence(&self, is_exact: bool) -> Duration {
        if is_exact {
            // A change to come may bear the tick's own time, and must still exceed the fence.
            clock::next_tick().saturating_sub(Duration::from_nanos(1))
        } else {
            clock::before_this_tick()
        }
    }

    fn is_ignored(&self, project: &Path, path: &Path) -> bool {
        is_ignored(project, path)
    }

    fn names_in(&self, folder: &Path) -> Result<Vec<OsString>, AdapterError> {
        let entries =
            fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
        let mut names = Vec::new();
        for entry in entries {
            names.push(entry?.file_name());
        }
        names.sort();
        Ok(names)
    }

    fn few_names_in(&self, folder: &Path, most: usize) -> Option<Vec<OsString>> {
        let entries = fs::read_dir(folder).ok()?.flatten().take(most + 1);
        let mut names: Vec<_> = entries.map(|entry| entry.file_name()).collect();
        names.sort();
        (names.len() <= most).then_some(names)
    }

    fn open(&self, path: &Path) -> Result<Box<dyn Read>, AdapterError> {
        Ok(Box::new(File::open(path)?))
    }
}

impl Workspace for Disk {
    fn write_file(
        &self,
        path: &Path,
        content: FileContent,
        mode: Option<u32>,
    ) -> Result<(), AdapterError> {
        make_parent(path)?;
        let mut file = match File::create(path) {
            Err(error)
                if error.kind() == ErrorKind::PermissionDenied && fs::remove_file(path).is_ok() =>
            {
                File::create(path)?
            }
            created => created?,
        };
        if let Some(mode) = mode {
            os::set_mode(path, mode)?;
        }
        Ok(fill(&mut file, content)?)
    }

    fn write_special(&self, path: &Path, content: FileContent) -> Result<(), AdapterError> {
        let mut file = File::options().write(true).open(path)?;
        Ok(fill(&mut file, content)?)
    }

    fn is_special(&self, path: &Path) -> bool {
        fs::metadata(path).is_ok_and(|existing| !existing.is_file())
    }

    fn make_link(&self, path: &Path, target: &Path) -> Result<(), AdapterError> {
        make_parent(path)?;
        if path.symlink_metadata().is_ok() {
            fs::remove_file(path)?;
        }
        Ok(os::symlink(target, path)?)
    }

    fn make_folder(&self, path: &Path) -> Result<(), AdapterError> {
        Ok(fs::create_dir_all(path)?)
    }

    fn remove(&self, path: &Path) -> Result<(), AdapterError> {
        Ok(remove_tree(path)?)
    }

    fn set_mode(&self, path: &Path, mode: u32) -> Result<(), AdapterError> {
        Ok(os::set_mode(path, mode)?)
    }
}

fn make_parent(path: &Path) -> io::Result<()> {
    match path.parent() {
        Some(parent) => fs::create_dir_all(parent),
        None => Ok(()),
    }
}

fn fill(file: &mut File, content: FileContent) -> io::Result<()> {
    match content {
        FileContent::Bytes(bytes) => file.write_all(bytes)?,
        FileContent::Stream(source) => {
            io::copy(source, file)?;
        }
        FileContent::CopyOf(source) => {
            io::copy(&mut File::open(source)?, file)?;
        }
    }
    Ok(())
}
