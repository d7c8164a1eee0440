//! Runs a test once as it is, and then once for each of its calls, with that call failing.

use std::path::PathBuf;

use bstr::ByteSlice;

use super::replay::ReplayRefused;
use super::run_test::{TestOptions, run_parsed};
use super::services::Services;
use super::stage::Isolation;
use crate::domain::faults::{Fault, Rewritten, Suspect, Target, targets, without_real_tools};
use crate::domain::files::FileKind;
use crate::domain::redaction::Redactor;
use crate::domain::replay::{Outcome, Verdict};
use crate::domain::scenario::{ParsedScenario, Scenario, Step, commands};
use crate::domain::text::Bytes;

const LARGEST_SCRIPT: u64 = 1 << 20;

/// There are targets only if the verdict is a pass.
pub fn survey(
    services: &Services,
    options: &TestOptions,
) -> Result<(Verdict, Vec<Target>), ReplayRefused> {
    let (parsed, _) = harmless(services, options);
    let steps = parsed.scenario.steps.clone();
    let verdict = run_in_copy(services, options, parsed)?;
    let targets = if verdict.passed() {
        targets(&verdict, &steps)
    } else {
        Vec::new()
    };
    Ok((verdict, targets))
}

/// The verdict has the calls and the output of the run, and fails only if the run shows nothing.
pub fn inject(
    services: &Services,
    options: &TestOptions,
    target: &Target,
) -> Result<(Verdict, Option<Fault>), ReplayRefused> {
    let (mut parsed, spare) = harmless(services, options);
    let scenario = &mut parsed.scenario;
    let suspect = suspect(services, options, scenario, target);
    let commands = commands_of(services, options, scenario);
    let rewritten = Rewritten::inject(scenario, target.spot, spare, &commands);
    scenario.expect = None;
    let run = run_in_copy(services, options, parsed)?;

    let fault = Fault::of(target, &run, &rewritten).filter(|_| run.fault.is_none());
    let mut verdict = Verdict {
        calls: run.calls,
        printed: run.printed,
        sealed: run.sealed,
        ..Verdict::new(&run.file)
    };
    if fault.is_none() {
        verdict.fault = run.fault.or(Some(
            "the script did not make this call again, so it could not be failed".into(),
        ));
    }
    verdict.allow_unexpected = true;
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
    Ok((verdict, fault.map(|fault| Fault { suspect, ..fault })))
}

/// A script that goes on after a failure may damage its folder, and the runs are side by side.
fn run_in_copy(
    services: &Services,
    options: &TestOptions,
    parsed: ParsedScenario,
) -> Result<Verdict, ReplayRefused> {
    let options = TestOptions {
        isolation: Isolation::Project,
        ..options.clone()
    };
    let mut replayed = run_parsed(services, &options, parsed)?;
    if replayed.was_interrupted && replayed.verdict.child.is_none() {
        replayed.verdict.fault = Some("the run was interrupted".into());
    }
    Ok(replayed.verdict)
}

/// Gives the main test with nothing left to run for real, and the steps of the branches.
fn harmless(services: &Services, options: &TestOptions) -> (ParsedScenario, Vec<Step>) {
    let mut parsed = services.source.read();
    let branches = parsed.scenario.branches.iter();
    let spare = branches.flat_map(|branch| branch.steps.clone()).collect();
    parsed.scenario = parsed.scenario.for_test(None);
    without_real_tools(&mut parsed.scenario, &|scenario| {
        commands_of(services, options, scenario)
    });
    (parsed, spare)
}

fn command_line(options: &TestOptions, scenario: &Scenario) -> Vec<Bytes> {
    match (&options.command, &scenario.run) {
        (Some(argv), _) => argv.iter().map(Bytes::from_os).collect(),
        (None, Some(run)) => run.command.clone(),
        (None, None) => Vec::new(),
    }
}

fn commands_of(services: &Services, options: &TestOptions, scenario: &Scenario) -> Vec<String> {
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
        &options.start.allowlist(&scenario.meta),
    )
}

/// The script is the first word of the command that names a file which has the call.
fn suspect(
    services: &Services,
    options: &TestOptions,
    scenario: &Scenario,
    target: &Target,
) -> Option<Suspect> {
    let folder: PathBuf = match (&options.command, &scenario.run) {
        (None, Some(run)) => services
            .scenario_folder
            .join(run.cwd.clone().unwrap_or_default().path()),
        _ => services.places.workdir.first()?.path().into(),
    };
    let redactor = Redactor::for_replay(&scenario.meta.redact_env, services.environment);
    command_line(options, scenario).iter().find_map(|word| {
        let path = folder.join(word.path());
        services.files.state(&path).filter(|state| {
            state.kind != FileKind::Folder
                && state.kind != FileKind::Special
                && state.length <= LARGEST_SCRIPT
        })?;
        let script = services.files.read(&path).ok()?;
        let name = word.to_str_lossy();
        let found = Suspect::find(
            name.trim_start_matches("./"),
            script.to_str().ok()?,
            &target.argv,
        )?;
        Some(Suspect {
            text: redactor.mask_text(&found.text),
            ..found
        })
    })
}
