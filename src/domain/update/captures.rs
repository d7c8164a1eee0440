//! Makes the captures and secrets of new text agree with those that the scenario has.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use crate::domain::pattern::{Captures, Part, SECRET_PREFIX, has_braces, parse};
use crate::domain::recording::KnownCaptures;
use crate::domain::replay::{Counter, Entry};
use crate::domain::scenario::{Content, Expectation, FileCheck, Meta, Step};
use crate::domain::text::{Bytes, is_identifier};

/// `texts` are those of the scenario's files, and no word in them becomes a new id.
pub fn known_captures<'a>(
    texts: impl Iterator<Item = &'a str>,
    journal: &[Entry],
) -> KnownCaptures {
    let words = texts
        .flat_map(|text| text.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
    let is_like_id =
        |word: &&str| is_identifier(word) && word.ends_with(|last: char| last.is_ascii_digit());
    let mut values = BTreeMap::<&str, BTreeSet<&[u8]>>::new();
    let (guesses, certain): (Vec<_>, Vec<_>) = journal.iter().partition(|entry| is_guess(entry));
    for (id, value) in certain.into_iter().flat_map(Entry::captures) {
        values.entry(id).or_default().insert(value);
    }
    for (id, value) in guesses.into_iter().flat_map(Entry::captures) {
        values.entry(id).or_insert_with(|| [value].into());
    }
    let mut known = KnownCaptures {
        taken: words.filter(is_like_id).map(String::from).collect(),
        ..KnownCaptures::default()
    };
    // A capture that changes during the run stands for no one value.
    for (id, values) in values {
        if let [value] = Vec::from_iter(values)[..]
            && !id.starts_with(SECRET_PREFIX)
        {
            known.ids.insert(value.into(), id.into());
        }
    }
    known
}

/// The patterns of a step, in the order in which they are matched.
pub fn patterns_of(step: &mut Expectation) -> Vec<&mut Bytes> {
    let mut patterns = Vec::from_iter(step.flags.iter_mut().flat_map(|flag| &mut flag.values));
    patterns.extend(
        step.argv
            .iter_mut()
            .chain(&mut step.cwd)
            .chain(step.env.values_mut()),
    );
    for file in &mut step.files {
        patterns.push(&mut file.path);
        patterns.extend(file.check.patterns());
    }
    patterns.extend(step.stdin_check.iter_mut().flat_map(FileCheck::patterns));
    if let Some(Content::Inline(pattern)) = &mut step.stdin {
        patterns.push(pattern);
    }
    patterns
}

/// The captures that the criteria can set.
pub fn bound_by(step: &Expectation, meta: &Meta) -> BTreeSet<String> {
    let mut step = step.clone();
    let mut ids = BTreeSet::new();
    for pattern in patterns_of(&mut step) {
        ids.extend(parse(pattern, meta).iter().flat_map(Part::binds));
    }
    ids
}

/// Gives each numbered secret an id that the scenario does not have.
pub fn renumber_secrets(pattern: &mut Bytes, meta: &Meta, known: &KnownCaptures) {
    let number_of = |id: &str| {
        id.strip_prefix("secret")?
            .parse::<u32>()
            .ok()
            .map(u64::from)
    };
    let highest = known
        .taken
        .iter()
        .filter_map(|id| number_of(id))
        .max()
        .unwrap_or(0);
    let mut numbers = BTreeSet::new();
    for part in parse(pattern, meta) {
        if let Part::Secret(id) = part {
            numbers.extend(number_of(id));
        }
    }
    let part = |number| format!("{{{{ .secret \"secret{number}\" }}}}");
    for number in numbers.into_iter().rev() {
        *pattern = Bytes(pattern.replace(part(number), part(number + highest)));
    }
}

/// Follows which captures are bound as the revised steps go by.
pub struct Binding<'a> {
    meta: &'a Meta,
    known: &'a KnownCaptures,
    /// The part with which a recording binds each id.
    binders: &'a BTreeMap<String, String>,
    bound: BTreeSet<String>,
}

impl<'a> Binding<'a> {
    pub fn new(
        meta: &'a Meta,
        known: &'a KnownCaptures,
        binders: &'a BTreeMap<String, String>,
    ) -> Self {
        Self {
            meta,
            known,
            binders,
            bound: BTreeSet::new(),
        }
    }

    /// A path or an id that an earlier step has bound by hand is referred to.
    pub fn refer(&self, argv: &mut [Bytes]) {
        for word in argv.iter_mut().skip(1).filter(|word| !has_braces(word)) {
            let may_vary = word
                .iter()
                .any(|byte| *byte == b'/' || byte.is_ascii_digit())
                && word.len() > 3;
            if let Some(id) = self
                .known
                .ids
                .get(word)
                .filter(|id| may_vary && self.bound.contains(*id))
            {
                *word = format!("{{{{ .capture.{id} }}}}").into();
            }
        }
    }

    /// The step that binds a value in a recording may here have a pattern that does not.
    pub fn complete(&mut self, pattern: &mut Bytes) {
        let original = pattern.clone();
        for part in parse(&original, self.meta) {
            self.bound.extend(part.binds());
            if let Part::Capture(id) = part
                && let Some(binder) = self.binders.get(id)
                && self.bound.insert(id.into())
            {
                *pattern = Bytes(pattern.replacen(format!("{{{{ .capture.{id} }}}}"), binder, 1));
            }
        }
    }

    pub fn pass(&mut self, step: &Step) {
        self.bound.extend(bound_by(&step.expectation, self.meta));
        self.bound.extend(step.response.capture.keys().cloned());
    }
}

pub fn all_values(journal: &[Entry], generalised: &BTreeMap<String, Bytes>) -> Captures {
    let mut values = Captures::from_iter(generalised.clone());
    values.extend(
        journal
            .iter()
            .flat_map(Entry::captures)
            .map(|(id, value)| (id.into(), value.into())),
    );
    values
}

/// Whether the entry is that of a call which was only taken for a changed one.
pub fn is_guess(entry: &Entry) -> bool {
    let step_of = |counter: Counter| (counter.index() / Counter::PER_STEP) as usize;
    entry
        .counters()
        .any(|(counter, _)| counter == guesses(step_of(counter)))
}

pub fn guesses(step: usize) -> Counter {
    Counter::cursor(step as u32)[1]
}
