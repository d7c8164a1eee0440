//! `record SCRIPT` with no flags: the test has what the script depends on, and checks what it does.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::isolation::has_barrier;
use crate::sandbox::{Outcome, Sandbox, has};

const SCENARIO: &str = "tests/deploy.yaml";

/// A project whose `deploy.sh` has been recorded, on a machine that lacks the tools.
pub struct Recorded {
    pub sandbox: Sandbox,
    script: String,
    pub summary: String,
}

pub fn machine() -> Option<Sandbox> {
    let sandbox = Sandbox::new();
    sandbox
        .tool("ship", r#"echo "$@""#)
        .tool("take", r#"cat "$@" > /dev/null"#);
    has_barrier().then_some(sandbox)
}

fn write_script(sandbox: &Sandbox, name: &str, text: &str) {
    sandbox.write(name, format!("#!/usr/bin/env bash\n{text}\n"));
    fs::set_permissions(sandbox.work.join(name), fs::Permissions::from_mode(0o755)).unwrap();
}

impl Recorded {
    #[track_caller]
    pub fn of(sandbox: Sandbox, script: &str) -> Self {
        Self::with(sandbox, "", "", script)
    }

    #[track_caller]
    pub fn with(sandbox: Sandbox, variables: &str, flags: &str, script: &str) -> Self {
        write_script(&sandbox, "deploy.sh", script);
        let outcome = sandbox.sh(&format!(
            "{variables} cli-replay record {flags} ./deploy.sh"
        ));
        let summary = outcome.ends(0, &["the recording replays"]).stderr.clone();
        sandbox.disarm().sh("cli-replay test").passes();
        let sandbox = sandbox.moved();
        sandbox.sh("TZ=FAR-13 cli-replay test").passes();
        Self {
            sandbox,
            script: script.into(),
            summary,
        }
    }

    pub fn text(&self) -> String {
        self.sandbox.read(SCENARIO)
    }

    #[track_caller]
    pub fn changed(&self, right: &str, wrong: &str) -> Outcome {
        assert!(self.script.contains(right));
        write_script(
            &self.sandbox,
            "deploy.sh",
            &self.script.replace(right, wrong),
        );
        self.sandbox.sh("cli-replay test >&2")
    }
}

#[test]
fn only_the_variables_that_the_script_needs_are_stored() {
    let Some(sandbox) = machine() else { return };
    let script = r#"set -eu; ship "$REGION" "$API_TOKEN"; [ "$LOUD" = no ] || ship shout; MODE=safe ship go"#;
    let variables =
        "REGION=north API_TOKEN=k3v9-x7q2-m5t8 LOUD=no MODE=safe IDLE=private KEPT=asked";
    let recorded = Recorded::with(sandbox, variables, "--env KEPT", script);
    let stored = "  env:\n    API_TOKEN: placeholder-for-API_TOKEN\n    KEPT: asked\n    LOUD: 'no'\n    REGION: north\n";
    assert!(recorded.text().contains(stored), "{}", recorded.text());
    assert!(!recorded.text().contains("private") && !recorded.text().contains("k3v9"));
    recorded
        .sandbox
        .sh("REGION=south LOUD=yes cli-replay test")
        .passes();
    recorded.changed("MODE=safe ", "").fails(&["MODE"]);
}

#[test]
fn a_recording_that_does_not_replay_stores_no_idle_variable() {
    let Some(sandbox) = machine() else { return };
    let sandbox = sandbox.env("TZ", "HERE0").env("IDLE", "private");
    sandbox
        .record("", "ship; [ $TZ = HERE0 ]")
        .ends(4, &["does not replay"]);
    assert!(!sandbox.stored().contains("private"));
}

#[test]
fn a_variable_that_names_a_folder_elsewhere_names_one_in_the_tests_home() {
    let Some(sandbox) = machine() else { return };
    sandbox.write("../vault/daily/old", "");
    let script = r#"set -e; ship dump > "$VAULT/daily/new"; take "$VAULT/daily/new""#;
    let recorded = Recorded::with(sandbox, "VAULT=$(cd ../vault; pwd)", "", script);
    assert!(
        recorded
            .text()
            .contains("VAULT: '{{ .CLI_REPLAY_HOME }}/VAULT/vault'")
    );
    recorded.changed("daily/new", "new").fails(&["daily/new"]);
}

#[test]
fn the_test_starts_from_the_files_that_the_recording_found() {
    let Some(sandbox) = machine() else { return };
    sandbox
        .write("VERSION", "1\n")
        .write("stale", "x")
        .write("report", "as before\n");
    sandbox
        .write(".gitignore", "*.log\n")
        .write("run.log", "private\n")
        .write("../home/state/other", "");
    let script = "set -e; mkdir out; rm stale; echo as before > report; echo ran >> run.log; echo 1 > ~/state/seen
        next=$(( $(cat VERSION) + 1 )); echo $next > VERSION; ship tag $next";
    let recorded = Recorded::of(sandbox, script);
    assert!(!recorded.text().contains("private"));
    recorded
        .changed("echo as before > report;", "")
        .fails(&["report"]);
    recorded.changed("rm stale;", "").fails(&["stale"]);
    recorded.changed("echo 1 >", "echo 2 >").fails(&["seen"]);
    recorded
        .changed("mkdir out;", "mkdir out; touch ~/stray;")
        .fails(&["~/stray", "does not list it"]);
}

#[test]
fn a_folder_that_the_script_empties_must_stay_empty_until_an_update() {
    let Some(sandbox) = machine() else { return };
    let script = "set -e; mkdir -p work; ship dump > work/dump; take work/dump; rm work/dump";
    let recorded = Recorded::of(sandbox, script);
    recorded
        .changed("; rm work/dump", "")
        .fails(&["work", "dump"]);
    let updated = "cli-replay update tests/deploy.yaml && cli-replay test";
    recorded.sandbox.sh(updated).passes();
    assert!(!recorded.text().contains("names: []"));
}

#[test]
fn a_removed_file_that_cannot_be_stored_comes_back_empty() {
    let Some(sandbox) = machine() else { return };
    let old = "mkdir -p old/0; for n in 0/all 1 2; do echo $n | gzip > old/$n.gz; done";
    sandbox.sh(old).passes();
    let recorded = Recorded::of(sandbox, "cd old; ls | head -n 2 | xargs rm -r; ship done");
    recorded.changed("head -n 2", "head -n 1").fails(&["1.gz"]);
    recorded.changed("head", "tail").fails(&["old/0", "2.gz"]);
}

#[test]
fn a_fixed_name_in_the_shared_temporary_folder_is_no_obstacle() {
    let Some(sandbox) = machine() else { return };
    let taken = tempfile::Builder::new()
        .prefix("fixed")
        .tempdir_in("/tmp")
        .unwrap();
    fs::remove_dir(&taken).unwrap();
    let folder = taken.path().display();
    Recorded::of(
        sandbox,
        &format!("set -e; mkdir {folder}; echo a > {folder}/f; take {folder}/f"),
    );
}

#[test]
fn a_file_of_the_real_home_is_named_and_not_stored() {
    let Some(sandbox) = machine() else { return };
    sandbox.write("../home/.shiprc", "north\nprivate\n");
    sandbox
        .record("", "ship $(head -1 ~/.shiprc)")
        .ends(0, &["run.allow.home"]);
    assert!(!sandbox.stored().contains("private"));
    sandbox.disarm().sh("cli-replay test").passes();
}

#[test]
fn an_archive_is_checked_by_its_members_and_a_source_by_its_name() {
    let Some(sandbox) = machine() else { return };
    sandbox
        .write("site/index", "page\n")
        .write("private/diary", "dear\n");
    let script =
        "set -e; echo v1 > site/stamp; tar czf out.tgz site; take out.tgz; tar cf - site | take";
    let recorded = Recorded::of(sandbox, script);
    recorded
        .sandbox
        .write("site/index", "edited\n")
        .sh("cli-replay test")
        .passes();
    recorded
        .changed("out.tgz site", "out.tgz site private")
        .fails(&["private/diary"]);
    recorded.changed("- site", "- private").fails(&["stdin"]);
    recorded.changed("v1", "v2").fails(&["site/stamp"]);
}

#[test]
fn a_script_that_packs_the_whole_project_does_not_find_its_own_test_there() {
    let Some(sandbox) = machine() else { return };
    Recorded::of(
        sandbox,
        r#"tar czf "$TMPDIR/all.tgz" . 2>/dev/null; take "$TMPDIR/all.tgz""#,
    );
}

#[test]
fn a_link_that_the_script_leaves_must_lead_to_the_same_place() {
    let Some(sandbox) = machine() else { return };
    let script = "set -e; id=$RANDOM$RANDOM$RANDOM; ship $id; ln -sfn releases/$id current\n\
                  ln -sfn \"$PWD\"/one absolute; ln -sfn \"$(command -v ship)\" tool";
    let recorded = Recorded::of(sandbox, script);
    recorded
        .changed("releases/$id", "releases/7")
        .fails(&["current leads to releases/7"]);
    recorded
        .changed("ln -sfn releases/$id", "echo >")
        .fails(&["current is not a link"]);
    recorded.changed("/one", "/two").fails(&["/two, not "]);
    recorded
        .sandbox
        .sh("cli-replay update tests && cli-replay test")
        .passes();
    let wanted = "link: '{{ .CLI_REPLAY_WORKDIR }}/two'";
    assert!(recorded.text().contains(wanted), "{}", recorded.text());
}

#[test]
fn a_file_must_stay_private_or_executable_if_the_script_made_it_so() {
    let Some(sandbox) = machine() else { return };
    sandbox.write("conf", "shared\n");
    let script = "cp conf key; chmod 600 key; echo x > tool; chmod +x tool; ship done";
    let recorded = Recorded::with(sandbox, "umask 022;", "", script);
    recorded.changed("600", "400").passes();
    recorded
        .changed("chmod +x tool", "true")
        .fails(&["tool is not executable"]);
    recorded
        .changed("600", "640")
        .fails(&["key is not private, since its mode is 0640"]);
    let update = "cli-replay update tests && cli-replay test";
    recorded.sandbox.sh(update).passes();
    assert!(recorded.text().contains("executable") && !recorded.text().contains("private"));
}

#[test]
fn a_mode_that_comes_from_the_machine_is_not_checked() {
    for (setting, command) in [
        ("umask 077;", "cp conf out"),
        ("chmod 600 conf;", "cp conf out"),
        ("chmod 600 conf;", "cp conf out; echo more >> out"),
        ("chmod 600 conf;", "gzip -nk conf"),
    ] {
        let Some(sandbox) = machine() else { return };
        sandbox.write("conf", "shared\n");
        let recorded = Recorded::with(sandbox, setting, "", &format!("{command}; ship done"));
        let as_cloned = "umask 022; chmod 644 conf; cli-replay test";
        recorded.sandbox.sh(as_cloned).passes();
    }
}

#[test]
fn content_that_is_new_in_every_run_only_has_to_be_there() {
    let Some(sandbox) = machine() else { return };
    let recorded = Recorded::of(
        sandbox,
        "head -c 300 /dev/urandom > dump.enc; take dump.enc; echo $RANDOM$RANDOM > id",
    );
    recorded.changed("-c 300", "-c 0").fails(&["dump.enc"]);
    recorded.changed("$RANDOM$RANDOM", "none").fails(&["id"]);
}

#[test]
fn an_omitted_answer_is_not_stored_and_must_still_be_passed_on() {
    let Some(sandbox) = machine() else { return };
    sandbox.tool("dump", "seq -f 'customer %g' 2000");
    let recorded = Recorded::with(sandbox, "", "--omit dump", "dump | gzip | take");
    recorded.sandbox.sh("! grep -r customer tests").passes();
    recorded
        .changed("dump |", "dump > /dev/null; echo |")
        .fails(&["stdin"]);
}

#[test]
fn the_date_is_that_of_the_recording_and_a_sleep_moves_it_on() {
    let Some(sandbox) = machine() else { return };
    let script = r#"set -e; t=$(date +%s); ship tag $t "$(date +%F)"; sleep 0.1; ship done"#;
    let recorded = Recorded::of(sandbox, script);
    assert!(!recorded.text().contains(".vary"));
    recorded
        .changed("sleep 0.1", "sleep 0.1; date -u; [ $(date +%s) -ge $t ]")
        .passes();
    recorded.changed("+%F", "+%D").fails(&["position 3"]);
    recorded.changed("sleep 0.1;", "").fails(&["sleep"]);
}

#[test]
fn jobs_may_come_in_any_order_but_each_keeps_its_own() {
    let Some(sandbox) = machine() else { return };
    let script =
        "job() { ship build $1; ship push $1; }; ship begin; job a & job b & wait; ship end";
    let recorded = Recorded::with(sandbox, "", "--expect-output", script);
    recorded
        .changed("job a & job b & wait", "job b; job a")
        .passes();
    recorded
        .changed("build $1; ship push", "push $1; ship build")
        .fails(&["must come first"]);
    recorded
        .changed("job a & job b & wait; ship end", "job a; ship end; job b")
        .fails(&["end"]);
}

#[test]
fn a_user_name_varies_only_where_the_script_looks_it_up() {
    let Some(sandbox) = machine() else { return };
    let name = String::from_utf8(sandbox.sh("id -un").stdout).unwrap();
    let name = name.trim();
    let recorded = Recorded::of(sandbox, &format!("ship by $(whoami); ship as {name}"));
    assert!(
        recorded
            .text()
            .contains("[ship, by, '{{ .CLI_REPLAY_USER }}']"),
        "{}",
        recorded.text()
    );
}

#[test]
fn a_tool_that_is_not_installed_stays_so_and_a_remote_one_is_refused_all_the_same() {
    let Some(sandbox) = machine() else { return };
    let recorded = Recorded::of(sandbox, "command -v dock || ship instead");
    recorded
        .sandbox
        .tool("dock", "true")
        .sh("cli-replay test")
        .passes();
    recorded
        .changed("ship instead", "ship instead; velero || true")
        .fails(&["velero"]);
}

#[test]
fn a_tool_that_dies_of_a_signal_does_so_in_the_test() {
    let Some(sandbox) = machine().filter(|_| has(&["perl"])) else {
        return;
    };
    sandbox.tool("crash", "kill -KILL $$");
    let recorded = Recorded::of(
        sandbox,
        r#"ship $(perl -e 'system "crash"; print $? & 127')"#,
    );
    assert!(recorded.text().contains("signal: KILL"));
}

#[test]
fn the_summary_names_large_fixtures_and_what_ran_unrecorded() {
    let Some(sandbox) = machine() else { return };
    sandbox.tool("dump", "seq 300000");
    let recorded = Recorded::with(
        sandbox,
        "",
        "-c dump",
        "dump > /dev/null; make --version > /dev/null; true",
    );
    assert!(
        recorded.summary.contains("dump.stdout has 2 MiB"),
        "{}",
        recorded.summary
    );
    assert_eq!(
        recorded.summary.contains("runs them for real: make"),
        has(&["make"])
    );
}

#[test]
fn a_failed_run_replaces_only_a_recording_that_expects_its_exit_code() {
    let Some(sandbox) = machine() else { return };
    sandbox.record("", "ship; exit 3").ends(2, &["in s.yaml"]);
    sandbox
        .record("", "ship again; exit 3")
        .ends(2, &["in s.yaml"]);
    sandbox
        .record("", "ship other; exit 5")
        .ends(2, &["in s.failed-1.yaml"]);
    assert!(sandbox.steps().contains("again"));
}

#[test]
fn an_update_follows_the_files_and_the_clock() {
    let Some(sandbox) = machine() else { return };
    sandbox.write("site/a", "first\n");
    let script = "set -e; ship $(date +%Y); echo 1 > old; tar cf out.tar site; take out.tar";
    let recorded = Recorded::of(sandbox, script);
    recorded.sandbox.write("site/b", "second\n");
    recorded.changed("> old", "> new").fails(&["site/b"]);
    let sandbox = &recorded.sandbox;
    sandbox
        .sh("cli-replay update tests && cli-replay test")
        .passes();
    sandbox
        .write("site/b", "edited\n")
        .sh("cli-replay test")
        .passes();

    write_script(
        sandbox,
        "deploy.sh",
        &script.replace("> old", "> new").replace("%Y", "%m"),
    );
    sandbox.tool("ship", "true").tool("take", "true");
    sandbox
        .sh("cli-replay update --record all tests && cli-replay test")
        .passes();
    assert!(recorded.text().contains("+%m") && !recorded.text().contains("+%Y"));
}

#[test]
fn an_update_learns_new_random_values() {
    for flags in ["", "--record new"] {
        let Some(sandbox) = machine() else { return };
        let mut recorded = Recorded::of(sandbox, "set -e; ship apply");
        recorded.script += "; id=$RANDOM$RANDOM$RANDOM; ship tag b-$id; echo \"run $id\" > out";
        write_script(&recorded.sandbox, "deploy.sh", &recorded.script);
        let update = format!("cli-replay update {flags} tests");
        recorded.sandbox.tool("ship", "true").sh(&update).passes();
        recorded.sandbox.sh("cli-replay test 2>&1").passes();
        let again = "cli-replay update --record new tests";
        recorded.sandbox.sh(again).passes();
        recorded.sandbox.disarm().sh("cli-replay test").passes();
        recorded.changed("b-$id", "c-$id").fails(&["c-"]);
        recorded.changed("run $id", "run 1234").fails(&["out"]);
    }
}

/// Each of these gives a check of another kind.
const LINES: [&str; 9] = [
    "ship tag v-$(date +%F)",
    "mkdir -p out; echo a > out/a; ship sync out",
    "t=$(mktemp); echo b > $t; take $t; rm $t",
    "{ ship one; ship two; } | take",
    "ship left & ship right & wait",
    "ship id $RANDOM$RANDOM$RANDOM",
    "STAGE=test ship $REGION",
    "(cd site && ship here $PWD)",
    "ship status | tee report > /dev/null",
];

#[test]
fn a_comment_a_wrapper_or_another_name_changes_no_check() {
    let mut random = fastrand::Rng::with_seed(14);
    for _ in 0..2 {
        let mut lines = LINES;
        random.shuffle(&mut lines);
        let script = lines[..5].join("\n");
        let checks = |comment: &str, command: &str| {
            let sandbox = machine()?.env("REGION", "north");
            for name in ["deploy.sh", "other name"] {
                sandbox.write(name, format!("{comment}\n{script}"));
            }
            sandbox
                .write("site/index", "")
                .write("wrapper", "bash deploy.sh; exit");
            let line = format!(
                "cp $(command -v bash) ../bash5; cli-replay record -o s.yaml -c ship,take {command}"
            );
            sandbox.sh(&line).passes();
            let text = sandbox.read("s.yaml");
            // The command and the time differ, and jobs are written in the order that they had.
            let is_check = |line: &&str| {
                !["command:", "time:", "args:", "chain"]
                    .iter()
                    .any(|it| line.contains(it))
            };
            let mut lines = Vec::from_iter(text.lines().filter(is_check).map(String::from));
            lines.sort();
            Some(lines)
        };
        let plain = checks("", "bash deploy.sh");
        let comment =
            "# $(date +%F) | tee out/a; rm -r out; mkdir site; export REGION=north; whoami";
        for (comment, command) in [
            (comment, "bash deploy.sh"),
            ("", "sh wrapper"),
            ("", "../bash5 deploy.sh"),
            ("", "bash 'other name'"),
        ] {
            assert_eq!(checks(comment, command), plain, "{command}\n{script}");
        }
    }
}
