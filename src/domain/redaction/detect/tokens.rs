//! Credentials that their own form gives away. Each function is told where its anchor begins.

use std::ops::Range;

use bstr::ByteSlice;

use super::credentials::Token;
use super::values::{is_reference, is_wordy};

const LONGEST_BODY: usize = 16 << 10;
const AWS_KEY_ID_LENGTH: usize = 20;

fn is_body(byte: u8, also: &str) -> bool {
    byte.is_ascii_alphanumeric() || also.as_bytes().contains(&byte)
}

/// Where a run of letters, digits and the characters in `also` ends.
pub fn run_end(text: &[u8], start: usize, also: &str) -> usize {
    let rest = text[start..].iter().take(LONGEST_BODY);
    start + rest.take_while(|&&byte| is_body(byte, also)).count()
}

/// Where such a run starts. The letter of an escape such as `\n` is no part of it.
pub fn run_start(text: &[u8], end: usize, also: &str) -> usize {
    let before = text[..end].iter().rev().take(LONGEST_BODY);
    let start = end - before.take_while(|&&byte| is_body(byte, also)).count();
    let is_escape = start < end && text[..start].ends_with(b"\\") && b"nrt".contains(&text[start]);
    start + usize::from(is_escape)
}

/// An escape such as `\n` or `%3D`, or a colour code, does not make a token the middle of a word.
fn starts_word(text: &[u8], at: usize) -> bool {
    match text[..at] {
        [.., b'\\', _] | [.., b'%', _, _] | [.., b'[' | b';', b'0'..=b'9', b'm'] | [] => true,
        [.., b'[' | b';', b'0'..=b'9', b'0'..=b'9', b'm'] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}

pub fn prefixed(text: &[u8], at: usize, token: &Token) -> Option<Range<usize>> {
    let mut prefixes = token.prefixes.iter();
    let prefix = prefixes.find(|prefix| text[at..].starts_with(prefix.as_bytes()))?;
    if !starts_word(text, at) {
        return None;
    }
    let start = at + prefix.len();
    let body = text[start..run_end(text, start, token.also)].trim_end_with(|last| last == '.');
    // The address before the secret part of a URL stays, so that it is still a URL.
    let from = if prefix.ends_with('/') { start } else { at };
    (body.len() >= token.least_length && !is_wordy(body)).then_some(from..start + body.len())
}

pub fn bearer(text: &[u8], at: usize) -> Option<Range<usize>> {
    let start = at + "bearer ".len();
    let value = text[start..run_end(text, start, "._~+/=-")].trim_end_with(|last| last == '.');
    // An ordinary word may follow too, as in "Bearer authentication failed".
    let is_token = value.len() >= 8 && !(is_wordy(value) && value.len() < 20);
    is_token.then_some(start..start + value.len())
}

/// Three parts joined by dots, of which the first two are JSON objects in base64.
pub fn web_token(text: &[u8], start: usize) -> Option<Range<usize>> {
    let part_end = |start: usize| Some(run_end(text, start, "_-")).filter(|end| end - start >= 8);
    if !text[start..].starts_with(b"eyJ") || !starts_word(text, start) {
        return None;
    }
    let header_end = part_end(start)?;
    if !text[header_end..].starts_with(b".eyJ") {
        return None;
    }
    let payload_end = part_end(header_end + 1)?;
    if !text[payload_end..].starts_with(b".") {
        return None;
    }
    Some(start..part_end(payload_end + 1)?)
}

pub fn url_password(text: &[u8], at: usize) -> Option<Range<usize>> {
    let start = at + "://".len();
    let end = run_end(text, start, "-._~%!$&*+=:");
    if text.get(end) != Some(&b'@') {
        return None;
    }
    let password = start + text[start..end].find_byte(b':')? + 1..end;
    (!password.is_empty() && !is_reference(&text[password.clone()])).then_some(password)
}

pub fn aws_key_id(text: &[u8], at: usize) -> Option<Range<usize>> {
    if !starts_word(text, at) {
        return None;
    }
    let word = &text[at..run_end(text, at, "")];
    let fits = word.len() == AWS_KEY_ID_LENGTH && !word.iter().any(u8::is_ascii_lowercase);
    fits.then_some(at..at + word.len())
}
