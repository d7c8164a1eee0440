//! `faults`: what a script does when each of its calls fails.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn steps(words: &str) -> String {
    let step = |word| {
        format!("- {{match: {{argv: [ship, {word}]}}, respond: {{stdout: \"{word}\\n\"}}}}\n")
    };
    words.split(' ').map(step).collect()
}

fn project(meta: &str, steps: &str) -> Sandbox {
    let sandbox = Sandbox::with_scenario(meta, steps);
    for tool in ["ship", "curl", "helm"] {
        sandbox.tool(tool, "touch $HOME/ran");
    }
    sandbox
}

#[track_caller]
fn faults(sandbox: &Sandbox, flags: &str, script: &str, code: i32) -> Vec<Value> {
    let outcome = sandbox.write("script.sh", script).sh(&format!(
        "cli-replay faults --format json {flags} s.yaml -- bash script.sh"
    ));
    let report = outcome.ends(code, &[]).json();
    assert_eq!(report["passed"], code == 0);
    assert!(!sandbox.root.join("home/ran").exists(), "a real tool ran");
    assert!(sandbox.leftovers().is_empty());
    report["faults"].as_array().unwrap().clone()
}

fn outcomes(faults: &[Value]) -> Vec<&str> {
    faults
        .iter()
        .map(|fault| fault["outcome"].as_str().unwrap())
        .collect()
}

#[test]
fn each_outcome_is_told_apart() {
    let script = "set -e\nship one\nship two | cat\nship three || ship three\nship four || sleep 600\nship five";
    let sandbox = project("", &steps("one two three four five"));
    let found = faults(&sandbox, "--timeout 5s", script, 1);
    assert_eq!(
        outcomes(&found),
        ["stopped", "ignored", "retried", "hung", "stopped"]
    );
    assert_eq!(found[1]["step"], 1);
    assert_eq!(
        found[1]["then"],
        json!([["ship", "three"], ["ship", "four"], ["ship", "five"]])
    );
}

#[test]
fn the_text_names_the_line_the_cause_and_what_followed() {
    let sandbox = project("", &(steps("name") + "- match: {argv: [ship, wipe, name]}"));
    sandbox.write(
        "script.sh",
        "set -e\nf() { local v=$(ship name); ship wipe \"$v\"; }\nf",
    );
    sandbox
        .sh("cli-replay faults s.yaml -- bash script.sh")
        .fails(&[
            "IGNORED  ship name",
            "script.sh:2: f() { local v=",
            "  ship wipe ''",
            "Declare on one line",
            "may_fail: true to the step at s.yaml:3",
            "1 ignored, 1 stopped",
        ]);
}

#[test]
fn may_fail_excuses_an_ignored_failure_but_not_a_hang() {
    let sandbox = project("", "- {match: {argv: [ship]}, may_fail: true}");
    assert_eq!(
        outcomes(&faults(&sandbox, "", "ship; true", 0)),
        ["ignored"]
    );
    assert_eq!(
        outcomes(&faults(&sandbox, "--timeout 3s", "ship || sleep 600", 1)),
        ["hung"]
    );
}

#[test]
fn a_loop_that_polls_retries_but_a_second_call_of_its_own_does_not() {
    let polls = "- {match: {argv: [ship]}, calls: {min: 2}, respond: {stdout: busy}}\n- {match: {argv: [ship]}, respond: {stdout: done}}";
    let sandbox = project("", polls);
    let found = faults(&sandbox, "", r#"until [ "$(ship)" = done ]; do :; done"#, 0);
    assert_eq!(outcomes(&found), ["retried"; 3]);
    let found = faults(&sandbox, "", "ship; ship; ship; true", 1);
    assert_eq!(outcomes(&found), ["ignored"; 3]);
}

#[test]
fn nothing_runs_for_real_on_a_path_that_was_never_recorded() {
    let sandbox = project(
        "passthrough: [[ship, version]], intercept: ['@remote', '!helm']",
        &steps("one"),
    );
    let script = "ship version; helm list; ship one || { curl alert; ship undo; exit 1; }";
    let found = faults(&sandbox, "", script, 0);
    assert_eq!(
        found[0]["then"],
        json!([["curl", "alert"], ["ship", "undo"]])
    );
}

#[test]
fn a_later_call_gets_the_answer_of_a_step_that_is_out_of_order() {
    let sandbox = project(
        "",
        &(steps("one two") + "- {match: {argv: [ship, never]}, calls: {max: 0}}"),
    );
    let found = faults(
        &sandbox,
        "",
        r#"set -e; ship one; ship two || { ship never; ship "saw-$(ship one)"; exit 1; }"#,
        0,
    );
    assert_eq!(found[1]["then"][2], json!(["ship", "saw-one"]));
}

#[test]
fn a_call_that_fails_anyway_is_left_alone_and_each_run_has_its_own_folder() {
    let sandbox = project(
        "",
        &("- {match: {argv: [ship]}, respond: {exit: 3}}\n".to_owned() + &steps("one two")),
    );
    let found = faults(
        &sandbox,
        "-j 4",
        "set -e; ship || true; ship one || true; mkdir made; ship two",
        1,
    );
    assert_eq!(outcomes(&found), ["ignored", "stopped"]);
    assert!(!sandbox.work.join("made").exists());
}

#[test]
fn a_test_that_does_not_pass_is_an_error_in_every_format() {
    let sandbox = project("", &steps("one"));
    assert!(faults(&sandbox, "", "ship other", 1).is_empty());
    for file in ["r.xml", "r.html", "r.txt"] {
        sandbox
            .sh(&format!(
                "cli-replay faults --report-file out/{file} s.yaml -- ship other"
            ))
            .fails(&["must pass"]);
        assert!(sandbox.read(&format!("out/{file}")).contains("must pass"));
    }
    sandbox
        .sh("cli-replay faults s.yaml")
        .fails(&["has no run"]);
}

#[test]
fn junit_has_a_case_for_each_call_and_a_dry_run_lists_them() {
    let sandbox = project("", &steps("one two"));
    let command = "s.yaml -- sh -c 'ship one; ship two'";
    sandbox
        .sh(&format!("cli-replay faults --report-file r.xml {command}"))
        .fails(&["IGNORED"]);
    assert!(
        sandbox.read("r.xml").contains(r#"tests="2" failures="1""#),
        "{}",
        sandbox.read("r.xml")
    );
    sandbox
        .sh(&format!("cli-replay faults --dry-run {command}"))
        .prints("s.yaml :: step 1 fails: ship one\ns.yaml :: step 2 fails: ship two\n");
}
