//! Works out the lanes, blocks and index of a plan.

use std::collections::{HashMap, HashSet};

use super::marks::{SMALL_FAMILY, choose_marks, literals_of_arguments, literals_of_stdin};
use super::plan::{Family, Key, Placement, Plan, PlannedStep, Twins};
use crate::domain::pattern::{is_literal, is_rest};
use crate::domain::scenario::{Bounds, Expectation, Meta, Order};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::domain::validation::{Reply, ValidScenario, ValidStep};

/// Each call of a follower counts the calls of all its twins.
pub const MOST_TWINS: usize = 64;

/// A call tries each step that has its mark, while on the trail of its arguments it skips the used ones.
const MOST_READERS_OF_A_MARK: usize = 64;

/// Steps with their indexes.
type Members<'a> = Vec<(u32, &'a Expectation)>;

pub struct PlanLayout {
    pub placements: Vec<Placement>,
    /// Pairs of key hash and step, in order.
    pub index: Vec<(u64, u32)>,
}

impl PlanLayout {
    pub fn of(scenario: &ValidScenario) -> Self {
        let meta = scenario.meta();
        let mut layout = Self {
            placements: vec![Placement::default(); scenario.steps().len()],
            index: Vec::new(),
        };
        let mut lanes: HashMap<&[u8], Vec<(u32, &Expectation)>> = HashMap::new();
        let mut commands = HashSet::new();
        for (step, ValidStep { expectation, .. }) in (0..).zip(scenario.steps()) {
            let command = expectation.command();
            let lane_name = if meta.order == Order::PerCommand {
                command
            } else {
                b""
            };
            if commands.insert(command) {
                layout.index.push((Key::Lane(command).hash(), step));
            }
            lanes
                .entry(lane_name)
                .or_default()
                .push((step, expectation));
            if expectation.is_forbidden() {
                layout.index.push((Key::Forbidden(command).hash(), step));
            }
        }
        for lane in lanes.values() {
            layout.place_lane(lane, meta.order);
        }
        // Stubs have no place in any lane.
        layout
            .placements
            .extend(scenario.stubs().iter().map(|_| Placement::default()));
        layout.index_arguments(scenario);
        layout.index.sort_unstable();
        layout
    }

    fn index_arguments(&mut self, scenario: &ValidScenario) {
        let mut families: HashMap<Family, Members> = HashMap::new();
        let mut readers: HashMap<u64, Members> = HashMap::new();
        let mut keyed = Vec::new();
        for (step, ValidStep { expectation, .. }) in (0..).zip(scenario.steps_and_stubs()) {
            let command = expectation.command();
            let placement = &self.placements[step as usize];
            let is_literal = has_one_spelling(expectation, scenario.meta());
            let family = if step as usize >= scenario.steps().len() {
                Family::Stubs(command)
            } else if (placement.block_start..placement.reach).len() <= SMALL_FAMILY {
                // It is never open beside many others, so a mark would only slow the start.
                let key = match is_literal {
                    true => Key::Literal(&expectation.argv),
                    false => Key::Unmarked(Family::Patterned(command)),
                };
                self.index.push((key.hash(), step));
                continue;
            } else if is_literal {
                keyed.push((Key::Literal(&expectation.argv).hash(), step, expectation));
                continue;
            } else {
                Family::Patterned(command)
            };
            let members = families.entry(family).or_default();
            members.push((step, expectation));
        }
        for (family, members) in families {
            let literals = members
                .iter()
                .map(|(_, it)| literals_of_arguments(it, scenario));
            let literals = Vec::from_iter(literals);
            let mut lengths = HashSet::new();
            for (&(step, expectation), mark) in members.iter().zip(choose_marks(&literals)) {
                let key = mark.map_or(Key::Unmarked(family), |mark| Key::Marked(family, mark));
                keyed.push((key.hash(), step, expectation));
                if let Some(mark) = mark {
                    if lengths.is_empty() {
                        self.index.push((Key::HasMarks(family).hash(), step));
                    }
                    self.note_length(family, mark, step, &mut lengths);
                }
            }
        }
        for (key, step, expectation) in keyed {
            if expectation.reads_stdin() {
                readers.entry(key).or_default().push((step, expectation));
            } else {
                self.index.push((key, step));
            }
        }
        for (key, members) in readers {
            self.index_readers(key, &members, scenario);
        }
    }

    /// By their arguments, these all belong under `key`.
    fn index_readers(&mut self, key: u64, members: &Members, scenario: &ValidScenario) {
        let family = Family::Readers(key);
        let literals = members
            .iter()
            .map(|(_, it)| literals_of_stdin(it, scenario));
        let literals = Vec::from_iter(literals);
        let marks = choose_marks(&literals);
        let mut sharing: HashMap<&[u8], usize> = HashMap::new();
        for mark in marks.iter().flatten() {
            *sharing.entry(mark).or_default() += 1;
        }
        let mut lengths = HashSet::new();
        for (&(step, _), mark) in members.iter().zip(marks) {
            match mark.filter(|mark| sharing[mark] <= MOST_READERS_OF_A_MARK) {
                Some(mark) => {
                    self.index.push((Key::Marked(family, mark).hash(), step));
                    self.index.push((Key::HasMarks(family).hash(), step));
                    self.note_length(family, mark, step, &mut lengths);
                }
                None => self.index.push((key, step)),
            }
        }
    }

