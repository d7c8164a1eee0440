//! Decides, from the plan and the progress so far, which step takes a call.

use std::mem;
use std::ops::Range;

use super::call::Need;
use super::candidates::{Candidate, Candidates};
use super::criteria::{CallJudge, Unmet, Watching};
use super::cursor::Cursor;
use super::journal::{Counter, Progress};
use super::lookup::{ReadStdin, forbidden_steps, possible_stubs};
use super::mismatch::Ban;
use super::plan::{Key, Plan};
use crate::domain::pattern::{Captures, MatchError, Scope};
use crate::domain::scenario::{Location, Order};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::domain::validation::Reply;

/// Further candidates are looked at only once these are ruled out.
const MOST_CANDIDATES: usize = 64;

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
pub struct FittingStep {
    pub step: u32,
    pub bound: Captures,
    pub reply: Reply,
}

pub struct Matcher<'a> {
    pub plan: &'a dyn Plan,
    pub progress: &'a dyn Progress,
    pub judge: CallJudge<'a>,
}

impl Matcher<'_> {
    pub fn decide(&self) -> Result<Decision, MatchError> {
        let stored = |name: &str| self.progress.captured(name);
        let mut scope = Scope::new(self.judge.variables, &stored);
        if self.never_rule(&mut scope)?.is_some() {
            return Ok(Decision::Mismatch);
        }
        let Some(cursor) = self.cursor()? else {
            return self.unmatched(&mut scope);
        };
        let mut candidates = self.candidates_at(&cursor)?;
        let mut last_resort = None;
        while let Some(candidate) = candidates.next_candidate()? {
            let expectation = &candidate.planned.expectation;
            match self
                .judge
                .first_unmet(&mut scope, expectation, Watching::On)?
            {
                Some(Unmet::Unread(need, _)) => return Ok(Decision::Needs(need)),
                Some(_) => {}
                None => {
                    let mut counters = candidate.counters_after_call(&cursor);
                    counters.extend(&candidates.shortcuts);
                    let taken = Taken {
                        step: candidate.step,
                        location: candidate.planned.location,
                        moved_variables: self.judge.moved_variables(&scope),
                        bound: mem::take(&mut scope.bound),
                        counters,
                    };
                    if let Some(refusal) =
                        self.refusal(&mut scope, cursor.window.start..taken.step)?
                    {
                        return Ok(refusal);
                    }
                    if !self.judge.call.ruled_out.contains(&taken.step) {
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
    pub fn candidates(&self) -> Result<Vec<FittingStep>, MatchError> {
        let stored = |name: &str| self.progress.captured(name);
        let mut scope = Scope::new(self.judge.variables, &stored);
        let mut fitting = Vec::new();
        let Some(cursor) = self.cursor()? else {
            return Ok(fitting);
        };
        let call = self.judge.call;
        let mut candidates = self.candidates_at(&cursor)?;
        while fitting.len() < MOST_CANDIDATES
            && let Some(Candidate { step, planned, .. }) = candidates.next_candidate()?
        {
            let unmet = self
                .judge
                .first_unmet(&mut scope, &planned.expectation, Watching::On)?;
            if matches!(unmet, None | Some(Unmet::Unread(..))) && !call.ruled_out.contains(&step) {
                let bound = mem::take(&mut scope.bound);
                fitting.push(FittingStep {
                    step,
                    bound,
                    reply: self.plan.reply(step)?,
                });
            }
        }
        Ok(fitting)
    }

    fn candidates_at(&self, cursor: &Cursor) -> Result<Candidates<'_>, AdapterError> {
        let argv = &self.judge.call.argv;
        Candidates::new(self.plan, self.progress, argv, self.stdin(), &cursor.window)
    }

    fn stdin(&self) -> ReadStdin<'_> {
        let stdin = self.judge.call.stdin.as_deref();
        stdin.map(|stdin| (stdin, self.judge.yaml))
    }

    /// A step with `max: 0` outranks a stub until the run has passed it, and a passthrough rule always.
    pub fn unmatched(&self, scope: &mut Scope) -> Result<Decision, MatchError> {
        let call = self.judge.call;
        let stubs = possible_stubs(self.plan, &call.argv, self.stdin())?;
        let (answer, forbidding) = match self.first_fitting(scope, &stubs)? {
            Some(Decision::Needs(need)) => return Ok(Decision::Needs(need)),
            Some(decision) => (decision, self.steps_ahead()?),
            None if !call.has_drained_pipe && self.fits_passthrough_rule(scope)? => {
                (Decision::Passthrough, 0..self.plan.step_count())
            }
            None => (Decision::Mismatch, self.steps_ahead()?),
        };
        Ok(self.refusal(scope, forbidding)?.unwrap_or(answer))
    }

    /// The steps that the run has not passed.
    fn steps_ahead(&self) -> Result<Range<u32>, MatchError> {
        let first = self.cursor()?.map_or(0, |cursor| cursor.window.start);
        Ok(first..self.plan.step_count())
    }

    /// What becomes of a call that a step with `max: 0` among these may fit.
    fn refusal(
        &self,
        scope: &mut Scope,
        among: Range<u32>,
    ) -> Result<Option<Decision>, MatchError> {
        Ok(match self.forbidding(scope, among)? {
            Some(Decision::Matched(_)) => Some(Decision::Mismatch),
            other => other,
        })
    }

    fn forbidding(
        &self,
        scope: &mut Scope,
        among: Range<u32>,
    ) -> Result<Option<Decision>, MatchError> {
        let steps = forbidden_steps(self.plan, &self.judge.call.argv, &among)?;
        self.first_fitting(scope, &steps)
    }

    /// What rules out a call that nothing took, beyond its being unexpected.
    pub fn ban(&self, scope: &mut Scope) -> Result<Option<Ban>, MatchError> {
        if let Some(rule) = self.never_rule(scope)? {
            return Ok(Some(Ban::Never(rule.into())));
        }
        Ok(match self.forbidding(scope, self.steps_ahead()?)? {
            Some(Decision::Matched(taken)) => Some(Ban::Step(taken.step)),
            _ => None,
        })
    }

    pub fn never_rule(&self, scope: &mut Scope) -> Result<Option<&[Bytes]>, MatchError> {
        self.first_rule(scope, &self.judge.variables.meta.never)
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
                .judge
                .first_unmet(scope, &planned.expectation, Watching::Off)?
            {
                Some(Unmet::Unread(need, _)) => return Ok(Some(Decision::Needs(need))),
                Some(_) => {}
                None => {
                    return Ok(Some(Decision::Matched(Taken {
                        step,
                        location: planned.location,
                        bound: scope.bound.clone(),
                        counters: Vec::new(),
                        moved_variables: self.judge.moved_variables(scope),
                    })));
                }
            }
        }
        Ok(None)
    }

    fn fits_passthrough_rule(&self, scope: &mut Scope) -> Result<bool, MatchError> {
        let rules = &self.judge.variables.meta.passthrough;
        Ok(self.first_rule(scope, rules)?.is_some())
    }

    fn first_rule<'r>(
        &self,
        scope: &mut Scope,
        rules: &'r [Vec<Bytes>],
    ) -> Result<Option<&'r [Bytes]>, MatchError> {
        for rule in rules {
            scope.bound.clear();
            if scope.matches_argv(rule, &self.judge.call.argv)? {
                return Ok(Some(rule));
            }
        }
        Ok(None)
    }

    /// The position in the call's lane, if it has one.
    pub fn cursor(&self) -> Result<Option<Cursor>, MatchError> {
        if self.plan.step_count() == 0 {
            return Ok(None);
        }
        let lane = match self.judge.variables.meta.order {
            Order::Strict | Order::Any => Some(0),
            Order::PerCommand => {
                let key = Key::Lane(self.judge.call.command()).hash();
                self.plan.next_indexed(key, 0)?
            }
        };
        let Some(lane) = lane else { return Ok(None) };
        Ok(Some(Cursor::read(lane, self.plan, self.progress)?))
    }
}
