//! What the whole of a run shows about the answers that its calls got.

use super::align::Placing;
use super::call_match::Turn;
use super::captures::bound_by;

impl Placing<'_> {
    /// For another run, the step that each call should have, unless all got the right answer in this one.
    pub fn hints(&self) -> Option<Vec<(Turn, Option<usize>)>> {
        let steps = &self.scenario.steps;
        let mut counts = vec![0; steps.len()];
        for place in self.places.iter().flatten() {
            counts[place.step] += 1;
        }
        let answer = |step: Option<usize>| {
            step.map(|step| steps[step].response.clone())
                .unwrap_or_default()
        };
        let binds = |step: Option<usize>| {
            step.is_some_and(|step| {
                !bound_by(&steps[step].expectation, &self.scenario.meta).is_empty()
            })
        };
        let mut hints = Vec::new();
        let mut is_right = true;
        for (call_match, place) in self.matches.iter().zip(&self.places) {
            // A step with calls to spare may answer one that now stands apart from the others.
            let spare = call_match.picked.filter(|&step| {
                call_match.fitting.contains(&step)
                    && steps[step].expectation.calls.has_room(counts[step])
            });
            let wanted = place.map(|place| place.step).or(spare);
            let has_no_effect = answer(wanted) == answer(call_match.picked)
                && !binds(wanted)
                && !binds(call_match.picked);
            is_right &= wanted == call_match.picked || has_no_effect;
            hints.extend(call_match.turn.map(|turn| (turn, wanted)));
        }
        (!is_right).then_some(hints)
    }

    pub fn has_new_calls(&self) -> bool {
        let mut calls = self.matches.iter().zip(&self.places);
        calls.any(|(call_match, place)| call_match.needs_step() && place.is_none())
    }
}
