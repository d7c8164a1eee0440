//! Finds secrets, for the recorder to leave out and for diagnostics to mask.

use std::collections::BTreeMap;
use std::io::{self, Read};

use bstr::ByteSlice;
use regex::bytes::Regex;
use serde_json::Value;

use super::secret::{Secret, SecretOrigin, Shape};
use super::{detectors, encodings, json_fields};
use crate::domain::system::Environment;
use crate::domain::text::{Bytes, Glob, stands_apart};

/// A shorter value turns up by chance, so it is a secret only as a whole word.
const SHORTEST_ANYWHERE: usize = 4;
/// A shorter value is not looked for outside the context that gave it away.
const SHORTEST_LEARNT: usize = 8;

#[derive(Default)]
pub struct Redactor {
    pub detectors: bool,
    pub regexes: Vec<Regex>,
    pub json_fields: Vec<String>,
    /// Every form of every known value, with its origin.
    pub(super) known: BTreeMap<encodings::Form, SecretOrigin>,
}

impl Redactor {
    /// The detectors of well-known credentials alone.
    pub fn for_credentials() -> Self {
        Self {
            detectors: true,
            ..Self::default()
        }
    }

    /// The detectors, and the values of the variables that `globs` name.
    pub fn for_replay(globs: &[Glob], environment: &dyn Environment) -> Self {
        let mut redactor = Self::for_credentials();
        redactor.add_variables(&secret_variables(globs, environment));
        redactor
    }

    pub fn add_variables(&mut self, variables: &[(String, Bytes)]) {
        variables
            .iter()
            .for_each(|(name, value)| self.add_value(value, &SecretOrigin::Variable(name.clone())));
    }

    fn add_value(&mut self, value: &[u8], origin: &SecretOrigin) {
        for form in encodings::forms(value) {
            self.known.entry(form).or_insert_with(|| origin.clone());
        }
    }

    /// Remembers the secrets that a context gives away in this text, to find them elsewhere without it.
    /// Returns whether there were any.
    pub fn learn(&mut self, text: impl Read) -> io::Result<bool> {
        let (mut learnt, mut found_any) = (BTreeMap::new(), false);
        self.in_windows(text, |window, _| {
            for secret in self.by_context(window) {
                found_any = true;
                let cut_off = secret.span.end == window.len() && window.len() >= Self::WINDOW;
                let value = &window[secret.span];
                let values = match serde_json::from_slice::<Value>(value) {
                    Ok(nested @ (Value::Object(_) | Value::Array(_))) => {
                        json_fields::strings_in(&nested)
                    }
                    _ => vec![value.into()],
                };
                let shortest = match &secret.origin {
                    SecretOrigin::JsonField(name) if self.json_fields.contains(name) => {
                        SHORTEST_ANYWHERE
                    }
                    _ => SHORTEST_LEARNT,
                };
                let distinctive = values
                    .into_iter()
                    .filter(|value| value.len() >= shortest && !is_switch(value) && !cut_off);
                learnt.extend(distinctive.map(|value| (value, secret.origin.clone())));
            }
        })?;
        learnt
            .iter()
            .for_each(|(value, origin)| self.add_value(value, origin));
        Ok(found_any)
    }

    fn by_context(&self, text: &[u8]) -> Vec<Secret> {
        let mut secrets = if self.detectors {
            detectors::find(text)
        } else {
            Vec::new()
        };
        for field in &self.json_fields {
            secrets.extend(json_fields::find(text, field));
        }
        for regex in &self.regexes {
            let found = regex.find_iter(text).filter(|found| !found.is_empty());
            secrets.extend(found.map(|found| Secret::new(found.range(), SecretOrigin::Pattern)));
        }
        secrets
    }

    /// The secrets in order, those that overlap merged.
    pub fn find(&self, text: &[u8]) -> Vec<Secret> {
        let mut secrets = Vec::new();
        for (form, origin) in &self.known {
            for start in text.find_iter(&form.bytes) {
                let span = start..start + form.bytes.len();
                let is_number = form.bytes.iter().all(u8::is_ascii_digit);
                let is_short = span.len()
                    < if is_number {
                        SHORTEST_LEARNT
                    } else {
                        SHORTEST_ANYWHERE
                    };
                if !is_short || stands_apart(text, &span, u8::is_ascii_alphanumeric) {
                    let is_bare =
                        is_number && matches!(text[..start].trim_ascii_end(), [.., b'"', b':']);
                    let shape = if is_bare { Shape::Number } else { Shape::Text };
                    secrets.push(Secret {
                        shape,
                        ..Secret::new(form.widened(text, span), origin.clone())
                    });
                }
            }
        }
        for (span, joined) in if self.known.is_empty() {
            Vec::new()
        } else {
            encodings::wrapped_base64(text)
        } {
            let found = self
                .known
                .iter()
                .find(|(form, _)| form.inside_base64 && joined.contains_str(&form.bytes));
            secrets.extend(found.map(|(_, origin)| Secret::new(span, origin.clone())));
        }
        secrets.splice(..0, self.by_context(text));
        merged(secrets)
    }

