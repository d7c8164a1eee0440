//! Mends a document that is compared as data, and keeps each part of it that still fits.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::patcher::Patcher;
use crate::domain::pattern::compare;
use crate::domain::scenario::{Data, DataFormat};

static PART: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\{\{ (?:"\{\{"|\.[\w.]+|\.\w+ ".*?") \}\}"#).expect("the regex is valid")
});

/// A word that stands for a part of a pattern while the document is parsed.
fn token(number: usize) -> String {
    format!("clireplaypart{number}x")
}

impl Patcher<'_> {
    /// Gives `None` if the fresh pattern is no document of that format.
    pub fn data(&mut self, old: &Data, fresh: &[u8]) -> Option<Data> {
        let mut parts = Vec::new();
        let text = PART.replace_all(str::from_utf8(fresh).ok()?, |part: &Captures| {
            parts.push(part[0].to_owned());
            token(parts.len())
        });
        let mut value = match old.format {
            DataFormat::Json => serde_json::from_str(&text).ok()?,
            DataFormat::Yaml => match &mut self.yaml.documents(text.as_bytes()).ok()?[..] {
                [] => return None,
                [only] => only.take(),
                several => Value::Array(several.into()),
            },
        };
        let mut has_part_in_key = false;
        change_strings(&mut value, &mut has_part_in_key, &|text| {
            for (number, part) in (1..).zip(&parts) {
                *text = text.replace(&token(number), part);
            }
        });
        (!has_part_in_key).then(|| Data {
            format: old.format,
            value: self.value(&old.value, value),
        })
    }

    fn value(&mut self, old: &Value, fresh: Value) -> Value {
        let mut given = fresh.clone();
        change_strings(&mut given, &mut false, &|text| {
            *text = String::from_utf8_lossy(&self.filled(text.as_bytes())).into();
        });
        let fits = matches!(compare(&mut self.scope, old, &given, true), Ok(None));
        self.scope.bound.clear();
        match (old, fresh) {
            _ if fits => old.clone(),
            (Value::Object(old), Value::Object(mut fields)) => {
                for (name, field) in &mut fields {
                    if let Some(old) = old.get(name) {
                        *field = self.value(old, field.take());
                    }
                }
                Value::Object(fields)
            }
            (Value::Array(old), Value::Array(mut items)) => {
                for (old, item) in old.iter().zip(&mut items) {
                    *item = self.value(old, item.take());
                }
                Value::Array(items)
            }
            (_, fresh) => fresh,
        }
    }
}

fn change_strings(value: &mut Value, has_part_in_key: &mut bool, change: &dyn Fn(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => {
            for item in items {
                change_strings(item, has_part_in_key, change);
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                let mut changed = name.clone();
                change(&mut changed);
                *has_part_in_key |= changed != *name;
                change_strings(field, has_part_in_key, change);
            }
        }
        _ => {}
    }
}
