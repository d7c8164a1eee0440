//! The regexes inside patterns.

use std::cell::{OnceCell, RefCell};

use regex::bytes::Regex;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};

use super::checkpoints::{Checkpoint, Checkpoints};
use super::error::MatchError;
use crate::domain::text::go_regex::{self, RegexError};

pub struct Scan {
    /// In rising order.
    pub ends: Vec<usize>,
    /// How many bytes were read.
    pub length: usize,
}

/// A regex that is compiled only when a search reaches it, and only in the form that is needed.
pub struct Expression {
    source: String,
    searching: OnceCell<Regex>,
    anchored: OnceCell<Regex>,
    automaton: RefCell<Option<Automaton>>,
}

impl Expression {
    pub fn new(source: &str) -> Self {
        Self {
            source: source.into(),
            searching: OnceCell::new(),
            anchored: OnceCell::new(),
            automaton: RefCell::new(None),
        }
    }

    /// Every named group has a `<`, so most regexes are spared the search for their groups.
    pub fn may_name_groups(&self) -> bool {
        self.source.contains('<')
    }

    /// The form that finds a match anywhere in a text.
    pub fn searching(&self) -> Result<&Regex, MatchError> {
        self.compiled(&self.searching, go_regex::compile)
    }

    /// The form that must fill a whole text.
    pub fn anchored(&self) -> Result<&Regex, MatchError> {
        self.compiled(&self.anchored, go_regex::compile_anchored)
    }

    fn compiled<'a>(
        &self,
        cell: &'a OnceCell<Regex>,
        compile: fn(&str) -> Result<Regex, RegexError>,
    ) -> Result<&'a Regex, MatchError> {
        if let Some(regex) = cell.get() {
            return Ok(regex);
        }
        let regex = compile(&self.source)?;
        Ok(cell.get_or_init(|| regex))
    }

    /// Finds each place where the text from `start` on, taken as a whole text, could end and match.
    /// It may leave out those that an earlier scan with these checkpoints has found.
    pub fn scan(
        &self,
        text: &[u8],
        start: usize,
        checkpoints: &mut Checkpoints,
    ) -> Result<Scan, MatchError> {
        let mut slot = self.automaton.borrow_mut();
        let automaton = match &mut *slot {
            Some(built) => built,
            empty => empty.insert(Automaton::new(&self.source)?),
        };
        automaton
            .scan(text, start, checkpoints)
            .ok_or_else(|| MatchError::TooComplex(self.source.clone()))
    }
}

/// Steps through a text byte by byte, so that one pass finds every prefix that matches.
struct Automaton {
    dfa: DFA,
    cache: Cache,
}

impl Automaton {
    fn new(source: &str) -> Result<Self, RegexError> {
        let config = DFA::config()
            .match_kind(MatchKind::All)
            .skip_cache_capacity_check(true);
        let dfa = DFA::builder()
            .configure(config)
            .build(&go_regex::translate(source)?)
            .map_err(|error| RegexError::refused(source, &error))?;
        let cache = dfa.create_cache();
        Ok(Self { dfa, cache })
    }

    /// Gives `None` when the states outgrow the cache.
    fn scan(&mut self, text: &[u8], start: usize, checkpoints: &mut Checkpoints) -> Option<Scan> {
        let Self { dfa, cache } = self;
        let anchored = start::Config::new().anchored(Anchored::Yes);
        let mut state = dfa.start_state(cache, &anchored).ok()?;
        let mut ends = Vec::new();
        let mut place = start;
        while !state.is_dead() {
            let cache_clears = cache.clear_count();
            let checkpoint = Checkpoint {
                place,
                state,
                cache_clears,
            };
            if !checkpoints.pass(checkpoint) {
                break;
            }
            if dfa.next_eoi_state(cache, state).ok()?.is_match() {
                ends.push(place);
            }
            // Looking at the end may have emptied the cache, which invalidates `state`.
            if cache.clear_count() != cache_clears {
                return None;
            }
            let Some(&byte) = text.get(place) else { break };
            state = dfa.next_state(cache, state, byte).ok()?;
            place += 1;
        }
        let length = place - start;
        Some(Scan { ends, length })
    }
}
