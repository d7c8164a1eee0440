//! The values of a JSON field, found in raw text so that every other byte stays as it is.

use std::ops::Range;

use bstr::ByteSlice;
use serde_json::Value;
use serde_json::value::RawValue;

use super::leaves;
use super::secret::{Secret, SecretOrigin, Shape};

const QUOTE: &[u8] = b"\"";
/// Tools often put JSON inside a JSON string, where its quotes are escaped.
const NESTED_QUOTE: &[u8] = b"\\\"";

pub fn find(text: &[u8], field: &str) -> Vec<Secret> {
    let mut secrets = Vec::new();
    for at in text.find_iter(field) {
        if text[..at].ends_with(QUOTE)
            && let Some((span, shape)) = value_after_name(text, at + field.len())
            && !span.is_empty()
        {
            let origin = SecretOrigin::JsonField(field.into());
            if shape == Shape::Text {
                secrets.extend(leaves::within(text, span, &origin));
            } else {
                secrets.push(Secret {
                    shape,
                    ..Secret::new(span, origin)
                });
            }
        }
    }
    secrets
}

fn value_after_name(text: &[u8], name_end: usize) -> Option<(Range<usize>, Shape)> {
    let rest = &text[name_end..];
    let is_nested = rest.starts_with(NESTED_QUOTE);
    let rest = rest.strip_prefix(if is_nested { NESTED_QUOTE } else { QUOTE })?;
    let rest = rest.trim_ascii_start().strip_prefix(b":")?;
    let value = rest.trim_ascii_start();
    let (span, shape) = if is_nested {
        (nested_value(value)?, Shape::Text)
    } else {
        plain_value(value)?
    };
    let start = text.len() - value.len();
    Some((start + span.start..start + span.end, shape))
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
    let mut values = serde_json::Deserializer::from_slice(text).into_iter::<&RawValue>();
    let value = values.next()?.ok()?.get();
    match value.as_bytes() {
        b"null" => None,
        [b'"', ..] => Some((1..value.len() - 1, Shape::Text)),
        _ => Some((0..value.len(), Shape::BareJson)),
    }
}

/// Only a string or a number is found in nested JSON.
fn nested_value(text: &[u8]) -> Option<Range<usize>> {
    let Some(inside) = text.strip_prefix(NESTED_QUOTE) else {
        let is_numeric = |byte: &&u8| byte.is_ascii_digit() || b"-.".contains(byte);
        return Some(0..text.iter().take_while(is_numeric).count());
    };
    let length = inside
        .find_iter(NESTED_QUOTE)
        .find(|&end| !inside[..end].ends_with(b"\\\\"))?;
    Some(NESTED_QUOTE.len()..NESTED_QUOTE.len() + length)
}
