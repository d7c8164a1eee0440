//! Checks that looking a call up loses no step that trying them all would find.

use bstr::ByteSlice;
use fastrand::Rng;

use super::arguments::arguments_fit;
use super::layout::MemoryPlan;
use super::lookup::{possible_steps, possible_stubs};
use super::matcher_model::valid;
use super::plan::Plan;
use crate::domain::pattern::{Scope, Variables};
use crate::domain::scenario::{Flag, Meta, Order, Scenario, Step};
use crate::domain::system::Places;
use crate::domain::text::Bytes;

/// Patterns, each with an argument that fits it. `N` stands for a number.
const PAIRS: [(&str, &[u8]); 17] = [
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
        let mut scope = Scope::new(&variables, &|_| Ok(None));
        for (own, call) in (0..).zip(&calls) {
            let mut found = possible_steps(&plan, call).unwrap();
            found.extend(possible_stubs(&plan, call).unwrap());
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
