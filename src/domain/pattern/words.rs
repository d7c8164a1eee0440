//! Compares two texts of the same form word by word. A word is a run of letters and digits.

use std::ops::Range;

use bstr::ByteSlice;
use regex::bytes::RegexBuilder;

use super::fill::known_pieces;
use crate::domain::text::Bytes;

/// A quoted text may have been cut beyond this.
const LONGEST_COMPARED: usize = 1000;
const NEIGHBOURS: usize = 8;
const SHORTEST_BASE64: usize = 16;

/// What a word is made of.
#[derive(Clone, Copy, PartialEq)]
pub enum Alphabet {
    Plain,
    Base64,
}

impl Alphabet {
    pub const fn regex(self) -> &'static str {
        match self {
            Self::Plain => "[0-9A-Za-z]+",
            Self::Base64 => "[0-9A-Za-z+/]+",
        }
    }

    fn has(self, byte: u8) -> bool {
        byte.is_ascii_alphanumeric() || (self == Self::Base64 && b"+/".contains(&byte))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct DifferingWord {
    pub expected: Bytes,
    pub received: Bytes,
    /// What stands next to it on its line.
    before: Bytes,
    after: Bytes,
}

impl DifferingWord {
    pub fn may_be_base64(&self) -> bool {
        let has_both_cases = |word: &Bytes| {
            word.iter().any(u8::is_ascii_uppercase) && word.iter().any(u8::is_ascii_lowercase)
        };
        self.expected.len() == self.received.len()
            && self.expected.len() >= SHORTEST_BASE64
            && has_both_cases(&self.expected)
    }

    /// In a path the slashes stay where they are.
    fn has_moved_signs(&self) -> bool {
        let is_sign = |byte: &u8| !byte.is_ascii_alphanumeric();
        let mut pairs = self.expected.iter().zip(self.received.iter());
        self.may_be_base64() && pairs.any(|(a, b)| a != b && (is_sign(a) || is_sign(b)))
    }

    pub fn has_same_neighbours(&self, text: &[u8], span: &Range<usize>) -> bool {
        let (before, after) = (&text[..span.start], &text[span.end..]);
        if self.before.is_empty() && self.after.is_empty() {
            let ends_line = |byte: &u8| b"\r\n".contains(byte);
            return before.last().is_none_or(ends_line) && after.first().is_none_or(ends_line);
        }
        before.ends_with(&self.before) && after.starts_with(&self.after)
    }
}

/// The words that differ, as far as the lines have the same form. It is `None` if the first line that
/// differs has not. `expected` is a pattern that has been filled in.
pub fn differing_words(expected: &[u8], received: &[u8]) -> Option<Vec<DifferingWord>> {
    let mut words = None;
    for (expected, received) in expected.lines().zip(received.lines()) {
        if expected == received {
            continue;
        }
        let as_base64 = in_line(expected, received, Alphabet::Base64)
            .filter(|words| words.iter().any(DifferingWord::has_moved_signs));
        match as_base64.or_else(|| in_line(expected, received, Alphabet::Plain)) {
            Some(more) => words.get_or_insert_with(Vec::new).extend(more),
            None => break,
        }
    }
    words
}

fn in_line(expected: &[u8], received: &[u8], alphabet: Alphabet) -> Option<Vec<DifferingWord>> {
    let is_cut = expected.len() > LONGEST_COMPARED;
    let mut expected = expected;
    if is_cut {
        let end = expected[..LONGEST_COMPARED]
            .iter()
            .rposition(|byte| !alphabet.has(*byte))?;
        expected = &expected[..=end];
    }
    let pieces = known_pieces(expected);
    let mut form = String::from("^");
    // Each word has a group, and is noted with the piece that it lies in.
    let mut words = Vec::new();
    for (index, piece) in pieces.iter().enumerate() {
        if index > 0 {
            form += ".*?";
        }
        let mut at = 0;
        for run in piece.chunk_by(|a, b| alphabet.has(*a) && alphabet.has(*b)) {
            let span = at..at + run.len();
            at = span.end;
            let touches_hole = (index > 0 && span.start == 0)
                || (index + 1 < pieces.len() && span.end == piece.len());
            if alphabet.has(run[0]) && !touches_hole {
                form += &format!("({})", alphabet.regex());
                words.push((*piece, span));
            } else {
                form.extend(run.iter().map(|byte| format!("\\x{byte:02x}")));
            }
        }
    }
    if !is_cut {
        form += "$";
    }
    let groups = RegexBuilder::new(&form)
        .unicode(false)
        .build()
        .ok()?
        .captures(received)?;
    let pairs = words.into_iter().zip(groups.iter().skip(1).flatten());
    let differing = pairs.filter(|((piece, span), group)| piece[span.clone()] != *group.as_bytes());
    Some(
        differing
            .map(|((piece, span), group)| DifferingWord {
                expected: piece[span.clone()].into(),
                received: group.as_bytes().into(),
                before: piece[span.start.saturating_sub(NEIGHBOURS)..span.start].into(),
                after: piece[span.end..piece.len().min(span.end + NEIGHBOURS)].into(),
            })
            .collect(),
    )
}
