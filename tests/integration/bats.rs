//! `init bats`, through bats itself.

use std::fs;
use std::path::Path;

use crate::sandbox::{PROJECT, Sandbox, has};

fn with_tripwire() -> Sandbox {
    let sandbox = Sandbox::new().env("PROJECT", PROJECT);
    sandbox.tool("ship", "echo REAL; exit 99");
    sandbox
}

fn suite_passes(name: &str) {
    if has(&["bats"]) {
        with_tripwire()
            .sh(&format!("bats \"$PROJECT/tests/bats/{name}.bats\" >&2"))
            .ends(0, &["ok 1 "]);
    }
}

#[test]
fn plans_mean_what_they_do_in_bats_mock() {
    suite_passes("plans");
}

#[test]
fn no_wrong_script_passes_and_no_real_tool_runs() {
    suite_passes("promises");
}

#[test]
fn parallel_tests_have_plans_of_their_own() {
    if has(&["bats", "flock"]) {
        let flags = "--jobs 4 --no-parallelize-across-files";
        with_tripwire()
            .sh(&format!(
                "bats {flags} \"$PROJECT/tests/bats/plans.bats\" >&2"
            ))
            .ends(0, &["ok 1 "]);
    }
}

#[test]
fn an_overwritten_stub_cannot_pass() {
    let script = r#"BATS_TEST_TMPDIR=$TMPDIR; eval "$(cli-replay init bats)"
        stub ship; echo true >"$BATS_MOCK_BINDIR/ship"; ship
        unstub ship || stub pack"#;
    with_tripwire().sh(script).fails(&[
        "cli-replay: a test wrote to the path of a stub",
        "bin/pack: a test wrote to the path of a stub",
    ]);
}

#[test]
fn a_retry_starts_with_a_new_plan() {
    if !has(&["bats"]) {
        return;
    }
    let test = r#"BATS_TEST_RETRIES=1
        eval "$(cli-replay init bats)"
        @test again {
            stub ship true
            test -e tried || { touch tried; false; }
            ship
            unstub ship
        }"#;
    with_tripwire()
        .write("a.bats", test)
        .sh("bats --tap a.bats")
        .prints("1..1\nok 1 again\n");
}

#[test]
fn a_stub_outside_a_test_is_refused() {
    if !has(&["bats"]) {
        return;
    }
    let test = r#"eval "$(cli-replay init bats)"
        setup_file() { stub ship true; }
        @test a {
            ship
        }"#;
    with_tripwire()
        .write("a.bats", test)
        .sh("bats a.bats >&2")
        .fails(&["stubs belong to a test"]);
}

#[test]
fn a_relative_temporary_folder_is_refused() {
    with_tripwire()
        .sh(r#"BATS_TEST_TMPDIR=here; eval "$(cli-replay init bats)"; stub ship true"#)
        .fails(&["must be an absolute path"]);
}

#[test]
fn the_path_of_the_program_stays_text() {
    with_tripwire()
        .sh(r#"folder="it's \$(touch made)"; mkdir "$folder"
            cp "$(command -v cli-replay)" "$folder"
            BATS_TEST_TMPDIR=$TMPDIR; eval "$("$folder/cli-replay" init bats)"
            PATH=/none; stub ship ': echo stubbed' && ship && unstub ship && ! test -e made"#)
        .prints("stubbed\n");
}

#[test]
fn the_guide_goes_as_it_says() {
    if !has(&["bats"]) {
        return;
    }
    let guide = fs::read_to_string(Path::new(PROJECT).join("docs/test-runners.md")).unwrap();
    let block = |language: &str| {
        let (_, rest) = guide.split_once(&format!("```{language}\n")).unwrap();
        rest.split_once("```").unwrap().0
    };
    let sandbox = with_tripwire();
    sandbox.write("a.bats", block("bash"));
    sandbox.sh("bats a.bats").passes();

    let wrong = block("bash").replace("ship push --to production", "ship push --to staging");
    sandbox.write("a.bats", wrong);
    let outcome = sandbox.sh("set -o pipefail; bats --tap a.bats | sed 's/^# //' >&2");
    outcome.fails(&[block("text")]);
}

#[test]
fn a_test_that_fails_before_unstub_shows_the_refused_call() {
    let test = r#"eval "$(cli-replay init bats)"
        @test one { stub ship 'prod : true'; run sh -c 'ship stag$0' ing; [ $status = 0 ]; }"#;
    if has(&["bats"]) {
        with_tripwire()
            .write("t.bats", test)
            .sh("bats t.bats >&2")
            .fails(&["ship staging"]);
    }
}

#[test]
fn a_repeated_line_answers_whenever_the_next_line_does_not() {
    let script = r#"BATS_TEST_TMPDIR=$TMPDIR; eval "$(cli-replay init bats)"
        stub ship 'poll : echo first' 'done : echo last'; stub_repeated ship 'poll : echo again'
        ship poll; ship poll; ship poll; ship done; unstub ship || exit 9
        stub_repeated ship 'poll : true'; ship other; unstub ship"#;
    with_tripwire()
        .sh(script)
        .fails(&["ship other"])
        .printed("first\nagain\nagain\nlast\n");
}
