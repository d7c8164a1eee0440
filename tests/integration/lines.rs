//! The script's lines in failures, and coverage.

use std::collections::BTreeMap;

use serde_json::json;

use crate::sandbox::{Sandbox, has};

fn project(shell: &str, script: &str, words: &str) -> Sandbox {
    let step = |word| format!("- match: {{argv: [ship, {word}]}}\n");
    let steps = String::from_iter(words.split(' ').map(step));
    let sandbox = Sandbox::with_steps(&format!("{steps}run: {{command: [{shell}, main.sh]}}"));
    sandbox.write("main.sh", script);
    sandbox
}

/// For each script, the lines that can run, with a minus before those that did not.
fn coverage(sandbox: &Sandbox, command: &str) -> BTreeMap<String, Vec<i32>> {
    let line = format!("cli-replay {command} --coverage ../lcov.info");
    sandbox.sh(&line).passes();
    let mut scripts = BTreeMap::<String, Vec<i32>>::new();
    for record in sandbox.read("../lcov.info").split("SF:").skip(1) {
        let counts = record.lines().filter_map(|it| it.strip_prefix("DA:"));
        let signed = counts.map(|count| match count.split_once(',').unwrap() {
            (number, "0") => -number.parse::<i32>().unwrap(),
            (number, _) => number.parse().unwrap(),
        });
        scripts.insert(record.lines().next().unwrap().into(), signed.collect());
    }
    scripts
}

#[test]
fn a_wrong_call_names_its_line_and_its_callers_in_each_shell() {
    if !has(&["dash", "zsh"]) {
        return;
    }
    for shell in ["bash", "dash", "zsh"] {
        let script = ". ./lib.sh\nsend one\nsh ./child.sh\n";
        let sandbox = project(shell, script, "one two");
        sandbox
            .write("lib.sh", "send() {\n  ship \"$1\"\n}\n")
            .write("child.sh", ". ./lib.sh\n\nword=$(send other)\n");
        let outcome = sandbox.sh("cli-replay test --format json");
        let call = &outcome.ends(1, &[]).json()["tests"][0]["calls"][1];
        assert_eq!(call["at"], "lib.sh:2", "{shell}");
        assert_eq!(call["called_from"], json!(["child.sh:3", "main.sh:3"]));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_refused_write_names_its_line() {
    let sandbox = project("bash", "", "one");
    let decoy = sandbox.root.join("real/decoy");
    sandbox
        .write("main.sh", format!("ship one\n\n: > {}\n", decoy.display()))
        .sh("cli-replay test")
        .fails(&["main.sh:3"]);
}

#[test]
fn a_line_is_shown_without_its_values_or_its_secrets() {
    let script = "word=wal; word+=nut\nship $word --password hunter2hunter2\n";
    let outcome = project("bash", script, "one").sh("cli-replay test");
    outcome.fails(&["main.sh:2: ship $word --password"]);
    assert!(!outcome.stderr.contains("hunter2"), "{}", outcome.stderr);
}

#[test]
fn only_lines_that_can_run_count_in_each_shell() {
    let script = "\
cat <<END >/dev/null
echo not a command
END
text='one
two'
case $text in
  none)
    echo never
    ;;
  *)
    ship \\
      one
    ;;
esac
unused() {
  echo never
}
sh child.sh
";
    if !has(&["dash", "zsh"]) {
        return;
    }
    for shell in ["bash", "dash", "zsh"] {
        let sandbox = project(shell, script, "one");
        sandbox.write("child.sh", "# Nothing.\nexit\necho never\n");
        let lines = coverage(&sandbox, "test");
        assert_eq!(lines["main.sh"], [1, 4, 6, -8, 11, -16, 18], "{shell}");
        assert_eq!(lines["child.sh"], [2, -3]);
    }
}

#[test]
fn arrays_and_statuses_mean_what_they_meant() {
    let script = "\
set -eu
words=(
  one
)
false | true
[ \"${PIPESTATUS[0]}\" = 1 ] || exit 9
(exit 3) || status=$?
if [ $status = 3 ]; then
  ship \"${words[@]}\"
fi
";
    let lines = coverage(&project("bash", script, "one"), "test");
    assert_eq!(lines["main.sh"], [1, 2, 5, 6, 7, 8, 9]);
}

#[test]
fn faults_reach_the_error_paths_and_saved_branches_keep_them() {
    let script = "if ! ship one; then\n  ship undo\n  exit 4\nfi\n";
    let sandbox = project("bash", script, "one");
    assert_eq!(coverage(&sandbox, "test")["main.sh"], [1, -2, -3]);
    assert_eq!(coverage(&sandbox, "faults --save")["main.sh"], [1, 2, 3]);
    assert_eq!(coverage(&sandbox, "test")["main.sh"], [1, 2, 3]);
}

#[test]
fn the_terminal_and_the_page_show_what_was_not_reached() {
    let sandbox = project("bash", "ship one\nexit\necho '<b>'\necho\n", "one");
    sandbox
        .sh("cli-replay test --coverage c.info --report-file r.html")
        .ends(0, &["main.sh: 50% (2 of 4 lines); not reached: 3-4"]);
    assert!(sandbox.read("r.html").contains("&lt;b&gt;"));
}
