//! Gives steps with patterns a *mark*: a few bytes that every call that fits the step has in one of
//! its arguments. The index has such a step under its mark, so a call finds it without trying the
//! thousands beside it.

use std::cmp::Reverse;
use std::collections::HashMap;

use bstr::ByteSlice;

use crate::domain::pattern::{Part, is_rest, parse, unpadded};
use crate::domain::scenario::{Expectation, Meta};
use crate::domain::text::{Bytes, go_regex};

pub const LONGEST_MARK: usize = 8;
/// So few steps are cheaper to try than to look up.
pub const SMALL_FAMILY: usize = 8;
/// This bounds the memory that choosing takes for a step with very long arguments.
const MOST_CONSIDERED: usize = 1000;

/// Chooses for each step the mark that the fewest others could have. A step may have none.
pub fn choose_marks(family: &[&Expectation], meta: &Meta) -> Vec<Option<Vec<u8>>> {
    if family.len() <= SMALL_FAMILY {
        return vec![None; family.len()];
    }
    let literals: Vec<_> = family.iter().map(|step| literals_of(step, meta)).collect();
    let mut uses: HashMap<&[u8], u32> = HashMap::new();
    for mark in literals.iter().flat_map(|own| possible_marks(own)) {
        *uses.entry(mark).or_default() += 1;
    }
    let rarest = |own: &Vec<Vec<u8>>| {
        let mark = possible_marks(own).min_by_key(|mark| (uses[mark], Reverse(mark.len())))?;
        Some(mark.to_vec())
    };
    literals.iter().map(rarest).collect()
}

/// A pattern also matches its own text, in which a regex's literals may be spelt differently.
pub fn may_lack_marks(argv: &[Bytes]) -> bool {
    argv.iter()
        .any(|argument| argument.contains_str("{{") && argument.contains_str(".regex"))
}

fn possible_marks(literals: &[Vec<u8>]) -> impl Iterator<Item = &[u8]> {
    literals
        .iter()
        .filter(|literal| !literal.is_empty())
        .flat_map(|literal| literal.windows(literal.len().min(LONGEST_MARK)))
        .filter(|mark| !mark.contains(&0))
        .take(MOST_CONSIDERED)
}

/// Texts that a fitting call has, each within one argument.
fn literals_of(step: &Expectation, meta: &Meta) -> Vec<Vec<u8>> {
    let mut literals = Vec::new();
    for (position, pattern) in step.argv.iter().enumerate().skip(1) {
        if !is_rest(pattern) && !step.json_arguments.contains_key(&position) {
            literals.extend(literals_in(unpadded(pattern), meta));
        }
    }
    if !step.flags.is_empty() {
        // A call may have `-b` only as part of the bundle `-ab`.
        for literal in &mut literals {
            if literal.starts_with(b"-") {
                literal.remove(0);
            }
        }
    }
    for pattern in step.flags.iter().flat_map(|flag| &flag.values) {
        literals.extend(literals_in(pattern, meta));
    }
    literals
}

fn literals_in(pattern: &[u8], meta: &Meta) -> Vec<Vec<u8>> {
    let mut literals = Vec::new();
    for part in parse(pattern, meta) {
        match part {
            Part::Text(text) => literals.push(text.to_vec()),
            Part::Regex(regex) => literals.extend(go_regex::required_literals(regex)),
            _ => {}
        }
    }
    literals
}
