//! Fills values into messages, so that JSON stays JSON and a URI stays a URI.

use bstr::ByteSlice;

use super::uris::{FILE_SCHEME, Uris, encoded};
use crate::domain::text::{Bytes, json_string};

#[derive(Clone, Copy, PartialEq)]
pub enum FillTarget {
    /// The text of whole messages.
    Json,
    /// The content of one string.
    Text,
}

pub struct Filling<'a> {
    uris: &'a Uris,
    target: FillTarget,
    /// The tool writes `\/` for a slash.
    escapes_slashes: bool,
    text: Vec<u8>,
    in_string: bool,
    after_backslash: bool,
}

impl<'a> Filling<'a> {
    pub(super) fn new(uris: &'a Uris, target: FillTarget, template: &str) -> Self {
        Self {
            uris,
            target,
            escapes_slashes: template.contains(r"\/") && !template.contains(r"\\/"),
            text: Vec::new(),
            in_string: false,
            after_backslash: false,
        }
    }

    pub fn push_text(&mut self, text: &[u8]) {
        for &byte in text {
            match byte {
                b'"' if !self.after_backslash => self.in_string = !self.in_string,
                b'\n' => self.in_string = false,
                _ => {}
            }
            self.after_backslash = byte == b'\\' && !self.after_backslash;
        }
        self.text.extend(text);
    }

    pub fn push_variable(&mut self, value: &[u8]) {
        if !self.is_at_uri_path() {
            return self.push_value(value);
        }
        let path = value.to_str_lossy();
        let spelled = self.uris.as_caller_spells(&path, true);
        self.push_value(spelled.unwrap_or_else(|| encoded(&path)).as_bytes());
    }

    /// A capture is as the caller sent it, except for a folder that was decoded.
    pub fn push_capture(&mut self, value: &[u8]) {
        let text = value.to_str_lossy();
        let spelled = match text.strip_prefix(FILE_SCHEME) {
            Some(path) => self
                .uris
                .as_caller_spells(path, false)
                .map(|path| format!("{FILE_SCHEME}{path}")),
            None if self.is_at_uri_path() => self.uris.as_caller_spells(&text, false),
            None => None,
        };
        self.push_value(spelled.as_ref().map_or(value, String::as_bytes));
    }

    pub fn finish(self) -> Bytes {
        Bytes(self.text)
    }

    fn is_at_uri_path(&self) -> bool {
        self.text.ends_with(FILE_SCHEME.as_bytes()) || self.text.ends_with(br"file:\/\/")
    }

    /// Outside a string, a value is itself JSON.
    fn push_value(&mut self, value: &[u8]) {
        if self.target == FillTarget::Text || !self.in_string {
            return self.push_text(value);
        }
        let mut quoted = json_string(&value.to_str_lossy());
        if self.escapes_slashes {
            quoted = quoted.replace('/', r"\/");
        }
        self.text.extend(&quoted.as_bytes()[1..quoted.len() - 1]);
    }
}
