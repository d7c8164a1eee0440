//! A secret that was found in a text, and what stands in its place.

use std::fmt;
use std::ops::Range;

const PLACEHOLDER: &str = "REDACTED";

#[derive(Clone, Debug, PartialEq)]
pub struct Secret {
    pub span: Range<usize>,
    pub origin: SecretOrigin,
    pub shape: Shape,
}

/// What gave a secret away. It prints as the summary of a recording names it.
#[derive(Clone, Debug, PartialEq)]
pub enum SecretOrigin {
    /// The environment variable of this name.
    Variable(String),
    /// A well-known credential, in words such as "a GitHub token".
    Credential(&'static str),
    /// The JSON field of this name.
    JsonField(String),
    /// A `--redact` regex.
    Pattern,
}

impl fmt::Display for SecretOrigin {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Variable(name) => write!(out, "${name}"),
            Self::Credential(description) => out.write_str(description),
            Self::JsonField(name) => write!(out, "the JSON field {name}"),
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
}

impl Secret {
    pub fn new(span: Range<usize>, origin: SecretOrigin) -> Self {
        Self {
            span,
            origin,
            shape: Shape::Text,
        }
    }

    /// What stands in its place. `same_length` is for content whose framing counts its bytes.
    pub fn mask(&self, same_length: bool) -> String {
        match (same_length, self.shape) {
            (true, Shape::BareJson | Shape::Number) => {
                format!("0{}", " ".repeat(self.span.len().saturating_sub(1)))
            }
            (true, Shape::Text) => "*".repeat(self.span.len()),
            (false, Shape::Number) => "0".into(),
            (false, Shape::BareJson) => format!("\"{PLACEHOLDER}\""),
            (false, Shape::Text) => PLACEHOLDER.into(),
        }
    }
}
