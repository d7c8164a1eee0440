//! Turns a finished run into a scenario file.

use std::time::Duration;

use super::record_check::{Checked, Rehearsal};
use super::record_inputs::note_leftovers;
use super::record_options::RecordOptions;
use super::recorded::{NotSaved, Saved};
use super::services::Services;
use crate::domain::recording::{
    Composition, RecordedCall, RunFacts, compose, note_temporary_entries,
};
use crate::domain::scenario::Meta;
use crate::domain::system::AdapterError;
use crate::ports::{Destination, Draft, Ended, Recording};

/// A run that has ended, and all that its scenario is made from.
pub struct FinishedRun<'a> {
    pub services: &'a Services<'a>,
    pub options: &'a RecordOptions,
    pub recording: &'a dyn Recording,
    pub ended: &'a Ended,
    pub meta: Meta,
    pub facts: RunFacts,
}

impl FinishedRun<'_> {
    pub fn save(mut self, rehearsal: Option<Rehearsal>) -> Result<Saved, NotSaved> {
        let calls = self.calls()?;
        let mut is_interrupted = self.ended.interrupted_at.is_some();
        let mut check = None;
        if let Some(rehearsal) = rehearsal.filter(|_| !is_interrupted) {
            let mut edition = |lessons: &[_], file: &_| {
                self.facts.lessons = lessons.to_vec();
                let mut draft = self.recording.draft_of(file);
                let scenario = self.compose(&calls, &mut *draft)?.scenario;
                draft.publish(&scenario, Destination::Replace)?;
                Ok(scenario)
            };
            match rehearsal.check(&mut edition)? {
                Checked::Interrupted => is_interrupted = true,
                Checked::Done(result) => check = Some(result),
            }
        }

        let exit = self.ended.exit.code();
        let has_wrong_exit = self
            .options
            .required_exit
            .is_some_and(|required| required != exit);
        let destination = if is_interrupted {
            Destination::INTERRUPTED
        } else if (has_wrong_exit || matches!(check, Some(Err(_))))
            && !self.services.source.is_blank()
        {
            Destination::Beside("failed")
        } else {
            Destination::Replace
        };
        let mut draft = self.recording.draft();
        let composition = self.compose(&calls, &mut *draft)?;
        let published = draft.publish(&composition.scenario, destination)?;
        Ok(Saved {
            path: published.path,
            composition,
            was_interrupted: is_interrupted || published.was_interrupted,
            check,
        })
    }

    fn calls(&mut self) -> Result<Vec<RecordedCall>, NotSaved> {
        if let Some(reason) = &self.ended.refused {
            return Err(NotSaved::Incomplete(AdapterError::new(reason)));
        }
        let mut calls = self.recording.calls().map_err(NotSaved::Incomplete)?;
        // A tool that is recorded directly may be meant to run until it is interrupted.
        if let Some(interrupted_at) = self.ended.interrupted_at
            && !self.options.commands.is_empty()
        {
            calls.retain(|call| had_finished(call, interrupted_at));
        }
        let may_be_empty = self.options.allow_empty && self.ended.interrupted_at.is_none();
        if calls.is_empty() && !may_be_empty {
            return Err(NotSaved::NoCalls);
        }
        note_leftovers(self.services.files, &mut calls);
        note_temporary_entries(&calls, self.recording.spool(), &mut self.facts)
            .map_err(NotSaved::Incomplete)?;
        Ok(calls)
    }

    fn compose(
        &self,
        calls: &[RecordedCall],
        draft: &mut dyn Draft,
    ) -> Result<Composition, NotSaved> {
        let rules = self
            .options
            .rules(self.meta.clone(), self.services.environment)
            .map_err(AdapterError::new)?;
        let mut composition = compose(calls, self.recording.spool(), &self.facts, rules, draft)?;
        let warning = composition
            .constant_paths
            .warning(&self.facts, self.services.files);
        composition.warnings.extend(warning);
        Ok(composition)
    }
}

/// A call that the script itself had signalled before the interruption is part of the recording.
fn had_finished(call: &RecordedCall, interrupted_at: Duration) -> bool {
    call.end
        .as_ref()
        .is_some_and(|end| !end.signalled || end.at < interrupted_at)
}
