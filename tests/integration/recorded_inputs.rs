//! A recording checks the files that its calls were given, and still replays on another machine.

use crate::sandbox::Sandbox;

const DEPLOY: &str = r#"set -e
manifest=$(mktemp)
echo "replicas: 3 from $PWD" > "$manifest"
echo '{"size": 1}' > "$TMPDIR/body.json"
mkdir -p out; echo page > out/index.html
ship apply -f "$manifest"
ship post -d "@$TMPDIR/body.json"
ship plan -var-file=stage.vars
ship sync site out
ship load <(echo piped)
"#;

fn with_checked_in_files(sandbox: &Sandbox) -> &Sandbox {
    sandbox.sh("rm -rf out").passes();
    sandbox
        .write("stage.vars", "test\n")
        .write("site/index.html", "hi\n")
}

fn recorded(flags: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", "true");
    with_checked_in_files(&sandbox)
        .record(flags, DEPLOY)
        .passes();
    sandbox.moved()
}

#[test]
fn the_right_script_passes_elsewhere_after_its_checked_in_files_were_edited() {
    let sandbox = recorded("-c ship");
    sandbox
        .write("stage.vars", "edited\n")
        .write("site/new.html", "new\n");
    sandbox.replay(DEPLOY).passes();
}

#[test]
fn a_script_that_hands_over_other_content_fails() {
    let sandbox = recorded("-c ship");
    for (right, wrong, cause) in [
        ("replicas: 3", "replicas: 0", "replicas: 0"),
        (r#""size": 1"#, r#""size": 9"#, "body.json"),
        ("echo page", "echo blank", "index.html"),
        (
            "ship plan",
            "echo live > stage.vars; ship plan",
            "stage.vars",
        ),
        ("ship sync", "rm site/*; ship sync", "site"),
        ("echo piped", "echo other", "other"),
    ] {
        let script = DEPLOY.replace(right, wrong);
        with_checked_in_files(&sandbox)
            .replay(&script)
            .fails(&[cause]);
    }
}

#[test]
fn no_input_files_leaves_their_content_free() {
    let script = DEPLOY.replace("replicas: 3", "").replace("piped", "");
    recorded("-c ship --no-input-files")
        .replay(&script)
        .passes();
}

#[test]
fn a_tool_gets_all_of_a_pipe_and_need_not_read_one_to_its_end() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", r#"head -c 3000000 "$1" | wc -c | tr -d ' '"#);
    let script = "ship <(head -c 2500000 /dev/zero); ship <(yes)";
    sandbox.round_trip("-c ship", script, "2500000\n3000000\n");
}

#[test]
fn a_replay_waits_for_the_writer_of_a_pipe_as_the_tool_did() {
    for flags in ["-c ship", "-c ship --no-input-files"] {
        let sandbox = Sandbox::new();
        sandbox.tool("ship", r#"[ $1 != load ] || cat "$2" >/dev/null; echo $1"#);
        let script = "ship load <(sleep 0.2; ship render); ship status";
        sandbox.round_trip(flags, script, "load\nstatus\n");
    }
}

#[test]
fn what_differs_between_runs_or_is_left_to_a_real_tool_fails_no_right_script() {
    let sandbox = Sandbox::new();
    sandbox.write("cache/old", "").write("site/old", "");
    sandbox.tool(
        "ship",
        "[ $1 != init ] || { echo $$ > lock; echo $$ > cache/new; }",
    );
    let script = "set -e; echo $RANDOM$RANDOM > data; tar czf app.tgz data; mv site moved
        ship init; ship upload app.tgz lock cache moved . /etc/passwd; mv moved site";
    sandbox.record("-c ship", script).passes();
    sandbox.sh("rm lock cache/new").passes();
    sandbox.moved().replay(script).passes();
}

#[test]
fn a_file_that_came_from_a_recorded_call_must_reach_the_next_as_it_was() {
    for fetch in [
        "ship get plan",
        "ship show > plan",
        "ship show | sort > plan",
    ] {
        let sandbox = Sandbox::new();
        sandbox.tool(
            "ship",
            "case $1 in get) echo steps > $2;; show) echo steps;; esac",
        );
        sandbox.round_trip("-c ship", &format!("{fetch}; ship apply plan"), "");
        sandbox
            .replay(&format!("{fetch}; echo tampered > plan; ship apply plan"))
            .fails(&["tampered"]);
    }
}

#[test]
fn a_link_that_the_script_points_elsewhere_fails() {
    for script in [
        "ln -sf dev/cfg app.cfg; ship up -f app.cfg",
        "ln -sf dev/cfg app.cfg; ship diff dev/cfg app.cfg",
        "ln -sfn dev current; ship sync current/",
        "ln -sfn dev current; ship up current/cfg",
    ] {
        let sandbox = Sandbox::new();
        sandbox.tool("ship", "true");
        sandbox
            .write("dev/cfg", "test\n")
            .write("prod/cfg", "live\n");
        sandbox.round_trip("-c ship", script, "");
        sandbox
            .replay(&script.replacen("dev", "prod", 1))
            .fails(&["live"]);
    }
}

#[test]
fn an_extra_entry_in_a_folder_that_the_script_made_fails() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", "[ $1 != get ] || echo got > $2");
    sandbox.write("site/css/a", "a\n");
    let script = "rm -rf dist; mkdir dist; cp -R site/* dist/; touch dist/at-$EPOCHSECONDS
        ship get dist/got; ship sync dist; touch dist/done";
    sandbox.record("-c ship", script).passes();
    let sandbox = sandbox.moved();
    sandbox
        .replay(&script.replace("$EPOCHSECONDS", "1000000000"))
        .passes();
    sandbox
        .replay(&script.replace("ship sync", "touch dist/css/secrets.env; ship sync"))
        .fails(&["extra entry css/secrets.env"]);
}

#[test]
fn a_folder_whose_entries_a_replay_may_not_repeat_fails_no_right_script() {
    for script in [
        "rm -rf out; mkdir out; ship fill; touch out/a; ship sync out",
        "rm -rf out; mkdir out; touch out/a; ship drop out/a; touch out/b; ship sync out",
        "mkdir -p out; touch out/a; ship sync out; touch out/later",
    ] {
        let sandbox = Sandbox::new();
        sandbox.tool(
            "ship",
            "case $1 in fill) touch out/own;; drop) rm $2;; esac",
        );
        sandbox.record("-c ship", script).passes();
        sandbox.disarm().sh("cli-replay test").passes();
    }
}

#[test]
fn a_folder_that_a_tool_made_is_not_stored_again_for_the_call_that_reads_it() {
    let script = "rm -rf site; build site; ship site";
    let sandbox = Sandbox::new();
    sandbox.tool("build", "mkdir site; echo welcome > site/page");
    sandbox
        .tool("ship", "true")
        .round_trip("-c build,ship", script, "");
    assert!(!sandbox.read("s.yaml").contains("welcome"));
    let edited = script.replace("ship", "echo more >> site/page; ship");
    sandbox.replay(&edited).fails(&["site/page"]);
}
