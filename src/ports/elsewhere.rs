//! Running a test somewhere else than here.

use std::path::{Path, PathBuf};

use super::loading::ScenarioSource;
use crate::domain::scenario::Fixtures;
use crate::domain::system::AdapterError;

pub trait Copier {
    /// Copies a folder, under the same name, with its modes, times and links. State folders are
    /// left out. Fails if it is too large to copy for each run.
    fn copy(&self, folder: &Path) -> Result<Box<dyn FolderCopy>, AdapterError>;
}

/// Dropping it removes it.
pub trait FolderCopy {
    /// The path of the copy, with links resolved.
    fn path(&self) -> PathBuf;
}

/// Opens other scenarios than the one that a use case was set up for.
pub trait ScenarioFiles {
    fn source(&self, file: &Path) -> Box<dyn ScenarioSource>;
    fn fixtures(&self, file: &Path) -> Box<dyn Fixtures>;
}
