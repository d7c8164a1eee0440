//! Values that belong to one run or one machine, and values that only look so.

use crate::sandbox::{Sandbox, has};
use crate::updating::{project, updated};

fn with_echo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", r#"echo "$@""#);
    sandbox
}

/// Records with one value of `N` and replays with another, on another machine.
#[track_caller]
fn replays_with(script: &str, recorded: &str, replayed: &str) -> Sandbox {
    let sandbox = with_echo().env("N", recorded);
    sandbox.record("-c ship", script).passes();
    let sandbox = sandbox.moved().env("N", replayed);
    sandbox.replay(script).passes();
    sandbox
}

#[test]
fn the_folder_of_a_pytest_test_replays_for_another_run_and_user() {
    let script = r#"d=$TMPDIR/$N/test_pack0; mkdir -p "$d"; [ "$(ship "$d/o.txt")" = "$d/o.txt" ]"#;
    let sandbox = replays_with(script, "pytest-of-ada/pytest-0", "pytest-of-ci/pytest-17");
    sandbox
        .replay(&script.replace("o.txt", "p.txt"))
        .fails(&["p.txt"]);
}

#[test]
fn the_number_of_a_pytest_run_varies_even_if_the_check_had_the_same() {
    let script = r#"d=$TMPDIR/pytest-of-me/pytest-$N/test_pack0; mkdir -p "$d"; ship "$d/o.txt""#;
    replays_with(script, "0", "1");
}

#[test]
fn a_name_of_only_letters_varies_at_any_depth() {
    let script = r#"N=$(tr -dc a-z < /dev/urandom | head -c 6)
        d=$TMPDIR/job-$N/part-$N$N; mkdir -p "$d"; ship "$d/manifest.yaml""#;
    let sandbox = replays_with(script, "", "");
    sandbox
        .replay(&script.replace("manifest", "secrets"))
        .fails(&["secrets.yaml"]);
}

#[test]
fn a_new_entry_in_an_old_folder_varies() {
    let script = r#"N=$(tr -dc a-z < /dev/urandom | head -c 5); mkdir -p "$TMPDIR/cache/$N"; ship "$TMPDIR/cache/$N""#;
    let sandbox = with_echo();
    sandbox.sh("mkdir $TMPDIR/cache").passes();
    sandbox.record("-c ship", script).passes();
    let sandbox = sandbox.moved();
    sandbox.replay(script).passes();
    sandbox
        .replay(&script.replace("cache", "other"))
        .fails(&["other"]);
}

#[test]
fn a_name_that_the_project_spells_out_stays_exact() {
    let script = r#"d=$(mktemp -d); mkdir "$d/$(cat service)"; ship "$d"/*"#;
    let sandbox = with_echo();
    sandbox
        .write("service", "frontend")
        .record("-c ship", script)
        .passes();
    sandbox
        .write("service", "backend")
        .replay(script)
        .fails(&["backend"]);
}

