//! Chooses the step for a call of an update, which cannot yet know what the script will call next.
//!
//! A call that a replay would take goes to the same step. Any other goes to a step that it fits
//! elsewhere, to the step before, or to the unused step that is most like it.

use super::call_match::{CallMatch, RealCalls, Source, Turn};
use super::differences::differences;
use super::picker::{Picker, unfitting_calls};
use crate::domain::pattern::{Captures, MatchError, Scope};
use crate::domain::replay::{Counter, Decision, Matcher, Need, PlannedStep, Unmet, Watching};
use crate::domain::scenario::Location;
use crate::domain::system::AdapterError;
use crate::domain::text::stable_hash;

pub enum Pick {
    Made {
        call_match: CallMatch,
        bound: Captures,
        counters: Vec<(Counter, u64)>,
    },
    Needs(Need),
    /// The step here has `max: 0`.
    Forbidden(Location),
    Never,
}

impl Picker<'_> {
    pub fn pick(&self) -> Result<Pick, MatchError> {
        let Matcher {
            plan,
            progress,
            judge,
        } = &self.matcher;
        let stored = |name: &str| progress.captured(name);
        let scope = &mut Scope::new(judge.variables, &stored);
        let mut call_match = CallMatch {
            digest: stable_hash(judge.call.argv.iter().map(|word| &**word)),
            ..CallMatch::default()
        };
        if self.matcher.never_rule(scope)?.is_some() {
            return Ok(Pick::Never);
        }
        let mut guard = None;
        let candidates = self.indexed()?;
        for &step in &candidates {
            let PlannedStep {
                expectation,
                location,
                ..
            } = self.step(step)?;
            let is_guard = expectation.is_forbidden();
            let watching = if is_guard {
                Watching::Off
            } else {
                Watching::On
            };
            let doubtful = self.doubtful_captures(step)?;
            let certain = |name: &str| {
                if doubtful.contains(name) {
                    Ok(None)
                } else {
                    stored(name)
                }
            };
            let scope = &mut Scope::new(judge.variables, &certain);
            match judge.first_unmet(scope, &expectation, watching)? {
                Some(Unmet::Unread(need, _)) if self.may_read(&need) => {
                    return Ok(Pick::Needs(need));
                }
                Some(_) => {}
                None if is_guard => guard = Some(location),
                None => call_match.fitting.push(step),
            }
        }
        let mut counters = Vec::new();
        let mut turns = call_match
            .fitting
            .first()
            .map(|&first| Counter::resume(first as u32));
        call_match.picked = self.first_where(&call_match.fitting, |step| self.is_open(step))?;
        if self.plan.answers_by_position {
            self.prefer_earlier_step(&candidates, scope, &mut call_match)?;
        }
        if call_match.picked.is_none() {
            if let Some(location) = guard {
                return Ok(Pick::Forbidden(location));
            }
            match self.matcher.unmatched(scope)? {
                Decision::Needs(need) => return Ok(Pick::Needs(need)),
                Decision::Matched(taken) => {
                    call_match.stub = Some((taken.step - plan.step_count()) as usize)
                }
                Decision::Passthrough => call_match.is_passed_through = true,
                Decision::Mismatch if call_match.fitting.is_empty() && self.has_stub_prefix() => {
                    call_match.is_new_stub = true
                }
                Decision::Mismatch => {
                    let first_of_command = self.seek_near(scope, &mut call_match)?;
                    turns = turns.or(first_of_command.map(unfitting_calls));
                    call_match.picked = self.out_of_place(&call_match)?;
                }
            }
        }
        if let Some(counter) = turns.filter(|_| call_match.needs_step()) {
            let number = progress.counter(counter)? + 1;
            counters.push((counter, number));
            self.follow_hint(
                &mut call_match,
                Turn {
                    counter: counter.index(),
                    number,
                },
            );
        }
        if let Some(step) = call_match.picked {
            // What no longer fits is read only for a step that is to answer.
            let doubtful = self.doubtful_captures(step)?;
            let certain = |name: &str| {
                if doubtful.contains(name) {
                    Ok(None)
                } else {
                    stored(name)
                }
            };
            let own = &mut Scope::new(judge.variables, &certain);
            let (_, needs) = differences(judge, own, &self.step(step)?.expectation)?;
            scope.bound = std::mem::take(&mut own.bound);
            let is_harmless = |need: &Need| {
                let is_consumed =
                    matches!(need, Need::Stdin | Need::StdinDigest) || (self.needs_pipe)(need);
                self.plan.real_calls == RealCalls::None || !is_consumed
            };
            if let Some(need) = needs.into_iter().find(is_harmless) {
                return Ok(Pick::Needs(need));
            }
            counters.extend(self.counters_after(step, &call_match)?);
        } else if call_match.stub.is_none() {
            scope.bound.clear();
        }
        call_match.source = self.source(&call_match)?;
        let bound = std::mem::take(&mut scope.bound);
        Ok(Pick::Made {
            call_match,
            bound,
            counters,
        })
    }

    fn has_stub_prefix(&self) -> bool {
        let argv = &self.matcher.judge.call.argv;
        self.plan
            .stub_prefixes
            .iter()
            .any(|prefix| argv.starts_with(prefix))
    }

    fn may_read(&self, need: &Need) -> bool {
        self.plan.real_calls != RealCalls::All || !(self.needs_pipe)(need)
    }

    fn follow_hint(&self, call_match: &mut CallMatch, turn: Turn) {
        call_match.turn = Some(turn);
        let is_possible = |step: usize| {
            call_match.fitting.contains(&step) || call_match.differences(step).is_some()
        };
        if let Some(&(_, hint)) = self.plan.hints.iter().find(|(hinted, _)| *hinted == turn)
            && hint.is_none_or(is_possible)
        {
            call_match.picked = hint;
        }
    }

    fn has_guessed_answer(&self, call_match: &CallMatch) -> Result<bool, AdapterError> {
        let plan = self.matcher.plan;
        match call_match.answering_step(plan) {
            Some(step) => Ok(plan.reply(step)?.is_guessed),
            None => Ok(false),
        }
    }

    fn source(&self, call_match: &CallMatch) -> Result<Source, AdapterError> {
        Ok(match (self.plan.real_calls, call_match.picked) {
            (RealCalls::All, _) => Source::Tool,
            (RealCalls::New, _) if self.has_guessed_answer(call_match)? => Source::Tool,
            _ if call_match.stub.is_some() => Source::Stub,
            (RealCalls::None, Some(_)) => Source::Step,
            (RealCalls::None, None) => Source::Nowhere,
            (_, Some(step)) if call_match.fitting.contains(&step) && self.has_room(step)? => {
                Source::Step
            }
            _ => Source::Tool,
        })
    }
}
