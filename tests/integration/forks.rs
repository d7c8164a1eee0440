//! A recorded group keeps its order where a script forks into a pipeline or a job, and joins again.

#![cfg(target_os = "linux")]

use crate::sandbox::Sandbox;

fn beside_a_job(lines: &str) -> String {
    format!("ship forward & job=$!; sleep 0.2\n{lines}\nkill $job; wait; exit 0")
}

#[test]
fn every_member_of_a_pipeline_and_every_job_keeps_its_place() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", "case $1 in forward) exec sleep 20;; esac");
    let right = "ship backup\nship dump | ship load\nship check\nship wipe & wait $!";
    sandbox.round_trip("-c ship", &beside_a_job(right), "");
    for wrong in [
        "ship load </dev/null\nship backup\nship dump\nship check\nship wipe",
        "ship dump\nship backup\nship load </dev/null\nship check\nship wipe",
        "ship backup\nship dump\nship check\nship load </dev/null\nship wipe",
        "ship backup\nship load </dev/null\nship check\nship dump\nship wipe",
        "ship wipe\nship backup\nship dump | ship load\nship check",
    ] {
        sandbox
            .replay(&beside_a_job(wrong))
            .fails(&["an earlier step must come first"]);
    }
}
