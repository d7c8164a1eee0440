//! Recording is exact, transparent, and never harms an earlier recording.

use crate::sandbox::Sandbox;

fn random_bytes(random: &mut fastrand::Rng) -> Vec<u8> {
    let pieces: [&[u8]; 20] = [
        b"\n",
        b"\n",
        b"\r\n",
        b"\t",
        b" ",
        b"\0",
        b"\xff",
        b"a",
        b"word ",
        b"{{",
        b"}}",
        b"{{ .any }}",
        b"{{ .rest }}",
        b"{",
        b"'",
        b"\"",
        b": ",
        b"\x1b",
        b"\xc2\x85",
        b"-",
    ];
    let count = if random.u8(..8) == 0 {
        5000
    } else {
        random.usize(..8)
    };
    (0..count)
        .flat_map(|_| pieces[random.usize(..pieces.len())])
        .copied()
        .collect()
}

#[test]
fn any_bytes_survive_recording_and_replay() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(7);
    let mut script = String::new();
    let mut stdout = Vec::new();
    let mut stderr = Vec::new();
    for call in 0..60 {
        let mut argument = random_bytes(&mut random);
        let input = random_bytes(&mut random);
        let out = random_bytes(&mut random);
        let err = random_bytes(&mut random);
        argument.retain(|&byte| byte != 0);
        let quoted: String = argument
            .iter()
            .map(|byte| format!("\\x{byte:02x}"))
            .collect();
        sandbox
            .write(&format!("{call}.in"), input)
            .write(&format!("{call}.out"), &out)
            .write(&format!("{call}.err"), &err);
        let (before, after) = if random.bool() {
            (format!("cat {call}.in |"), String::new())
        } else {
            (String::new(), format!("< {call}.in"))
        };
        script += &format!("{before} emit {call} $'{quoted}' {after} 2>>err\n");
        stdout.extend(out);
        stderr.extend(err);
    }
    sandbox
        .tool("emit", "cat >/dev/null; cat $1.out; cat $1.err >&2")
        .round_trip("-c emit", &script, stdout);
    assert!(std::fs::read(sandbox.work.join("err")).unwrap() == stderr.repeat(2));
}

/// The contract of the recorder port: both recorders store the same step for the same call.
#[test]
fn direct_and_shim_recordings_agree() {
    let sandbox = Sandbox::new();
    sandbox
        .tool("ship", "cat > $1; echo out; echo err >&2; exit 3")
        .write("input", "data\n");
    let stored = ["--direct ../real/ship", "-c ship -- env ship"].map(|mode| {
        sandbox
            .sh(&format!(
                "rm -f made; cli-replay record -o s.yaml -n demo -d about {mode} made < input"
            ))
            .ends(2, &["err\n", "code 3"])
            .printed("out\n");
        // Only a script makes a test, and can gain calls to other tools.
        let stored = sandbox.stored();
        stored[stored.find("steps:").unwrap()..].to_owned()
    });
    assert_eq!(stored[0], stored[1]);
    insta::assert_snapshot!(stored[0].replace("0664", "0644"));
}

#[test]
fn only_the_stdin_that_a_tool_reads_is_taken() {
    let sandbox = Sandbox::new();
    sandbox
        .tool("skip", "echo -")
        .tool("one", "read line; echo \"<$line>\"")
        .write("lines", "1\n2\n3\n");
    let script = "cat lines | { skip; one; cat; }; { skip; one; cat; } < lines; \
        rm -f idle; mkfifo idle; skip <> idle";
    sandbox.round_trip("-c skip -c one", script, "-\n<1>\n2\n3\n-\n<1>\n2\n3\n-\n");
    sandbox
        .write("lines", "9\n2\n3\n")
        .replay(script)
        .fails(&["wrong input"]);
}

