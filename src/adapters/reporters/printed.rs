//! The end of what a command printed, for the report of its failure.

use bstr::ByteSlice;

use super::palette::Palette;
use crate::domain::replay::Verdict;
use crate::domain::text::{Bytes, plural};

const MOST_LINES: usize = 20;
const LONGEST_LINE: usize = 300;

pub fn printed_lines(verdict: &Verdict, palette: Palette) -> Vec<String> {
    let Some(printed) = &verdict.printed else {
        return Vec::new();
    };
    let mut lines = Vec::new();
    for (name, stream) in [("stdout", &printed.stdout), ("stderr", &printed.stderr)] {
        let count = stream.lines().count();
        let left_out = count.saturating_sub(MOST_LINES);
        if left_out > 0 {
            lines.push(palette.strong(format!("{name}, after {}:", plural(left_out, "line"))));
        } else if count > 0 {
            lines.push(palette.strong(format!("{name}:")));
        }
        for line in stream.lines().skip(left_out) {
            lines.push(format!("  {}", Bytes::shortened(line, LONGEST_LINE)));
        }
    }
    lines
}

/// The end of a stream, safe to show, after a line that says how much is left out.
pub fn last_lines(stream: &str, most: usize) -> Vec<String> {
    let left_out = stream.lines().count().saturating_sub(most);
    let mut lines = Vec::new();
    if left_out > 0 {
        lines.push(format!("… {} left out", plural(left_out, "line")));
    }
    for line in stream.lines().skip(left_out) {
        lines.push(Bytes::shortened(line.as_bytes(), LONGEST_LINE).to_string());
    }
    lines
}
