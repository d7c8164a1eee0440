//! Compares a JSON message with what `expect_json` asks for.

use std::fmt;

use serde_json::{Map, Number, Value};

use super::error::MatchError;
use super::fill::filled_in;
use super::scope::Scope;
use super::syntax::is_literal;
use crate::domain::text::is_identifier;

const METHOD: &str = "method";

/// The first place where two messages differ. `None` stands for a missing value.
#[derive(Debug, PartialEq)]
pub struct JsonDifference {
    pub path: JsonPath,
    pub expected: Option<String>,
    pub received: Option<String>,
}

/// A place in a message. It prints as in `.params.items[0]`, and as nothing for the whole message.
#[derive(Debug, Default, PartialEq)]
pub struct JsonPath(Vec<Segment>);

#[derive(Debug, PartialEq)]
enum Segment {
    Key(String),
    Index(usize),
}

impl JsonPath {
    /// Whether this is the method of a request.
    pub fn is_method(&self) -> bool {
        matches!(self.0.as_slice(), [Segment::Key(key)] if key == METHOD)
    }

    pub fn value_in<'a>(&self, message: &'a Value) -> Option<&'a Value> {
        self.0
            .iter()
            .try_fold(message, |value, segment| match segment {
                Segment::Key(key) => value.get(key),
                Segment::Index(index) => value.get(index),
            })
    }
}

impl fmt::Display for JsonPath {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for segment in &self.0 {
            match segment {
                Segment::Key(key) if is_identifier(key) => write!(out, ".{key}")?,
                Segment::Key(key) => write!(out, "[{key:?}]")?,
                Segment::Index(index) => write!(out, "[{index}]")?,
            }
        }
        Ok(())
    }
}

impl JsonDifference {
    /// A field that only one of two objects has.
    fn lone_field(key: &str, expected: Option<&Value>, received: Option<&Value>) -> Self {
        Self {
            path: JsonPath(vec![Segment::Key(key.into())]),
            expected: expected.map(Value::to_string),
            received: received.map(Value::to_string),
        }
    }

    fn under(mut self, segment: Segment) -> Self {
        self.path.0.insert(0, segment);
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
            return compare_items(scope, expected, received, strict);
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
        Value::String(pattern) => format!("\"{}\"", filled_in(scope, pattern.as_bytes())?.text),
        other => other.to_string(),
    };
    Ok(Some(JsonDifference {
        path: JsonPath::default(),
        expected: Some(expected),
        received: Some(received.to_string()),
    }))
}

fn same_number(a: &Number, b: &Number) -> bool {
    a == b || ((a.is_f64() || b.is_f64()) && a.as_f64() == b.as_f64())
}

fn compare_items(
    scope: &mut Scope,
    expected: &[Value],
    received: &[Value],
    strict: bool,
) -> Result<Option<JsonDifference>, MatchError> {
    for (index, (expected, received)) in expected.iter().zip(received).enumerate() {
        if let Some(difference) = compare(scope, expected, received, strict)? {
            return Ok(Some(difference.under(Segment::Index(index))));
        }
    }
    Ok(None)
}

fn compare_fields(
    scope: &mut Scope,
    expected: &Map<String, Value>,
    received: &Map<String, Value>,
    strict: bool,
) -> Result<Option<JsonDifference>, MatchError> {
    let mut extra: Vec<&String> = received
        .keys()
        .filter(|key| !expected.contains_key(*key))
        .collect();
    // The method says most about a wrong request, so it is compared first.
    let method = expected.get_key_value(METHOD);
    let others = expected.iter().filter(|(key, _)| *key != METHOD);
    for (key, wanted) in method.into_iter().chain(others) {
        let mut found = received.get(key);
        if found.is_none()
            && let Some(matching) = take_matching_key(scope, key, &mut extra)?
        {
            found = received.get(matching);
        }
        let Some(found) = found else {
            return Ok(Some(JsonDifference::lone_field(key, Some(wanted), None)));
        };
        if let Some(difference) = compare(scope, wanted, found, strict)? {
            return Ok(Some(difference.under(Segment::Key(key.clone()))));
        }
    }
    if strict && let Some(&key) = extra.first() {
        let difference = JsonDifference::lone_field(key, None, received.get(key));
        return Ok(Some(difference));
    }
    Ok(None)
}

/// Removes the first key that fits the pattern, so that no field answers for two.
fn take_matching_key<'a>(
    scope: &mut Scope,
    pattern: &str,
    keys: &mut Vec<&'a String>,
) -> Result<Option<&'a String>, MatchError> {
    for (index, key) in keys.iter().enumerate() {
        if scope.matches(pattern.as_bytes(), key.as_bytes())? {
            return Ok(Some(keys.remove(index)));
        }
    }
    Ok(None)
}

/// Every key and string of an expected message.
pub fn patterns_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(patterns_in).collect(),
        Value::Object(fields) => {
            let mut patterns = Vec::new();
            for (key, value) in fields {
                patterns.push(key.as_str());
                patterns.extend(patterns_in(value));
            }
            patterns
        }
        _ => Vec::new(),
    }
}
