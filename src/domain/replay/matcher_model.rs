//! Compares the matcher with a reference model that follows the documented rules literally.

use std::sync::LazyLock;

use fastrand::Rng;

use super::baseline::Baseline;
use super::call::Call;
use super::criteria::CallJudge;
use super::journal::{Entry, Fact, MemoryProgress};
use super::layout::MemoryPlan;
use super::matcher::{Decision, Matcher};
use crate::domain::pattern::{ANY, References, TemplateSyntax, Variables, YamlReader};
use crate::domain::scenario::{
    Bounds, Content, Expectation, Group, Meta, Order, ParsedScenario, Problems, Scenario, Step,
    Template,
};
use crate::domain::system::{AdapterError, Places};
use crate::domain::validation::{Permissions, ValidScenario, validate};

const STARTS_WITH_A: &str = "a{{ .any }}";

fn pick(random: &mut Rng, words: &[&'static str]) -> &'static str {
    words[random.usize(..words.len())]
}

fn random_step(random: &mut Rng, group: Option<&Group>) -> Step {
    let mut step = Step::default();
    let expectation = &mut step.expectation;
    let min = random.u64(..3);
    expectation.argv = vec![
        pick(random, &["up", "down"]).into(),
        pick(random, &["a", "b", ANY, STARTS_WITH_A]).into(),
    ];
    if random.u8(..5) == 0 {
        expectation.stdin = Some(Content::Inline(pick(random, &["x", "y"]).into()));
    }
    expectation.calls = Bounds { min, max: None };
    if random.u8(..8) > 0 {
        expectation.calls.max = Some(min + random.u64(..2));
    }
    if let Some(group) = group {
        expectation.group = Some(group.clone());
        for name in ["a", "b"] {
            if random.u8(..4) == 0 {
                expectation.chains.push(format!("{name}{}", group.number));
            }
        }
    }
    step
}

/// The judge of a call in a session that has no fixtures and watches nothing.
pub fn plain_judge<'a>(call: &'a Call, variables: &'a Variables<'a>) -> CallJudge<'a> {
    static BASELINE: LazyLock<Baseline> = LazyLock::new(Baseline::default);
    CallJudge {
        call,
        variables,
        baseline: &BASELINE,
        changed_variables: &[],
        fixtures: &[],
        yaml: &NoYaml,
    }
}

struct NoYaml;

impl YamlReader for NoYaml {
    fn documents(&self, _: &[u8]) -> Result<Vec<serde_json::Value>, String> {
        Err("the model has no data criteria".into())
    }
}

pub fn random_call(random: &mut Rng) -> Call {
    Call {
        argv: vec![
            pick(random, &["up", "down"]).into(),
            pick(random, &["a", "b", "c"]).into(),
        ],
        cwd: "/".into(),
        stdin: Some(pick(random, &["x", "y"]).into()),
        ..Call::default()
    }
}

pub fn random_scenario(random: &mut Rng) -> Scenario {
    let mut steps = Vec::new();
    for number in 1..=random.u32(1..8) {
        if random.bool() {
            let group = Group::unnamed(number);
            for _ in 0..random.usize(1..7) {
                steps.push(random_step(random, Some(&group)));
            }
        } else {
            steps.push(random_step(random, None));
        }
    }
    let order = [Order::Strict, Order::PerCommand, Order::Any][random.usize(..3)];
    Scenario {
        meta: Meta {
            order,
            ..Meta::default()
        },
        steps,
        ..Scenario::default()
    }
}

/// Keeps the whole history and looks at every step, where the matcher has counters and an index.
struct Model<'a> {
    scenario: &'a Scenario,
    taken: &'a [usize],
    call: &'a Call,
}

