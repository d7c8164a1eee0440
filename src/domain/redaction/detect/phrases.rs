//! Passwords that no `name: value` pair holds: in XML, SQL, `.netrc` and Go's database addresses.

use std::ops::Range;

use bstr::ByteSlice;

use super::labels::{Label, label_of};
use super::tokens::run_start;
use super::values::{fits, span_of};

const LONGEST_VALUE: usize = 4 << 10;
/// The words that give a phrase away are at most this far before its value.
const REACH: usize = 200;

/// The secret that follows a name.
pub fn after_name(text: &[u8], name: &Range<usize>) -> Option<Range<usize>> {
    let word = &text[name.clone()];
    let before = &text[name.start.saturating_sub(REACH)..name.start];
    let value = match within_reach(text, name.end) {
        [b'>', content @ ..] if before.ends_with(b"<") => element_text(word, content)?,
        [b' ', b'\'', ..] if word.eq_ignore_ascii_case(b"password") && is_statement(before) => {
            sql_string(within_reach(text, name.end + 2))?
        }
        [b' ', rest @ ..] if word == b"password" && follows_login(before) => {
            rest.fields().next()?
        }
        _ => return None,
    };
    fits(label_of(word)?, value).then(|| span_of(text, value))
}

/// The string of `IDENTIFIED BY '…'`, given the place of the `Y`.
pub fn identified_by(text: &[u8], at: usize) -> Option<Range<usize>> {
    let before = text[at.saturating_sub(REACH)..at].to_ascii_lowercase();
    let line = before.lines().next_back()?;
    if !line.ends_with(b" b") || !line.contains_str("identified ") || !is_statement(&before) {
        return None;
    }
    let value = sql_string(within_reach(text, at + "y '".len()))?;
    fits(Label::Password, value).then(|| span_of(text, value))
}

/// The password of `user:password@tcp(host)/database`, given the place of the `@`.
pub fn database_address(text: &[u8], at: usize) -> Option<Range<usize>> {
    let login = &text[run_start(text, at, "-._~%!$&*+:#^")..at];
    let (_, password) = login.split_once_str(":")?;
    fits(Label::Password, password).then(|| span_of(text, password))
}

fn within_reach(text: &[u8], start: usize) -> &[u8] {
    &text[start..text.len().min(start + LONGEST_VALUE)]
}

fn element_text<'a>(name: &[u8], content: &'a [u8]) -> Option<&'a [u8]> {
    let (value, rest) = content.split_once_str("<")?;
    let is_closed = rest.strip_prefix(b"/")?.starts_with(name);
    is_closed.then(|| value.trim_ascii())
}

fn is_statement(before: &[u8]) -> bool {
    let before = before.to_ascii_lowercase();
    ["create ", "alter ", "grant "]
        .iter()
        .any(|verb| before.contains_str(verb))
}

/// The text up to the closing quote. A quote inside the string is doubled.
fn sql_string(inside: &[u8]) -> Option<&[u8]> {
    let mut end = 0;
    loop {
        end += inside[end..].find_byteset("'\n")?;
        match inside[end..] {
            [b'\'', b'\'', ..] => end += 2,
            [b'\'', ..] => return Some(&inside[..end]),
            _ => return None,
        }
    }
}

/// Whether the text ends like `machine HOST login USER`.
fn follows_login(before: &[u8]) -> bool {
    let words: Vec<_> = before.fields().collect();
    matches!(words[..], [.., b"machine", _, b"login", _])
}
