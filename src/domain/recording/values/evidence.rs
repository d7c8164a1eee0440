//! What replays have shown of each recorded text.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

use bstr::ByteSlice;

use super::differ::{Differing, may_be_base64};
use crate::domain::recording::observed::value::{Kind, Varying};
use crate::domain::text::{Bytes, stable_hash, stands_apart};

/// Each of these takes all that those before it take.
const SHAPES: [&str; 7] = [
    r"\d+",
    "[0-9a-f]+",
    "[0-9A-Za-z]+",
    "[0-9A-Za-z+/]+",
    r"\S+",
    ".+",
    "(?s:.+)",
];
/// A shorter word recurs by chance, so it varies only where it was seen to.
const SHORTEST_DISTINCT: usize = 4;

/// Texts may be large, and are known by their hashes.
type TextId = u64;

fn id_of(text: &[u8]) -> TextId {
    stable_hash([text])
}

/// A text where it stands. One word may be a password in one argument and a name in the next.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TextPlace(TextId, usize);

impl TextPlace {
    pub fn of(text: &[u8]) -> Self {
        Self(id_of(text), 0)
    }

    pub fn of_variable(name: &str, value: &[u8]) -> Self {
        Self(stable_hash([name.as_bytes(), value]), 0)
    }

    /// Gives the place of each position. The command's own name does not count.
    pub fn of_arguments(argv: &[Bytes]) -> impl Fn(usize) -> Self + use<> {
        let id = stable_hash(argv.iter().skip(1).map(|word| &**word));
        move |position| Self(id, position)
    }
}

/// For the start and the end of each secret, what every replay has there. It is `None` if that varies.
type StandIns = BTreeMap<(usize, usize), Option<Bytes>>;

#[derive(Clone, Default)]
pub struct Evidence {
    stand_ins: HashMap<TextPlace, StandIns>,
    /// For each text that a replay has given too, the start and the end of each part that differed.
    compared: HashMap<TextId, BTreeSet<(usize, usize)>>,
    /// Each value that has differed, with the index of its shape.
    shapes: HashMap<Bytes, usize>,
    /// No rule names these values.
    learned: BTreeSet<Bytes>,
    /// These were equal by chance, since a replay had different values in their places.
    pub untied: HashSet<Bytes>,
    pub steady: HashSet<Bytes>,
    /// No pattern can stand for these contents.
    unsteady: HashSet<TextId>,
    /// These follow from a placeholder or an omitted answer, and so are other texts in every replay.
    replaced: HashMap<TextId, Bytes>,
    /// A replay does not have these inputs, each known by its call and its position.
    pub missing_inputs: HashSet<(String, usize)>,
    /// These contents are those of files of the project.
    copies: HashSet<TextId>,
}

fn shape_of(value: &[u8], sample: &[u8]) -> usize {
    let both = [value, sample].concat();
    let all = |test: fn(&u8) -> bool| both.iter().all(test);
    let is_distinct = value.len() >= SHORTEST_DISTINCT;
    let is_base64 = may_be_base64(value, sample);
    let fits = [
        all(u8::is_ascii_digit),
        is_distinct && all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')),
        !is_base64 && all(u8::is_ascii_alphanumeric),
        all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)),
        all(|byte| !byte.is_ascii_whitespace()),
        !both.contains(&b'\n'),
    ];
    fits.iter().position(|fits| *fits).unwrap_or(fits.len())
}

/// Whether a value and its sample are both numbers, or both hexadecimal.
pub fn is_numeric(value: &[u8], sample: &[u8]) -> bool {
    shape_of(value, sample) <= 1
}

impl Evidence {
    pub fn note_compared(&mut self, text: &[u8]) {
        self.compared.entry(id_of(text)).or_default();
    }

    /// Tells whether that is news. `is_named` says that a rule names the kind of the value.
    pub fn note_varying(&mut self, text: &[u8], parts: &[&Differing], is_named: bool) -> bool {
        let spans = self.compared.entry(id_of(text)).or_default();
        let mut is_news = false;
        for Differing { span, sample, .. } in parts.iter().filter(|it| !it.span.is_empty()) {
            let value = Bytes::from(&text[span.clone()]);
            let shape = shape_of(&value, sample);
            let known = self.shapes.entry(value.clone()).or_insert(shape);
            is_news |= spans.insert((span.start, span.end)) || shape > *known;
            *known = shape.max(*known);
            if !is_named && value.len() >= SHORTEST_DISTINCT {
                self.learned.insert(value);
            }
        }
        is_news
    }

