//! The texts of a run, and what follows from comparing the recorded ones with those of replays.
//!
//! One replay shows what differs. A second one tells a value that is new in every run from one that
//! is settled, and only differs because a replay lacks something.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::mem::discriminant;
use std::ops::Range;

use bstr::ByteSlice;

use super::left::{LeftFile, LeftKind, Translation};
use crate::domain::files::{is_archive, members_of};
use crate::domain::recording::conversation::outline::CallOutline;
use crate::domain::recording::files::inputs::LARGEST_INPUT_FILE;
use crate::domain::recording::observed::call::{
    Channel, InputFile, RecordedCall, RecordingStore, RunFacts,
};
use crate::domain::recording::observed::value::{Kind, Varying};
use crate::domain::recording::values::differ::{Differing, differences, in_line_order_of};
use crate::domain::recording::values::evidence::{Evidence, TextPlace, is_numeric};
use crate::domain::recording::values::varying::{candidates, covers};
use crate::domain::redaction::{Redactor, holds_numbered_or_named};
use crate::domain::scenario::describes_machine;
use crate::domain::system::{AdapterError, JobFile, Streams, Written};
use crate::domain::text::Bytes;

/// Content that differs in more is as good as random.
const MOST_VARYING_BYTES: usize = 1000;
const MOST_NESTED_ARCHIVES: usize = 3;

/// Where a text stands in a run. A call is known by its position in the recording.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    Argument(usize, usize),
    Cwd(usize),
    Variable(usize, String),
    Stdin(usize),
    InputPath(usize, usize),
    InputName(usize, usize, usize),
    InputContent(usize, usize),
    Stdout,
    Stderr,
    Written((JobFile, String)),
    LeftPath(usize),
    LeftContent(usize),
    LeftTarget(usize),
    MemberPath(Box<Slot>, usize),
    MemberContent(Box<Slot>, usize),
}

impl Slot {
    fn is_content(&self) -> bool {
        use Slot::{InputContent, LeftContent, MemberContent, Stdin};
        matches!(
            self,
            Stdin(_) | InputContent(..) | LeftContent(_) | MemberContent(..)
        )
    }
}

#[derive(Default)]
pub struct Samples {
    texts: BTreeMap<Slot, Bytes>,
    arguments: BTreeMap<usize, Vec<Bytes>>,
    /// The archives among them, each with the number of its members.
    archives: BTreeMap<Slot, usize>,
}

/// A text that two replays agree on, and the recording does not.
pub struct Settled {
    text: Bytes,
    parts: Vec<Differing>,
    /// It is there if the two replays agree on all of it.
    in_replay: Option<Bytes>,
    is_binary: bool,
}

#[derive(Default)]
pub struct SampleComparison {
    /// Something differs that no rule names, and there was no second replay to say why.
    pub needs_second: bool,
    pub has_news: bool,
    pub settled: Vec<Settled>,
}

impl Samples {
    /// Adds the texts of `call`, which in this run stands for the recorded call at `index`.
    pub fn add_call(
        &mut self,
        index: usize,
        recorded: &RecordedCall,
        call: &RecordedCall,
        store: &dyn RecordingStore,
    ) -> Result<(), AdapterError> {
        let start = &call.start;
        self.arguments.insert(index, start.argv.clone());
        for (position, argument) in start.argv.iter().enumerate().skip(1) {
            self.add(Slot::Argument(index, position), argument.clone());
        }
        self.add(Slot::Cwd(index), start.cwd.clone());
        for (name, value) in &start.changed_variables {
            if let Some(value) = value.as_ref().filter(|_| !describes_machine(name)) {
                self.add(Slot::Variable(index, name.clone()), value.clone());
            }
        }
        let consumed = CallOutline::of(call, store)?.consumed as u64;
        if (1..=LARGEST_INPUT_FILE).contains(&consumed) {
            let stdin = store.stream(&start.id, Channel::Stdin)?.take(consumed);
            self.add(Slot::Stdin(index), read_all(stdin)?);
        }
        let own = Vec::from_iter(call.inputs());
        let partners = pair_up(&Vec::from_iter(recorded.inputs()), &own, |input| {
            (discriminant(*input), input.path().clone())
        });
        for (position, partner) in partners {
            self.add(
                Slot::InputPath(index, position),
                own[partner].path().clone(),
            );
            if let InputFile::Made(folder) = own[partner] {
                for (number, name) in folder.names().enumerate() {
                    self.add(Slot::InputName(index, position, number), name.clone());
                }
            }
            if let Some(blob) = own[partner].blob() {
                self.add(
                    Slot::InputContent(index, position),
                    read_all(store.blob(blob)?)?,
                );
            }
        }
        Ok(())
    }

