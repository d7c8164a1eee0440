//! Finds the calls whose order was chance: those that overlapped in time, sat at two ends of a
//! pipe, or came from jobs that ran side by side.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Duration;

use super::call::{CallStart, RecordedCall};
use super::family::{ProcessId, Sibling};

/// Splits calls, sorted by their start, into runs. A run of several is an unordered group.
pub fn blocks(calls: &[RecordedCall], run_ended: Duration) -> Vec<Range<usize>> {
    let pipes = Pipes::of(calls);
    let callers = Callers::of(calls);
    let mut blocks: Vec<Range<usize>> = Vec::new();
    for (index, call) in calls.iter().enumerate() {
        // A call that was killed outright may have lived as long as the run.
        let ended = call.end.as_ref().map_or(run_ended, |end| end.at);
        let started_meanwhile = calls.partition_point(|other| other.start.at < ended);
        let mut end = started_meanwhile.max(index + 1);
        if let Some(peer) = pipes.last_peer(&call.start) {
            end = end.max(peer + 1);
        }
        if let Some(rival) = callers.last_rival(call, index) {
            end = end.max(rival + 1);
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

/// The indices of the calls that each process made, itself or through its descendants.
struct Callers(HashMap<ProcessId, Vec<usize>>);

impl Callers {
    fn of(calls: &[RecordedCall]) -> Self {
        let mut callers = HashMap::<_, Vec<_>>::new();
        for (index, call) in calls.iter().enumerate() {
            for &process in &call.start.lineage {
                callers.entry(process).or_default().push(index);
            }
        }
        Self(callers)
    }

    /// The last call that could have overtaken the one at `index`, from a job that ran beside it.
    fn last_rival(&self, call: &RecordedCall, index: usize) -> Option<usize> {
        // The calls of a program that is no shell would lose their own order in a group.
        let shells = call.family().iter().take_while(|link| link.parent.is_shell);
        let siblings = shells.flat_map(|link| &link.siblings);
        let rivals = siblings.filter_map(|sibling| self.rival_from(sibling, index));
        rivals.max()
    }

    /// In a group only the calls of a shell keep their order, so of any other program just the next
    /// call is taken in.
    fn rival_from(&self, job: &Sibling, index: usize) -> Option<usize> {
        let calls = self.0.get(&job.id)?;
        if job.is_shell {
            return calls.last().copied();
        }
        let next = calls.partition_point(|&other| other <= index);
        calls.get(next).copied()
    }
}
