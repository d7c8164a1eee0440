//! The private folders that isolated tests run in.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::sessions::Sessions;
use crate::domain::isolation::Layout;
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

/// What a sandbox is made for.
#[derive(Clone, PartialEq)]
pub struct Project {
    /// It has no link in it.
    pub root: PathBuf,
    /// The barrier sees each change, so the copy may have links in the place of what is large.
    pub is_watched: bool,
}

pub trait Sandboxes {
    /// Gives a sandbox in which nothing has changed yet.
    fn open(&self, project: &Project) -> Result<Box<dyn Sandbox + '_>, AdapterError>;

    /// Makes the next sandboxes of a project start as it is now, whatever becomes of it meanwhile.
    fn freeze(&self, project: &Project) -> Result<(), AdapterError>;

    /// Where a path of the frozen project is kept as it was.
    fn frozen(&self, original: &Path) -> Option<PathBuf>;
}

pub trait Sandbox {
    fn layout(&self) -> &Layout;

    /// The text with the copy in the place of each path that leads into the project.
    fn relocate(&self, text: &[u8]) -> Bytes;

    /// What the copy of an original is made from.
    fn source_of(&self, original: &Path) -> PathBuf;

    /// A state folder that goes with the sandbox.
    fn sessions(&self) -> &dyn Sessions;

    /// Puts a copy in the place of the link that leads to an original. Tells whether there was one.
    fn copy_in(&self, original: &Path) -> Result<bool, AdapterError>;

    /// Makes a private path stand for a real one, which keeps what the test does to it.
    fn share(&self, private: &Path, real: &Path) -> Result<(), AdapterError>;

    /// Waits until no other test has any of these entries of the shared folders, and takes those that
    /// are free. What the user has in the place of one that is `to_set_aside` comes back at the end.
    fn claim(
        &self,
        entries: &BTreeSet<PathBuf>,
        to_set_aside: &BTreeSet<PathBuf>,
    ) -> Result<(), AdapterError>;

    /// Notes the private paths that the next test needs restored. `None` stands for all.
    fn note_changes(&self, changes: Option<Vec<PathBuf>>);

    /// From now on nothing removes the sandbox.
    fn keep(&self);

    /// Gives up the claims, and brings the shared paths up to date.
    fn close(self: Box<Self>) -> Result<(), AdapterError>;
}
