//! Decides, from the plan and the progress so far, which step takes a call.

use super::candidates::Candidates;
use super::cursor::Cursor;
use super::journal::{Counter, Progress};
use super::plan::{Key, Plan};
use crate::domain::pattern::{
    Captures, MatchError, Scope, Variables, without_line_end_differences,
};
use crate::domain::scenario::{Content, Expectation, Fixtures, Location, Order};
use crate::domain::text::{Bytes, command_of};

pub struct Call {
    pub argv: Vec<Bytes>,
    pub cwd: Bytes,
    /// `None` until a step asks for it.
    pub stdin: Option<Bytes>,
}

impl Call {
    pub fn command(&self) -> &[u8] {
        command_of(&self.argv)
    }
}

pub enum Decision {
    Matched(Taken),
    NeedStdin,
    Passthrough,
    Mismatch,
}

pub struct Taken {
    pub step: u32,
    pub location: Location,
    pub bound: Captures,
    pub counters: Vec<(Counter, u64)>,
}

/// The first criterion of a step that a call does not meet.
pub enum Unmet {
    Argv,
    Cwd,
    Env(String),
    UnreadStdin,
    Stdin,
}

pub struct Matcher<'a> {
    pub plan: &'a dyn Plan,
    pub progress: &'a dyn Progress,
    pub variables: &'a Variables<'a>,
    pub fixtures: &'a dyn Fixtures,
    pub call: &'a Call,
}

impl Matcher<'_> {
    pub fn decide(&self) -> Result<Decision, MatchError> {
        let stored = |name: &str| self.progress.captured(name);
        let mut scope = Scope::new(self.variables, &stored);
        let Some(cursor) = self.cursor()? else {
            return self.unmatched(&mut scope);
        };
        let mut candidates =
            Candidates::new(self.plan, self.progress, &self.call.argv, &cursor.window)?;
        while let Some(candidate) = candidates.next_candidate()? {
            match self.first_unmet(&mut scope, &candidate.planned.expectation)? {
                Some(Unmet::UnreadStdin) => return Ok(Decision::NeedStdin),
                Some(_) => {}
                None => {
                    let mut counters = candidate.counters_after_call(&cursor);
                    counters.extend(candidates.shortcuts);
                    return Ok(Decision::Matched(Taken {
                        step: candidate.step,
                        location: candidate.planned.location,
                        bound: scope.bound,
                        counters,
                    }));
                }
            }
        }
        self.unmatched(&mut scope)
    }

    /// A step that says "never" outranks a passthrough rule, since the alternative is to run for
    /// real.
    fn unmatched(&self, scope: &mut Scope) -> Result<Decision, MatchError> {
        if !self.fits_passthrough_rule(scope)? {
            return Ok(Decision::Mismatch);
        }
        let forbidden = Key::Forbidden(self.call.command()).hash();
        let mut from = 0;
        while let Some(step) = self.plan.next_indexed(forbidden, from)? {
            match self.first_unmet(scope, &self.plan.step(step)?.expectation)? {
                None => return Ok(Decision::Mismatch),
                Some(Unmet::UnreadStdin) => return Ok(Decision::NeedStdin),
                Some(_) => from = step + 1,
            }
        }
        Ok(Decision::Passthrough)
    }

    fn fits_passthrough_rule(&self, scope: &mut Scope) -> Result<bool, MatchError> {
        for rule in &self.variables.meta.passthrough {
            scope.bound.clear();
            if scope.matches_argv(rule, &self.call.argv)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The position in the call's lane, if it has one.
    pub fn cursor(&self) -> Result<Option<Cursor>, MatchError> {
        let lane = match self.variables.meta.order {
            Order::Strict | Order::Any => Some(0),
            Order::PerCommand => {
                let key = Key::Lane(self.call.command()).hash();
                self.plan.next_indexed(key, 0)?
            }
        };
        let Some(lane) = lane else { return Ok(None) };
        Ok(Some(Cursor::read(lane, self.plan, self.progress)?))
    }

    /// Stdin comes last, so that it is read only for a step that otherwise fits.
    pub fn first_unmet(
        &self,
        scope: &mut Scope,
        expectation: &Expectation,
    ) -> Result<Option<Unmet>, MatchError> {
        scope.bound.clear();
        if !scope.matches_argv(&expectation.argv, &self.call.argv)? {
            return Ok(Some(Unmet::Argv));
        }
        if let Some(pattern) = &expectation.cwd
            && !self.cwd_fits(scope, pattern)?
        {
            return Ok(Some(Unmet::Cwd));
        }
        for (name, pattern) in &expectation.env {
            if !self.variable_fits(scope, name, pattern)? {
                return Ok(Some(Unmet::Env(name.clone())));
            }
        }
        if let Some(wanted) = &expectation.stdin {
            let Some(stdin) = &self.call.stdin else {
                return Ok(Some(Unmet::UnreadStdin));
            };
            if !self.stdin_fits(scope, wanted, stdin)? {
                return Ok(Some(Unmet::Stdin));
            }
        }
        Ok(None)
    }

    /// A folder that was entered through a link fits under either of its names.
    fn cwd_fits(&self, scope: &mut Scope, pattern: &[u8]) -> Result<bool, MatchError> {
        if scope.matches(pattern, &self.call.cwd)? {
            return Ok(true);
        }
        match self.variables.environment.logical_cwd() {
            Some(logical) if logical != self.call.cwd => scope.matches(pattern, &logical),
            _ => Ok(false),
        }
    }

    fn variable_fits(
        &self,
        scope: &mut Scope,
        name: &str,
        pattern: &[u8],
    ) -> Result<bool, MatchError> {
        match self.variables.environment.var(name) {
            Some(value) => scope.matches(pattern, &value),
            None => Ok(false),
        }
    }

    fn stdin_fits(
        &self,
        scope: &mut Scope,
        wanted: &Content,
        stdin: &Bytes,
    ) -> Result<bool, MatchError> {
        match wanted {
            Content::Inline(pattern) => scope.matches(
                &without_line_end_differences(pattern),
                &without_line_end_differences(stdin),
            ),
            Content::File(path) => Ok(self.fixtures.read(path)? == *stdin),
        }
    }
}
