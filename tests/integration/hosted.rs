//! `session`, as a test runner drives it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::sandbox::{Outcome, Sandbox};

struct Host<'a> {
    sandbox: &'a Sandbox,
    child: Child,
    replies: BufReader<ChildStdout>,
    greeting: Value,
}

impl<'a> Host<'a> {
    fn begin(sandbox: &'a Sandbox, arguments: &str) -> Self {
        let mut child = sandbox
            .command("cli-replay")
            .arg("session")
            .args(arguments.split(' '))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut host = Self {
            sandbox,
            child,
            replies,
            greeting: Value::Null,
        };
        host.greeting = host.reply();
        host
    }

    fn reply(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn ask(&mut self, request: &str) -> Value {
        writeln!(self.child.stdin.as_ref().unwrap(), "{request}").unwrap();
        self.reply()
    }

    fn sh(&self, script: &str) -> Outcome {
        let mut exports = String::new();
        for (name, value) in self.greeting["env"].as_object().unwrap() {
            exports += &format!("export {name}={value}\n");
        }
        self.sandbox.sh(&(exports + script))
    }

    fn signal(&self, signal: i32) {
        // SAFETY: `kill` takes no pointers.
        unsafe { libc::kill(self.child.id() as i32, signal) };
    }

    #[track_caller]
    fn ends(mut self, request: &str, code: i32) -> Value {
        let report = self.ask(request);
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{report}");
        assert_eq!(report["passed"], code == 0);
        report
    }
}

fn says(report: &Value, words: &str) -> bool {
    report["text"].as_str().unwrap().contains(words)
}

#[test]
fn a_session_records_then_replays_and_fails_a_wrong_call() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", "echo \"got $1\"");
    let flags = "new/folder/s.yaml --record missing -c ship --state-dir .cli-replay";
    let mut host = Host::begin(&sandbox, flags);
    assert_eq!(host.greeting["recording"], true);
    host.sh("ship a").prints("got a\n");
    assert_eq!(host.ask("report")["calls"][0]["argv"], json!(["ship", "a"]));
    host.ends("finish", 0);

    let sandbox = sandbox.moved();
    let host = Host::begin(&sandbox, flags);
    assert_eq!(host.greeting["recording"], false);
    host.sh("ship a").prints("got a\n");
    host.ends("finish", 0);

    let host = Host::begin(&sandbox, flags);
    host.sh("ship a; ship other; true").passes();
    assert!(says(&host.ends("finish", 1), r#"["ship", "other"]"#));
    assert_eq!(sandbox.leftovers(), [""; 0]);
}

#[test]
fn a_session_that_is_not_finished_saves_nothing_and_never_passes() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", "echo hi");
    let host = Host::begin(&sandbox, "s.yaml --record all -c ship");
    host.sh("ship").passes();
    host.ends("cancel", 1);
    assert!(!sandbox.work.join("s.yaml").exists());
    assert_eq!(sandbox.leftovers(), [""; 0]);

    sandbox
        .sh("printf finish | cli-replay session s.yaml --record all -c ship")
        .passes();
    let outcome = sandbox.sh("cli-replay session s.yaml </dev/null | tail -1");
    assert!(says(&outcome.json(), "not finished"));
    sandbox
        .sh("echo finis | cli-replay session s.yaml")
        .fails(&["\"finis\" is no request"]);
}

#[test]
fn a_run_with_no_calls_is_stored_and_then_refuses_every_call() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", "echo REAL");
    Host::begin(&sandbox, "s.yaml --record missing -c ship").ends("finish", 0);
    let host = Host::begin(&sandbox, "s.yaml");
    host.sh("ship").fails(&["ship"]);
    host.ends("finish", 1);
}

#[test]
fn the_calls_of_a_teardown_are_not_missed_before_it_has_run() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", "true");
    let mut host = Host::begin(&sandbox, "s.yaml --record all -c ship");
    host.sh("ship up; ship down").passes();
    host.ask("teardown");
    host.sh("ship down").passes();
    host.ends("finish", 0);

    for (test, teardown, before, code) in [
        ("ship up; ship down", "ship down", true, 0),
        ("ship up; ship down", "true", true, 1),
        ("ship up", "true", false, 1),
    ] {
        let mut host = Host::begin(&sandbox, "s.yaml");
        host.sh(test).passes();
        assert_eq!(host.ask("teardown")["passed"], before, "{test}");
        host.sh(teardown).passes();
        host.ends("finish", code);
    }
}

