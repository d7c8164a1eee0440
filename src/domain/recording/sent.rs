//! Chooses the event for a message that a tool wrote.

use bstr::ByteSlice;
use serde_json::Value;

use super::framing::Framing;
use super::output::Output;
use crate::domain::scenario::Event;
use crate::domain::text::{JsonText, json_string};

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
