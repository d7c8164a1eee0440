//! Each test runs calls through the real matcher, and aligns the journal that comes of it.

use fastrand::Rng;

use super::MistakeKind::{Added, Changed, Forbidden, Moved, Skipped};
use super::aligner::{MOST_MISTAKES, align};
use super::mistake::{Alignment, MistakeKind};
use crate::domain::pattern::Variables;
use crate::domain::redaction::Redactor;
use crate::domain::replay::call::Call;
use crate::domain::replay::diagnosis::diagnose;
use crate::domain::replay::journal::{CallRecord, Entry, Fact, MemoryProgress, Outcome};
use crate::domain::replay::layout::MemoryPlan;
use crate::domain::replay::matcher::{Decision, Matcher};
use crate::domain::replay::matcher_model::{plain_judge, random_call, random_scenario, valid};
use crate::domain::replay::mismatch::Mismatch;
use crate::domain::replay::plan::Plan;
use crate::domain::replay::tally::Tally;
use crate::domain::scenario::{Bounds, Content, Group, Order, Scenario, Step};
use crate::domain::system::Places;
use crate::domain::text::Bytes;

/// Words are parted by `/`, since patterns have spaces. A single word is an argument of `ship`.
fn argv(line: &str) -> Vec<Bytes> {
    if line.contains('/') {
        line.split('/').map(Bytes::from).collect()
    } else {
        vec!["ship".into(), line.into()]
    }
}

fn scenario<T: AsRef<str>>(lines: impl IntoIterator<Item = T>) -> Scenario {
    let mut scenario = Scenario::default();
    for line in lines {
        let mut step = Step::default();
        step.expectation.argv = argv(line.as_ref());
        scenario.steps.push(step);
    }
    scenario
}

fn letters(steps: &str) -> Scenario {
    scenario(steps.split(' '))
}

fn numbers(count: usize) -> Vec<String> {
    (0..count).map(|number| number.to_string()).collect()
}

/// A call's stdin follows a `<`. Diagnoses are slow, so only the first few calls get one.
fn aligned<T: AsRef<str>>(scenario: &Scenario, calls: impl IntoIterator<Item = T>) -> Alignment {
    let plan = MemoryPlan::of(&valid(scenario));
    let places = Places::default();
    let variables = Variables::new(&scenario.meta, &places, &[]);
    let redactor = Redactor::for_replay(&[], &[]);
    let mut progress = MemoryProgress::default();
    let mut journal = Vec::new();
    let mut diagnoses = 0..4;
    for (id, line) in (0..).zip(calls) {
        let line = line.as_ref();
        let (line, stdin) = line.split_once('<').unwrap_or((line, ""));
        let call = Call {
            argv: argv(line),
            cwd: "/".into(),
            stdin: Some(stdin.into()),
            ..Call::default()
        };
        let matcher = Matcher {
            plan: &plan,
            progress: &progress,
            judge: plain_judge(&call, &variables),
        };
        let mut entry = Entry::of(Fact::Bound);
        let outcome = match matcher.decide().unwrap() {
            Decision::Matched(taken) => {
                entry.counters = taken.counters;
                entry.captures = taken.bound;
                Outcome::Matched {
                    step: taken.step,
                    exit: Some(0),
                    awaits_input: false,
                }
            }
            _ if diagnoses.next().is_some() => {
                Outcome::Unexpected(diagnose(&matcher, &redactor).unwrap().into())
            }
            _ => Outcome::Unexpected(Box::new(Mismatch {
                as_recorded: Vec::new(),
                expected: None,
                others: Vec::new(),
                ban: None,
            })),
        };
        entry.fact = Fact::Call(CallRecord {
            at: None,
            stack: None,
            output: None,
            argv: call.argv,
            cwd: call.cwd,
            stdin: call.stdin,
            outcome,
        });
        progress.apply(&entry);
        journal.push((id, entry));
    }
    let planned = (0..plan.step_count()).map(|step| plan.step(step).unwrap());
    let tally = Tally::of(planned.collect(), journal).unwrap();
    let calls = Vec::from_iter(tally.calls.into_values());
    align(&plan, &variables, &tally.steps, &calls).unwrap()
}

