//! How the input of a call divides into messages.

use std::iter;
use std::ops::Range;

use bstr::ByteSlice;

use crate::domain::conversation::frames::whole_body;
use crate::domain::conversation::is_rpc_message;
use crate::domain::scenario::Protocol;

#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    JsonRpc,
    Lsp,
    Lines,
    Bytes,
}

impl Framing {
    pub fn of(input: &[u8]) -> Self {
        let first_line = input.lines().find(|line| !line.is_empty());
        if first_line.is_some_and(is_rpc_message) {
            Self::JsonRpc
        } else if whole_body(input).is_some_and(|body| is_rpc_message(&input[body])) {
            Self::Lsp
        } else if input.is_utf8() && input.find_byteset("\r\0").is_none() {
            Self::Lines
        } else {
            Self::Bytes
        }
    }

    pub fn protocol(self) -> Option<Protocol> {
        match self {
            Self::JsonRpc => Some(Protocol::Jsonrpc),
            Self::Lsp => Some(Protocol::Lsp),
            Self::Lines | Self::Bytes => None,
        }
    }

    /// The JSON-RPC messages of a stream.
    pub fn messages(self, stream: &[u8]) -> Vec<&[u8]> {
        match self {
            Self::JsonRpc => stream.lines().collect(),
            Self::Lsp => bodies(stream).map(|body| &stream[body]).collect(),
            Self::Lines | Self::Bytes => Vec::new(),
        }
    }
}

/// The places of the bodies of the whole frames that a stream begins with.
pub fn bodies(stream: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    iter::from_fn(move || {
        let body = whole_body(&stream[at..])?;
        let body = at + body.start..at + body.end;
        at = body.end;
        Some(body)
    })
}