#[test]
fn a_base_name_is_tied_to_its_path_in_either_order() {
    let path = r#"ship upload "$a" "$b""#;
    let name = r#"n=$(basename "$a"); [ "$(ship run "job-$n")" = "run job-$n" ]"#;
    for calls in [[path, name], [name, path]] {
        let script = format!("set -e; a=$(mktemp); b=$(mktemp); {}", calls.join("; "));
        let sandbox = replays_with(&script, "", "");
        let mixed_up = script.replace(r#"basename "$a""#, r#"basename "$b""#);
        sandbox.replay(&mixed_up).fails(&["unexpected"]);
    }
}

#[test]
fn a_base_name_varies_though_no_call_has_its_path() {
    replays_with(r#"ship run "$(basename "$(mktemp)")""#, "", "");
}

#[test]
fn a_folder_that_a_runner_made_for_the_run_varies() {
    let sandbox = with_echo();
    sandbox.write("script.sh", r#"ship "$1/out""#);
    let command = r#"-- bash script.sh "$(mktemp -d "$TMPDIR/case-123XXXXXX")""#;
    sandbox
        .sh(&format!("cli-replay record -o s.yaml -c ship {command}"))
        .passes();
    sandbox
        .moved()
        .sh(&format!("cli-replay exec s.yaml {command}"))
        .passes();
}

#[test]
fn macos_may_spell_a_temporary_folder_with_private() {
    replays_with(
        "ship $N/build.$RANDOM$RANDOM$RANDOM",
        "/private/tmp",
        "/tmp",
    );
    replays_with(
        "ship $N/build.$RANDOM$RANDOM$RANDOM",
        "/var/tmp",
        "/private/var/tmp",
    );
}

#[test]
fn a_uuid_that_the_script_made_varies_and_one_that_it_was_given_does_not() {
    if !has(&["python3"]) {
        return;
    }
    let script = r#"new() { python3 -c 'import uuid; print(uuid.uuid4())'; }
        id=$(new); [ "$(ship open $id $(cat tenant))" = "open $id $(cat tenant)" ] && ship close $id"#;
    let sandbox = with_echo();
    sandbox.write("tenant", "7d444840-9dc0-41d1-b245-5ffdce74fad2");
    sandbox.record("-c ship", script).passes();
    sandbox.disarm().replay(script).passes();
    sandbox
        .replay(&script.replace("close $id", "close $(new)"))
        .fails(&["close"]);
    sandbox.write("tenant", "11111111-9dc0-41d1-b245-5ffdce74fad2");
    sandbox.replay(script).fails(&["11111111"]);
}

#[test]
fn the_user_and_the_host_are_those_of_the_replay() {
    let script = r#"root=.; ship "by $USER" "on-$HOSTNAME""#;
    for user in ["firstuser", "root"] {
        let sandbox = with_echo().env("USER", user).env("HOSTNAME", "laptop7");
        sandbox.record("-c ship", script).passes();
        assert!(!sandbox.stored().contains(user), "{}", sandbox.stored());
        let sandbox = sandbox.moved().env("USER", "ci").env("HOSTNAME", "agent");
        sandbox.replay(script).prints("by ci on-agent\n");
        sandbox
            .replay(&script.replace("$USER", "someone"))
            .fails(&["someone"]);
    }
}

#[test]
fn a_word_that_equals_the_user_by_chance_stays() {
    for user in ["admin", "octavia"] {
        let sandbox = with_echo().env("USER", user);
        let script = "ship --owner $(cat owner)";
        sandbox
            .write("owner", user)
            .record("-c ship", script)
            .passes();
        let printed = format!("--owner {user}\n");
        sandbox
            .moved()
            .env("USER", "ci")
            .replay(script)
            .prints(printed);
    }
}

#[test]
fn a_date_replays_in_a_zone_with_a_number_for_a_name() {
    let script = r#"export TZ=$N; ship "$(date)"; ship "$(date +%FT%T%z)""#;
    let sandbox = with_echo().env("TZ", "<-03>3").env("N", "<-03>3");
    sandbox.record("-c ship", script).passes();
    sandbox.env("N", "UTC").replay(script).passes();
    replays_with(script, "UTC", "<+08>-8");
}

#[test]
fn a_vary_that_matched_nothing_gets_a_warning() {
    let outcome = with_echo().record(r"-c ship --vary 'job-\d+' --vary 'run-\d+'", "ship run-$$");
    outcome.ends(0, &[r"--vary job-\d+ matched nothing"]);
    assert!(!outcome.stderr.contains("--vary run"), "{}", outcome.stderr);
}

#[test]
fn a_constant_path_of_this_machine_gets_a_warning() {
    let sandbox = with_echo().env("DATA", "/srv/data");
    let outcome = sandbox.record(
        "-c ship",
        "ship $DATA/x /api/$(echo v1)/pods /opt/app/bin /dev/null",
    );
    outcome.ends(0, &["will ask for /srv/data/x, which", "--dir"]);
}

#[test]
fn equal_calls_in_a_row_are_one_step() {
    let sandbox = with_echo();
    let script = "for n in $(seq 20); do ship poll; done >/dev/null; ship done";
    sandbox.round_trip("-c ship", script, "done\n");
    assert_eq!(sandbox.read("s.yaml").matches("argv").count(), 2);
    sandbox.replay(&script.replace("20", "19")).fails(&["poll"]);
    sandbox.replay(&script.replace("20", "21")).fails(&["poll"]);
}

#[test]
fn a_windows_exit_code_is_a_failure_here_and_outlives_an_update() {
    let step = "steps:\n  - match: {argv: [ship, old]}\n    respond: {exit: 255, windows_exit: 256, stdout: a}\n";
    let expect = "expect: {exit: 255, windows_exit: 256}\n";
    let sandbox = project(&format!("{expect}{step}"), "ship old");
    sandbox.sh("cli-replay exec s.yaml").passes();
    sandbox
        .sh("cli-replay exec s.yaml -- ship old")
        .ends(255, &[]);
    sandbox
        .sh("cli-replay exec --expect-exit 256 s.yaml")
        .fails(&["0 to 255"]);

    sandbox.tool("ship", "printf b; exit 255");
    let refreshed = updated(&sandbox, "--record all");
    assert!(
        refreshed.contains("{exit: 255, windows_exit: 256, stdout: "),
        "{refreshed}"
    );

    sandbox
        .tool("ship", "printf c")
        .write("script.sh", "ship old; exit 255");
    let refreshed = updated(&sandbox, "--record all");
    assert_eq!(refreshed.matches("windows_exit").count(), 1, "{refreshed}");
}
