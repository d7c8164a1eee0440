//! Guesses the step of a call that a replay would not take.

use std::cmp::Reverse;

use super::call_match::CallMatch;
use super::differences::differences;
use super::picker::Picker;
use crate::domain::pattern::{MatchError, Scope};
use crate::domain::system::AdapterError;

const MOST_NEAR_STEPS: usize = 16;
/// The steps of other commands may lie between those of the call's own.
const STEPS_READ_FOR_ONE: usize = 16;

impl Picker<'_> {
    /// Gives the first step of the call's command.
    pub(super) fn seek_near(
        &self,
        scope: &mut Scope,
        call_match: &mut CallMatch,
    ) -> Result<Option<usize>, MatchError> {
        let first = self.first_of_command()?;
        let place = self.lane_state()?.after_last_use as usize;
        let steps = self.matcher.plan.step_count() as usize;
        if first.is_some() {
            self.compare_with((0..place).rev(), scope, call_match)?;
            call_match.near.reverse();
            self.compare_with(place..steps, scope, call_match)?;
            let floor = self.position()?.unwrap_or(0);
            // The first that lies ahead stays, however unlike it is.
            let ahead = call_match
                .near
                .iter()
                .map(|(step, _)| *step)
                .find(|step| *step >= floor);
            call_match.near.sort_by_key(|(step, differences)| {
                (
                    Reverse(differences.likeness),
                    *step < floor,
                    step.abs_diff(floor),
                )
            });
            let mut rank = 0..;
            call_match
                .near
                .retain(|(step, _)| rank.next() < Some(MOST_NEAR_STEPS) || Some(*step) == ahead);
        }
        Ok(first)
    }

    /// Notes how the call differs from the first of these steps that await a call of its command.
    fn compare_with(
        &self,
        steps: impl Iterator<Item = usize>,
        scope: &mut Scope,
        call_match: &mut CallMatch,
    ) -> Result<(), MatchError> {
        let judge = &self.matcher.judge;
        let enough = call_match.near.len() + self.reach();
        for step in steps.take(self.reach() * STEPS_READ_FOR_ONE) {
            let is_due = if self.plan.answers_by_position {
                self.uses(step)? == 0
            } else {
                self.count(step)? == 0
            };
            if !is_due || call_match.fitting.contains(&step) {
                continue;
            }
            let expectation = self.step(step)?.expectation;
            let is_optional = expectation.calls.min == 0 && !self.plan.answers_by_position;
            if expectation.command() == judge.call.command() && !is_optional {
                let (found, _) = differences(judge, scope, &expectation)?;
                call_match.near.push((step, found));
            }
            if call_match.near.len() == enough {
                break;
            }
        }
        Ok(())
    }

    /// A step that leaves an input unchecked fits any, so its fit is no reason to pass over an earlier
    /// step that differs from the call only in that input.
    pub(super) fn prefer_earlier_step(
        &self,
        candidates: &[usize],
        scope: &mut Scope,
        call_match: &mut CallMatch,
    ) -> Result<(), MatchError> {
        let Some(picked) = call_match.picked else {
            return Ok(());
        };
        let later = self.step(picked)?.expectation;
        for &step in candidates.iter().filter(|&&step| step < picked) {
            if self.uses(step)? > 0 {
                continue;
            }
            let earlier = self.step(step)?.expectation;
            let (found, _) = differences(&self.matcher.judge, scope, &earlier)?;
            let is_told_apart = found.arguments.is_some()
                || found.cwd
                || !found.env.is_empty()
                || (found.stdin && later.reads_stdin())
                || (!found.files.is_empty() && !later.files.is_empty());
            if !is_told_apart {
                call_match.picked = Some(step);
                call_match.near.push((step, found));
                break;
            }
        }
        Ok(())
    }

    pub(super) fn out_of_place(
        &self,
        call_match: &CallMatch,
    ) -> Result<Option<usize>, AdapterError> {
        if call_match.fitting.is_empty() && call_match.near.is_empty() {
            return Ok(None);
        }
        if self.plan.answers_by_position {
            return Ok(call_match.near.first().map(|(step, _)| *step));
        }
        let position = self.position()?;
        let mut fitting = call_match.fitting.clone();
        fitting.sort_by_key(|&step| Some(step) < position);
        if let Some(moved) = self.first_where(&fitting, |step| self.has_room(step))? {
            return Ok(Some(moved));
        }
        fitting.reverse();
        if let Some(repeated) =
            self.first_where(&fitting, |step| Ok(Some(self.block(step)?) == position))?
        {
            return Ok(Some(repeated));
        }
        for (step, differences) in &call_match.near {
            let has_room = self
                .step(*step)?
                .expectation
                .calls
                .has_room(self.uses(*step)?);
            if has_room
                && (differences.is_close() || (self.is_next(*step)? && self.is_harmless(*step)?))
            {
                return Ok(Some(*step));
            }
        }
        Ok(None)
    }

    /// A wrong answer that ended the script would leave no later call to show the mistake.
    fn is_harmless(&self, step: usize) -> Result<bool, AdapterError> {
        let reply = self.matcher.plan.reply(step as u32)?;
        Ok(reply.exit == 0 && reply.files.is_empty() && !reply.awaits_input())
    }
}
