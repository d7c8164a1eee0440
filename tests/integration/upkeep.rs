//! What keeps a suite honest as its scripts change.

use crate::sandbox::{Sandbox, has};

fn project(script: &str, rest: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let scenario = format!("meta: {{name: s}}\nrun: {{command: [bash, script.sh]}}\n{rest}\n");
    sandbox.write("s.yaml", scenario).write("script.sh", script);
    sandbox
}

fn recorded(tool: &str, flags: &str, script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", tool);
    sandbox.record(&format!("-c ship {flags}"), script).passes();
    sandbox
}

#[test]
fn an_invented_or_kept_answer_is_guessed_until_a_real_one_replaces_it() {
    let sandbox = recorded("echo \"real $*\"", "", "ship push web");
    sandbox.write("script.sh", "ship push web --now; ship tell");
    sandbox.sh("cli-replay update s.yaml").passes();
    assert_eq!(sandbox.steps().matches("guessed: true").count(), 2);
    sandbox.sh("cli-replay test").ends(0, &["is guessed"]);
    sandbox.sh("cli-replay update --record new s.yaml").passes();
    let steps = sandbox.steps();
    assert!(steps.contains("real push web --now") && steps.contains("real tell"));
    assert!(!steps.contains("guessed"), "{steps}");
}

#[test]
fn no_step_goes_after_the_script_has_read_an_invented_answer() {
    let sandbox = recorded("echo yes", "", "ship build\nship push");
    let before = sandbox.read("s.yaml");
    sandbox
        .write(
            "script.sh",
            "ship build\n[ \"$(ship has news)\" = yes ] || exit 0\nship push",
        )
        .sh("cli-replay update s.yaml")
        .fails(&["ship push would go", "ship has news got an empty answer"]);
    assert_eq!(sandbox.read("s.yaml"), before);

    // An answer that is only printed cannot have turned the script aside.
    sandbox
        .write("script.sh", "ship has news\nship build")
        .sh("cli-replay update s.yaml")
        .passes();
    assert!(!sandbox.steps().contains("push"));
}

#[test]
fn an_answer_follows_the_arguments_that_it_came_from() {
    let tool = "echo \"built $1\"; echo data > \"$3\"";
    let script = "set -e; ship web:$RANDOM$RANDOM$RANDOM -o a.tmp; cat a.tmp; rm a.tmp";
    let sandbox = recorded(tool, "--expect-output", script);
    sandbox
        .disarm()
        .write(
            "script.sh",
            "set -e; ship web:stable -o b.tmp; cat b.tmp; rm b.tmp",
        )
        .sh("cli-replay update s.yaml")
        .passes();
    sandbox
        .sh("cli-replay exec s.yaml")
        .ends(0, &["is guessed"])
        .printed("built web:stable\ndata\n");
}

#[test]
fn the_files_of_a_test_follow_the_script_with_and_without_real_tools() {
    for calls in ["none", "all"] {
        let sandbox = recorded("echo 7", "", "set -C; ship > old.txt");
        sandbox.write("script.sh", "set -C; ship > new.txt");
        sandbox
            .sh(&format!("cli-replay update --record {calls} s.yaml"))
            .passes();
        assert!(!sandbox.read("s.yaml").contains("old.txt"));
        sandbox
            .write("new.txt", "from a real run")
            .sh("cli-replay test")
            .passes();
    }
}

#[test]
fn whichever_rename_fails_the_scenario_and_its_fixtures_agree_and_the_exit_code_is_true() {
    if !has(&["strace"]) {
        return;
    }
    let long = |word: &str| format!("seq -f '{word} %g' 2000");
    let sandbox = recorded(&long("old"), "--expect-output", "ship | tail -1");
    sandbox
        .tool("ship", &long("new"))
        .sh("cp -a . ../earlier")
        .passes();
    for command in [
        "update --record all s.yaml",
        "record --no-check -o s.yaml bash script.sh",
    ] {
        for number in 1..=7 {
            let renames = "rename,renameat,renameat2";
            let outcome = sandbox.sh(&format!(
                "rm -r s.yaml*; cp -a ../earlier/s.yaml* .
                strace -o /dev/null -e trace={renames} -e inject={renames}:error=ENOSPC:when={number} cli-replay {command}"
            ));
            let is_new = sandbox.read("s.yaml").contains("new 2000");
            assert_eq!(
                outcome.code == 0,
                is_new,
                "{command}, {number}: {}",
                outcome.stderr
            );
            sandbox.sh("cli-replay test").passes();
        }
    }
}