    /// Jobs may print their lines in any order.
    pub fn add_streams(&mut self, recorded: &Streams, streams: &Streams) {
        for (slot, recorded, stream) in [
            (Slot::Stdout, &recorded.stdout, &streams.stdout),
            (Slot::Stderr, &recorded.stderr, &streams.stderr),
        ] {
            self.add(slot, in_line_order_of(&recorded.bytes, &stream.bytes));
        }
    }

    pub fn add_written(&mut self, written: &Written) {
        for (key, value) in written {
            self.add(Slot::Written(key.clone()), value.clone());
        }
    }

    /// Also gives the positions of those of `first` that `left` has too.
    pub fn of_left(first: &[LeftFile], left: &[LeftFile]) -> (Self, Vec<usize>) {
        let mut samples = Self::default();
        let partners = pair_up(first, left, |file| {
            (discriminant(&file.kind), file.path.clone())
        });
        for &(position, partner) in &partners {
            samples.add(Slot::LeftPath(position), left[partner].path.clone());
            match left[partner].kind.clone() {
                LeftKind::File(Some(content)) => samples.add(Slot::LeftContent(position), content),
                LeftKind::Link(target) => samples.add(Slot::LeftTarget(position), target),
                _ => {}
            }
        }
        (
            samples,
            partners.into_iter().map(|(position, _)| position).collect(),
        )
    }

    fn add(&mut self, slot: Slot, text: Bytes) {
        self.add_nested(slot, text, 0);
    }

    fn add_nested(&mut self, slot: Slot, text: Bytes, depth: usize) {
        if slot.is_content()
            && depth < MOST_NESTED_ARCHIVES
            && is_archive(&text)
            && let Ok(members) = members_of(&text)
        {
            self.archives.insert(slot.clone(), members.len());
            for (index, member) in members.into_iter().enumerate() {
                let archive = Box::new(slot.clone());
                self.add(Slot::MemberPath(archive.clone(), index), member.path);
                self.add_nested(
                    Slot::MemberContent(archive, index),
                    member.content,
                    depth + 1,
                );
            }
        }
        self.texts.insert(slot, text);
    }

    /// The contents that may be copies of the project's files.
    pub fn kept_contents(&self) -> impl Iterator<Item = &Bytes> {
        let is_kept = |slot: &Slot| matches!(slot, Slot::LeftContent(_) | Slot::MemberContent(..));
        let kept = self.texts.iter().filter(move |(slot, _)| is_kept(slot));
        kept.map(|(_, content)| content)
    }

    pub fn mentions(&self, value: &[u8]) -> bool {
        !value.is_empty() && self.texts.values().any(|text| text.contains_str(value))
    }

    /// These must be the recorded texts. An input that a replay lacks gets no criterion.
    pub fn note_missing_inputs(
        &self,
        replay: &Self,
        calls: &[RecordedCall],
        evidence: &mut Evidence,
    ) {
        evidence.missing_inputs.clear();
        for (own, other) in [(self, replay), (replay, self)] {
            for slot in own
                .texts
                .keys()
                .filter(|slot| !other.texts.contains_key(slot))
            {
                if let Slot::InputPath(call, position) | Slot::InputName(call, position, _) = *slot
                    && replay.texts.contains_key(&Slot::Cwd(call))
                {
                    evidence
                        .missing_inputs
                        .insert((calls[call].start.id.clone(), position));
                }
            }
        }
    }

