//! Compares the matcher with a reference model that follows the documented rules literally.

use fastrand::Rng;

use super::journal::{Entry, Fact, MemoryProgress};
use super::layout::MemoryPlan;
use super::matcher::{Call, Decision, Matcher};
use crate::domain::pattern::{References, TemplateSyntax, Variables};
use crate::domain::scenario::{
    Bounds, Content, Expectation, Findings, Group, Meta, Order, ParsedScenario, Scenario, Step,
    Template,
};
use crate::domain::system::{AdapterError, Places};
use crate::domain::validation::{Permissions, ValidScenario, validate};

const ANY: &str = "{{ .any }}";

fn pick(random: &mut Rng, words: &[&'static str]) -> &'static str {
    words[random.usize(..words.len())]
}

fn random_scenario(random: &mut Rng) -> Scenario {
    let mut steps = Vec::new();
    for number in 1..=random.u32(1..8) {
        let group = random.bool().then(|| Group::unnamed(number));
        for _ in 0..if group.is_some() {
            random.usize(1..7)
        } else {
            1
        } {
            let min = random.u64(..3);
            let expectation = Expectation {
                argv: vec![
                    pick(random, &["up", "down"]).into(),
                    pick(random, &["a", "b", ANY]).into(),
                ],
                stdin: (random.u8(..5) == 0)
                    .then(|| Content::Inline(pick(random, &["x", "y"]).into())),
                calls: Bounds {
                    min,
                    max: (random.u8(..8) > 0).then(|| min + random.u64(..2)),
                },
                group: group.clone(),
                chain: (group.is_some() && random.u8(..3) == 0).then(|| number.to_string()),
                ..Expectation::default()
            };
            steps.push(Step {
                expectation,
                ..Step::default()
            });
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

fn model(scenario: &Scenario, taken: &[usize], call: &Call) -> Option<usize> {
    let order = scenario.meta.order;
    let step = |index: usize| &scenario.steps[index].expectation;
    let count = |index| taken.iter().filter(|&&earlier| earlier == index).count() as u64;
    let in_lane =
        |index: &usize| order != Order::PerCommand || step(*index).command() == call.command();
    let together = |a: usize, b: usize| {
        a == b || order == Order::Any || (step(a).group.is_some() && step(a).group == step(b).group)
    };
    let position = taken.iter().copied().rfind(in_lane);
    (0..scenario.steps.len()).filter(in_lane).find(|&index| {
        let not_passed =
            position.is_none_or(|position| index >= position || together(index, position));
        let earlier_met = (0..index).filter(in_lane).all(|earlier| {
            (together(earlier, index)
                && (step(index).chain.is_none() || step(index).chain != step(earlier).chain))
                || count(earlier) >= step(earlier).calls.min
        });
        let argv_fits = step(index)
            .argv
            .iter()
            .zip(&call.argv)
            .all(|(wanted, got)| wanted == got || **wanted == *ANY.as_bytes());
        let stdin_fits = step(index).stdin.is_none()
            || step(index).stdin == call.stdin.clone().map(Content::Inline);
        not_passed
            && earlier_met
            && step(index).calls.has_room(count(index))
            && argv_fits
            && stdin_fits
    })
}

struct NoTemplates;

impl TemplateSyntax for NoTemplates {
    fn references(&self, _: Template, _: &str) -> Result<References, AdapterError> {
        Ok(References::default())
    }
}

fn valid(scenario: &Scenario) -> ValidScenario {
    let parsed = ParsedScenario {
        scenario: scenario.clone(),
        findings: Findings::default(),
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
            let argv = vec![
                pick(random, &["up", "down"]).into(),
                pick(random, &["a", "b", "c"]).into(),
            ];
            let call = Call {
                argv,
                cwd: "/".into(),
                stdin: Some(pick(random, &["x", "y"]).into()),
            };
            let matcher = Matcher {
                plan: &plan,
                progress: &progress,
                variables: &variables,
                fixtures: &[],
                call: &call,
            };
            let found = match matcher.decide().unwrap() {
                Decision::Matched(found) => Some(found),
                _ => None,
            };
            assert_eq!(
                found.as_ref().map(|found| found.step as usize),
                model(&scenario, &taken, &call),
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
