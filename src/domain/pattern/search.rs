//! The backtracking search behind a pattern.
//!
//! Each part remembers where it has already ended without success and never ends there again, so
//! any number of wildcards costs parts × text. Only a capture that recurs in the same pattern
//! defeats that memory, and there the work is capped. The stack is explicit because a pattern may
//! have thousands of parts.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::ends::{Ends, after_prefix, at_most_one, name_ends, places_before, temporary_path_ends};
use super::error::MatchError;
use super::program::Op;
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

const MOST_TRIES_WITH_REPEATS: usize = 2_000_000;

pub type Captures = BTreeMap<String, Bytes>;

/// Gives the value of a capture, if it has been set.
pub type CaptureLookup<'a> = &'a dyn Fn(&str) -> Result<Option<Bytes>, AdapterError>;

/// What a search runs over.
#[derive(Clone, Copy)]
pub enum Subject {
    Text,
    /// Arguments, each ended by a NUL that no wildcard crosses.
    Arguments,
}

/// An op, and the place in the text at which it begins.
#[derive(Clone, Copy, Default)]
struct Position {
    op: usize,
    start: usize,
    /// It changes whenever a recurring capture takes a new value.
    epoch: usize,
}

/// An op that the search may come back to, to try its next end.
struct Choice<'a> {
    position: Position,
    ends: Ends<'a>,
    /// How many bindings the ops before it made.
    earlier_bindings: usize,
}

/// Where an op has ended before. It holds only under the recurring captures of its epoch.
#[derive(Clone, Default)]
struct Tried {
    epoch: usize,
    span: Range<usize>,
    ends: HashSet<usize>,
}

pub struct Search<'a> {
    ops: &'a [Op],
    text: &'a [u8],
    subject: Subject,
    captured: CaptureLookup<'a>,
    bindings: Vec<(String, Range<usize>)>,
    recurring: HashSet<&'a str>,
    tried: Vec<Tried>,
    tries: usize,
}

impl<'a> Search<'a> {
    pub fn new(
        ops: &'a [Op],
        text: &'a [u8],
        subject: Subject,
        captured: CaptureLookup<'a>,
    ) -> Self {
        let mut recurring = HashSet::new();
        for op in ops {
            if let Op::Repeat(id) = op {
                recurring.insert(id.as_str());
            }
        }
        Self {
            ops,
            text,
            subject,
            captured,
            bindings: Vec::new(),
            recurring,
            tried: vec![Tried::default(); ops.len()],
            tries: 0,
        }
    }

    /// Gives what the first match binds, or `None` if there is no match.
    pub fn run(mut self) -> Result<Option<Captures>, MatchError> {
        let mut choices = Vec::new();
        let mut position = Position::default();
        loop {
            if position.op < self.ops.len() {
                choices.push(Choice {
                    position,
                    ends: self.ends(position)?,
                    earlier_bindings: self.bindings.len(),
                });
            } else if position.start == self.text.len() {
                return Ok(Some(self.into_captures()));
            }
            match self.advance(&mut choices)? {
                Some(next) => position = next,
                None => return Ok(None),
            }
        }
    }

    /// Takes the next acceptable end of the latest choice that has one left.
    fn advance(&mut self, choices: &mut Vec<Choice>) -> Result<Option<Position>, MatchError> {
        while let Some(choice) = choices.last_mut() {
            let Some(end) = choice.ends.next() else {
                choices.pop();
                continue;
            };
            self.tries += 1;
            if !self.recurring.is_empty() && self.tries >= MOST_TRIES_WITH_REPEATS {
                return Err(MatchError::TooAmbiguous);
            }
            let Position { op, start, epoch } = choice.position;
            self.bindings.truncate(choice.earlier_bindings);
            if self.accept(op, start..end)? {
                let new = &self.bindings[choice.earlier_bindings..];
                let recurs = new.iter().any(|(name, _)| self.recurs(name));
                return Ok(Some(Position {
                    op: op + 1,
                    start: end,
                    epoch: if recurs { self.tries } else { epoch },
                }));
            }
        }
        Ok(None)
    }

    fn into_captures(self) -> Captures {
        let bindings = self.bindings.into_iter();
        bindings
            .map(|(name, span)| (name, self.text[span].into()))
            .collect()
    }

    fn recurs(&self, id: &str) -> bool {
        self.recurring.contains(id)
    }

    fn argument_end(&self, start: usize) -> usize {
        if let Subject::Arguments = self.subject
            && let Some(length) = self.text[start..].find_byte(0)
        {
            return start + length;
        }
        self.text.len()
    }

