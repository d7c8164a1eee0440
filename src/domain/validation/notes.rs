//! Keeps track of the captures that a scenario defines and reads, and of what is wrong with it.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::mem;

use crate::domain::pattern::secret_name;
use crate::domain::scenario::{Meta, Problems, Span};
use crate::domain::text::is_identifier;

/// What the checks of criteria and of responses share.
pub struct Notes<'a> {
    pub meta: &'a Meta,
    pub problems: &'a mut Problems,
    /// Problems are reported at this place.
    pub at: Option<Span>,
    /// Each capture has the regex of its `.vary`, unless something else can set it too.
    defined: HashMap<String, Option<String>>,
    /// These were read before their definition. In an unordered block a sibling may yet define them.
    awaited: Vec<(String, Option<Span>)>,
}

impl<'a> Notes<'a> {
    pub fn new(meta: &'a Meta, problems: &'a mut Problems) -> Self {
        Self {
            meta,
            problems,
            at: None,
            defined: HashMap::new(),
            awaited: Vec::new(),
        }
    }

    pub fn error(&mut self, message: impl Display) {
        self.problems.error(self.at, message);
    }

    pub fn warn(&mut self, message: impl Display) {
        self.problems.warn(self.at, message);
    }

    /// Gives the value, or notes the error under the name of the field.
    pub fn check<T>(&mut self, field: &str, result: Result<T, impl Display>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                self.error(format!("{field}: {error}"));
                None
            }
        }
    }

    pub fn define_capture(&mut self, id: &str, regex: Option<&str>) {
        if !is_identifier(id) {
            self.error(format!(
                "the capture name {id:?} must match [a-zA-Z_][a-zA-Z0-9_]*"
            ));
        } else if self.meta.vars.contains_key(id) {
            self.error(format!(
                "the capture {id:?} conflicts with the meta.vars key of that name"
            ));
        }
        let known = self.defined.entry(id.into());
        known
            .or_insert(regex.map(String::from))
            .take_if(|known| Some(known.as_str()) != regex);
    }

    pub fn define_secret(&mut self, id: &str) {
        if id.is_empty() || id.contains(char::is_control) {
            self.error("the id of a secret must be one line of text");
        }
        self.defined.insert(secret_name(id), None);
    }

    pub fn read_capture(&mut self, id: &str) {
        if !self.defined.contains_key(id) {
            self.awaited.push((id.into(), self.at));
        }
    }

    /// Sets aside the captures that have been read but not defined.
    pub fn take_awaited(&mut self) -> Vec<(String, Option<Span>)> {
        mem::take(&mut self.awaited)
    }

    pub fn await_again(&mut self, awaited: Vec<(String, Option<Span>)>) {
        self.awaited.extend(awaited);
    }

    /// Reports the captures that a block of steps read too early.
    pub fn end_block(&mut self, is_unordered: bool) {
        for (id, span) in mem::take(&mut self.awaited) {
            if !(is_unordered && self.defined.contains_key(&id)) {
                let message =
                    format!("forward reference: no earlier step defines the capture {id:?}");
                self.problems.error(span, message);
            }
        }
    }

    pub fn captures_of_one_regex(&self) -> HashSet<String> {
        let with_regex = self.defined.iter().filter(|(_, regex)| regex.is_some());
        with_regex.map(|(id, _)| id.clone()).collect()
    }

    pub fn most_captures(&self) -> usize {
        // A temporary path takes a second, hidden name.
        2 * self.defined.len()
    }
}
