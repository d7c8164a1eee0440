//! Gives captures their values, once the search has chosen where an op ends.

use std::ops::Range;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::{Choice, SCANNED_IN_A_TRY, Search};
use crate::domain::pattern::error::MatchError;
use crate::domain::pattern::program::Op;

impl Search<'_> {
    /// Makes the checks that need the whole span, and binds.
    pub(super) fn accept(&mut self, op: usize, span: Range<usize>) -> Result<bool, MatchError> {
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
            Op::Slot(expression, None) if expression.may_name_groups() && !self.defers_groups => {
                self.count_tries(span.len() / SCANNED_IN_A_TRY)?;
                Ok(self.bind_groups(expression.anchored()?, span))
            }
            _ => Ok(true),
        }
    }

    /// Binds everything again along the choices that led to the match, this time with the groups.
    pub(super) fn bind_deferred_groups(&mut self, choices: &[Choice]) -> Result<(), MatchError> {
        let has_groups = |op: &Op| matches!(op, Op::Slot(regex, None) if regex.may_name_groups());
        if !self.defers_groups || !self.ops.iter().any(has_groups) {
            return Ok(());
        }
        self.defers_groups = false;
        self.bindings.clear();
        let mut bounds: Vec<usize> = choices.iter().map(|each| each.position.start).collect();
        bounds.push(self.text.len());
        for (op, span) in bounds.windows(2).enumerate() {
            self.accept(op, span[0]..span[1])?;
        }
        Ok(())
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
