//! Where a value begins and ends, with or without quotes.

use bstr::ByteSlice;

use super::joints::Joint;
use super::tokens::run_end;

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
