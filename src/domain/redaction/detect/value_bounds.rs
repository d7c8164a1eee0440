//! Where the value of a name begins and ends, and whether one without quotes is data or prose.

use std::ops::Range;

use bstr::ByteSlice;

use super::labels::LONGEST_NAME;
use super::tokens::{run_end, run_start};
use super::values::{is_random, is_wordy};

const SCHEMES: [&str; 5] = ["basic ", "bearer ", "token ", "apikey ", "negotiate "];

/// The inside of the string that the text begins with. Its quotes may be escaped, as in nested JSON.
pub fn quoted(text: &[u8]) -> Option<&[u8]> {
    let depth = text.iter().take_while(|&&byte| byte == b'\\').count();
    let quote = *text.get(depth).filter(|byte| b"\"'".contains(byte))?;
    let inside = &text[depth + 1..];
    let mut at = 0;
    loop {
        at += inside.get(at..)?.find_byteset([quote, b'\n'])?;
        let backslashes = inside[..at]
            .iter()
            .rev()
            .take_while(|&&byte| byte == b'\\')
            .count();
        let rest = &inside[at..];
        if rest[0] == b'\n' {
            return None;
        } else if rest.starts_with(br"'\''") {
            at += 4;
        } else if rest.starts_with(b"''") {
            at += 2;
        } else if quote == b'"' && backslashes % (2 * depth + 2) != depth {
            at += 1;
        } else {
            let value = &inside[..at.checked_sub(depth)?];
            return Some(if value.ends_with(br"\\n") {
                value
            } else {
                value.strip_suffix(br"\n").unwrap_or(value)
            });
        }
    }
}

/// A header's value begins with its scheme, and a cookie with its name.
pub fn without_scheme<'a>(name: &[u8], value: &'a [u8]) -> &'a [u8] {
    if name.ends_with(b"ookie") {
        let end = run_end(value, 0, "_-.");
        return value[end..].strip_prefix(b"=").unwrap_or(value);
    }
    for scheme in SCHEMES {
        if let Some((start, rest)) = value.split_at_checked(scheme.len())
            && start.eq_ignore_ascii_case(scheme.as_bytes())
        {
            return rest;
        }
    }
    value
}

/// The word that the text begins with. Amid other text, it also ends where that text goes on.
pub fn bare(text: &[u8], joint: Joint, is_enclosed: bool) -> &[u8] {
    let mut end = 0;
    while let Some(byte) = text.get(end) {
        match &text[end..] {
            [b'\\', b'n' | b'r' | b't' | b'"' | b'u', ..] if is_enclosed => break,
            [b'\\', b' ', ..] => end += 1,
            [b';', b' ', ..] => break,
            _ if byte.is_ascii_whitespace() || byte.is_ascii_control() => break,
            [
                b'"' | b'\'' | b'`' | b',' | b';' | b'}' | b']' | b')' | b'<',
                ..,
            ] if is_enclosed => break,
            [b'&' | b';', ..] if joint == Joint::Tight && starts_pair(&text[end + 1..]) => break,
            _ => {}
        }
        end += 1;
    }
    &text[..end]
}

fn starts_pair(text: &[u8]) -> bool {
    let end = run_end(text, 0, "_-.");
    end > 0 && text.get(end) == Some(&b'=')
}

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Joint {
    /// `NAME=value`, where the value ends with its word.
    Tight,
    /// `name: value` or `name = value`, which source code and prose have too.
    Loose,
    /// `--name value`.
    Flag,
    /// The gap between two columns.
    Gap,
}

pub fn without_blanks(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| b" \t".contains(byte)).count()..]
}

/// The joint after a name, and the text after that.
pub fn joint<'a>(text: &'a [u8], name: &Range<usize>) -> Option<(Joint, &'a [u8])> {
    let after = &text[name.end..];
    let closing = after
        .iter()
        .take_while(|byte| b"\\\"']".contains(byte))
        .count();
    let after = &after[closing..];
    let rest = without_blanks(after);
    let gap = &after[..after.len() - rest.len()];
    let is_flag = text[name.clone()].starts_with(b"--");
    match rest {
        [b'=', b'=' | b'~', ..] | [b':', b':' | b'/', ..] => None,
        [b'=', b'>', value @ ..] | [b':' | b'?', b'=', value @ ..] => {
            Some((Joint::Loose, without_blanks(value)))
        }
        [b'=', value @ ..] if gap.is_empty() => Some((Joint::Tight, value)),
        // Without a space or a quote, a colon joins the parts of an ARN or of an image's name.
        [b':', next, ..] if closing == 0 && !b" \t\"'".contains(next) => None,
        [b'=' | b':', value @ ..] => Some((Joint::Loose, without_blanks(value))),
        _ if gap.is_empty() || closing > 0 => None,
        _ if is_flag => (gap.len() == 1).then_some((Joint::Flag, rest)),
        [b'|', value @ ..] => Some((Joint::Gap, without_blanks(value))),
        _ if gap != b" " && starts_line(text, name.start) => Some((Joint::Gap, rest)),
        // This is how `.netrc` and the `set` of fish or csh put it.
        _ if is_random(&rest[..run_end(rest, 0, "+/=_-")]) => Some((Joint::Flag, rest)),
        _ => None,
    }
}

/// Whether only indentation, a list's dash or `export` comes before this place on its line.
pub fn starts_line(text: &[u8], at: usize) -> bool {
    let before = text[..at].strip_suffix(b"export ").unwrap_or(&text[..at]);
    let mut bytes = before.iter().rev();
    bytes
        .find(|byte| !b" \t-".contains(byte))
        .is_none_or(|&byte| byte == b'\n')
}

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

/// The name of the value that starts here, in `name: value`, `name=value`, `--name value` or XML.
pub fn name_before(text: &[u8], at: usize) -> Option<&[u8]> {
    let before = &text[at.saturating_sub(LONGEST_NAME)..at];
    let end = before.rfind_not_byteset(" \t\\\"':=>[")? + 1;
    let name = &before[run_start(before, end, "_-")..end];
    let is_joined = before[end..].find_byteset(":=>").is_some();
    (is_joined || name.starts_with(b"--")).then_some(name)
}
