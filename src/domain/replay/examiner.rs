//! Says how a call differs from the criteria of one step, with its secrets masked.

use bstr::ByteSlice;

use super::matcher::{Matcher, Unmet};
use super::mismatch::{Difference, Reason};
use crate::domain::pattern::{MatchError, Scope, filled_in, is_rest, without_line_end_differences};
use crate::domain::redaction::Redactor;
use crate::domain::scenario::{Content, Expectation};
use crate::domain::text::Bytes;

/// An excerpt of stdin begins at most this far before the first difference.
const CONTEXT_LINES: usize = 2;
const CONTEXT_BYTES: usize = 400;
const LONGEST_EXCERPT: usize = 2000;

pub struct Examiner<'a> {
    pub matcher: &'a Matcher<'a>,
    pub redactor: &'a Redactor,
    pub scope: Scope<'a>,
}

impl Examiner<'_> {
    /// Gives `None` when the call meets every criterion that can be checked.
    pub fn reason(&mut self, expectation: &Expectation) -> Result<Option<Reason>, MatchError> {
        let Some(unmet) = self.matcher.first_unmet(&mut self.scope, expectation)? else {
            return Ok(None);
        };
        let reason = match unmet {
            Unmet::UnreadStdin => return Ok(None),
            Unmet::Argv => self.argument(&expectation.argv)?,
            Unmet::Cwd => {
                let received = Some(&self.matcher.call.cwd);
                Reason::Cwd(self.difference(expectation.cwd.as_ref(), received)?)
            }
            Unmet::Env(name) => {
                let received = self.matcher.variables.environment.var(&name);
                let difference = self.difference(expectation.env.get(&name), received.as_ref())?;
                Reason::Env { name, difference }
            }
            Unmet::Stdin => match &expectation.stdin {
                Some(wanted) => self.stdin(wanted)?,
                None => return Ok(None),
            },
        };
        Ok(Some(reason))
    }

    fn argument(&mut self, patterns: &[Bytes]) -> Result<Reason, MatchError> {
        let lengths: Vec<usize> = (1..=patterns.len()).collect();
        let position =
            lengths.partition_point(|&length| self.call_begins_with(&patterns[..length]));
        let fitting = &patterns[..position];
        // This match leaves the captures of the fitting elements in scope.
        self.call_begins_with(fitting);
        if fitting.iter().any(|pattern| is_rest(pattern)) {
            let position = position.min(patterns.len() - 1);
            return Ok(Reason::AfterRest { position });
        }
        let received = self.matcher.call.argv.get(position);
        let difference = self.difference(patterns.get(position), received)?;
        Ok(Reason::Argument {
            position,
            difference,
        })
    }

    fn call_begins_with(&mut self, patterns: &[Bytes]) -> bool {
        let mut open_ended = patterns.to_vec();
        open_ended.push("{{ .rest }}".into());
        self.scope.bound.clear();
        let argv = &self.matcher.call.argv;
        self.scope.matches_argv(&open_ended, argv).unwrap_or(false)
    }

    fn difference(
        &self,
        pattern: Option<&Bytes>,
        received: Option<&Bytes>,
    ) -> Result<Difference, MatchError> {
        let mut difference = Difference {
            expected: None,
            is_pattern: false,
            received: received.map(|text| self.redactor.mask(text)),
        };
        if let Some(pattern) = pattern {
            let filled = filled_in(&self.scope, pattern)?;
            difference.expected = Some(self.redactor.mask(&filled.text));
            difference.is_pattern = filled.varies;
        }
        Ok(difference)
    }

    fn stdin(&self, wanted: &Content) -> Result<Reason, MatchError> {
        let received = self.matcher.call.stdin.as_deref().unwrap_or_default();
        match wanted {
            Content::File(path) => {
                let expected = self.matcher.fixtures.read(path)?;
                Ok(self.stdin_excerpts(&expected, received))
            }
            Content::Inline(pattern) => {
                let filled = filled_in(&self.scope, pattern)?;
                let expected = without_line_end_differences(&filled.text);
                Ok(self.stdin_excerpts(&expected, &without_line_end_differences(received)))
            }
        }
    }

    fn stdin_excerpts(&self, expected: &[u8], received: &[u8]) -> Reason {
        let expected = self.redactor.mask(expected);
        let received = self.redactor.mask(received);
        let start = excerpt_start(&expected, &received);
        Reason::Stdin {
            first_line: expected[..start].find_iter("\n").count() + 1,
            expected: Bytes::shortened(&expected[start..], LONGEST_EXCERPT),
            received: Bytes::shortened(&received[start..], LONGEST_EXCERPT),
        }
    }
}

fn excerpt_start(expected: &[u8], received: &[u8]) -> usize {
    let pairs = expected.iter().zip(received);
    let same = pairs.take_while(|(a, b)| a == b).count();
    let line_start = match expected[..same].rfind_iter("\n").nth(CONTEXT_LINES) {
        Some(line_break) => line_break + 1,
        None => 0,
    };
    line_start.max(same.saturating_sub(CONTEXT_BYTES))
}
