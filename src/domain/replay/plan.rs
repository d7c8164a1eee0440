//! A scenario laid out so that a call reads only the steps that could take it.
//!
//! Every order is the same machine. A *lane* is a sequence of *blocks*, and a block is a set of steps in
//! any order. `strict` is one lane whose blocks are its steps and groups, `per-command` has such a lane for
//! each command, and `any` is a single block.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::domain::pattern::{is_literal, is_rest};
use crate::domain::scenario::{Expectation, Meta, Order, Response, Scenario};
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, stable_hash};

/// Where a step sits in its lane, in step indexes.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Placement {
    pub block_start: u32,
    pub block_end: u32,
    /// How many steps of the block have a `min` above zero.
    pub required: u32,
    /// The end of the next block that has a required step: as far as a call can go from here.
    pub reach: u32,
    /// The last required step before this one in its chain, and that step's `min`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<(u32, u64)>,
}

/// A way to look steps up.
#[derive(Clone, Copy)]
pub enum Key<'a> {
    /// Steps with exactly this `argv` and no patterns in it.
    Literal(&'a [Bytes]),
    /// Steps of this command with patterns in `argv`.
    Patterned(&'a [u8]),
    /// The first step of this command.
    Lane(&'a [u8]),
    /// Steps of this command with `max: 0`.
    Forbidden(&'a [u8]),
}

impl Key<'_> {
    pub fn hash(self) -> u64 {
        match self {
            Key::Literal(argv) => stable_hash(argv.iter().map(|argument| &**argument)),
            Key::Patterned(command) => stable_hash([b"/patterned", command]),
            Key::Lane(command) => stable_hash([b"/lane", command]),
            Key::Forbidden(command) => stable_hash([b"/forbidden", command]),
        }
    }
}

pub trait Plan {
    fn step_count(&self) -> u32;
    fn expectation(&self, step: u32) -> Result<(Expectation, Placement), AdapterError>;
    fn response(&self, step: u32) -> Result<Response, AdapterError>;
    /// The first step at or after `from` that is indexed under the hash of a [`Key`].
    fn next_indexed(&self, key: u64, from: u32) -> Result<Option<u32>, AdapterError>;
}

pub struct Layout {
    pub placements: Vec<Placement>,
    /// Sorted pairs of key hash and step.
    pub index: Vec<(u64, u32)>,
}

impl Layout {
    pub fn of(scenario: &Scenario) -> Self {
        let (meta, count) = (&scenario.meta, scenario.steps.len() as u32);
        let expectation = |step: u32| &scenario.steps[step as usize].expectation;
        let mut lanes: HashMap<&[u8], Vec<u32>> = HashMap::new();
        let mut index = Vec::new();
        for step in 0..count {
            let command = expectation(step).command();
            let lane = lanes
                .entry(if meta.order == Order::PerCommand {
                    command
                } else {
                    b""
                })
                .or_default();
            if lane.is_empty() {
                index.push((Key::Lane(command).hash(), step));
            }
            lane.push(step);
            index.push((key_of(expectation(step), meta).hash(), step));
            if !expectation(step).calls.has_room(0) {
                index.push((Key::Forbidden(command).hash(), step));
            }
        }
        index.sort_unstable();

        let mut placements = vec![Placement::default(); count as usize];
        let group = |step: u32| expectation(step).group.as_ref().map(|group| group.number);
        for lane in lanes.values() {
            let mut reach = count;
            let blocks = lane.chunk_by(|&a, &b| {
                meta.order == Order::Any || (group(a).is_some() && group(a) == group(b))
            });
            for block in blocks.rev() {
                let required = block
                    .iter()
                    .filter(|&&step| expectation(step).calls.min > 0)
                    .count() as u32;
                let placement = Placement {
                    block_start: block[0],
                    block_end: block[block.len() - 1] + 1,
                    required,
                    reach,
                    after: None,
                };
                let mut chains = HashMap::new();
                for &step in block {
                    let Expectation { chain, calls, .. } = expectation(step);
                    placements[step as usize] = Placement {
                        after: chains.get(chain).copied(),
                        ..placement
                    };
                    chains.extend(
                        (chain.is_some() && calls.min > 0).then_some((chain, (step, calls.min))),
                    );
                }
                if required > 0 {
                    reach = placement.block_end;
                }
            }
        }
        Self { placements, index }
    }
}

fn key_of<'a>(expectation: &'a Expectation, meta: &Meta) -> Key<'a> {
    if expectation
        .argv
        .iter()
        .all(|argument| is_literal(argument, meta) && !is_rest(argument))
    {
        Key::Literal(&expectation.argv)
    } else {
        Key::Patterned(expectation.command())
    }
}

/// A plan held in memory.
#[cfg(test)]
impl Plan for (Scenario, Layout) {
    fn step_count(&self) -> u32 {
        self.0.steps.len() as u32
    }

    fn expectation(&self, step: u32) -> Result<(Expectation, Placement), AdapterError> {
        Ok((
            self.0.steps[step as usize].expectation.clone(),
            self.1.placements[step as usize],
        ))
    }

    fn response(&self, step: u32) -> Result<Response, AdapterError> {
        Ok(self.0.steps[step as usize].response.clone())
    }

    fn next_indexed(&self, key: u64, from: u32) -> Result<Option<u32>, AdapterError> {
        Ok(self
            .1
            .index
            .iter()
            .find(|&&(hash, step)| hash == key && step >= from)
            .map(|&(_, step)| step))
    }
}