    /// Tells whether that is news.
    pub fn note_stand_in(&mut self, place: TextPlace, part: &Differing) -> bool {
        let spans = self.stand_ins.entry(place).or_default();
        let span = (part.span.start, part.span.end);
        let before = spans.get(&span).cloned();
        let is_steady = before
            .as_ref()
            .is_none_or(|it| it.as_ref() == Some(&part.sample));
        let now = is_steady.then(|| part.sample.clone());
        spans.insert(span, now.clone());
        before != Some(now)
    }

    pub fn stand_ins(&self, place: TextPlace) -> Vec<(Range<usize>, Option<&Bytes>)> {
        let spans = self.stand_ins.get(&place).into_iter().flatten();
        Vec::from_iter(spans.map(|(&(start, end), text)| (start..end, text.as_ref())))
    }

    pub fn was_compared(&self, text: &[u8]) -> bool {
        !self.compared.is_empty() && self.compared.contains_key(&id_of(text))
    }

    pub fn note_unsteady(&mut self, content: &[u8]) -> bool {
        self.unsteady.insert(id_of(content))
    }

    pub fn replace(&mut self, text: &[u8], in_replay: Bytes) {
        self.replaced.insert(id_of(text), in_replay);
    }

    pub fn note_copy(&mut self, content: &[u8]) {
        self.copies.insert(id_of(content));
    }

    fn varying(&self, text: &[u8], span: Range<usize>) -> Varying {
        let value = Bytes::from(&text[span.clone()]);
        let shape = SHAPES[self.shapes[&value]];
        let kind = if self.untied.contains(&value) {
            Kind::Untied(shape)
        } else {
            Kind::Learned(shape)
        };
        Varying { span, kind }
    }

    /// Gives `None` if no replay has given this text.
    pub fn differing(&self, text: &[u8]) -> Option<Vec<Varying>> {
        if self.compared.is_empty() {
            return None;
        }
        let spans = self.compared.get(&id_of(text))?.iter();
        Some(
            spans
                .map(|&(start, end)| self.varying(text, start..end))
                .collect(),
        )
    }

    /// Where a text has a value that was learned from another.
    pub fn learned_in(&self, text: &[u8]) -> Vec<Varying> {
        let mut found = Vec::new();
        for value in &self.learned {
            let spans = text.find_iter(&**value).map(|at| at..at + value.len());
            let words = spans.filter(|span| stands_apart(text, span, u8::is_ascii_alphanumeric));
            found.extend(words.map(|span| self.varying(text, span)));
        }
        found
    }

    /// Takes over only values, so the rules still decide about the rest of each text.
    pub fn adopt_learned(&mut self, other: &Self, is_wanted: impl Fn(&[u8]) -> bool) {
        for value in other.learned.iter().filter(|value| is_wanted(value)) {
            self.shapes.insert(value.clone(), other.shapes[value]);
            self.learned.insert(value.clone());
        }
    }

    pub fn has_learned(&self) -> bool {
        !self.learned.is_empty()
    }

    pub fn has_differed(&self, value: &[u8]) -> bool {
        self.shapes.contains_key(&Bytes::from(value))
    }

    pub fn is_steady(&self, value: &[u8]) -> bool {
        self.steady.contains(&Bytes::from(value))
    }

    pub fn is_unsteady(&self, content: &[u8]) -> bool {
        !self.unsteady.is_empty() && self.unsteady.contains(&id_of(content))
    }

    pub fn as_replayed<'a>(&'a self, text: &'a [u8]) -> &'a [u8] {
        if self.replaced.is_empty() {
            return text;
        }
        self.replaced.get(&id_of(text)).map_or(text, |other| other)
    }

    pub fn lacks_input(&self, call: &str, position: usize) -> bool {
        self.missing_inputs.contains(&(call.into(), position))
    }

    pub fn is_copy(&self, content: &[u8]) -> bool {
        !self.copies.is_empty() && self.copies.contains(&id_of(content))
    }
}