impl Model<'_> {
    fn decide(&self) -> Option<usize> {
        let taken = (0..self.scenario.steps.len()).find(|&index| {
            self.is_in_lane(index)
                && !self.is_passed(index)
                && !(0..index).any(|earlier| self.holds_back(earlier, index))
                && self.step(index).calls.has_room(self.count(index))
                && self.fits(self.step(index))
        })?;
        let forbids = |index: usize| {
            let step = self.step(index);
            step.is_forbidden() && !self.is_passed(index) && self.fits(step)
        };
        (!(0..taken).any(forbids)).then_some(taken)
    }

    fn step(&self, index: usize) -> &Expectation {
        &self.scenario.steps[index].expectation
    }

    fn count(&self, index: usize) -> u64 {
        self.taken.iter().filter(|&&taken| taken == index).count() as u64
    }

    fn is_in_lane(&self, index: usize) -> bool {
        self.scenario.meta.order != Order::PerCommand
            || self.step(index).command() == self.call.command()
    }

    fn share_block(&self, a: usize, b: usize) -> bool {
        let same_group = self.step(a).group.is_some() && self.step(a).group == self.step(b).group;
        a == b || self.scenario.meta.order == Order::Any || same_group
    }

    fn is_passed(&self, index: usize) -> bool {
        match self.taken.iter().rfind(|&&taken| self.is_in_lane(taken)) {
            Some(&latest) => index < latest && !self.share_block(index, latest),
            None => false,
        }
    }

    fn holds_back(&self, earlier: usize, index: usize) -> bool {
        let same_chain = self.step(index).shares_chain_with(self.step(earlier));
        let comes_first = same_chain || !self.share_block(earlier, index);
        let is_unmet = self.count(earlier) < self.step(earlier).calls.min;
        self.is_in_lane(earlier) && comes_first && is_unmet
    }

    fn fits(&self, step: &Expectation) -> bool {
        let mut arguments = step.argv.iter().zip(&self.call.argv);
        let argv_fits = arguments.all(|(wanted, got)| match wanted.strip_suffix(ANY.as_bytes()) {
            Some(prefix) => got.starts_with(prefix),
            None => wanted == got,
        });
        let stdin = self.call.stdin.clone().map(Content::Inline);
        argv_fits && (step.stdin.is_none() || step.stdin == stdin)
    }
}

struct NoTemplates;

impl TemplateSyntax for NoTemplates {
    fn references(&self, _: Template, _: &str) -> Result<References, AdapterError> {
        Ok(References::default())
    }
}

pub fn valid(scenario: &Scenario) -> ValidScenario {
    let parsed = ParsedScenario {
        scenario: scenario.clone(),
        problems: Problems::default(),
    };
    validate(parsed, &Permissions::default(), &[], &NoTemplates)
        .scenario
        .unwrap()
}

#[test]
fn the_matcher_agrees_with_the_model() {
    let mut matched = 0;
    for seed in 0..500 {
        let random = &mut Rng::with_seed(seed);
        let scenario = random_scenario(random);
        let plan = MemoryPlan::of(&valid(&scenario));
        let places = Places::default();
        let variables = Variables::new(&scenario.meta, &places, &[]);
        let mut progress = MemoryProgress::default();
        let mut taken = Vec::new();
        for _ in 0..60 {
            let call = random_call(random);
            let model = Model {
                scenario: &scenario,
                taken: &taken,
                call: &call,
            };
            let matcher = Matcher {
                plan: &plan,
                progress: &progress,
                judge: plain_judge(&call, &variables),
            };
            let found = match matcher.decide().unwrap() {
                Decision::Matched(found) => Some(found),
                _ => None,
            };
            assert_eq!(
                found.as_ref().map(|found| found.step as usize),
                model.decide(),
                "seed {seed}"
            );
            if let Some(found) = found {
                taken.push(found.step as usize);
                progress.apply(&Entry {
                    counters: found.counters,
                    ..Entry::of(Fact::Bound)
                });
            }
        }
        matched += taken.len();
    }
    assert!(
        matched > 5000,
        "the random calls should often match, but only {matched} did"
    );
}
