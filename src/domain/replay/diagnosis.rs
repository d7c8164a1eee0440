//! Works out why no step took a call.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::journal::Counter;
use super::matcher::{Matcher, Unmet};
use super::mismatch::{Difference, Mismatch, Near, Reason};
use super::plan::{Key, PlannedStep};
use crate::domain::pattern::{self, MatchError, Scope, filled_in, without_line_end_differences};
use crate::domain::redaction::Redactor;
use crate::domain::scenario::{Content, Expectation, Order};
use crate::domain::text::{Bytes, command_line};

const MOST_EXAMINED: usize = 200;
const MOST_SHOWN: usize = 3;

pub fn diagnose(matcher: &Matcher, redactor: &Redactor) -> Result<Mismatch, MatchError> {
    let Matcher {
        plan,
        call,
        progress,
        ..
    } = matcher;
    let window = matcher.lane()?.map_or(0..0, |(_, cursor)| cursor.window);
    let mut steps: BTreeSet<u32> = (window.start.saturating_sub(20)..plan.step_count())
        .take(MOST_EXAMINED)
        .collect();
    for key in [Key::Literal(&call.argv), Key::Patterned(call.command())] {
        for mut from in [0, window.start] {
            for _ in 0..MOST_SHOWN {
                let Some(step) = plan.next_indexed(key.hash(), from)? else {
                    break;
                };
                steps.insert(step);
                from = step + 1;
            }
        }
    }

    let stored = |name: &str| progress.captured(name);
    let mut examiner = Examiner {
        matcher,
        redactor,
        scope: Scope::new(matcher.variables, &stored),
    };
    let short = |argv: &[Bytes]| command_line(argv).chars().take(200).collect::<String>();
    let mut ranked = Vec::new();
    for step in steps {
        let PlannedStep {
            line,
            expectation,
            placement,
        } = plan.step(step)?;
        let (calls, count) = (expectation.calls, progress.counter(Counter::count(step))?);
        let same_command = expectation.command() == call.command();
        let in_lane = same_command || matcher.variables.meta.order != Order::PerCommand;
        let open = in_lane
            && window.contains(&step)
            && calls.has_room(count)
            && placement.is_released(*progress)?;
        if !open && !same_command {
            continue;
        }
        let first_unmet = matcher.first_unmet(&mut examiner.scope, &expectation)?;
        let likeness = match first_unmet {
            Some(Unmet::Argv) => {
                strsim::normalized_levenshtein(&short(&expectation.argv), &short(&call.argv))
            }
            _ => 2.0,
        };
        if open || likeness > 0.7 {
            ranked.push((likeness, step, open, count, line, expectation));
        }
    }
    ranked.sort_by(|a, b| {
        b.0.total_cmp(&a.0)
            .then(a.1.abs_diff(window.start).cmp(&b.1.abs_diff(window.start)))
    });

    let expected = ranked
        .iter()
        .position(|(_, _, open, ..)| *open)
        .map(|best| ranked.remove(best));
    let mut explain = |(_, step, _, count, line, expectation): (
        f64,
        u32,
        bool,
        u64,
        u32,
        Expectation,
    )|
     -> Result<Near, MatchError> {
        let reason = match (examiner.reason(&expectation)?, expectation.calls.max) {
            (Some(reason), _) => reason,
            (None, Some(max)) if count >= max => Reason::UsedUp { max },
            (None, _) if step < window.start => Reason::AlreadyPassed,
            (None, _) => Reason::TooEarly,
        };
        Ok(Near {
            step,
            line,
            argv: redactor.mask_all(&expectation.argv),
            reason,
        })
    };
    Ok(Mismatch {
        expected: expected.map(&mut explain).transpose()?,
        others: ranked
            .into_iter()
            .take(MOST_SHOWN)
            .map(explain)
            .collect::<Result<_, MatchError>>()?,
    })
}

struct Examiner<'a> {
    matcher: &'a Matcher<'a>,
    redactor: &'a Redactor,
    scope: Scope<'a>,
}

impl Examiner<'_> {
    fn reason(&mut self, expectation: &Expectation) -> Result<Option<Reason>, MatchError> {
        let call = self.matcher.call;
        Ok(Some(
            match self.matcher.first_unmet(&mut self.scope, expectation)? {
                None | Some(Unmet::UnreadStdin) => return Ok(None),
                Some(Unmet::Argv) => self.argument(&expectation.argv)?,
                Some(Unmet::Cwd) => {
                    Reason::Cwd(self.difference(expectation.cwd.as_ref(), Some(&call.cwd))?)
                }
                Some(Unmet::Env(name)) => {
                    let received = self.matcher.variables.environment.var(&name);
                    Reason::Env {
                        difference: self
                            .difference(expectation.env.get(&name), received.as_ref())?,
                        name,
                    }
                }
                Some(Unmet::Stdin) => {
                    let received = call.stdin.as_deref().unwrap_or_default();
                    match &expectation.stdin {
                        Some(Content::File(path)) => {
                            self.stdin(&self.matcher.fixtures.read(path)?, received)
                        }
                        Some(Content::Inline(pattern)) => self.stdin(
                            &without_line_end_differences(&filled_in(&self.scope, pattern)?.text),
                            &without_line_end_differences(received),
                        ),
                        _ => return Ok(None),
                    }
                }
            },
        ))
    }

    fn argument(&mut self, patterns: &[Bytes]) -> Result<Reason, MatchError> {
        let argv = &self.matcher.call.argv;
        let mut fits = |length: usize| {
            self.scope.bound.clear();
            self.scope
                .matches_argv(
                    &[&patterns[..length], &["{{ .rest }}".into()]].concat(),
                    argv,
                )
                .unwrap_or(false)
        };
        let position = (1..=patterns.len())
            .collect::<Vec<_>>()
            .partition_point(|&length| fits(length));
        // Once more, to leave the captures of the fitting elements in scope.
        fits(position);
        if patterns[..position]
            .iter()
            .any(|pattern| pattern::is_rest(pattern))
        {
            return Ok(Reason::AfterRest {
                position: position.min(patterns.len() - 1),
            });
        }
        Ok(Reason::Argument {
            position,
            difference: self.difference(patterns.get(position), argv.get(position))?,
        })
    }

    fn difference(
        &self,
        pattern: Option<&Bytes>,
        received: Option<&Bytes>,
    ) -> Result<Difference, MatchError> {
        let filled = pattern
            .map(|pattern| filled_in(&self.scope, pattern))
            .transpose()?;
        Ok(Difference {
            is_pattern: filled.as_ref().is_some_and(|filled| filled.varies),
            expected: filled.map(|filled| self.redactor.mask(&filled.text)),
            received: received.map(|text| self.redactor.mask(text)),
        })
    }

    fn stdin(&self, expected: &[u8], received: &[u8]) -> Reason {
        let (expected, received) = (self.redactor.mask(expected), self.redactor.mask(received));
        let same = expected
            .iter()
            .zip(received.iter())
            .take_while(|(a, b)| a == b)
            .count();
        let context = expected[..same]
            .rfind_iter("\n")
            .nth(2)
            .map_or(0, |at| at + 1)
            .max(same.saturating_sub(400));
        let excerpt = |text: &[u8]| Bytes::shortened(&text[context..], 2000);
        let first_line = expected[..context].find_iter("\n").count() + 1;
        Reason::Stdin {
            first_line,
            expected: excerpt(&expected),
            received: excerpt(&received),
        }
    }
}
