//! Puts other text in the place of spans of a recorded text.

use std::io::{self, Read, Write};
use std::ops::Range;

use bstr::ByteSlice;
use serde_json::Value;

use crate::domain::pattern::escaped;
use crate::domain::redaction::{Secret, Shape};
use crate::domain::text::Bytes;

pub struct Fill {
    pub span: Range<usize>,
    pub text: String,
}

/// Puts each fill in its span. The text between stays text as a pattern and as a Go template.
pub fn spliced(text: &[u8], fills: &[Fill]) -> Bytes {
    let mut out = Vec::with_capacity(text.len());
    let mut copied = 0;
    for fill in fills {
        out.extend(escaped(&text[copied..fill.span.start]));
        // A single brace before an action would be read as the first of its two.
        if fill.text.starts_with('{') && out.ends_with(b"{") {
            out.pop();
            out.extend(br#"{{ "{" }}"#);
        }
        out.extend(fill.text.bytes());
        copied = fill.span.end;
    }
    out.extend(escaped(&text[copied..]));
    Bytes(out)
}

/// The text with each fill in its span, and nothing escaped.
pub fn masked(text: &[u8], fills: &[Fill]) -> Bytes {
    let mut out = Vec::with_capacity(text.len());
    let mut copied = 0;
    for fill in fills {
        out.extend(&text[copied..fill.span.start]);
        out.extend(fill.text.bytes());
        copied = fill.span.end;
    }
    out.extend(&text[copied..]);
    Bytes(out)
}

/// Like [`masked`], for content that may be larger than memory.
pub fn copy_masked(
    source: &mut dyn Read,
    destination: &mut dyn Write,
    fills: &[Fill],
) -> io::Result<()> {
    let mut copied = 0;
    for Fill { span, text } in fills {
        let before = (span.start - copied) as u64;
        io::copy(&mut source.take(before), destination)?;
        io::copy(&mut source.take(span.len() as u64), &mut io::sink())?;
        destination.write_all(text.as_bytes())?;
        copied = span.end;
    }
    io::copy(source, destination)?;
    Ok(())
}

/// Those of the secrets, which are in order, that touch a piece of their text.
pub fn touching<'a>(secrets: &'a [Secret], piece: &Range<usize>) -> &'a [Secret] {
    let first = secrets.partition_point(|secret| secret.span.end <= piece.start);
    let later = &secrets[first..];
    &later[..later.partition_point(|secret| secret.span.start < piece.end)]
}

/// The secrets of a stream that touch a piece of it, relative to that piece.
pub fn clipped(secrets: &[Secret], piece: Range<usize>) -> Vec<Secret> {
    let relative = |at: usize| at.clamp(piece.start, piece.end) - piece.start;
    let mut clipped = touching(secrets, &piece).to_vec();
    for secret in &mut clipped {
        if secret.span.start < piece.start {
            secret.shape = Shape::Remainder;
        }
        secret.span = relative(secret.span.start)..relative(secret.span.end);
    }
    clipped
}

const LARGEST_DATA: usize = 64 << 10;
/// A number of more digits may not survive as a float.
const MOST_DIGITS: usize = 18;
/// No text has a use for this private letter, so it can mark the places of the fills.
const MARK: char = '\u{F8FF}';

/// A JSON object or array, with each fill in the string that it falls in.
pub fn as_data(text: &[u8], fills: &[Fill]) -> Option<Value> {
    let is_collection = matches!(text.trim_ascii_start().first(), Some(b'{' | b'['));
    let mut numbers = text.split(|byte| !byte.is_ascii_digit());
    let is_unfit = text.len() > LARGEST_DATA || text.contains_str(MARK.to_string());
    if !is_collection || is_unfit || numbers.any(|digits| digits.len() > MOST_DIGITS) {
        return None;
    }
    let mark = |(index, fill): (usize, &Fill)| Fill {
        span: fill.span.clone(),
        text: format!("{MARK}{index}{MARK}"),
    };
    let marks = Vec::from_iter(fills.iter().enumerate().map(mark));
    let mut value = serde_json::from_slice(&masked(text, &marks)).ok()?;
    fill_strings(&mut value, fills)?;
    Some(value)
}

fn fill_strings(value: &mut Value, fills: &[Fill]) -> Option<()> {
    match value {
        Value::String(marked) => {
            let (mut text, mut own) = (String::new(), Vec::new());
            for (position, piece) in marked.split(MARK).enumerate() {
                if position % 2 == 0 {
                    text += piece;
                } else {
                    own.push(Fill {
                        span: text.len()..text.len(),
                        text: fills.get(piece.parse::<usize>().ok()?)?.text.clone(),
                    });
                }
            }
            *marked = spliced(text.as_bytes(), &own).text()?.into();
        }
        Value::Array(items) => {
            for item in items {
                fill_strings(item, fills)?;
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                if key.contains(MARK) {
                    return None;
                }
                fill_strings(field, fills)?;
            }
        }
        _ => {}
    }
    Some(())
}
