//! Turns a JSON message that a tool received into the value of an `expect_json`.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use serde_json::Value;
use serde_json::value::RawValue;

use super::generalise::{Generaliser, clipped};
use crate::domain::redaction::{Redactor, Secret};

pub struct Message<'a, 'g> {
    pub line: &'a [u8],
    /// As found in the raw line, where a field's name can give a secret away.
    pub secrets: &'a [Secret],
    pub redactor: &'a Redactor,
    pub generaliser: &'a mut Generaliser<'g>,
}

impl Message<'_, '_> {
    /// `None` unless the line is JSON.
    pub fn expectation(&mut self) -> Option<Value> {
        // Parsing it whole first bounds the depth of the recursion below.
        serde_json::from_slice::<Value>(self.line).ok()?;
        self.value(serde_json::from_slice(self.line).ok()?, true)
    }

    fn pattern(&mut self, text: &str) -> String {
        self.generaliser
            .pattern(text.as_bytes(), &self.redactor.find(text.as_bytes()))
            .to_str_lossy()
            .into_owned()
    }

    fn value(&mut self, raw: &RawValue, is_envelope: bool) -> Option<Value> {
        let text = raw.get();
        let start = text.as_ptr().addr() - self.line.as_ptr().addr();
        let secrets = clipped(self.secrets, start..start + text.len());
        let is_container = text.starts_with(['{', '[']);
        let unescaped: Option<String> = serde_json::from_str(text).ok();
        let found_again = || {
            unescaped
                .as_ref()
                .map_or(0, |text| self.redactor.find(text.as_bytes()).len())
        };
        if secrets
            .first()
            .is_some_and(|secret| secret.span.len() == text.len())
            || (!is_container && secrets.len() > found_again())
        {
            self.generaliser
                .redacted
                .extend(secrets.into_iter().map(|secret| secret.origin.to_string()));
            return Some("{{ .any }}".into());
        }
        Some(match (text.as_bytes()[0], unescaped) {
            (_, Some(string)) => self.pattern(&string).into(),
            (b'[', _) => {
                let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
                items
                    .into_iter()
                    .map(|item| self.value(item, is_envelope))
                    .collect::<Option<_>>()?
            }
            (b'{', _) => {
                let fields: BTreeMap<String, &RawValue> = serde_json::from_str(text).ok()?;
                let is_request = is_envelope && fields.contains_key("method");
                let fields = fields.into_iter().map(|(key, raw)| match &*key {
                    // A reply in the script finds its request by this very value.
                    "id" if is_request && secrets.is_empty() => {
                        Some((key, raw.get().parse().ok()?))
                    }
                    _ => Some((self.pattern(&key), self.value(raw, false)?)),
                });
                Value::Object(fields.collect::<Option<_>>()?)
            }
            _ => match self.pattern(text) {
                pattern if pattern == text => text.parse().ok()?,
                pattern => pattern.into(),
            },
        })
    }
}
