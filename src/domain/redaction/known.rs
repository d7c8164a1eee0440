//! Values that are known to be secret, and so are found without any context.

use std::collections::BTreeMap;
use std::ops::Range;

use bstr::ByteSlice;

use super::encodings::{self, Form};
use super::secret::{Secret, SecretOrigin, Shape};
use crate::domain::text::stands_apart;

/// A shorter value turns up by chance, so it is a secret only as a whole word.
pub const SHORTEST_ANYWHERE: usize = 4;
/// Digits turn up by chance more often than letters do.
const SHORTEST_NUMBER_ANYWHERE: usize = 8;

/// Every form of every known value, with its origin.
#[derive(Clone, Default)]
pub struct KnownValues(BTreeMap<Form, SecretOrigin>);

impl KnownValues {
    pub fn add(&mut self, value: &[u8], origin: &SecretOrigin) {
        for form in encodings::forms(value) {
            self.0.entry(form).or_insert_with(|| origin.clone());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn longest_form(&self) -> usize {
        let lengths = self.0.keys().map(|form| form.bytes.len());
        lengths.max().unwrap_or(0)
    }

    /// The secrets are in no order, and may overlap.
    pub fn find(&self, text: &[u8]) -> Vec<Secret> {
        let mut secrets = Vec::new();
        if self.is_empty() {
            return secrets;
        }
        for (form, origin) in &self.0 {
            for start in text.find_iter(&form.bytes) {
                let span = start..start + form.bytes.len();
                if let Some(shape) = shape_of(text, &span) {
                    secrets.push(Secret {
                        span: form.widened(text, span),
                        origin: origin.clone(),
                        shape,
                    });
                }
            }
        }
        for block in encodings::wrapped_base64(text) {
            if let Some(origin) = self.origin_in_base64(&block.joined) {
                secrets.push(Secret::new(block.span, origin.clone()));
            }
        }
        secrets
    }

    fn origin_in_base64(&self, text: &[u8]) -> Option<&SecretOrigin> {
        for (form, origin) in &self.0 {
            if form.inside_base64 && text.contains_str(&form.bytes) {
                return Some(origin);
            }
        }
        None
    }
}

/// How to mask a known value at this place, or `None` if it is there by chance.
fn shape_of(text: &[u8], span: &Range<usize>) -> Option<Shape> {
    let is_number = text[span.clone()].iter().all(u8::is_ascii_digit);
    let shortest = if is_number {
        SHORTEST_NUMBER_ANYWHERE
    } else {
        SHORTEST_ANYWHERE
    };
    if span.len() < shortest && !stands_apart(text, span, u8::is_ascii_alphanumeric) {
        return None;
    }
    if is_number && text[..span.start].trim_ascii_end().ends_with(b"\":") {
        Some(Shape::Number)
    } else {
        Some(Shape::Text)
    }
}
