//! What the text of a script gives away. These are guesses from words, since nothing here parses a
//! shell's language.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use crate::domain::text::stands_apart;

fn is_word_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

pub fn has_word(text: &[u8], word: &[u8]) -> bool {
    let is_whole = |start| stands_apart(text, &(start..start + word.len()), is_word_byte);
    !word.is_empty() && text.find_iter(word).any(is_whole)
}

/// Whether the text has `$NAME` or `${NAME`.
pub fn expands(text: &[u8], name: &str) -> bool {
    text.contains_str(format!("${name}")) || text.contains_str(format!("${{{name}"))
}

/// The variables that a script may set or unset.
pub fn assigned_names(text: &[u8]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for command in commands(text) {
        let unsets = has_word(command, b"unset") || command.contains_str("env -u");
        for piece in command.split_inclusive(|byte| !is_word_byte(byte)) {
            let word = piece.trim_end_with(|last| !last.is_ascii_alphanumeric() && last != '_');
            if !word.is_empty() && (unsets || piece.ends_with(b"=")) {
                names.insert(word.to_str_lossy().into_owned());
            }
        }
    }
    names
}

/// Whether a command of the script has both this program and a path that ends in this name.
pub fn runs_on(text: &[u8], program: &str, name: &[u8]) -> bool {
    let ends_path = |word: &[u8]| {
        let path = word.trim_with(|edge| "\"'/".contains(edge));
        path.rsplit_str("/").next() == Some(name)
    };
    let is_meant = |command: &[u8]| {
        has_word(command, program.as_bytes())
            && command.split(u8::is_ascii_whitespace).any(ends_path)
    };
    !name.is_empty() && text.contains_str(program) && commands(text).any(is_meant)
}

fn commands(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| b"\n;&|".contains(byte))
}
