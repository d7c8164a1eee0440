//! How the input of a call divides into messages, and which of their fields are meant to vary.

use std::collections::HashSet;
use std::iter;
use std::ops::Range;

use bstr::ByteSlice;
use serde_json::Value;

use crate::domain::conversation::envelope::{TOKEN_PLACES, messages, method_of, param};
use crate::domain::conversation::frames::whole_body;
use crate::domain::conversation::is_rpc_message;
use crate::domain::redaction::{Secret, SecretOrigin};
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

/// MCP and the Agent Client Protocol reserve these for tracing, which any run may turn on.
const TRACE_CONTEXT: [&str; 3] = [
    "params._meta.traceparent",
    "params._meta.tracestate",
    "params._meta.baggage",
];
const CLIENT_IN_META: &str = "io.modelcontextprotocol/clientInfo";

/// Each field of the `params` of `initialize`, with the path in it that varies.
const HANDSHAKE: [(&str, &str); 4] = [
    ("clientInfo", "params.clientInfo.version"),
    ("info", "params.info.version"),
    ("processId", "params.processId"),
    // It is the last name of the folder, whose URI is still compared.
    ("workspaceFolders", "params.workspaceFolders.*.name"),
];

#[derive(Default)]
pub struct MessageSurvey {
    pub varying: Vec<String>,
    /// The progress tokens that are strings.
    tokens: HashSet<Vec<u8>>,
}

impl MessageSurvey {
    pub fn of(input: &[u8], framing: Framing) -> Self {
        let mut survey = Self::default();
        let mut in_handshake: HashSet<&(&str, &str)> = HashSet::new();
        let mut elsewhere = HashSet::new();
        let mut has_client_in_meta = false;
        for body in framing.messages(input) {
            let batch: Value = serde_json::from_slice(body).unwrap_or_default();
            for message in messages(&batch) {
                let seen = match method_of(message) {
                    Some("initialize") => &mut in_handshake,
                    _ => &mut elsewhere,
                };
                let has = |field| {
                    message["params"]
                        .get(field)
                        .is_some_and(|value| !value.is_null())
                };
                seen.extend(HANDSHAKE.iter().filter(|(field, _)| has(*field)));
                has_client_in_meta |= param(message, &["_meta", CLIENT_IN_META]).is_some();
                let tokens = TOKEN_PLACES
                    .iter()
                    .filter_map(|at| param(message, at)?.as_str());
                survey.tokens.extend(tokens.map(Vec::from));
            }
        }
        // A path holds for every message, and another method may mean something else by the field.
        for entry @ (_, path) in &HANDSHAKE {
            if in_handshake.contains(entry) && !elsewhere.contains(entry) {
                survey.varying.push(path.to_string());
            }
        }
        if has_client_in_meta {
            let path = format!("params._meta.{CLIENT_IN_META}.version");
            survey.varying.push(path);
        }
        if framing == Framing::JsonRpc {
            survey.varying.extend(TRACE_CONTEXT.map(String::from));
        }
        survey
    }

    /// A progress token is named like a secret, and is none.
    pub fn without_tokens(&self, mut secrets: Vec<Secret>) -> Vec<Secret> {
        secrets.retain(|secret| {
            !(matches!(secret.origin, SecretOrigin::Named(_)) && self.tokens.contains(&secret.text))
        });
        secrets
    }
}