    fn note_length(&mut self, family: Family, mark: &[u8], step: u32, known: &mut HashSet<usize>) {
        if known.insert(mark.len()) {
            let key = Key::MarkLength(family, mark.len() as u8);
            self.index.push((key.hash(), step));
        }
    }

    fn place_lane(&mut self, lane: &[(u32, &Expectation)], order: Order) {
        let mut reach = self.placements.len() as u32;
        let blocks = lane.chunk_by(|(_, a), (_, b)| order == Order::Any || a.shares_group_with(b));
        // A block's reach depends on the blocks after it.
        for block in blocks.rev() {
            let required = block
                .iter()
                .filter(|(_, expectation)| expectation.calls.min > 0);
            let placement = Placement {
                block_start: block[0].0,
                block_end: block[block.len() - 1].0 + 1,
                required: required.count() as u32,
                reach,
                after: None,
                ..Placement::default()
            };
            let mut last_in_chain = HashMap::new();
            for &(step, Expectation { chains, calls, .. }) in block {
                let mut awaited = chains
                    .iter()
                    .filter_map(|chain| last_in_chain.get(chain).copied());
                self.placements[step as usize] = Placement {
                    after: awaited.next(),
                    also_after: awaited.collect(),
                    ..placement.clone()
                };
                if calls.min > 0 {
                    last_in_chain.extend(chains.iter().map(|chain| (chain, (step, calls.min))));
                }
            }
            self.join_twins(block);
            if placement.required > 0 {
                reach = placement.block_end;
            }
        }
    }

    fn join_twins(&mut self, block: &[(u32, &Expectation)]) {
        let mut followers = HashMap::<u32, Vec<u32>>::new();
        for &(step, _) in block {
            let placement = &self.placements[step as usize];
            for (earlier, _) in placement.after.iter().chain(&placement.also_after) {
                followers.entry(*earlier).or_default().push(step);
            }
        }
        if followers.is_empty() {
            return;
        }
        let mut namesakes = HashMap::<_, Vec<_>>::new();
        for &(step, expectation) in block {
            let equal = namesakes.entry(&expectation.argv).or_default();
            equal.push((step, expectation));
        }
        for namesakes in namesakes.into_values().filter(|steps| are_twins(steps)) {
            let steps = Vec::from_iter(namesakes.iter().map(|(step, _)| *step));
            let of_each = Vec::from_iter(steps.iter().filter_map(|step| followers.get(step)));
            let is_single = |step: &u32| {
                let found = block.binary_search_by_key(step, |(step, _)| *step);
                found.is_ok_and(|index| block[index].1.calls == Bounds::default())
            };
            // Only then does each follower's call stand for one call of a twin.
            if !of_each
                .iter()
                .all(|own| own.len() == 1 && is_single(&own[0]))
            {
                continue;
            }
            let followers = Vec::from_iter(of_each.iter().map(|own| own[0]));
            let twins = Twins { steps, followers };
            for &follower in &twins.followers {
                let placement = &mut self.placements[follower as usize];
                let is_twin = |(earlier, _): &(u32, u64)| twins.steps.contains(earlier);
                placement.after.take_if(|earlier| is_twin(earlier));
                placement.also_after.retain(|earlier| !is_twin(earlier));
                placement.after_twins.push(twins.clone());
            }
        }
    }
}

fn are_twins(steps: &[(u32, &Expectation)]) -> bool {
    let criteria_of = |step: &Expectation| Expectation {
        id: None,
        chains: Vec::new(),
        ..step.clone()
    };
    let first = steps[0].1;
    (2..=MOST_TWINS).contains(&steps.len())
        && first.calls == Bounds::default()
        && steps
            .iter()
            .all(|(_, step)| criteria_of(step) == criteria_of(first))
        && !steps.iter().all(|(_, step)| step.shares_chain_with(first))
}

fn has_one_spelling(expectation: &Expectation, meta: &Meta) -> bool {
    let is_plain = |argument: &Bytes| is_literal(argument, meta) && !is_rest(argument);
    expectation.flags.is_empty()
        && expectation.json_arguments.is_empty()
        && expectation.argv.iter().all(is_plain)
}

/// A plan that is held whole in memory.
pub struct MemoryPlan {
    steps: Vec<ValidStep>,
    stubs: u32,
    layout: PlanLayout,
}

impl MemoryPlan {
    pub fn of(scenario: &ValidScenario) -> Self {
        Self {
            steps: scenario.steps_and_stubs().cloned().collect(),
            stubs: scenario.stubs().len() as u32,
            layout: PlanLayout::of(scenario),
        }
    }
}

impl Plan for MemoryPlan {
    fn step_count(&self) -> u32 {
        self.steps.len() as u32 - self.stubs
    }

    fn stub_count(&self) -> u32 {
        self.stubs
    }

    fn step(&self, step: u32) -> Result<PlannedStep, AdapterError> {
        let ValidStep {
            location,
            expectation,
            ..
        } = &self.steps[step as usize];
        Ok(PlannedStep {
            location: location.clone(),
            expectation: expectation.clone(),
            placement: self.layout.placements[step as usize].clone(),
        })
    }

    fn reply(&self, step: u32) -> Result<Reply, AdapterError> {
        Ok(self.steps[step as usize].reply.clone())
    }

    fn next_indexed(&self, key: u64, from: u32) -> Result<Option<u32>, AdapterError> {
        let index = &self.layout.index;
        let next = index.get(index.partition_point(|entry| *entry < (key, from)));
        Ok(next.filter(|(hash, _)| *hash == key).map(|(_, step)| *step))
    }
}
