//! Compares a journalled call with a step.
//!
//! The journal holds no call's environment or files, and has stdin only if a step asked for it. So
//! only the arguments can be compared again; for the rest there is what the matcher found at the time.

use std::cell::RefCell;

use bstr::ByteSlice;

use crate::domain::pattern::{ANY, Captures, Part, Scope, has_braces, is_rest, parse};
use crate::domain::redaction::PLACEHOLDER;
use crate::domain::replay::arguments::arguments_fit;
use crate::domain::replay::journal::{CallRecord, Outcome};
use crate::domain::replay::mismatch::{Near, Reason};
use crate::domain::replay::results::StepResult;
use crate::domain::scenario::Expectation;
use crate::domain::text::{Bytes, command_of};

pub struct Comparison<'a> {
    pub steps: &'a [StepResult],
    pub scope: Scope<'a>,
    /// The scope reads its stored captures from here.
    pub captures: &'a RefCell<Captures>,
    /// How many comparisons have been made.
    pub made: usize,
}

impl Comparison<'_> {
    pub fn fits(&mut self, step: usize, call: &CallRecord) -> bool {
        match &call.outcome {
            Outcome::Matched { step: taken, .. } if *taken as usize == step => {
                self.scope.bound.clear();
                return true;
            }
            Outcome::Unexpected(mismatch) => {
                // Arguments get a second look, since they may have lacked only a capture.
                let is_refusal = |near: &Near| near.step as usize == step && is_beyond_argv(near);
                if mismatch.expected.as_ref().is_some_and(is_refusal) {
                    return false;
                }
            }
            _ => {}
        }
        self.arguments_fit(step, call)
    }

    pub fn arguments_fit(&mut self, step: usize, call: &CallRecord) -> bool {
        self.made += 1;
        let expectation = &self.steps[step].expectation;
        if expectation.command() != command_of(&call.argv) {
            return false;
        }
        if self.matches(expectation, call) {
            return true;
        }
        let Some(loose) = self.without_unknowns(expectation, call) else {
            return false;
        };
        self.matches(&loose, call)
    }

    /// A pattern that is too costly to match is one that does not fit.
    pub fn matches(&mut self, expectation: &Expectation, call: &CallRecord) -> bool {
        self.scope.bound.clear();
        let result = arguments_fit(&mut self.scope, expectation, &call.argv);
        result.unwrap_or(false)
    }

    /// The step with a wildcard for each pattern that cannot be compared, if it has such a one.
    fn without_unknowns(
        &self,
        expectation: &Expectation,
        call: &CallRecord,
    ) -> Option<Expectation> {
        let is_masked = |argument: &Bytes| argument.contains_str(PLACEHOLDER);
        let mut loose = None;
        for (index, pattern) in expectation.argv.iter().enumerate() {
            let is_variable = has_braces(pattern) && !is_rest(pattern);
            let is_hidden = is_variable && call.argv.get(index).is_some_and(is_masked);
            if is_hidden || self.needs_unset_capture(pattern) {
                loose.get_or_insert_with(|| expectation.clone()).argv[index] = ANY.into();
            }
        }
        for (index, flag) in expectation.flags.iter().enumerate() {
            for (place, pattern) in flag.values.iter().enumerate() {
                let may_be_hidden = has_braces(pattern) && call.argv.iter().any(is_masked);
                if may_be_hidden || self.needs_unset_capture(pattern) {
                    let loose = loose.get_or_insert_with(|| expectation.clone());
                    loose.flags[index].values[place] = ANY.into();
                }
            }
        }
        loose
    }

    fn needs_unset_capture(&self, pattern: &[u8]) -> bool {
        if !has_braces(pattern) {
            return false;
        }
        let captures = self.captures.borrow();
        let parts = parse(pattern, self.scope.variables.meta);
        parts
            .iter()
            .any(|part| matches!(part, Part::Capture(id) if !captures.contains_key(*id)))
    }

    /// Stores the captures that the step sets when it takes the call, or forgets those of a call that was not made.
    pub fn keep_captures(&mut self, step: usize, call: Option<&CallRecord>, of_reply: Captures) {
        let expectation = &self.steps[step].expectation;
        let is_bound = call.is_some_and(|call| self.matches(expectation, call));
        let mut captures = self.captures.borrow_mut();
        if is_bound {
            captures.append(&mut self.scope.bound);
        } else {
            for pattern in expectation.words() {
                let parts = parse(&pattern, self.scope.variables.meta);
                for id in parts.iter().flat_map(Part::binds) {
                    captures.remove(&id);
                }
            }
        }
        captures.extend(of_reply);
    }
}

/// Whether the matcher found that the call meets the step's criteria, and refused it only for its place.
pub fn is_misplaced(near: &Near) -> bool {
    matches!(
        near.reason,
        Reason::UsedUp { .. } | Reason::TooEarly | Reason::AlreadyPassed
    )
}

/// Whether the matcher found that the arguments fit, and that another criterion does not.
pub fn is_beyond_argv(near: &Near) -> bool {
    let is_in_argv = matches!(
        near.reason,
        Reason::Argument { .. }
            | Reason::AfterRest { .. }
            | Reason::Flag { .. }
            | Reason::BesideFlags(_)
    );
    !is_in_argv && !is_misplaced(near)
}
