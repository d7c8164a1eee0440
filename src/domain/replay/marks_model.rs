//! Checks that looking a call up loses no step that trying them all would find.

use std::cell::Cell;

use bstr::ByteSlice;
use fastrand::Rng;

use super::arguments::arguments_fit;
use super::call::Call;
use super::criteria::Watching;
use super::journal::{Entry, Fact, MemoryProgress};
use super::layout::MemoryPlan;
use super::lookup::{possible_steps, possible_stubs};
use super::matcher::{Decision, Matcher};
use super::matcher_model::{plain_judge, valid};
use super::plan::{Plan, PlannedStep};
use crate::domain::pattern::{Scope, Variables};
use crate::domain::scenario::{Content, Data, DataFormat, Flag, Meta, Order, Scenario, Step};
use crate::domain::system::{AdapterError, Places};
use crate::domain::text::Bytes;
use crate::domain::validation::Reply;

/// Patterns, each with an argument that fits it. `N` stands for a number.
const PAIRS: [(&str, &[u8]); 20] = [
    ("item-N", b"item-N"),
    ("N", b"N"),
    ("a-long-name-{{ .any }}-N", b"a-long-name-x-N"),
    ("{{ .any }}", b"N"),
    ("{{ .rest }}", b"N"),
    (r#"{{ .regex "^item-N-\w+$" }}"#, b"item-N-x"),
    (r#"{{ .regex "v1\.N" }}"#, b"the-v1.N"),
    (r#"{{ .regex "v2\.N" }}"#, br#"{{ .regex "v2\.N" }}"#),
    (r#"{{ .regex "(?i)Item-N" }}"#, b"iTEM-N"),
    (r#"{{ .regex "^(left|right)N$" }}"#, b"rightN"),
    (r#"{{ .regex "^(maybe-N)?(sure-N)+$" }}"#, b"sure-N"),
    (r#"{{ .regex "^(maybe-N)*x$" }}"#, b"x"),
    (r#"{{ .regex "a\x{FFFD}N" }}"#, b"a\xffN"),
    (r#"k={{ .regex "é+N" }};"#, "k=ééN;".as_bytes()),
    (r#"{{ "{{" }}N"#, b"{{N"),
    (" {{ .regex \"^N\" }}\n", b"Nx"),
    ("", b""),
    (r#"{{ .vary "vN" "tag-N-\d+" }}"#, b"tag-N-7"),
    (r#"{{ .vary "shared" "other-N" }}"#, b"captured"),
    (
        r#"{{ .vary "wN" "v3\.N" }}"#,
        br#"{{ .vary "wN" "v3\.N" }}"#,
    ),
];

fn numbered(text: &[u8], number: u32) -> Bytes {
    Bytes(text.replace("N", number.to_string()))
}

/// A step, and a call that fits it.
fn random_step(random: &mut Rng) -> (Step, Vec<Bytes>) {
    let mut step = Step::default();
    let expectation = &mut step.expectation;
    let mut call = vec![Bytes::from("ship")];
    expectation.argv.push("ship".into());
    let number = random.u32(..200);
    if random.u8(..4) == 0 {
        let flag = |name: &str, values| Flag {
            names: vec![name.into()],
            values,
        };
        let value = numbered(b"value-N", number);
        // The second use of `-n` is left to `argv`, and the call has it only inside a bundle.
        expectation.flags = vec![flag("-n", vec![value.clone()]), flag("-s", Vec::new())];
        expectation.argv.push(numbered(b"-nwebN", number));
        call.extend(["-n".into(), value, numbered(b"-snwebN", number)]);
    }
    for _ in 0..random.usize(1..3) {
        let (pattern, argument) = PAIRS[random.usize(..PAIRS.len())];
        expectation.argv.push(numbered(pattern.as_bytes(), number));
        call.push(numbered(argument, number));
    }
    (step, call)
}

#[test]
fn the_index_has_every_step_and_stub_that_fits_and_few_others() {
    let (mut offered, mut all) = (0, 0);
    for seed in 0..8 {
        let random = &mut Rng::with_seed(seed);
        let (mut steps, calls): (Vec<_>, Vec<_>) = (0..80).map(|_| random_step(random)).unzip();
        let scenario = Scenario {
            meta: Meta {
                order: Order::Any,
                ..Meta::default()
            },
            stubs: steps.split_off(50),
            steps,
            ..Scenario::default()
        };
        let plan = MemoryPlan::of(&valid(&scenario));
        let places = Places::default();
        let variables = Variables::new(&scenario.meta, &places, &[]);
        let stored = |id: &str| Ok((id == "shared").then(|| Bytes::from("captured")));
        let mut scope = Scope::new(&variables, &stored);
        for (own, call) in (0..).zip(&calls) {
            let mut found = possible_steps(&plan, call, 0, u32::MAX).unwrap();
            found.extend(possible_stubs(&plan, call, None).unwrap());
            for step in 0..calls.len() as u32 {
                let expectation = plan.step(step).unwrap().expectation;
                let fits = arguments_fit(&mut scope, &expectation, call).unwrap();
                assert!(fits || step != own, "seed {seed}: {call:?}");
                assert!(!fits || found.contains(&step), "seed {seed}: {call:?}");
            }
            offered += found.len();
            all += calls.len();
        }
    }
    assert!(offered * 3 < all, "{offered} of {all} steps were offered");
}

/// Expected data, each with a spelling that fits it.
const DOCUMENTS: [(&str, &str); 6] = [
    (r#"{"id": N}"#, r#"{"id":N.0}"#),
    (r#"[-0.0, "item-N"]"#, r#"[0, "\u0069tem-N"]"#),
    (r#"{"key-N": null}"#, r#"{ "key-N" : null }"#),
    (r#""[{{ .any }},N]""#, "[ true, N ]"),
    (
        r#"{"text": "a \"N\"\n"}"#,
        r#"{"text":"a \u0022N\"\u000a"}"#,
    ),
    ("true", "true"),
];

/// A step that only its stdin or a JSON argument tells from the others, and a call that fits it.
fn random_data_step(random: &mut Rng) -> (Step, Call) {
    let number = random.u32(100..1000);
    let (document, spelling) = DOCUMENTS[random.usize(..DOCUMENTS.len())];
    let value = serde_json::from_slice(&numbered(document.as_bytes(), number)).unwrap();
    let spelling = numbered(spelling.as_bytes(), number);
    let mut step = Step::default();
    let expectation = &mut step.expectation;
    expectation.argv = vec!["ship".into(), "load".into()];
    let mut call = Call {
        argv: expectation.argv.clone(),
        stdin: Some(Bytes::default()),
        ..Call::default()
    };
    match random.u8(..3) {
        0 => {
            expectation.json_arguments.insert(1, value);
            call.argv[1] = spelling;
        }
        1 => {
            let format = DataFormat::Json;
            expectation.stdin_data = Some(Data { format, value });
            call.stdin = Some(spelling);
        }
        _ => {
            expectation.stdin = Some(Content::Inline(numbered(b"row\nN\n{{ .any }}", number)));
            call.stdin = Some(numbered(b"row\r\nN\r\nend\r\n", number));
        }
    }
    (step, call)
}

struct CountingPlan(MemoryPlan, Cell<usize>);

impl Plan for CountingPlan {
    fn stub_count(&self) -> u32 {
        self.0.stub_count()
    }

    fn step_count(&self) -> u32 {
        self.0.step_count()
    }

    fn step(&self, step: u32) -> Result<PlannedStep, AdapterError> {
        self.1.update(|reads| reads + 1);
        self.0.step(step)
    }

    fn reply(&self, step: u32) -> Result<Reply, AdapterError> {
        self.0.reply(step)
    }

    fn next_indexed(&self, key: u64, from: u32) -> Result<Option<u32>, AdapterError> {
        self.0.next_indexed(key, from)
    }
}

#[test]
fn stdin_and_json_lead_to_the_first_fitting_step_after_few_others() {
    const STEPS: usize = 300;
    for seed in 0..4 {
        let random = &mut Rng::with_seed(seed);
        let (steps, mut calls): (Vec<_>, Vec<_>) =
            (0..STEPS).map(|_| random_data_step(random)).unzip();
        if seed > 0 {
            random.shuffle(&mut calls);
        }
        let mut scenario = Scenario {
            steps,
            ..Scenario::default()
        };
        scenario.meta.order = Order::Any;
        let plan = CountingPlan(MemoryPlan::of(&valid(&scenario)), Cell::new(0));
        let places = Places::default();
        let variables = Variables::new(&scenario.meta, &places, &[]);
        let mut scope = Scope::new(&variables, &|_| Ok(None));
        let mut progress = MemoryProgress::default();
        let mut unused = Vec::from_iter(0..STEPS);
        for mut call in calls {
            let first_fitting = unused.iter().position(|&step| {
                let expectation = &scenario.steps[step].expectation;
                let judge = plain_judge(&call, &variables);
                let unmet = judge.first_unmet(&mut scope, expectation, Watching::On);
                unmet.unwrap().is_none()
            });
            let mut stdin = call.stdin.take();
            let taken = loop {
                let matcher = Matcher {
                    plan: &plan,
                    progress: &progress,
                    judge: plain_judge(&call, &variables),
                };
                match matcher.decide().unwrap() {
                    Decision::Matched(taken) => break taken,
                    Decision::Needs(_) if stdin.is_some() => call.stdin = stdin.take(),
                    _ => panic!("seed {seed}: no step took {:?}", call.argv),
                }
            };
            let expected = unused.remove(first_fitting.unwrap());
            assert_eq!(taken.step as usize, expected, "seed {seed}");
            progress.apply(&Entry {
                counters: taken.counters,
                ..Entry::of(Fact::Bound)
            });
        }
        let reads = plan.1.get() / STEPS;
        assert!(reads < 20, "seed {seed}: a call read {reads} steps");
    }
}
