//! Compares what a scenario says with what a recording of the run would say, and keeps what still holds.

use std::io::Read;

use bstr::ByteSlice;

use crate::domain::pattern::{ANY, Scope, YamlReader, filled_in, without_line_end_differences};
use crate::domain::recording::FixtureSink;
use crate::domain::scenario::{Content, Fixtures};
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, Paired, pair_up};

/// The fixtures of the scenario, and those that the run has made.
#[derive(Clone, Copy)]
pub struct Contents<'a> {
    pub old: &'a dyn Fixtures,
    pub fresh: &'a dyn FixtureSink,
}

impl Contents<'_> {
    pub fn read_fresh(&self, content: &Content) -> Result<Bytes, AdapterError> {
        match content {
            Content::Inline(text) => Ok(text.clone()),
            Content::File(path) => {
                let mut text = Vec::new();
                self.fresh.reopen(path)?.read_to_end(&mut text)?;
                Ok(Bytes(text))
            }
        }
    }
}

pub struct Patcher<'a> {
    /// It knows every value that the run has captured, so it can fill in a fresh pattern.
    pub scope: Scope<'a>,
    pub contents: Contents<'a>,
    pub yaml: &'a dyn YamlReader,
}

impl Patcher<'_> {
    pub fn filled(&self, pattern: &[u8]) -> Bytes {
        filled_in(&self.scope, pattern).map_or(pattern.into(), |filled| filled.text)
    }

    pub fn fits(&mut self, pattern: &[u8], text: &[u8]) -> bool {
        self.scope.bound.clear();
        let fits = self.scope.matches_lines(pattern, text).unwrap_or(false);
        self.scope.bound.clear();
        fits
    }

    /// A pattern for `text`, with each line of the old one that still fits.
    pub fn lines(&mut self, old: &Bytes, fresh: &Bytes, text: &[u8]) -> Bytes {
        let [patterns, fresh_lines, lines] =
            [&**old, fresh, text].map(without_line_end_differences);
        if patterns == fresh_lines || self.fits(old, text) {
            return old.clone();
        }
        let [patterns, fresh_lines, lines] =
            [&patterns, &fresh_lines, &lines].map(|text| Vec::from_iter(text.split_str("\n")));
        if fresh_lines.len() != lines.len() {
            return fresh.clone();
        }
        let pairs = pair_up(
            patterns.len(),
            lines.len(),
            |pattern| patterns[pattern] == ANY.as_bytes(),
            |pattern, line| {
                patterns[pattern] == fresh_lines[line] || self.fits(patterns[pattern], lines[line])
            },
        );
        let line = |paired| match paired {
            Paired::Both(pattern, _) | Paired::Wildcard(pattern) => patterns[pattern],
            Paired::OnlyText(line) => fresh_lines[line],
        };
        let mut patched = bstr::join("\n", pairs.into_iter().map(line));
        if !patched.is_empty()
            && (old.ends_with(b"\n") || (old.is_empty() && fresh.ends_with(b"\n")))
        {
            patched.push(b'\n');
        }
        // A line may mean more alone than among others. A placeholder never fits the real secret.
        if self.fits(&patched, text) || !self.fits(fresh, text) {
            Bytes(patched)
        } else {
            fresh.clone()
        }
    }
}
