//! `run` in each real shell, from a folder whose name is hard to quote.

use crate::sandbox::{PROJECT, Sandbox, has};

const ENTER: &str = "eval \"$(cli-replay run s.yaml)\"";

fn sandbox() -> Sandbox {
    let mut sandbox = Sandbox::with_steps(
        "- {match: {argv: [ship]}, calls: {min: 1, max: 9}, respond: {stdout: \"fake\\n\"}}",
    );
    let awkward = sandbox.root.join("it's \"a\" $HOME `b` 100% é’ (c)");
    std::fs::rename(&sandbox.work, &awkward).unwrap();
    sandbox.work = awkward;
    sandbox.tool("ship", "echo REAL");
    sandbox
        .env("SHELL", "/bin/fish")
        .env("POWERSHELL_TELEMETRY_OPTOUT", "1")
        .env("POWERSHELL_UPDATECHECK", "Off")
}

fn posix_shells() -> impl Iterator<Item = &'static str> {
    ["bash", "dash", "zsh"]
        .into_iter()
        .filter(|shell| has(&[shell]))
}

#[test]
fn a_session_lasts_until_the_shell_exits() {
    for shell in posix_shells() {
        let sandbox = sandbox();
        let script = format!(
            "set -eu; enter() {{ {ENTER}; }}; enter; (exit 0); ship; cli-replay verify; enter; \
             ship; exit 3"
        );
        sandbox
            .shell(shell, &script)
            .ends(3, &["1/1"])
            .printed("fake\nfake\n");
        assert_eq!(sandbox.leftovers(), [""; 0], "{shell}");
    }
}

#[test]
fn an_eval_without_quotes_works_too() {
    for shell in posix_shells() {
        sandbox()
            .shell(shell, "trap ship EXIT; eval $(cli-replay run s.yaml); ship")
            .prints("fake\nfake\n");
    }
}

#[test]
fn an_earlier_exit_trap_runs_first_and_may_exit() {
    for shell in posix_shells() {
        let sandbox = sandbox();
        sandbox
            .shell(
                shell,
                &format!(
                    "set -e; trap 'echo \"it'\\''s $?\"\nship; false && :' EXIT; {ENTER}; exit 3"
                ),
            )
            .ends(3, &[])
            .printed("it's 3\nfake\n");
        sandbox
            .shell(
                shell,
                &format!("leave() {{ ship; exit 8; }}; trap leave EXIT; {ENTER}; true"),
            )
            .ends(8, &[])
            .printed("fake\n");
        assert_eq!(sandbox.leftovers(), [""; 0], "{shell}");
    }
}

#[test]
fn a_subshell_cleans_up_only_its_own_session() {
    for shell in posix_shells() {
        sandbox()
            .shell(
                shell,
                &format!("trap 'echo bye' EXIT; {ENTER}; ({ENTER}; ship; exit 0); ship"),
            )
            .prints("fake\nfake\nbye\n");
    }
}

#[test]
fn a_signal_or_a_failed_run_ends_the_script() {
    for shell in posix_shells() {
        let sandbox = sandbox();
        sandbox
            .shell(shell, &format!("{ENTER}; kill -TERM $$; ship"))
            .ends(143, &[])
            .printed("");
        for (arguments, cause) in [
            ("typo.yaml", "typo.yaml: cannot read the scenario"),
            ("--shell ksh93 s.yaml", "invalid value 'ksh93'"),
            ("--bogus s.yaml", "unexpected argument '--bogus'"),
            ("", "required arguments were not provided"),
        ] {
            sandbox
                .shell(
                    shell,
                    &format!("eval \"$(cli-replay run {arguments})\"; ship"),
                )
                .fails(&[cause]);
        }
        assert_eq!(sandbox.leftovers(), [""; 0], "{shell}");
    }
}

/// The bash on `PATH`, and bash 3 if `CLI_REPLAY_TEST_BASH3` names it or this is macOS.
fn bashes() -> Vec<String> {
    let mut bashes = vec!["bash".to_owned()];
    bashes.extend(std::env::var("CLI_REPLAY_TEST_BASH3"));
    if cfg!(target_os = "macos") {
        bashes.push("/bin/bash".into());
    }
    bashes
}

/// Bash 3 removes its sessions a moment after it has ended.
const AWAIT_CLEANUP: &str = "for _ in $(seq 400); do ls .cli-replay | grep -qE '^(session|debris|program)-' || break; sleep .05; done";

#[test]
fn a_script_that_bash_gives_up_on_does_not_pass() {
    for bash in bashes() {
        for (mistake, code) in [("echo $typo", 1), ("if then", 2), (". ./absent", 1)] {
            let sandbox = sandbox();
            sandbox.write("a.sh", format!("set -eu\n{ENTER}\nship\n{mistake}\nship\n"));
            sandbox
                .sh(&format!("{bash} a.sh; echo $?; {AWAIT_CLEANUP}"))
                .printed(format!("fake\n{code}\n"));
            assert_eq!(sandbox.leftovers(), [""; 0], "{bash}");
        }
    }
}

