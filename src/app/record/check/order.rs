//! Finds the order that the script enforces, by holding its calls back.

use std::time::Duration;

use super::trials::{Abandoned, Trials};
use crate::app::replay::{Replayed, Trace};
use crate::domain::recording::{Findings, Hold, HoldPolicy, Ordering, Release};
use crate::domain::replay::{Outcome, Verdict};

/// Each release waits for the script to come to rest, and the orders are compared pair by pair.
const MOST_HELD_CALLS: usize = 2000;
const LEAST_PATIENCE: Duration = Duration::from_secs(1);

/// Gives the traces of the schedules, if the script has more than one.
pub fn find(trials: &Trials, findings: &mut Findings) -> Result<Vec<Trace>, Abandoned> {
    let run = trials.run;
    if !run.services.runner.can_hold() || !(2..=MOST_HELD_CALLS).contains(&run.calls.len()) {
        return Ok(Vec::new());
    }
    let mut parsed = trials.edition(findings)?.parsed;
    if let Some(expect) = &mut parsed.scenario.expect {
        expect.any_order = false;
    }
    let (mut schedules, mut traces) = (Vec::new(), Vec::new());
    let mut has_lines_in_any_order = false;
    for policy in HoldPolicy::ALL {
        let patience = LEAST_PATIENCE.max(2 * trials.usual_time());
        let Replayed {
            mut verdict, trace, ..
        } = trials.trace(parsed.clone(), Some(Hold { policy, patience }))?;
        has_lines_in_any_order |= has_wrong_stream(&verdict);
        verdict.wrong_results.clear();
        // A script that cannot bear to wait keeps the order that the recording shows.
        let Some(trace) =
            trace.filter(|it| verdict.passed() && it.held.len() == verdict.calls.len())
        else {
            return Ok(Vec::new());
        };
        let schedule = schedule_of(&verdict, &trace);
        let is_only_one = schedule
            .iter()
            .enumerate()
            .all(|(turn, release)| release.arrived == turn);
        schedules.push(schedule);
        if is_only_one {
            break;
        }
        traces.push(trace);
    }
    let steps = &parsed.scenario.steps;
    let first_twin = |own: usize| {
        (0..own)
            .find(|&other| steps[other].expectation == steps[own].expectation)
            .unwrap_or(own)
    };
    findings.ordering = Some(Ordering::of(
        &schedules,
        &Vec::from_iter((0..steps.len()).map(first_twin)),
    ));
    findings.has_lines_in_any_order = Some(has_lines_in_any_order);
    Ok(traces)
}

pub fn has_wrong_stream(verdict: &Verdict) -> bool {
    let mut subjects = verdict.wrong_results.iter().map(|wrong| &*wrong.subject);
    subjects.any(|subject| matches!(subject, "stdout" | "stderr"))
}

/// Each call is journalled before the next is released.
fn schedule_of(verdict: &Verdict, trace: &Trace) -> Vec<Release> {
    let mut schedule = Vec::new();
    for (call, held) in verdict.calls.iter().zip(&trace.held) {
        if let Outcome::Matched { step, .. } = call.record.outcome {
            schedule.push(Release {
                call: step as usize,
                arrived: held.arrived,
            });
        }
    }
    schedule
}
