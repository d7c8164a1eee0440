//! Output that has been seen but not yet made into events.

use bstr::ByteSlice;

use crate::domain::conversation::frames::{header, whole_body};
use crate::domain::recording::values::generalise::Generaliser;
use crate::domain::recording::values::output::Output;
use crate::domain::recording::values::splice::clipped;
use crate::domain::redaction::Secret;

const PREFERRED_EVENT: usize = 4 << 10;

/// How much of a backlog to take.
#[derive(Clone, Copy)]
pub enum Extent {
    /// Whole lines, or whole frames.
    WholeLines,
    Everything,
}

pub struct Backlog {
    /// They were found in the whole stream, so one that two events split is masked in both.
    secrets: Vec<Secret>,
    bytes: Vec<u8>,
    /// The place of `bytes` in the stream.
    offset: usize,
    has_frames: bool,
}

impl Backlog {
    pub fn new(secrets: Vec<Secret>, has_frames: bool) -> Self {
        Self {
            secrets,
            bytes: Vec::new(),
            offset: 0,
            has_frames,
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Removes output from the front, and gives it in pieces of one event each.
    pub fn take(
        &mut self,
        extent: Extent,
        generaliser: &mut Generaliser,
        same_length: bool,
    ) -> Vec<Output> {
        let length = match extent {
            Extent::Everything => self.bytes.len(),
            Extent::WholeLines if self.has_frames => settled_length(&self.bytes),
            Extent::WholeLines => self.bytes.rfind_byte(b'\n').map_or(0, |last| last + 1),
        };
        let mut pieces = Vec::new();
        let mut rest = &self.bytes[..length];
        while !rest.is_empty() {
            let length = if self.has_frames {
                frame_length(rest)
            } else {
                event_length(rest)
            };
            let (piece, later) = rest.split_at(length);
            let secrets = clipped(&self.secrets, self.offset..self.offset + piece.len());
            let output = generaliser.output(piece, &secrets, same_length);
            // Nothing is left of a piece that is only the end of a secret.
            if !output.plain.is_empty() {
                pieces.push(output);
            }
            self.offset += piece.len();
            rest = later;
        }
        self.bytes.drain(..length);
        pieces
    }
}

/// A line that looks like a JSON message gets an event of its own, so that the script diffs well.
fn event_length(output: &[u8]) -> usize {
    let is_message = |line: &[u8]| line.starts_with(b"{\"") || line.starts_with(b"[{");
    let mut length = 0;
    for line in output.lines_with_terminator() {
        let stands_alone = is_message(line) || is_message(output);
        if length > 0 && (stands_alone || length + line.len() > PREFERRED_EVENT) {
            break;
        }
        length += line.len();
    }
    length
}

/// The length of the first frame, or of the stray text before the next.
fn frame_length(output: &[u8]) -> usize {
    match whole_body(output) {
        Some(body) => body.end,
        None => output[1..]
            .find("Content-Length:")
            .map_or(output.len(), |at| at + 1),
    }
}

/// The length of the output without a last frame that is still coming.
fn settled_length(output: &[u8]) -> usize {
    let mut length = 0;
    while length < output.len() {
        let rest = &output[length..];
        if header(rest).is_ok() && whole_body(rest).is_none() {
            break;
        }
        length += frame_length(rest);
    }
    length
}
