//! Finds, through the index, the steps and stubs that could fit a call.

use std::collections::BTreeSet;
use std::ops::Range;

use super::marks::{
    LONGEST_MARK, Searched, may_lack_marks, searched_in_arguments, searched_in_stdin,
};
use super::plan::{Family, Key, Plan};
use crate::domain::pattern::YamlReader;
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, command_of};

/// Trying one step costs about as much as looking up this many marks.
const MARKS_FOR_A_STEP: usize = 64;

/// The stdin of a call, once it has been read, and the means to see the data in it.
pub type ReadStdin<'a> = Option<(&'a [u8], &'a dyn YamlReader)>;

/// A sequence of steps that the index gives in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trail {
    /// A keyed trail that `ByStdin` ones replace. Only how far it is used up is of interest.
    Replaced(u64),
    /// The steps under a key with this hash. No step lies on two such trails.
    Keyed(u64),
    /// A few steps of a keyed trail, which have a mark that is in the call's stdin.
    ByStdin(u64),
    Every,
}

impl Trail {
    pub fn first_from(self, plan: &dyn Plan, from: u32) -> Result<Option<u32>, AdapterError> {
        match self {
            Self::Replaced(key) | Self::Keyed(key) | Self::ByStdin(key) => {
                plan.next_indexed(key, from)
            }
            Self::Every => Ok(Some(from)),
        }
    }
}

/// The trails on which every step among these lies that could fit the call.
pub fn step_trails(
    plan: &dyn Plan,
    argv: &[Bytes],
    stdin: ReadStdin,
    among: &Range<u32>,
) -> Result<BTreeSet<Trail>, AdapterError> {
    let literal = Some(Key::Literal(argv));
    trails(
        plan,
        Family::Patterned(command_of(argv)),
        literal,
        (argv, stdin),
        among,
    )
}

/// The steps that could fit the call, in order. Of many like ones, these are the first `most`, those
/// among the `most` before `place`, and the `most` from there on. Every forbidden one is among them.
pub fn possible_steps(
    plan: &dyn Plan,
    argv: &[Bytes],
    place: u32,
    most: u32,
) -> Result<BTreeSet<u32>, AdapterError> {
    let among = 0..plan.step_count();
    let mut steps = BTreeSet::from_iter(forbidden_steps(plan, argv, &among)?);
    for trail in step_trails(plan, argv, None, &among)? {
        for mut from in [0, place.saturating_sub(most), place] {
            for _ in 0..most {
                let Some(step) = trail
                    .first_from(plan, from)?
                    .filter(|it| among.contains(it))
                else {
                    break;
                };
                steps.insert(step);
                from = step + 1;
            }
        }
    }
    Ok(steps)
}

/// The stubs that could fit the call, in order.
pub fn possible_stubs(
    plan: &dyn Plan,
    argv: &[Bytes],
    stdin: ReadStdin,
) -> Result<Vec<u32>, AdapterError> {
    let among = plan.step_count()..plan.step_count() + plan.stub_count();
    if among.is_empty() {
        return Ok(Vec::new());
    }
    let family = Family::Stubs(command_of(argv));
    let mut trails = trails(plan, family, None, (argv, stdin), &among)?;
    trails.retain(|trail| !matches!(trail, Trail::Replaced(_)));
    gather(plan, trails, &among)
}

/// The steps among these that have the call's command and `max: 0`, in order.
pub fn forbidden_steps(
    plan: &dyn Plan,
    argv: &[Bytes],
    among: &Range<u32>,
) -> Result<Vec<u32>, AdapterError> {
    if among.is_empty() {
        return Ok(Vec::new());
    }
    let trail = Trail::Keyed(Key::Forbidden(command_of(argv)).hash());
    gather(plan, [trail].into(), among)
}

fn trails(
    plan: &dyn Plan,
    family: Family,
    literal: Option<Key>,
    (argv, stdin): (&[Bytes], ReadStdin),
    among: &Range<u32>,
) -> Result<BTreeSet<Trail>, AdapterError> {
    let mut keys = BTreeSet::from([Key::Unmarked(family).hash()]);
    keys.extend(literal.map(Key::hash));
    if is_indexed(plan, Key::HasMarks(family))? {
        match marked_keys(plan, family, &searched_in_arguments(argv), among)? {
            Some(marked) => keys.extend(marked),
            None => return Ok([Trail::Every].into()),
        }
    }
    let mut trails = BTreeSet::new();
    for key in keys {
        trails.insert(Trail::Keyed(key));
        trails.extend(trails_of_readers(plan, Family::Readers(key), stdin, among)?);
    }
    Ok(trails)
}

fn trails_of_readers(
    plan: &dyn Plan,
    readers: Family,
    stdin: ReadStdin,
    among: &Range<u32>,
) -> Result<Vec<Trail>, AdapterError> {
    let all = Key::HasMarks(readers);
    if !is_indexed(plan, all)? {
        return Ok(Vec::new());
    }
    if let Some((stdin, yaml)) = stdin
        && is_worth_searching(stdin.len(), among)
        && let Some(marked) = marked_keys(plan, readers, &searched_in_stdin(stdin, yaml), among)?
    {
        let marked = marked.into_iter().map(Trail::ByStdin);
        return Ok(marked.chain([Trail::Replaced(all.hash())]).collect());
    }
    Ok(vec![Trail::Keyed(all.hash())])
}

/// The hashes of the keys whose marks are in these texts, or `None` if every step is to be tried.
fn marked_keys(
    plan: &dyn Plan,
    family: Family,
    texts: &Searched,
    among: &Range<u32>,
) -> Result<Option<BTreeSet<u64>>, AdapterError> {
    let mut lengths = Vec::new();
    for length in 1..=LONGEST_MARK {
        if is_indexed(plan, Key::MarkLength(family, length as u8))? {
            lengths.push(length);
        }
    }
    let bytes: usize = texts.iter().map(|text| text.len()).sum();
    if !is_worth_searching(bytes * lengths.len(), among)
        || texts.iter().any(|text| may_lack_marks(text))
    {
        return Ok(None);
    }
    let mut keys = BTreeSet::new();
    for length in lengths {
        for mark in texts.iter().flat_map(|text| text.windows(length)) {
            let key = Key::Marked(family, mark);
            if is_indexed(plan, key)? {
                keys.insert(key.hash());
            }
        }
    }
    Ok(Some(keys))
}

fn is_worth_searching(marks: usize, among: &Range<u32>) -> bool {
    marks <= MARKS_FOR_A_STEP * among.len()
}

fn is_indexed(plan: &dyn Plan, key: Key) -> Result<bool, AdapterError> {
    Ok(plan.next_indexed(key.hash(), 0)?.is_some())
}

fn gather(
    plan: &dyn Plan,
    trails: BTreeSet<Trail>,
    among: &Range<u32>,
) -> Result<Vec<u32>, AdapterError> {
    let mut steps = Vec::new();
    for trail in trails {
        let mut from = among.start;
        while let Some(step) = trail.first_from(plan, from)?
            && step < among.end
        {
            steps.push(step);
            from = step + 1;
        }
    }
    steps.sort_unstable();
    Ok(steps)
}
