//! Which changes to files the recorder takes for a tool's own.

use crate::sandbox::Sandbox;

#[test]
fn deletions_of_named_and_matching_paths_are_replayed() {
    let script = "mkdir -p d/e; touch f d/e/g a.lock unnamed; wipe f d; ls -d f d a.lock 2>/dev/null; echo end";
    let sandbox = Sandbox::new();
    sandbox.tool("wipe", r#"rm -r "$@" a.lock"#).round_trip(
        "-c wipe --capture-files '*.lock'",
        script,
        "end\n",
    );
    assert_eq!(sandbox.steps().matches("remove: true").count(), 3);
}

#[test]
fn a_path_may_change_its_kind() {
    let script = "rm -rf a b c; touch a; mkdir -p b/old; echo old > ~/t; ln -s ~/t c; turn a b c; cat a/x b c ~/t";
    Sandbox::new()
        .tool(
            "turn",
            "rm -r a b c; mkdir a; echo 1 > a/x; echo 2 > b; echo 3 > c",
        )
        .round_trip("-c turn --no-input-files", script, "1\n2\n3\nold\n");
}

#[test]
fn what_a_call_adds_to_its_folder_is_captured_however_much_that_holds() {
    for old_files in [1, 1500] {
        let sandbox = Sandbox::new();
        sandbox
            .sh(&format!("seq {old_files} | xargs touch"))
            .passes();
        let script = "x=$(get); cat app repo/src/main; rm -r app repo";
        sandbox
            .tool(
                "get",
                "echo body > app; mkdir -p repo/src; echo code > repo/src/main",
            )
            .round_trip("-c get", script, "body\ncode\n");
        assert_eq!(sandbox.read("s.yaml").matches("path:").count(), 2);
    }
}

