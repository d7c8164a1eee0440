//! Chooses the step for a call of an update, which cannot yet know what the script will call next.
//!
//! A call that a replay would take goes to the same step. Any other goes to a step that it fits
//! elsewhere, to the step before, or to the unused step that is most like it.

use super::counters::unfitting_calls;
use super::misfit::misfit;
use super::picker::Picker;
use super::sighting::{RealCalls, Sighting, Source, Turn};
use crate::domain::pattern::{Captures, MatchError, Scope};
use crate::domain::replay::{Counter, Decision, Matcher, Need, PlannedStep, Unmet, Watching};
use crate::domain::scenario::Location;
use crate::domain::system::AdapterError;
use crate::domain::text::stable_hash;

pub enum Pick {
    Made {
        sighting: Sighting,
        bound: Captures,
        counters: Vec<(Counter, u64)>,
    },
    Needs(Need),
    /// The step here has `max: 0`.
    Forbidden(Location),
}

impl Picker<'_> {
    pub fn pick(&self) -> Result<Pick, MatchError> {
        let Matcher {
            plan,
            progress,
            criteria,
        } = &self.matcher;
        let stored = |name: &str| progress.captured(name);
        let scope = &mut Scope::new(criteria.variables, &stored);
        let mut sighting = Sighting {
            digest: stable_hash(criteria.call.argv.iter().map(|word| &**word)),
            ..Sighting::default()
        };
        let mut guard = None;
        for step in self.indexed()? {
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
            let scope = &mut Scope::new(criteria.variables, &certain);
            match criteria.first_unmet(scope, &expectation, watching)? {
                Some(Unmet::Unread(need)) if self.may_read(&need) => return Ok(Pick::Needs(need)),
                Some(_) => {}
                None if is_guard => guard = Some(location),
                None => sighting.fitting.push(step),
            }
        }
        let mut counters = Vec::new();
        let mut turns = sighting
            .fitting
            .first()
            .map(|&first| Counter::resume(first as u32));
        sighting.picked = self.first_where(&sighting.fitting, |step| self.is_open(step))?;
        if sighting.picked.is_none() {
            if let Some(location) = guard {
                return Ok(Pick::Forbidden(location));
            }
            match self.matcher.unmatched(scope)? {
                Decision::Needs(need) => return Ok(Pick::Needs(need)),
                Decision::Matched(taken) => {
                    sighting.stub = Some((taken.step - plan.step_count()) as usize)
                }
                Decision::Passthrough => sighting.is_passed_through = true,
                Decision::Mismatch if sighting.fitting.is_empty() && self.has_stub_prefix() => {
                    sighting.is_new_stub = true
                }
                Decision::Mismatch => {
                    let first_of_command = self.seek_near(scope, &mut sighting)?;
                    turns = turns.or(first_of_command.map(unfitting_calls));
                    sighting.picked = self.out_of_place(&sighting)?;
                }
            }
        }
        if let Some(counter) = turns.filter(|_| sighting.needs_step()) {
            let number = progress.counter(counter)? + 1;
            counters.push((counter, number));
            self.follow_hint(
                &mut sighting,
                Turn {
                    counter: counter.index(),
                    number,
                },
            );
        }
        if let Some(step) = sighting.picked {
            // What no longer fits is read only for a step that is to answer.
            let doubtful = self.doubtful_captures(step)?;
            let certain = |name: &str| {
                if doubtful.contains(name) {
                    Ok(None)
                } else {
                    stored(name)
                }
            };
            let own = &mut Scope::new(criteria.variables, &certain);
            let (_, needs) = misfit(criteria, own, &self.step(step)?.expectation)?;
            scope.bound = std::mem::take(&mut own.bound);
            let is_harmless = |need: &Need| {
                let is_consumed = matches!(need, Need::Stdin) || (self.needs_pipe)(need);
                self.guide.real_calls == RealCalls::None || !is_consumed
            };
            if let Some(need) = needs.into_iter().find(is_harmless) {
                return Ok(Pick::Needs(need));
            }
            counters.extend(self.counters_after(step, &sighting)?);
        } else if sighting.stub.is_none() {
            scope.bound.clear();
        }
        sighting.source = self.source(&sighting)?;
        let bound = std::mem::take(&mut scope.bound);
        Ok(Pick::Made {
            sighting,
            bound,
            counters,
        })
    }

    fn has_stub_prefix(&self) -> bool {
        let argv = &self.matcher.criteria.call.argv;
        self.guide
            .stub_prefixes
            .iter()
            .any(|prefix| argv.starts_with(prefix))
    }

    fn may_read(&self, need: &Need) -> bool {
        self.guide.real_calls != RealCalls::All || !(self.needs_pipe)(need)
    }

    fn follow_hint(&self, sighting: &mut Sighting, turn: Turn) {
        sighting.turn = Some(turn);
        let is_possible =
            |step: usize| sighting.fitting.contains(&step) || sighting.misfit(step).is_some();
        if let Some(&(_, hint)) = self.guide.hints.iter().find(|(hinted, _)| *hinted == turn)
            && hint.is_none_or(is_possible)
        {
            sighting.picked = hint;
        }
    }

    fn source(&self, sighting: &Sighting) -> Result<Source, AdapterError> {
        Ok(match (self.guide.real_calls, sighting.picked) {
            (RealCalls::All, _) => Source::Tool,
            _ if sighting.stub.is_some() => Source::Stub,
            (RealCalls::None, Some(_)) => Source::Step,
            (RealCalls::None, None) => Source::Nowhere,
            (_, Some(step)) if sighting.fitting.contains(&step) && self.has_room(step)? => {
                Source::Step
            }
            _ => Source::Tool,
        })
    }
}
