//! Finds the order that a script enforces, from replays in which its calls are held back.
//!
//! Such a replay releases one call at a time, and lets the script come to rest. What arrives meanwhile
//! was waiting for that call. Three ways to choose the next one give three very different schedules.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

#[derive(Clone, Copy)]
pub struct Hold {
    pub policy: HoldPolicy,
    /// In all, the replay waits this long for the processes that only sleep.
    pub patience: Duration,
}

#[derive(Clone, Copy)]
pub enum HoldPolicy {
    /// Each job runs to its end before the next, the first job first.
    FirstJob,
    LastJob,
    /// The jobs take turns.
    InTurns,
}

#[derive(Clone, Copy)]
pub struct HeldCall {
    /// This many calls had been released when it came.
    pub arrived: usize,
}

impl HoldPolicy {
    pub const ALL: [Self; 3] = [Self::FirstJob, Self::LastJob, Self::InTurns];

    /// The waiting calls must be in the same order in every replay.
    pub fn choose(self, waiting: &[HeldCall]) -> usize {
        let calls = waiting.iter().enumerate();
        let chosen = match self {
            Self::FirstJob => calls.rev().max_by_key(|(_, call)| call.arrived),
            Self::LastJob => calls.max_by_key(|(_, call)| call.arrived),
            Self::InTurns => calls.min_by_key(|(_, call)| call.arrived),
        };
        chosen.map_or(0, |(position, _)| position)
    }
}

/// A schedule has one of these for each release, in order.
#[derive(Clone, Copy)]
pub struct Release {
    /// The position of the call in the recording.
    pub call: usize,
    pub arrived: usize,
}

impl Release {
    /// The release that let it come.
    fn cause(self) -> Option<usize> {
        self.arrived.checked_sub(1)
    }
}

#[derive(Clone, Default)]
pub struct Ordering {
    /// For each call, the last one that need not come after it.
    pub reach: Vec<usize>,
    /// For each call, earlier ones that it waits for.
    pub awaited: Vec<BTreeSet<usize>>,
}

impl Ordering {
    /// `first_twins` has, for each call, the first that equals it.
    pub fn of(schedules: &[Vec<Release>], first_twins: &[usize]) -> Self {
        let count = first_twins.len();
        let schedules = Vec::from_iter(
            schedules
                .iter()
                .map(|it| with_twins_in_place(it, first_twins)),
        );
        let mut turns = vec![vec![None; count]; schedules.len()];
        for (turns, schedule) in turns.iter_mut().zip(&schedules) {
            for (turn, release) in schedule.iter().enumerate() {
                turns[release.call] = Some((release.arrived, turn));
            }
        }
        // A call that a replay lacks was killed before its turn, and says nothing.
        let precedes = |one: usize, other: usize| {
            let mut seen = turns
                .iter()
                .filter_map(|turns| turns[one].zip(turns[other]));
            seen.all(|((_, released), (arrived, _))| released < arrived)
        };
        let mut causes = vec![BTreeSet::new(); count];
        for schedule in &schedules {
            for release in schedule {
                causes[release.call].extend(release.cause().map(|cause| schedule[cause].call));
            }
        }
        let mut ordering = Self::default();
        for (call, mut causes) in causes.into_iter().enumerate() {
            let last = (call + 1..count).rfind(|&later| !precedes(call, later));
            ordering.reach.push(last.unwrap_or(call));
            if !causes
                .iter()
                .all(|&cause| cause < call && precedes(cause, call))
            {
                // Any of them would do, as for the next task of a pool.
                causes.clear();
            } else if causes.len() > 1 {
                // It waits for several jobs, and a schedule shows only the one that ends last.
                let earlier = BTreeSet::from_iter((0..call).filter(|&it| precedes(it, call)));
                let is_implied = |it: &usize| {
                    earlier
                        .iter()
                        .any(|&later| ordering.awaited[later].contains(it))
                };
                causes = earlier
                    .iter()
                    .copied()
                    .filter(|it| !is_implied(it))
                    .collect();
            }
            ordering.awaited.push(causes);
        }
        ordering
    }
}

/// A replay gives equal calls their steps as they come. Here each gets the step of its own job, which
/// the nearest distinct calls before and after it tell.
fn with_twins_in_place(schedule: &[Release], first_twins: &[usize]) -> Vec<Release> {
    let mut twins = HashMap::<usize, Vec<usize>>::new();
    for (turn, release) in schedule.iter().enumerate() {
        twins
            .entry(first_twins[release.call])
            .or_default()
            .push(turn);
    }
    let distinct = |turn: usize| {
        let call = schedule[turn].call;
        (twins[&first_twins[call]].len() == 1).then_some(call)
    };
    let mut before = vec![None; schedule.len()];
    let mut after = vec![usize::MAX; schedule.len()];
    for (turn, release) in schedule.iter().enumerate() {
        before[turn] = release
            .cause()
            .and_then(|cause| distinct(cause).or(before[cause]));
    }
    for (turn, release) in schedule.iter().enumerate().rev() {
        if let Some(cause) = release.cause() {
            after[cause] = after[cause].min(distinct(turn).unwrap_or(after[turn]));
        }
    }
    let mut placed = schedule.to_vec();
    for mut turns in twins.into_values() {
        let mut calls = Vec::from_iter(turns.iter().map(|&turn| schedule[turn].call));
        calls.sort_unstable();
        turns.sort_by_key(|&turn| (before[turn], after[turn], turn));
        for (turn, call) in turns.into_iter().zip(calls) {
            placed[turn].call = call;
        }
    }
    placed
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `may_come` tells from the released calls whether a call has arrived.
    fn ordering(count: usize, may_come: impl Fn(usize, &[usize]) -> bool) -> Ordering {
        let schedule = |policy: HoldPolicy| {
            let (mut waiting, mut released) = (Vec::<Release>::new(), Vec::<Release>::new());
            while released.len() < count {
                let done = Vec::from_iter(released.iter().map(|it| it.call));
                for call in 0..count {
                    let is_known = done.contains(&call) || waiting.iter().any(|it| it.call == call);
                    if !is_known && may_come(call, &done) {
                        waiting.push(Release {
                            call,
                            arrived: done.len(),
                        });
                    }
                }
                let held = Vec::from_iter(waiting.iter().map(|it| HeldCall {
                    arrived: it.arrived,
                }));
                released.push(waiting.remove(policy.choose(&held)));
            }
            released
        };
        Ordering::of(&HoldPolicy::ALL.map(schedule), &Vec::from_iter(0..count))
    }

    #[test]
    fn jobs_keep_their_own_order_and_what_follows_waits_for_all() {
        let awaited: [&[usize]; 7] = [&[], &[0], &[0], &[0], &[1], &[2], &[3, 4, 5]];
        let found = ordering(7, |call, done| {
            awaited[call].iter().all(|it| done.contains(it))
        });
        assert_eq!(
            found.awaited,
            awaited.map(|it| BTreeSet::from_iter(it.iter().copied()))
        );
        assert_eq!(found.reach, [0, 5, 4, 5, 5, 5, 6]);
    }

    #[test]
    fn the_tasks_of_a_pool_have_no_order() {
        for workers in 2..5 {
            let found = ordering(9, |call, done| call < done.len() + workers);
            assert!(found.awaited.iter().all(BTreeSet::is_empty), "{workers}");
            assert_eq!(found.reach[0], 8);
        }
    }
}
