//! Runs a scenario as the test that its `run` and `expect` describe.

use crate::domain::validation::check_branches;
use std::ffi::OsString;

use super::replay::{ReplayOptions, ReplayRefused, Replayed, replay_valid};
use super::services::Services;
use super::stage::{Isolation, Stage};
use super::start::{StartOptions, admit};
use crate::domain::scenario::{Expect, ParsedScenario, SealMode};
use crate::domain::system::StopRules;
use crate::ports::ScriptOutput;

/// Which of a scenario's tests is meant.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Variant {
    #[default]
    Main,
    Branch(String),
}

#[derive(Clone, Default)]
pub struct TestOptions {
    pub variant: Variant,
    pub start: StartOptions,
    /// It applies where neither `start` nor `meta.seal` says anything.
    pub default_seal: Option<SealMode>,
    /// The output is kept in any case. This passes it on as well.
    pub shows_output: bool,
    /// This runs instead of `run`, in our own folder. Of `expect`, only the exit code then counts.
    pub command: Option<Vec<OsString>>,
    pub isolation: Isolation,
    /// These outrank `run.timeout` and `expect.exit`.
    pub stop: StopRules,
    pub expect_exit: Option<i32>,
    pub allow_unexpected: bool,
}

pub fn run_test(services: &Services, options: &TestOptions) -> Result<Replayed, ReplayRefused> {
    let mut parsed = services.source.read();
    let whole = &parsed.scenario;
    // The faults of the file as a whole are found in it, and not in one of its branches.
    check_branches(whole, &mut parsed.findings);
    let branch = match &options.variant {
        Variant::Branch(name) if parsed.findings.errors.is_empty() => {
            let found = whole.branches.iter().find(|branch| branch.name == *name);
            Some(
                found
                    .ok_or_else(|| ReplayRefused::NoBranch(services.file.clone(), name.clone()))?,
            )
        }
        _ => None,
    };
    parsed.scenario = whole.for_test(branch);
    run_parsed(services, options, parsed)
}

/// Like [`run_test`], for a scenario that has been read and has no branches.
pub fn run_parsed(
    services: &Services,
    options: &TestOptions,
    parsed: ParsedScenario,
) -> Result<Replayed, ReplayRefused> {
    let run = parsed.scenario.run.clone();
    let mut expect = parsed.scenario.expect.clone().unwrap_or_default();
    let scenario = admit(services, &options.start, parsed)?;
    let meta = scenario.meta();
    let stage = match (&options.command, &run) {
        (Some(argv), _) => {
            expect = Expect {
                exit: expect.exit,
                ..Expect::default()
            };
            Stage::of_command(services, argv, &options.start, options.isolation)?
        }
        (None, Some(run)) => Stage::of_run(services, run, meta, &options.start, options.isolation)?,
        (None, None) => return Err(ReplayRefused::NoCommand(services.file.clone())),
    };

    let mut replay = ReplayOptions {
        argv: stage.argv.clone(),
        start: stage.start.clone(),
        launch: stage.launch.clone(),
        expect_exit: Some(options.expect_exit.unwrap_or(expect.exit.here())),
        expect: Some(expect),
        allow_unexpected: options.allow_unexpected,
    };
    replay.start.seal = options.start.seal.or(meta.seal).or(options.default_seal);
    replay.launch.stop = StopRules {
        timeout: options.stop.timeout.or(stage.launch.stop.timeout),
        ..options.stop
    };
    replay.launch.output = if options.shows_output {
        ScriptOutput::Shown
    } else {
        ScriptOutput::Hidden
    };
    stage.enter(services, |services| {
        replay_valid(services, &replay, scenario)
    })
}
