//! A test has a copy of its project, a home and a temporary folder of its own.

use std::fs;

use serde_json::Value;

use crate::sandbox::{Outcome, Sandbox, has, skip};
use crate::suites::test_of;

pub const GIT: &str = "export GIT_{AUTHOR,COMMITTER}_{NAME=a,EMAIL=a@a.test}; set -e";

/// `t.yaml` runs the script, which stops at its first error, and then calls `ship it`.
pub fn testing(script: &str, run: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    set_test(&sandbox, script, run);
    sandbox
}

pub fn set_test(sandbox: &Sandbox, script: &str, run: &str) {
    let script = format!("set -e\n{script}\nship it");
    sandbox.write("t.yaml", test_of(&script, &format!("timeout: 20s, {run}")));
}

/// Every name, mode, time and content around the tests.
pub fn fingerprint(sandbox: &Sandbox) -> Vec<u8> {
    let listing = "cd ..; find */ -mindepth 1 -printf '%p %m %T@ %l\\n' | sort; find */ -type f -size -2M -exec cksum {} + | sort";
    let listing = if cfg!(target_os = "linux") {
        listing
    } else {
        "cd ..; find */ | sort; find */ -type f -size -2M -exec cksum {} + | sort"
    };
    sandbox.sh(listing).stdout
}

/// Runs a command line that must leave everything as it was.
#[track_caller]
pub fn harmlessly(sandbox: &Sandbox, line: &str) -> Outcome {
    let before = fingerprint(sandbox);
    let outcome = sandbox.sh(line);
    let text = |bytes| String::from_utf8(bytes).unwrap();
    assert_eq!(
        text(fingerprint(sandbox)),
        text(before),
        "{}",
        outcome.stderr
    );
    outcome
}

pub fn has_barrier() -> bool {
    let report = testing("", "").sh("cli-replay test --format json").json();
    let is_confined = report["tests"][0]["confined"] == true;
    if !is_confined {
        skip("this system has no barrier");
    }
    is_confined
}

#[test]
fn each_run_finds_the_project_as_it_is_whatever_the_last_one_did() {
    let look = "find . ~ $TMPDIR | sed \"s|$HOME||; s|$TMPDIR||\" | sort; cat a sub/b link; ls -l a sub/b; [ sub/b -ot a ]";
    for damage in [
        "echo x >> a; chmod 700 sub/b",
        "rm -r sub; ln -s /usr sub",
        "mv sub other; echo x > other/b; mkdir -p sub/new/deep",
        "ln a twin; echo x > twin",
        "echo x > link; touch sub/b",
        "echo x > sub/b; rm -r sub; ln -s ../../home sub",
        "mkdir -p ~/x/y $TMPDIR/z; chmod 500 ~/x sub",
        "for i in $(seq 1500); do : > sub/file-with-a-long-name-$i; done",
        "cd ..; rm -r work",
    ] {
        let sandbox = testing(&format!("{{ {look}; }} 2>&1 | cksum; {damage}"), "");
        sandbox
            .write("a", "1")
            .write("sub/b", "2")
            .write("../home/b", "mine");
        sandbox
            .sh("ln -s sub/b link; touch -t 200001010000 sub/b")
            .passes();
        let first = harmlessly(&sandbox, "cli-replay exec t.yaml").stdout;
        let sum = String::from_utf8(first).unwrap().replace("shipped", "");
        let check = format!("[ \"$({{ {look}; }} 2>&1 | cksum)\" = '{}' ]", sum.trim());
        set_test(&sandbox, &format!("{check}; {damage}"), "");
        harmlessly(&sandbox, "cli-replay test --repeat 3 -j1").passes();
    }
}

#[test]
fn whatever_leads_into_the_project_leads_into_the_copy() {
    let script = "echo x > $DATA/a; echo x > $LINKED/a; echo x > absolute; echo x > ../way/data/a; tool; . ../lib.sh";
    let sandbox = testing(script, "");
    sandbox
        .write("data/a", "mine")
        .write("bin/tool", "#!/bin/sh\necho x > \"${0%/*}/made\"")
        .write("../lib.sh", ":")
        .sh("chmod +x bin/tool; ln -s work ../way; ln -s $PWD/data/a absolute")
        .passes();
    let line =
        "DATA=$PWD/data LINKED=${PWD%/*}/way/data PATH=$PWD/bin:$PATH cli-replay test t.yaml";
    harmlessly(&sandbox, line).passes();
}

