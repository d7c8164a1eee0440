//! Finds the calls whose order was chance: those that overlapped in time, or sat at two ends of a
//! pipe.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::time::Duration;

use super::call::{CallStart, RecordedCall};

/// Splits calls, sorted by their start, into runs. A run of several is an unordered group.
pub fn blocks(calls: &[RecordedCall], run_ended: Duration) -> Vec<Range<usize>> {
    let pipes = Pipes::of(calls);
    let mut blocks: Vec<Range<usize>> = Vec::new();
    for (index, call) in calls.iter().enumerate() {
        // A call that was killed outright may have lived as long as the run.
        let ended = call.end.as_ref().map_or(run_ended, |end| end.at);
        let started_meanwhile = calls.partition_point(|other| other.start.at < ended);
        let mut end = started_meanwhile.max(index + 1);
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

/// The runs of calls in a group whose order was no chance: one shell waited for each before it
/// began the next. The members of a pipeline share their shell too, but not their stdin.
pub fn chains(group: &[RecordedCall]) -> Vec<Vec<usize>> {
    let mut by_shell_and_stdin = BTreeMap::<_, Vec<usize>>::new();
    for (index, call) in group.iter().enumerate() {
        if let Some(shell) = call.start.waiting_shell {
            let key = (shell, call.start.stdin_pipe);
            by_shell_and_stdin.entry(key).or_default().push(index);
        }
    }
    let in_turn = |pair: &[usize]| ends_before(&group[pair[0]], &group[pair[1]]);
    let mut chains: Vec<_> = by_shell_and_stdin.into_values().collect();
    chains.retain(|chain| chain.len() > 1 && chain.windows(2).all(in_turn));
    chains.sort();
    chains
}

fn ends_before(call: &RecordedCall, next: &RecordedCall) -> bool {
    call.end.as_ref().is_some_and(|end| end.at <= next.start.at)
}
