//! Gives each call of a finished run its step, so that as many steps as possible stay where they are.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::call_match::{CallMatch, Source};
use crate::domain::recording::RecordedCall;
use crate::domain::scenario::{Order, Scenario};

/// These two keep the work in proportion to the run.
const MOST_TWINS: usize = 8;
const LOOK_BACK: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub step: usize,
    pub is_in_order: bool,
}

pub struct Placing<'a> {
    pub scenario: &'a Scenario,
    pub matches: &'a [CallMatch],
    /// For each call, the lane that it keeps its order in.
    pub lanes: Vec<&'a [u8]>,
    /// For each step, the first of those that it may change places with.
    pub blocks: Vec<usize>,
    /// There is one for each call.
    pub places: Vec<Option<Place>>,
    is_used: Vec<bool>,
    /// For the first call of each streak of the lane at hand that is in order, its step.
    staying: BTreeMap<usize, usize>,
    /// A call that a step has answered then goes to no other.
    keeps_answers: bool,
}

/// Calls in a row that went to one step, or that were equal.
type Streak = Vec<usize>;

impl<'a> Placing<'a> {
    pub fn of(
        scenario: &'a Scenario,
        calls: &'a [RecordedCall],
        matches: &'a [CallMatch],
        keeps_answers: bool,
    ) -> Self {
        let order = scenario.meta.order;
        let lane = |call: &'a RecordedCall| match order {
            Order::PerCommand => &*call.start.argv[0],
            _ => &[],
        };
        let mut blocks = Vec::new();
        for block in scenario
            .steps
            .chunk_by(|a, b| order == Order::Any || a.expectation.shares_group_with(&b.expectation))
        {
            blocks.resize(blocks.len() + block.len(), blocks.len());
        }
        let mut placing = Self {
            scenario,
            matches,
            lanes: calls.iter().map(lane).collect(),
            is_used: vec![false; blocks.len()],
            staying: BTreeMap::new(),
            blocks,
            places: vec![None; calls.len()],
            keeps_answers,
        };
        let mut lanes = BTreeMap::<&[u8], Vec<usize>>::new();
        for call in (0..calls.len()).filter(|&call| matches[call].needs_step()) {
            lanes.entry(placing.lanes[call]).or_default().push(call);
        }
        for calls in lanes.values() {
            let streaks = placing.streaks(calls);
            placing.staying.clear();
            placing.place_in_order(&streaks);
            placing.place_moved(&streaks);
            placing.place_changed(&streaks);
            placing.place_repeats(&streaks);
        }
        placing
    }

    fn streaks(&self, calls: &[usize]) -> Vec<Streak> {
        let goes_on = |&one: &usize, &next: &usize| {
            let (one, next) = (&self.matches[one], &self.matches[next]);
            let both_fit = one
                .picked
                .is_some_and(|step| one.fitting.contains(&step) && next.fitting.contains(&step));
            let are_equal = one.digest == next.digest && one.fitting == next.fitting;
            one.picked == next.picked && one.source == next.source && (both_fit || are_equal)
        };
        calls.chunk_by(goes_on).map(Vec::from).collect()
    }

    fn may_take(&self, streak: &Streak, step: usize) -> bool {
        let first = &self.matches[streak[0]];
        let is_bound = self.keeps_answers && first.source != Source::Tool;
        !is_bound || first.picked == Some(step)
    }

    /// The steps that all of the calls fit, the one that was picked first.
    fn fitting(&self, streak: &Streak) -> Vec<usize> {
        let first = &self.matches[streak[0]];
        let mut steps = first.fitting.clone();
        steps.sort_by_key(|step| step.abs_diff(first.picked.unwrap_or(0)));
        steps.truncate(MOST_TWINS);
        let fits_all = |step: &usize| {
            streak
                .iter()
                .all(|&call| self.matches[call].fitting.contains(step))
        };
        steps.retain(|step| fits_all(step) && self.may_take(streak, *step));
        steps
    }

    fn is_unordered(&self, step: usize) -> bool {
        self.scenario.meta.order == Order::Any
            || self.scenario.steps[step].expectation.group.is_some()
    }

    fn may_follow(&self, earlier: usize, later: usize) -> bool {
        let (one, other) = (self.blocks[earlier], self.blocks[later]);
        one < other || (one == other && self.is_unordered(later))
    }

    fn place(&mut self, streak: &Streak, step: usize, is_in_order: bool) {
        self.is_used[step] = true;
        if is_in_order {
            self.staying.insert(streak[0], step);
        }
        for &call in streak {
            self.places[call] = Some(Place { step, is_in_order });
        }
    }

    /// Finds the longest series of streaks that fit steps in their order.
    fn place_in_order(&mut self, streaks: &[Streak]) {
        struct Link {
            streak: usize,
            step: usize,
            score: usize,
            previous: Option<usize>,
        }
        let mut links = Vec::<Link>::new();
        for (number, streak) in streaks.iter().enumerate() {
            let earlier = links.len().saturating_sub(LOOK_BACK)..links.len();
            for step in self.fitting(streak) {
                let was_picked = self.matches[streak[0]].picked == Some(step);
                if !was_picked && self.is_unordered(step) {
                    continue;
                }
                let leaders = earlier
                    .clone()
                    .filter(|&link| self.may_follow(links[link].step, step));
                let previous = leaders.max_by_key(|&link| links[link].score);
                let own = streaks.len() + usize::from(was_picked);
                let score = own + previous.map_or(0, |link| links[link].score);
                links.push(Link {
                    streak: number,
                    step,
                    score,
                    previous,
                });
            }
        }
        let mut next = (0..links.len()).max_by_key(|&link| links[link].score);
        while let Some(link) = next.map(|link| &links[link]) {
            self.place(&streaks[link.streak], link.step, true);
            next = link.previous;
        }
    }

    /// Whether the step stands between those of the calls around the streak.
    fn lies_in_gap(&self, streak: &Streak, step: usize) -> bool {
        let before = self.staying.range(..streak[0]).next_back();
        let after = self.staying.range(streak[0] + 1..).next();
        before.is_none_or(|(_, &earlier)| self.may_follow(earlier, step))
            && after.is_none_or(|(_, &later)| self.may_follow(step, later))
    }

    fn place_moved(&mut self, streaks: &[Streak]) {
        for streak in streaks {
            if self.places[streak[0]].is_none()
                && let Some(step) = self
                    .fitting(streak)
                    .into_iter()
                    .find(|&step| !self.is_used[step])
            {
                self.place(streak, step, self.lies_in_gap(streak, step));
            }
        }
    }

    /// The most alike are paired first. An unlike call replaces only a step that stood in its place.
    fn place_changed(&mut self, streaks: &[Streak]) {
        let mut pairs = Vec::new();
        for (number, streak) in streaks.iter().enumerate() {
            for (step, differences) in &self.matches[streak[0]].near {
                pairs.push((
                    Reverse(differences.likeness),
                    number,
                    *step,
                    differences.is_close(),
                ));
            }
        }
        pairs.sort_unstable();
        for alike in pairs.chunk_by(|one, other| one.0 == other.0) {
            for may_move in [false, true] {
                for &(_, number, step, is_close) in alike {
                    let streak = &streaks[number];
                    if self.places[streak[0]].is_some()
                        || self.is_used[step]
                        || !self.may_take(streak, step)
                    {
                        continue;
                    }
                    let is_in_order = self.lies_in_gap(streak, step);
                    if is_in_order || (may_move && is_close) {
                        self.place(streak, step, is_in_order);
                    }
                }
            }
        }
    }

    /// A call that repeats its neighbour raises the count of that one's step.
    fn place_repeats(&mut self, streaks: &[Streak]) {
        let forwards = streaks.windows(2).map(|pair| (&pair[0], &pair[1]));
        let backwards = streaks.windows(2).rev().map(|pair| (&pair[1], &pair[0]));
        for (placed, streak) in forwards.chain(backwards) {
            let Some(place) = self.places[placed[0]].filter(|_| self.places[streak[0]].is_none())
            else {
                continue;
            };
            let (one, other) = (&self.matches[placed[0]], &self.matches[streak[0]]);
            let is_changed_alike = one.digest == other.digest
                && one.fitting == other.fitting
                && other.differences(place.step).is_some()
                && self.may_take(streak, place.step);
            let both_fit =
                one.fitting.contains(&place.step) && self.fitting(streak).contains(&place.step);
            if both_fit || is_changed_alike {
                self.place(streak, place.step, place.is_in_order);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::recording::CallStart;
    use crate::domain::scenario::Step;

    /// Each letter is a step or a call, and a call fits the steps of its letter. The result has the
    /// step of each call, with `*` if it has moved, or `-` for none.
    fn placed(steps: &str, calls: &str) -> String {
        let scenario = Scenario {
            steps: vec![Step::default(); steps.len()],
            ..Scenario::default()
        };
        let mut matches = Vec::new();
        for call in calls.chars() {
            let fitting = Vec::from_iter(steps.match_indices(call).map(|(step, _)| step));
            matches.push(CallMatch {
                picked: fitting.first().copied(),
                fitting,
                digest: call.into(),
                ..CallMatch::default()
            });
        }
        let call = RecordedCall {
            start: CallStart::default(),
            end: None,
        };
        let calls = vec![call; matches.len()];
        let shown = |place: &Option<Place>| match place {
            Some(place) if place.is_in_order => place.step.to_string(),
            Some(place) => format!("{}*", place.step),
            None => "-".into(),
        };
        let placing = Placing::of(&scenario, &calls, &matches, false);
        Vec::from_iter(placing.places.iter().map(shown)).join(" ")
    }

    #[test]
    fn as_many_steps_as_possible_stay_where_they_are() {
        assert_eq!(placed("abcd", "abcd"), "0 1 2 3");
        assert_eq!(placed("abcd", "dabc"), "3* 0 1 2");
        assert_eq!(placed("abcd", "axd"), "0 - 3");
    }

    #[test]
    fn of_two_equal_steps_a_call_takes_the_one_in_its_place() {
        assert_eq!(placed("aba", "ba"), "1 2");
    }

    #[test]
    fn a_repeated_call_stays_with_its_step() {
        assert_eq!(placed("ab", "aaab"), "0 0 0 1");
    }
}