#[test]
fn the_callers_job_and_folders_give_way_to_private_ones() {
    let script = "echo A=1 >> $GITHUB_ENV; [ -z \"$GIT_DIR\" ]; [ $XDG_CONFIG_HOME = ~/.config ]; \
                  [ -z \"$(ls -A ~ )\" ]; [ -e $PYENV_ROOT/version ]; [ $OTHER$BUCKET = keptplum ]";
    let sandbox = testing(script, "env: {BUCKET: plum}");
    sandbox
        .write("../home/.pyenv/version", "")
        .write("../home/env", "");
    let line =
        "GITHUB_ENV=~/env GIT_DIR=$PWD XDG_CONFIG_HOME=~/c OTHER=kept BUCKET=real cli-replay test";
    harmlessly(&sandbox, line).passes();
}

#[test]
fn a_variable_that_leads_into_the_real_home_still_fits_its_recording() {
    let sandbox = Sandbox::new();
    let config = sandbox.root.join("home/config").display().to_string();
    let sandbox = sandbox.env("CONFIG", &config);
    sandbox.tool("ship", ":");
    sandbox
        .record("-c ship --check", "ship $CONFIG ~/log")
        .ends(0, &["checked"]);
    assert!(!sandbox.read("s.yaml").contains(&config));
}

