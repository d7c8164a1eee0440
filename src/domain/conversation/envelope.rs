//! The outer fields of JSON-RPC messages, and the places where MCP, LSP and the Agent Client
//! Protocol copy an id.

use std::borrow::Cow;
use std::collections::HashMap;
use std::slice;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

/// The keys that lead to a value from `params`.
pub type Place = &'static [&'static str];

/// Here a request names the token that reports on it will carry.
pub const TOKEN_PLACES: [Place; 3] = [
    &["_meta", "progressToken"],
    &["workDoneToken"],
    &["partialResultToken"],
];
pub const SUBSCRIPTION: Place = &["_meta", "io.modelcontextprotocol/subscriptionId"];
pub const MCP_PROGRESS: &str = "notifications/progress";
pub const MCP_CANCELLED: &str = "notifications/cancelled";

/// Ids and tokens are separate name spaces, though a client may use one number for both.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Name {
    Id,
    Token,
}

/// Where a message from the caller names the request that it cancels.
pub fn cancellation(method: &str) -> Option<(Name, Place)> {
    match method {
        MCP_CANCELLED | "$/cancel_request" => Some((Name::Id, &["requestId"])),
        "$/cancelRequest" => Some((Name::Id, &["id"])),
        "window/workDoneProgress/cancel" => Some((Name::Token, &["token"])),
        _ => None,
    }
}

/// Where a message from the tool names the caller's request that it belongs to.
pub fn reference(method: &str) -> Option<(Name, Place)> {
    match method {
        MCP_PROGRESS => Some((Name::Token, &["progressToken"])),
        "$/progress" => Some((Name::Token, &["token"])),
        "elicitation/create" => Some((Name::Id, &["requestId"])),
        "notifications/subscriptions/acknowledged" => Some((Name::Id, SUBSCRIPTION)),
        _ => None,
    }
}

/// Its values are slices of the text that it was read from.
#[derive(Deserialize)]
pub struct Envelope<'a> {
    #[serde(borrow, default, deserialize_with = "even_null")]
    pub id: Option<&'a RawValue>,
    #[serde(borrow)]
    method: Option<&'a RawValue>,
    #[serde(borrow)]
    pub params: Option<&'a RawValue>,
    #[serde(borrow)]
    pub result: Option<&'a RawValue>,
    jsonrpc: Option<IgnoredAny>,
}

impl<'a> Envelope<'a> {
    pub fn method(&self) -> Option<Cow<'a, str>> {
        let text = self.method?.get();
        match serde_json::from_str(text) {
            Ok(plain) => Some(Cow::Borrowed(plain)),
            Err(_) => Some(Cow::Owned(serde_json::from_str(text).unwrap_or_default())),
        }
    }

    pub fn param(&self, place: Place) -> Option<&'a RawValue> {
        raw_at(self.params?, place)
    }
}

pub fn raw_at(mut value: &RawValue, place: Place) -> Option<&RawValue> {
    for key in place {
        let fields: HashMap<String, &RawValue> = serde_json::from_str(value.get()).ok()?;
        value = fields.get(*key)?;
    }
    Some(value)
}

/// Keeps an `id` of `null` apart from an absent one, which serde would not.
fn even_null<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

/// One message, or those of a batch.
pub fn envelopes(text: &[u8]) -> Vec<Envelope<'_>> {
    match text.trim_ascii_start().first() {
        Some(b'{') => match serde_json::from_slice(text) {
            Ok(message) => vec![message],
            Err(_) => Vec::new(),
        },
        Some(b'[') => serde_json::from_slice(text).unwrap_or_default(),
        _ => Vec::new(),
    }
}

/// Some peers leave out the `jsonrpc` field, so a method with an id counts too.
pub fn is_rpc_message(text: &[u8]) -> bool {
    envelopes(text).iter().any(|message| {
        message.jsonrpc.is_some() || (message.method.is_some() && message.id.is_some())
    })
}

/// Printing the parsed value makes two spellings of one id equal.
pub fn key_of(raw: &RawValue) -> String {
    let text = raw.get();
    // Most ids are small numbers, which have only one spelling.
    if text.len() < 19 && text.bytes().all(|byte| byte.is_ascii_digit()) {
        return text.into();
    }
    text.parse::<Value>().unwrap_or_default().to_string()
}

pub fn messages(value: &Value) -> &[Value] {
    match value {
        Value::Array(batch) => batch,
        single => slice::from_ref(single),
    }
}

pub fn messages_mut(value: &mut Value) -> &mut [Value] {
    match value {
        Value::Array(batch) => batch,
        single => slice::from_mut(single),
    }
}

pub fn method_of(message: &Value) -> Option<&str> {
    message.get("method")?.as_str()
}

pub fn param(message: &Value, place: Place) -> Option<&Value> {
    let params = message.get("params")?;
    place.iter().try_fold(params, |value, key| value.get(key))
}

pub fn param_mut(message: &mut Value, place: Place) -> Option<&mut Value> {
    let params = message.get_mut("params")?;
    place
        .iter()
        .try_fold(params, |value, key| value.get_mut(key))
}
