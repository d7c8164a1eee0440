//! Learns what varies from how a second run of a script differs from its recording.

use bstr::ByteSlice;

use super::script_text::has_word;
use super::value::{Kind, Varying};
use crate::domain::pattern::{Alphabet, DifferingWord, differing_words};
use crate::domain::replay::{CallResult, Mismatch, Near, Outcome, Verdict};
use crate::domain::scenario::Step;
use crate::domain::text::{Bytes, stands_apart};

const ANY_WORD: &str = Alphabet::Plain.regex();
const NUMBER: &str = r"\d+";
const HEXADECIMAL: &str = "[0-9a-f]+";
/// A shorter word recurs by chance, so it varies only among the same neighbours.
const SHORTEST_DISTINCT: usize = 4;

/// A word of the recording that was another in the second run.
#[derive(Clone, Debug, PartialEq)]
pub struct Lesson {
    word: DifferingWord,
    shape: &'static str,
}

#[derive(Default)]
pub struct Lessons(Vec<Lesson>);

impl Lessons {
    pub fn all(&self) -> &[Lesson] {
        &self.0
    }

    /// Tells whether the verdict taught anything. `sources` is the text of the script.
    pub fn learn_from(&mut self, verdict: &Verdict, stubs: &[Step], sources: &[u8]) -> bool {
        let call = verdict.calls.iter().find(|call| verdict.call_fails(call));
        // A word that the script spells out differs because it took another branch.
        let is_branch =
            |word: &DifferingWord| !is_number(&word.expected) && has_word(sources, &word.expected);
        let is_same_branch = |words: &Vec<DifferingWord>| !words.iter().any(is_branch);
        let from_step = match call {
            Some(call) => differences_from_step(call, verdict),
            None => differences_from_result(verdict),
        };
        let from_step = from_step.filter(is_same_branch);
        let from_stubs = stubs
            .iter()
            .filter_map(|stub| differences_from_stub(call?, stub));
        let from_stub = from_stubs.filter(is_same_branch).min_by_key(Vec::len);
        let Some(words) = from_step.into_iter().chain(from_stub).min_by_key(Vec::len) else {
            return false;
        };
        if words.is_empty() {
            return self.widen();
        }
        for word in words {
            let shape = shape_of(&word);
            self.0.push(Lesson { word, shape });
        }
        true
    }

    /// Two samples may both have been digits by chance.
    fn widen(&mut self) -> bool {
        let mut was_narrow = false;
        for lesson in self
            .0
            .iter_mut()
            .filter(|lesson| [NUMBER, HEXADECIMAL].contains(&lesson.shape))
        {
            lesson.shape = ANY_WORD;
            was_narrow = true;
        }
        was_narrow
    }
}

fn differences_from_result(verdict: &Verdict) -> Option<Vec<DifferingWord>> {
    let (expected, received) = verdict.wrong_results.first()?.reason.compared()?;
    differing_words(expected, received)
}

/// A mismatch speaks only of steps, so the arguments of a stub are compared here.
fn differences_from_stub(call: &CallResult, stub: &Step) -> Option<Vec<DifferingWord>> {
    let (expected, received) = (&stub.expectation.argv, &call.record.argv);
    let is_unexpected = matches!(call.record.outcome, Outcome::Unexpected(_));
    if !is_unexpected || expected.len() != received.len() || expected.first() != received.first() {
        return None;
    }
    let mut words = Vec::new();
    for (expected, received) in expected.iter().zip(received) {
        if expected != received {
            words.extend(differing_words(expected, received)?);
        }
    }
    (!words.is_empty()).then_some(words)
}

fn differences_from_step(call: &CallResult, verdict: &Verdict) -> Option<Vec<DifferingWord>> {
    let Outcome::Unexpected(mismatch) = &call.record.outcome else {
        let (expected, received) = call.wrong_input.as_ref()?;
        return differing_words(expected, received);
    };
    let Mismatch { expected, others } = &**mismatch;
    let argv = &call.record.argv;
    let has_same_form =
        |near: &&Near| near.argv.len() == argv.len() && near.argv.first() == argv.first();
    // In a group several steps are open, and the one that differs least was meant.
    let in_group = |near: &&Near| {
        verdict
            .steps
            .get(near.step as usize)
            .is_some_and(|step| step.expectation.group.is_some() && !step.is_satisfied())
    };
    let candidates = expected
        .iter()
        .chain(others.iter().filter(in_group))
        .filter(has_same_form);
    let differences = candidates.filter_map(|near| {
        let (expected, received) = near.reason.compared()?;
        differing_words(expected, received)
    });
    differences.min_by_key(Vec::len)
}

fn is_number(word: &[u8]) -> bool {
    word.iter().all(u8::is_ascii_digit)
}

fn shape_of(word: &DifferingWord) -> &'static str {
    let both = Bytes([&*word.expected, &*word.received].concat());
    let is_hexadecimal = both
        .iter()
        .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    if is_number(&both) {
        NUMBER
    } else if is_hexadecimal && word.expected.len() >= SHORTEST_DISTINCT {
        HEXADECIMAL
    } else if word.may_be_base64() {
        Alphabet::Base64.regex()
    } else {
        ANY_WORD
    }
}

pub fn find(text: &[u8], lessons: &[Lesson]) -> Vec<Varying> {
    let mut found = Vec::new();
    for Lesson { word, shape } in lessons {
        for start in text.find_iter(&*word.expected) {
            let span = start..start + word.expected.len();
            let is_meant = span.len() >= SHORTEST_DISTINCT || word.has_same_neighbours(text, &span);
            if is_meant && stands_apart(text, &span, u8::is_ascii_alphanumeric) {
                found.push(Varying {
                    span,
                    kind: Kind::Learned(shape),
                });
            }
        }
    }
    found
}
