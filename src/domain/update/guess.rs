//! Guesses the step of a call that a replay would not take.

use std::cmp::Reverse;

use super::misfit::misfit;
use super::picker::Picker;
use super::sighting::Sighting;
use crate::domain::pattern::{MatchError, Scope};
use crate::domain::system::AdapterError;

const MOST_NEAR_STEPS: usize = 16;

impl Picker<'_> {
    /// Gives the first step of the call's command.
    pub(super) fn seek_near(
        &self,
        scope: &mut Scope,
        sighting: &mut Sighting,
    ) -> Result<Option<usize>, MatchError> {
        let criteria = &self.matcher.criteria;
        let mut first = None;
        for step in 0..self.matcher.plan.step_count() as usize {
            let expectation = self.step(step)?.expectation;
            if expectation.command() != criteria.call.command() {
                continue;
            }
            first.get_or_insert(step);
            if expectation.calls.min > 0
                && self.count(step)? == 0
                && !sighting.fitting.contains(&step)
            {
                sighting
                    .near
                    .push((step, misfit(criteria, scope, &expectation)?.0));
            }
        }
        if first.is_some() {
            let floor = self.position()?.unwrap_or(0);
            // The first that lies ahead stays, however unlike it is.
            let ahead = sighting
                .near
                .iter()
                .map(|(step, _)| *step)
                .find(|step| *step >= floor);
            sighting.near.sort_by_key(|(step, misfit)| {
                (
                    Reverse(misfit.likeness),
                    *step < floor,
                    step.abs_diff(floor),
                )
            });
            let mut rank = 0..;
            sighting
                .near
                .retain(|(step, _)| rank.next() < Some(MOST_NEAR_STEPS) || Some(*step) == ahead);
        }
        Ok(first)
    }

    pub(super) fn out_of_place(&self, sighting: &Sighting) -> Result<Option<usize>, AdapterError> {
        if sighting.fitting.is_empty() && sighting.near.is_empty() {
            return Ok(None);
        }
        let position = self.position()?;
        let mut fitting = sighting.fitting.clone();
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
        for (step, misfit) in &sighting.near {
            let has_room = self
                .step(*step)?
                .expectation
                .calls
                .has_room(self.uses(*step)?);
            if has_room
                && (misfit.is_close() || (self.is_next(*step)? && self.is_harmless(*step)?))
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
