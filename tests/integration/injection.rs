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
        sandbox.tripwire(tool, "");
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
    outcomes_of("once", faults)
}

fn outcomes_of<'a>(kind: &str, faults: &'a [Value]) -> Vec<&'a str> {
    let of_kind = faults.iter().filter(|fault| fault["kind"] == kind);
    of_kind
        .map(|fault| fault["outcome"].as_str().unwrap())
        .collect()
}

#[test]
fn each_outcome_is_told_apart() {
    let script = "set -e\nship one\nship two | cat\nship three || ship three\nship four || tail -f /dev/null\nship five";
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
            "` near s.yaml:3",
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
        outcomes(&faults(
            &sandbox,
            "--timeout 3s",
            "ship || tail -f /dev/null",
            1
        )),
        ["hung"]
    );
}

#[test]
fn polling_is_no_finding_but_a_loop_that_never_gives_up_is() {
    let polls = "- {match: {argv: [ship]}, calls: {min: 2}, respond: {stdout: busy}}\n- {match: {argv: [ship]}, respond: {stdout: done}}";
    let sandbox = project("", polls);
    let script = r#"until [ "$(ship)" = done ]; do :; done"#;
    let found = faults(&sandbox, "--timeout 3s", script, 1);
    assert_eq!(outcomes(&found), ["retried"; 3]);
    assert_eq!(outcomes_of("always", &found), ["hung"]);
}

#[test]
fn a_retry_loop_that_goes_on_after_its_last_try_is_found_without_waiting() {
    let script = "for try in 1 2 3; do ship one && break; sleep 600; done; ship two";
    let found = faults(&project("", &steps("one two")), "", script, 1);
    assert_eq!(outcomes(&found), ["retried", "stopped"]);
    assert_eq!(outcomes_of("always", &found), ["ignored"]);
}

#[test]
fn an_answer_that_had_to_be_invented_decides_nothing() {
    let script = r#"ship one || { old=$(ship history); [ -n "$old" ]; }"#;
    let found = faults(&project("", &steps("one")), "", script, 1);
    assert_eq!(outcomes(&found), ["unknown"]);
    let branch = "branches: [{name: back, at: a, respond: {exit: 1}, steps: [{match: {argv: [ship, history]}}], expect: {exit: 1}}]";
    let steps = format!("- {{id: a, match: {{argv: [ship, one]}}}}\n{branch}");
    let found = faults(&project("", &steps), "", script, 0);
    assert_eq!(outcomes(&found), ["stopped"]);
}

#[test]
fn a_script_that_fails_only_at_its_end_has_continued() {
    let script = "ship one > dump; ship two || exit; test -s dump";
    let found = faults(&project("", &steps("one two")), "", script, 0);
    assert_eq!(outcomes(&found), ["continued", "stopped"]);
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
fn a_call_that_fails_anyway_gets_another_code_and_each_run_has_its_own_folder() {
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
    assert_eq!(outcomes_of("error", &found), ["ignored"]);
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
