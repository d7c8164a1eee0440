//! A secret that was found in a text, and what stands in its place.

use std::cmp::Reverse;
use std::fmt;
use std::ops::Range;

use bstr::ByteSlice;

use super::base64_text::decoded;
use super::values::words;

pub const PLACEHOLDER: &str = "REDACTED";
/// With a variable's name after it, this is what a replay has in the place of that secret.
pub const SECRET_PLACEHOLDER: &str = "placeholder-for-";
pub const TYPED_UNSEEN: SecretOrigin = SecretOrigin::Credential("what was typed with echo off");

#[derive(Clone, Debug, PartialEq)]
pub struct Secret {
    pub span: Range<usize>,
    pub origin: SecretOrigin,
    pub shape: Shape,
    /// What the span holds, without colour codes. A redactor fills it in as it hands the secret out.
    pub text: Vec<u8>,
}

/// What gave a secret away. It prints as the summary of a recording names it.
#[derive(Clone, Debug, PartialEq)]
pub enum SecretOrigin {
    /// The environment variable of this name.
    Variable(String),
    /// The variable of this name, which is named like a secret.
    SecretName(String),
    /// A well-known credential, in words such as "a GitHub token".
    Credential(&'static str),
    /// The field, header or flag of this name.
    Named(String),
    /// The JSON field of this name.
    JsonField(String),
    /// Nothing but its looks.
    Generated,
    /// A call whose words are about secrets printed it, or was given it.
    SecretCall,
    /// A `--redact` regex.
    Pattern,
}

impl SecretOrigin {
    /// The name of the variable that held the secret, if one did.
    pub fn variable(&self) -> Option<&str> {
        match self {
            Self::Variable(name) | Self::SecretName(name) => Some(name),
            _ => None,
        }
    }

    /// Whether the value may well be no secret.
    pub fn is_guess(&self) -> bool {
        matches!(self, Self::Generated | Self::SecretCall)
    }

    pub fn named(name: &[u8]) -> Self {
        Self::Named(String::from_utf8_lossy(name).into())
    }
}

impl fmt::Display for SecretOrigin {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Variable(name) | Self::SecretName(name) => write!(out, "${name}"),
            Self::Credential(description) => out.write_str(description),
            Self::Named(name) => write!(out, "the value of {name}"),
            Self::JsonField(name) => write!(out, "the JSON field {name}"),
            Self::Generated => out.write_str("a value that looks generated"),
            Self::SecretCall => out.write_str("a value in a call about secrets"),
            Self::Pattern => out.write_str("a --redact pattern"),
        }
    }
}

/// What the placeholder must look like for JSON to stay valid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Text,
    /// A JSON number.
    Number,
    /// A JSON value other than a string.
    BareJson,
    /// The later part of a secret that was cut in two. The first part has the whole placeholder.
    Remainder,
}

impl Secret {
    pub fn new(span: Range<usize>, origin: SecretOrigin) -> Self {
        Self {
            span,
            origin,
            shape: Shape::Text,
            text: Vec::new(),
        }
    }

    pub fn moved(mut self, offset: usize) -> Self {
        self.span = self.span.start + offset..self.span.end + offset;
        self
    }

    /// What stands in its place. `same_length` is for content whose framing counts its bytes.
    pub fn mask(&self, same_length: bool) -> String {
        if same_length {
            let length = self.span.len();
            return match self.shape {
                Shape::BareJson | Shape::Number => {
                    format!("0{}", " ".repeat(length.saturating_sub(1)))
                }
                Shape::Text | Shape::Remainder => "*".repeat(length),
            };
        }
        match self.shape {
            Shape::Number => "0".into(),
            Shape::BareJson => format!("\"{PLACEHOLDER}\""),
            Shape::Remainder => String::new(),
            Shape::Text => PLACEHOLDER.into(),
        }
    }
}

/// The secrets in order. One that begins inside another becomes part of it.
pub fn merged(mut secrets: Vec<Secret>) -> Vec<Secret> {
    secrets.sort_by_key(|secret| (secret.span.start, Reverse(secret.span.end)));
    secrets.dedup_by(|later, earlier| {
        let overlaps = later.span.start < earlier.span.end;
        if overlaps {
            earlier.span.end = earlier.span.end.max(later.span.end);
            if outranks(&later.origin, &earlier.origin) {
                earlier.origin = later.origin.clone();
            }
        }
        overlaps
    });
    secrets
}

/// A replay can be given a variable's value, and a vendor's name says more than a field's.
fn outranks(origin: &SecretOrigin, other: &SecretOrigin) -> bool {
    use SecretOrigin::{Credential, JsonField, Named, SecretName};
    (other.is_guess() && !origin.is_guess())
        || matches!(
            (origin, other),
            (SecretName(_), Credential(_) | JsonField(_) | Named(_)) | (Credential(_), Named(_))
        )
}

/// Whether a recording wrote this in the place of a secret.
pub fn is_placeholder(value: &[u8]) -> bool {
    value.contains_str(PLACEHOLDER)
        || value.contains_str(SECRET_PLACEHOLDER)
        || decoded(value).is_some_and(|content| holds_placeholder(&content))
}

/// A registry's login is base64 inside a document that is base64 itself.
pub fn holds_placeholder(document: &[u8]) -> bool {
    words(document).any(|word| is_placeholder(&document[word]))
}

/// Unlike [`holds_placeholder`], it does not take the mere word for one.
pub fn holds_numbered_or_named(text: &[u8]) -> bool {
    let is_numbered = |at: usize| {
        let rest = &text[at + PLACEHOLDER.len()..];
        matches!(rest, [b'0'..=b'9', ..] | [b'-', b'A'..=b'Z' | b'a'..=b'z', ..])
    };
    let encoded = text.split(|byte| !byte.is_ascii_alphanumeric() && !b"+/".contains(byte));
    text.find_iter(PLACEHOLDER).any(is_numbered)
        || text.contains_str(SECRET_PLACEHOLDER)
        || encoded
            .filter_map(decoded)
            .any(|content| holds_numbered_or_named(&content))
}