    /// Like [`Self::find`], for text of any size.
    pub fn find_in_stream(&self, text: impl Read) -> io::Result<Vec<Secret>> {
        let mut secrets = Vec::new();
        if self.known.is_empty()
            && !self.detectors
            && self.regexes.is_empty()
            && self.json_fields.is_empty()
        {
            return Ok(secrets);
        }
        self.in_windows(text, |window, offset| {
            let moved = |secret: Secret| Secret {
                span: secret.span.start + offset..secret.span.end + offset,
                ..secret
            };
            secrets.extend(self.find(window).into_iter().map(moved));
        })?;
        Ok(merged(secrets))
    }

    /// For text that [`Self::learn`] has been through in vain, which need not be searched that way again.
    pub fn known_values_only(&self) -> Self {
        Self {
            known: self.known.clone(),
            ..Self::default()
        }
    }

    pub(super) const WINDOW: usize = 1 << 20;

    /// Windows overlap, so that a secret that straddles two of them lies whole in one.
    fn in_windows(
        &self,
        mut text: impl Read,
        mut visit: impl FnMut(&[u8], usize),
    ) -> io::Result<()> {
        let overlap = self
            .known
            .keys()
            .map(|form| form.bytes.len())
            .fold(64 << 10, usize::max);
        let (mut window, mut offset) = (Vec::new(), 0);
        loop {
            let added = text
                .by_ref()
                .take(Self::WINDOW as u64)
                .read_to_end(&mut window)?;
            visit(&window, offset);
            if added < Self::WINDOW {
                return Ok(());
            }
            offset += window.drain(..window.len().saturating_sub(overlap)).len();
        }
    }

    pub fn mask(&self, text: &[u8]) -> Bytes {
        let (mut masked, mut copied) = (Vec::with_capacity(text.len()), 0);
        for secret in self.find(text) {
            masked.extend(&text[copied..secret.span.start]);
            masked.extend(secret.mask(false).bytes());
            copied = secret.span.end;
        }
        masked.extend(&text[copied..]);
        Bytes(masked)
    }

    pub fn mask_all(&self, texts: &[Bytes]) -> Vec<Bytes> {
        texts.iter().map(|text| self.mask(text)).collect()
    }

    pub fn mask_text(&self, text: &str) -> String {
        self.mask(text.as_bytes()).to_str_lossy().into_owned()
    }

    /// The masked start of a text. Masking comes first, since a secret that is cut in two is not found.
    pub fn excerpt(&self, text: &[u8], most: usize) -> Bytes {
        Bytes::shortened(
            &self.mask(&text[..text.len().min(most + Self::WINDOW)]),
            most,
        )
    }
}

pub fn secret_variables(globs: &[Glob], environment: &dyn Environment) -> Vec<(String, Bytes)> {
    let mut variables = if globs.is_empty() {
        Vec::new()
    } else {
        environment.vars()
    };
    // A wildcard also catches settings such as GH_DEBUG=1, and hiding every "1" would ruin a recording.
    let is_meant = |glob: &Glob, name: &str, value: &[u8]| {
        glob.as_str() == name || (value.len() > 1 && !is_switch(value) && glob.matches(name))
    };
    variables.retain(|(name, value)| {
        !value.is_empty() && globs.iter().any(|glob| is_meant(glob, name, value))
    });
    variables
}

fn is_switch(value: &[u8]) -> bool {
    ["true", "false", "yes", "no", "on", "off"]
        .iter()
        .any(|word| value.eq_ignore_ascii_case(word.as_bytes()))
}

fn merged(mut secrets: Vec<Secret>) -> Vec<Secret> {
    secrets.sort_by_key(|secret| (secret.span.start, usize::MAX - secret.span.end));
    secrets.dedup_by(|later, earlier| {
        let overlaps = later.span.start < earlier.span.end;
        if overlaps {
            earlier.span.end = earlier.span.end.max(later.span.end);
        }
        overlaps
    });
    secrets
}
