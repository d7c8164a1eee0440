//! A secret that was found in a text, and what stands in its place.

use std::ops::Range;

const PLACEHOLDER: &str = "REDACTED";

#[derive(Clone, Debug, PartialEq)]
pub struct Secret {
    pub span: Range<usize>,
    /// What gave it away, for the summary.
    pub kind: String,
    pub shape: Shape,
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
    pub fn new(span: Range<usize>, kind: impl Into<String>) -> Self {
        Self {
            span,
            kind: kind.into(),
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
