//! The backtracking search behind a pattern.
//!
//! Each part remembers where it has already ended without success and never ends there again, so any
//! number of wildcards costs parts × text. Only a capture that recurs in the same pattern defeats that
//! memory, and there the work is capped. The stack is explicit because a pattern may have thousands of parts.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use bstr::ByteSlice;
use regex::bytes::Regex;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};

use super::error::MatchError;
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::domain::text::go_regex::{self, RegexError};

const MOST_TRIES_WITH_REPEATS: usize = 2_000_000;

pub type Captures = BTreeMap<String, Bytes>;

/// Gives the value of a capture, if it has been set.
pub type CaptureLookup<'a> = &'a dyn Fn(&str) -> Result<Option<Bytes>, AdapterError>;

pub enum Op {
    Text(Vec<u8>),
    OneOf(Vec<Bytes>),
    /// A capture that an earlier op binds.
    Repeat(String),
    Any(Option<String>),
    /// A regex that finds a match somewhere in a whole argument.
    Search(Rc<Expression>),
    /// A regex that fills a slot.
    Slot(Rc<Expression>, Option<String>),
    Temp(String, Vec<Bytes>),
    Rest,
}

/// A regex that is compiled only when a search reaches it, and only in the form that is needed.
pub struct Expression {
    source: String,
    searching: OnceCell<Regex>,
    anchored: OnceCell<Regex>,
    automaton: RefCell<Option<(DFA, Cache)>>,
}

impl Expression {
    pub fn new(source: &str) -> Self {
        Self {
            source: source.into(),
            searching: OnceCell::new(),
            anchored: OnceCell::new(),
            automaton: None.into(),
        }
    }

    fn regex(&self, anchored: bool) -> Result<&Regex, MatchError> {
        let cell = if anchored {
            &self.anchored
        } else {
            &self.searching
        };
        if let Some(regex) = cell.get() {
            return Ok(regex);
        }
        let regex = if anchored {
            go_regex::compile_anchored(&self.source)
        } else {
            go_regex::compile(&self.source)
        }?;
        Ok(cell.get_or_init(|| regex))
    }

    /// Every length at which a prefix of `text`, taken as a whole text, matches. One pass finds them all.
    fn prefix_lengths(&self, text: &[u8]) -> Result<Vec<usize>, MatchError> {
        let mut slot = self.automaton.borrow_mut();
        let (dfa, cache) = match &mut *slot {
            Some(built) => built,
            empty => {
                let config = DFA::config()
                    .match_kind(MatchKind::All)
                    .skip_cache_capacity_check(true);
                let dfa = DFA::builder()
                    .configure(config)
                    .build(&go_regex::translate(&self.source)?)
                    .map_err(|error| RegexError::refused(&self.source, &error))?;
                let cache = dfa.create_cache();
                empty.insert((dfa, cache))
            }
        };
        let too_complex = || MatchError::TooComplex(self.source.clone());
        let anchored = start::Config::new().anchored(Anchored::Yes);
        let mut state = dfa
            .start_state(cache, &anchored)
            .map_err(|_| too_complex())?;
        let mut lengths = Vec::new();
        for length in 0..=text.len() {
            let clears = cache.clear_count();
            if dfa
                .next_eoi_state(cache, state)
                .map_err(|_| too_complex())?
                .is_match()
            {
                lengths.push(length);
            }
            // Looking at the end may have emptied the cache, which invalidates `state`.
            if cache.clear_count() != clears {
                return Err(too_complex());
            }
            let Some(&byte) = text.get(length) else { break };
            state = dfa
                .next_state(cache, state, byte)
                .map_err(|_| too_complex())?;
            if state.is_dead() {
                break;
            }
        }
        Ok(lengths)
    }
}

struct Choice<'a> {
    op: usize,
    start: usize,
    ends: Box<dyn Iterator<Item = usize> + 'a>,
    bindings: usize,
    epoch: usize,
}

/// Where an op has ended before. It holds only under the recurring captures of its epoch.
#[derive(Clone, Default)]
struct Tried {
    epoch: usize,
    span: Range<usize>,
    ends: HashSet<usize>,
}

