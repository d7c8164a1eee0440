//! What a person would read in the bytes that pass a terminal.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use crate::domain::scenario::edited;

static ESCAPE_SEQUENCE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?-u)\x1b(?:\[[ -?]*[@-~]|O?[ -~])").ok());

/// The text without escape sequences, erased characters and controls other than line ends.
pub fn legible(bytes: &[u8]) -> Vec<u8> {
    let mut text = match &*ESCAPE_SEQUENCE {
        Some(sequence) => edited(&sequence.replace_all(bytes, &b""[..])),
        None => edited(bytes),
    };
    text.retain(|byte| *byte == b'\n' || !byte.is_ascii_control());
    text
}

pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric();
    text.split(move |byte| !is_letter(byte))
        .filter(|word| !word.is_empty())
}

/// How many characters leave a mark.
pub fn marks(keys: &[u8]) -> usize {
    legible(keys)
        .chars()
        .filter(|mark| !mark.is_whitespace())
        .count()
}