#[test]
fn a_download_is_recorded_although_the_host_runs_the_call() {
    let sandbox = Sandbox::new();
    sandbox.tool("fetch", "echo data > fetched.txt");
    // A shell is the host, since this process has the children of other tests.
    let script = r#"
        coproc cli-replay session s.yaml --record missing -c fetch
        read -r greeting <&"${COPROC[0]}"
        path=${greeting#*\"PATH\":\"}
        rm -f fetched.txt
        PATH=${path%%\"*} fetch
        echo finish >&"${COPROC[1]}"
        wait "$COPROC_PID" && cat fetched.txt"#;
    sandbox.sh(script).prints("data\n");
    sandbox.disarm().sh(script).prints("data\n");
}

#[test]
fn no_signal_takes_the_intercepts_from_a_host_that_goes_on() {
    let sandbox = Sandbox::with_steps("- {match: {argv: [ship]}, respond: {stdout: fake}}");
    sandbox.tool("ship", "echo REAL");
    let mut host = Host::begin(&sandbox, "s.yaml");
    host.signal(libc::SIGINT);
    host.ask("report");
    host.sh("ship").prints("fake");
    host.ends("finish", 0);

    let mut host = Host::begin(&sandbox, "s.yaml");
    host.signal(libc::SIGTERM);
    assert!(says(&host.reply(), "a signal"));
    assert_eq!(host.child.wait().unwrap().code(), Some(1));
    assert_ne!(host.sh("ship").stdout, b"REAL\n");
    sandbox.sh("cli-replay clean s.yaml").passes();
    assert_eq!(sandbox.leftovers(), [""; 0]);
}

#[test]
fn a_process_that_outlives_the_session_keeps_its_intercepts() {
    let sandbox = Sandbox::with_scenario("intercept: [ship]", "  []");
    sandbox.tool("ship", "echo REAL");
    let host = Host::begin(&sandbox, "s.yaml");
    let mut late = sandbox
        .command("sh")
        .args(["-c", "echo ready; read line; ship"])
        .env("PATH", host.greeting["env"]["PATH"].as_str().unwrap())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut printed = BufReader::new(late.stdout.take().unwrap()).lines();
    printed.next().unwrap().unwrap();
    assert!(says(&host.ends("finish", 0), "still running"));
    assert_eq!(late.wait().unwrap().code(), Some(1));
    assert!(printed.next().is_none());
    sandbox.sh("cli-replay clean s.yaml").passes();
}

#[test]
fn a_path_resolves_as_the_seal_would_judge_it() {
    let sandbox = Sandbox::with_scenario(
        "intercept: [ship], absent: [pod], seal_except: [bin/ship]",
        "  []",
    );
    sandbox.write("bin/ship", "");
    let mut host = Host::begin(&sandbox, "s.yaml");
    let intercept = format!("{}/ship", host.greeting["intercepts"][0].as_str().unwrap());
    let excepted = sandbox.work.join("bin/../bin/ship");
    for (path, intercept, absent) in [
        (json!("/usr/bin/ship"), json!(intercept), false),
        (json!("/usr/bin/pod"), Value::Null, true),
        (json!("/usr/bin/other"), Value::Null, false),
        (json!(excepted), Value::Null, false),
    ] {
        let wanted = json!({"intercept": intercept, "absent": absent});
        assert_eq!(host.ask(&format!("resolve {path}")), wanted);
    }
    host.ends("finish", 0);
}

#[test]
fn a_scenario_may_come_as_the_first_line() {
    let sandbox = Sandbox::new();
    let scenario = json!({"meta": {"name": "n"}, "steps": [{"match": {"argv": ["ship"]}}]});
    sandbox.write("lines", format!("{scenario}\r\nfinish\r\n"));
    let report = sandbox.sh("cli-replay session - <lines | tail -1").json();
    assert_eq!(report["error"], "1 unsatisfied step");
    sandbox
        .sh("cli-replay session - --record all <lines")
        .fails(&["only a scenario in a file"]);
}

#[test]
fn what_a_session_cannot_do_is_refused_before_it_starts() {
    let sandbox = Sandbox::with_steps("- {match: {argv: [ship]}}");
    for (arguments, cause) in [
        ("new.yaml --record all", "name the commands"),
        ("new.yaml", "cannot read the scenario"),
    ] {
        sandbox
            .sh(&format!("cli-replay session {arguments}"))
            .fails(&[cause])
            .printed("");
    }
}

#[test]
fn a_temporary_folder_from_before_the_session_may_differ() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", "echo \"got $1\"");
    let run = |folder: &str, file: &str, code: i32| {
        let make = format!("mkdir $TMPDIR/{folder}; touch $TMPDIR/{folder}/{file}");
        sandbox.sh(&make).passes();
        let host = Host::begin(&sandbox, "s.yaml --record missing -c ship");
        host.sh(&format!("ship $TMPDIR/{folder}/{file}; true"))
            .passes();
        host.ends("finish", code);
    };
    run("job-a8Xk2Q", "README", 0);
    sandbox.disarm();
    run("job-Zr51mW", "README", 0);
    run("job-p0LLw7", "LICENSE", 1);
}