pub struct Search<'a> {
    ops: &'a [Op],
    text: &'a [u8],
    separated: bool,
    captured: CaptureLookup<'a>,
    bindings: Vec<(String, Range<usize>)>,
    recurring: HashSet<&'a str>,
    tried: Vec<Tried>,
}

impl<'a> Search<'a> {
    pub fn new(
        ops: &'a [Op],
        text: &'a [u8],
        separated: bool,
        captured: CaptureLookup<'a>,
    ) -> Self {
        let recurring = ops
            .iter()
            .filter_map(|op| {
                if let Op::Repeat(id) = op {
                    Some(&**id)
                } else {
                    None
                }
            })
            .collect();
        Self {
            ops,
            text,
            separated,
            captured,
            bindings: Vec::new(),
            recurring,
            tried: vec![Tried::default(); ops.len()],
        }
    }

    pub fn run(mut self) -> Result<Option<Captures>, MatchError> {
        let mut choices: Vec<Choice> = Vec::new();
        let (mut op, mut at, mut epoch, mut tries) = (0, 0, 0, 0);
        loop {
            if op < self.ops.len() {
                let ends = self.ends(op, at, epoch)?;
                choices.push(Choice {
                    op,
                    start: at,
                    ends,
                    bindings: self.bindings.len(),
                    epoch,
                });
            } else if at == self.text.len() {
                let values = self
                    .bindings
                    .into_iter()
                    .map(|(name, span)| (name, self.text[span].into()));
                return Ok(Some(values.collect()));
            }
            loop {
                let Some(choice) = choices.last_mut() else {
                    return Ok(None);
                };
                let Some(end) = choice.ends.next() else {
                    choices.pop();
                    continue;
                };
                tries += 1;
                if !self.recurring.is_empty() && tries >= MOST_TRIES_WITH_REPEATS {
                    return Err(MatchError::TooAmbiguous);
                }
                self.bindings.truncate(choice.bindings);
                if self.accept(choice.op, choice.start..end)? {
                    let new = &self.bindings[choice.bindings..];
                    let recurs = new.iter().any(|(name, _)| self.recurring.contains(&**name));
                    (op, at, epoch) = (
                        choice.op + 1,
                        end,
                        if recurs { tries } else { choice.epoch },
                    );
                    break;
                }
            }
        }
    }

    fn argument_end(&self, start: usize) -> usize {
        let separator = if self.separated {
            self.text[start..].find_byte(0)
        } else {
            None
        };
        separator.map_or(self.text.len(), |length| start + length)
    }

