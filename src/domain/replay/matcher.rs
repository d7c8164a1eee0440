//! Decides, from the plan and the progress so far, which step takes a call.

use std::mem;

use super::call::Need;
use super::candidates::{Candidate, Candidates};
use super::criteria::{Criteria, Unmet, Watching};
use super::cursor::Cursor;
use super::journal::{Counter, Progress};
use super::lookup::{forbidden_steps, possible_stubs};
use super::plan::{Key, Plan};
use crate::domain::pattern::{Captures, MatchError, Scope};
use crate::domain::scenario::{Location, Order};
use crate::domain::validation::Reply;

/// Further rivals are looked at only once these are ruled out.
const MOST_RIVALS: usize = 64;

pub enum Decision {
    Matched(Taken),
    Needs(Need),
    Passthrough,
    Mismatch,
}

pub struct Taken {
    /// The index in the plan, where stubs follow the steps.
    pub step: u32,
    pub location: Location,
    pub bound: Captures,
    pub counters: Vec<(Counter, u64)>,
    /// The criteria fitted with values that the script itself gave these declared variables.
    pub moved_variables: Vec<String>,
}

/// A step that could take a call.
pub struct Rival {
    pub step: u32,
    pub bound: Captures,
    pub reply: Reply,
}

pub struct Matcher<'a> {
    pub plan: &'a dyn Plan,
    pub progress: &'a dyn Progress,
    pub criteria: Criteria<'a>,
}

impl Matcher<'_> {
    pub fn decide(&self) -> Result<Decision, MatchError> {
        let stored = |name: &str| self.progress.captured(name);
        let mut scope = Scope::new(self.criteria.variables, &stored);
        let Some(cursor) = self.cursor()? else {
            return self.unmatched(&mut scope);
        };
        let argv = &self.criteria.call.argv;
        let mut candidates = Candidates::new(self.plan, self.progress, argv, &cursor.window)?;
        let mut last_resort = None;
        while let Some(candidate) = candidates.next_candidate()? {
            let expectation = &candidate.planned.expectation;
            match self
                .criteria
                .first_unmet(&mut scope, expectation, Watching::On)?
            {
                Some(Unmet::Unread(need)) => return Ok(Decision::Needs(need)),
                Some(_) => {}
                None => {
                    let mut counters = candidate.counters_after_call(&cursor);
                    counters.extend(&candidates.shortcuts);
                    let taken = Taken {
                        step: candidate.step,
                        location: candidate.planned.location,
                        moved_variables: self.criteria.moved_variables(&scope),
                        bound: mem::take(&mut scope.bound),
                        counters,
                    };
                    if !self.criteria.call.ruled_out.contains(&taken.step) {
                        return Ok(Decision::Matched(taken));
                    }
                    last_resort.get_or_insert(taken);
                }
            }
        }
        match last_resort {
            Some(taken) => Ok(Decision::Matched(taken)),
            None => self.unmatched(&mut scope),
        }
    }

    /// The steps that are not ruled out and fit the call as far as it has been read, in order.
    pub fn rivals(&self) -> Result<Vec<Rival>, MatchError> {
        let stored = |name: &str| self.progress.captured(name);
        let mut scope = Scope::new(self.criteria.variables, &stored);
        let mut rivals = Vec::new();
        let Some(cursor) = self.cursor()? else {
            return Ok(rivals);
        };
        let call = self.criteria.call;
        let mut candidates = Candidates::new(self.plan, self.progress, &call.argv, &cursor.window)?;
        while rivals.len() < MOST_RIVALS
            && let Some(Candidate { step, planned, .. }) = candidates.next_candidate()?
        {
            let unmet =
                self.criteria
                    .first_unmet(&mut scope, &planned.expectation, Watching::On)?;
            if matches!(unmet, None | Some(Unmet::Unread(_))) && !call.ruled_out.contains(&step) {
                let bound = mem::take(&mut scope.bound);
                rivals.push(Rival {
                    step,
                    bound,
                    reply: self.plan.reply(step)?,
                });
            }
        }
        Ok(rivals)
    }

    /// A step that says "never" outranks a stub and a passthrough rule, which would hide the call.
    pub fn unmatched(&self, scope: &mut Scope) -> Result<Decision, MatchError> {
        let call = self.criteria.call;
        let stubs = possible_stubs(self.plan, &call.argv)?;
        let answer = match self.first_fitting(scope, &stubs)? {
            Some(decision) => decision,
            None if !call.has_drained_pipe && self.fits_passthrough_rule(scope)? => {
                Decision::Passthrough
            }
            None => return Ok(Decision::Mismatch),
        };
        if let Decision::Needs(_) = answer {
            return Ok(answer);
        }
        let forbidden = forbidden_steps(self.plan, &call.argv)?;
        Ok(match self.first_fitting(scope, &forbidden)? {
            Some(Decision::Needs(need)) => Decision::Needs(need),
            Some(_) => Decision::Mismatch,
            None => answer,
        })
    }

    /// Offers the call to these steps, wherever the scenario has got to.
    fn first_fitting(
        &self,
        scope: &mut Scope,
        steps: &[u32],
    ) -> Result<Option<Decision>, MatchError> {
        for &step in steps {
            let planned = self.plan.step(step)?;
            match self
                .criteria
                .first_unmet(scope, &planned.expectation, Watching::Off)?
            {
                Some(Unmet::Unread(need)) => return Ok(Some(Decision::Needs(need))),
                Some(_) => {}
                None => {
                    return Ok(Some(Decision::Matched(Taken {
                        step,
                        location: planned.location,
                        bound: scope.bound.clone(),
                        counters: Vec::new(),
                        moved_variables: self.criteria.moved_variables(scope),
                    })));
                }
            }
        }
        Ok(None)
    }

    fn fits_passthrough_rule(&self, scope: &mut Scope) -> Result<bool, MatchError> {
        for rule in &self.criteria.variables.meta.passthrough {
            scope.bound.clear();
            if scope.matches_argv(rule, &self.criteria.call.argv)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The position in the call's lane, if it has one.
    pub fn cursor(&self) -> Result<Option<Cursor>, MatchError> {
        if self.plan.step_count() == 0 {
            return Ok(None);
        }
        let lane = match self.criteria.variables.meta.order {
            Order::Strict | Order::Any => Some(0),
            Order::PerCommand => {
                let key = Key::Lane(self.criteria.call.command()).hash();
                self.plan.next_indexed(key, 0)?
            }
        };
        let Some(lane) = lane else { return Ok(None) };
        Ok(Some(Cursor::read(lane, self.plan, self.progress)?))
    }
}