#[test]
fn a_missing_scenario_says_how_to_record_it() {
    let sandbox = Sandbox::new();
    let start = || sandbox.sh("cli-replay session s.yaml -c ship");
    start().fails(&["s.yaml", "CLI_REPLAY_RECORD=missing"]);
    sandbox.write("s.yaml", "steps: 1");
    assert!(!start().stderr.contains("CLI_REPLAY_RECORD"));
}

#[test]
fn a_command_with_its_arguments_is_not_recorded_as_absent() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", "true");
    let start = || sandbox.sh("echo finish | cli-replay session s.yaml --record all -c 'ship it'");
    start().fails(&[r#"name the program alone, as in "ship""#]);
    sandbox.tool("ship it", "true");
    start().passes();
}

#[test]
fn a_made_up_name_in_a_named_folder_may_differ_and_a_chosen_one_may_not() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", "echo \"got $1\"");
    sandbox.sh("mkdir ../out ../idle").passes();
    let run = |made_up: &str, chosen: &str, code: i32| {
        let flags = "s.yaml --record missing -c ship --dir out=../out --dir idle=../idle";
        let host = Host::begin(&sandbox, flags);
        let calls = format!("ship $(mktemp $out/tmp.XXXXXXXXXX) $out/{made_up} $out/{chosen}");
        host.sh(&format!("out=$(cd ../out; pwd); {calls}; true"))
            .passes();
        host.ends("finish", code);
    };
    run("tmpx_3kq0ab.json", "tmp_results", 0);
    assert!(!sandbox.read("s.yaml").contains("idle"));
    sandbox.disarm();
    run("tmpzzzzzzzz.json", "tmp_results", 0);
    run("tmpzzzzzzzz.yaml", "tmp_results", 1);
    run("tmpzzzzzzzz.json", "tmp_outputs", 1);
}

#[cfg(target_os = "linux")]
#[test]
fn another_recording_casts_no_doubt_on_a_folder_from_mktemp() {
    let sandbox = Sandbox::new();
    sandbox.tool("get", "echo body > app");
    let other = Host::begin(&sandbox, "other.yaml --record all -c get");
    sandbox.round_trip("-c get", "cd $(mktemp -d); get; cat app", "body\n");
    other.ends("cancel", 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_recording_that_was_killed_casts_no_doubt_on_the_next() {
    let sandbox = Sandbox::new();
    sandbox.tool("get", "echo body > app");
    let mut host = Host::begin(&sandbox, "other.yaml --record all -c get");
    let record = || sandbox.record("-c get --no-check", "get; rm app");
    record().ends(0, &["not captured from get: app"]);
    host.signal(libc::SIGKILL);
    host.child.wait().unwrap();
    record().ends(0, &["captured app"]);
}
