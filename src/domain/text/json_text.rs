//! JSON that keeps the order of its fields and the spelling of its numbers.

use std::{fmt, iter};

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

/// One valid value, with no white space between its tokens.
#[derive(Clone, Debug, Serialize)]
pub struct JsonText(Box<RawValue>);

impl JsonText {
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }

    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    /// Each string with its quotes, and each run of text between strings.
    pub fn runs(&self) -> impl Iterator<Item = &str> {
        runs(self.as_str())
    }

    /// The text of each key and string.
    pub fn strings(&self) -> impl Iterator<Item = String> {
        self.runs()
            .filter(|run| run.starts_with('"'))
            .filter_map(|run| serde_json::from_str(run).ok())
    }
}

/// The text as a JSON string, with its quotes.
pub fn json_string(text: &str) -> String {
    Value::from(text).to_string()
}

fn runs(mut text: &str) -> impl Iterator<Item = &str> {
    iter::from_fn(move || {
        let length = match text.as_bytes().first()? {
            b'"' => string_length(text.as_bytes()),
            _ => text.find('"').unwrap_or(text.len()),
        };
        let (run, rest) = text.split_at(length);
        text = rest;
        Some(run)
    })
}

fn string_length(text: &[u8]) -> usize {
    let mut at = 1;
    while let Some(byte) = text.get(at) {
        match byte {
            b'"' => return at + 1,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    text.len()
}

impl<'de> Deserialize<'de> for JsonText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        let mut compact = String::with_capacity(raw.get().len());
        for run in runs(raw.get()) {
            if run.starts_with('"') {
                compact.push_str(run);
            } else {
                compact.extend(run.split_ascii_whitespace());
            }
        }
        if compact.len() == raw.get().len() {
            return Ok(Self(raw));
        }
        RawValue::from_string(compact)
            .map(Self)
            .map_err(serde::de::Error::custom)
    }
}

impl PartialEq for JsonText {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl fmt::Display for JsonText {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.as_str())
    }
}
