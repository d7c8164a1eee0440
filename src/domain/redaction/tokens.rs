//! Credentials that their own form gives away. Each function is told where its anchor begins.

use std::ops::Range;

use bstr::ByteSlice;

use super::credentials::Token;
use super::values::{is_random, is_reference, is_wordy, words};

const LONGEST_BODY: usize = 16 << 10;
const LONGEST_PRIVATE_KEY: usize = 32 << 10;
const AWS_KEY_ID_LENGTH: usize = 20;
const AWS_SECRET_KEY_LENGTH: usize = 40;
const SHORTEST_SESSION_TOKEN: usize = 100;
const LEGACY_VAULT_BODY: usize = 24;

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

pub fn private_key(text: &[u8], at: usize) -> Option<Range<usize>> {
    let start = text[..at].strip_suffix(b"-----")?.len();
    let block = &text[start..text.len().min(start + LONGEST_PRIVATE_KEY)];
    let header = &block[..block.len().min(50)];
    if !header.contains_str("PRIVATE KEY") {
        return None;
    }
    let footer_label = block.find("-----END ")? + "-----END ".len();
    let length = footer_label + block[footer_label..].find("-----")? + "-----".len();
    Some(start..start + length)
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

/// Text output and CSV files put the secret key and the session token, unnamed, after the key's id.
pub fn aws_keys_after(text: &[u8], id_end: usize) -> Vec<Range<usize>> {
    let rest = &text[id_end..text.len().min(id_end + LONGEST_BODY)];
    let line = rest.lines().next().unwrap_or_default();
    let mut keys = Vec::new();
    for span in words(line) {
        let word = &line[span.clone()];
        let fits = word.len() == AWS_SECRET_KEY_LENGTH || word.len() >= SHORTEST_SESSION_TOKEN;
        if fits && is_random(word) && word.iter().all(|&byte| is_body(byte, "+/=")) {
            keys.push(id_end + span.start..id_end + span.end);
        }
    }
    keys
}

/// Azure's keys have a signature in their middle.
pub fn azure_key(text: &[u8], at: usize) -> Option<Range<usize>> {
    let offset = match text.get(at..at + 4)? {
        b"JQQJ" => 52,
        b"+ASt" => 76,
        _ => return None,
    };
    let start = at.checked_sub(offset)?;
    if !starts_word(text, start) {
        return None;
    }
    let end = run_end(text, start, "+/=");
    (end > at && (76..=92).contains(&(end - start))).then_some(start..end)
}

/// The secret of an Entra application has a digit and `Q~` after its first three characters.
pub fn entra_secrets(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    text.find_iter("Q~").filter_map(|at| {
        let start = at.checked_sub(4)?;
        if !text[at - 1].is_ascii_digit() || !starts_word(text, start) {
            return None;
        }
        let end = run_end(text, start, "_~.-");
        (37..=41).contains(&(end - start)).then_some(start..end)
    })
}

pub fn terraform_token(text: &[u8], at: usize) -> Option<Range<usize>> {
    let span = run_start(text, at, "")..run_end(text, at + 1, "._-=");
    (span.start < at && span.end - at >= 60).then_some(span)
}

/// Before Vault 1.10 a token was `s.` and 24 characters, which a method call can be too.
pub fn legacy_vault_token(text: &[u8], body: usize) -> Option<Range<usize>> {
    let start = text[..body].strip_suffix(b"s.")?.len();
    let end = run_end(text, body, "");
    let fits = end - body == LEGACY_VAULT_BODY && starts_word(text, start);
    (fits && !is_wordy(&text[body..end])).then_some(start..end)
}
