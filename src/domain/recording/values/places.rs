//! Where a text names a folder, and the paths that count from the working, home or temporary one.

use std::ops::Range;

use bstr::ByteSlice;

use crate::domain::pattern::escaped;
use crate::domain::text::Bytes;

/// The pattern for one of the built-in folders.
pub fn place(variable: &str) -> String {
    format!("{{{{ .{variable} }}}}")
}

/// The path with a variable for the folder that has these spellings, if it lies in that folder.
pub fn from_place(path: &Bytes, variable: &str, spellings: &[Bytes]) -> Option<Bytes> {
    let holds_path = |folder: &&Bytes| folder.len() > 1 && path.path().starts_with(folder.path());
    let folder = spellings.iter().find(holds_path)?;
    let rest = escaped(path.strip_prefix(&**folder)?);
    Some(Bytes([place(variable).into_bytes(), rest].concat()))
}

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
