//! Calls whose order was chance, and those among them whose order was not.

use super::run::{Invocation, Recorded, Run, invoke};
use crate::domain::scenario::Order;

const SHELL: u32 = 1;

fn during(from_ms: u64, to_ms: u64) -> Invocation {
    invoke(&format!("ship {from_ms}"))
        .starts_at_ms(from_ms)
        .waits_ms(to_ms - from_ms)
}

fn in_shell(call: Invocation) -> Invocation {
    call.with(|start| start.parent = SHELL)
}

fn group_numbers(recorded: &Recorded) -> Vec<Option<u32>> {
    let groups = recorded
        .steps()
        .iter()
        .map(|step| step.expectation.group.as_ref());
    groups.map(|group| Some(group?.number)).collect()
}

fn chain_names(recorded: &Recorded) -> Vec<Option<&str>> {
    recorded
        .steps()
        .iter()
        .map(|step| step.expectation.chains.first().map(String::as_str))
        .collect()
}

#[test]
fn calls_that_overlap_form_numbered_groups() {
    let calls = [
        during(0, 50),
        during(10, 20),
        during(30, 40),
        during(60, 70),
        during(80, 95),
        during(90, 99),
    ];
    assert_eq!(
        group_numbers(&Run::of(calls).record()),
        [Some(1), Some(1), Some(1), None, Some(2), Some(2)]
    );
}

#[test]
fn the_two_ends_of_a_pipe_form_a_group_without_overlapping() {
    let writer = during(0, 10).with(|start| start.output_pipes = vec![7]);
    let reader = during(20, 30).with(|start| start.stdin_pipe = Some(7));
    assert_eq!(
        group_numbers(&Run::of([writer, reader]).record()),
        [Some(1), Some(1)]
    );
}

#[test]
fn calls_that_only_share_an_output_keep_their_order() {
    let writer = |line| invoke(line).with(|start| start.output_pipes = vec![7]);
    assert_eq!(
        group_numbers(&Run::of([writer("ship"), writer("dock")]).record()),
        [None, None]
    );
}

#[test]
fn the_calls_that_one_shell_waited_for_form_a_chain_in_their_group() {
    let calls = [
        during(0, 50),
        in_shell(during(10, 20)),
        in_shell(during(30, 40)),
    ];
    assert_eq!(
        chain_names(&Run::of(calls).record()),
        [None, Some("chain-1"), Some("chain-1")]
    );
}

#[test]
fn calls_of_one_shell_that_overlap_form_no_chain() {
    let calls = [in_shell(during(0, 50)), in_shell(during(10, 20))];
    assert_eq!(chain_names(&Run::of(calls).record()), [None, None]);
}

#[test]
fn a_scenario_in_any_order_needs_no_groups_or_chains() {
    let mut run = Run::of([
        during(0, 50),
        in_shell(during(10, 20)),
        in_shell(during(30, 40)),
    ]);
    run.rules.meta.order = Order::Any;
    let recorded = run.record();
    assert_eq!(group_numbers(&recorded), [None; 3]);
    assert_eq!(chain_names(&recorded), [None; 3]);
}

#[test]
fn a_killed_call_lasts_to_the_end_and_delays_its_first_companion() {
    let recorded = Run::of([during(0, 0).gets_killed(), during(10, 20), during(30, 40)]).record();
    assert_eq!(group_numbers(&recorded), [Some(1); 3]);
    let delays: Vec<_> = recorded
        .steps()
        .iter()
        .map(|step| step.response.delay)
        .collect();
    assert_eq!(delays, [None, Some("200ms".parse().unwrap()), None]);
}

#[test]
fn a_call_with_input_of_its_own_stays_in_the_chain() {
    let fed = in_shell(during(30, 40)).with(|start| start.stdin_pipe = Some(7));
    let calls = [during(0, 50), in_shell(during(10, 20)), fed];
    assert_eq!(
        chain_names(&Run::of(calls).record()),
        [None, Some("chain-1"), Some("chain-1")]
    );
}