#[test]
fn what_a_call_adds_to_a_named_folder_is_captured_once() {
    for folder in ["out", "out/", "out ./out", "\"$PWD/out\"", "~/out"] {
        let script = format!(
            "set -- {folder}; mkdir \"$1\"; touch \"$1/old\"; unpack \"$@\"; cat \"$1/new/a\"; rm -r \"$1\""
        );
        let sandbox = Sandbox::new();
        sandbox
            .tool("unpack", r#"mkdir "$1/new"; echo body > "$1/new/a""#)
            .round_trip("-c unpack --no-input-files", &script, "body\n");
        assert_eq!(sandbox.read("s.yaml").matches("path:").count(), 1);
    }
}

#[test]
fn an_addition_to_a_named_folder_that_others_use_is_left_out() {
    let sandbox = Sandbox::new();
    sandbox.tool("put", r#"touch "$1/new""#);
    let recorded = sandbox.record("-c put", "touch ~/old; put ~");
    recorded.ends(0, &["not captured from put", "another process"]);
    assert!(!sandbox.read("s.yaml").contains("/new"));
}

#[test]
fn an_addition_past_the_limits_is_named_in_a_warning() {
    for (make, is_captured) in [
        ("mkdir big; cd big; seq 99 | xargs touch", true),
        ("mkdir big; cd big; seq 100 | xargs touch", false),
        ("head -c 1048576 /dev/zero > big", true),
        ("head -c 1048577 /dev/zero > big", false),
    ] {
        let sandbox = Sandbox::new();
        sandbox.may_warn("not captured from");
        let recorded = sandbox
            .tool("get", make)
            .record("-c get --no-check", "get; rm -r big");
        let is_warned = recorded
            .passes()
            .stderr
            .contains("get: big, since it added more");
        assert_eq!(is_warned, !is_captured, "{make}");
        assert_eq!(sandbox.read("s.yaml").contains("path: big"), is_captured);
        sandbox.round_trip("-c get --capture-files big", "get; rm -r big", "");
    }
}

/// The tool runs from before `own` is written until after, and says when to write it.
const BYSTANDER: &str =
    "touch ~/began; echo go; until [ -e ~/done ]; do sleep 0.01; done; rm ~/began ~/done";
const AFTER_START: &str = "until [ -e ~/began ]; do sleep 0.01; done";

#[test]
fn what_the_script_writes_meanwhile_is_not_captured() {
    for script in [
        "ship | { read x; echo 1 > own; touch ~/done; }".into(),
        "ship own | { read x; echo 1 > own; touch ~/done; }".into(),
        "f=own; ship $f | { read x; exec 3> $f; touch ~/done; cat; }".into(),
        "mkdir ~/s; touch ~/s/own; tar cf ~/t -C ~/s own; ship own | { read x; tar xf ~/t; touch ~/done; }".into(),
        "while read x; do : > own; : > ~/done; done < <(ship)".into(),
        format!("ship & {AFTER_START}; echo 1 > own; touch ~/done; wait"),
        format!("({AFTER_START}; echo 1 > own; touch ~/done) & ship own; wait"),
        format!("( ({AFTER_START}; echo 1 > own; touch ~/done) & ); ship"),
        format!("touch own; ({AFTER_START}; rm own; touch ~/done) & ship own; wait"),
    ] {
        for flags in ["", "--capture-files 'x*'"] {
            let sandbox = Sandbox::new();
sandbox.may_warn("not captured from");
            sandbox.tool("ship", BYSTANDER).record(&format!("-c ship --no-check --no-input-files {flags}"), &script).passes();
            assert!(!sandbox.steps().contains("path:"), "{script}\n{}", sandbox.stored());
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_tool_in_a_pipeline_gets_its_own_files_and_no_others() {
    let sandbox = Sandbox::new();
    let script = "get | tee log; cat app; rm app log";
    sandbox
        .tool("get", "echo body > app")
        .round_trip("-c get", script, "body\n");
    assert_eq!(sandbox.steps().matches("path:").count(), 1);
}

#[test]
fn parallel_calls_keep_each_its_own_file() {
    let sandbox = Sandbox::new();
    let meet = "touch ~/$1; until [ -e ~/a.out -a -e ~/b.out ]; do sleep 0.01; done; echo $1 > $1
        until [ -s a.out -a -s b.out ]; do sleep 0.01; done";
    let script = "get a.out & get b.out; wait; cat *.out; rm *.out";
    sandbox.tool("get", meet).round_trip(
        "-c get --capture-files '*.out'",
        script,
        "a.out\nb.out\n",
    );
    assert_eq!(sandbox.stored().matches("content:").count(), 2);
}

#[test]
fn a_file_that_the_pipeline_is_still_writing_is_no_input() {
    for script in [
        "echo 1 | tee f | ship f",
        "f=f; echo 1 | tee $f | ship $f",
        "echo old > f; ship f | sort > f",
        "mkdir -p d; ship d | cat > d/log",
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .tool("ship", "cat")
            .record("-c ship", script)
            .passes();
        assert!(!sandbox.steps().contains("content:"), "{script}");
        assert!(!sandbox.steps().contains("names:"), "{script}");
    }
}

#[test]
fn the_scenario_and_the_state_folder_are_never_captured() {
    let sandbox = Sandbox::new();
    sandbox
        .tool(
            "ship",
            "mkdir s.yaml.fixtures; touch s.yaml s.yaml.fixtures/x .cli-replay/x",
        )
        .record("-c ship --capture-files '**/*'", "ship s.yaml")
        .passes();
    assert!(!sandbox.read("s.yaml").contains("path:"));
}

#[test]
fn what_a_call_adds_beside_a_named_file_is_captured_or_named_in_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.tool("pack", r#"mv "$1" "$1.gz""#);
    sandbox.tool("unpack", r#"mv "$1" "${1%.gz}""#);
    sandbox
        .record("-c pack", "echo a > ~/log; pack ~/log")
        .ends(0, &["log.gz, since a replay writes only under"]);
    let script = "mkdir d; echo a > d/log; pack d/log; ls d; unpack d/log.gz; cat d/*; rm -r d";
    sandbox.round_trip("-c pack,unpack", script, "log.gz\na\n");
}
