//! The escapes that may hide a path in a JSON-RPC message.

use std::borrow::Cow;

use bstr::ByteSlice;
use percent_encoding::percent_decode;

use super::varying;
use crate::domain::recording::observed::call::RunFacts;
use crate::domain::recording::observed::value::{Kind, Varying};
use crate::domain::recording::values::evidence::Evidence;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Spelling {
    #[default]
    Plain,
    /// The content of a string, in which `file://` URIs are percent-encoded.
    Uris,
    /// The text of a message, which has JSON's escapes too.
    Json,
}

struct Decoded {
    text: Vec<u8>,
    /// The place in the original of each byte, and of the end.
    offsets: Vec<usize>,
}

impl Spelling {
    /// The folders and temporary paths that the text names once its escapes are undone.
    pub fn escaped_paths(self, text: &[u8], run: &RunFacts, evidence: &Evidence) -> Vec<Varying> {
        let Some(Decoded { text, offsets }) = self.decoded(text) else {
            return Vec::new();
        };
        let mut paths = varying::find(&text, run, evidence);
        paths.retain(|found| matches!(found.kind, Kind::Place(_) | Kind::Temporary));
        for Varying { span, .. } in &mut paths {
            *span = offsets[span.start]..offsets[span.end];
        }
        paths
    }

    /// Gives `None` for text that has no such escapes.
    fn decoded(self, original: &[u8]) -> Option<Decoded> {
        let has_uris =
            self != Self::Plain && original.contains(&b'%') && original.contains_str("file:");
        let has_escapes = self == Self::Json && original.contains(&b'\\');
        if !has_uris && !has_escapes {
            return None;
        }
        let (mut text, mut offsets) = (Vec::new(), Vec::new());
        let mut in_uri = false;
        let mut at = 0;
        while let Some(&byte) = original.get(at) {
            let escape = match byte {
                b'%' if in_uri => percent_escape(&original[at..]),
                b'\\' if has_escapes => json_escape(&original[at..]),
                _ => None,
            };
            let length = match escape {
                Some((bytes, length)) => {
                    text.extend(bytes);
                    length
                }
                None => {
                    text.push(byte);
                    1
                }
            };
            offsets.resize(text.len(), at);
            at += length;
            in_uri = (in_uri && !b"\" \n".contains(&byte)) || text.ends_with(b"file://");
        }
        offsets.push(at);
        Some(Decoded { text, offsets })
    }

    /// A value from output, as it was in the input that held it.
    pub fn unescaped(self, value: &[u8]) -> Cow<'_, [u8]> {
        match self.decoded(value) {
            Some(decoded) if value.contains(&b'\\') => decoded.text.into(),
            _ => value.into(),
        }
    }
}

/// What the escape at the start of the text stands for, and its length.
fn percent_escape(text: &[u8]) -> Option<(Vec<u8>, usize)> {
    let bytes = Vec::from_iter(percent_decode(text.get(..3)?));
    (bytes.len() == 1 && bytes != b"/").then_some((bytes, 3))
}

/// A letter beyond the basic plane takes two escapes.
fn json_escape(text: &[u8]) -> Option<(Vec<u8>, usize)> {
    [2, 6, 12].into_iter().find_map(|length| {
        let quoted = [b"\"", text.get(..length)?, b"\""].concat();
        let letter: String = serde_json::from_slice(&quoted).ok()?;
        Some((letter.into_bytes(), length))
    })
}