    fn bound(&self, id: &str) -> Option<&'a [u8]> {
        self.bindings
            .iter()
            .rfind(|(name, _)| name == id)
            .map(|(_, span)| &self.text[span.clone()])
    }

    /// The places where `op` could end, the preferred one first.
    fn ends(
        &mut self,
        op: usize,
        start: usize,
        epoch: usize,
    ) -> Result<Box<dyn Iterator<Item = usize> + 'a>, MatchError> {
        if self.tried[op].epoch != epoch {
            self.tried[op] = Tried {
                epoch,
                ..Tried::default()
            };
        }
        let (text, rest) = (self.text, &self.text[start..]);
        let after = |prefix: &[u8]| rest.starts_with(prefix).then_some(start + prefix.len());
        let mut ends: Vec<usize> = match &self.ops[op] {
            Op::Text(prefix) => return Ok(Box::new(after(prefix).into_iter())),
            Op::Repeat(id) => return Ok(Box::new(self.bound(id).and_then(after).into_iter())),
            Op::Search(_) => return Ok(Box::new(std::iter::once(self.argument_end(start)))),
            Op::Rest => {
                let span = self.untried(op, start, |_| text.len());
                return Ok(Box::new(
                    span.filter(move |&end| end == start || text[end - 1] == 0),
                ));
            }
            Op::Any(id) => {
                let span = match id {
                    Some(id) if self.recurring.contains(&**id) => {
                        start..self.argument_end(start) + 1
                    }
                    _ => self.untried(op, start, |search| search.argument_end(start)),
                };
                return Ok(places_before(self.ops.get(op + 1), text, span));
            }
            Op::OneOf(texts) => texts.iter().filter_map(|prefix| after(prefix)).collect(),
            Op::Slot(expression, _) => {
                let lengths = expression.prefix_lengths(&text[start..self.argument_end(start)])?;
                lengths
                    .into_iter()
                    .rev()
                    .map(|length| start + length)
                    .collect()
            }
            Op::Temp(_, folders) => {
                let names = folders
                    .iter()
                    .filter_map(|folder| after(folder))
                    .flat_map(|at| name_ends(text, at));
                return Ok(Box::new(names.collect::<Vec<_>>().into_iter()));
            }
        };
        if self.recurring.is_empty() {
            ends.retain(|&end| self.tried[op].ends.insert(end));
        }
        Ok(Box::new(ends.into_iter()))
    }

    /// The ends from `start` to the op's limit, less those that an earlier visit covered.
    fn untried(&mut self, op: usize, start: usize, limit: impl Fn(&Self) -> usize) -> Range<usize> {
        let earlier = self.tried[op].span.clone();
        if earlier.contains(&start) {
            return start..start;
        }
        let end = limit(self) + 1;
        self.tried[op].span = start..end;
        start..if earlier.end == end {
            earlier.start
        } else {
            end
        }
    }

    /// Makes the checks that need the whole span, and binds.
    fn accept(&mut self, op: usize, span: Range<usize>) -> Result<bool, MatchError> {
        let taken = &self.text[span.clone()];
        match &self.ops[op] {
            Op::Any(Some(id)) | Op::Slot(_, Some(id)) => self.bindings.push((id.clone(), span)),
            Op::Temp(id, _) => {
                let claim = claim_on(taken);
                if self.bound(&claim).is_some() || (self.captured)(&claim)?.is_some() {
                    return Ok(false);
                }
                self.bindings.extend([(claim, 0..0), (id.clone(), span)]);
            }
            Op::Search(expression) if !expression.source.contains('<') => {
                // Go reads a stray byte as U+FFFD.
                return Ok(expression
                    .regex(false)?
                    .is_match(taken.to_str_lossy().as_bytes()));
            }
            kind @ (Op::Search(expression) | Op::Slot(expression, None))
                if expression.source.contains('<') =>
            {
                let regex = expression.regex(matches!(kind, Op::Slot(..)))?;
                let Some(groups) = regex.captures(taken) else {
                    return Ok(false);
                };
                for name in regex.capture_names().flatten() {
                    let found = groups.name(name).map_or(0..0, |group| group.range());
                    self.bindings.push((
                        name.into(),
                        span.start + found.start..span.start + found.end,
                    ));
                }
            }
            _ => {}
        }
        Ok(true)
    }
}

/// The places in `span` at which the next op could begin, nearest first.
fn places_before<'a>(
    next: Option<&'a Op>,
    text: &'a [u8],
    span: Range<usize>,
) -> Box<dyn Iterator<Item = usize> + 'a> {
    match next {
        None => Box::new(span.contains(&text.len()).then_some(text.len()).into_iter()),
        Some(Op::Text(follower)) if !span.is_empty() => {
            let within = &text[..text.len().min(span.end - 1 + follower.len())];
            let finder = memchr::memmem::Finder::new(follower);
            let mut from = span.start;
            Box::new(std::iter::from_fn(move || {
                let found = from + finder.find(within.get(from..)?)?;
                from = found + 1;
                Some(found)
            }))
        }
        Some(_) => Box::new(span),
    }
}

/// Where a file name could end, given that its folder ends at `at`; the longest first.
fn name_ends(text: &[u8], at: usize) -> impl Iterator<Item = usize> {
    let start = at
        + text[at..]
            .iter()
            .take_while(|byte| b"/\\".contains(byte))
            .count();
    let length = text[start..]
        .iter()
        .take(255)
        .take_while(|byte| !b"/\\\0 \t\r\n\"'".contains(byte))
        .count();
    let is_name = start > at
        && text[start..start + length]
            .iter()
            .any(u8::is_ascii_alphanumeric);
    (start + 1..=start + if is_name { length } else { 0 }).rev()
}

/// The hidden capture that marks a path as taken by a `.temp` part. No identifier starts with `=`.
fn claim_on(path: &[u8]) -> String {
    format!("={}", path.as_bstr())
}
