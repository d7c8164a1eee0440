//! Puts the ways of finding a secret together, for texts and for streams.

use std::collections::{HashMap, VecDeque};
use std::io::{self, Read};
use std::mem;
use std::panic::resume_unwind;
use std::thread::{self, ScopedJoinHandle};

use regex::bytes::Regex;

use super::fingerprints::Fingerprints;
use super::known::KnownValues;
use super::names::is_sought_everywhere;
use super::secret::{Secret, SecretOrigin, TYPED_UNSEEN, merged};
use super::simplified::Simplified;
use super::variables::secret_variables;
use super::{detectors, json_fields};
use crate::domain::system::Environment;
use crate::domain::text::{Bytes, Glob};

/// A shorter value turns up by chance, so it is not looked for outside its context.
pub const SHORTEST_LEARNT: usize = 8;
/// Larger input or output is not taken for a secret as a whole.
pub const LARGEST_CREDENTIAL: usize = 64 << 10;
const MOST_SEARCHES_AT_ONCE: usize = 3;
const LEAST_OVERLAP: usize = 64 << 10;

#[derive(Clone, Default)]
pub struct Redactor {
    pub detectors: bool,
    pub regexes: Vec<Regex>,
    pub json_fields: Vec<String>,
    pub(super) known: KnownValues,
    /// Whole texts, without white space at their end, and the secrets that they are known to hold.
    pub(super) pinned: HashMap<Vec<u8>, Vec<Secret>>,
    pub(super) fingerprints: Fingerprints,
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

    pub fn with_fingerprints(self, fingerprints: Fingerprints) -> Self {
        Self {
            fingerprints,
            ..self
        }
    }

    pub fn add_variables(&mut self, variables: &[(String, Bytes)]) {
        for (name, value) in variables {
            self.known.add(value, &SecretOrigin::Variable(name.clone()));
        }
    }

    /// Looks for what was typed with echo off, however short it is.
    pub fn add_typed(&mut self, secret: &[u8]) {
        if !secret.trim_ascii().is_empty() {
            self.known.add(secret, &TYPED_UNSEEN);
            self.known.add_exactly(secret, &TYPED_UNSEEN);
        }
    }

    /// Looks for the value of a variable too, if the detectors are on and its name suggests a secret.
    pub fn consider_variable(&mut self, name: &str, value: &[u8]) {
        if self.detectors && is_sought_everywhere(name, value) {
            self.known
                .add(value, &SecretOrigin::SecretName(name.into()));
        }
    }

    pub(super) fn by_context(&self, text: &[u8]) -> Vec<Secret> {
        let mut secrets = match Simplified::without_colours(text) {
            Some(plain) => plain.restored(self.by_rules(&plain.text)),
            None => self.by_rules(text),
        };
        for regex in &self.regexes {
            for found in regex.find_iter(text).filter(|found| !found.is_empty()) {
                secrets.push(Secret::new(found.range(), SecretOrigin::Pattern));
            }
        }
        secrets
    }

    fn by_rules(&self, text: &[u8]) -> Vec<Secret> {
        let mut secrets = Vec::new();
        for field in &self.json_fields {
            secrets.extend(json_fields::find(text, field));
        }
        if self.detectors {
            secrets.extend(detectors::find(text));
        }
        secrets
    }

    fn by_value(&self, text: &[u8]) -> Vec<Secret> {
        let mut secrets = self.known.find(text);
        secrets.extend(self.fingerprints.find(text));
        // A match that is highlighted may have a colour code in its middle.
        if !self.known.is_empty()
            && let Some(plain) = Simplified::without_colours(text)
        {
            secrets.extend(plain.restored(self.known.find(&plain.text)));
        }
        if text.len() <= LARGEST_CREDENTIAL
            && let Some(pinned) = self.pinned.get(text.trim_ascii_end())
        {
            secrets.extend(
                pinned
                    .iter()
                    .filter(|secret| secret.span.end <= text.len())
                    .cloned(),
            );
        }
        secrets
    }

    /// The secrets in order, those that overlap merged.
    pub fn find(&self, text: &[u8]) -> Vec<Secret> {
        let mut secrets = self.by_context(text);
        secrets.extend(self.by_value(text));
        let mut secrets = merged(secrets);
        for secret in &mut secrets {
            secret.text = secret.text_in(text);
        }
        secrets
    }

    /// Like [`Self::find`], for text of any size.
    pub fn find_in_stream(&self, text: impl Read) -> io::Result<Vec<Secret>> {
        let mut secrets = Vec::new();
        if self.looks_for_nothing() {
            return Ok(secrets);
        }
        let search = |window: &[u8], offset| {
            let found = self.find(window).into_iter();
            Vec::from_iter(found.map(|secret| secret.moved(offset)))
        };
        self.in_windows(text, search, |found| secrets.extend(found))?;
        Ok(merged(secrets))
    }

    pub fn looks_for_nothing(&self) -> bool {
        self.known.is_empty()
            && !self.detectors
            && self.regexes.is_empty()
            && self.json_fields.is_empty()
    }

    /// A cheaper redactor for text in which [`Self::learn`] found no secret that needs its context.
    pub fn known_values_only(&self) -> Self {
        Self {
            known: self.known.clone(),
            ..Self::default()
        }
    }

    pub(super) const WINDOW: usize = 1 << 20;

    /// Gives what `search` finds in each window and its offset, in order. Windows overlap, so that
    /// a secret that straddles two of them lies whole in one. Those of a long text are searched side
    /// by side, since that is most of the time that recording it takes.
    pub(super) fn in_windows<T: Send>(
        &self,
        mut text: impl Read,
        search: impl Fn(&[u8], usize) -> T + Sync,
        mut collect: impl FnMut(T),
    ) -> io::Result<()> {
        let overlap = self.known.longest_form().max(LEAST_OVERLAP);
        let search = &search;
        thread::scope(|scope| {
            let mut searches = VecDeque::new();
            let mut finish = |search: ScopedJoinHandle<T>| {
                collect(search.join().unwrap_or_else(|panic| resume_unwind(panic)))
            };
            let mut window = Vec::new();
            let mut offset = 0;
            while text
                .by_ref()
                .take(Self::WINDOW as u64)
                .read_to_end(&mut window)?
                == Self::WINDOW
            {
                let passed = window.len().saturating_sub(overlap);
                let mut next = Vec::with_capacity(overlap + Self::WINDOW);
                next.extend(&window[passed..]);
                let full = mem::replace(&mut window, next);
                searches.push_back(
                    thread::Builder::new().spawn_scoped(scope, move || search(&full, offset))?,
                );
                offset += passed;
                if searches.len() > MOST_SEARCHES_AT_ONCE
                    && let Some(oldest) = searches.pop_front()
                {
                    finish(oldest);
                }
            }
            for search in searches {
                finish(search);
            }
            collect(search(&window, offset));
            Ok(())
        })
    }
}
