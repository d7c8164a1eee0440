//! Puts the ways of finding a secret together, and hides what they find in texts and streams.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::io::{self, Read};
use std::mem;
use std::ops::Range;
use std::panic::resume_unwind;
use std::thread::{self, ScopedJoinHandle};

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::fingerprints::Fingerprints;
use super::known::KnownValues;
use crate::domain::redaction::detect::private_keys::is_key_file;
use crate::domain::redaction::detect::secret::{
    Secret, SecretOrigin, TYPED_UNSEEN, is_placeholder, merged,
};
use crate::domain::redaction::detect::simplified::Simplified;
use crate::domain::redaction::detect::values::SHORTEST_SECRET;
use crate::domain::redaction::detect::variables::{is_named_like_secret, secret_variables};
use crate::domain::redaction::detect::{
    arguments, containers, credential_commands, detectors, json_fields, leaves,
};
use crate::domain::system::Environment;
use crate::domain::text::{Bytes, Glob, is_binary, stands_apart};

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
    /// The default rules leave the values that these match.
    pub kept: Vec<Regex>,
    pub known: KnownValues,
    /// These secrets are too short or too common to be looked for.
    pub short: BTreeMap<Vec<u8>, SecretOrigin>,
    /// These look generated, and have stood where a value is public.
    pub public: HashSet<Vec<u8>>,
    /// The script has these words for other things, so a password that equals one is a common word.
    pub plain_words: HashSet<Vec<u8>>,
    /// Whole texts, without white space at their end, and the secrets that they are known to hold.
    pub pinned: HashMap<Vec<u8>, Vec<Secret>>,
    pub fingerprints: Fingerprints,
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
        let origin = SecretOrigin::SecretName(name.into());
        if !self.detectors || !is_named_like_secret(name, value) || self.is_kept(value) {
            return;
        }
        if self.is_distinctive(value) {
            self.known.add(value, &origin);
        } else {
            self.short.entry(value.into()).or_insert(origin);
        }
    }

    pub fn is_kept(&self, value: &[u8]) -> bool {
        self.kept.iter().any(|regex| regex.is_match(value))
    }

    /// Takes out of what the default rules have found that which is to stay.
    pub(super) fn without_kept(&self, text: &[u8], mut secrets: Vec<Secret>) -> Vec<Secret> {
        if secrets.is_empty() {
            return secrets;
        }
        let matches = self.kept.iter().flat_map(|regex| regex.find_iter(text));
        let kept = matches.map(|it| Secret::new(it.range(), SecretOrigin::Pattern));
        let kept = merged(kept.collect());
        secrets.retain(|secret| {
            let value = &text[secret.span.clone()];
            let is_public = secret.origin.is_guess() && self.public.contains(value);
            !is_public && !self.is_kept(value) && uncovered(&secret.span, &kept) > 0
        });
        secrets
    }

    pub fn by_context(&self, text: &[u8]) -> Vec<Secret> {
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
            secrets.extend(self.without_kept(text, detectors::find(text)));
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
        completed(text, secrets)
    }

    /// Like [`Self::find`], but a flag also gives away the argument after it.
    pub fn find_in_argument(&self, argv: &[Bytes], index: usize) -> Vec<Secret> {
        let mut secrets = self.find(&argv[index]);
        secrets.extend(self.by_other_arguments(argv, index));
        completed(&argv[index], secrets)
    }

    pub(super) fn by_other_arguments(&self, argv: &[Bytes], index: usize) -> Vec<Secret> {
        let (argument, mut secrets) = (&argv[index], Vec::new());
        if !self.detectors {
            return secrets;
        }
        for secret in arguments::find(argv, index) {
            if secret.span.len() < SHORTEST_SECRET {
                secrets.push(secret);
            } else {
                secrets.extend(leaves::within(argument, secret.span, &secret.origin));
            }
        }
        secrets.extend(credential_commands::find_in_operand(argv, index));
        secrets.retain(|secret| !is_placeholder(&argument[secret.span.clone()]));
        self.without_kept(argument, secrets)
    }

    /// Like [`Self::find`], for a text in an archive. The strings of a program are no settings.
    pub fn find_in_member(&self, content: &[u8]) -> Vec<Secret> {
        if is_binary(content) && !is_key_file(content) {
            return completed(content, self.known.find(content));
        }
        self.find_in_stream(content).unwrap_or_default()
    }

    /// Each place where a short secret stands as a word, which it may do by chance.
    pub fn short_values_in<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Secret> + 'a {
        self.short.iter().flat_map(move |(value, origin)| {
            let spans = text
                .find_iter(value)
                .map(|start| start..start + value.len());
            let words = spans.filter(|span| stands_apart(text, span, u8::is_ascii_alphanumeric));
            words.map(|span| Secret {
                text: value.clone(),
                ..Secret::new(span, origin.clone())
            })
        })
    }

    /// One that cannot be opened counts as holding one.
    pub fn holds_secret(&self, container: &[u8]) -> bool {
        let mut has_any = false;
        let mut search = |text: &[u8]| has_any |= !self.find_in_member(text).is_empty();
        containers::each_text(container, &mut search).is_err() || has_any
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

    pub const WINDOW: usize = 1 << 20;

    /// Gives what `search` finds in each window and its offset, in order. Windows overlap, so that
    /// a secret that straddles two of them lies whole in one. Those of a long text are searched side
    /// by side, since that is most of the time that recording it takes.
    pub fn in_windows<T: Send>(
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

/// How many bytes of a span lie in none of these secrets, which are in order and apart.
fn uncovered(span: &Range<usize>, secrets: &[Secret]) -> usize {
    let first = secrets.partition_point(|secret| secret.span.end <= span.start);
    let touching = secrets[first..]
        .iter()
        .take_while(|it| it.span.start < span.end);
    let overlap = |it: &Secret| it.span.end.min(span.end) - it.span.start.max(span.start);
    span.len() - touching.map(overlap).sum::<usize>()
}

/// Puts the secrets in order, and gives each its text.
fn completed(text: &[u8], secrets: Vec<Secret>) -> Vec<Secret> {
    let is_generated = |secret: &Secret| secret.origin == SecretOrigin::Generated;
    let (mut generated, others): (Vec<_>, Vec<_>) = secrets.into_iter().partition(is_generated);
    let mut secrets = merged(others);
    // A rule that knows the value also knows where it begins, as after the `-p` of `-pWORD`.
    generated.retain(|it| uncovered(&it.span, &secrets) >= SHORTEST_LEARNT);
    secrets.extend(generated);
    let mut secrets = merged(secrets);
    for secret in &mut secrets {
        if secret.text.len() <= secret.span.len() {
            secret.text = secret.text_in(text);
        }
    }
    secrets
}

impl Redactor {
    pub fn mask(&self, text: &[u8]) -> Bytes {
        Self::masked(text, self.find(text))
    }

    fn masked(text: &[u8], secrets: Vec<Secret>) -> Bytes {
        let mut masked = Vec::with_capacity(text.len());
        let mut copied = 0;
        for secret in secrets {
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

    /// Like [`Self::mask_all`], but a flag also gives away the argument after it.
    pub fn mask_arguments(&self, argv: &[Bytes]) -> Vec<Bytes> {
        let mut masked = Vec::with_capacity(argv.len());
        for (index, argument) in argv.iter().enumerate() {
            let mut secrets = self.find(argument);
            let flagged = arguments::find(argv, index).into_iter();
            secrets.extend(flagged.filter(|secret| secret.span.len() >= SHORTEST_LEARNT));
            masked.push(Self::masked(argument, merged(secrets)));
        }
        masked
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
