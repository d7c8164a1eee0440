//! Gives captures their values, once the search has chosen where an op ends.

use std::collections::BTreeMap;
use std::ops::Range;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::error::MatchError;
use super::program::Op;
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

pub type Captures = BTreeMap<String, Bytes>;

/// Gives the value of a capture, if it has been set.
pub type CaptureLookup<'a> = &'a dyn Fn(&str) -> Result<Option<Bytes>, AdapterError>;

pub struct Bindings<'a> {
    text: &'a [u8],
    captured: CaptureLookup<'a>,
    /// Names and their places in the text, the oldest first.
    bindings: Vec<(String, Range<usize>)>,
}

impl<'a> Bindings<'a> {
    pub fn new(text: &'a [u8], captured: CaptureLookup<'a>) -> Self {
        Self {
            text,
            captured,
            bindings: Vec::new(),
        }
    }

    pub fn count(&self) -> usize {
        self.bindings.len()
    }

    pub fn truncate(&mut self, count: usize) {
        self.bindings.truncate(count);
    }

    pub fn names_from(&self, first: usize) -> impl Iterator<Item = &str> {
        self.bindings[first..].iter().map(|(name, _)| name.as_str())
    }

    pub fn value(&self, id: &str) -> Option<&'a [u8]> {
        let (_, span) = self.bindings.iter().rfind(|(name, _)| name == id)?;
        Some(&self.text[span.clone()])
    }

    pub fn into_captures(self) -> Captures {
        let bindings = self.bindings.into_iter();
        bindings
            .map(|(name, span)| (name, self.text[span].into()))
            .collect()
    }

    /// Makes the checks that need the whole span, and binds.
    pub fn take(&mut self, op: &Op, span: Range<usize>) -> Result<bool, MatchError> {
        match op {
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
        if let Some(known) = self.value(id) {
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
        if self.value(&claim).is_some() || (self.captured)(&claim)?.is_some() {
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
