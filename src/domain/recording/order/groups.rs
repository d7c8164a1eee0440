//! Puts the calls whose order is chance in groups, and the orders within a group in chains.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::time::Duration;

use super::held::Ordering;
use crate::domain::recording::observed::call::{CallStart, RecordedCall};
use crate::domain::scenario::{Bounds, Expectation, Step};

impl Ordering {
    /// Where no replay has held the calls, a process is taken to wait for each call that it makes,
    /// unless two of its calls overlapped.
    pub fn of_recording(calls: &[RecordedCall]) -> Self {
        let mut ordering = Self {
            reach: Vec::from_iter(0..calls.len()),
            awaited: vec![BTreeSet::new(); calls.len()],
        };
        let mut by_parent = HashMap::<u32, Vec<usize>>::new();
        for (index, call) in calls.iter().enumerate() {
            by_parent.entry(call.start.parent).or_default().push(index);
        }
        let was_awaited = |pair: &[usize]| {
            let (call, next) = (&calls[pair[0]], &calls[pair[1]].start);
            let feeds_next = next
                .stdin_pipe
                .is_some_and(|pipe| call.start.output_pipes.contains(&pipe));
            !feeds_next && call.end.as_ref().is_some_and(|end| end.at <= next.at)
        };
        for own in by_parent
            .values()
            .filter(|own| own.windows(2).all(was_awaited))
        {
            for pair in own.windows(2) {
                ordering.awaited[pair[1]].insert(pair[0]);
            }
        }
        ordering
    }

    /// The order among only the calls at these positions.
    pub fn among(&self, kept: &[usize]) -> Self {
        let mut awaited: Vec<BTreeSet<usize>> = Vec::new();
        for own in &self.awaited {
            let mut positions = BTreeSet::new();
            for &earlier in own {
                match kept.binary_search(&earlier) {
                    Ok(position) => drop(positions.insert(position)),
                    Err(_) => positions.extend(&awaited[earlier]),
                }
            }
            awaited.push(positions);
        }
        let reach = |&call: &usize| kept.partition_point(|&it| it <= self.reach[call]) - 1;
        Self {
            reach: kept.iter().map(reach).collect(),
            awaited: kept.iter().map(|&call| awaited[call].clone()).collect(),
        }
    }

    /// The runs of calls in a group of which each waits for the one before.
    pub fn chains(&self, group: &Range<usize>) -> Vec<Vec<usize>> {
        let mut chains: Vec<Vec<usize>> = Vec::new();
        let mut ending_in = HashMap::<usize, usize>::new();
        for call in group.clone() {
            for &earlier in self.awaited[call].range(group.start..) {
                let chain = ending_in.remove(&earlier).unwrap_or_else(|| {
                    chains.push(vec![earlier - group.start]);
                    chains.len() - 1
                });
                chains[chain].push(call - group.start);
                ending_in.entry(call).or_insert(chain);
            }
        }
        chains
    }
}

/// Splits calls, sorted by their start, into runs. A run of several is an unordered group.
pub fn blocks(
    calls: &[RecordedCall],
    ordering: &Ordering,
    run_ended: Duration,
) -> Vec<Range<usize>> {
    let pipes = Pipes::of(calls);
    let mut blocks: Vec<Range<usize>> = Vec::new();
    for (index, call) in calls.iter().enumerate() {
        // A call that was killed outright may have lived as long as the run.
        let ended = call.end.as_ref().map_or(run_ended, |end| end.at);
        let started_meanwhile = calls.partition_point(|other| other.start.at < ended);
        let mut end = started_meanwhile.max(ordering.reach[index] + 1);
        if let Some(peer) = pipes.last_peer(&call.start) {
            end = end.max(peer + 1);
        }
        match blocks.last_mut() {
            Some(block) if block.end > index => block.end = block.end.max(end),
            _ => blocks.push(index..end),
        }
    }
    blocks
}

/// The index of the last call at each end of each pipe.
#[derive(Default)]
struct Pipes {
    last_reader: HashMap<u64, usize>,
    last_writer: HashMap<u64, usize>,
}

impl Pipes {
    fn of(calls: &[RecordedCall]) -> Self {
        let mut pipes = Self::default();
        for (index, call) in calls.iter().enumerate() {
            if let Some(pipe) = call.start.stdin_pipe {
                pipes.last_reader.insert(pipe, index);
            }
            for &pipe in &call.start.output_pipes {
                pipes.last_writer.insert(pipe, index);
            }
        }
        pipes
    }

    /// The last call at the other end of any of a call's pipes.
    fn last_peer(&self, call: &CallStart) -> Option<usize> {
        let outputs = call.output_pipes.iter();
        let reader = outputs.filter_map(|pipe| self.last_reader.get(pipe)).max();
        let writer = call.stdin_pipe.and_then(|pipe| self.last_writer.get(&pipe));
        reader.max(writer).copied()
    }
}

pub fn fold(steps: Vec<Step>) -> Vec<Step> {
    let mut folded: Vec<Step> = Vec::new();
    for step in steps {
        match folded.last_mut() {
            Some(last) if repeats(&step, last) => {
                let (known, more) = (last.expectation.calls, step.expectation.calls);
                last.expectation.calls = Bounds {
                    min: known.min + more.min,
                    max: known.max.map(|max| max + 1),
                };
            }
            _ => folded.push(step),
        }
    }
    folded
}

fn repeats(step: &Step, earlier: &Step) -> bool {
    let counted_alike = Expectation {
        calls: earlier.expectation.calls,
        ..step.expectation.clone()
    };
    step.response == earlier.response && counted_alike == earlier.expectation
}