    /// Notes the values that are new in this run, by an earlier one that had the same answers.
    pub fn note_random_values(&self, earlier: &Self, run: &RunFacts, evidence: &mut Evidence) {
        let mut differing = Evidence::default();
        self.compare(
            earlier,
            Some(self),
            (run, &Redactor::default()),
            &mut differing,
        );
        // Jobs that change places make two constants differ.
        evidence.adopt_learned(&differing, |value| !earlier.mentions(value));
    }

    /// These must be the recorded texts.
    pub fn compare(
        &self,
        first: &Self,
        second: Option<&Self>,
        (run, redactor): (&RunFacts, &Redactor),
        evidence: &mut Evidence,
    ) -> SampleComparison {
        let mut comparer = Comparer {
            run,
            redactor,
            evidence,
            first_samples: HashMap::new(),
            result: SampleComparison::default(),
        };
        let with_places = |(call, argv)| (call, (argv, TextPlace::of_arguments(argv)));
        let arguments = self.arguments.iter().map(|(call, argv)| (*call, &argv[..]));
        let arguments = HashMap::<usize, _>::from_iter(arguments.map(with_places));
        for (slot, text) in &self.texts {
            let Some(sample) = first.texts.get(slot) else {
                continue;
            };
            if let Some(count) = self.archives.get(slot) {
                if first.archives.get(slot) != Some(count) {
                    comparer.result.has_news |= comparer.evidence.note_unsteady(text);
                }
                continue;
            }
            if let Slot::MemberPath(archive, _) | Slot::MemberContent(archive, _) = slot
                && first.archives.get(archive) != self.archives.get(archive)
            {
                continue;
            }
            let second = second.map(|second| second.texts.get(slot).unwrap_or(text));
            let (place, secrets) = match slot {
                Slot::Argument(call, position) => {
                    let (argv, places) = &arguments[call];
                    (
                        places(*position),
                        redactor.find_in_argument(argv, *position),
                    )
                }
                Slot::Variable(_, name) => {
                    (TextPlace::of_variable(name, text), redactor.find(text))
                }
                _ if slot.is_content() && is_bytes(text) => {
                    comparer.compare_binary(text, sample, second);
                    continue;
                }
                _ => (TextPlace::of(text), redactor.find(text)),
            };
            let secrets = Vec::from_iter(secrets.into_iter().map(|it| it.span));
            comparer.compare((text, place, &secrets), sample, second, slot.is_content());
        }
        comparer.result
    }
}

fn is_bytes(content: &[u8]) -> bool {
    content.contains(&0) || !content.is_utf8()
}

fn read_all(mut reader: impl Read) -> Result<Bytes, AdapterError> {
    let mut content = Vec::new();
    reader.read_to_end(&mut content)?;
    Ok(Bytes(content))
}

/// Pairs items of one kind by their paths, then by their last names, and the rest in order.
fn pair_up<T, K: PartialEq>(
    own: &[T],
    others: &[T],
    key: impl Fn(&T) -> (K, Bytes),
) -> Vec<(usize, usize)> {
    let last_name = |path: &Bytes| Bytes::from(path.rsplit_str("/").next().unwrap_or_default());
    let ending = |path: &Bytes| Bytes::from_os(path.path().extension().unwrap_or_default());
    let views: [&dyn Fn(&Bytes) -> Bytes; 4] =
        [&Bytes::clone, &last_name, &ending, &|_| Bytes::default()];
    let (own, others) = (
        Vec::from_iter(own.iter().map(&key)),
        Vec::from_iter(others.iter().map(&key)),
    );
    let mut pairs = BTreeMap::new();
    let mut free = Vec::from_iter(0..others.len());
    for (round, view) in views.into_iter().enumerate() {
        // With a file on only one side, a loose pairing would compare two different files.
        let is_loose = round >= 2;
        if is_loose && free.len() != own.len() - pairs.len() {
            break;
        }
        for (position, (kind, path)) in own.iter().enumerate() {
            let fits =
                |&other: &usize| others[other].0 == *kind && view(&others[other].1) == view(path);
            if !pairs.contains_key(&position)
                && let Some(found) = free.iter().position(fits)
            {
                pairs.insert(position, free.remove(found));
            }
        }
    }
    Vec::from_iter(pairs)
}

