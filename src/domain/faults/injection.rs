//! Rewrites a scenario so that one call fails, and every later call gets an answer.

use std::mem;

use serde::{Deserialize, Serialize};

use crate::domain::pattern::REST;
use crate::domain::replay::Outcome;
use crate::domain::scenario::{
    Bounds, Content, Expectation, InjectedFailure, REMOTE, Response, SLEEP, Scenario, Selector,
    Step, is_remote_tool,
};
use crate::domain::text::Bytes;

const MESSAGE: &str = "error: cli-replay made this call fail\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    Once,
    /// The call fails each time that it is made from then on.
    Always,
    /// The call failed in the passing run too, and now has another exit code.
    Error,
}

/// One of the calls that a step takes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spot {
    pub step: usize,
    /// How many calls the step has taken before it.
    pub earlier_calls: u64,
}

/// Makes sure that a script which has gone astray reaches no real tool. `commands_of` gives the
/// commands that a scenario intercepts. What the scenario let through now succeeds in silence.
///
/// Gives the number of the stubs that come from the scenario itself.
pub fn without_real_tools(
    scenario: &mut Scenario,
    commands_of: &dyn Fn(&Scenario) -> Vec<String>,
) -> usize {
    let intercepted = commands_of(scenario);
    let meta = &mut scenario.meta;
    meta.intercept.retain(
        |entry| !matches!(Selector::parse(entry), Selector::Except(name) if is_remote_tool(name)),
    );
    meta.intercept.push(REMOTE.into());
    let rules = mem::take(&mut meta.passthrough);
    scenario.stubs.extend(rules.into_iter().map(silent_stub));
    let own_stubs = scenario.stubs.len();
    for command in commands_of(scenario) {
        if !intercepted.contains(&command) {
            scenario.stubs.push(catch_all(&command));
        }
    }
    own_stubs
}

fn silent_stub(argv: Vec<Bytes>) -> Step {
    as_stub(Step {
        expectation: Expectation {
            argv,
            ..Expectation::default()
        },
        ..Step::default()
    })
}

pub fn catch_all(command: &str) -> Step {
    silent_stub(vec![command.into(), REST.into()])
}

fn as_stub(mut step: Step) -> Step {
    let expectation = &mut step.expectation;
    expectation.calls = Bounds { min: 0, max: None };
    expectation.id = None;
    expectation.group = None;
    expectation.chains.clear();
    step
}

/// What a later call may get its answer from, besides the steps.
pub struct Answers<'a> {
    /// These are the steps of the branches that a person wrote.
    pub spare: Vec<Step>,
    /// As [`without_real_tools`] gives it.
    pub own_stubs: usize,
    /// All of these are intercepted.
    pub commands: &'a [String],
}

/// Where the answer to a call came from.
#[derive(Clone, Copy, PartialEq)]
pub enum AnswerSource {
    /// The step with this index, as it was written.
    Step(usize),
    /// The step with this index, made to fail.
    Failure(usize),
    Branch,
    Stub,
    Invented,
}

impl AnswerSource {
    pub fn step(self) -> Option<usize> {
        match self {
            Self::Step(step) | Self::Failure(step) => Some(step),
            _ => None,
        }
    }
}

/// A scenario with a failure in it, and the way back to the steps as they were written.
#[derive(Default)]
pub struct Rewritten {
    pub steps: Vec<AnswerSource>,
    pub stubs: Vec<AnswerSource>,
    pub failing_step: usize,
}

pub fn failing_response(step: &Step, kind: FaultKind) -> Response {
    let exit = match (kind, step.response.exit.here()) {
        (FaultKind::Error, 2) => 3,
        (FaultKind::Error, _) => 2,
        (FaultKind::Once | FaultKind::Always, _) => 1,
    };
    Response {
        exit: exit.into(),
        stderr: Some(Content::Inline(MESSAGE.into())),
        ..Response::default()
    }
}