fn kinds(alignment: &Alignment) -> Vec<MistakeKind> {
    let mistakes = alignment.mistakes.iter();
    mistakes.map(|mistake| mistake.kind.clone()).collect()
}

#[track_caller]
fn check(scenario: &Scenario, calls: &str, wanted: &[MistakeKind]) -> Alignment {
    let alignment = aligned(scenario, calls.split(' '));
    assert_eq!(kinds(&alignment), wanted, "{calls}");
    assert_eq!(alignment.awaited, [0; 0], "{calls}");
    alignment
}

fn skipped(steps: &[usize], fitting: usize) -> MistakeKind {
    Skipped {
        steps: steps.into(),
        fitting,
    }
}

fn moved(step: usize, made_by: usize) -> MistakeKind {
    Moved { step, made_by }
}

#[test]
fn each_kind_of_mistake_is_one_mistake() {
    let steps = letters("a b c d e");
    assert_eq!(check(&steps, "a c d e", &[skipped(&[1], 2)]).displaced, 2);
    check(&steps, "a d e", &[skipped(&[1, 2], 3)]);
    check(&steps, "a x c d e", &[Changed { step: 1 }]);
    check(&steps, "a x b c d e", &[Added]);
    check(&steps, "a e b c d e", &[Added]);
    check(&steps, "a c b d e", &[moved(1, 2)]);
    check(&steps, "a c d e b", &[moved(1, 4)]);
    check(&steps, "d a b c e", &[moved(3, 0)]);
    check(&steps, "e a b c d", &[moved(4, 0)]);
}

#[test]
fn a_script_that_stops_at_its_mistake_has_made_no_other() {
    let steps = letters("a b c d");
    check(&steps, "a c", &[skipped(&[1], 2)]);
    check(&steps, "a x", &[Changed { step: 1 }]);
    check(&steps, "a a", &[Added]);
    check(&steps, "a wipe/all", &[Added]);
}

#[test]
fn a_script_that_ends_early_lacks_only_the_next_step() {
    assert_eq!(aligned(&letters("a b c d"), ["a"]).awaited, [1]);
}

#[test]
fn a_wrong_call_that_is_tried_again_is_one_mistake() {
    let alignment = check(&letters("a b"), "a x x x", &[Changed { step: 1 }]);
    assert_eq!(alignment.mistakes[0].repeats, 2);
}

#[test]
fn a_later_call_that_the_waiting_step_took_is_given_its_own() {
    check(&letters("a s b s c s"), "a b s c s", &[skipped(&[1], 2)]);
}

#[test]
fn only_the_first_diagnosis_applies_once_the_session_is_held_back() {
    let wanted = [Added, skipped(&[1], 2), Changed { step: 4 }];
    let alignment = check(&letters("a b c d e f"), "x a c d y f", &wanted);
    let diagnosed = alignment.mistakes.iter().map(|found| found.is_diagnosed);
    assert_eq!(Vec::from_iter(diagnosed), [true, true, false]);
}

#[test]
fn bounds_are_kept() {
    let mut steps = letters("a b c d");
    steps.steps[1].expectation.calls = Bounds {
        min: 2,
        max: Some(3),
    };
    check(&steps, "a b c d", &[skipped(&[1], 2)]);
    check(&steps, "a b b b b c d", &[Added]);
    check(&steps, "a x x c d", &[Changed { step: 1 }]);
    check(&steps, "b b b c d", &[skipped(&[0], 1)]);
    steps.steps[1].expectation.calls = Bounds {
        min: 0,
        max: Some(0),
    };
    check(&steps, "a b c d", &[Forbidden { step: 1 }]);
}

#[test]
fn a_group_is_free_but_for_its_chains() {
    let mut steps = letters("a b c d e f");
    for step in &mut steps.steps[1..4] {
        step.expectation.group = Some(Group::unnamed(1));
    }
    check(&steps, "a d b e f", &[skipped(&[2], 4)]);
    check(&steps, "d c b e f", &[skipped(&[0], 3)]);
    for step in &mut steps.steps[1..3] {
        step.expectation.chains = vec!["one".into()];
    }
    check(&steps, "a c d e f", &[skipped(&[1], 2)]);
}