#[test]
fn git_works_in_the_copy_of_any_kind_of_checkout() {
    if !has(&["git"]) {
        return;
    }
    let script = "git diff-index --quiet HEAD; [ -z \"$(git status --porcelain)\" ]; \
                  [ $(git rev-parse --show-toplevel) = $PWD ]; cp t.yaml again; git add again; \
                  git commit -qm two; git tag v2; git gc -q; git clone -q . $TMPDIR/c; git fsck";
    let sandbox = testing(script, "");
    sandbox
        .sh(&format!(
            "{GIT}; git init -q; git add t.yaml; git commit -qm one; git worktree add -q ../side; \
             git init -q ../super; cd ../super; git -c protocol.file.allow=always submodule -q add ../work part"
        ))
        .passes();
    for checkout in ["work", "side", "super/part"] {
        let line = format!("{GIT}; cd ../{checkout}; cli-replay test t.yaml -j1 --repeat 2");
        harmlessly(&sandbox, &line).passes();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_large_ignored_folder_is_copied_only_where_a_test_writes() {
    if !has(&["git"]) || !has_barrier() {
        return;
    }
    let script = "[ -z \"$(git status --porcelain target)\" ]; [ $(cat target/a/f target/b/f) = 12 ]; \
                  [ $(cat target/c/f) = new ]; (cd target/a; echo x >> f); rm -r target/b/f; [ -L target/a/big ]; rm -r target";
    let sandbox = testing(script, "files: [{path: target/c/f, content: new}]");
    sandbox
        .write(".gitignore", "target/")
        .write("target/a/f", "1")
        .write("target/b/f", "2")
        .write("target/c/f", "3")
        .sh("git init -q; truncate -s 3G target/a/big")
        .passes();
    harmlessly(&sandbox, "cli-replay test -j1 --repeat 2").passes();
    harmlessly(&sandbox, "cli-replay exec t.yaml").ends(0, &["starts again"]);

    let original = sandbox.work.join("target/a/f").display().to_string();
    let hidden = original.replacen('/', "/''", 2);
    set_test(&sandbox, &format!("echo x > {hidden}"), "");
    harmlessly(&sandbox, "cli-replay test").fails(&["refused", &original]);
}

#[test]
fn run_files_set_the_start_and_stay_in_the_tests_own_places() {
    let files = "files: [{path: ~/.rc, content: '{{ .CLI_REPLAY_HOME }}', mode: '0600'}, {path: ~/b, folder: true}, \
                 {path: out, remove: true}, {path: new/deep/x, from: fixture}]";
    let script =
        "[ $(cat ~/.rc) = ~ ]; mkdir out; [ $(cat new/deep/x) = data ]; echo done > ~/b/log";
    let sandbox = testing(script, files);
    sandbox.write("out/stale", "x").write("fixture", "data");
    let expecting = |content: &str| {
        let expect = format!("expect: {{files: [{{path: ~/b/log, content: {content}}}]}}\n");
        sandbox.write("u.yaml", sandbox.read("t.yaml") + &expect);
        harmlessly(&sandbox, "cli-replay test -j1 u.yaml --repeat 2")
    };
    expecting("done").passes();
    expecting("other").fails(&["b/log"]);

    sandbox
        .write("../outside/f", "mine")
        .sh("ln -s ../outside way")
        .passes();
    for path in ["../outside/f", "way/f", "/etc/cli-replay-test"] {
        set_test(
            &sandbox,
            "",
            &format!("files: [{{path: {path}, content: x}}]"),
        );
        harmlessly(&sandbox, "cli-replay test t.yaml").fails(&["run.files", path]);
    }
    set_test(
        &sandbox,
        "",
        "files: [{path: ~/x, content: x}], allow: {home: true}",
    );
    sandbox
        .sh("cli-replay validate t.yaml")
        .fails(&["allow.home"]);
}

#[test]
fn an_allowed_path_is_the_real_one_whether_or_not_it_exists() {
    let script = "cat ~/.rc; echo 1 >> old/log; mkdir -p new; echo 2 > new/log; sed s/a/b/ file > x; mv x file; \
                  echo 3 > ~/notes/log; echo 4 > ../beside; touch lost";
    let run = "allow: {home: true, write: [old, new, file, ~/notes, ../beside]}";
    let sandbox = testing(script, run);
    sandbox
        .write("old/log", "0\n")
        .write("file", "a\n")
        .write("../home/.rc", "")
        .write("../home/notes/log", "");
    sandbox
        .sh("cli-replay test && cat old/log new/log file ~/notes/log ../beside && ! ls lost")
        .prints("0\n1\n2\nb\n3\n4\n");
}

#[test]
fn a_test_runs_in_place_only_when_told_to() {
    for (run, flags) in [("isolate: false", ""), ("", "--no-isolate")] {
        for command in ["test", "exec"] {
            let sandbox = testing("touch made ~/made", run);
            let line = format!("cli-replay {command} {flags} t.yaml >&2 && ls made ~/made");
            sandbox.sh(&line).passes();
        }
    }
    let sandbox = testing("touch made", "isolate: false");
    harmlessly(&sandbox, "cli-replay faults t.yaml").passes();
    set_test(&sandbox, "touch made", "");
    let outcome = harmlessly(&sandbox, "cli-replay test --unconfined --format json");
    assert_eq!(
        outcome.passes().json()["tests"][0]["confined"],
        Value::from(false)
    );
}

#[test]
fn only_the_copy_of_a_failed_test_is_kept_and_only_if_asked() {
    let sandbox = testing("echo clue > left; false", "");
    sandbox.may_warn("copy is kept");
    sandbox.write("u.yaml", test_of("test ! -e left && ship it", ""));
    harmlessly(&sandbox, "cli-replay test -j1").fails(&["1 passed"]);
    let outcome = sandbox.sh("cli-replay test -j1 --keep");
    let (_, rest) = outcome
        .fails(&["1 passed"])
        .stderr
        .split_once("is kept at ")
        .unwrap();
    let folder = rest.lines().next().unwrap();
    sandbox
        .sh(&format!("cli-replay test u.yaml && cli-replay clean u.yaml && cat {folder}/left && ls $TMPDIR | grep -c ."))
        .prints("clue\n1\n");
}

#[test]
fn a_temporary_folder_in_the_project_is_not_copied_into_itself() {
    let sandbox = testing("[ -z \"$(ls tmp)\" ]", "");
    fs::create_dir(sandbox.work.join("tmp")).unwrap();
    let line = "TMPDIR=$PWD/tmp cli-replay test -j3 --repeat 6 && ls tmp";
    sandbox.sh(line).prints("");
}

#[test]
fn a_check_starts_from_the_project_as_it_was_before_the_recording() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", ":").write("input", "x");
    let script = "set -e; mkdir out; rm input; ship a$RANDOM$RANDOM; ship b$RANDOM$RANDOM";
    sandbox
        .record("-c ship --check", script)
        .ends(0, &["checked"]);
}

#[test]
fn in_place_what_an_answer_replaces_is_kept_and_a_placeholder_does_not_stay() {
    let sandbox = Sandbox::with_steps(
        "- {match: {argv: [ship]}, respond: {files: [{path: notes, content: canned}, {path: old, remove: true}, \
         {path: same, content: x}, {path: fresh, content: x}, {path: key, content: 'token: REDACTED0001'}]}}",
    );
    sandbox.write("same", "x").write("key", "live");
    let kept = "cd ~/.local/state/cli-replay/replaced; find . -type f ! -name '*.jsonl' | sed 's|.*/work/||' | sort; grep -rh 'of work' .; rm -r *";
    for line in [
        "cli-replay exec s.yaml -- sh -c 'echo mine > fresh; ship; ship_key=$(cat key); [ \"$ship_key\" != live ]'",
        "(eval \"$(cli-replay run s.yaml)\"; echo mine > fresh; ship; cli-replay verify)",
    ] {
        sandbox
            .write("notes", "a day of work\n")
            .write("old/f", "x");
        sandbox.sh(&format!("rm -f fresh; {line}")).ends(
            0,
            &["replaced", "notes and 1 other file", "cli-replay/replaced"],
        );
        assert_eq!(sandbox.read("key"), "live");
        sandbox.sh(kept).prints("notes\nold/f\na day of work\n");
    }
}
