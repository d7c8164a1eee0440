//! The heart: plan, progress and a call in; matched, need-stdin or mismatch out.

use std::ops::Range;

use super::journal::{Counter, Progress};
use super::plan::{Key, Placement, Plan, PlannedStep};
use crate::domain::pattern::{
    Captures, MatchError, Scope, Variables, without_line_end_differences,
};
use crate::domain::scenario::{Content, Expectation, Fixtures, Order};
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
    pub line: u32,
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

/// The steps of a lane that a call is offered to.
#[derive(Clone)]
pub struct Cursor {
    pub window: Range<u32>,
    /// How many steps of the window's first block have not met their `min`.
    unmet: u32,
}

impl Cursor {
    fn at(placement: Placement, unmet: u32) -> Self {
        Self {
            window: placement.block_start..if unmet > 0 {
                placement.block_end
            } else {
                placement.reach
            },
            unmet,
        }
    }

    fn values(&self) -> [u64; 3] {
        [self.window.start, self.window.end, self.unmet].map(u64::from)
    }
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
        if let Some((lane, cursor)) = self.lane()? {
            let mut candidates = Candidates::new(self, cursor.window.clone())?;
            while let Some(candidate) = candidates.next()? {
                match self.first_unmet(&mut scope, &candidate.expectation)? {
                    Some(Unmet::UnreadStdin) => return Ok(Decision::NeedStdin),
                    Some(_) => {}
                    None => {
                        let mut counters = candidate.counted(lane, &cursor);
                        counters.extend(candidates.shortcuts);
                        let (step, line) = (candidate.step, candidate.line);
                        return Ok(Decision::Matched(Taken {
                            step,
                            line,
                            bound: scope.bound,
                            counters,
                        }));
                    }
                }
            }
        }
        self.unmatched(&mut scope)
    }

    /// A step that says "never" outranks a passthrough rule, since the alternative is to run for real.
    fn unmatched(&self, scope: &mut Scope) -> Result<Decision, MatchError> {
        let mut allowed = false;
        for rule in &self.variables.meta.passthrough {
            scope.bound.clear();
            allowed = allowed || scope.matches_argv(rule, &self.call.argv)?;
        }
        if !allowed {
            return Ok(Decision::Mismatch);
        }
        let mut from = 0;
        while let Some(step) = self
            .plan
            .next_indexed(Key::Forbidden(self.call.command()).hash(), from)?
        {
            match self.first_unmet(scope, &self.plan.step(step)?.expectation)? {
                None => return Ok(Decision::Mismatch),
                Some(Unmet::UnreadStdin) => return Ok(Decision::NeedStdin),
                Some(_) => from = step + 1,
            }
        }
        Ok(Decision::Passthrough)
    }

    /// The call's lane, named by its first step, and the position in it.
    pub fn lane(&self) -> Result<Option<(u32, Cursor)>, MatchError> {
        let lane = match self.variables.meta.order {
            Order::PerCommand => self
                .plan
                .next_indexed(Key::Lane(self.call.command()).hash(), 0)?,
            Order::Strict | Order::Any => Some(0),
        };
        let Some(lane) = lane else { return Ok(None) };
        let [floor, ceiling, unmet] = Counter::cursor(lane)
            .map(|counter| self.progress.counter(counter).map(|value| value as u32));
        let cursor = match ceiling? {
            0 => self
                .plan
                .step(lane)
                .map(|PlannedStep { placement, .. }| Cursor::at(placement, placement.required))?,
            ceiling => Cursor {
                window: floor?..ceiling,
                unmet: unmet?,
            },
        };
        Ok(Some((lane, cursor)))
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
            && !scope.matches(pattern, &self.call.cwd)?
            && !self
                .logical_cwd()
                .map_or(Ok(false), |cwd| scope.matches(pattern, &cwd))?
        {
            return Ok(Some(Unmet::Cwd));
        }
        for (name, pattern) in &expectation.env {
            if !self
                .variables
                .environment
                .var(name)
                .map_or(Ok(false), |value| scope.matches(pattern, &value))?
            {
                return Ok(Some(Unmet::Env(name.clone())));
            }
        }
        let Some(wanted) = &expectation.stdin else {
            return Ok(None);
        };
        let Some(stdin) = &self.call.stdin else {
            return Ok(Some(Unmet::UnreadStdin));
        };
        let fits = match wanted {
            Content::Inline(pattern) => scope.matches(
                &without_line_end_differences(pattern),
                &without_line_end_differences(stdin),
            )?,
            Content::File(path) => self.fixtures.read(path)? == *stdin,
        };
        Ok((!fits).then_some(Unmet::Stdin))
    }

    fn logical_cwd(&self) -> Option<Bytes> {
        self.variables
            .environment
            .logical_cwd()
            .filter(|cwd| *cwd != self.call.cwd)
    }
}

