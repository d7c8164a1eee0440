//! Patches the files of a scenario, once the result is known to be valid.

use super::context::Update;
use super::options::UpdateError;
use crate::app::validate::require_valid_branches;
use crate::domain::recording::FixtureSink;
use crate::domain::scenario::Scenario;
use crate::domain::update::{FixtureChanges, Revision};

impl Update<'_> {
    pub(super) fn write(
        &self,
        mut revision: Revision,
        staged: &dyn FixtureSink,
    ) -> Result<String, UpdateError> {
        let (services, old) = (self.services, &self.parsed.scenario);
        if revision.scenario == *old {
            return Ok(String::new());
        }
        self.count_patterns(&mut revision.scenario);
        let folder = self.editor.fixture_folder();
        let fixtures =
            FixtureChanges::settle(old, &mut revision.scenario, &folder, services.fixtures);
        let (edit, patched) = self
            .editor
            .prepare(self.parsed, &revision, fixtures, staged)?;
        require_valid_branches(patched, edit.fixtures(), services.renderers)
            .map_err(UpdateError::InvalidResult)?;
        let diff = edit.diff()?;
        if self.options.writes {
            edit.commit()?;
        }
        Ok(diff)
    }

    /// The next update must be given the `--redact` patterns too.
    fn count_patterns(&self, scenario: &mut Scenario) {
        let count = self.options.redact.len();
        if count > 0 {
            scenario
                .meta
                .recorded
                .get_or_insert_default()
                .redact_patterns = count;
        }
    }
}
