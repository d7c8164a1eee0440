//! The field that a call picks from its output, and whether that is a secret.

use bstr::ByteSlice;

use super::arguments::{has_phrase, has_word};
use super::labels::{Label, is_descriptive, label_of};
use crate::domain::text::Bytes;

/// These pick fields of the output.
const SELECTORS: [&str; 8] = [
    "--query",
    "-field",
    "--field",
    "--format",
    "-o",
    "--output",
    "--template",
    "-f",
];

/// The expression or the name by which the call picks a part of the output.
pub fn selection(argv: &[Bytes]) -> Option<&[u8]> {
    for (index, argument) in argv.iter().enumerate() {
        let next = argv.get(index + 1).map_or(&b""[..], |next| next);
        let (flag, value) = argument.split_once_str("=").unwrap_or((argument, next));
        let is_format = value.iter().all(u8::is_ascii_alphabetic)
            && !flag.ends_with(b"query")
            && !flag.ends_with(b"field");
        let is_selector = SELECTORS.iter().any(|name| name.as_bytes() == flag);
        let is_file = flag.len() == 2 && value.find_byteset("{=").is_none();
        if (is_selector && !is_format && !is_file) || flag == b"-ojsonpath" {
            return Some(value);
        }
    }
    let takes_name = has_word(argv, "output")
        || has_phrase(argv, "configure get")
        || has_phrase(argv, "config get");
    let mut operands = argv
        .iter()
        .skip_while(|word| ***word != *b"output" && ***word != *b"get")
        .skip(1);
    operands
        .find(|word| !word.starts_with(b"-"))
        .filter(|_| takes_name)
        .map(|name| &**name)
}

pub fn selects_secret(argv: &[Bytes], selection: &[u8], is_reader: bool) -> bool {
    // Several fields are told apart by their looks.
    if selection.contains(&b',') {
        return false;
    }
    let names = selection.split(|byte| !byte.is_ascii_alphanumeric() && !b"_-".contains(byte));
    let mut names =
        names.filter(|name| !matches!(*name, b"" | b"base64decode" | b"end" | b"n" | b"0"));
    let last = names.next_back().unwrap_or_default();
    let is_secret_kind =
        |word: &Bytes| matches!(word.split_str("/").next(), Some(b"secret" | b"secrets"));
    if has_word(argv, "get") && argv.iter().any(is_secret_kind) {
        return selection.contains_str(".data") && !is_descriptive(last);
    }
    let is_entry = has_phrase(argv, "kv get") && !is_descriptive(last);
    let is_value = (is_reader && last.eq_ignore_ascii_case(b"value"))
        || last == b"Plaintext"
        || selection.contains_str("payload.data");
    let names_secret = label_of(last).is_some_and(|label| is_reader || label != Label::Remote);
    is_entry || is_value || names_secret
}