#[test]
fn an_interrupt_of_an_update_starts_no_further_script() {
    let sandbox = project("ship a", "steps: [{match: {argv: [ship, a]}}]");
    sandbox.tripwire("ship", "").sh("cp s.yaml t.yaml").passes();
    // The second run of the script is the check of the first update.
    let script = "ship b; [ -e made ] && exec sleep 60; touch made";
    let line = "set -m; cli-replay update --record all s.yaml t.yaml & until pgrep -g $! -x sleep; do sleep 0.05; done; kill -INT -$!; wait $!";
    sandbox
        .write("script.sh", script)
        .sh(line)
        .fails(&["interrupted"]);
    assert_eq!(sandbox.read("../home/ran"), "b\n");
}

#[test]
fn a_broken_scenario_fails_the_suite_and_a_part_of_another_does_not() {
    let sandbox = project(
        "ship a; ship a",
        "steps: [{match: {argv: [ship, '{{ .bind \"x\" }}']}}, {include: part.yaml}]",
    );
    let part = "meta: {name: p}\nsteps: [{match: {argv: [ship, '{{ .capture.x }}']}}]";
    sandbox
        .write("part.yaml", part)
        .sh("cli-replay test")
        .ends(0, &["1 passed"]);
    sandbox
        .sh("cli-replay validate .")
        .ends(0, &["s.yaml: valid"]);
    sandbox.write(
        "typo.yaml",
        "meta: {name: t}\nrnu: {command: [x]}\nsteps: [{match: {argv: [x]}}]",
    );
    for command in ["test", "test typo.yaml", "validate ."] {
        sandbox
            .sh(&format!("cli-replay {command}"))
            .fails(&["did you mean \"run\""]);
    }
}

#[test]
fn a_large_test_is_found_and_large_data_is_not() {
    let padding = "# Padding.\n".repeat(40_000);
    let sandbox = Sandbox::new();
    let rows = "{\"command\": 1},".repeat(40_000);
    sandbox
        .write("s.yaml", format!("steps: [{{match: {{argv: [ship]}}}}]\n{padding}meta: {{name: s}}\nrun: {{command: [ship]}}"))
        .write("data.json", format!("{{\"meta\": 1, \"rows\": [{rows}0], \"run\": 1}}"));
    sandbox.sh("cli-replay test --dry-run").prints("s.yaml\n");
}

#[test]
fn long_output_reaches_the_reports_whole_and_many_jobs_queue() {
    let sandbox = project("ship; seq 5000", "steps: [{match: {argv: [ship]}}]");
    let line = "ulimit -n 64; cli-replay test -j 40 --repeat 40 --results r.db && cli-replay report r.db --format json";
    let report = sandbox.sh(line).passes().json();
    let expected = String::from_iter((1..=5000).map(|number| format!("{number}\n")));
    assert_eq!(report["tests"][39]["stdout"], expected);
}

#[test]
fn a_script_cannot_change_what_a_criterion_expects() {
    let sandbox = Sandbox::with_scenario(
        "vars: {STAGE: staging}",
        "- match: {argv: [ship, '{{ .STAGE }}']}\nrun: {command: [bash, script.sh]}",
    );
    sandbox.write("script.sh", "export STAGE=prod; ship prod");
    sandbox
        .sh("cli-replay test")
        .fails(&["expected value:   staging"]);
    sandbox.sh("STAGE=prod cli-replay test").passes();
    sandbox.write("script.sh", "export STAGE=prod; ship staging");
    sandbox.sh("cli-replay test").passes();
}

