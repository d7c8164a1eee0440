//! The check of a recording: replaying a recording at once, and learning what varies.

use crate::sandbox::Sandbox;

const NEW_ID: &str = r#"new() { od -An -N8 -tx8 /dev/urandom | tr -d ' '; }; "#;

fn with_echo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", r#"echo "$@""#).tool("copy", "cat");
    sandbox
}

#[test]
fn a_word_that_differs_becomes_one_capture_wherever_it_recurs() {
    let script = format!(
        r#"{NEW_ID} set -e; id=$(new); [ "$(ship open job-$id)" = "open job-$id" ]; ship close job-$id pid=$$"#
    );
    let sandbox = with_echo();
    sandbox
        .record("-c ship --check", &script)
        .ends(0, &["as learned1", "as learned2", "the recording replays"]);
    let sandbox = sandbox.moved();
    sandbox.replay(&script).passes();
    sandbox
        .replay(&script.replace("close job-$id", "close job-$(new)"))
        .fails(&["close"]);
    sandbox
        .replay(&script.replace("job-", "task-"))
        .fails(&["task-"]);
    sandbox
        .replay(&script.replace("pid=$$", "pid=none"))
        .fails(&["pid=none"]);
}

#[test]
fn words_are_learned_from_input_files_variables_and_conversations() {
    let script = format!(
        r#"{NEW_ID} set -e
        {{ date +%s; seq 3000; echo "id: $(new)"; }} | copy > /dev/null
        echo "{{\"a\": \"$(new)\", \"b\": \"$(new)\"}}" > made.json; ship made.json
        SHIP_TAG=v$(new) ship
        {{ echo one; sleep 0.3; echo "two $(new)"; }} | copy > /dev/null"#
    );
    let sandbox = with_echo();
    sandbox.record("-c ship,copy --check", &script).passes();
    let sandbox = sandbox.moved();
    sandbox.replay(&script).passes();
    sandbox
        .replay(&script.replace("id: ", "no: "))
        .fails(&["no: "]);
}

#[test]
fn an_input_is_learned_although_a_later_call_with_the_same_arguments_has_none() {
    for calls in [
        r#"copy <<< "id: $(new)"; copy < /dev/null"#,
        r#"copy <<< "id: $(new)"; { echo one; sleep 0.3; echo two; } | copy"#,
        r#"echo "id: $(new)" > made; ship made; rm made; ship made"#,
    ] {
        let script = format!("{NEW_ID} set -e; {calls}");
        let sandbox = with_echo();
        sandbox.record("-c ship,copy --check", &script).passes();
        sandbox.replay(&script).passes();
        sandbox
            .replay(&script.replace("id: ", "no: "))
            .fails(&["no: "]);
    }
}

#[test]
fn a_short_word_varies_only_among_its_neighbours() {
    let script = "echo >> $HOME/runs; ship --attempt=$(wc -l < $HOME/runs) --replicas 1";
    let sandbox = with_echo();
    sandbox.write("../home/runs", "\n\n");
    sandbox.record("-c ship --check", script).passes();
    sandbox.replay(script).prints("--attempt=3 --replicas 1\n");
    sandbox.replay(&script.replace("s 1", "s 5")).fails(&["5"]);
}

#[test]
fn the_replay_runs_in_a_copy_of_the_folder_as_it_was() {
    let sandbox = with_echo().env("OUT", "");
    sandbox
        .write(
            "script.sh",
            r#"set -e; mkdir "$1"; echo ran >> "$OUT"; ship "$1" "$OUT"; ship "$(cat link)""#,
        )
        .write("file", "text");
    sandbox
        .sh(r#"ln -s "$PWD/file" link; OUT=$PWD/log cli-replay record -o s.yaml -c ship --check -- bash "$PWD/script.sh" "$PWD/made""#)
        .passes();
    assert_eq!(sandbox.read("log"), "ran\n");
    sandbox.sh("ls $TMPDIR").prints("");
    assert!(sandbox.leftovers().is_empty());
}

#[test]
fn the_copy_holds_the_whole_repository() {
    with_echo()
        .write("deploy.sh", r#"cd "$(dirname "$0")"; ship "$PWD/app""#)
        .sh("mkdir .git tests; cd tests; cli-replay record -o s.yaml -c ship --check -- sh ../deploy.sh")
        .passes();
}

#[test]
fn the_replay_gets_the_input_that_the_recording_read() {
    let sandbox = with_echo();
    sandbox.write("script.sh", "read answer; ship $answer");
    sandbox
        .sh("echo yes | cli-replay record -o s.yaml -c ship bash script.sh")
        .prints("yes\n");
    assert!(sandbox.read("s.yaml").contains("  stdin: |\n    yes\n"));
}

#[test]
fn a_script_that_takes_another_branch_does_not_replay() {
    let script = "if [ $TZ = HERE0 ]; then ship create; else ship update; fi";
    let sandbox = with_echo().env("TZ", "HERE0");
    sandbox
        .record("-c ship --check", script)
        .ends(4, &["does not replay", "update"]);
    assert!(sandbox.read("s.yaml").contains("[ship, create]"));
}

#[test]
fn a_recording_that_does_not_replay_replaces_nothing() {
    let sandbox = with_echo();
    sandbox.record("-c ship", "ship").passes();
    let good = sandbox.read("s.yaml");
    let sandbox = sandbox.env("TZ", "HERE0");
    let script = "ship; test $TZ = HERE0";
    sandbox
        .record("--check", script)
        .ends(4, &["exited with code 1", "s.failed-1.yaml"]);
    sandbox
        .exec("--record all --check", script)
        .fails(&["does not replay"]);
    assert_eq!(sandbox.read("s.yaml"), good);
}

#[test]
fn a_remote_tool_that_no_flag_names_is_recorded_and_not_run_again() {
    let sandbox = with_echo();
    sandbox.tool("helm", "echo ran >> $HOME/helm");
    sandbox
        .record("-c ship --check", "ship; helm")
        .ends(0, &["2 steps"]);
    sandbox.sh("cat $HOME/helm").prints("ran\n");
}

#[test]
fn a_word_is_learned_from_the_arguments_of_a_stub() {
    let script = format!("{NEW_ID} set -e; ship status job-$(new); ship close all");
    let sandbox = with_echo();
    sandbox
        .record("-c ship --stub 'ship status' --check", &script)
        .passes();
    let sandbox = sandbox.moved();
    sandbox.replay(&script).passes();
    sandbox
        .replay(&script.replace("job-", "task-"))
        .fails(&["task-"]);
}

#[test]
fn random_base64_and_an_id_from_the_clock_are_learned() {
    let script = "ship key=$(head -c 60 /dev/urandom | base64 | tr -d '\\n') job-$(printf '%(%s)T' -1 | cksum | cut -d' ' -f1)";
    let sandbox = with_echo();
    sandbox
        .record("-c ship --check --no-default-redaction", script)
        .ends(0, &["as learned2"]);
    for _ in 0..5 {
        sandbox.replay(script).passes();
    }
    sandbox
        .replay(&script.replace("key=", "key=-"))
        .fails(&["First difference at position 1"]);
}
