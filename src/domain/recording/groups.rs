//! Finds the calls whose order was chance: those that overlapped in time, or sat at two ends of a pipe.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::call::RecordedCall;

/// Splits calls, sorted by their start, into runs. A run of several is an unordered group.
pub fn blocks(
    calls: &[RecordedCall],
    killed_at: impl Fn(&RecordedCall) -> std::time::Duration,
) -> Vec<Range<usize>> {
    let (mut last_reader, mut last_writer) = (HashMap::new(), HashMap::new());
    for (index, call) in calls.iter().enumerate() {
        last_reader.extend(call.start.stdin_pipe.map(|pipe| (pipe, index)));
        last_writer.extend(call.start.output_pipes.iter().map(|&pipe| (pipe, index)));
    }
    let mut blocks: Vec<Range<usize>> = Vec::new();
    for (index, call) in calls.iter().enumerate() {
        let ended = call
            .end
            .as_ref()
            .map_or_else(|| killed_at(call), |end| end.at);
        let overlapped = calls.partition_point(|later| later.start.at < ended);
        let readers = call
            .start
            .output_pipes
            .iter()
            .filter_map(|pipe| last_reader.get(pipe));
        let writer = call
            .start
            .stdin_pipe
            .and_then(|pipe| last_writer.get(&pipe));
        let end = readers
            .chain(writer)
            .map(|peer| peer + 1)
            .fold(overlapped.max(index + 1), usize::max);
        match blocks.last_mut() {
            Some(block) if block.end > index => block.end = block.end.max(end),
            _ => blocks.push(index..end),
        }
    }
    blocks
}

/// The runs of calls in a group whose order was no chance: one shell waited for each before it began the next.
/// The members of a pipeline share their shell too, but not their stdin.
pub fn chains(group: &[RecordedCall]) -> Vec<Vec<usize>> {
    let mut chains = BTreeMap::<_, Vec<usize>>::new();
    for (index, call) in group
        .iter()
        .enumerate()
        .filter(|(_, call)| call.start.waiting_shell.is_some())
    {
        chains
            .entry((call.start.waiting_shell, call.start.stdin_pipe))
            .or_default()
            .push(index);
    }
    let follows = |pair: &[usize]| {
        group[pair[0]]
            .end
            .as_ref()
            .is_some_and(|end| end.at <= group[pair[1]].start.at)
    };
    let mut chains = Vec::from_iter(
        chains
            .into_values()
            .filter(|chain| chain.len() > 1 && chain.windows(2).all(follows)),
    );
    chains.sort();
    chains
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::domain::recording::call::CallStart;

    #[test]
    fn overlaps_and_pipes_group_but_a_shared_output_does_not() {
        // Start, end, the pipe on stdin, the pipe on stdout.
        let rows = [
            (0, 5, 0, 0),
            (1, 2, 0, 0),
            (3, 4, 0, 0),
            (6, 7, 0, 9),
            (8, 9, 0, 9),
            (10, 11, 0, 7),
            (12, 13, 7, 0),
        ];
        let calls = rows.map(|(at, end, stdin, stdout)| {
            let (stdin_pipe, output_pipes) = (
                (stdin > 0).then_some(stdin),
                Vec::from_iter((stdout > 0).then_some(stdout)),
            );
            let start = CallStart {
                id: end.to_string(),
                at: Duration::from_secs(at),
                stdin_pipe,
                output_pipes,
                ..CallStart::default()
            };
            RecordedCall { start, end: None }
        });
        assert_eq!(
            blocks(&calls, |call| Duration::from_secs(
                call.start.id.parse().unwrap()
            )),
            [0..3, 3..4, 4..5, 5..7]
        );
    }
}
