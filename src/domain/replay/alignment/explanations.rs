//! Chooses among the ways to explain a wrong call: the one after which most of the next few calls fit.

use super::aligner::{Aligner, is_for_a_step};
use super::comparison::{is_beyond_argv, is_misplaced};
use super::mistake::MistakeKind;
use crate::domain::replay::results::CallResult;
use crate::domain::system::AdapterError;
use crate::domain::text::command_of;

/// A repair is judged by this many of the calls that follow.
const LOOKAHEAD: usize = 8;
/// Patterns are matched this far from the position. Beyond it, a step must have the very same `argv`.
const NEARBY: usize = 500;

impl Aligner<'_> {
    pub fn best_explanation(&mut self, call: usize) -> Result<MistakeKind, AdapterError> {
        let mut best = (0, MistakeKind::Added);
        // The likeliest comes last, so that it wins a tie.
        for kind in self.explanations(call)?.into_iter().rev() {
            let score = self.fitting_after(call, &kind)?;
            if score >= best.0 {
                best = (score, kind);
            }
        }
        Ok(best.1)
    }

    /// The ways to explain a call. The likeliest is first, for when later calls do not tell them apart.
    fn explanations(&mut self, call: usize) -> Result<Vec<MistakeKind>, AdapterError> {
        let record = self.record(call);
        let skipped = self.as_skip(call)?;
        if let Some(step) = self.calls[call].forbidden_by() {
            let mut kinds = vec![MistakeKind::Forbidden { step }];
            kinds.extend(skipped);
            return Ok(kinds);
        }
        let mut kinds = Vec::from_iter(skipped);
        kinds.push(MistakeKind::Added);
        let Some(step) = self.due_step(call)? else {
            return Ok(kinds);
        };
        let meets_another_step = self
            .diagnosis(call)
            .is_some_and(|mismatch| mismatch.others.iter().any(is_misplaced));
        let same_command = self.steps[step].expectation.command() == command_of(&record.argv);
        let rank = if !meets_another_step && self.comparison.arguments_fit(step, record) {
            0
        } else if same_command && !self.fits_earlier_step(call)? {
            kinds.len() - 1
        } else {
            kinds.len()
        };
        kinds.insert(rank, MistakeKind::Changed { step });
        Ok(kinds)
    }

    /// The open step that the call is most likely to be a wrong attempt at.
    fn due_step(&self, call: usize) -> Result<Option<usize>, AdapterError> {
        if let Some(mismatch) = self.diagnosis(call) {
            let step = mismatch.expected.as_ref().map(|near| near.step as usize);
            return Ok(step.filter(|step| *step < self.steps.len()));
        }
        let argv = &self.record(call).argv;
        let mut best = None;
        let floor = self.position.floor(command_of(argv))?;
        for step in (floor..self.steps.len()).take(NEARBY) {
            let expectation = &self.steps[step].expectation;
            let same_lane = self
                .position
                .share_lane(expectation.command(), command_of(argv));
            let pairs = expectation.argv.iter().zip(argv);
            let alike = pairs.filter(|(wanted, got)| wanted == got).count();
            let rank = (alike, self.position.lacks_calls(step));
            let is_better = best.is_none_or(|(best_rank, _)| rank > best_rank);
            if same_lane && is_better && self.position.is_open(step)? {
                best = Some((rank, step));
            }
        }
        Ok(best.map(|(_, step)| step))
    }

    fn as_skip(&mut self, call: usize) -> Result<Option<MistakeKind>, AdapterError> {
        let record = self.record(call);
        let diagnosis = self.diagnosis(call);
        let floor = self.position.floor(command_of(&record.argv))?;
        for step in floor..self.steps.len() {
            let is_far = step - floor >= NEARBY;
            if is_far && self.steps[step].expectation.argv != record.argv {
                continue;
            }
            let mut others = diagnosis.iter().flat_map(|mismatch| &mismatch.others);
            let was_refused = others.any(|near| near.step as usize == step && is_beyond_argv(near));
            if was_refused || !self.position.has_room(step) || !self.comparison.fits(step, record) {
                continue;
            }
            let steps = self.position.holding_back(step)?;
            // The matcher had this step on offer, and has the last word on it.
            if steps.is_empty() && self.is_in_step {
                continue;
            }
            return Ok(Some(MistakeKind::Skipped {
                steps,
                fitting: step,
            }));
        }
        Ok(None)
    }

    fn fits_earlier_step(&mut self, call: usize) -> Result<bool, AdapterError> {
        let record = self.record(call);
        let floor = self.position.floor(command_of(&record.argv))?;
        let end = self.steps.len().min(floor + 1);
        Ok((floor.saturating_sub(NEARBY)..end).any(|step| {
            let is_over = step < floor || !self.position.has_room(step);
            is_over && self.comparison.fits(step, record)
        }))
    }

    /// How many of the next calls fit, if the call is explained in this way.
    fn fitting_after(&mut self, call: usize, kind: &MistakeKind) -> Result<usize, AdapterError> {
        let mut trial = self.position.trial();
        trial.put_right(kind)?;
        let argv = &self.record(call).argv;
        let later = self.calls[call + 1..].iter().filter(|later| {
            let command = command_of(&later.record.argv);
            is_for_a_step(later) && self.position.share_lane(command, command_of(argv))
        });
        let mut fitting = 0;
        for CallResult { record, .. } in later.take(LOOKAHEAD) {
            let fits = |step| self.comparison.fits(step, record);
            if trial.offer(&record.argv, fits)?.is_some() {
                fitting += 1;
            }
        }
        Ok(fitting)
    }
}