impl Placement {
    /// Whether the step's chain has come as far as it.
    pub fn is_released(&self, progress: &dyn Progress) -> Result<bool, MatchError> {
        self.after.map_or(Ok(true), |(earlier, min)| {
            Ok(progress.counter(Counter::count(earlier))? >= min)
        })
    }
}

struct Candidate {
    step: u32,
    line: u32,
    expectation: Expectation,
    placement: Placement,
    count: u64,
}

impl Candidate {
    /// The counters that change when this step takes a call.
    fn counted(&self, lane: u32, before: &Cursor) -> Vec<(Counter, u64)> {
        let same_block = self.placement.block_start == before.window.start;
        let unmet = if same_block {
            before.unmet
        } else {
            self.placement.required
        };
        let now_met = self.count + 1 == self.expectation.calls.min;
        let after = Cursor::at(self.placement, unmet.saturating_sub(now_met.into()));
        let mut counters = vec![(Counter::count(self.step), self.count + 1)];
        counters.extend(Counter::cursor(lane).into_iter().zip(after.values()));
        counters
    }
}

/// The steps in a window that could take the call and have calls left, in file order.
struct Candidates<'a> {
    matcher: &'a Matcher<'a>,
    end: u32,
    runs: Vec<Run>,
    shortcuts: Vec<(Counter, u64)>,
}

struct Run {
    /// The index key that its steps share. Without one it is every step.
    key: Option<u64>,
    next: Option<u32>,
    /// Its first step, for as long as every step seen has been used up.
    used_up_since: Option<u32>,
}

impl<'a> Candidates<'a> {
    /// Up to this many steps are cheaper to read than to look up.
    const NARROW: usize = 4;

    fn new(matcher: &'a Matcher<'a>, window: Range<u32>) -> Result<Self, MatchError> {
        let mut runs = Vec::new();
        if window.len() <= Self::NARROW {
            runs.push(Run {
                key: None,
                next: Some(window.start),
                used_up_since: None,
            });
        } else {
            for key in [
                Key::Literal(&matcher.call.argv),
                Key::Patterned(matcher.call.command()),
            ]
            .map(Key::hash)
            {
                if let Some(first) = matcher.plan.next_indexed(key, window.start)? {
                    let resume = matcher.progress.counter(Counter::resume(first))? as u32;
                    runs.push(Run {
                        key: Some(key),
                        next: Some(first.max(resume)),
                        used_up_since: Some(first),
                    });
                }
            }
        }
        Ok(Self {
            matcher,
            end: window.end,
            runs,
            shortcuts: Vec::new(),
        })
    }

    fn next(&mut self) -> Result<Option<Candidate>, MatchError> {
        let Matcher { plan, progress, .. } = self.matcher;
        loop {
            let open = self
                .runs
                .iter_mut()
                .filter_map(|run| Some((run.next.filter(|&step| step < self.end)?, run)));
            let Some((step, run)) = open.min_by_key(|(step, _)| *step) else {
                return Ok(None);
            };
            run.next = run
                .key
                .map_or(Ok(Some(step + 1)), |key| plan.next_indexed(key, step + 1))?;
            let PlannedStep {
                line,
                expectation,
                placement,
            } = plan.step(step)?;
            let count = progress.counter(Counter::count(step))?;
            if expectation.calls.has_room(count) {
                if let Some(first) = run.used_up_since.take().filter(|&first| first < step) {
                    self.shortcuts.push((Counter::resume(first), step.into()));
                }
                if placement.is_released(*progress)? {
                    return Ok(Some(Candidate {
                        step,
                        line,
                        expectation,
                        placement,
                        count,
                    }));
                }
            }
        }
    }
}
