//! Tells which call of a group a replay can require before which.
//!
//! Equal calls from jobs that run side by side are twins. A replay gives their steps out in order
//! of arrival, so after one twin a job can rely only on the first of those steps having been taken.

use std::collections::HashMap;
use std::io::Read;

use super::call::{Channel, InputFile, RecordedCall, Spool};
use super::family;
use super::outline::Outline;
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, digest_of_stream};

/// This bounds the search in a group of thousands of parallel calls.
pub const MOST_LOOKED_BACK: usize = 64;

pub struct Precedence<'a> {
    pub group: &'a [RecordedCall],
    /// For the first of each set of twins, those of the set after which its step is surely taken.
    /// For the others, none.
    stands_for: HashMap<usize, Vec<usize>>,
}

impl<'a> Precedence<'a> {
    pub fn of(group: &'a [RecordedCall], spool: &dyn Spool) -> Result<Self, AdapterError> {
        let was_awaited = |one: usize, next: usize| was_awaited(&group[one], &group[next]);
        let mut stands_for = HashMap::new();
        for equal in equal_calls(group, spool)? {
            if equal.windows(2).all(|pair| was_awaited(pair[0], pair[1])) {
                continue;
            }
            // A variable may or may not be a criterion, so the first step might not fit the others.
            let first = equal[0];
            let is_like_first = |twin: usize| variables(&group[twin]).eq(variables(&group[first]));
            let mut before_first: Vec<usize> = (0..first).collect();
            before_first.retain(|&earlier| was_awaited(earlier, first));
            let finds_first_released = |&twin: &usize| {
                is_like_first(twin)
                    && before_first
                        .iter()
                        .all(|&earlier| was_awaited(earlier, twin))
            };
            stands_for.extend(equal.iter().map(|&twin| (twin, Vec::new())));
            let nearest = equal.into_iter().take(MOST_LOOKED_BACK);
            stands_for.insert(first, nearest.filter(finds_first_released).collect());
        }
        Ok(Self { group, stands_for })
    }

    pub fn holds(&self, earlier: usize, later: usize) -> bool {
        let precedes = |&call: &usize| was_awaited(&self.group[call], &self.group[later]);
        match self.stands_for.get(&earlier) {
            Some(twins) => twins.iter().any(precedes),
            None => precedes(&earlier),
        }
    }
}

/// The sets of calls that agree in arguments, folder and input.
fn equal_calls(group: &[RecordedCall], spool: &dyn Spool) -> Result<Vec<Vec<usize>>, AdapterError> {
    let mut namesakes = HashMap::<_, Vec<usize>>::new();
    for (index, RecordedCall { start, .. }) in group.iter().enumerate() {
        namesakes
            .entry((&start.argv, &start.cwd))
            .or_default()
            .push(index);
    }
    let mut sets = Vec::new();
    for indices in namesakes.into_values().filter(|indices| indices.len() > 1) {
        let mut by_input = HashMap::<_, Vec<usize>>::new();
        for index in indices {
            let digests = input_digests(&group[index], spool)?;
            by_input.entry(digests).or_default().push(index);
        }
        sets.extend(by_input.into_values());
    }
    Ok(sets)
}

/// Shells set these two for themselves.
fn variables(call: &RecordedCall) -> impl Iterator<Item = (&String, &Option<Bytes>)> {
    let changed = call.start.changed_variables.iter();
    changed.filter(|(name, _)| !matches!(name.as_str(), "_" | "SHLVL"))
}

fn input_digests(call: &RecordedCall, spool: &dyn Spool) -> Result<Vec<String>, AdapterError> {
    let consumed = Outline::of(call, spool)?.consumed as u64;
    let stdin = spool.stream(&call.start.id, Channel::Stdin)?.take(consumed);
    let mut digests = vec![digest_of_stream(stdin)?];
    for blob in call.inputs().filter_map(InputFile::blob) {
        digests.push(digest_of_stream(spool.blob(blob)?)?);
    }
    Ok(digests)
}

fn was_awaited(call: &RecordedCall, next: &RecordedCall) -> bool {
    let had_ended = call.end.as_ref().is_some_and(|end| end.at <= next.start.at);
    // A shell may itself be the last member of a pipeline, and then does not wait for the others.
    let feeds_next = match next.start.stdin_pipe {
        Some(pipe) => call.start.output_pipes.contains(&pipe),
        None => false,
    };
    had_ended && !feeds_next && family::was_awaited_before(call.family(), &next.start.lineage)
}
