//! The forms that a secret takes on its way through URLs, JSON, shell quoting and base64.

use std::collections::BTreeSet;
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::ByteSlice;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use crate::domain::redaction::detect::base64_text::LINE_WIDTHS;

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
        let digits_before = text[..span.start].iter().rev().take_while(is_digit).count();
        let mut start = span.start - digits_before;
        // The letter of an escape such as `\n` is no part of the base64 text.
        if digits_before > 0 && text[..start].ends_with(b"\\") {
            start += 1;
        }
        let end = span.end + text[span.end..].iter().take_while(is_digit).count();
        let padding = text[end..].iter().take(2).take_while(|&&byte| byte == b'=');
        start..end + padding.count()
    }
}

/// A run of lines that are one base64 text.
pub struct WrappedBase64 {
    pub span: Range<usize>,
    /// The text with its line breaks taken out.
    pub joined: Vec<u8>,
}

pub fn wrapped_base64(text: &[u8]) -> Vec<WrappedBase64> {
    let mut blocks: Vec<WrappedBase64> = Vec::new();
    let mut is_open = false;
    for line in text.lines().map(<[u8]>::trim_ascii) {
        let is_full = LINE_WIDTHS.contains(&line.len());
        if !((is_open || is_full) && is_base64(line)) {
            is_open = false;
            continue;
        }
        let start = line.as_ptr().addr() - text.as_ptr().addr();
        let end = start + line.len();
        if is_open && let Some(block) = blocks.last_mut() {
            block.span.end = end;
            block.joined.extend(line);
        } else {
            blocks.push(WrappedBase64 {
                span: start..end,
                joined: line.into(),
            });
        }
        is_open = is_full;
    }
    blocks
}

fn is_base64(line: &[u8]) -> bool {
    let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    !line.is_empty() && line.iter().all(is_allowed)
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

/// The forms that escape or quote a value.
pub fn spellings(value: &[u8]) -> Vec<Vec<u8>> {
    let mut spellings = vec![value.to_vec(), value.trim_ascii().to_vec()];
    if value.iter().all(u8::is_ascii_alphanumeric) {
        return spellings;
    }
    spellings.extend(url_forms(value));
    spellings.extend(shell_forms(value));
    for form in json_forms(value) {
        // JSON inside a JSON string is escaped twice.
        spellings.extend(json_forms(&form));
        spellings.push(form);
    }
    spellings
}

pub fn forms(value: &[u8]) -> Vec<Form> {
    let mut whole = spellings(value);
    whole.extend(line_forms(value));
    whole.extend(whole_base64_forms(value));
    // This is UTF-16 in either order of bytes, amid other binary data.
    whole.push(bstr::join("\0", value.chunks(1)));

    let mut forms = Vec::new();
    for bytes in whole {
        if !bytes.is_empty() {
            forms.push(Form {
                bytes,
                inside_base64: false,
            });
        }
    }
    for bytes in inner_base64_forms(value) {
        forms.push(Form {
            bytes,
            inside_base64: true,
        });
    }
    forms
}

fn url_forms(value: &[u8]) -> Vec<Vec<u8>> {
    let mut forms = Vec::new();
    for style in URL_STYLES {
        let upper = percent_encode(value, style).to_string();
        let mut lower = String::new();
        for piece in percent_encode(value, style) {
            if piece.starts_with('%') {
                lower += &piece.to_lowercase();
            } else {
                lower += piece;
            }
        }
        for encoded in [upper, lower] {
            forms.push(encoded.replace("%20", "+").into());
            forms.push(encoded.into());
        }
    }
    forms
}

/// These are how `printf %q`, single quotes and double quotes carry a value.
fn shell_forms(value: &[u8]) -> Vec<Vec<u8>> {
    let with_backslashes = |special: &[u8]| {
        let mut escaped = Vec::new();
        for byte in value {
            if special.contains(byte) {
                escaped.push(b'\\');
            }
            escaped.push(*byte);
        }
        escaped
    };
    vec![
        with_backslashes(b" !\"$&'()*,;<>?[\\]^`{|}"),
        with_backslashes(b"\"$\\`"),
        value.replace("'", "''"),
        value.replace("'", r"'\''"),
        value.replace("'", r#"'"'"'"#),
    ]
}

/// Go, Python, PHP, Gson and .NET each escape more than JSON requires.
fn json_forms(value: &[u8]) -> Vec<Vec<u8>> {
    let Ok(quoted) = serde_json::to_string(&value.to_str_lossy()) else {
        return Vec::new();
    };
    let plain = &quoted[1..quoted.len() - 1];
    let lower = |unit| format!("\\u{unit:04x}");
    let upper = |unit| format!("\\u{unit:04X}");
    let go = with_unicode_escapes(plain, |letter| "<>&".contains(letter), lower);
    let gson = with_unicode_escapes(plain, |letter| "<>&='".contains(letter), lower);
    let python = with_unicode_escapes(plain, |letter| !letter.is_ascii(), lower);
    let dotnet = with_unicode_escapes(
        &plain.replace("\\\"", "\""),
        |letter| !letter.is_ascii() || "<>&'+`\"".contains(letter),
        upper,
    );
    let slashed = plain.replace('/', "\\/");
    let php = python.replace('/', "\\/");
    let forms = BTreeSet::from([go, gson, python, dotnet, slashed, php, plain.into()]);
    forms.into_iter().map(Vec::from).collect()
}

fn with_unicode_escapes(
    text: &str,
    is_escaped: fn(char) -> bool,
    escape: fn(u16) -> String,
) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        if is_escaped(letter) {
            for unit in letter.encode_utf16(&mut [0; 2]) {
                escaped += &escape(*unit);
            }
        } else {
            escaped.push(letter);
        }
    }
    escaped
}

/// Indenting a value of several lines leaves only its lines whole.
fn line_forms(value: &[u8]) -> Vec<Vec<u8>> {
    let lines = value.lines().map(<[u8]>::trim_ascii);
    lines
        .filter(|line| line.len() >= 8 && !line.starts_with(b"-----"))
        .map(Vec::from)
        .collect()
}

/// `echo` adds a line end before the value is encoded, and the `base64` command wraps its output.
fn whole_base64_forms(value: &[u8]) -> Vec<Vec<u8>> {
    let mut forms = Vec::new();
    for ending in ["", "\n"] {
        let encoded = BASE64_STANDARD.encode([value, ending.as_bytes()].concat());
        forms.push(bstr::join("\n", encoded.as_bytes().chunks(76)));
        forms.push(encoded.into());
    }
    forms
}

/// In a longer text, as in `user:password`, the secret starts at any of three offsets.
fn inner_base64_forms(value: &[u8]) -> Vec<Vec<u8>> {
    let mut forms = Vec::new();
    for offset in 0..3usize {
        let encoded = BASE64_STANDARD.encode([&vec![0; offset], value].concat());
        // The digits outside this range depend on the neighbouring bytes too.
        let start = (offset * 4).div_ceil(3);
        let end = (offset + value.len()) * 4 / 3;
        if let Some(own) = encoded.get(start..end)
            && own.len() >= 6
        {
            let url_safe = own.replace('+', "-").replace('/', "_");
            forms.push(own.into());
            forms.push(url_safe.into());
        }
    }
    forms
}
