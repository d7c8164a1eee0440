//! Checks a finished run, and writes its scenario.

use super::check::{Check, CheckEnd, Checked};
use super::finished::FinishedRun;
use super::outcome::{CheckFailure, NotSaved, Saved};
use crate::domain::recording::{Composition, needs_person};
use crate::domain::scenario::Expect;
use crate::domain::system::SUCCESS;
use crate::ports::Destination;

pub fn save(run: &FinishedRun, check: Option<&Check>) -> Result<Saved, NotSaved> {
    let needs_person = needs_person(&run.calls, run.recording.store())?;
    let mut is_interrupted = run.ended.interrupted_at.is_some();
    let (mut findings, mut warnings) = (run.unchecked_findings(), Vec::new());
    let mut result = None;
    if let Some(check) = check.filter(|check| check.applies_to(run)) {
        match obstacle(run, needs_person) {
            Some(reason) if run.options.settings.check == Some(true) => {
                result = Some(Err(CheckFailure::Impossible(reason.into())));
            }
            // Each obstacle has a warning of its own.
            Some(_) => {}
            None => {
                let end;
                Checked {
                    findings,
                    end,
                    warnings,
                } = check.run(run)?;
                match end {
                    CheckEnd::Done(done) => result = Some(done),
                    CheckEnd::Interrupted => is_interrupted = true,
                    CheckEnd::Barred(refusal) => {
                        warnings.push(format!(
                            "the recording is not checked, and its test fails: {refusal}"
                        ));
                    }
                }
            }
        }
    }

    let has_failed = has_wrong_exit(run) || matches!(result, Some(Err(_)));
    let destination = if is_interrupted {
        Destination::INTERRUPTED
    } else if has_failed && !run.services.source.is_blank() {
        Destination::Beside("failed")
    } else {
        Destination::Replace
    };
    let mut draft = run.recording.draft();
    let mut composition = run.compose(&findings, false, &mut *draft)?;
    let paths = composition
        .constant_paths
        .warning(&run.facts, run.services.files);
    composition
        .warnings
        .extend(paths.into_iter().chain(warnings));
    let had_terminal = run.calls.iter().any(|call| call.start.terminal.is_some());
    composition.missed_terminal = had_terminal && !run.options.settings.pty;
    if needs_person {
        note_need_of_person(&mut composition);
    }
    let published = draft.publish(&composition.scenario, destination)?;
    Ok(Saved {
        path: published.path,
        composition,
        fixtures: published.fixtures,
        other_programs: run.other_programs(),
        was_interrupted: is_interrupted || published.was_interrupted,
        check: result,
    })
}

/// Why the command cannot run again.
fn obstacle(run: &FinishedRun, needs_person: bool) -> Option<&'static str> {
    if needs_person {
        Some("a call used this terminal, and nobody would answer it in the replay")
    } else if run.ended.streams.stdin.is_cut {
        Some("the command read more than the limit of 64 MiB from stdin")
    } else {
        None
    }
}

fn has_wrong_exit(run: &FinishedRun) -> bool {
    let exit = run.ended.exit.code();
    match run.options.required_exit {
        Some(required) => exit != required,
        None => exit != SUCCESS && run.options.earlier_exit != Some(exit),
    }
}

fn note_need_of_person(composition: &mut Composition) {
    let scenario = &mut composition.scenario;
    if scenario.run.is_none() {
        return;
    }
    // An `expect` cannot stand without its `run`.
    let mut outcome = "so that test will fail";
    if scenario
        .expect
        .as_ref()
        .is_none_or(|expect| *expect == Expect::default())
    {
        (scenario.run, scenario.expect) = (None, None);
        outcome = "so the scenario has no `run`";
    }
    composition.warnings.push(format!(
        "a call needs this terminal, and `cli-replay test` gives a script none, {outcome}"
    ));
}
