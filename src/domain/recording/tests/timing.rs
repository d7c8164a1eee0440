//! Pauses and timeouts.

use super::run::{Invocation, Recorded, Run, inline_content, invoke};

fn timed(call: Invocation) -> Recorded {
    let mut run = Run::of([call]);
    run.rules.timing = true;
    run.record()
}

#[test]
fn pauses_are_dropped_unless_timing_is_asked_for() {
    let recorded = invoke("ship")
        .stdout("a")
        .waits_ms(500)
        .stdout("b")
        .record();
    assert_eq!(recorded.only_step().response.stdout, inline_content("ab"));
}

#[test]
fn timing_keeps_the_pauses_before_between_and_after_output() {
    let call = invoke("ship")
        .waits_ms(25)
        .stdout("a")
        .waits_ms(500)
        .stdout("b")
        .waits_ms(2000);
    assert_eq!(
        timed(call).events(),
        [
            "sleep: 25ms",
            "stdout: a",
            "sleep: 500ms",
            "stdout: b",
            "sleep: 2s"
        ]
    );
}

#[test]
fn a_short_gap_is_no_pause() {
    let recorded = timed(invoke("ship").stdout("a").waits_ms(24).stdout("b"));
    assert_eq!(recorded.only_step().response.script, None);
}

#[test]
fn a_pause_is_cut_to_the_longest_that_replay_allows() {
    assert_eq!(
        timed(invoke("ship").waits_ms(900_000)).events(),
        ["sleep: 5m"]
    );
}

#[test]
fn time_that_the_caller_took_is_no_pause() {
    let recorded = timed(invoke("ship").stdout("?").waits_ms(500).stdin("yes\n"));
    assert_eq!(recorded.events(), ["stdout: ?", "expect: yes"]);
    assert_eq!(recorded.script().timeout, None);
}

#[test]
fn a_slow_caller_gets_a_timeout_of_twice_its_longest_wait() {
    let recorded = invoke("ship")
        .stdout("?")
        .waits_ms(20_000)
        .stdin("yes\n")
        .record();
    assert_eq!(recorded.script().timeout, Some("40s".parse().unwrap()));
}

#[test]
fn a_long_wait_for_a_signal_sets_no_timeout() {
    let recorded = invoke("ship").waits_ms(60_000).gets_terminated().record();
    assert_eq!(recorded.script().timeout, None);
}
