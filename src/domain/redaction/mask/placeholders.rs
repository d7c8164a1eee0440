//! What stands for a secret in a recording.
//!
//! Whatever a script does to a secret, it does to the placeholder in a replay. So the placeholder
//! of an encoded secret is the encoded placeholder, and an escaped one needs no escapes.

use std::collections::HashMap;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use bstr::ByteSlice;
use serde_json::value::RawValue;

use super::redactor::Redactor;
use crate::domain::redaction::detect::base64_text::{decoded, decoded_text, encoded_like};
use crate::domain::redaction::detect::containers::{is_container, rewritten};
use crate::domain::redaction::detect::private_keys::frame_of;
use crate::domain::redaction::detect::secret::{PLACEHOLDER, Shape};
use crate::domain::redaction::detect::tokens::web_token;
use crate::domain::redaction::detect::values::span_of;

/// The first day of the year 2100, so that a script never finds the token expired.
const FAR_EXPIRY: &str = "4102444800";

/// Gives the number of a secret's value, or `None` if it has none.
type Numbering<'a> = &'a mut dyn FnMut(&[u8]) -> Option<usize>;

impl Redactor {
    /// The placeholder for the text of a secret, if each value in it has a number.
    pub fn placeholder(&self, text: &[u8], number_of: Numbering) -> Option<Vec<u8>> {
        let value = self.known.value_of(text).unwrap_or(text);
        if web_token(value, 0) == Some(0..value.len()) {
            return self.unsigned_web_token(value, number_of);
        }
        if let Some((head, tail)) = frame_of(text) {
            let body = numbered(number_of(&without_layout(value))?);
            return Some([head, body.as_bytes(), tail].concat());
        }
        if let Some(container) = decoded(value).filter(|it| is_container(it))
            && let Ok(Some(hidden)) = rewritten(&container, &mut |text| {
                self.with_placeholders(text, number_of)
            })
        {
            return Some(encoded_like(value, &hidden));
        }
        let Some(content) = decoded_text(value) else {
            return Some(numbered(number_of(&without_layout(value))?).into());
        };
        let hidden = if self.find(&content).is_empty() {
            numbered(number_of(&content)?).into()
        } else {
            self.with_placeholders(&content, number_of)?
        };
        Some(encoded_like(value, &hidden))
    }

    fn with_placeholders(&self, content: &[u8], number_of: Numbering) -> Option<Vec<u8>> {
        let mut masked = Vec::new();
        let mut copied = 0;
        for secret in self.find(content) {
            masked.extend(&content[copied..secret.span.start]);
            match secret.shape {
                Shape::Text => masked.extend(self.placeholder(&secret.text, number_of)?),
                _ => masked.extend(secret.mask(false).bytes()),
            }
            copied = secret.span.end;
        }
        masked.extend(&content[copied..]);
        Some(masked)
    }

    /// A token is of no use without its signature, and scripts read its other two parts.
    fn unsigned_web_token(&self, token: &[u8], number_of: Numbering) -> Option<Vec<u8>> {
        let signature = numbered(number_of(token)?);
        let mut parts = Vec::new();
        for part in token.split_str(".").take(2) {
            let json = decoded_text(part).unwrap_or_else(|| "{}".into());
            let mut json = self.with_placeholders(&with_far_expiry(json), number_of)?;
            // A part that needs no padding is read by `base64 -d` as it is.
            json.resize(json.len().next_multiple_of(3), b' ');
            parts.push(BASE64_URL_SAFE_NO_PAD.encode(json));
        }
        parts.push(signature);
        Some(parts.join(".").into())
    }
}

fn with_far_expiry(mut json: Vec<u8>) -> Vec<u8> {
    let claims: HashMap<String, &RawValue> = serde_json::from_slice(&json).unwrap_or_default();
    if let Some(expiry) = claims.get("exp") {
        let span = span_of(&json, expiry.get().as_bytes());
        json.splice(span, FAR_EXPIRY.bytes());
    }
    json
}

/// Its length is a multiple of four, which makes it valid base64 too.
fn numbered(number: usize) -> String {
    let width = if number < 10_000 { 4 } else { 8 };
    format!("{PLACEHOLDER}{number:0width$}")
}

/// A value of several lines is the same however it is indented.
fn without_layout(value: &[u8]) -> Vec<u8> {
    bstr::join("\n", value.lines().map(<[u8]>::trim_ascii))
}
