//! The forms that a secret takes on its way through URLs, JSON and base64.

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::ByteSlice;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Form {
    pub bytes: Vec<u8>,
    /// It is the middle of a base64 text, whose edges also depend on the secret.
    pub inside_base64: bool,
}

impl Form {
    /// The whole span to hide, given where the form was found.
    pub fn widened(&self, text: &[u8], span: Range<usize>) -> Range<usize> {
        if !self.inside_base64 {
            return span;
        }
        let is_digit = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
        let mut start = span.start - text[..span.start].iter().rev().take_while(is_digit).count();
        // The letter of an escape such as `\n` is no part of it.
        start += usize::from(start < span.start && text[..start].ends_with(b"\\"));
        let end = span.end + text[span.end..].iter().take_while(is_digit).count();
        start
            ..end
                + text[end..]
                    .iter()
                    .take(2)
                    .take_while(|&&byte| byte == b'=')
                    .count()
    }
}

/// The runs of lines that are one base64 text, each with its line breaks taken out.
pub fn wrapped_base64(text: &[u8]) -> Vec<(Range<usize>, Vec<u8>)> {
    let mut blocks: Vec<(Range<usize>, Vec<u8>)> = Vec::new();
    let mut is_open = false;
    for line in text.lines().map(<[u8]>::trim_ascii) {
        let start = line.as_ptr().addr() - text.as_ptr().addr();
        let is_full = [64, 76].contains(&line.len());
        let is_base64 = (is_open || is_full)
            && !line.is_empty()
            && line
                .iter()
                .all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte));
        match blocks.last_mut() {
            Some((span, joined)) if is_open && is_base64 => {
                span.end = start + line.len();
                joined.extend(line);
            }
            _ if is_base64 => blocks.push((start..start + line.len(), line.into())),
            _ => {}
        }
        is_open = is_base64 && is_full;
    }
    blocks
}

const UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');
const URL_STYLES: [&AsciiSet; 4] = [
    NON_ALPHANUMERIC,
    UNRESERVED,
    &UNRESERVED.remove(b'/'),
    &UNRESERVED
        .remove(b'!')
        .remove(b'*')
        .remove(b'\'')
        .remove(b'(')
        .remove(b')'),
];

pub fn forms(value: &[u8]) -> Vec<Form> {
    let mut whole = vec![value.to_vec(), value.trim_ascii().to_vec()];
    for style in URL_STYLES {
        let upper = percent_encode(value, style).to_string();
        let lower = percent_encode(value, style).map(|piece| match piece.starts_with('%') {
            true => piece.to_lowercase(),
            false => piece.into(),
        });
        for encoded in [upper, lower.collect()] {
            whole.extend([encoded.replace("%20", "+").into(), encoded.into()]);
        }
    }
    if let Ok(quoted) = serde_json::to_string(&value.to_str_lossy()) {
        let plain = &quoted[1..quoted.len() - 1];
        let escaping = |is_escaped: fn(char) -> bool| {
            let letters = plain.chars().map(|letter| match is_escaped(letter) {
                true => letter
                    .encode_utf16(&mut [0; 2])
                    .iter()
                    .map(|unit| format!("\\u{unit:04x}"))
                    .collect(),
                false => letter.to_string(),
            });
            letters.collect::<String>()
        };
        // As Go, Python and PHP write JSON.
        let styles = [
            escaping(|letter| "<>&".contains(letter)),
            escaping(|letter| !letter.is_ascii()),
            plain.replace('/', "\\/"),
        ];
        whole.extend(
            styles
                .into_iter()
                .chain([plain.into()])
                .map(String::into_bytes),
        );
    }
    // Indenting a value of several lines leaves only its lines whole.
    whole.extend(
        value
            .lines()
            .map(|line| line.trim_ascii().to_vec())
            .filter(|line| line.len() >= 8),
    );

    let mut inner = Vec::new();
    for ending in ["", "\n"] {
        let encoded = BASE64_STANDARD
            .encode([value, ending.as_bytes()].concat())
            .into_bytes();
        // As the base64 command wraps it.
        whole.extend([encoded.chunks(76).collect::<Vec<_>>().join(&b'\n'), encoded]);
    }
    // In a longer text, as in `user:password`, the secret starts at any of three offsets.
    for offset in 0..3usize {
        let encoded = BASE64_STANDARD.encode([&vec![0; offset], value].concat());
        let own = encoded
            .get((offset * 4).div_ceil(3)..(offset + value.len()) * 4 / 3)
            .unwrap_or_default();
        if own.len() >= 6 {
            inner.extend([
                own.into(),
                own.replace('+', "-").replace('/', "_").into_bytes(),
            ]);
        }
    }
    let whole = whole
        .into_iter()
        .filter(|bytes| !bytes.is_empty())
        .map(|bytes| Form {
            bytes,
            inside_base64: false,
        });
    whole
        .chain(inner.into_iter().map(|bytes| Form {
            bytes,
            inside_base64: true,
        }))
        .collect()
}