#[test]
fn a_session_inside_a_substitution_leaves_the_outer_trap_alone() {
    for bash in bashes() {
        let sandbox = sandbox();
        let inner = format!("echo \"got $({ENTER}; ship)\"");
        sandbox.write(
            "a.sh",
            format!("trap 'echo bye' EXIT; {ENTER}; {inner}; ship; wait"),
        );
        sandbox
            .sh(&format!("{bash} a.sh; {AWAIT_CLEANUP}"))
            .prints("got fake\nfake\nbye\n");
        assert_eq!(sandbox.leftovers(), [""; 0], "{bash}");
    }
}

#[test]
fn a_shell_enters_and_cleans_one_session_after_another() {
    for bash in bashes() {
        let sandbox = sandbox();
        let round = format!("{ENTER}; sleep .05; ship; cli-replay clean; hash -r");
        sandbox.write("a.sh", format!("for _ in 1 2 3; do {round}; done; {ENTER}"));
        sandbox
            .sh(&format!("{bash} a.sh; {AWAIT_CLEANUP}"))
            .prints("fake\n".repeat(3));
        assert_eq!(sandbox.leftovers(), [""; 0], "{bash}");
    }
}

/// A newer bash that claims to be bash 3 takes the same path through our code.
#[test]
fn without_an_exit_trap_a_session_still_ends_with_its_shell() {
    let sandbox = sandbox();
    let script = format!("BASH_VERSION=3.2.57; {ENTER}; trap -p EXIT; {ENTER}; sleep .1; ship");
    sandbox.write("a.sh", script);
    sandbox
        .sh(&format!("bash a.sh | cat; {AWAIT_CLEANUP}"))
        .prints("fake\n");
    assert_eq!(sandbox.leftovers(), [""; 0]);
}

#[test]
fn without_an_exit_trap_a_session_stays_for_a_job_of_its_shell() {
    let sandbox = sandbox();
    let job = "(read -r line <go; ship >done) &";
    sandbox.write("a.sh", format!("BASH_VERSION=3.2.57; {ENTER}; {job}"));
    let sweep = "sleep .1; cli-replay clean --ttl 1ns s.yaml";
    sandbox
        .sh(&format!(
            "mkfifo go done; bash a.sh; {sweep}; echo >go; cat done; {AWAIT_CLEANUP}"
        ))
        .prints("fake\n");
    assert_eq!(sandbox.leftovers(), [""; 0]);
}

#[test]
fn fish() {
    if has(&["fish"]) {
        let sandbox = sandbox();
        sandbox
            .shell(
                "fish",
                "cli-replay run s.yaml | source; ship; cli-replay verify; exit 3",
            )
            .ends(3, &["1/1"])
            .printed("fake\n");
        sandbox
            .shell("fish", "eval (cli-replay run s.yaml); ship")
            .prints("fake\n");
        sandbox
            .shell("fish", "cli-replay run typo.yaml | source; ship")
            .fails(&["typo.yaml: cannot read the scenario"]);
        sandbox
            .shell(
                "fish",
                "cli-replay run s.yaml | source; kill -TERM $fish_pid; sleep .2; ship",
            )
            .ends(143, &[])
            .printed("");
        assert_eq!(sandbox.leftovers(), [""; 0]);
    }
}

#[test]
fn powershell() {
    if has(&["pwsh"]) {
        let sandbox = sandbox();
        sandbox
            .shell(
                "pwsh",
                "cli-replay run s.yaml | Invoke-Expression; ship; cli-replay verify; \
                 cli-replay clean",
            )
            .ends(0, &["1/1"])
            .printed("fake\n");
        sandbox
            .shell("pwsh", "cli-replay run typo.yaml | Invoke-Expression; ship")
            .fails(&["typo.yaml: cannot read the scenario"]);
        assert_eq!(sandbox.leftovers(), [""; 0]);
    }
}

#[test]
fn bats_reports_a_failing_test_and_a_failing_verify() {
    if has(&["bats"]) {
        let tests = "@test good { ship; }\n@test wrong { ship; false; }\n@test uncalled { true; }";
        let sandbox = sandbox();
        sandbox.write(
            "t.bats",
            format!("setup() {{ {ENTER}; }}\nteardown() {{ cli-replay verify; }}\n{tests}\n"),
        );
        sandbox
            .sh("bats --tap t.bats | grep ok.[1-3]")
            .prints("ok 1 good\nnot ok 2 wrong\nnot ok 3 uncalled\n");
    }
}

#[test]
fn the_bats_recipe_passes() {
    if !has(&["bats"]) {
        return;
    }
    let sandbox = Sandbox::new().env("PROJECT", PROJECT);
    sandbox
        .tool("kubectl", "exit 99")
        .sh("cp -R \"$PROJECT/examples\" . && bats examples/test-runners/deploy.bats")
        .passes();
    sandbox.sh("find examples -name 'session-*'").prints("");
}
