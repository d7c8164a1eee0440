//! Matches the arguments of a call with a step's `argv` and `flags` together.

use serde_json::Value;

use super::flags::{Word, split_into_words};
use crate::domain::pattern::{MatchError, Scope, compare, escaped, is_rest};
use crate::domain::scenario::{Expectation, Flag};
use crate::domain::text::Bytes;

/// Patterns can make the ways to pair flags with their uses grow as a factorial.
const MOST_TRIES: usize = 200_000;

pub fn arguments_fit(
    scope: &mut Scope,
    expectation: &Expectation,
    argv: &[Bytes],
) -> Result<bool, MatchError> {
    if expectation.flags.is_empty() && expectation.json_arguments.is_empty() {
        return scope.matches_argv(&expectation.argv, argv);
    }
    let mut search = Pairing::new(scope, expectation, argv);
    search.fits_from(0)
}

pub struct Unpaired<'a> {
    pub flag: &'a Flag,
    /// The values of a use of the flag that does not fit, if there is one.
    pub nearest: Option<Vec<Bytes>>,
}

/// Pairs each flag with a use of it, taking a choice back if what follows does not fit.
pub struct Pairing<'a, 's> {
    scope: &'a mut Scope<'s>,
    expectation: &'a Expectation,
    words: Vec<Word>,
    is_taken: Vec<bool>,
    tries: usize,
}

impl<'a, 's> Pairing<'a, 's> {
    pub fn new(scope: &'a mut Scope<'s>, expectation: &'a Expectation, argv: &[Bytes]) -> Self {
        let words = split_into_words(&expectation.flags, argv);
        Self {
            scope,
            expectation,
            is_taken: vec![false; words.len()],
            words,
            tries: 0,
        }
    }

    fn fits_from(&mut self, index: usize) -> Result<bool, MatchError> {
        let Some(flag) = self.expectation.flags.get(index) else {
            let remaining = self.remaining();
            return self.remaining_fit(
                &mut self.expectation.argv.clone(),
                &remaining,
                &mut Vec::new(),
            );
        };
        let mut tried = Vec::new();
        for word in self.free_uses_of(flag) {
            // A use that is spelt like one that has failed would fail too.
            if tried
                .iter()
                .any(|&other: &usize| self.words[other].spelling == self.words[word].spelling)
            {
                continue;
            }
            let bound = self.scope.bound.clone();
            if self.take(flag, word)? {
                if self.fits_from(index + 1)? {
                    return Ok(true);
                }
                self.is_taken[word] = false;
                tried.push(word);
            }
            self.scope.bound = bound;
        }
        Ok(false)
    }

    fn free_uses_of(&self, flag: &Flag) -> Vec<usize> {
        let is_free_use = |&word: &usize| !self.is_taken[word] && self.words[word].is_use_of(flag);
        (0..self.words.len()).filter(is_free_use).collect()
    }

    fn take(&mut self, flag: &Flag, word: usize) -> Result<bool, MatchError> {
        self.count_try()?;
        for (pattern, value) in flag.values.iter().zip(&self.words[word].values) {
            if !self.scope.matches(pattern, value)? {
                return Ok(false);
            }
        }
        self.is_taken[word] = true;
        Ok(true)
    }

    fn count_try(&mut self) -> Result<(), MatchError> {
        self.tries += 1;
        if self.tries > MOST_TRIES {
            return Err(MatchError::TooManyPairings);
        }
        Ok(())
    }

    /// The arguments that no flag has taken.
    pub fn remaining(&self) -> Vec<Bytes> {
        let words = self.words.iter().zip(&self.is_taken);
        let free = words.filter(|(_, is_taken)| !**is_taken);
        free.flat_map(|(word, _)| word.spelling.iter().cloned())
            .collect()
    }

    /// Tries each argument that is JSON in the place of each `json` element. `chosen` holds the choices so far.
    fn remaining_fit(
        &mut self,
        patterns: &mut [Bytes],
        argv: &[Bytes],
        chosen: &mut Vec<Value>,
    ) -> Result<bool, MatchError> {
        let Some(&position) = self.expectation.json_arguments.keys().nth(chosen.len()) else {
            return self.choices_fit(patterns, argv, chosen);
        };
        // Unless a `.rest` comes before it, an element has only one argument that it can stand for.
        let candidates = if patterns[..position].iter().any(|pattern| is_rest(pattern)) {
            argv
        } else {
            argv.get(position..=position).unwrap_or_default()
        };
        for argument in candidates {
            let Ok(value) = serde_json::from_slice(argument) else {
                continue;
            };
            self.count_try()?;
            patterns[position] = Bytes(escaped(argument));
            chosen.push(value);
            if self.remaining_fit(patterns, argv, chosen)? {
                return Ok(true);
            }
            chosen.pop();
        }
        Ok(false)
    }

    fn choices_fit(
        &mut self,
        patterns: &[Bytes],
        argv: &[Bytes],
        chosen: &[Value],
    ) -> Result<bool, MatchError> {
        let bound = self.scope.bound.clone();
        if self.scope.matches_argv(patterns, argv)? && self.data_fits(chosen)? {
            return Ok(true);
        }
        self.scope.bound = bound;
        Ok(false)
    }

    fn data_fits(&mut self, chosen: &[Value]) -> Result<bool, MatchError> {
        for (expected, received) in self.expectation.json_arguments.values().zip(chosen) {
            if compare(self.scope, expected, received, true)?.is_some() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn take_first_use(&mut self, flag: &Flag) -> Result<bool, MatchError> {
        for word in self.free_uses_of(flag) {
            if self.take(flag, word)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Pairs the flags without taking any choice back, for a diagnosis. Gives the first flag that
    /// finds no partner.
    pub fn first_unpaired(&mut self) -> Result<Option<Unpaired<'a>>, MatchError> {
        let mut unpaired = None;
        for flag in &self.expectation.flags {
            // The later flags take their uses too, so that none of those is blamed.
            if !self.take_first_use(flag)? && unpaired.is_none() {
                unpaired = Some(flag);
            }
        }
        let Some(flag) = unpaired else {
            return Ok(None);
        };
        let nearest = self
            .free_uses_of(flag)
            .first()
            .map(|&word| self.words[word].values.clone());
        Ok(Some(Unpaired { flag, nearest }))
    }
}
