//! Looking at files without changing them.

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::domain::system::AdapterError;

/// A device and an inode, which are equal for two names of one file.
pub type FileIdentity = (u64, u64);

#[derive(Clone, Debug, PartialEq)]
pub enum FileKind {
    File,
    Folder,
    Link(PathBuf),
    /// A device, a pipe or a socket.
    Special,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FileState {
    pub kind: FileKind,
    pub length: u64,
    /// The time counts from the Unix epoch.
    pub modified: Option<Duration>,
    pub mode: Option<u32>,
    pub identity: Option<FileIdentity>,
}

pub trait FileView {
    /// What is at a path, if anything is. A link at its end is not followed.
    fn state(&self, path: &Path) -> Option<FileState>;

    /// When the entry at a path last changed in any way. Unlike `modified`, no program can set this back.
    fn changed_at(&self, path: &Path) -> Option<Duration> {
        self.state(path)?.modified
    }

    /// When the entry at a path was created, if the file system keeps that.
    fn made_at(&self, _path: &Path) -> Option<Duration> {
        None
    }

    /// A time that `changed_at` will exceed for whatever changes from now on. If it `is_exact`,
    /// which takes a short pause, nothing that has changed so far exceeds it.
    fn fence(&self, _is_exact: bool) -> Duration {
        Duration::ZERO
    }

    /// Whether git's rules in a project leave the path out.
    fn is_ignored(&self, _project: &Path, _path: &Path) -> bool {
        false
    }

    /// The names in a folder, in order.
    fn names_in(&self, folder: &Path) -> Result<Vec<OsString>, AdapterError>;

    /// Like `names_in`, but gives up on a folder of more than `most`.
    fn few_names_in(&self, folder: &Path, most: usize) -> Option<Vec<OsString>> {
        self.names_in(folder)
            .ok()
            .filter(|names| names.len() <= most)
    }

    fn open(&self, path: &Path) -> Result<Box<dyn Read>, AdapterError>;
}

/// What a walk found, parents before their content.
#[derive(Default)]
pub struct Listing {
    pub entries: Vec<(PathBuf, FileState)>,
    /// Why the first folder that could not be read could not.
    pub error: Option<AdapterError>,
}

impl dyn FileView + '_ {
    /// Lists a path and what is under it, without following links. Nothing under a path that
    /// `wanted` refuses is looked at.
    pub fn walk(&self, root: &Path, wanted: &dyn Fn(&Path) -> bool) -> Listing {
        let mut listing = Listing::default();
        let mut pending = vec![root.to_owned()];
        while let Some(path) = pending.pop() {
            if !wanted(&path) {
                continue;
            }
            let Some(state) = self.state(&path) else {
                continue;
            };
            if state.kind == FileKind::Folder {
                match self.names_in(&path) {
                    Ok(names) => pending.extend(names.iter().rev().map(|name| path.join(name))),
                    Err(error) => {
                        listing.error.get_or_insert(error);
                    }
                }
            }
            listing.entries.push((path, state));
        }
        listing
    }

    pub fn read(&self, path: &Path) -> Result<Vec<u8>, AdapterError> {
        let mut content = Vec::new();
        self.open(path)?.read_to_end(&mut content)?;
        Ok(content)
    }
}
