//! What stands for a secret in a recording.
//!
//! Whatever a script does to a secret, it does to the placeholder in a replay. So the placeholder
//! of an encoded secret is the encoded placeholder, and an escaped one needs no escapes.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use bstr::ByteSlice;

use super::base64_text::{decoded_text, encoded_like};
use super::redactor::Redactor;
use super::secret::{PLACEHOLDER, Shape};
use super::tokens::web_token;

/// The first day of the year 2100, so that a script never finds the token expired.
const FAR_EXPIRY: u64 = 4_102_444_800;

/// Gives the number of a secret's value, or `None` if it has none.
type Numbering<'a> = &'a mut dyn FnMut(&[u8]) -> Option<usize>;

impl Redactor {
    /// The placeholder for the text of a secret, if each value in it has a number.
    pub fn placeholder(&self, text: &[u8], number_of: Numbering) -> Option<Vec<u8>> {
        let value = self.known.value_of(text).unwrap_or(text);
        if web_token(value, 0) == Some(0..value.len()) {
            return Some(numbered_web_token(number_of(value)?).into());
        }
        let Some(content) = decoded_text(value) else {
            return Some(numbered(number_of(&without_layout(value))?).into());
        };
        let secrets = self.find(&content);
        if secrets.is_empty() {
            return Some(encoded_like(
                value,
                numbered(number_of(&content)?).as_bytes(),
            ));
        }
        let mut masked = Vec::new();
        let mut copied = 0;
        for secret in secrets {
            masked.extend(&content[copied..secret.span.start]);
            match secret.shape {
                Shape::Text => masked.extend(self.placeholder(&secret.text, number_of)?),
                _ => masked.extend(secret.mask(false).bytes()),
            }
            copied = secret.span.end;
        }
        masked.extend(&content[copied..]);
        Some(encoded_like(value, &masked))
    }
}

/// Its length is a multiple of four, which makes it valid base64 too.
fn numbered(number: usize) -> String {
    let width = if number < 10_000 { 4 } else { 8 };
    format!("{PLACEHOLDER}{number:0width$}")
}

fn numbered_web_token(number: usize) -> String {
    let name = numbered(number);
    let mut claims = format!(r#"{{"sub":"{name}","exp":{FAR_EXPIRY}}}"#);
    // Claims that need no padding are read by `base64 -d` as they are.
    claims += &" ".repeat(claims.len().next_multiple_of(3) - claims.len());
    let header = BASE64_URL_SAFE_NO_PAD.encode(r#"{"alg":"HS256","typ":"JWT"}"#);
    format!("{header}.{}.{name}", BASE64_URL_SAFE_NO_PAD.encode(claims))
}

/// A value of several lines is the same however it is indented.
fn without_layout(value: &[u8]) -> Vec<u8> {
    bstr::join("\n", value.lines().map(<[u8]>::trim_ascii))
}