struct Comparer<'a> {
    run: &'a RunFacts,
    redactor: &'a Redactor,
    evidence: &'a mut Evidence,
    first_samples: HashMap<Bytes, Bytes>,
    result: SampleComparison,
}

impl Comparer<'_> {
    fn compare(
        &mut self,
        (text, place, secrets): (&Bytes, TextPlace, &[Range<usize>]),
        sample: &Bytes,
        second: Option<&Bytes>,
        is_content: bool,
    ) {
        let mut possible_secrets = secrets.to_vec();
        if holds_numbered_or_named(sample) {
            possible_secrets.extend(self.redactor.short_values_in(text).map(|it| it.span));
        }
        let holes = self.holes(text, sample, &possible_secrets);
        let mut parts = differences(text, sample, &holes);
        let touches = |span: &Range<usize>, part: &Differing| {
            span.start < part.span.end && part.span.start < span.end
        };
        self.evidence.note_compared(text);
        for hole in &holes {
            if !parts.iter().any(|part| touches(hole, part)) {
                self.evidence.steady.insert(text[hole.clone()].into());
            }
        }
        let is_stand_in = |part: &mut Differing| {
            possible_secrets.contains(&part.span)
                && holds_numbered_or_named(&part.sample)
                && self.redactor.find(&part.sample).is_empty()
        };
        for part in parts.extract_if(.., is_stand_in) {
            self.result.has_news |= self.evidence.note_stand_in(place, &part);
        }
        parts.retain(|part| !secrets.iter().any(|secret| touches(secret, part)));
        let is_named = |part: &&Differing| holes.iter().any(|hole| covers(hole, &part.span));
        let (named, unnamed): (Vec<_>, Vec<_>) = parts.iter().partition(is_named);
        self.result.has_news |= self.evidence.note_varying(text, &named, true);
        if unnamed.is_empty() {
            return;
        }
        let Some(second) = second else {
            self.result.needs_second = true;
            return;
        };
        let again = differences(text, second, &holes);
        let (settled, random): (Vec<_>, Vec<_>) =
            unnamed.into_iter().partition(|part| again.contains(part));
        if is_content && is_mostly_random(text, sample, &random) {
            self.result.has_news |= self.evidence.note_unsteady(text);
            return;
        }
        for part in &random {
            let value = Bytes::from(&text[part.span.clone()]);
            if *self
                .first_samples
                .entry(value.clone())
                .or_insert(part.sample.clone())
                != part.sample
            {
                self.result.has_news |= self.evidence.untied.insert(value);
            }
        }
        self.result.has_news |= self.evidence.note_varying(text, &random, false);
        if !settled.is_empty() {
            self.result.settled.push(Settled {
                text: text.clone(),
                parts: settled.into_iter().cloned().collect(),
                in_replay: (sample == second && secrets.is_empty()).then(|| sample.clone()),
                is_binary: false,
            });
        }
    }

    fn compare_binary(&mut self, content: &Bytes, sample: &Bytes, second: Option<&Bytes>) {
        match second {
            _ if content == sample => {}
            None => self.result.needs_second = true,
            Some(second) if second != sample => {
                self.result.has_news |= self.evidence.note_unsteady(content)
            }
            Some(_) => self.result.settled.push(Settled {
                text: content.clone(),
                parts: Vec::new(),
                in_replay: Some(sample.clone()),
                is_binary: true,
            }),
        }
    }

    /// The spans that may be any text in a replay. Of two that overlap, the earlier and longer stays.
    fn holes(&self, text: &[u8], sample: &[u8], secrets: &[Range<usize>]) -> Vec<Range<usize>> {
        let spans = |found: &[Varying]| {
            let mut holes = Vec::from_iter(
                found
                    .iter()
                    .map(|it| it.span.clone())
                    .chain(secrets.iter().cloned()),
            );
            holes.sort_by_key(|span| (span.start, Reverse(span.end)));
            holes.dedup_by(|later, earlier| later.start < earlier.end);
            holes
        };
        let mut found = candidates(text, self.run);
        // Such a folder begins many a path that stays as it is.
        found.retain(|it| it.kind != Kind::Above || text != sample);
        let whole = spans(&found);
        // Of a temporary path, only the folder may have changed.
        found.retain(|it| !matches!(it.kind, Kind::Temporary | Kind::Name));
        let narrow = spans(&found);
        let is_in_narrow = |part: &Differing| narrow.iter().any(|hole| covers(hole, &part.span));
        if text != sample
            && narrow != whole
            && differences(text, sample, &narrow).iter().all(is_in_narrow)
        {
            return narrow;
        }
        whole
    }
}