#[test]
fn a_socket_on_stdin_keeps_what_the_tool_leaves() {
    use std::io::{Read, Write};

    let sandbox = Sandbox::new();
    sandbox.tool("one", "read line; echo $line");
    for arguments in [["record", "-o"], ["exec", "--allow-unexpected"]] {
        let (mut ours, mut theirs) = std::os::unix::net::UnixStream::pair().unwrap();
        ours.write_all(b"first\nsecond").unwrap();
        let stdin = std::os::fd::OwnedFd::from(theirs.try_clone().unwrap());
        let output = sandbox
            .command(crate::sandbox::BINARY)
            .args(arguments)
            .args(["s.yaml", "--", "one"])
            .stdin(stdin)
            .output()
            .unwrap();
        drop(ours);
        let mut left = String::new();
        theirs.read_to_string(&mut left).unwrap();
        assert_eq!(
            (output.status.code(), &*output.stdout, &*left),
            (Some(0), &b"first\n"[..], "second")
        );
        sandbox.disarm();
    }
}

#[test]
fn merged_streams_keep_their_order() {
    let sandbox = Sandbox::new();
    sandbox.tool(
        "noisy",
        "n=0; while [ $n -lt 300 ]; do echo e$n >&2; echo o$n; echo d$n >/dev/stderr; \
         n=$((n+1)); done",
    );
    sandbox.round_trip(
        "-c noisy",
        "noisy 2>&1",
        (0..300)
            .map(|n| format!("e{n}\no{n}\nd{n}\n"))
            .collect::<String>(),
    );
}

