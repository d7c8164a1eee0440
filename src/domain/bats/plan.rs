//! The lines and the calls of one stubbed command, and whether they agree.

use serde::{Deserialize, Serialize};

use super::line::{Line, Wanted};
use crate::domain::text::Bytes;

const ANY_ARGUMENT: &[u8] = b"*";
const UNFINISHED: &str = "the call ended before the words of the line were expanded";

/// A plan is stored as a list of these, which only grows. Lines count from 0.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlanEntry {
    Line(Bytes),
    /// This line answers any number of calls, whenever the next line does not fit.
    Repeated(Bytes),
    /// The test runner shows this file if the test fails.
    Log(Bytes),
    /// A call with these arguments took the next line, if there was one.
    Call(Vec<Bytes>),
    Expanded {
        line: usize,
        words: Vec<Bytes>,
    },
    /// The call that took the line could not be answered.
    Failed {
        line: usize,
        reason: String,
    },
}

#[derive(Default)]
pub struct BatsPlan {
    turns: Vec<Turn>,
    /// How many lines have had their call.
    used: usize,
    extra_calls: Vec<Vec<Bytes>>,
    pub repeated: Vec<Bytes>,
    pub log: Option<Bytes>,
}

/// A line, and what became of it.
#[derive(Default)]
struct Turn {
    text: Bytes,
    arguments: Option<Vec<Bytes>>,
    expanded: Option<Vec<Bytes>>,
    failure: Option<String>,
}

/// A way in which the calls departed from the plan. Lines count from 0.
#[derive(Debug, PartialEq)]
pub enum Deviation {
    Wrong {
        line: usize,
        text: Bytes,
        words: Vec<Bytes>,
        arguments: Vec<Bytes>,
        /// The index of the first argument that differs, is missing or is one too many.
        at: usize,
    },
    Failed {
        line: usize,
        text: Bytes,
        arguments: Vec<Bytes>,
        reason: String,
    },
    Missing {
        line: usize,
        text: Bytes,
    },
    /// No line was left for a call.
    Extra {
        arguments: Vec<Bytes>,
    },
}

/// Where the arguments first depart from the words of a line.
pub fn first_difference(words: &[Bytes], arguments: &[Bytes]) -> Option<usize> {
    let fits = |(word, argument): &(&Bytes, &Bytes)| word == argument || word.0 == ANY_ARGUMENT;
    let fitting = words.iter().zip(arguments).take_while(fits).count();
    (fitting < words.len().max(arguments.len())).then_some(fitting)
}

impl BatsPlan {
    pub fn of(entries: Vec<PlanEntry>) -> Self {
        let mut plan = Self::default();
        for entry in entries {
            plan.apply(entry);
        }
        plan
    }

    fn apply(&mut self, entry: PlanEntry) {
        match entry {
            PlanEntry::Line(text) => self.turns.push(Turn {
                text,
                ..Turn::default()
            }),
            PlanEntry::Repeated(text) => self.repeated.push(text),
            PlanEntry::Log(file) => self.log = Some(file),
            PlanEntry::Call(arguments) => match self.turns.get_mut(self.used) {
                Some(turn) => {
                    turn.arguments = Some(arguments);
                    self.used += 1;
                }
                None => self.extra_calls.push(arguments),
            },
            PlanEntry::Expanded { line, words } => {
                if let Some(turn) = self.turns.get_mut(line) {
                    turn.expanded = Some(words);
                }
            }
            PlanEntry::Failed { line, reason } => {
                if let Some(turn) = self.turns.get_mut(line) {
                    turn.failure = Some(reason);
                }
            }
        }
    }

    /// The index and the text of the line that the next call takes.
    pub fn next_line(&self) -> Option<(usize, &Bytes)> {
        Some((self.used, &self.turns.get(self.used)?.text))
    }

    pub fn deviations(self) -> Vec<Deviation> {
        let mut deviations = Vec::new();
        for (line, turn) in self.turns.into_iter().enumerate() {
            deviations.extend(turn.deviation(line));
        }
        for arguments in self.extra_calls {
            deviations.push(Deviation::Extra { arguments });
        }
        deviations
    }
}

impl Turn {
    fn deviation(self, line: usize) -> Option<Deviation> {
        let text = self.text;
        let Some(arguments) = self.arguments else {
            return Some(Deviation::Missing { line, text });
        };
        let words = match (self.failure, Line::parse(&text).wanted) {
            (Some(reason), _) => Err(reason),
            (None, Wanted::Any) => return None,
            (None, Wanted::Words(words)) => Ok(words),
            (None, Wanted::Unexpanded(_)) => self.expanded.ok_or_else(|| UNFINISHED.into()),
        };
        match words {
            Ok(words) => Some(Deviation::Wrong {
                at: first_difference(&words, &arguments)?,
                line,
                text,
                words,
                arguments,
            }),
            Err(reason) => Some(Deviation::Failed {
                line,
                text,
                arguments,
                reason,
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<Bytes> {
        text.split_whitespace().map(Bytes::from).collect()
    }

    #[test]
    fn a_star_is_exactly_one_argument() {
        for (wanted, given, difference) in [
            ("a * c", "a b c", None),
            ("a *", "a", Some(1)),
            ("a *", "a b c", Some(2)),
            ("a*", "ab", Some(0)),
            ("a", "*", Some(0)),
        ] {
            assert_eq!(first_difference(&words(wanted), &words(given)), difference);
        }
    }

    #[test]
    fn a_later_line_does_not_excuse_an_earlier_call() {
        let plan = BatsPlan::of(vec![
            PlanEntry::Call(words("a")),
            PlanEntry::Line("a : true".into()),
            PlanEntry::Call(words("a")),
        ]);
        let arguments = words("a");
        assert_eq!(plan.deviations(), [Deviation::Extra { arguments }]);
    }

    #[test]
    fn a_call_that_died_before_it_was_compared_has_failed() {
        let plan = BatsPlan::of(vec![
            PlanEntry::Line("$A : true".into()),
            PlanEntry::Call(words("a")),
        ]);
        assert!(matches!(plan.deviations()[..], [Deviation::Failed { .. }]));
    }
}
