//! Rewrites what a tool printed or wrote as a template, and notes the values that the tool made up.

use super::generalise::Generaliser;
use super::splice::{masked, spliced};
use crate::domain::recording::observed::value::{Kind, Varying};
use crate::domain::redaction::Secret;
use crate::domain::text::Bytes;

/// Output in the two forms that a response may need.
pub struct Output {
    pub plain: Bytes,
    pub template: Bytes,
    pub has_values: bool,
}

impl Output {
    pub fn into_text(self, is_template: bool) -> Bytes {
        if is_template {
            self.template
        } else {
            self.plain
        }
    }
}

impl Generaliser<'_> {
    /// `same_length` masks secrets in place, for content whose framing counts its bytes.
    pub fn output(&mut self, text: &[u8], secrets: &[Secret], same_length: bool) -> Output {
        self.note_constants(text, secrets);
        self.constant_paths.note_printed(text);
        self.note_redacted(secrets);
        let placeholders = self.secret_ids.placeholders(secrets, same_length);
        let plain = masked(text, &placeholders);
        // Only UTF-8 can be a template.
        let is_text = plain.text().is_some();
        let mut fills = Vec::new();
        if is_text && !same_length {
            fills = self.references(text, secrets);
        }
        let has_values = !fills.is_empty();
        fills.extend(placeholders);
        fills.sort_by_key(|fill| fill.span.start);
        let template = if is_text {
            spliced(text, &fills)
        } else {
            plain.clone()
        };
        Output {
            plain,
            template,
            has_values,
        }
    }

    /// A replay's `date` gives the same answer, so the times in it are constants.
    pub fn note_date(&mut self, answer: &[u8]) {
        for Varying { span, .. } in self.values(answer, &[]) {
            self.constants.insert(answer[span].into());
        }
    }

    fn note_constants(&mut self, output: &[u8], secrets: &[Secret]) {
        for Varying { span, kind } in self.values(output, secrets) {
            let value = &*self.spelling.unescaped(&output[span]);
            let is_made_up = match kind {
                Kind::Place(_) | Kind::Above | Kind::Learned(_) | Kind::Untied(_) => false,
                Kind::Identity(variable) => !self.used_places.contains(variable),
                // The script's own clock may well show the same second as some line of a log.
                Kind::Timestamp { precise: false } => value == output.trim_ascii(),
                _ => true,
            };
            let is_from_script =
                self.captures.id_of(value).is_some() || self.handed_over.contains(value);
            if is_made_up && !is_from_script {
                self.constants.insert(value.into());
                // A script may change the case of an id before it passes it back.
                if kind == Kind::Uuid {
                    self.constants
                        .extend([value.to_ascii_lowercase(), value.to_ascii_uppercase()]);
                }
            }
        }
    }
}
