//! JSON-RPC ids: a reply gets the id that the caller used, and no other byte of it changes.

use std::collections::{HashMap, VecDeque};
use std::slice;

use bstr::ByteSlice;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow, default, deserialize_with = "even_null")]
    id: Option<&'a RawValue>,
    method: Option<IgnoredAny>,
    jsonrpc: Option<IgnoredAny>,
}

/// Keeps an `id` of `null` apart from an absent one, which serde would not.
fn even_null<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

/// One message, or those of a batch.
fn envelopes(line: &[u8]) -> Vec<Envelope<'_>> {
    match line.trim_ascii_start().first() {
        Some(b'{') => match serde_json::from_slice(line) {
            Ok(message) => vec![message],
            Err(_) => Vec::new(),
        },
        Some(b'[') => serde_json::from_slice(line).unwrap_or_default(),
        _ => Vec::new(),
    }
}

/// Some peers leave out the `jsonrpc` field, so a method with an id counts too.
pub fn is_rpc_message(line: &[u8]) -> bool {
    envelopes(line).iter().any(|message| {
        message.jsonrpc.is_some() || (message.method.is_some() && message.id.is_some())
    })
}

fn messages(value: &Value) -> &[Value] {
    match value {
        Value::Array(batch) => batch,
        single => slice::from_ref(single),
    }
}

fn messages_mut(value: &mut Value) -> &mut [Value] {
    match value {
        Value::Array(batch) => batch,
        single => slice::from_mut(single),
    }
}

/// The id of the request that a message cancels, in the words of MCP or of LSP.
fn cancelled_id(message: &mut Value) -> Option<&mut Value> {
    match message.get("method")?.as_str()? {
        "notifications/cancelled" => message.pointer_mut("/params/requestId"),
        "$/cancelRequest" => message.pointer_mut("/params/id"),
        _ => None,
    }
}

/// The requests that the caller has made.
#[derive(Default)]
pub struct Ids {
    /// From the id in the script to the caller's.
    by_script_id: HashMap<String, String>,
    /// The caller's ids of requests that the script gave no id or a pattern, oldest first.
    unnamed: VecDeque<String>,
}

impl Ids {
    /// The expected message with the caller's request ids in place of the script's, so that they
    /// compare equal.
    pub fn align(&self, expected: &Value, received: &Value) -> Value {
        let mut aligned = expected.clone();
        for (wanted, got) in messages_mut(&mut aligned)
            .iter_mut()
            .zip(messages(received))
        {
            let is_request = got.get("method").is_some();
            if is_request
                && let Some(id) = wanted.get_mut("id")
                && let Some(callers) = got.get("id")
            {
                *id = callers.clone();
            }
            if let Some(id) = cancelled_id(wanted)
                && let Some(raw) = self.by_script_id.get(&id.to_string())
                && let Ok(callers) = raw.parse()
            {
                *id = callers;
            }
        }
        aligned
    }

    /// Notes the requests in a line that the script accepted.
    pub fn received(&mut self, expected: &Value, line: &[u8]) {
        for (index, message) in envelopes(line).into_iter().enumerate() {
            let (Some(callers), Some(_)) = (message.id, message.method) else {
                continue;
            };
            let callers = callers.get().to_owned();
            let wanted = expected.get(index).unwrap_or(expected);
            match wanted.get("id").map(Value::to_string) {
                Some(id) if !id.contains("{{") => {
                    self.by_script_id.insert(id, callers);
                }
                _ => self.unnamed.push_back(callers),
            }
        }
    }

    pub fn with_callers_ids(&mut self, output: &[u8]) -> Vec<u8> {
        let mut rewritten = Vec::with_capacity(output.len());
        let mut copied = 0;
        for message in output.lines().flat_map(envelopes) {
            if message.method.is_none()
                && let Some(raw) = message.id.map(RawValue::get)
                && let Some(callers) = self.callers_id(raw)
            {
                let start = raw.as_ptr().addr() - output.as_ptr().addr();
                rewritten.extend(&output[copied..start]);
                rewritten.extend(callers.as_bytes());
                copied = start + raw.len();
            }
        }
        rewritten.extend(&output[copied..]);
        rewritten
    }

    /// The caller's id for a reply that the script gives this id.
    fn callers_id(&mut self, raw: &str) -> Option<String> {
        if raw == "null" {
            return None;
        }
        // Printing the parsed id makes two spellings of one id equal.
        let id = raw.parse::<Value>().unwrap_or_default().to_string();
        match self.by_script_id.get(&id) {
            Some(callers) => Some(callers.clone()),
            None => self.unnamed.pop_front(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_ids_of_replies_change() {
        let mut ids = Ids::default();
        ids.received(&json!({"id": 1}), br#"{"id":"a\u0062","method":"m"}"#);
        ids.received(&json!([{"id": 2}]), br#"[{"id":1,"method":"m"}]"#);
        let output = "{\"result\": {\"id\": 2}, \"id\" : 2}\n{\"id\":1,\"method\":\"ask\"}\nlog\n[{\"id\":1}]\n";
        let wanted = "{\"result\": {\"id\": 2}, \"id\" : 1}\n{\"id\":1,\"method\":\"ask\"}\nlog\n[{\"id\":\"a\\u0062\"}]\n";
        assert_eq!(ids.with_callers_ids(output.as_bytes()).as_bstr(), wanted);
    }
}
