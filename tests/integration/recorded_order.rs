//! A recording keeps the order that its script enforced, and no other.
#![cfg(target_os = "linux")]

use crate::sandbox::{Sandbox, has};

const SHIP: &str = "case $1 in forward) exec sleep 20;; load) cat >/dev/null;; esac; echo ok";

fn beside_a_background_call(first: &str, second: &str) -> String {
    format!("ship forward & job=$!\nsleep 0.2\nship login\n{first}\n{second}\nkill $job; wait\n")
}

fn run_with(sandbox: &Sandbox, command: &str, script: &str) -> crate::sandbox::Outcome {
    sandbox.write("script.sh", script);
    sandbox.sh(&format!("cli-replay {command} script.sh"))
}

#[test]
fn a_background_call_does_not_free_the_order_of_the_others() {
    for shell in ["bash", "dash"].into_iter().filter(|shell| has(&[shell])) {
        for backup in [
            "id=$(ship backup | tr -d k)",
            "ship load <<END\nbackup\nEND",
            "echo backup | ship load",
            "ship backup | ship load",
            "(cd .; timeout 9 ship backup; true)",
        ] {
            let sandbox = Sandbox::new();
            sandbox.tool("ship", SHIP);
            let right = beside_a_background_call(backup, "ship destroy");
            let wrong = beside_a_background_call("ship destroy", backup);
            let record = format!("record -o s.yaml -c ship -- {shell}");
            let replay = format!("exec s.yaml -- {shell}");
            run_with(&sandbox, &record, &right).passes();
            run_with(sandbox.disarm(), &replay, &right).passes();
            run_with(&sandbox, &replay, &wrong).fails(&["destroy"]);
        }
    }
}

#[test]
fn a_background_job_keeps_its_own_order() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", "[ $1 != slow ] || sleep 0.5");
    sandbox.round_trip("-c ship", "(ship one; ship two) & ship slow; wait", "");
    sandbox
        .replay("(ship two; ship one) & ship slow; wait")
        .fails(&["two"]);
}

#[test]
fn jobs_that_ran_side_by_side_may_come_in_either_order() {
    for script in [
        "(sleep $EARLY; ship one) | cat | (sleep $LATE; ship two </dev/null)",
        "(sleep $LATE; ship two) & sleep $EARLY; ship one; wait",
    ] {
        let sandbox = Sandbox::new().env("EARLY", "0").env("LATE", "0.5");
        sandbox.tool("ship", "true");
        sandbox.record("-c ship", script).passes();
        let sandbox = sandbox.moved().env("EARLY", "0.3").env("LATE", "0");
        sandbox.replay(script).passes();
    }
}
