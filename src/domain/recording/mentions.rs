//! Where a text names a folder.

use std::ops::Range;

use bstr::ByteSlice;

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"._-".contains(&byte) || byte >= 0x80
}

/// The end of the run of bytes from `start` that all pass the test.
pub fn run_end(text: &[u8], start: usize, test: impl Fn(u8) -> bool) -> usize {
    start + text[start..].iter().take_while(|&&byte| test(byte)).count()
}

/// Where a folder is named: not as the tail of another path, nor as the start of a longer name.
pub fn mentions<'a>(text: &'a [u8], folder: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
    let is_root = folder.len() <= 1 || folder.ends_with(b"\\");
    text.find_iter(folder)
        .map(|start| start..start + folder.len())
        .filter(move |span| {
            !is_root && path_may_follow(&text[..span.start]) && name_ends_before(&text[span.end..])
        })
}

fn path_may_follow(before: &[u8]) -> bool {
    match before {
        [] => true,
        // A path follows `file://`, an escape such as `\n`, or a short option such as `-I`.
        [.., b'/', b'/'] | [.., b'\\', b'n' | b't'] | [b'-', _] | [.., b' ', b'-', _] => true,
        [.., last] => !is_name_byte(*last) && *last != b'/',
    }
}

fn name_ends_before(after: &[u8]) -> bool {
    // A dot that nothing continues is the end of a sentence.
    match after {
        [] | [b'.'] => true,
        [b'.', next, ..] | [next, ..] => !is_name_byte(*next),
    }
}
