//! Gives stubs the answers that the real tools gave, and adds those that the recorder would.

use bstr::ByteSlice;

use super::call_match::CallMatch;
use super::captures::{patterns_of, renumber_secrets};
use super::reviser::Reviser;
use crate::domain::scenario::{FileId, Response, Scenario, Step};
use crate::domain::system::AdapterError;

impl Reviser<'_> {
    /// A stub has one answer, so it is refreshed only if its calls agree, on one that needs no capture.
    pub fn refresh_stubs(&self, scenario: &mut Scenario) -> Result<(), AdapterError> {
        for (index, stub) in scenario.stubs.iter_mut().enumerate() {
            let calls = self.run.placing.matches.iter().zip(&self.fresh);
            let own = calls
                .filter(|(call_match, _)| call_match.stub == Some(index) && call_match.was_real());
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
                    self.patcher
                        .answer(&stub.response, first, Some(self.old.meta.template))?;
            }
        }
        Ok(())
    }

    /// They follow the scenario's own stubs, which come before those of its includes.
    pub fn add_stubs(&mut self, scenario: &mut Scenario) -> Result<(), AdapterError> {
        let (meta, recording) = (&self.old.meta, &self.run.recording.scenario);
        let mut added = recording.stubs.clone();
        for stub in &mut added {
            stub.response =
                self.patcher
                    .answer(&Response::default(), &stub.response, Some(meta.template))?;
            stub.response.is_guessed = !self.run.placing.matches.iter().any(CallMatch::was_real);
            for pattern in patterns_of(&mut stub.expectation) {
                renumber_secrets(pattern, meta, self.run.known);
            }
        }
        let own = self.old.own_stubs().count();
        scenario.stubs.splice(own..own, added);
        Ok(())
    }
}

impl Scenario {
    /// The stubs that no include has brought.
    pub fn own_stubs(&self) -> impl Iterator<Item = &Step> {
        let is_own = |stub: &&Step| {
            stub.origin
                .span
                .is_none_or(|span| span.file == FileId::default())
        };
        self.stubs.iter().filter(is_own)
    }
}
