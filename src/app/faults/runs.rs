//! The runs of one test: as it is, and with one call failing.

use std::collections::BTreeSet;

use crate::app::replay::{Lines, ReplayOptions, ReplayRefused, Replayed, replay_parsed};
use crate::app::services::Services;
use crate::domain::faults::{
    Answers, Fault, FaultTarget, Rewritten, SAVED_PREFIX, targets, without_real_tools,
};
use crate::domain::replay::{Outcome, Verdict};
use crate::domain::scenario::{Branch, ParsedScenario, Scenario, commands};
use crate::domain::text::Bytes;

/// There are targets only if the verdict is a pass.
pub fn survey(
    services: &Services,
    options: &ReplayOptions,
) -> Result<(Verdict, Vec<FaultTarget>), ReplayRefused> {
    let parsed = services.source.read();
    let scenario = &parsed.scenario;
    let forks = written_branches(scenario).filter_map(|branch| scenario.fork_of(branch));
    let covered = BTreeSet::from_iter(forks);
    let mut options = options.clone();
    if options.lines == Lines::OfFailures {
        options.lines = Lines::OfCalls;
    }
    let (test, _) = harmless(services, &options, &parsed, None);
    let verdict = run_once(services, &options, test)?.verdict;
    let mut found = Vec::new();
    if verdict.passed() {
        found = targets(&verdict, &scenario.steps, &covered);
    }
    Ok((verdict, found))
}

/// The verdict has the calls and the output of the run, and fails only if the run shows nothing.
pub fn inject(
    services: &Services,
    options: &ReplayOptions,
    target: &FaultTarget,
) -> Result<(Verdict, Option<Fault>), ReplayRefused> {
    let (test, rewritten) = with_failure(services, options, &services.source.read(), target);
    let Replayed {
        verdict: run,
        outputs,
        was_interrupted,
        met_barrier,
        ..
    } = run_once(services, options, test)?;
    let is_sound = !was_interrupted && (run.error.is_none() || met_barrier);
    let fault = Fault::of(target, &run, &rewritten, &outputs).filter(|_| is_sound);
    let mut verdict = Verdict {
        calls: run.calls,
        printed: run.printed,
        sealed: run.sealed,
        confined: run.confined,
        coverage: run.coverage,
        allow_unexpected: true,
        ..Verdict::new(&run.file)
    };
    if fault.is_none() {
        verdict.error = run.error.or(Some(
            "the script did not make this call again, so it could not be failed".into(),
        ));
    }
    for call in &mut verdict.calls {
        call.failure = None;
        if let Some(step) = rewritten.step_of(&call.record.outcome) {
            let exit = call.exit;
            call.record.outcome = Outcome::Matched {
                step: step as u32,
                exit,
                awaits_input: false,
            };
        }
    }
    Ok((verdict, fault))
}

pub(super) fn run_once(
    services: &Services,
    options: &ReplayOptions,
    parsed: ParsedScenario,
) -> Result<Replayed, ReplayRefused> {
    let mut replayed = replay_parsed(services, options, parsed)?;
    if replayed.was_interrupted {
        replayed.verdict.error = Some("the run was interrupted".into());
    }
    Ok(replayed)
}

/// A saved branch only repeats the answers that `faults` gave.
fn written_branches(scenario: &Scenario) -> impl Iterator<Item = &Branch> {
    let branches = scenario.branches.iter();
    branches.filter(|branch| !branch.name.starts_with(SAVED_PREFIX))
}

pub(super) fn with_failure(
    services: &Services,
    options: &ReplayOptions,
    parsed: &ParsedScenario,
    target: &FaultTarget,
) -> (ParsedScenario, Rewritten) {
    let (mut test, own_stubs) = harmless(services, options, parsed, None);
    let spare = written_branches(&parsed.scenario).flat_map(|it| it.steps.clone());
    let answers = Answers {
        spare: spare.collect(),
        own_stubs,
        commands: &commands_of(services, options, &test.scenario),
    };
    let rewritten = Rewritten::inject(&mut test.scenario, target.spot, target.kind, answers);
    test.scenario.expect = None;
    (test, rewritten)
}

/// Gives a test with nothing left to run for real, and the number of its own stubs.
pub(super) fn harmless(
    services: &Services,
    options: &ReplayOptions,
    parsed: &ParsedScenario,
    branch: Option<&Branch>,
) -> (ParsedScenario, usize) {
    let mut test = ParsedScenario {
        scenario: parsed.scenario.for_test(branch),
        problems: parsed.problems.clone(),
    };
    let intercepted = |scenario: &Scenario| commands_of(services, options, scenario);
    let own_stubs = without_real_tools(&mut test.scenario, &intercepted);
    (test, own_stubs)
}

fn command_line(options: &ReplayOptions, scenario: &Scenario) -> Vec<Bytes> {
    match (&options.run.command, &scenario.run) {
        (Some(argv), _) => argv.iter().map(Bytes::from_os).collect(),
        (None, Some(run)) => run.command.clone(),
        (None, None) => Vec::new(),
    }
}

fn commands_of(services: &Services, options: &ReplayOptions, scenario: &Scenario) -> Vec<String> {
    let named = Vec::from_iter(
        commands::named_in(scenario)
            .into_iter()
            .map(|(name, _)| name),
    );
    let started = command_line(options, scenario)
        .first()
        .map(|program| services.programs.bare_name(program.path().as_os_str()));
    services.intercepted(
        &named,
        &scenario.meta,
        started.as_deref(),
        &options.run.start.allowlist(&scenario.meta),
    )
}
