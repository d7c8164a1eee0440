//! JSON-RPC ids: a reply gets the id that the caller used, and no other byte of it changes.

use std::collections::{HashMap, VecDeque};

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

fn even_null<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

/// One message, or those of a batch.
fn envelopes(line: &[u8]) -> Vec<Envelope<'_>> {
    match line.trim_ascii_start().first() {
        Some(b'{') => serde_json::from_slice(line).into_iter().collect(),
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

fn messages(value: &mut Value) -> &mut [Value] {
    match value {
        Value::Array(batch) => batch,
        single => std::slice::from_mut(single),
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
    /// The expected message with the caller's request ids in place of the script's, so that they compare equal.
    pub fn align(&self, expected: &Value, received: &mut Value) -> Value {
        let mut aligned = expected.clone();
        for (wanted, got) in messages(&mut aligned).iter_mut().zip(messages(received)) {
            if let (Some(id), Some(callers), Some(_)) =
                (wanted.get_mut("id"), got.get("id"), got.get("method"))
            {
                *id = callers.clone();
            }
            let cancelled = match wanted.get("method").and_then(Value::as_str) {
                Some("notifications/cancelled") => wanted.pointer_mut("/params/requestId"),
                Some("$/cancelRequest") => wanted.pointer_mut("/params/id"),
                _ => None,
            };
            if let Some(id) = cancelled
                && let Some(Ok(callers)) = self
                    .by_script_id
                    .get(&id.to_string())
                    .map(|raw| raw.parse())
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
            match expected
                .get(index)
                .unwrap_or(expected)
                .get("id")
                .map(Value::to_string)
                .filter(|id| !id.contains("{{"))
            {
                Some(id) => drop(self.by_script_id.insert(id, callers.get().into())),
                None => self.unnamed.push_back(callers.get().into()),
            }
        }
    }

    pub fn with_callers_ids(&mut self, output: &[u8]) -> Vec<u8> {
        let (mut rewritten, mut copied) = (Vec::with_capacity(output.len()), 0);
        for reply in output
            .lines()
            .flat_map(envelopes)
            .filter(|message| message.method.is_none())
        {
            let Some(raw) = reply.id.map(RawValue::get).filter(|raw| *raw != "null") else {
                continue;
            };
            let id = raw.parse::<Value>().unwrap_or_default().to_string();
            let callers = self
                .by_script_id
                .get(&id)
                .cloned()
                .or_else(|| self.unnamed.pop_front());
            if let Some(callers) = callers {
                let start = raw.as_ptr().addr() - output.as_ptr().addr();
                rewritten.extend([&output[copied..start], callers.as_bytes()].concat());
                copied = start + raw.len();
            }
        }
        rewritten.extend(&output[copied..]);
        rewritten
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
