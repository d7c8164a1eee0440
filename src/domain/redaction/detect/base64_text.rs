//! Reads base64, and writes other content in the same manner.

use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::ByteSlice;

use super::credentials::is_base64_digit;
use super::tokens::run_end;
use crate::domain::files::is_archive;

const ANY_PADDING: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);
/// Shorter words decode to readable text by chance.
const SHORTEST: usize = 8;
/// PEM wraps at the first of these widths, and MIME at the second.
pub const LINE_WIDTHS: [usize; 2] = [64, 76];

/// The text may be wrapped, and of either alphabet.
pub fn decoded(text: &[u8]) -> Option<Vec<u8>> {
    if text.len() < SHORTEST {
        return None;
    }
    let mut digits = Vec::with_capacity(text.len());
    for &byte in text.lines().flat_map(<[u8]>::trim_ascii) {
        digits.push(match byte {
            b'-' => b'+',
            b'_' => b'/',
            _ => byte,
        });
    }
    ANY_PADDING.decode(digits).ok()
}

pub fn decoded_text(text: &[u8]) -> Option<Vec<u8>> {
    decoded(text).filter(|content| content.is_utf8() && content.iter().all(is_readable))
}

fn is_readable(byte: &u8) -> bool {
    !byte.is_ascii_control() || byte.is_ascii_whitespace()
}

/// Where the base64 that starts here ends, if it begins like encoded text or an archive.
pub fn end_of_encoded_text(text: &[u8], start: usize) -> Option<usize> {
    let mut head = [0; 12];
    BASE64_STANDARD
        .decode_slice(text.get(start..start + 16)?, &mut head)
        .ok()?;
    if !head.iter().all(|byte| byte.is_ascii() && is_readable(byte)) && !is_archive(&head) {
        return None;
    }
    let line_end = |start: usize| {
        start
            + text[start..]
                .iter()
                .take_while(|&&byte| is_base64_digit(byte))
                .count()
    };
    let (mut line, mut end) = (start, line_end(start));
    while LINE_WIDTHS.contains(&(end - line)) && text.get(end) == Some(&b'\n') {
        let next_end = run_end(text, end + 1, "+/=");
        let is_base64_line = (next_end - end - 1).is_multiple_of(4)
            && matches!(text.get(next_end), None | Some(b'\n'));
        if next_end == end + 1 || !is_base64_line {
            break;
        }
        (line, end) = (end + 1, line_end(end + 1));
    }
    Some(
        end + text[end..]
            .iter()
            .take(2)
            .take_while(|&&byte| byte == b'=')
            .count(),
    )
}

/// Encodes content with the alphabet, the padding and the line breaks of a model.
pub fn encoded_like(model: &[u8], content: &[u8]) -> Vec<u8> {
    let mut encoded = BASE64_STANDARD.encode(content).into_bytes();
    if model.find_byteset("-_").is_some() {
        encoded = encoded.replace("+", "-").replace("/", "_");
    }
    if model
        .iter()
        .filter(|byte| !byte.is_ascii_whitespace())
        .count()
        % 4
        != 0
    {
        encoded.retain(|&byte| byte != b'=');
    }
    let Some(width) = model.find_byteset("\r\n").filter(|&width| width > 0) else {
        return encoded;
    };
    let gap = model[width..].len() - model[width..].trim_ascii_start().len();
    bstr::join(&model[width..width + gap], encoded.chunks(width))
}
