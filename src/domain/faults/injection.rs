//! Rewrites a scenario so that one call fails, and every later call gets an answer.

use std::mem;

use serde::{Deserialize, Serialize};

use crate::domain::pattern::REST;
use crate::domain::replay::Outcome;
use crate::domain::scenario::{
    Bounds, Content, Expectation, REMOTE, Response, Scenario, Selector, Step, Template,
    is_remote_tool,
};
use crate::domain::text::Bytes;

const MESSAGE: &str = "error: cli-replay made this call fail\n";

/// One of the calls that a step takes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spot {
    pub step: usize,
    /// How many calls the step has taken before it.
    pub earlier_calls: u64,
}

/// Makes sure that a script which has gone astray reaches no real tool. `commands_of` gives the
/// commands that a scenario intercepts. What the scenario let through now succeeds in silence.
pub fn without_real_tools(scenario: &mut Scenario, commands_of: &dyn Fn(&Scenario) -> Vec<String>) {
    let intercepted = commands_of(scenario);
    let meta = &mut scenario.meta;
    meta.intercept.retain(
        |entry| !matches!(Selector::parse(entry), Selector::Except(name) if is_remote_tool(name)),
    );
    meta.intercept.push(REMOTE.into());
    let rules = mem::take(&mut meta.passthrough);
    scenario.stubs.extend(rules.into_iter().map(silent_stub));
    for command in commands_of(scenario) {
        if !intercepted.contains(&command) {
            scenario.stubs.push(catch_all(&command));
        }
    }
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

fn catch_all(command: &str) -> Step {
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

/// A scenario with a failure in it, and the way back to the steps as they were written.
pub struct Rewritten {
    /// For each step, the one that it was made from.
    steps: Vec<usize>,
    /// The same for the first stubs, which are copies of steps.
    stubs: Vec<usize>,
    failing_step: usize,
}

impl Rewritten {
    /// `spare` are more steps whose answers a later call may get, and `commands` all that are intercepted.
    pub fn inject(
        scenario: &mut Scenario,
        spot: Spot,
        spare: Vec<Step>,
        commands: &[String],
    ) -> Self {
        let mut rewritten = Self {
            steps: Vec::new(),
            stubs: Vec::new(),
            failing_step: 0,
        };
        let mut written = Vec::from_iter(mem::take(&mut scenario.steps).into_iter().enumerate());
        // A forbidden call would be refused, where the question is what the script goes on to do.
        written.retain(|(_, step)| !step.expectation.is_forbidden());
        for (index, step) in &written {
            let mut pieces = vec![step.clone()];
            if *index == spot.step {
                pieces = split(step, spot.earlier_calls);
                rewritten.failing_step = scenario.steps.len() + usize::from(spot.earlier_calls > 0);
            } else if *index > spot.step {
                pieces[0].expectation.calls.min = 0;
            }
            rewritten.steps.extend(pieces.iter().map(|_| *index));
            scenario.steps.extend(pieces);
        }

        // A call that is out of order gets the answer of the step nearest to the failure.
        written.sort_by_key(|(index, _)| (*index < spot.step, index.abs_diff(spot.step)));
        let (indices, copies): (Vec<_>, Vec<_>) = written.into_iter().unzip();
        rewritten.stubs = indices;
        let allowed_spare = spare
            .into_iter()
            .filter(|step| !step.expectation.is_forbidden());
        let own_stubs = mem::take(&mut scenario.stubs);
        scenario
            .stubs
            .extend(copies.into_iter().chain(allowed_spare).map(as_stub));
        scenario.stubs.extend(own_stubs);
        scenario
            .stubs
            .extend(commands.iter().map(|command| catch_all(command)));
        rewritten
    }

    pub fn is_failure(&self, outcome: &Outcome) -> bool {
        matches!(outcome, Outcome::Matched { step, .. } if *step as usize == self.failing_step)
    }

    /// The step, as it was written, whose answer a call got.
    pub fn step_of(&self, outcome: &Outcome) -> Option<usize> {
        match *outcome {
            Outcome::Matched { step, .. } => self.steps.get(step as usize).copied(),
            Outcome::Stubbed { stub, .. } => self.stubs.get(stub as usize).copied(),
            _ => None,
        }
    }
}

/// The failure uses up none of the step's calls, so a second try gets the answer that it missed.
fn split(step: &Step, earlier_calls: u64) -> Vec<Step> {
    let piece = |min, max| {
        let mut piece = step.clone();
        piece.expectation.calls = Bounds { min, max };
        piece.expectation.id = None;
        piece
    };
    let mut pieces = Vec::new();
    if earlier_calls > 0 {
        pieces.push(piece(earlier_calls, Some(earlier_calls)));
    }
    let response = Response {
        exit: 1.into(),
        stderr: Some(Content::Inline(MESSAGE.into())),
        template: Some(Template::None),
        ..Response::default()
    };
    pieces.push(Step {
        response,
        ..piece(1, Some(1))
    });
    let most = step.expectation.calls.max;
    pieces.push(piece(
        0,
        most.map(|most| most.saturating_sub(earlier_calls).max(1)),
    ));
    pieces
}
