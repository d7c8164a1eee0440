//! Where things are in a sandbox, and which folders all tests share.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::domain::text::Bytes;

/// Scripts make entries here by fixed names, whatever `TMPDIR` says. macOS has the last two.
pub const SHARED_FOLDERS: [&str; 5] = [
    "/tmp",
    "/var/tmp",
    "/dev/shm",
    "/private/tmp",
    "/private/var/tmp",
];

/// No path here has a link in it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Layout {
    /// The sandbox's own folder.
    pub base: Bytes,
    /// The state folder of its sessions.
    pub state: Bytes,
    /// The folders that were copied: the project, and then any git folder that it keeps elsewhere.
    pub originals: Vec<Bytes>,
    /// At or below these originals, the copy has links in the place of what is too large.
    pub linked: Vec<Bytes>,
}

impl Layout {
    /// It stands for the root of the file system. Each folder above a copy has links to its other
    /// entries, so that a relative path leads to the same file as it does from the original.
    pub fn mirror(&self) -> PathBuf {
        self.base.path().join("copy")
    }

    pub fn home(&self) -> PathBuf {
        self.base.path().join("home")
    }

    pub fn temporary(&self) -> PathBuf {
        self.base.path().join("tmp")
    }

    /// The files that stand in for those of a CI job are here.
    pub fn job(&self) -> PathBuf {
        self.base.path().join("job")
    }

    /// The place of an absolute path in the mirror.
    pub fn copy_of(&self, original: &Path) -> PathBuf {
        let mut copy = self.mirror();
        let is_name = |part: &Component| matches!(part, Component::Normal(_));
        copy.extend(original.components().filter(is_name));
        copy
    }

    /// The real path that a path in the mirror stands for.
    pub fn original_of(&self, copy: &Path) -> Option<PathBuf> {
        let below = copy.strip_prefix(self.mirror()).ok()?;
        let project = self.originals.first()?.path();
        Some(project.ancestors().last()?.join(below))
    }

    /// Whether a real path is one of those that have a copy.
    pub fn is_copied(&self, original: &Path) -> bool {
        // The sandbox lies in the project if `TMPDIR` does.
        !original.starts_with(self.base.path()) && is_under_any(original, &self.originals)
    }

    /// The folders that a test may change as it likes.
    pub fn private_folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.home(), self.temporary(), self.job()];
        for original in &self.originals {
            folders.push(self.copy_of(&original.path()));
        }
        folders
    }
}

/// The entry directly in a shared folder that a path is at or below.
pub fn shared_entry(path: &Path) -> Option<PathBuf> {
    SHARED_FOLDERS.iter().find_map(|folder| {
        let name = path.strip_prefix(folder).ok()?.iter().next()?;
        Some(Path::new(folder).join(name))
    })
}

pub fn is_under_any(path: &Path, folders: &[Bytes]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder.path()))
}
