//! How a recording and its fixtures take the place of an earlier one.

use crate::sandbox::Sandbox;

/// Its output is too long for the scenario file, and depends on `$EDITION`.
const TALKER: &str = r#"seq -f "$EDITION $1 %g" 2000"#;
const LIST: &str = "LC_ALL=C ls s.yaml.fixtures";

fn record(sandbox: &Sandbox, edition: &str, calls: &str) {
    let script = format!("export EDITION={edition}; {{ {calls}; }} >/dev/null");
    sandbox.record("-c ship", &script).passes();
}

#[test]
fn fixtures_keep_their_names_when_content_changes_and_calls_are_added() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", TALKER);
    record(&sandbox, "one", "ship list --all; ship show 7f3a9c1");
    let scenario = sandbox.read("s.yaml");
    record(&sandbox, "two", "ship list --all; ship show 7f3a9c1");
    assert_eq!(
        sandbox.read("s.yaml"),
        scenario.replace("EDITION: one", "EDITION: two")
    );
    assert!(
        sandbox
            .read("s.yaml.fixtures/ship-show.stdout")
            .starts_with("two show 1\n")
    );

    record(
        &sandbox,
        "two",
        "ship new; ship list --all; ship show 0b1c2d3",
    );
    sandbox
        .sh(LIST)
        .prints("ship-list-all.stdout\nship-new.stdout\nship-show.stdout\n");
}

#[test]
fn namesakes_are_numbered_unless_they_are_equal() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", TALKER);
    record(
        &sandbox,
        "one",
        "ship a; EDITION=two ship a; ship a; ship A",
    );
    sandbox
        .sh(LIST)
        .prints("ship-a.stdout\nship-a_2.stdout\nship-a_3.stdout\n");
}

#[test]
fn recording_again_removes_old_fixtures_but_not_the_users_files() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", TALKER);
    record(&sandbox, "one", "ship old");
    sandbox.write(
        "s.yaml.fixtures/0123456789abcdef0123.stdout",
        "named by its hash",
    );
    sandbox.write("s.yaml.fixtures/mine.stdout", "written by the user");
    record(&sandbox, "one", "ship new");
    sandbox.sh(LIST).prints("mine.stdout\nship-new.stdout\n");
}

#[test]
fn a_failure_between_the_two_switches_leaves_a_whole_recording() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", TALKER);
    record(&sandbox, "one", "ship a");
    sandbox.write("s.yaml.fixtures/ship-b.stdout/in-the-way", "");
    let script = "export EDITION=two; ship a | tail -1; ship b | tail -1";
    sandbox.record("-c ship", script).passes();
    assert!(!sandbox.read("s.yaml").contains("ship-b.stdout"));
    sandbox
        .disarm()
        .replay(script)
        .prints("two a 2000\ntwo b 2000\n");
}

#[test]
fn a_state_folder_in_the_project_is_no_part_of_the_recording() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", "echo done");
    for _ in 0..2 {
        sandbox
            .record("--state-dir scratch -c ship", "ship a; ship b")
            .passes();
        let scenario = sandbox.read("s.yaml");
        assert!(!scenario.contains("scratch"), "{scenario}");
    }
}

#[test]
fn recorders_with_different_state_folders_do_not_mix_their_fixtures() {
    let race = r#"for round in 1 2 3 4 5; do
            for e in a b c; do
                EDITION=$e cli-replay record --no-check --state-dir ../$e -n $e -o s.yaml -c ship -- sh -c 'ship x; ship y' >/dev/null &
            done
            wait
            winner=$(sed -n 's/^  name: //p' s.yaml)
            cli-replay exec s.yaml -- sh -c 'ship x; ship y' | grep -c "^$winner "
        done"#;
    Sandbox::new()
        .tool("ship", TALKER)
        .sh(race)
        .prints("4000\n".repeat(5));
}

#[cfg(target_os = "linux")]
#[test]
fn an_interruption_while_saving_keeps_both_recordings() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", TALKER);
    record(&sandbox, "one", "ship a");
    let earlier = sandbox.stored();
    // The recorder waits for this lock once the script has ended. In a container, `/proc/locks`
    // lists a lock only while the process that took it lives.
    let interrupt = r#"flock s.yaml.fixtures sh -c 'touch held; until [ -e free ]; do sleep 0.01; done' &
        until [ -e held ]; do sleep 0.01; done
        EDITION=two cli-replay record -o s.yaml -c ship -- ship a >/dev/null &
        until grep -q -- "-> FLOCK .* $! " /proc/locks; do sleep 0.01; done
        kill -INT $!; touch free; wait $!"#;
    sandbox
        .sh(interrupt)
        .ends(2, &["interrupted", "s.interrupted-1.yaml"]);
    assert_eq!(sandbox.stored(), earlier);
    sandbox
        .disarm()
        .sh("cli-replay exec s.interrupted-1.yaml -- ship a | tail -1")
        .prints("two a 2000\n");
}