impl Rewritten {
    pub fn inject(scenario: &mut Scenario, spot: Spot, kind: FaultKind, answers: Answers) -> Self {
        let mut rewritten = Self::default();
        let has_own_sleeps = scenario.names_command(SLEEP);
        let steps = mem::take(&mut scenario.steps);
        let mut copies = Vec::new();
        // A forbidden call would be refused, where the question is what the script goes on to do.
        let allowed = steps.iter().enumerate();
        for (index, step) in allowed.filter(|(_, step)| !step.expectation.is_forbidden()) {
            let failure = Step {
                response: failing_response(step, kind),
                ..step.clone()
            };
            let is_same_call = step.expectation.argv == steps[spot.step].expectation.argv;
            let (source, mut afterwards) = if kind == FaultKind::Always && is_same_call {
                (AnswerSource::Failure(index), failure.clone())
            } else {
                (AnswerSource::Step(index), step.clone())
            };
            if afterwards.expectation.command() == SLEEP.as_bytes() {
                afterwards.response.delay = None;
            }
            copies.push((index, source, afterwards.clone()));

            let most = step.expectation.calls.max;
            let mut add = |source, step: &Step, calls| {
                let mut step = step.clone();
                (step.expectation.calls, step.expectation.id) = (calls, None);
                rewritten.steps.push(source);
                scenario.steps.push(step);
                scenario.steps.len() - 1
            };
            if index < spot.step {
                add(AnswerSource::Step(index), step, step.expectation.calls);
            } else if index > spot.step {
                add(source, &afterwards, Bounds { min: 0, max: most });
            } else {
                if spot.earlier_calls > 0 {
                    add(
                        AnswerSource::Step(index),
                        step,
                        Bounds::exactly(spot.earlier_calls),
                    );
                }
                let failing_step = add(AnswerSource::Failure(index), &failure, Bounds::exactly(1));
                // The failure uses up none of the step's calls, so a second try gets the answer that it missed.
                let max = most.map(|most| most.saturating_sub(spot.earlier_calls).max(1));
                add(source, &afterwards, Bounds { min: 0, max });
                rewritten.failing_step = failing_step;
            }
        }

        // A call that is out of order gets the answer of the step nearest to the failure.
        copies.sort_by_key(|(index, ..)| (*index < spot.step, index.abs_diff(spot.step)));
        let mut stubs = Vec::from_iter(copies.into_iter().map(|(_, it, step)| (it, as_stub(step))));
        let spare = answers.spare.into_iter();
        let spare = spare.filter(|step| !step.expectation.is_forbidden());
        stubs.extend(spare.map(|step| (AnswerSource::Branch, as_stub(step))));
        let own = scenario.stubs.drain(..).take(answers.own_stubs);
        stubs.extend(own.map(|stub| (AnswerSource::Stub, stub)));
        let commands = answers.commands.iter();
        stubs.extend(commands.map(|command| (AnswerSource::Invented, catch_all(command))));
        (rewritten.stubs, scenario.stubs) = stubs.into_iter().unzip();
        scenario.meta.failure = Some(InjectedFailure {
            step: rewritten.failing_step as u32,
            has_own_sleeps,
        });
        rewritten
    }

    pub fn is_failure(&self, outcome: &Outcome) -> bool {
        matches!(outcome, Outcome::Matched { step, .. } if *step as usize == self.failing_step)
    }

    pub fn source_of(&self, outcome: &Outcome) -> Option<AnswerSource> {
        match *outcome {
            Outcome::Matched { step, .. } => self.steps.get(step as usize).copied(),
            Outcome::Stubbed { stub, .. } => self.stubs.get(stub as usize).copied(),
            _ => None,
        }
    }

    /// The step, as it was written, whose answer a call got.
    pub fn step_of(&self, outcome: &Outcome) -> Option<usize> {
        self.source_of(outcome)?.step()
    }
}
