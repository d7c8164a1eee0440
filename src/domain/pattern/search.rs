//! The backtracking search behind a pattern.
//!
//! Each part remembers where it has already ended without success and never ends there again, so
//! any number of wildcards costs parts × text. Only a capture that recurs in the same pattern
//! defeats that memory, and there the work is capped. The stack is explicit because a pattern may
//! have thousands of parts.

use std::collections::HashSet;
use std::ops::Range;

use bstr::ByteSlice;

use super::bindings::{Bindings, CaptureLookup, Captures};
use super::checkpoints::Checkpoints;
use super::ends::{Ends, after_prefix, at_most_one, name_ends, places_before, temporary_path_ends};
use super::error::MatchError;
use super::expression::Expression;
use super::program::Op;
use super::tried::Tried;

const MOST_TRIES_WITH_REPEATS: usize = 2_000_000;
/// Running a regex over this many bytes counts as a try, and so does comparing this many.
const SCANNED_IN_A_TRY: usize = 32;
const COMPARED_IN_A_TRY: usize = 1024;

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

pub struct Search<'a> {
    ops: &'a [Op],
    text: &'a [u8],
    /// No wildcard crosses these places.
    argument_ends: Vec<usize>,
    bindings: Bindings<'a>,
    recurring: HashSet<&'a str>,
    tried: Vec<Tried>,
    tries: usize,
    /// Finding the groups of a slot reads the slot again, so it waits for the match if it can.
    defers_groups: bool,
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
        let argument_ends = match subject {
            Subject::Text => Vec::new(),
            Subject::Arguments => text.find_iter(b"\0").collect(),
        };
        let reads_bindings = |op: &Op| matches!(op, Op::Repeat(_) | Op::Temp { name: Some(_), .. });
        Self {
            ops,
            text,
            argument_ends,
            bindings: Bindings::new(text, captured),
            recurring,
            tried: vec![Tried::default(); ops.len()],
            tries: 0,
            defers_groups: !ops.iter().any(reads_bindings),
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
                    earlier_bindings: self.bindings.count(),
                });
            } else if position.start == self.text.len() {
                self.bind_deferred_groups(&choices)?;
                return Ok(Some(self.bindings.into_captures()));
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
            self.count_tries(1)?;
            let Position { op, start, epoch } = choice.position;
            self.bindings.truncate(choice.earlier_bindings);
            if self.accept(op, start..end)? {
                let mut new = self.bindings.names_from(choice.earlier_bindings);
                let recurs = new.any(|name| self.recurs(name));
                return Ok(Some(Position {
                    op: op + 1,
                    start: end,
                    epoch: if recurs { self.tries } else { epoch },
                }));
            }
        }
        Ok(None)
    }

    fn count_tries(&mut self, count: usize) -> Result<(), MatchError> {
        self.tries += count;
        if !self.recurring.is_empty() && self.tries >= MOST_TRIES_WITH_REPEATS {
            return Err(MatchError::TooAmbiguous);
        }
        Ok(())
    }

    /// Binds everything again along the choices that led to the match, this time with the groups.
    fn bind_deferred_groups(&mut self, choices: &[Choice]) -> Result<(), MatchError> {
        if !self.defers_groups || !self.ops.iter().any(has_groups) {
            return Ok(());
        }
        self.defers_groups = false;
        self.bindings.truncate(0);
        let mut bounds: Vec<usize> = choices.iter().map(|each| each.position.start).collect();
        bounds.push(self.text.len());
        for (op, span) in bounds.windows(2).enumerate() {
            self.accept(op, span[0]..span[1])?;
        }
        Ok(())
    }

    fn accept(&mut self, op: usize, span: Range<usize>) -> Result<bool, MatchError> {
        let op = &self.ops[op];
        if has_groups(op) {
            if self.defers_groups {
                return Ok(true);
            }
            self.count_tries(span.len() / SCANNED_IN_A_TRY)?;
        }
        self.bindings.take(op, span)
    }

    fn recurs(&self, id: &str) -> bool {
        self.recurring.contains(id)
    }

    /// From another start, an end that has failed gives such a capture another value.
    fn binds_recurring(&self, op: usize) -> bool {
        match &self.ops[op] {
            Op::Any(Some(id)) | Op::Slot(_, Some(id)) | Op::Fresh(id) => self.recurs(id),
            Op::Slot(expression, None) => {
                expression.may_name_groups() && !self.recurring.is_empty()
            }
            _ => false,
        }
    }

    fn argument_end(&self, start: usize) -> usize {
        let next = self.argument_ends.partition_point(|&end| end < start);
        let end = self.argument_ends.get(next);
        end.copied().unwrap_or(self.text.len())
    }

    /// The places where an op could end, the preferred one first.
    fn ends(&mut self, position: Position) -> Result<Ends<'a>, MatchError> {
        let Position { op, start, epoch } = position;
        if self.tried[op].epoch != epoch {
            self.tried[op] = Tried::in_epoch(epoch);
        }
        let text = self.text;
        let after = |prefix: &[u8]| after_prefix(text, start, prefix);
        Ok(match &self.ops[op] {
            Op::Text(prefix) => at_most_one(after(prefix)),
            Op::Repeat(id) => at_most_one(self.repeat_end(id, start)?),
            Op::Search(_) => at_most_one(Some(self.argument_end(start))),
            Op::Rest => self.rest_ends(op, start),
            Op::Any(_) => self.wildcard_ends(op, start),
            Op::Temp { folders, .. } => temporary_path_ends(text, start, folders),
            Op::Fresh(_) => self.untried_ends(op, name_ends(text, start).collect()),
            Op::OneOf(prefixes) => {
                let ends = prefixes.iter().filter_map(|prefix| after(prefix));
                self.untried_ends(op, ends.collect())
            }
            Op::Slot(expression, _) => self.slot_ends(op, start, expression)?,
        })
    }

    fn repeat_end(&mut self, id: &str, start: usize) -> Result<Option<usize>, MatchError> {
        let Some(value) = self.bindings.value(id) else {
            return Ok(None);
        };
        let mut end = start;
        for piece in value.chunks(COMPARED_IN_A_TRY) {
            match after_prefix(self.text, end, piece) {
                Some(next) => end = next,
                None => return Ok(None),
            }
            self.count_tries(piece.len() / COMPARED_IN_A_TRY)?;
        }
        Ok(Some(end))
    }

    fn rest_ends(&mut self, op: usize, start: usize) -> Ends<'a> {
        let text = self.text;
        let span = self.tried[op].new_span(start, text.len());
        Box::new(span.filter(move |&end| end == start || text[end - 1] == 0))
    }

    fn wildcard_ends(&mut self, op: usize, start: usize) -> Ends<'a> {
        let last = self.argument_end(start);
        let span = if self.binds_recurring(op) {
            start..last + 1
        } else {
            self.tried[op].new_span(start, last)
        };
        places_before(self.ops.get(op + 1), self.text, span)
    }

    fn slot_ends(
        &mut self,
        op: usize,
        start: usize,
        expression: &Expression,
    ) -> Result<Ends<'a>, MatchError> {
        if self.binds_recurring(op) {
            self.tried[op].checkpoints = Checkpoints::default();
        }
        let text = &self.text[..self.argument_end(start)];
        let mut scan = expression.scan(text, start, &mut self.tried[op].checkpoints)?;
        self.count_tries(scan.length / SCANNED_IN_A_TRY)?;
        // A slot prefers its longest match.
        scan.ends.reverse();
        Ok(self.untried_ends(op, scan.ends))
    }

    fn untried_ends(&mut self, op: usize, mut ends: Vec<usize>) -> Ends<'a> {
        if !self.binds_recurring(op) {
            self.tried[op].keep_new_ends(&mut ends);
        }
        Box::new(ends.into_iter())
    }
}

fn has_groups(op: &Op) -> bool {
    matches!(op, Op::Slot(regex, None) if regex.may_name_groups())
}
