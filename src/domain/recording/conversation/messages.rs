//! Turns the messages that a tool received and wrote into events.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::framing::Framing;
use crate::domain::conversation::envelope::{TOKEN_PLACES, cancellation, envelopes};
use crate::domain::conversation::{paths_below, paths_below_item};
use crate::domain::recording::values::generalise::Generaliser;
use crate::domain::recording::values::output::Output;
use crate::domain::recording::values::splice::clipped;
use crate::domain::redaction::{Redactor, Secret};
use crate::domain::scenario::Event;
use crate::domain::text::{JsonText, json_string};

pub struct Message<'a, 'g> {
    pub line: &'a [u8],
    /// They were found in the raw line, where a field's name can give a secret away.
    pub secrets: &'a [Secret],
    /// The paths of the fields that are left out.
    pub ignored: &'a [&'a str],
    /// As [`identifiers`] gives them.
    pub kept: Vec<usize>,
    pub redactor: &'a Redactor,
    pub generaliser: &'a mut Generaliser<'g>,
}

/// The addresses of the ids and tokens in a line. Output finds its request by their very values.
pub fn identifiers(line: &[u8]) -> Vec<usize> {
    let mut found = Vec::new();
    for message in envelopes(line) {
        let Some(method) = message.method() else {
            continue;
        };
        found.extend(message.id);
        found.extend(TOKEN_PLACES.iter().filter_map(|at| message.param(at)));
        found.extend(cancellation(&method).and_then(|(_, at)| message.param(at)));
    }
    found.retain(|raw| !raw.get().starts_with(['{', '[']));
    found.iter().map(|raw| raw.get().as_ptr().addr()).collect()
}

impl Message<'_, '_> {
    /// Gives `None` unless the line is JSON.
    pub fn expectation(&mut self) -> Option<Value> {
        // Parsing it whole first bounds the depth of the recursion below.
        serde_json::from_slice::<Value>(self.line).ok()?;
        self.value(serde_json::from_slice(self.line).ok()?, self.ignored)
    }

    fn pattern(&mut self, text: &str) -> String {
        let secrets = self.redactor.find(text.as_bytes());
        let pattern = self.generaliser.pattern(text.as_bytes(), &secrets);
        pattern.to_str_lossy().into_owned()
    }

    fn value(&mut self, raw: &RawValue, ignored: &[&str]) -> Option<Value> {
        let text = raw.get();
        let start = text.as_ptr().addr() - self.line.as_ptr().addr();
        let secrets = clipped(self.secrets, start..start + text.len());
        if secrets.is_empty() && self.kept.contains(&text.as_ptr().addr()) {
            return text.parse().ok();
        }
        // Without escapes, the places of the secrets in a string are those in the line.
        let is_plain_string = text.starts_with('"') && !text.contains('\\');
        if is_plain_string && !secrets.is_empty() {
            let inside = start + 1..start + text.len() - 1;
            let secrets = clipped(self.secrets, inside.clone());
            let pattern = self.generaliser.pattern(&self.line[inside], &secrets);
            return Some(pattern.to_str_lossy().into());
        }
        if self.must_hide_whole(text, &secrets) {
            self.generaliser.note_redacted(&secrets);
            return Some(self.generaliser.secret_ids.unrelated().into());
        }
        if text.starts_with('[') {
            self.array(text, ignored)
        } else if text.starts_with('{') {
            self.object(text, ignored)
        } else {
            self.scalar(text)
        }
    }

    /// Whether the value is all secret, or holds one that would not be found without its context.
    fn must_hide_whole(&self, text: &str, secrets: &[Secret]) -> bool {
        let Some(first) = secrets.first() else {
            return false;
        };
        if first.span.len() == text.len() {
            return true;
        }
        if text.starts_with(['{', '[']) {
            return false;
        }
        match serde_json::from_str::<String>(text) {
            Ok(string) => self.redactor.find(string.as_bytes()).len() < secrets.len(),
            Err(_) => true,
        }
    }

    fn array(&mut self, text: &str, ignored: &[&str]) -> Option<Value> {
        let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
        let mut array = Vec::new();
        for (index, item) in items.into_iter().enumerate() {
            array.push(self.value(item, &paths_below_item(ignored, index))?);
        }
        Some(Value::Array(array))
    }

    fn object(&mut self, text: &str, ignored: &[&str]) -> Option<Value> {
        let fields: BTreeMap<String, &RawValue> = serde_json::from_str(text).ok()?;
        let mut object = Map::new();
        for (key, raw) in fields {
            let is_kept = self.kept.contains(&raw.get().as_ptr().addr());
            if let Some(below) = paths_below(ignored, &key).or(is_kept.then(Vec::new)) {
                object.insert(self.pattern(&key), self.value(raw, &below)?);
            }
        }
        Some(Value::Object(object))
    }

    fn scalar(&mut self, text: &str) -> Option<Value> {
        if let Ok(string) = serde_json::from_str::<String>(text) {
            return Some(self.pattern(&string).into());
        }
        // A number that varies can only be written as a pattern, which is a string.
        let pattern = self.pattern(text);
        if pattern == text {
            text.parse().ok()
        } else {
            Some(pattern.into())
        }
    }
}

/// YAML's limit on nesting must also leave room for the step around a message.
const DEEPEST: usize = 32;

/// It is a `send_json` wherever that writes the very same bytes.
pub fn stdout_event(piece: Output, framing: Framing) -> Event {
    match readable(&piece, framing) {
        Some(message) => Event::SendJson(message),
        None => Event::Stdout(piece.template),
    }
}

fn readable(piece: &Output, framing: Framing) -> Option<JsonText> {
    let (plain, template) = match framing {
        Framing::JsonRpc => (
            piece.plain.strip_suffix(b"\n")?,
            piece.template.strip_suffix(b"\n")?,
        ),
        Framing::Lsp => {
            let (header, plain) = piece.plain.split_once_str("\r\n\r\n")?;
            let length: usize = header
                .strip_prefix(b"Content-Length: ")?
                .to_str()
                .ok()?
                .parse()
                .ok()?;
            if header != format!("Content-Length: {length}").as_bytes() {
                return None;
            }
            (plain, &piece.template[header.len() + 4..])
        }
        Framing::Lines | Framing::Bytes => return None,
    };
    if !is_canonical(plain.to_str().ok()?) {
        return None;
    }
    // The actions that stand for braces are now inside strings.
    let template = template
        .replace(r#"{{ "{{" }}"#, r#"{{ \"{{\" }}"#)
        .replace(r#"{{ "{" }}"#, r#"{{ \"{\" }}"#);
    JsonText::parse(template.to_str().ok()?).ok()
}

/// Whether this is an object or an array with no white space, needless escape or repeated key.
fn is_canonical(text: &str) -> bool {
    let (Ok(value), Ok(compact)) = (text.parse::<Value>(), JsonText::parse(text)) else {
        return false;
    };
    let is_plain = |run: &str| match serde_json::from_str::<String>(run) {
        Ok(string) => json_string(&string) == run,
        Err(_) => true,
    };
    let colons = |text: &JsonText| -> usize {
        let between = text.runs().filter(|run| !run.starts_with('"'));
        between.map(|run| run.matches(':').count()).sum()
    };
    (1..=DEEPEST).contains(&depth(&value))
        && compact.as_str() == text
        && compact.runs().all(is_plain)
        && colons(&compact) == field_count(&value)
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn field_count(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(field_count).sum(),
        Value::Object(fields) => fields.len() + fields.values().map(field_count).sum::<usize>(),
        _ => 0,
    }
}
