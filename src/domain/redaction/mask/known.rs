//! Values that are known to be secret, and so are found without any context.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use aho_corasick::AhoCorasick;
use bstr::ByteSlice;

use super::encodings::{self, Form};
use crate::domain::redaction::detect::outline::DataOutline;
use crate::domain::redaction::detect::secret::{Secret, SecretOrigin, Shape};
use crate::domain::redaction::detect::values::span_of;
use crate::domain::text::stands_apart;

/// A shorter value turns up by chance, so it is a secret only as a whole word.
pub const SHORTEST_ANYWHERE: usize = 4;
/// Digits turn up by chance more often than letters do.
const SHORTEST_NUMBER_ANYWHERE: usize = 8;
const SHORTEST_IN_PIECES: usize = 8;
/// Up to this many forms, a search for each is faster than one automaton for all.
const MOST_SEARCHED_SINGLY: usize = 100;
/// The automaton knows only this much of each form, which keeps it small.
const INDEXED_LENGTH: usize = 24;

/// Every form of every known value, with its origin.
#[derive(Clone, Default)]
pub struct KnownValues {
    forms: BTreeMap<Form, SecretOrigin>,
    /// The value that each escaped or quoted form spells.
    values: HashMap<Vec<u8>, Arc<[u8]>>,
    index: OnceLock<Option<Index>>,
}

#[derive(Clone)]
struct Index {
    automaton: AhoCorasick,
    /// The forms that begin with each of the automaton's patterns.
    groups: Vec<Vec<Form>>,
}

impl KnownValues {
    pub fn add(&mut self, value: &[u8], origin: &SecretOrigin) {
        let shared: Arc<[u8]> = value.trim_ascii().into();
        for spelling in encodings::spellings(value) {
            self.values
                .entry(spelling)
                .or_insert_with(|| shared.clone());
        }
        for form in encodings::forms(value) {
            self.insert(form, origin);
        }
    }

    /// Adds a text without its other forms.
    pub fn add_exactly(&mut self, text: &[u8], origin: &SecretOrigin) {
        let form = Form {
            bytes: text.into(),
            inside_base64: false,
        };
        self.insert(form, origin);
    }

    pub fn add_spelling(&mut self, spelling: &[u8], value: &[u8], origin: &SecretOrigin) {
        self.values
            .entry(spelling.into())
            .or_insert_with(|| value.trim_ascii().into());
        self.add_exactly(spelling, origin);
    }

    fn insert(&mut self, form: Form, origin: &SecretOrigin) {
        let known = self.forms.entry(form).or_insert_with(|| origin.clone());
        if known.is_guess() && !origin.is_guess() {
            *known = origin.clone();
        }
        self.index.take();
    }

    pub fn value_of(&self, spelling: &[u8]) -> Option<&[u8]> {
        self.values.get(spelling).map(|value| &**value)
    }

    pub fn is_empty(&self) -> bool {
        self.forms.is_empty()
    }

    pub fn form_count(&self) -> usize {
        self.forms.len()
    }

    pub fn longest_form(&self) -> usize {
        let lengths = self.forms.keys().map(|form| form.bytes.len());
        lengths.max().unwrap_or(0)
    }

    /// The secrets are in no order, and may overlap.
    pub fn find(&self, text: &[u8]) -> Vec<Secret> {
        let mut secrets = Vec::new();
        if self.is_empty() {
            return secrets;
        }
        for (start, form) in self.occurrences(text) {
            let span = start..start + form.bytes.len();
            if let Some(shape) = shape_of(text, &span) {
                let secret = Secret::new(form.widened(text, span), self.forms[form].clone());
                secrets.push(Secret { shape, ..secret });
            }
        }
        for block in encodings::wrapped_base64(text) {
            let mut inside = self.occurrences(&block.joined).into_iter();
            if let Some((_, form)) = inside.find(|(_, form)| form.inside_base64) {
                secrets.push(Secret::new(block.span, self.forms[form].clone()));
            }
        }
        secrets.extend(self.find_in_pieces(text));
        secrets
    }

    /// A stream of messages may carry a secret in pieces, each in the same field of its own message.
    fn find_in_pieces(&self, text: &[u8]) -> Vec<Secret> {
        let mut secrets = Vec::new();
        let mut messages = text.lines().filter(|line| line.contains_str("{\""));
        if messages.nth(1).is_none() {
            return secrets;
        }
        let mut fields: HashMap<&[u8], Vec<&[u8]>> = HashMap::new();
        for node in DataOutline::of_json(text).nodes {
            let piece = node.value.filter(|value| !value.is_empty());
            fields.entry(node.name).or_default().extend(piece);
        }
        for pieces in fields.values().filter(|pieces| pieces.len() > 1) {
            let (mut joined, mut ends) = (Vec::new(), Vec::new());
            for piece in pieces {
                joined.extend(*piece);
                ends.push(joined.len());
            }
            for (start, form) in self.occurrences(&joined) {
                let end = start + form.bytes.len();
                let first = ends.partition_point(|&it| it <= start);
                let last = ends.partition_point(|&it| it < end);
                if first == last || form.bytes.len() < SHORTEST_IN_PIECES {
                    continue;
                }
                for index in first..=last {
                    let (piece, offset) = (pieces[index], ends[index] - pieces[index].len());
                    let part = &piece[start.saturating_sub(offset)..piece.len().min(end - offset)];
                    let mut secret = Secret::new(span_of(text, part), self.forms[form].clone());
                    secret.text = form.bytes.clone();
                    if index > first {
                        secret.shape = Shape::Remainder;
                    }
                    secrets.push(secret);
                }
            }
        }
        secrets
    }

    fn occurrences(&self, text: &[u8]) -> Vec<(usize, &Form)> {
        let mut found = Vec::new();
        let Some(index) = self.index.get_or_init(|| self.make_index()) else {
            for form in self.forms.keys() {
                found.extend(text.find_iter(&form.bytes).map(|start| (start, form)));
            }
            return found;
        };
        for hit in index.automaton.find_overlapping_iter(text) {
            let group = index.groups[hit.pattern()].iter();
            let whole = group.filter(|form| text[hit.start()..].starts_with(&form.bytes));
            found.extend(whole.map(|form| (hit.start(), form)));
        }
        found
    }

    fn make_index(&self) -> Option<Index> {
        if self.forms.len() <= MOST_SEARCHED_SINGLY {
            return None;
        }
        let mut groups: BTreeMap<&[u8], Vec<Form>> = BTreeMap::new();
        for form in self.forms.keys() {
            let start = &form.bytes[..form.bytes.len().min(INDEXED_LENGTH)];
            groups.entry(start).or_default().push(form.clone());
        }
        Some(Index {
            automaton: AhoCorasick::new(groups.keys()).ok()?,
            groups: groups.into_values().collect(),
        })
    }
}

/// How to mask a known value at this place, or `None` if it is there by chance.
pub fn shape_of(text: &[u8], span: &Range<usize>) -> Option<Shape> {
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
