//! Which part of the name of a temporary file was made up, and would differ in another run.

use bstr::ByteSlice;

use crate::domain::recording::observed::call::Age;
use crate::domain::recording::observed::default_names::default_name;

/// `mkdtemp` makes up no fewer characters than this.
pub const SHORTEST_GENERATED: usize = 6;

/// The length of the name up to the end of its last made-up word. `is_at_top` says that the entry
/// lies directly in a temporary folder, where a name must be made up to be unique.
pub fn generated_length(name: &[u8], age: Option<Age>, is_at_top: bool) -> Option<usize> {
    if let Some(made_up) = default_name(name) {
        return Some(made_up.len());
    }
    let extension_start = name
        .rfind_byte(b'.')
        .filter(|&dot| dot > 0 && name.len() - dot <= SHORTEST_GENERATED);
    let is_private = age == Some(Age::NewAndPrivate);
    let mut length = None;
    let mut offset = 0;
    for word in name.split(|byte| b".-".contains(byte)) {
        let is_extension = extension_start.is_some_and(|dot| offset > dot);
        let may_be_random = word.len() >= SHORTEST_GENERATED && !is_extension;
        let is_made_up = if is_at_top {
            looks_generated(word) || (is_private && may_be_random)
        } else {
            is_private && may_be_random && looks_generated(word)
        };
        if is_made_up {
            length = Some(offset + word.len());
        }
        offset += word.len() + 1;
    }
    length
}

fn looks_generated(word: &[u8]) -> bool {
    let digits = word.iter().filter(|byte| byte.is_ascii_digit()).count();
    let has_inner_capital = word.iter().skip(1).any(u8::is_ascii_uppercase);
    let has_inner_digit = word
        .windows(2)
        .any(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic());
    digits >= 3
        || (word.len() >= 6 && (has_inner_capital || has_inner_digit))
        || (word.len() >= 11 && word.starts_with(b"tmp"))
}