    fn bound(&self, id: &str) -> Option<&'a [u8]> {
        let (_, span) = self.bindings.iter().rfind(|(name, _)| name == id)?;
        Some(&self.text[span.clone()])
    }

    /// The places where an op could end, the preferred one first.
    fn ends(&mut self, position: Position) -> Result<Ends<'a>, MatchError> {
        let Position { op, start, epoch } = position;
        if self.tried[op].epoch != epoch {
            self.tried[op] = Tried {
                epoch,
                ..Tried::default()
            };
        }
        let text = self.text;
        let after = |prefix: &[u8]| after_prefix(text, start, prefix);
        Ok(match &self.ops[op] {
            Op::Text(prefix) => at_most_one(after(prefix)),
            Op::Repeat(id) => at_most_one(self.bound(id).and_then(after)),
            Op::Search(_) => at_most_one(Some(self.argument_end(start))),
            Op::Rest => self.rest_ends(op, start),
            Op::Any(id) => self.wildcard_ends(op, start, id.as_deref()),
            Op::Temp { folders, .. } => temporary_path_ends(text, start, folders),
            Op::Fresh(_) => self.untried_ends(op, name_ends(text, start).collect()),
            Op::OneOf(prefixes) => {
                let ends = prefixes.iter().filter_map(|prefix| after(prefix));
                self.untried_ends(op, ends.collect())
            }
            Op::Slot(expression, _) => {
                let lengths = expression.prefix_lengths(&text[start..self.argument_end(start)])?;
                let longest_first = lengths.into_iter().rev().map(|length| start + length);
                self.untried_ends(op, longest_first.collect())
            }
        })
    }

    fn rest_ends(&mut self, op: usize, start: usize) -> Ends<'a> {
        let text = self.text;
        let span = self.untried_span(op, start, |_| text.len());
        Box::new(span.filter(move |&end| end == start || text[end - 1] == 0))
    }

    fn wildcard_ends(&mut self, op: usize, start: usize, id: Option<&str>) -> Ends<'a> {
        // From another start, an end that has failed gives a recurring capture another value.
        let span = if id.is_some_and(|id| self.recurs(id)) {
            start..self.argument_end(start) + 1
        } else {
            self.untried_span(op, start, |search| search.argument_end(start))
        };
        places_before(self.ops.get(op + 1), self.text, span)
    }

    /// These ends, less those that an earlier visit covered.
    fn untried_ends(&mut self, op: usize, mut ends: Vec<usize>) -> Ends<'a> {
        if self.recurring.is_empty() {
            ends.retain(|&end| self.tried[op].ends.insert(end));
        }
        Box::new(ends.into_iter())
    }

    /// The ends from `start` to the op's limit, less those that an earlier visit covered.
    /// The limit is a function because finding it on every visit would be quadratic.
    fn untried_span(
        &mut self,
        op: usize,
        start: usize,
        limit: impl Fn(&Self) -> usize,
    ) -> Range<usize> {
        let earlier = self.tried[op].span.clone();
        if earlier.contains(&start) {
            return start..start;
        }
        let end = limit(self) + 1;
        self.tried[op].span = start..end;
        if earlier.end == end {
            start..earlier.start
        } else {
            start..end
        }
    }

    /// Makes the checks that need the whole span, and binds.
    fn accept(&mut self, op: usize, span: Range<usize>) -> Result<bool, MatchError> {
        match &self.ops[op] {
            Op::Any(Some(id)) | Op::Slot(_, Some(id)) => {
                self.bindings.push((id.clone(), span));
                Ok(true)
            }
            Op::Temp { id, name: None, .. } | Op::Fresh(id) => self.claim(id, span),
            Op::Temp {
                id,
                name: Some(name),
                ..
            } => Ok(self.tie_last_name(name, &span)? && self.claim(id, span)?),
            Op::Search(expression) if expression.may_name_groups() => {
                Ok(self.bind_groups(expression.searching()?, span))
            }
            Op::Search(expression) => {
                // Go reads a stray byte as U+FFFD.
                let taken = self.text[span].to_str_lossy();
                Ok(expression.searching()?.is_match(taken.as_bytes()))
            }
            Op::Slot(expression, None) if expression.may_name_groups() => {
                Ok(self.bind_groups(expression.anchored()?, span))
            }
            _ => Ok(true),
        }
    }

    /// Binds the last name of a path, or checks it if an earlier call gave that name alone.
    fn tie_last_name(&mut self, id: &str, path: &Range<usize>) -> Result<bool, MatchError> {
        let separator = self.text[path.clone()].rfind_byteset("/\\");
        let name = path.start + separator.map_or(0, |at| at + 1)..path.end;
        if let Some(known) = self.bound(id) {
            return Ok(*known == self.text[name]);
        }
        match (self.captured)(id)? {
            Some(known) => Ok(*known == self.text[name]),
            None => self.claim(id, name),
        }
    }

    /// Binds a temporary path or name, unless another part has taken it.
    fn claim(&mut self, id: &str, span: Range<usize>) -> Result<bool, MatchError> {
        let claim = claim_on(&self.text[span.clone()]);
        if self.bound(&claim).is_some() || (self.captured)(&claim)?.is_some() {
            return Ok(false);
        }
        self.bindings.push((claim, 0..0));
        self.bindings.push((id.into(), span));
        Ok(true)
    }

    /// Binds the named groups of a regex, and says whether it matched.
    fn bind_groups(&mut self, regex: &Regex, span: Range<usize>) -> bool {
        let Some(groups) = regex.captures(&self.text[span.clone()]) else {
            return false;
        };
        for name in regex.capture_names().flatten() {
            let found = groups.name(name).map_or(0..0, |group| group.range());
            let in_text = span.start + found.start..span.start + found.end;
            self.bindings.push((name.into(), in_text));
        }
        true
    }
}

/// The hidden capture that marks a path or a name as taken. No identifier starts with `=`.
fn claim_on(path: &[u8]) -> String {
    format!("={}", path.as_bstr())
}
