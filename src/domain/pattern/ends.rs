//! The places at which an op could end, as far as the text alone tells.

use std::iter;
use std::ops::Range;

use memchr::memmem::Finder;

use super::program::Op;
use crate::domain::text::Bytes;

const LONGEST_FILE_NAME: usize = 255;

/// Places in the text, the preferred one first.
pub type Ends<'a> = Box<dyn Iterator<Item = usize> + 'a>;

pub fn at_most_one<'a>(end: Option<usize>) -> Ends<'a> {
    Box::new(end.into_iter())
}

/// The end of `prefix`, if the text has it at `start`.
pub fn after_prefix(text: &[u8], start: usize, prefix: &[u8]) -> Option<usize> {
    text[start..]
        .starts_with(prefix)
        .then_some(start + prefix.len())
}

/// The places in `span` at which the next op could begin, nearest first.
pub fn places_before<'a>(next: Option<&'a Op>, text: &'a [u8], span: Range<usize>) -> Ends<'a> {
    match next {
        None if span.contains(&text.len()) => at_most_one(Some(text.len())),
        None => at_most_one(None),
        Some(Op::Text(follower)) if !span.is_empty() => occurrences(follower, text, span),
        Some(_) => Box::new(span),
    }
}

/// The places in `span` at which `needle` begins, even those that overlap.
fn occurrences<'a>(needle: &'a [u8], text: &'a [u8], span: Range<usize>) -> Ends<'a> {
    let last_end = span.end - 1 + needle.len();
    let within = &text[..text.len().min(last_end)];
    let finder = Finder::new(needle);
    let mut from = span.start;
    Box::new(iter::from_fn(move || {
        let found = from + finder.find(within.get(from..)?)?;
        from = found + 1;
        Some(found)
    }))
}

/// The ends of a path that begins at `start` and names something directly in one of the folders.
pub fn temporary_path_ends<'a>(text: &[u8], start: usize, folders: &[Bytes]) -> Ends<'a> {
    let mut ends = Vec::new();
    for folder in folders {
        let Some(folder_end) = after_prefix(text, start, folder) else {
            continue;
        };
        let rest = text[folder_end..].iter();
        let separators = rest.take_while(|byte| b"/\\".contains(byte)).count();
        if separators > 0 {
            ends.extend(name_ends(text, folder_end + separators));
        }
    }
    Box::new(ends.into_iter())
}

/// The ends of a file name that begins at `start`, the farthest first.
pub fn name_ends(text: &[u8], start: usize) -> impl Iterator<Item = usize> + use<> {
    let mut length = text[start..]
        .iter()
        .take(LONGEST_FILE_NAME)
        .take_while(|byte| !b"/\\\0 \t\r\n\"'".contains(byte))
        .count();
    // Dots alone would lead out of the folder.
    if !text[start..start + length]
        .iter()
        .any(u8::is_ascii_alphanumeric)
    {
        length = 0;
    }
    (start + 1..=start + length).rev()
}
