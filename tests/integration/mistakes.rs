//! One error for one mistake.

use insta::assert_snapshot;
use serde_json::json;

use crate::sandbox::Sandbox;

/// Forty steps, from `ship 1` to `ship 40`.
fn long_scenario() -> Sandbox {
    let step = |number| format!("- match: {{argv: [ship, '{number}']}}\n");
    Sandbox::with_steps(&String::from_iter((1..=40).map(step)))
}

fn shipping(numbers: &str) -> String {
    format!("exec 2>/dev/null; for n in {numbers}; do ship $n; done; true")
}

/// The names of the JUnit cases that failed.
fn failed_cases(sandbox: &Sandbox) -> Vec<String> {
    let xml = sandbox.read("r.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let nodes = document.descendants();
    let failures = nodes.filter(|node| node.has_tag_name("failure"));
    let cases = failures.filter_map(|failure| failure.parent()?.attribute("name"));
    cases.map(String::from).collect()
}

/// The text report, once it is known to be short, and JUnit to fail only these cases.
#[track_caller]
fn report(script: &str, cases: &[&str]) -> String {
    let sandbox = long_scenario();
    let outcome = sandbox.exec("--report-file r.xml", script);
    outcome.fails(&["Scenario \"case\" failed"]);
    assert_eq!(failed_cases(&sandbox), cases, "{}", outcome.stderr);
    assert!(outcome.stderr.lines().count() < 40, "{}", outcome.stderr);
    outcome.stderr
}

#[test]
fn a_skipped_call() {
    assert_snapshot!(report(
        &shipping("{1..17} {19..40}"),
        &["step[17]: ship 18"]
    ));
}

#[test]
fn an_added_call() {
    let cases = ["unexpected call[17]: ship extra"];
    assert_snapshot!(report(&shipping("{1..17} extra {18..40}"), &cases));
}

#[test]
fn swapped_calls() {
    let cases = ["unexpected call[17]: ship 19"];
    assert_snapshot!(report(&shipping("{1..17} 19 18 {20..40}"), &cases));
}

#[test]
fn several_mistakes() {
    let script = shipping("{1..4} five {6..19} {22..30} extra {31..40}");
    let cases = [
        "step[4]: ship 5",
        "step[19]: ship 20",
        "unexpected call[28]: ship extra",
    ];
    assert_snapshot!(report(&script, &cases));
}

#[test]
fn nothing_is_said_of_the_calls_that_a_stopped_script_never_made() {
    let script = format!("set -e; {}", shipping("{1..4} five {6..40}"));
    let text = report(&script, &["step[4]: ship 5", "child process"]);
    assert!(text.contains("Steps 6–40: not reached"), "{text}");
    assert!(!text.contains("The rest"), "{text}");
}

#[test]
fn a_script_that_ends_early_fails_one_step() {
    let text = report(&shipping("{1..9}"), &["step[9]: ship 10"]);
    assert!(text.contains("Step 10: ship 10 — 0 calls"), "{text}");
}

#[test]
fn many_mistakes_are_counted() {
    long_scenario()
        .replay(&shipping("x{1..60}"))
        .fails(&["… and 40 more mistakes", "10 later unexpected calls to go"]);
}

#[test]
fn json_names_the_mistake_and_keeps_every_step_and_call() {
    let sandbox = long_scenario();
    sandbox
        .exec("--report-file r.json", &shipping("{1..37} 39 40"))
        .fails(&["3 unsatisfied steps; 2 unexpected calls"]);
    let report = sandbox.sh("cat r.json").json();
    let message = "Skipped: step 38 `ship 38` at s.yaml:40 had no call before call 38 `ship 39`";
    let mistake = json!({"kind": "skipped", "call": 37, "steps": [37], "message": message});
    assert_eq!(report["mistakes"], json!([mistake]));
    assert_eq!(report["steps"][39]["passed"], false);
    assert_eq!(report["calls"][38]["outcome"], "unexpected");
}

#[test]
fn a_forbidden_call_fails_its_step_in_every_format() {
    let sandbox = Sandbox::with_steps("- {match: {argv: [ship, erase]}, calls: {max: 0}}");
    let script = "ship erase; true";
    sandbox
        .exec("--report-file r.xml", script)
        .fails(&["Step 1: ship erase — 1 forbidden call (min: 0, max: 0) ✗ s.yaml:3"]);
    assert_eq!(failed_cases(&sandbox), ["step[0]: ship erase"]);
    sandbox
        .exec("--report-file r.json", script)
        .fails(&["Forbidden: call 1"]);
    assert_eq!(sandbox.sh("cat r.json").json()["steps"][0]["passed"], false);
    sandbox
        .replay("ship list; true")
        .fails(&["0 calls (min: 0, max: 0) ✓"]);
    sandbox
        .exec("--allow-unexpected", script)
        .fails(&["Forbidden call"]);
}