/// Lines that only change places have no pattern either.
fn is_mostly_random(content: &[u8], sample: &[u8], parts: &[&Differing]) -> bool {
    let varying: usize = parts.iter().map(|part| part.span.len()).sum();
    let is_large_part =
        varying > MOST_VARYING_BYTES || (varying > 80 && 2 * varying > content.len());
    let has_other_form = parts.iter().any(|part| !part.is_in_form);
    is_large_part
        || has_other_form
        || (!parts.is_empty() && *in_line_order_of(content, sample) == *content)
}

impl Settled {
    /// Whether only numbers differ, which may follow from the folder or the machine.
    pub fn is_numeric(&self) -> bool {
        let is_number = |part: &Differing| is_numeric(&self.text[part.span.clone()], &part.sample);
        !self.is_binary && self.parts.iter().all(is_number)
    }

    /// With `has_substitutes`, the recording has placeholders or omitted answers that can explain the
    /// difference. Otherwise a number may follow from the folder or the machine, and a word means that the
    /// script went another way.
    pub fn accept(&self, has_substitutes: bool, back: &Translation, evidence: &mut Evidence) {
        let is_number = |part: &&Differing| is_numeric(&self.text[part.span.clone()], &part.sample);
        match &self.in_replay {
            Some(text) if has_substitutes && self.is_binary => {
                evidence.replace(&self.text, text.clone())
            }
            Some(text) if has_substitutes => evidence.replace(&self.text, back.of(text)),
            _ if self.is_binary => drop(evidence.note_unsteady(&self.text)),
            _ => {
                let numbers = Vec::from_iter(self.parts.iter().filter(is_number));
                evidence.note_varying(&self.text, &numbers, false);
            }
        }
    }

    /// For a text that is itself from a replay, any difference is one between machines.
    pub fn accept_as_varying(&self, evidence: &mut Evidence) {
        if self.is_binary || self.parts.iter().any(|part| !part.is_in_form) {
            evidence.note_unsteady(&self.text);
        }
        evidence.note_varying(&self.text, &Vec::from_iter(&self.parts), false);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_random_only_if_the_earlier_run_had_it_nowhere() {
        let samples = |texts: [&str; 3]| {
            let mut samples = Samples::default();
            for (call, text) in texts.into_iter().enumerate() {
                samples.add(Slot::Stdin(call), text.into());
            }
            samples
        };
        let earlier = samples(["push north", "push south", "tag 48151623"]);
        let later = samples(["push south", "push north", "tag 27182818"]);
        let mut evidence = Evidence::default();
        later.note_random_values(&earlier, &RunFacts::default(), &mut evidence);
        assert!(evidence.has_differed(b"27182818"));
        assert!(!evidence.has_differed(b"north") && !evidence.has_differed(b"south"));
    }
}
