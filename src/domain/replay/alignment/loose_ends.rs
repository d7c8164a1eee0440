//! What shows only once every call has its place: calls that moved, and calls that never came.

use std::collections::HashSet;

use super::aligner::Aligner;
use super::mistake::MistakeKind;
use crate::domain::system::AdapterError;

impl Aligner<'_> {
    /// A step that was skipped in one place and added in another is one mistake.
    pub fn join_moves(&mut self) {
        let mut index = 0;
        while index < self.found.mistakes.len() {
            let Some((skip, step)) = self.skip_that_explains(index) else {
                index += 1;
                continue;
            };
            let mistakes = &mut self.found.mistakes;
            let made_by = mistakes[index].call;
            mistakes[index.min(skip)].kind = MistakeKind::Moved { step, made_by };
            mistakes.remove(index.max(skip));
            index = 0;
        }
    }

    /// The mistake that skipped only the step which this added call fits, and that step.
    fn skip_that_explains(&mut self, added: usize) -> Option<(usize, usize)> {
        let mistake = &self.found.mistakes[added];
        if mistake.kind != MistakeKind::Added || mistake.repeats > 0 {
            return None;
        }
        let record = self.record(mistake.call);
        for (index, other) in self.found.mistakes.iter().enumerate() {
            if let MistakeKind::Skipped { steps, .. } = &other.kind
                && let [step] = steps[..]
                && self.comparison.fits(step, record)
            {
                return Some((index, step));
            }
        }
        None
    }

    pub fn note_awaited(&mut self) -> Result<(), AdapterError> {
        // A script that stopped at a mistake had no chance to make the calls after it.
        if self.last_was_wrong {
            return Ok(());
        }
        let blamed: HashSet<usize> = self.found.steps_at_fault().collect();
        for step in 0..self.steps.len() {
            let is_missing = self.position.lacks_calls(step) && !blamed.contains(&step);
            if is_missing && self.position.is_open(step)? && !self.note_early_call(step) {
                self.found.awaited.push(step);
            }
        }
        Ok(())
    }

    /// The call of the last step may have been made after all, but too early.
    fn note_early_call(&mut self, step: usize) -> bool {
        for mistake in &mut self.found.mistakes {
            let made_by = mistake.call;
            let is_single = mistake.kind == MistakeKind::Added && mistake.repeats == 0;
            if is_single && self.comparison.fits(step, &self.calls[made_by].record) {
                mistake.kind = MistakeKind::Moved { step, made_by };
                return true;
            }
        }
        false
    }
}
