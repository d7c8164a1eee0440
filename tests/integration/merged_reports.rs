//! `report`: one report from many results databases.

use crate::sandbox::Sandbox;

fn test_of(argument: &str) -> String {
    format!(
        "meta: {{name: t}}\nrun: {{command: [ship, {argument}]}}\n\
         steps: [{{match: {{argv: [ship, a]}}, respond: {{stdout: shipped}}}}]"
    )
}

fn suite(second_argument: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("tests/a.yaml", test_of("a"))
        .write("tests/b.yaml", test_of(second_argument));
    sandbox
}

#[test]
fn shards_give_the_report_of_one_run() {
    let sandbox = suite("wrong");
    let whole = sandbox.sh("cli-replay test --results all.db --format json");
    let again = sandbox.sh("cli-replay report all.db all.db --format json");
    assert_eq!(
        again.fails(&["wrong"]).json()["tests"],
        whole.json()["tests"]
    );

    sandbox
        .sh("cli-replay test --shard 1/3 --results 1.db; cli-replay report 1.db")
        .fails(&["1 of 3 shards", "missing is 2/3"]);
    sandbox
        .sh("cli-replay test --shard 3/3 --results 3.db; cli-replay report ?.db")
        .fails(&["2 of 3 shards", "missing is 2/3"]);
    let merged = sandbox.sh("cli-replay test --shard 2/3 --results 2.db 2> /dev/null
        cli-replay report ?.db --format junit");
    merged.fails(&["2 tests run: 1 passed, 1 failed"]);
    assert!(!merged.stderr.contains("missing"));
    let junit = roxmltree::Document::parse(str::from_utf8(&merged.stdout).unwrap()).unwrap();
    assert_eq!(junit.root_element().attribute("failures"), Some("1"));
    sandbox
        .sh("cli-replay report ?.db --report-file r.html")
        .fails(&["1 failed"]);
    assert!(sandbox.read("r.html").contains("tests/b.yaml"));
}

#[test]
fn tests_that_were_not_run_fail_the_report() {
    let sandbox = suite("a");
    sandbox
        .write("tests/0.yaml", test_of("wrong"))
        .sh("cli-replay test -j1 --fail-fast --results r.db 2> /dev/null; cli-replay report r.db")
        .fails(&["2 not run"]);
}

#[test]
fn a_database_that_is_missing_empty_or_cut_short_fails_the_report() {
    let sandbox = suite("a");
    sandbox
        .sh("cli-replay test --results r.db && : > empty.db && head -c 9000 r.db > cut.db")
        .passes();
    for file in ["gone.db", "empty.db", "cut.db"] {
        let report = format!("cli-replay report r.db {file}");
        sandbox.sh(&report).fails(&[file, "2 passed"]);
    }
    assert!(!sandbox.work.join("gone.db").exists());
}

#[test]
fn a_report_does_not_overwrite_a_recording() {
    Sandbox::with_steps("- {match: {argv: [ship]}}")
        .sh("cli-replay exec --results r.db s.yaml -- ship; cli-replay report r.db --report-file s.yaml")
        .fails(&["overwrite the scenario"]);
}

#[test]
fn an_early_copy_of_a_database_gives_way_to_the_finished_one() {
    let sandbox = Sandbox::with_steps("- {match: {argv: [ship]}}");
    sandbox
        .exec("--results r.db", "ship; cp r.db early.db")
        .passes();
    sandbox.sh("cli-replay report early.db").fails(&["killed"]);
    sandbox
        .sh("cli-replay report early.db r.db && cli-replay report r.db early.db")
        .ends(0, &["1 test run"]);
}

#[test]
fn unused_scenarios_are_found_whatever_the_paths_of_the_checkouts() {
    for marker in ["mkdir .git", ":"] {
        let sandbox = suite("a");
        let shards = format!(
            "{marker}; here=$PWD
            for n in 1 2; do
                cp -R $here ../job$n; cd ../job$n/tests
                cli-replay test --shard $n/2 --results $here/$n.db; cd $here; rm -r ../job$n
            done
            cli-replay report ?.db --unused tests"
        );
        sandbox.sh(&shards).passes();
        sandbox
            .write("tests/old/a.yaml", test_of("a"))
            .sh("cli-replay report ?.db --unused .")
            .fails(&["tests/old/a.yaml", "2 passed, 1 failed"]);
    }
}

#[test]
fn includes_and_other_yaml_are_not_unused() {
    let sandbox = Sandbox::with_steps("- {include: login.yaml}");
    sandbox
        .write(
            "login.yaml",
            "meta: {name: login}\nsteps: [{match: {argv: [ship]}}]",
        )
        .write("pipeline.yaml", "meta: {name: ci}\nsteps: [{run: make}]")
        .exec("--results r.db", "ship")
        .passes();
    sandbox.sh("cli-replay report r.db --unused .").passes();
    sandbox
        .sh("cli-replay report r.db --unused gone")
        .fails(&["needs a folder"]);
}
