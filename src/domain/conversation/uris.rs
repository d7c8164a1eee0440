//! Folders in `file://` URIs, which each program percent-encodes in its own way.

use std::collections::BTreeMap;
use std::mem;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode, utf8_percent_encode};
use serde_json::Value;

pub const FILE_SCHEME: &str = "file://";

/// The characters that the path of a URI may not hold.
const ENCODED: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// How the caller has spelled each folder. It may compare URIs as text, so replies spell alike.
#[derive(Default)]
pub struct Uris(BTreeMap<String, String>);

impl Uris {
    /// Decodes these folders where a URI begins with one. The longest folder comes first.
    pub fn decode(&mut self, value: &mut Value, folders: &[String]) {
        match value {
            Value::String(text) => self.decode_text(text, folders),
            Value::Array(items) => items.iter_mut().for_each(|item| self.decode(item, folders)),
            Value::Object(fields) => {
                for (mut key, mut field) in mem::take(fields) {
                    self.decode_text(&mut key, folders);
                    self.decode(&mut field, folders);
                    fields.insert(key, field);
                }
            }
            _ => {}
        }
    }

    fn decode_text(&mut self, text: &mut String, folders: &[String]) {
        if !text.contains(FILE_SCHEME) {
            return;
        }
        let mut parts = Vec::from_iter(text.split(FILE_SCHEME).map(String::from));
        for path in &mut parts[1..] {
            let found = folders
                .iter()
                .find_map(|folder| Some((folder, spelled_length(path, folder)?)));
            if let Some((folder, length)) = found {
                self.0.insert(folder.clone(), path[..length].into());
                path.replace_range(..length, folder);
            }
        }
        *text = parts.join(FILE_SCHEME);
    }

    /// The path as the caller would spell it, if it has named a folder that the path lies in.
    pub fn as_caller_spells(&self, path: &str, encodes_rest: bool) -> Option<String> {
        self.0.iter().rev().find_map(|(folder, spelling)| {
            let rest = path.strip_prefix(folder)?;
            if encodes_rest && !rest.is_empty() {
                return Some(format!("{spelling}{}", encoded(rest)));
            }
            Some(format!("{spelling}{rest}"))
        })
    }
}

pub fn encoded(path: &str) -> String {
    utf8_percent_encode(path, ENCODED).to_string()
}

/// The length of the folder at the start of the path, where any byte but a slash may be encoded.
fn spelled_length(path: &str, folder: &str) -> Option<usize> {
    if path.starts_with(folder) {
        return Some(folder.len());
    }
    let path = path.as_bytes();
    let mut at = 0;
    for byte in folder.bytes() {
        let is_encoded = path
            .get(at..at + 3)
            .is_some_and(|escape| byte != b'/' && percent_decode(escape).eq([byte]));
        if is_encoded {
            at += 3;
        } else if path.get(at) == Some(&byte) {
            at += 1;
        } else {
            return None;
        }
    }
    Some(at)
}
