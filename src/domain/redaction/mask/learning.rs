//! Remembers the secrets that a context gives away, to find them elsewhere without it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};

use bstr::ByteSlice;
use serde_json::Value;

use super::known::SHORTEST_ANYWHERE;
use super::redactor::{LARGEST_CREDENTIAL, Redactor};
use crate::domain::redaction::detect::secret::{Secret, SecretOrigin, Shape, is_placeholder};
use crate::domain::redaction::detect::simplified::Simplified;
use crate::domain::redaction::detect::values::{is_wordy, span_of};
use crate::domain::redaction::detect::variables::{SHORTEST_MIXED, is_long_enough, is_switch};
use crate::domain::redaction::detect::{
    arguments, base64_text, containers, credential_commands, generated, json_fields, leaves,
};
use crate::domain::text::{Bytes, is_binary};

/// Beyond this, a generated value is found only by its looks, which keeps the search quick.
const MOST_GUESSED_FORMS: usize = 50_000;
const MOST_SHORT_VALUES: usize = 100;

/// The texts of one call. Those that are too large, and the output of a failure, are left empty.
pub struct CallTexts<'a> {
    pub argv: &'a [Bytes],
    pub stdin: &'a [u8],
    pub stdout: &'a [u8],
}

impl Redactor {
    /// Returns whether the text has a secret that would not be found without its context.
    pub fn learn(&mut self, mut content: impl Read) -> io::Result<bool> {
        let (head, is_container) = containers::read_if_container(&mut content)?;
        if !is_container {
            return self.learn_text(head.chain(content));
        }
        // Whoever stores the container meets the same error.
        let _ = containers::each_text(&head, &mut |text| {
            if !is_binary(text) {
                let _ = self.learn_text(text);
            }
        });
        Ok(true)
    }

    /// Notes the ids, page tokens and the like of a text, which then stay wherever else they are.
    pub fn learn_public(&mut self, text: &[u8]) {
        if self.detectors && !is_binary(text) {
            let public = generated::find(text).into_iter().filter(|it| it.is_public);
            self.public.extend(public.map(|it| text[it.span].into()));
        }
    }

    /// Notes the words that a text has outside its secrets.
    pub fn learn_plain_words(&mut self, text: &[u8]) {
        let masked = self.mask(text);
        let words = masked.split(|byte| !byte.is_ascii_alphanumeric());
        let is_word = |word: &&[u8]| word.iter().all(u8::is_ascii_lowercase) && is_wordy(word);
        self.plain_words
            .extend(words.filter(is_word).map(Vec::from));
    }

    pub(super) fn is_distinctive(&self, value: &[u8]) -> bool {
        is_long_enough(value) && !self.plain_words.contains(value)
    }

    /// The values in a text that only a guess has made secrets.
    pub fn guessed_in(&self, text: &[u8]) -> BTreeSet<Vec<u8>> {
        let mut guessed = self.known.find(text);
        guessed.retain(|secret| secret.origin.is_guess());
        let mut values = BTreeSet::from_iter(guessed.iter().map(|it| it.text_in(text)));
        let short = self.short.iter().filter(|(_, origin)| origin.is_guess());
        values.extend(
            short
                .map(|(value, _)| value.clone())
                .filter(|it| text.contains_str(it)),
        );
        values
    }

    fn learn_text(&mut self, text: impl Read) -> io::Result<bool> {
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
                let origin = found.entry(value).or_insert(secret.origin.clone());
                if origin.is_guess() {
                    *origin = secret.origin;
                }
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
            for secret in self.by_other_arguments(call.argv, index) {
                self.learn_value(&secret.text_in(argument), &secret.origin);
            }
        }
        if arguments::reads_secret(call.argv) {
            self.learn_whole(call.stdin, "a secret on stdin");
        }
        let printed = match Simplified::without_colours(call.stdout) {
            Some(plain) => plain.restored(credential_commands::find(call.argv, &plain.text)),
            None => credential_commands::find(call.argv, call.stdout),
        };
        self.pin(call.stdout, printed);
    }

    pub fn learn_whole(&mut self, text: &[u8], description: &'static str) {
        if self.detectors {
            let origin = SecretOrigin::Credential(description);
            self.pin(text, leaves::within(text, 0..text.len(), &origin));
        }
    }

    /// Makes each argument that a flag gives away a secret by itself, however short it is.
    pub fn pin_arguments(&mut self, argv: &[Bytes]) {
        for (index, argument) in argv.iter().enumerate() {
            self.pin(argument, self.by_other_arguments(argv, index));
        }
    }

    /// Notes the secrets of this very text, so that even those too short to learn are found in it.
    fn pin(&mut self, text: &[u8], secrets: Vec<Secret>) {
        let mut secrets = self.without_kept(text, secrets);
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
        let is_distinctive = match origin {
            SecretOrigin::JsonField(_) => value.len() >= SHORTEST_ANYWHERE,
            SecretOrigin::Pattern => is_long_enough(value),
            _ => self.is_distinctive(value),
        };
        let is_one_too_many = origin.is_guess()
            && (self.known.form_count() > MOST_GUESSED_FORMS || value.len() > LARGEST_CREDENTIAL);
        if is_switch(value) || is_one_too_many {
            return false;
        } else if !is_distinctive {
            if self.short.len() < MOST_SHORT_VALUES && !value.is_empty() {
                self.short.entry(value.into()).or_insert(origin.clone());
            }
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
