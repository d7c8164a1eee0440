//! Finds, through the index, the steps and stubs whose arguments could fit a call.

use std::collections::BTreeSet;
use std::ops::Range;

use super::marks::{LONGEST_MARK, may_lack_marks};
use super::plan::{Family, Key, Plan};
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, command_of};

/// Trying one step costs about as much as looking up this many marks.
const MARKS_FOR_A_STEP: usize = 64;

/// A sequence of steps that the index gives in order. No step lies on two keyed trails.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trail {
    /// The steps under a key with this hash.
    Keyed(u64),
    Every,
}

impl Trail {
    pub fn first_from(self, plan: &dyn Plan, from: u32) -> Result<Option<u32>, AdapterError> {
        match self {
            Self::Keyed(key) => plan.next_indexed(key, from),
            Self::Every => Ok(Some(from)),
        }
    }
}

/// The trails on which every step among these lies that could fit the call.
pub fn step_trails(
    plan: &dyn Plan,
    argv: &[Bytes],
    among: &Range<u32>,
) -> Result<BTreeSet<Trail>, AdapterError> {
    let mut trails = trails(plan, Family::Patterned(command_of(argv)), argv, among)?;
    if !trails.contains(&Trail::Every) {
        trails.insert(Trail::Keyed(Key::Literal(argv).hash()));
    }
    Ok(trails)
}

/// The steps that could fit the call, wherever they are, in order.
pub fn possible_steps(plan: &dyn Plan, argv: &[Bytes]) -> Result<Vec<u32>, AdapterError> {
    let among = 0..plan.step_count();
    gather(plan, step_trails(plan, argv, &among)?, &among)
}

/// The stubs that could fit the call, in order.
pub fn possible_stubs(plan: &dyn Plan, argv: &[Bytes]) -> Result<Vec<u32>, AdapterError> {
    let among = plan.step_count()..plan.step_count() + plan.stub_count();
    if among.is_empty() {
        return Ok(Vec::new());
    }
    let family = Family::Stubs(command_of(argv));
    gather(plan, trails(plan, family, argv, &among)?, &among)
}

/// The steps of the call's command that say "never", in order.
pub fn forbidden_steps(plan: &dyn Plan, argv: &[Bytes]) -> Result<Vec<u32>, AdapterError> {
    let trail = Trail::Keyed(Key::Forbidden(command_of(argv)).hash());
    gather(plan, [trail].into(), &(0..plan.step_count()))
}

fn trails(
    plan: &dyn Plan,
    family: Family,
    argv: &[Bytes],
    among: &Range<u32>,
) -> Result<BTreeSet<Trail>, AdapterError> {
    let is_indexed = |key: Key| Ok::<_, AdapterError>(plan.next_indexed(key.hash(), 0)?.is_some());
    let mut trails = BTreeSet::from([Trail::Keyed(Key::Unmarked(family).hash())]);
    if !is_indexed(Key::HasMarks(family))? {
        return Ok(trails);
    }
    let mut lengths = Vec::new();
    for length in 1..=LONGEST_MARK {
        if is_indexed(Key::MarkLength(family, length as u8))? {
            lengths.push(length);
        }
    }
    let arguments = &argv[1..];
    let bytes: usize = arguments.iter().map(|argument| argument.len()).sum();
    if bytes * lengths.len() > MARKS_FOR_A_STEP * among.len() || may_lack_marks(arguments) {
        return Ok([Trail::Every].into());
    }
    for length in lengths {
        for mark in arguments.iter().flat_map(|text| text.windows(length)) {
            let key = Key::Marked(family, mark);
            if is_indexed(key)? {
                trails.insert(Trail::Keyed(key.hash()));
            }
        }
    }
    Ok(trails)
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
