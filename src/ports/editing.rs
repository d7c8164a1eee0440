//! Changing the files of a scenario in place.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::domain::recording::FixtureSink;
use crate::domain::scenario::{Fixtures, ParsedScenario};
use crate::domain::system::AdapterError;
use crate::domain::update::{FixtureChanges, Revision};

/// New contents for the files of a scenario.
#[derive(Default)]
pub struct FileChanges {
    /// The old and the new text of each file that holds YAML.
    pub sources: BTreeMap<String, (String, String)>,
    pub fixtures: BTreeMap<PathBuf, Vec<u8>>,
}

pub trait ScenarioEditor {
    /// Fails before it replaces any file if one cannot be written.
    fn replace(&self, changes: &FileChanges) -> Result<(), AdapterError>;

    /// The changes that make the files read as a revision which has no new fixtures.
    fn patched(
        &self,
        old: &ParsedScenario,
        revision: &Revision,
    ) -> Result<FileChanges, AdapterError>;

    /// The name of the folder, beside the scenario, that new fixtures go in.
    fn fixture_folder(&self) -> String;

    /// Writes nothing. Fails unless the changed files would read back as the revision, which it also gives.
    fn prepare<'a>(
        &self,
        old: &ParsedScenario,
        revision: &Revision,
        fixtures: FixtureChanges,
        staged: &'a dyn FixtureSink,
    ) -> Result<(Box<dyn PendingEdit + 'a>, ParsedScenario), AdapterError>;
}

pub trait PendingEdit {
    /// The fixtures as they will be.
    fn fixtures(&self) -> &dyn Fixtures;
    /// A unified diff, which is empty if nothing changes.
    fn diff(&self) -> Result<String, AdapterError>;
    /// Fails before it replaces any file if one has changed since it was read.
    fn commit(&self) -> Result<(), AdapterError>;
}
