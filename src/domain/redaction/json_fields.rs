//! The values of a JSON field, found in raw text so that every other byte stays as it is.

use std::ops::Range;

use bstr::ByteSlice;
use serde_json::Value;
use serde_json::value::RawValue;

use super::secret::{Secret, SecretOrigin, Shape};

pub fn find(text: &[u8], field: &str) -> Vec<Secret> {
    let mut secrets = Vec::new();
    for at in text
        .find_iter(field)
        .filter(|&at| text[..at].ends_with(b"\""))
    {
        let after = &text[at + field.len()..];
        // Tools often put JSON inside a JSON string, where its quotes are escaped.
        let nested = after.starts_with(b"\\\"");
        let value = after.strip_prefix(if nested { b"\\\"" as &[u8] } else { b"\"" });
        let Some(value) = value.and_then(|rest| rest.trim_ascii_start().strip_prefix(b":")) else {
            continue;
        };
        let value = value.trim_ascii_start();
        let start = text.len() - value.len();
        if let Some((span, shape)) = if nested {
            nested_value(value)
        } else {
            plain_value(value)
        } {
            let span = start + span.start..start + span.end;
            secrets.extend((!span.is_empty()).then(|| Secret {
                span,
                origin: SecretOrigin::JsonField(field.into()),
                shape,
            }));
        }
    }
    secrets
}

pub fn strings_in(value: &Value) -> Vec<Vec<u8>> {
    match value {
        Value::String(text) => vec![text.clone().into()],
        Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        Value::Object(fields) => fields.values().flat_map(strings_in).collect(),
        _ => Vec::new(),
    }
}

fn plain_value(text: &[u8]) -> Option<(Range<usize>, Shape)> {
    let value = serde_json::Deserializer::from_slice(text)
        .into_iter::<&RawValue>()
        .next()?
        .ok()?
        .get();
    match value.as_bytes() {
        b"null" => None,
        [b'"', ..] => Some((1..value.len() - 1, Shape::Text)),
        _ => Some((0..value.len(), Shape::BareJson)),
    }
}

fn nested_value(text: &[u8]) -> Option<(Range<usize>, Shape)> {
    let Some(inside) = text.strip_prefix(b"\\\"") else {
        return Some((
            0..text
                .iter()
                .take_while(|byte| byte.is_ascii_digit() || b"-.".contains(byte))
                .count(),
            Shape::Text,
        ));
    };
    let end = inside
        .find_iter("\\\"")
        .find(|&end| !inside[..end].ends_with(b"\\\\"))?;
    Some((2..2 + end, Shape::Text))
}
