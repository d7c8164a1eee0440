//! Tells data without quotes from source code, usage texts and prose.

use bstr::ByteSlice;

use super::joints::{Joint, without_blanks};
use super::tokens::run_end;
use super::values::{is_random, is_wordy};

/// Whether a word without quotes is data, rather than source code, a usage text or prose.
pub fn is_value(name: &[u8], value: &[u8], after: &[u8], joint: Joint, is_enclosed: bool) -> bool {
    let rest = without_blanks(after);
    let ends_line = matches!(
        rest,
        [] | [b'\r' | b'\n' | b'#', ..] | [b'\\', b'n', ..] | [b'"', ..]
    );
    let is_variable = !name.iter().any(u8::is_ascii_lowercase);
    if is_code(value) && !(joint == Joint::Tight && is_variable && !is_enclosed) {
        return false;
    }
    if !is_wordy(value) {
        let ends_row = ends_line || rest.starts_with(b"|");
        return match joint {
            Joint::Tight => true,
            Joint::Flag => !value.starts_with(b"-"),
            Joint::Loose => ends_line || value.iter().any(u8::is_ascii_digit),
            Joint::Gap => ends_row && !after.is_empty() || is_random(value),
        };
    }
    // Code passes a variable on under its own name, and usage texts shout.
    let is_identifier = value
        .iter()
        .any(|byte| b"._:".contains(byte) || byte.is_ascii_uppercase());
    let repeats_name = value
        .to_ascii_lowercase()
        .contains_str(name.to_ascii_lowercase());
    match joint {
        Joint::Tight if is_variable => true,
        _ if is_identifier || repeats_name => false,
        Joint::Tight => !after.starts_with(b",") && !after.starts_with(b")"),
        Joint::Flag => value.contains(&b'-') && !value.starts_with(b"-"),
        Joint::Loose | Joint::Gap => ends_line && (!is_enclosed || value.contains(&b'-')),
    }
}

/// A call, an index, a type or a reference, or something that a comma or a semicolon ends.
fn is_code(value: &[u8]) -> bool {
    let value = value.trim_start_with(|first| "&*!@".contains(first));
    let head = run_end(value, 0, "_.:");
    let is_name = is_wordy(value[..head].trim_end_with(|last| last.is_ascii_digit()));
    match value[head..] {
        [b'(' | b'[' | b'<' | b'{' | b'`' | b'\'' | b'"', ..]
        | [b'-', b'>', ..]
        | [b'!', b'(', ..] => is_name,
        [b',' | b';' | b')' | b'?'] | [b')' | b'?', b',' | b';' | b':'] => is_name,
        _ => false,
    }
}
