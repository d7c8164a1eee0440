//! Gives stubs the answers that the real tools gave.

use bstr::ByteSlice;

use super::revise::Reviser;
use crate::domain::scenario::{Response, Scenario};
use crate::domain::system::AdapterError;

impl Reviser<'_> {
    /// A stub has one answer, so it is refreshed only if its calls agree, on one that needs no capture.
    pub fn refresh_stubs(&self, scenario: &mut Scenario) -> Result<(), AdapterError> {
        for (index, stub) in scenario.stubs.iter_mut().enumerate() {
            let calls = self.run.placing.sightings.iter().zip(&self.fresh);
            let own =
                calls.filter(|(sighting, _)| sighting.stub == Some(index) && sighting.was_real());
            let answers: Vec<&Response> = own.map(|(_, fresh)| &fresh.response).collect();
            if let Some(first) = answers.first()
                && first.template.is_none()
                && !first
                    .files
                    .iter()
                    .any(|file| file.path.contains_str(".capture."))
                && answers.iter().all(|answer| answer == first)
            {
                stub.response =
                    self.mender
                        .answer(&stub.response, first, Some(self.old.meta.template))?;
            }
        }
        Ok(())
    }
}