#[test]
fn each_command_may_have_its_own_order() {
    let mut steps = letters("up/1 down/1 up/2 down/2 up/3");
    steps.meta.order = Order::PerCommand;
    check(&steps, "down/1 up/2 down/2 up/3", &[skipped(&[0], 2)]);
}

#[test]
fn steps_that_differ_only_in_stdin_are_told_apart() {
    let mut steps = letters("a a a a a a a a a a a a");
    for (step, stdin) in steps.steps.iter_mut().zip(numbers(12)) {
        step.expectation.stdin = Some(Content::Inline(stdin.into()));
    }
    let rest = "a<2 a<3 a<4 a<5 a<6 a<7 a<8 a<9 a<10 a<11";
    check(&steps, &format!("a<0 a<x {rest}"), &[Changed { step: 1 }]);
    check(&steps, &format!("a<0 {rest}"), &[skipped(&[1], 2)]);
}

#[test]
fn captures_are_followed_and_one_that_was_never_set_is_admitted() {
    let bind = r#"new/{{ .bind "id" }}"#;
    let steps = scenario(["a", bind, "b", "use/{{ .capture.id }}", "c"]);
    assert!(!check(&steps, "new/7 b use/7 c", &[skipped(&[0], 1)]).has_unknowns);
    assert!(check(&steps, "a b use/7 c", &[skipped(&[1], 2)]).has_unknowns);
    let both = [skipped(&[0], 1), Changed { step: 3 }];
    check(&steps, "new/7 b use/8 c", &both);
}

#[test]
fn a_different_script_is_given_up_on() {
    let calls = (0..80).map(|number| format!("other/{number}"));
    let alignment = aligned(&letters("a b"), calls);
    assert_eq!(alignment.mistakes.len(), MOST_MISTAKES);
    assert_eq!(alignment.unexamined, 80 - MOST_MISTAKES);
}

#[test]
fn a_long_gap_in_a_large_scenario_is_one_mistake() {
    let mut calls = numbers(20_000);
    let steps = scenario(&calls);
    calls.drain(10..2010);
    let alignment = aligned(&steps, &calls);
    let gap = Vec::from_iter(10..2010);
    assert_eq!(kinds(&alignment), [skipped(&gap, 2010)]);
    assert_eq!(alignment.displaced, 17_989);
}

#[test]
fn mistakes_that_lie_apart_are_each_found() {
    for seed in 0..300 {
        let random = &mut Rng::with_seed(seed);
        let mut steps = Vec::new();
        let mut calls = Vec::new();
        let mut wanted = Vec::new();
        for _ in 0..random.usize(1..5) {
            let step = steps.len();
            let own = step.to_string();
            let next = (step + 1).to_string();
            let wrong = format!("wrong{step}");
            let (made, kind) = match random.u8(..4) {
                0 => (vec![&next], skipped(&[step], step + 1)),
                1 => (vec![&wrong, &next], Changed { step }),
                2 => (vec![&wrong, &own, &next], Added),
                _ => (vec![&next, &own], moved(step, calls.len() + 1)),
            };
            calls.extend(made.into_iter().cloned());
            wanted.push(kind);
            steps.extend([own, next]);
            for _ in 0..random.usize(10..16) {
                calls.push(steps.len().to_string());
                steps.push(steps.len().to_string());
            }
        }
        let alignment = aligned(&scenario(&steps), &calls);
        assert_eq!(kinds(&alignment), wanted, "seed {seed}");
    }
}

#[test]
fn any_run_that_fails_has_something_to_show_for_it() {
    for seed in 0..500 {
        let random = &mut Rng::with_seed(seed);
        let steps = random_scenario(random);
        let mut calls = Vec::new();
        for _ in 0..random.usize(..25) {
            let call = random_call(random);
            let stdin = call.stdin.unwrap();
            calls.push(format!("{}/{}<{stdin}", call.argv[0], call.argv[1]));
        }
        // No step has this command, so the run fails whatever came before.
        calls.insert(random.usize(..=calls.len()), "wipe/all".into());
        let alignment = aligned(&steps, &calls);
        assert!(alignment.mistakes[0].is_diagnosed, "seed {seed}");
        let in_order = alignment.mistakes.is_sorted_by(|a, b| a.call < b.call);
        assert!(in_order, "seed {seed}");
    }
}
