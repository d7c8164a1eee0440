//! Cuts two long texts down to the place where they differ.

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::domain::redaction::Redactor;
use crate::domain::text::Bytes;

/// An excerpt begins at most this far before the first difference.
const CONTEXT_LINES: usize = 2;
const CONTEXT_BYTES: usize = 400;
const LONGEST_EXCERPT: usize = 2000;
/// This much is masked to each side of the difference, so that no secret near it is cut in two.
const MARGIN: usize = 1 << 20;

/// Both texts, masked, from a little before the first line that differs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Excerpts {
    pub first_line: usize,
    pub expected: Bytes,
    pub received: Bytes,
    pub has_all_received: bool,
}

impl Excerpts {
    pub fn of(expected: &[u8], received: &[u8], redactor: &Redactor) -> Self {
        let same = same_length(expected, received);
        let skipped = same.saturating_sub(MARGIN);
        let lines_skipped = expected[..skipped].find_iter("\n").count();
        let masked_window =
            |text: &[u8]| redactor.mask(&text[skipped..text.len().min(same + MARGIN)]);
        let expected = masked_window(expected);
        let received = masked_window(received);
        let start = excerpt_start(&expected, &received);
        Self {
            has_all_received: skipped + start == 0 && received.len() <= LONGEST_EXCERPT,
            first_line: lines_skipped + expected[..start].find_iter("\n").count() + 1,
            expected: Bytes::shortened(&expected[start..], LONGEST_EXCERPT),
            received: Bytes::shortened(&received[start..], LONGEST_EXCERPT),
        }
    }
}

fn same_length(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

fn excerpt_start(expected: &[u8], received: &[u8]) -> usize {
    let same = same_length(expected, received);
    let line_start = match expected[..same].rfind_iter("\n").nth(CONTEXT_LINES) {
        Some(line_break) => line_break + 1,
        None => 0,
    };
    line_start.max(same.saturating_sub(CONTEXT_BYTES))
}
