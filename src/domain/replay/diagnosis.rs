//! Works out why no step took a call.

use std::collections::BTreeSet;
use std::ops::Range;

use super::criteria::{Unmet, Watching};
use super::examiner::Examiner;
use super::journal::Counter;
use super::lookup::step_trails;
use super::matcher::Matcher;
use super::mismatch::{Mismatch, Near, Reason};
use super::plan::PlannedStep;
use super::secrets::note_secrets;
use crate::domain::pattern::{MatchError, Scope};
use crate::domain::redaction::Redactor;
use crate::domain::scenario::{Expectation, Order};
use crate::domain::text::{Bytes, command_line};

const MOST_EXAMINED: usize = 200;
/// This many steps before the window are examined too, since the call may have come late.
const MOST_EXAMINED_BEHIND: u32 = 20;
const MOST_SHOWN: usize = 3;
/// Edit distance is quadratic, so only this many characters of a command line are compared.
const LONGEST_COMPARED: usize = 200;
/// A step that is not open is shown only if it is more alike than this.
const LEAST_LIKENESS: f64 = 0.7;
/// Edit distance gives at most 1, so a step whose `argv` fits outranks all others.
const LIKENESS_OF_FITTING_ARGV: f64 = 2.0;

/// A step that the call may have been meant for.
struct Lookalike {
    step: u32,
    planned: PlannedStep,
    /// How many calls it has taken.
    count: u64,
    /// Whether it could take a call now.
    is_open: bool,
    likeness: f64,
}

pub fn diagnose(matcher: &Matcher, redactor: &Redactor) -> Result<Mismatch, MatchError> {
    let window = match matcher.cursor()? {
        Some(cursor) => cursor.window,
        None => 0..0,
    };
    let stored = |name: &str| matcher.progress.captured(name);
    let scope = Scope::new(matcher.judge.variables, &stored);
    let mut diagnosis = Diagnosis {
        matcher,
        window,
        examiner: Examiner {
            judge: &matcher.judge,
            redactor,
            scope,
        },
    };

    let mut lookalikes = diagnosis.ranked_lookalikes()?;
    let mut expected = None;
    if let Some(best) = lookalikes.iter().position(|lookalike| lookalike.is_open) {
        expected = Some(diagnosis.explain(&lookalikes.remove(best))?);
    }
    let mut others = Vec::new();
    for lookalike in lookalikes.iter().take(MOST_SHOWN) {
        others.push(diagnosis.explain(lookalike)?);
    }
    let ban = matcher.ban(&mut diagnosis.examiner.scope)?;
    Ok(Mismatch {
        expected,
        others,
        ban,
        as_recorded: Vec::new(),
    })
}

struct Diagnosis<'a> {
    matcher: &'a Matcher<'a>,
    window: Range<u32>,
    examiner: Examiner<'a>,
}

impl Diagnosis<'_> {
    /// The most alike come first, and among equals the nearest to the window.
    fn ranked_lookalikes(&mut self) -> Result<Vec<Lookalike>, MatchError> {
        let mut lookalikes = Vec::new();
        for step in self.steps_to_examine()? {
            if let Some(lookalike) = self.lookalike(step)? {
                lookalikes.push(lookalike);
            }
        }
        let distance = |lookalike: &Lookalike| lookalike.step.abs_diff(self.window.start);
        lookalikes.sort_by(|a, b| {
            let by_likeness = b.likeness.total_cmp(&a.likeness);
            by_likeness.then(distance(a).cmp(&distance(b)))
        });
        Ok(lookalikes)
    }

    /// The steps around the window, and a few from anywhere that the index has for the call.
    fn steps_to_examine(&self) -> Result<BTreeSet<u32>, MatchError> {
        let plan = self.matcher.plan;
        let call = self.matcher.judge.call;
        let first = self.window.start.saturating_sub(MOST_EXAMINED_BEHIND);
        let mut steps: BTreeSet<u32> = (first..plan.step_count()).take(MOST_EXAMINED).collect();
        let all = 0..plan.step_count();
        for trail in step_trails(plan, &call.argv, None, &all)? {
            for mut from in [0, self.window.start] {
                for _ in 0..MOST_SHOWN {
                    let next = trail.first_from(plan, from)?;
                    let Some(step) = next.filter(|step| all.contains(step)) else {
                        break;
                    };
                    steps.insert(step);
                    from = step + 1;
                }
            }
        }
        Ok(steps)
    }

    fn lookalike(&mut self, step: u32) -> Result<Option<Lookalike>, MatchError> {
        let matcher = self.matcher;
        let planned = matcher.plan.step(step)?;
        let count = matcher.progress.counter(Counter::count(step))?;
        let same_command = planned.expectation.command() == matcher.judge.call.command();
        let in_lane = same_command || matcher.judge.variables.meta.order != Order::PerCommand;
        let is_open = in_lane
            && self.window.contains(&step)
            && planned.expectation.calls.has_room(count)
            && planned.placement.is_released(matcher.progress)?;
        if !is_open && !same_command {
            return Ok(None);
        }
        let likeness = self.likeness(&planned.expectation)?;
        if !is_open && likeness <= LEAST_LIKENESS {
            return Ok(None);
        }
        Ok(Some(Lookalike {
            step,
            planned,
            count,
            is_open,
            likeness,
        }))
    }

    fn likeness(&mut self, expectation: &Expectation) -> Result<f64, MatchError> {
        let scope = &mut self.examiner.scope;
        let judge = &self.matcher.judge;
        note_secrets(scope, expectation, judge.call)?;
        let Some(Unmet::Argv) = judge.first_unmet(scope, expectation, Watching::Off)? else {
            return Ok(LIKENESS_OF_FITTING_ARGV);
        };
        let expected = compared_text(&expectation.words());
        let received = compared_text(&self.matcher.judge.call.argv);
        Ok(strsim::normalized_levenshtein(&expected, &received))
    }

    fn explain(&mut self, lookalike: &Lookalike) -> Result<Near, MatchError> {
        let expectation = &lookalike.planned.expectation;
        let reason = match self.examiner.reason(expectation)? {
            Some(reason) => reason,
            None => self.why_not_open(lookalike),
        };
        Ok(Near {
            step: lookalike.step,
            location: lookalike.planned.location.clone(),
            argv: self.examiner.redactor.mask_all(&expectation.words()),
            reason,
        })
    }

    fn why_not_open(&self, lookalike: &Lookalike) -> Reason {
        if let Some(max) = lookalike.planned.expectation.calls.max
            && lookalike.count >= max
        {
            Reason::UsedUp { max }
        } else if lookalike.step < self.window.start {
            Reason::AlreadyPassed
        } else {
            Reason::TooEarly
        }
    }
}

fn compared_text(argv: &[Bytes]) -> String {
    let head = &argv[..argv.len().min(LONGEST_COMPARED)];
    command_line(head).chars().take(LONGEST_COMPARED).collect()
}
