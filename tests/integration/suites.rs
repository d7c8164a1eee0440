//! Which tests `test` finds and runs.

use serde_json::Value;

use crate::sandbox::Sandbox;

/// A test whose script must call `ship it`. `run` holds more fields of `run`.
pub fn test_of(script: &str, run: &str) -> String {
    let script = Value::from(script);
    format!(
        "meta: {{name: case}}\nrun: {{command: [bash, -c, {script}], {run}}}\n\
         steps: [{{id: it, match: {{argv: [ship, it]}}, respond: {{stdout: shipped}}}}]\n"
    )
}

pub fn with_tests(tests: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tripwire("ship", "echo REAL");
    for (file, script) in tests {
        sandbox.write(file, test_of(script, ""));
    }
    sandbox
}

pub fn report(sandbox: &Sandbox, flags: &str, code: i32) -> Value {
    let outcome = sandbox.sh(&format!("cli-replay test --format json {flags}"));
    let report = outcome.ends(code, &["Summary"]).json();
    assert_eq!(report["passed"], code == 0);
    report
}

/// One field of every test.
pub fn column(report: &Value, field: &str) -> Value {
    let tests = report["tests"].as_array().unwrap();
    tests.iter().map(|test| test[field].clone()).collect()
}

fn files(sandbox: &Sandbox, flags: &str, code: i32) -> String {
    let files: Vec<String> =
        serde_json::from_value(column(&report(sandbox, flags, code), "file")).unwrap();
    files.join(" ")
}

#[test]
fn the_search_is_in_order_and_passes_over_what_is_no_test() {
    let sandbox = with_tests(&[
        ("b/z.yml", "ship it"),
        ("a.yaml", "sleep 0.2; ship it"),
        ("node_modules/x.yaml", "false"),
        ("gone.yaml.fixtures/x.yaml", "false"),
        ("a.failed-1.yaml", "false"),
        ("notes.txt", "false"),
    ]);
    sandbox
        .may_warn("was left by a recording")
        .may_warn("has no scenario");
    sandbox
        .write("chart.yaml", "{{ if .on }}\nmetadata: [")
        .write(
            "plain.yaml",
            "meta: {name: x}\nsteps: [{match: {argv: [a]}}]",
        )
        .sh("ln -s .. b/up; mkfifo pipe.yaml")
        .passes();
    assert_eq!(
        files(&sandbox, "-j2 . b ./a.yaml \"$PWD/b\"", 0)
            .matches(".y")
            .count(),
        2
    );
    assert_eq!(files(&sandbox, "-j2", 0), "a.yaml b/z.yml");
    sandbox.sh("cli-replay test").ends(
        0,
        &[
            "gone.yaml.fixtures has no scenario",
            "a.failed-1.yaml was left",
        ],
    );
    sandbox
        .sh("cli-replay test --dry-run")
        .prints("a.yaml\nb/z.yml\n");
}

#[test]
fn what_cannot_be_run_fails() {
    let sandbox = with_tests(&[("a.yaml", "ship it")]);
    sandbox.write("other/plain.yaml", "kind: Pod");
    for (flags, cause) in [
        ("a.yaml missing --filter a.yaml", "cannot read missing"),
        ("a.yaml other/plain.yaml", "is not a test"),
        ("other", "no test was found"),
        ("other --shard 2/2", "no test was found"),
        ("--filter nothing", "--filter matches none of 1 test"),
        ("--shard 3/2", "I from 1 to N"),
        ("--allowed-commands git", "ship"),
        ("--report-file a.yaml", "would overwrite"),
    ] {
        sandbox
            .sh(&format!("cli-replay test {flags}"))
            .fails(&[cause]);
    }
    sandbox.write("broken.yaml", "meta: {name: x}\nrun: {command: [\n");
    sandbox
        .sh("cli-replay test")
        .fails(&["broken.yaml:", "1 passed, 1 failed"]);
}

#[test]
fn filters_shards_and_repeats_choose_the_tests() {
    let sandbox = with_tests(&[("a.yaml", "ship it"), ("b.yaml", "ship it")]);
    let branch = "branches: [{name: refused, at: it, respond: {exit: 3}, expect: {exit: 3}}]";
    sandbox.write("c.yaml", test_of("ship it", "") + branch);
    assert_eq!(files(&sandbox, "--shard 1/3", 0), "a.yaml c.yaml");
    assert_eq!(files(&sandbox, "--shard 2/3", 0), "b.yaml");
    assert_eq!(files(&sandbox, "--shard 5/5", 0), "");
    assert_eq!(
        files(&sandbox, "--filter b.y --filter refused", 0),
        "b.yaml c.yaml"
    );
    let repeated = report(&sandbox, "--filter refused --repeat 2", 0);
    assert_eq!(column(&repeated, "repeat"), Value::from([1, 2]));
    assert_eq!(column(&repeated, "branch"), Value::from(["refused"; 2]));
}

#[test]
fn fail_fast_starts_nothing_after_a_failure() {
    let sandbox = with_tests(&[("a.yaml", "ship out"), ("b.yaml", "touch began")]);
    let report = report(&sandbox, "-j1 --fail-fast", 1);
    assert_eq!(column(&report, "file"), Value::from(["a.yaml"]));
    assert_eq!(report["skipped"][0]["file"], "b.yaml");
    assert!(!sandbox.work.join("began").exists());
}

#[test]
fn the_variable_that_makes_exec_record_runs_no_real_tool() {
    let sandbox = with_tests(&[("a.yaml", "ship it")]).env("CLI_REPLAY_RECORD", "all");
    assert_eq!(report(&sandbox, "", 0)["tests"][0]["stdout"], "shipped");
    assert!(!sandbox.root.join("home/ran").exists());
}

#[test]
fn the_seal_is_auto_unless_something_says_otherwise() {
    let sandbox = with_tests(&[("a.yaml", "ship it")]);
    let test = &report(&sandbox, "", 0)["tests"][0];
    assert!(test["sealed"] == true || test["warnings"].to_string().contains("not sealed"));
    sandbox.write(
        "a.yaml",
        test_of("ship it", "").replace("name: case", "name: case, seal: off"),
    );
    let test = &report(&sandbox, "", 0)["tests"][0];
    assert!(test["sealed"] == false && test["warnings"].is_null());
}
