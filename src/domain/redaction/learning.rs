//! Remembers the secrets that a context gives away, to find them elsewhere without it.

use std::collections::BTreeMap;
use std::io::{self, Read};

use bstr::ByteSlice;
use serde_json::Value;

use super::known::SHORTEST_ANYWHERE;
use super::redactor::{Redactor, SHORTEST_LEARNT};
use super::secret::{Secret, SecretOrigin, Shape, is_placeholder};
use super::simplified::Simplified;
use super::values::span_of;
use super::variables::is_switch;
use super::{arguments, base64_text, credential_commands, json_fields, leaves};
use crate::domain::text::Bytes;

/// Letters and digits together turn up by chance less often.
const SHORTEST_MIXED: usize = 6;

/// The texts of one call. Those that are too large, and the output of a failure, are left empty.
pub struct CallTexts<'a> {
    pub argv: &'a [Bytes],
    pub stdin: &'a [u8],
    pub stdout: &'a [u8],
}

impl Redactor {
    /// Returns whether the text has a secret that would not be found without its context.
    pub fn learn(&mut self, text: impl Read) -> io::Result<bool> {
        let mut found = BTreeMap::new();
        let mut needs_context = false;
        // The next window has all of a value that the end of this one may have cut short.
        let search = |window: &[u8], _| {
            let is_whole =
                |secret: &Secret| secret.span.end < window.len() || window.len() < Self::WINDOW;
            let with_value =
                |secret: Secret| (is_whole(&secret).then(|| secret.text_in(window)), secret);
            Vec::from_iter(self.by_context(window).into_iter().map(with_value))
        };
        self.in_windows(text, search, |secrets| {
            for (value, secret) in secrets {
                let Some(value) = value else {
                    needs_context = true;
                    continue;
                };
                needs_context |= secret.shape != Shape::Text || value.len() != secret.span.len();
                found.entry(value).or_insert(secret.origin);
            }
        })?;
        for (value, origin) in &found {
            needs_context |= !self.learn_value(value, origin);
        }
        Ok(needs_context)
    }

    /// Learns what the arguments of a call say about each other, its input and its output.
    pub fn learn_call(&mut self, call: &CallTexts) {
        if !self.detectors {
            return;
        }
        for (index, argument) in call.argv.iter().enumerate() {
            if let Some(Secret { span, origin, .. }) = arguments::find(call.argv, index) {
                self.pin(argument, leaves::within(argument, span, &origin));
            }
        }
        if arguments::reads_secret(call.argv) {
            let origin = SecretOrigin::Credential("a secret on stdin");
            self.pin(
                call.stdin,
                leaves::within(call.stdin, 0..call.stdin.len(), &origin),
            );
        }
        let printed = match Simplified::without_colours(call.stdout) {
            Some(plain) => plain.restored(credential_commands::find(call.argv, &plain.text)),
            None => credential_commands::find(call.argv, call.stdout),
        };
        self.pin(call.stdout, printed);
    }

    /// Notes the secrets of this very text, so that even those too short to learn are found in it.
    fn pin(&mut self, text: &[u8], mut secrets: Vec<Secret>) {
        secrets.retain(|secret| !is_placeholder(&text[secret.span.clone()]));
        for secret in &secrets {
            self.learn_value(&secret.text_in(text), &secret.origin);
        }
        if !secrets.is_empty() {
            self.pinned.insert(text.trim_ascii_end().into(), secrets);
        }
    }

    /// Returns whether the value is now looked for everywhere.
    fn learn_value(&mut self, value: &[u8], origin: &SecretOrigin) -> bool {
        if let Ok(nested @ (Value::Object(_) | Value::Array(_))) = serde_json::from_slice(value) {
            for string in json_fields::strings_in(&nested) {
                self.learn_value(&string, origin);
            }
            return false;
        }
        if !is_distinctive(value, origin) {
            return false;
        }
        if let Some(content) = base64_text::decoded_text(value) {
            self.learn_decoded(&content, origin);
        } else if value.ends_with(b"=")
            && let Some(key) = base64_text::decoded(value)
        {
            self.known.add_exactly(&key, origin);
        }
        for plain in unescaped(value) {
            self.known.add(&plain, origin);
            self.known.add_spelling(value, &plain, origin);
        }
        self.known.add(value, origin);
        true
    }

    fn learn_decoded(&mut self, content: &[u8], origin: &SecretOrigin) {
        let mut secrets = self.by_context(content);
        // Base64 that was found by what it holds has that as its origin, and its other text is no secret.
        if !secrets.iter().any(|inner| inner.origin == *origin) {
            let is_login =
                matches!(origin, SecretOrigin::Named(name) if name.to_lowercase().contains("auth"));
            match content.split_once_str(":").filter(|_| is_login) {
                Some((_, password)) => {
                    secrets.extend(leaves::within(content, span_of(content, password), origin))
                }
                None => secrets.extend(leaves::within(content, 0..content.len(), origin)),
            }
        }
        self.pin(content, secrets);
    }
}

fn is_distinctive(value: &[u8], origin: &SecretOrigin) -> bool {
    let is_mixed =
        value.iter().any(u8::is_ascii_digit) && value.iter().any(u8::is_ascii_alphabetic);
    let shortest = match origin {
        SecretOrigin::JsonField(_) => SHORTEST_ANYWHERE,
        _ if is_mixed => SHORTEST_MIXED,
        _ => SHORTEST_LEARNT,
    };
    value.len() >= shortest && !is_switch(value)
}

/// What a value may be once JSON's escapes, a shell's or YAML's quoting, or a URL's are undone.
/// The likeliest comes first.
fn unescaped(value: &[u8]) -> Vec<Vec<u8>> {
    let mut readings = Vec::new();
    let mut inner = value.to_vec();
    while inner.contains(&b'\\')
        && let Ok(string) = serde_json::from_slice::<String>(&[b"\"", &*inner, b"\""].concat())
    {
        inner = string.into();
        readings.insert(0, inner.clone());
    }
    readings.push(value.replace(r"'\''", "'").replace("''", "'"));
    if readings.len() == 1 && !value.contains(&b'\'') {
        readings.push(
            value
                .replace(r"\\", "\0")
                .replace(r"\", "")
                .replace("\0", r"\"),
        );
    }
    readings.push(percent_encoding::percent_decode(value).collect());
    readings.retain(|reading| reading != value && reading.len() >= SHORTEST_MIXED);
    readings
}
