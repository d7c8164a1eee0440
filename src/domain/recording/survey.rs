//! What the messages of a caller show of the fields that are meant to vary.

use std::collections::HashSet;

use serde_json::Value;

use super::framing::Framing;
use crate::domain::conversation::envelope::{TOKEN_PLACES, messages, method_of, param};
use crate::domain::redaction::{Secret, SecretOrigin};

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
pub struct Survey {
    pub varying: Vec<String>,
    /// The progress tokens that are strings.
    tokens: HashSet<Vec<u8>>,
}

impl Survey {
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
