//! Compares a JSON message with what `expect_json` asks for.

use serde_json::{Map, Number, Value};

use super::error::MatchError;
use super::fill::filled_in;
use super::scope::Scope;
use super::syntax::is_literal;
use crate::domain::text::is_identifier;

/// The first place where two messages differ. `None` stands for a missing value.
#[derive(Debug, PartialEq)]
pub struct JsonDifference {
    /// As in `.params.items[0]`; empty for the whole message.
    pub path: String,
    pub expected: Option<String>,
    pub received: Option<String>,
}

impl JsonDifference {
    fn under(mut self, key: &str) -> Self {
        self.path.insert_str(
            0,
            &if is_identifier(key) {
                format!(".{key}")
            } else {
                format!("[{key:?}]")
            },
        );
        self
    }
}

/// Objects may have more fields than expected, unless `strict`. Arrays must have the same length.
pub fn compare(
    scope: &mut Scope,
    expected: &Value,
    received: &Value,
    strict: bool,
) -> Result<Option<JsonDifference>, MatchError> {
    let same = match (expected, received) {
        (Value::Object(expected), Value::Object(received)) => {
            return compare_fields(scope, expected, received, strict);
        }
        (Value::Array(expected), Value::Array(received)) if expected.len() == received.len() => {
            for (index, (expected, received)) in expected.iter().zip(received).enumerate() {
                if let Some(mut difference) = compare(scope, expected, received, strict)? {
                    difference.path.insert_str(0, &format!("[{index}]"));
                    return Ok(Some(difference));
                }
            }
            true
        }
        (Value::String(pattern), Value::String(text)) => {
            scope.matches(pattern.as_bytes(), text.as_bytes())?
        }
        // A pattern sees any other value as its JSON text, but the string "1" is not the number 1.
        (Value::String(pattern), other) => {
            !is_literal(pattern.as_bytes(), scope.variables.meta)
                && scope.matches(pattern.as_bytes(), other.to_string().as_bytes())?
        }
        (Value::Number(expected), Value::Number(received)) => same_number(expected, received),
        _ => expected == received,
    };
    if same {
        return Ok(None);
    }
    let expected = match expected {
        Value::String(pattern) => format!("\"{}\"", filled_in(scope, pattern.as_bytes())?.0),
        other => other.to_string(),
    };
    Ok(Some(JsonDifference {
        path: String::new(),
        expected: Some(expected),
        received: Some(received.to_string()),
    }))
}

fn same_number(a: &Number, b: &Number) -> bool {
    a == b || ((a.is_f64() || b.is_f64()) && a.as_f64() == b.as_f64())
}

fn compare_fields(
    scope: &mut Scope,
    expected: &Map<String, Value>,
    received: &Map<String, Value>,
    strict: bool,
) -> Result<Option<JsonDifference>, MatchError> {
    let only = |key: &str, expected: Option<&Value>, received: Option<&Value>| {
        let (expected, received) = (
            expected.map(Value::to_string),
            received.map(Value::to_string),
        );
        Ok(Some(
            JsonDifference {
                path: String::new(),
                expected,
                received,
            }
            .under(key),
        ))
    };
    let mut extra: Vec<&String> = received
        .keys()
        .filter(|key| !expected.contains_key(*key))
        .collect();
    // The method says most about a wrong request, so it is compared first.
    let method = expected.get_key_value("method").into_iter();
    for (key, wanted) in method.chain(expected.iter().filter(|(key, _)| *key != "method")) {
        let mut found = received.get(key);
        for index in 0..if found.is_none() { extra.len() } else { 0 } {
            if scope.matches(key.as_bytes(), extra[index].as_bytes())? {
                found = received.get(extra.remove(index));
                break;
            }
        }
        let Some(found) = found else {
            return only(key, Some(wanted), None);
        };
        if let Some(difference) = compare(scope, wanted, found, strict)? {
            return Ok(Some(difference.under(key)));
        }
    }
    match extra.first() {
        Some(key) if strict => only(key, None, received.get(*key)),
        _ => Ok(None),
    }
}

/// Every key and string of an expected message.
pub fn patterns_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(patterns_in).collect(),
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(key, value)| [vec![&**key], patterns_in(value)].concat())
            .collect(),
        _ => Vec::new(),
    }
}
