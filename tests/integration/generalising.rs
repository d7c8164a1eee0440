//! Values that differ between runs replay elsewhere, and mixing them up still fails.

use std::path::Path;

use crate::sandbox::Sandbox;

#[test]
fn folders_temporary_paths_and_times_are_generalised_but_still_checked() {
    let sandbox = Sandbox::new();
    sandbox.tool("use", r#"echo "{$1}""#);
    let script = r#"set -e; a=$(mktemp); b=$(mktemp -d)
        t=$(printf '%(%s)T' -1); day=$(TZ=UTC0 printf '%(%Y%m%d-%H%M%S)T' -1)
        [ "$(use "$a" "$b/x")" = "{$a}" ]
        [ "$(use "$PWD/out" "$HOME/.rc" "$TMPDIR/fixed")" = "{$PWD/out}" ]
        [ "$(use "v$t" "app:$day" 1500000000)" = "{v$t}" ]
        (cd "$b"; use "$a.bak" "$t" > /dev/null)"#;
    sandbox
        .record("-c use", script)
        .ends(0, &["as tmp1", "as time1", "as CLI_REPLAY_HOME"]);
    assert!(
        !sandbox.stored().contains(sandbox.root.to_str().unwrap()),
        "{}",
        sandbox.stored()
    );
    let sandbox = sandbox.moved();
    sandbox.replay(&format!("sleep 1.1; {script}")).passes();
    for (right, wrong) in [
        ("$b/x", "$a/x"),
        ("a=$(mktemp)", "a=/etc/passwd"),
        ("$a.bak", "$b.bak"),
        ("$HOME/.rc", "$PWD/.rc"),
        ("/fixed", "/other"),
        ("1500000000", "$t"),
        ("app:$day", "app:latest"),
        ("\"$t\" >", "$((t + 1)) >"),
        ("cd \"$b\"", "cd ."),
    ] {
        sandbox
            .replay(&script.replace(right, wrong))
            .fails(&["Mismatch"]);
    }
}

#[test]
fn a_local_timestamp_is_generalised_in_the_recorders_time_zone() {
    let mut zones = vec!["XYZ-5:30", "XYZ8"];
    if Path::new("/usr/share/zoneinfo/Asia/Kolkata").exists() {
        zones.push("Asia/Kolkata");
    }
    for zone in zones {
        // The stamp shows no offset, so only the recorder's own zone can place it inside the run.
        let script = format!("export TZ={zone}; use $(printf '%(%FT%T)T' -1)");
        let another_time = "use 2001-01-01T00:00:00";

        let local = Sandbox::new().env("TZ", zone);
        local
            .tool("use", "true")
            .record("-c use", &script)
            .ends(0, &["as time1"]);
        local.replay(another_time).passes();

        let in_utc = Sandbox::new().env("TZ", "UTC0");
        in_utc
            .tool("use", "true")
            .record("-c use", &script)
            .passes();
        in_utc
            .replay(another_time)
            .fails(&["received value:   2001-01-01T00:00:00"]);
    }
}

#[test]
fn what_the_script_spells_out_stays_a_constant() {
    let sandbox = Sandbox::new();
    sandbox.may_warn("a replay will ask for");
    let today = String::from_utf8(sandbox.sh("printf %s $(date +%F)").stdout).unwrap();
    let script = format!(
        "date > /dev/null; use -v \"$PWD\":{} /tmp/build-4711 {today}",
        sandbox.work.display()
    );
    sandbox
        .tool("use", "true")
        .record("-c use", &script)
        .passes();
    let sandbox = sandbox.moved();
    sandbox.replay(&script).passes();
    sandbox
        .replay(&script.replace("4711", "4712"))
        .fails(&["expected value:   /tmp/build-4711"]);
    sandbox
        .replay(&script.replace(&today, "2001-01-01"))
        .fails(&["received value:   2001-01-01"]);
}

#[test]
fn a_value_that_a_tool_made_up_must_come_back_unchanged() {
    for (made_up, other) in [("mktemp -u", "\"$(mktemp)\""), ("date +%s", "1111111111")] {
        let sandbox = Sandbox::new();
        sandbox
            .tool("stage", made_up)
            .tool("use", "true")
            .record("-c stage -c use", "use \"$(stage)\"")
            .passes();
        let sandbox = sandbox.moved();
        sandbox.replay("use \"$(stage)\"").passes();
        sandbox
            .replay(&format!("stage; use {other}"))
            .fails(&["Mismatch at step 2", "First difference at position 1"]);
    }
}

#[test]
fn calls_in_any_order_share_a_value() {
    let sandbox = Sandbox::new();
    sandbox.tool("use", "true").round_trip(
        "-c use --order any",
        "d=$(mktemp -d); use 1 $d; use 2 $d",
        "",
    );
    sandbox
        .replay("d=$(mktemp -d); use 2 $d; use 1 $d")
        .passes();
    sandbox
        .replay("use 2 $(mktemp -d); use 1 $(mktemp -d)")
        .fails(&["Mismatch at step 1", "First difference at position 2"]);
}

#[test]
fn vary_adds_values_and_exact_keeps_all() {
    let sandbox = Sandbox::new();
    sandbox.may_warn("a replay will ask for");
    sandbox
        .tool("use", "echo started $1.")
        .record(r"-c use --vary '^job-\d+$'", "use job-1; use job-1")
        .passes();
    sandbox
        .replay("use job-22; use job-22")
        .prints("started job-22.\nstarted job-22.\n");
    sandbox
        .replay("use job-22; use job-23")
        .fails(&["expected value:   job-22", "received value:   job-23"]);
    sandbox
        .record("-c use --exact --no-check", "use $(mktemp)")
        .passes();
    sandbox
        .replay("use $(mktemp)")
        .fails(&["Mismatch at step 1", "First difference at position 1"]);
}

#[test]
fn a_region_that_the_recording_machine_lacked_is_unset_in_a_replay() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", "true");
    let script = "ship --region ${AWS_REGION:-near}";
    sandbox.round_trip("-c ship", script, "");
    sandbox.env("AWS_REGION", "far").replay(script).passes();
}
