//! Puts the ways of finding a secret together, for texts and for streams.

use std::collections::BTreeMap;
use std::io::{self, Read};

use bstr::ByteSlice;
use regex::bytes::Regex;
use serde_json::Value;

use super::known::{KnownValues, SHORTEST_ANYWHERE};
use super::names::is_sought_everywhere;
use super::secret::{Secret, SecretOrigin, merged};
use super::variables::{is_switch, secret_variables};
use super::{detectors, json_fields};
use crate::domain::system::Environment;
use crate::domain::text::{Bytes, Glob};

/// A shorter value is not looked for outside the context that gave it away.
const SHORTEST_LEARNT: usize = 8;
const LEAST_OVERLAP: usize = 64 << 10;

#[derive(Default)]
pub struct Redactor {
    pub detectors: bool,
    pub regexes: Vec<Regex>,
    pub json_fields: Vec<String>,
    pub(super) known: KnownValues,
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
        for (name, value) in variables {
            self.known.add(value, &SecretOrigin::Variable(name.clone()));
        }
    }

    /// Looks for the value of a variable too, if the detectors are on and its name suggests a secret.
    pub fn consider_variable(&mut self, name: &str, value: &[u8]) {
        if self.detectors && is_sought_everywhere(name, value) {
            self.known
                .add(value, &SecretOrigin::SecretName(name.into()));
        }
    }

    /// Remembers the secrets that a context gives away in this text, to find them elsewhere without
    /// it. Returns whether there were any.
    pub fn learn(&mut self, text: impl Read) -> io::Result<bool> {
        let mut learnt = BTreeMap::new();
        let mut found_any = false;
        self.in_windows(text, |window, _| {
            for secret in self.by_context(window) {
                found_any = true;
                for value in self.values_to_learn(window, &secret) {
                    learnt.insert(value, secret.origin.clone());
                }
            }
        })?;
        for (value, origin) in &learnt {
            self.known.add(value, origin);
        }
        Ok(found_any)
    }

    fn values_to_learn(&self, window: &[u8], secret: &Secret) -> Vec<Vec<u8>> {
        // The end of a window may have cut the value short, and the next window has all of it.
        if secret.span.end == window.len() && window.len() >= Self::WINDOW {
            return Vec::new();
        }
        let value = &window[secret.span.clone()];
        let mut values = match serde_json::from_slice(value) {
            Ok(nested @ (Value::Object(_) | Value::Array(_))) => json_fields::strings_in(&nested),
            _ => vec![value.into()],
        };
        let shortest = match &secret.origin {
            SecretOrigin::JsonField(name) if self.json_fields.contains(name) => SHORTEST_ANYWHERE,
            _ => SHORTEST_LEARNT,
        };
        values.retain(|value| value.len() >= shortest && !is_switch(value));
        values
    }

    fn by_context(&self, text: &[u8]) -> Vec<Secret> {
        let mut secrets = Vec::new();
        if self.detectors {
            secrets = detectors::find(text);
        }
        for field in &self.json_fields {
            secrets.extend(json_fields::find(text, field));
        }
        for regex in &self.regexes {
            for found in regex.find_iter(text).filter(|found| !found.is_empty()) {
                secrets.push(Secret::new(found.range(), SecretOrigin::Pattern));
            }
        }
        secrets
    }

    /// The secrets in order, those that overlap merged.
    pub fn find(&self, text: &[u8]) -> Vec<Secret> {
        let mut secrets = self.by_context(text);
        secrets.extend(self.known.find(text));
        merged(secrets)
    }

    /// Like [`Self::find`], for text of any size.
    pub fn find_in_stream(&self, text: impl Read) -> io::Result<Vec<Secret>> {
        let mut secrets = Vec::new();
        if self.looks_for_nothing() {
            return Ok(secrets);
        }
        self.in_windows(text, |window, offset| {
            for mut secret in self.find(window) {
                secret.span = secret.span.start + offset..secret.span.end + offset;
                secrets.push(secret);
            }
        })?;
        Ok(merged(secrets))
    }

    fn looks_for_nothing(&self) -> bool {
        self.known.is_empty()
            && !self.detectors
            && self.regexes.is_empty()
            && self.json_fields.is_empty()
    }

    /// A cheaper redactor for text in which [`Self::learn`] found no secret by its context.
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
        let overlap = self.known.longest_form().max(LEAST_OVERLAP);
        let mut window = Vec::new();
        let mut offset = 0;
        loop {
            let added = text
                .by_ref()
                .take(Self::WINDOW as u64)
                .read_to_end(&mut window)?;
            visit(&window, offset);
            if added < Self::WINDOW {
                return Ok(());
            }
            let passed = window.len().saturating_sub(overlap);
            window.drain(..passed);
            offset += passed;
        }
    }

    pub fn mask(&self, text: &[u8]) -> Bytes {
        let mut masked = Vec::with_capacity(text.len());
        let mut copied = 0;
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

    /// The masked start of a text. Masking comes first, since a secret that is cut in two is not
    /// found.
    pub fn excerpt(&self, text: &[u8], most: usize) -> Bytes {
        let head = &text[..text.len().min(most + Self::WINDOW)];
        Bytes::shortened(&self.mask(head), most)
    }
}
