//! Works out the lanes, blocks and index of a plan.

use std::collections::{HashMap, HashSet};

use super::marks::{SMALL_FAMILY, choose_marks};
use super::plan::{Family, Key, Placement, Plan, PlannedStep};
use crate::domain::pattern::{is_literal, is_rest};
use crate::domain::scenario::{Expectation, Meta, Order};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::domain::validation::{Reply, ValidScenario, ValidStep};

pub struct Layout {
    pub placements: Vec<Placement>,
    /// Pairs of key hash and step, in order.
    pub index: Vec<(u64, u32)>,
}

impl Layout {
    pub fn of(scenario: &ValidScenario) -> Self {
        let meta = scenario.meta();
        let mut layout = Self {
            placements: vec![Placement::default(); scenario.steps().len()],
            index: Vec::new(),
        };
        let mut lanes: HashMap<&[u8], Vec<(u32, &Expectation)>> = HashMap::new();
        for (step, ValidStep { expectation, .. }) in (0..).zip(scenario.steps()) {
            let command = expectation.command();
            let lane_name = if meta.order == Order::PerCommand {
                command
            } else {
                b""
            };
            let lane = lanes.entry(lane_name).or_default();
            if lane.is_empty() {
                layout.index.push((Key::Lane(command).hash(), step));
            }
            lane.push((step, expectation));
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
        let meta = scenario.meta();
        let mut families: HashMap<Family, Vec<(u32, &Expectation)>> = HashMap::new();
        for (step, ValidStep { expectation, .. }) in (0..).zip(scenario.steps_and_stubs()) {
            let command = expectation.command();
            let placement = &self.placements[step as usize];
            let family = if step as usize >= scenario.steps().len() {
                Family::Stubs(command)
            } else if has_one_spelling(expectation, meta) {
                let key = Key::Literal(&expectation.argv);
                self.index.push((key.hash(), step));
                continue;
            } else if (placement.block_start..placement.reach).len() <= SMALL_FAMILY {
                // It is never open beside many others, so a mark would only slow the start.
                let key = Key::Unmarked(Family::Patterned(command));
                self.index.push((key.hash(), step));
                continue;
            } else {
                Family::Patterned(command)
            };
            let members = families.entry(family).or_default();
            members.push((step, expectation));
        }
        for (family, members) in families {
            self.index_family(family, &members, meta);
        }
    }

    fn index_family(&mut self, family: Family, members: &[(u32, &Expectation)], meta: &Meta) {
        let (steps, expectations): (Vec<u32>, Vec<_>) = members.iter().copied().unzip();
        let mut lengths = HashSet::new();
        for (step, mark) in steps.into_iter().zip(choose_marks(&expectations, meta)) {
            let Some(mark) = mark else {
                self.index.push((Key::Unmarked(family).hash(), step));
                continue;
            };
            self.index.push((Key::Marked(family, &mark).hash(), step));
            if lengths.is_empty() {
                self.index.push((Key::HasMarks(family).hash(), step));
            }
            if lengths.insert(mark.len()) {
                let key = Key::MarkLength(family, mark.len() as u8);
                self.index.push((key.hash(), step));
            }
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
                also_after: Vec::new(),
            };
            let mut last_in_chain = HashMap::new();
            for &(step, Expectation { chains, calls, .. }) in block {
                let mut awaited = chains
                    .iter()
                    .filter_map(|chain| last_in_chain.get(chain).copied());
                self.placements[step as usize] = Placement {
                    after: awaited.next(),
                    also_after: awaited.collect(),
                    ..placement
                };
                if calls.min > 0 {
                    last_in_chain.extend(chains.iter().map(|chain| (chain, (step, calls.min))));
                }
            }
            if placement.required > 0 {
                reach = placement.block_end;
            }
        }
    }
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
    layout: Layout,
}

impl MemoryPlan {
    pub fn of(scenario: &ValidScenario) -> Self {
        Self {
            steps: scenario.steps_and_stubs().cloned().collect(),
            stubs: scenario.stubs().len() as u32,
            layout: Layout::of(scenario),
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
