//! The `Content-Length` frames of the Language Server Protocol.

use std::ops::Range;

use bstr::ByteSlice;
use serde::de::IgnoredAny;

use crate::domain::limits;

const LONGEST_HEADER: usize = 8 << 10;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum FrameError {
    #[error("a line is no header such as \"Content-Length: 2\"")]
    NotAHeader,
    #[error("it has no Content-Length")]
    NoLength,
    #[error("it has more than one Content-Length")]
    TwoLengths,
    #[error("its Content-Length is no whole number")]
    BadLength,
    #[error("its header is longer than 8 KiB")]
    LongHeader,
    #[error("{}", limits::INPUT_TOO_LARGE)]
    TooLarge,
}

pub struct Header {
    /// The place of the body, which may not have come yet.
    pub body: Range<usize>,
    /// The place of the length's digits.
    digits: Range<usize>,
}

/// Reads the header that the text begins with. Gives `None` while more text may complete it.
pub fn header(text: &[u8]) -> Result<Option<Header>, FrameError> {
    let mut length = None;
    let mut at = 0;
    let head = &text[..text.len().min(LONGEST_HEADER)];
    for line in head.lines_with_terminator() {
        if !line.ends_with(b"\n") {
            break;
        }
        if line.trim_ascii().is_empty() {
            let (count, digits) = length.ok_or(FrameError::NoLength)?;
            let start = at + line.len();
            let body = start..start + count;
            return Ok(Some(Header { body, digits }));
        }
        let (name, value) = line.split_once_str(":").ok_or(FrameError::NotAHeader)?;
        let is_name_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte);
        if !name.iter().all(is_name_byte) {
            return Err(FrameError::NotAHeader);
        }
        if name.eq_ignore_ascii_case(b"content-length") {
            let digits = value.trim_ascii();
            let start = at + line.len() - value.trim_ascii_start().len();
            let found = (byte_count(digits)?, start..start + digits.len());
            if length.replace(found).is_some() {
                return Err(FrameError::TwoLengths);
            }
        }
        at += line.len();
    }
    if head.len() < text.len() {
        return Err(FrameError::LongHeader);
    }
    Ok(None)
}

fn byte_count(digits: &[u8]) -> Result<usize, FrameError> {
    if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
        return Err(FrameError::BadLength);
    }
    match digits.to_str_lossy().parse() {
        Ok(count) if count <= limits::INPUT_BYTES => Ok(count),
        _ => Err(FrameError::TooLarge),
    }
}

/// The place of the body, if the text begins with a whole frame.
pub fn whole_body(text: &[u8]) -> Option<Range<usize>> {
    let Header { body, .. } = header(text).ok()??;
    (body.end <= text.len()).then_some(body)
}

pub fn framed(body: &[u8]) -> Vec<u8> {
    let header = format!("Content-Length: {}\r\n\r\n", body.len());
    [header.as_bytes(), body].concat()
}

/// Frames each message of a script's output with the length that it has once `rewrite` is done.
/// A message keeps a header that it has. From the first text that is no message, nothing changes.
pub fn reframed(mut output: &[u8], mut rewrite: impl FnMut(&[u8]) -> Vec<u8>) -> Vec<u8> {
    let mut frames = Vec::new();
    loop {
        let header = header(output).ok().flatten();
        let start = header.as_ref().map_or(0, |header| header.body.start);
        let Some(length) = json_length(&output[start..]) else {
            frames.extend(output);
            return frames;
        };
        let rest = output[start + length..].trim_ascii_start();
        match header {
            Some(Header { digits, .. }) => {
                let body = rewrite(&output[start..output.len() - rest.len()]);
                frames.extend(&output[..digits.start]);
                frames.extend(body.len().to_string().bytes());
                frames.extend(&output[digits.end..start]);
                frames.extend(body);
            }
            None => frames.extend(framed(&rewrite(&output[..length]))),
        }
        output = rest;
    }
}

/// The length of the object or array that the text begins with.
fn json_length(text: &[u8]) -> Option<usize> {
    if !matches!(text.trim_ascii_start().first(), Some(b'{' | b'[')) {
        return None;
    }
    let mut values = serde_json::Deserializer::from_slice(text).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    Some(values.byte_offset())
}