#[test]
fn output_is_checked_as_data_and_for_what_must_not_be_in_it() {
    let expect = "expect: {stdout_json: {a: 1, b: '{{ .any }}'}, stderr_not: [DEBUG, '{{ .regex \"^warn\" }}']}";
    let rest = format!("{expect}\nsteps: [{{match: {{argv: [ship]}}, calls: 2}}]");
    let script = |json: &str, noise: &str| {
        format!("ship; ship; echo '{json}'; printf 'one\\n{noise}\\n' >&2")
    };
    let right = r#"{"b":"x","a":1}"#;
    let sandbox = project(&script(right, "no warning"), &rest);
    sandbox.sh("cli-replay test").passes();
    for (json, noise, cause) in [
        (right, "a DEBUG line", "stderr_not rules out: a DEBUG line"),
        (right, "warned", "rules out: warned"),
        ("text", "", "stdout does not fit: it is not JSON"),
        (r#"{"b":"x","a":2}"#, "", "stdout differs at .a"),
    ] {
        sandbox
            .write("script.sh", script(json, noise))
            .sh("cli-replay test")
            .fails(&[cause]);
    }
    sandbox.sh("cli-replay update s.yaml").passes();
    assert!(sandbox.read("s.yaml").contains("{a: 2, b: '{{ .any }}'}"));
}

#[test]
fn a_misspelt_pattern_is_told_at_each_use_and_a_tools_own_braces_are_not() {
    let sandbox = Sandbox::with_steps("- match: {argv: [ship, '{{ .Id }}', '{{.anyy}}']}");
    let outcome = sandbox.replay("ship '{{ .Id }}' x");
    outcome.fails(&["did you mean .any?"]);
    assert_eq!(outcome.stderr.matches("warning").count(), 1);
}

#[test]
fn a_failure_says_what_changed_and_ends_with_the_command_that_accepts_it() {
    let sandbox = project("", "steps: [{match: {argv: [ship, push, -v, -q]}}]");
    for (call, cause) in [
        ("push --force -v -q", "added arguments:\n        + --force"),
        ("push -q", "lacks arguments:\n        - -v"),
        ("push -q -v", "in another order"),
        (
            "send \"$PWD/a\" $(mktemp)",
            "[ship, send, '{{ .CLI_REPLAY_WORKDIR }}/a', '{{ .temp ",
        ),
    ] {
        let outcome = sandbox
            .write("script.sh", format!("ship {call}"))
            .sh("cli-replay test");
        outcome.fails(&[cause]);
        assert!(outcome.stderr.ends_with(": cli-replay update s.yaml\n"));
    }
    sandbox
        .sh("cli-replay exec s.yaml ./script.sh")
        .fails(&["goes after --"]);
}

#[test]
fn a_request_waits_for_the_notifications_about_its_own_document() {
    let message = |id: &str, method: &str, uri: &str| {
        format!(
            r#"{{{id}"method":"textDocument/{method}","params":{{"textDocument":{{"uri":"{uri}"}}}}}}"#
        )
    };
    let messages = [
        message("", "didOpen", "a"),
        message("", "didOpen", "b"),
        message("\"id\":1,", "hover", "a"),
    ];
    let events = messages
        .clone()
        .map(|it| format!("{{expect_json: {it}}}"))
        .join(", ");
    let sandbox = Sandbox::with_steps(&format!(
        "- {{match: {{argv: [server]}}, respond: {{protocol: lsp, script: [{events}]}}}}"
    ));
    let send = |order: [usize; 3]| {
        let frame = |at: usize| {
            format!(
                "Content-Length: {}\r\n\r\n{}",
                messages[at].len(),
                messages[at]
            )
        };
        sandbox
            .write("input", order.map(frame).concat())
            .replay("server < input")
    };
    send([0, 2, 1]).passes();
    send([1, 2, 0]).fails(&["before the notification"]);
}

#[test]
fn an_mcp_client_may_ping_at_any_time_or_never() {
    let sandbox = Sandbox::with_steps(
        "- match: {argv: [server]}
  respond:
    protocol: jsonrpc
    script:
      - expect_json: {id: 1, method: ping}
      - send_json: {id: 1, result: {}}
      - expect_json: {id: 2, method: tools/list}
      - send_json: {id: 2, result: 5}
      - wait: eof",
    );
    let (ping, pong) = (
        "{\"id\":9,\"method\":\"ping\"}\n",
        "{\"jsonrpc\":\"2.0\",\"id\":9,\"result\":{}}\n",
    );
    let (list, listed) = (
        "{\"id\":3,\"method\":\"tools/list\"}\n",
        "{\"id\":3,\"result\":5}\n",
    );
    sandbox
        .write("input", list)
        .replay("server < input")
        .prints(listed);
    sandbox.write("input", [ping, ping, list, ping].concat());
    sandbox
        .replay("server < input")
        .prints([pong, pong, listed, pong].concat());
}

#[test]
fn a_recording_is_checked_in_a_folder_whose_name_is_no_text() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", "echo \"got $1\"");
    let line = "mkdir $'a\\xff' && cd $'a\\xff' && cli-replay record --expect-output -c ship -o s.yaml -- bash -c 'ship \"$PWD/x\"; pwd'";
    sandbox.sh(line).ends(0, &["checked"]);
}

#[test]
fn a_script_that_stops_removing_its_temporary_folder_fails_on_every_path() {
    let script = "set -e\nd=$(mktemp -d)\ntrap 'rm -r $d' EXIT\nship dump $d/db\nship push $d/db\n";
    let sandbox = recorded("echo done", "", script);
    sandbox.disarm().sh("cli-replay faults --save").passes();
    sandbox
        .write("script.sh", script.replace("rm -r $d", ":"))
        .sh("cli-replay test")
        .fails(&["3 failed"]);
    let accept = "cli-replay update s.yaml && cli-replay faults --save && cli-replay test";
    sandbox.may_warn("does not pass").sh(accept).passes();
}

#[test]
fn a_mistake_that_fails_several_branches_is_shown_once() {
    let sandbox = recorded("echo done", "", "set -e\nship a\nship b\nship c");
    sandbox.sh("cli-replay faults --save").passes();
    let outcome = sandbox
        .write("script.sh", "set -e\nship x\nship b\nship c")
        .sh("cli-replay test");
    outcome.fails(&["4 failed", "The same mistake as in"]);
    assert_eq!(outcome.stderr.matches("Mismatch at").count(), 1);
}