#[test]
fn a_tool_that_exits_without_waiting_for_its_pipe_loses_nothing() {
    if crate::sandbox::has(&["node"]) {
        let sandbox = Sandbox::new();
        sandbox.tool(
            "hasty",
            "exec node -e 'for (let n = 0; n < 500; n++) console.log(n); process.exit(0)'",
        );
        sandbox.round_trip("-c hasty", "hasty 2>&1 | grep -c .", "500\n");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn calls_that_one_shell_waited_for_keep_their_order_inside_a_group() {
    for script in [
        "ship list | while read -r name; do ship backup $name; ship delete $name; done",
        "ship forward & job=$!; sleep .2; ship backup $name; ship delete $name; kill $job",
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .tool(
                "ship",
                "case $1 in list) seq 2 ;; forward) exec sleep 60 ;; esac",
            )
            .round_trip("-c ship", script, "");
        let swapped = script.replace("backup $name; ship delete", "delete $name; ship backup");
        sandbox
            .replay(&swapped)
            .fails(&["an earlier step must come first"]);
    }
}

#[test]
fn a_background_call_has_time_to_start_before_it_is_killed() {
    let sandbox = Sandbox::new();
    let script = "ship forward & job=$!; ship query; kill $job";
    sandbox
        .tool(
            "ship",
            "case $1 in query) sleep .5 ;; forward) exec sleep 60 ;; esac",
        )
        .record("-c ship", script)
        .passes();
    for _ in 0..5 {
        sandbox.disarm().replay(script).passes();
    }
}

#[test]
fn signals_closed_pipes_and_daemons_behave_as_unrecorded() {
    let sandbox = Sandbox::new();
    sandbox.may_warn("is not on PATH");
    sandbox
        .tool("die", "kill -USR2 $$")
        .tool("flood", "exec yes")
        .tool("daemon", "(sleep .6; echo late) & echo early");
    let script =
        "die; kill -l $?; flood | head -1; echo ${PIPESTATUS[0]}; daemon | cat; gone; echo $?";
    sandbox
        .record("-c die,flood,daemon,gone", script)
        .prints("USR2\ny\n141\nearly\nlate\n127\n");
    sandbox
        .disarm()
        .replay(script)
        .prints("USR2\ny\n141\nearly\n127\n");
}

#[test]
fn nested_calls_are_not_steps_and_unused_commands_stay_intercepted() {
    let sandbox = Sandbox::new();
    sandbox
        .tool("outer", "inner")
        .tool("inner", "echo in")
        .round_trip("-c outer -c inner", r#"env -i PATH="$PATH" outer"#, "in\n");
    sandbox.replay("outer; inner; true").fails(&["inner"]);
}

#[test]
fn overlapping_calls_become_a_group_and_others_do_not() {
    let sandbox = Sandbox::new();
    sandbox.may_warn("not captured from");
    sandbox
        .tool(
            "meet",
            "touch $1.up; until [ -e a.up -a -e b.up ]; do sleep .01; done",
        )
        .tool("step", "true");
    sandbox.round_trip(
        "-c meet -c step",
        "{ step 1; step 2; } | cat; meet a & meet b; wait",
        "",
    );
    sandbox.replay("step 1; step 2; meet b; meet a").passes();
    sandbox.replay("step 1; step 2; meet a; meet b").passes();
    sandbox
        .replay("step 2; step 1; meet a; meet b")
        .fails(&["step 2 — fits, but an earlier step must come first"]);
}

#[test]
fn concurrent_calls_are_all_logged() {
    let sandbox = Sandbox::new();
    sandbox.tool("job", "echo $1").round_trip(
        "-c job --order any",
        "for n in {1..48}; do job $n & done | sort -u | grep -c .",
        "48\n",
    );
}

#[test]
fn an_earlier_recording_outlives_every_failed_one() {
    let sandbox = Sandbox::new();
    sandbox
        .tool("big", "seq $1")
        .record("-c big", "big 5000")
        .passes();
    let earlier = sandbox.stored();
    sandbox
        .record("-c big", "true")
        .ends(3, &["no call was recorded"]);
    sandbox
        .record("-c big", "big 6000; kill -KILL $PPID; sleep 5")
        .ends(137, &[]);
    sandbox
        .record("-c big", "(trap '' XFSZ; ulimit -f 8; big 6000) | tail -1")
        .ends(3, &["incomplete"])
        .printed("6000\n");
    sandbox
        .record("-c big", "big 6000; kill -TERM $PPID; sleep 5 & wait")
        .ends(2, &["s.interrupted-1.yaml"]);
    sandbox
        .sh("cli-replay record -o s.yaml -- nowhere")
        .fails(&["not found"]);
    sandbox
        .sh("cli-replay record -o s.yaml/s.yaml -- touch ran")
        .fails(&["cannot make the folder s.yaml"]);
    assert!(!sandbox.work.join("ran").exists(), "the command ran");
    assert_eq!(sandbox.stored(), earlier);
    sandbox
        .sh("cli-replay exec s.interrupted-1.yaml -- big 6000 | tail -1; cli-replay clean s.yaml")
        .prints("6000\n");
    assert_eq!(sandbox.leftovers(), [""; 0]);

    sandbox.record("-c big", "big 1").passes();
    assert!(!sandbox.work.join("s.yaml.fixtures").exists());
}

#[test]
fn exec_records_when_asked_and_then_replays() {
    let sandbox = Sandbox::new();
    for (answer, mode, printed) in [
        ("1", "missing", "1"),
        ("2", "missing", "1"),
        ("3", "all", "3"),
        ("4", "none", "3"),
    ] {
        sandbox.tool("ship", &format!("printf {answer}; exit 5"));
        sandbox
            .sh(&format!(
                "CLI_REPLAY_RECORD={mode} cli-replay exec -c ship --expect-exit 5 --report-file r.json \
                 s.yaml -- env ship"
            ))
            .prints(printed);
        assert_eq!(sandbox.sh("cat r.json").json()["consumed_steps"], 1);
    }
    for _ in 0..2 {
        sandbox
            .sh("cli-replay exec --record missing --expect-exit 5 direct.yaml -- ../real/ship")
            .prints("4");
        sandbox.disarm();
    }
    sandbox
        .sh("cli-replay exec --expect-exit 5 direct.yaml -- ../real/ship")
        .prints("4");
}

#[test]
fn a_tools_own_templates_get_no_warning() {
    Sandbox::new().tool("ship", "echo done").round_trip(
        "-c ship",
        "ship '{{.kind}}' '{{ .test }}' 'x {{ .rest }}'",
        "done\n",
    );
}
