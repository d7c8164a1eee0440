//! Recording over a scenario that is already there.

use crate::sandbox::Sandbox;

fn with_echo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", r#"echo "$@""#);
    sandbox
}

#[test]
fn the_same_run_with_no_flags_gives_the_same_file() {
    let sandbox = with_echo().env("PIN", "plum-tart-77");
    let flags = r"-c ship -n name -d words --order any --redact-env PIN --redact-json pin --vary 'job-\d+'
        --stub 'ship version' --watch-env 'APP_*' --capture-files '*.log' --no-input-files --check --dir UP=..";
    let script = r#"ship $PIN '{"pin": "'$(echo 123456)'"}' job-$$; ship version"#;
    sandbox.record(&flags.replace('\n', " "), script).passes();
    let first = sandbox.read("s.yaml");
    sandbox
        .record("", script)
        .ends(0, &["recording the calls to ship"]);
    assert_eq!(sandbox.read("s.yaml"), first);
    sandbox
        .sh("CLI_REPLAY_RECORD=all cli-replay exec s.yaml -- bash script.sh")
        .passes();
    assert_eq!(sandbox.read("s.yaml"), first);
}

#[test]
fn commands_and_redaction_rules_add_up() {
    let sandbox = with_echo()
        .env("A", "plum-tart-77")
        .env("B", "pear-cake-88");
    sandbox.may_warn("is not on PATH");
    sandbox
        .record("-c ship,dock --redact-env A", "ship $A")
        .passes();
    sandbox
        .record("-c ship --redact-env B", "ship $A $B")
        .passes();
    let stored = sandbox.stored();
    assert!(
        stored.contains("[A, B]") && stored.contains("dock") && !stored.contains("plum"),
        "{stored}"
    );
}

#[test]
fn a_redact_pattern_is_counted_and_must_be_given_again() {
    let sandbox = with_echo();
    sandbox
        .record("-c ship --redact plum-tart", "ship plum-tart")
        .passes();
    assert!(!sandbox.stored().contains("plum"));
    sandbox
        .record("", "echo REAL")
        .fails(&["1 --redact pattern"]);
    sandbox
        .record("--redact plum-tart", "ship plum-tart")
        .passes();
}

#[test]
fn rules_that_cannot_be_read_stop_the_recording() {
    let sandbox = with_echo();
    sandbox.write(
        "s.yaml",
        "<<<<<<< ours\nmeta: {security: {redact_env: [PIN]}\n",
    );
    sandbox
        .record("-c ship", "echo REAL")
        .fails(&["cannot be read"]);
    sandbox
        .write("s.yaml", "[broken")
        .record("-c ship", "ship")
        .passes();
}

#[test]
fn a_scenario_without_settings_is_recorded_with_the_commands_in_it() {
    let sandbox = Sandbox::with_scenario("intercept: [dock]", "- match: {argv: [ship, old]}");
    sandbox.may_warn("is not on PATH");
    sandbox
        .tool("ship", "true")
        .record("", "ship a; ship b")
        .passes();
    assert!(sandbox.read("s.yaml").contains("commands: [dock, ship]"));
    sandbox.replay("ship a; ship b").passes();
}

#[test]
fn a_direct_recording_stays_direct() {
    let sandbox = with_echo();
    sandbox.tool("dock", "ship inner");
    sandbox
        .sh("cli-replay record -o s.yaml -- ship && cli-replay record -o s.yaml -- dock")
        .passes();
    assert!(sandbox.read("s.yaml").contains("argv: [dock]"));
}

#[test]
fn under_exec_a_run_with_the_wrong_exit_code_replaces_nothing() {
    let sandbox = with_echo();
    sandbox.record("-c ship", "ship a").passes();
    let good = sandbox.read("s.yaml");
    sandbox
        .exec("--record all", "ship b; exit 7")
        .ends(7, &["s.failed-1.yaml", "s.yaml is as it was"]);
    sandbox
        .exec("--record all --expect-exit 7", "ship b")
        .fails(&["s.failed-2.yaml"]);
    assert_eq!(sandbox.read("s.yaml"), good);
    sandbox
        .exec("--record all --expect-exit 7", "ship b; exit 7")
        .passes();
    assert!(sandbox.read("s.yaml").contains("[ship, b]"));
}
