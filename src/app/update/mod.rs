//! Runs a scenario's script, and changes the scenario where it no longer fits.

mod check;
mod context;
mod ending;
mod follow;
mod left_files;
mod options;
mod trial;
mod write;

pub use check::check_tests;
pub use options::{UpdateError, UpdateOptions};

use super::record_again::settings_over;
use super::record_options::RecordOptions;
use super::services::Services;
use super::stage::{Isolation, Stage};
use super::start::admit;
use super::validate::require_valid_branches;
use crate::domain::scenario::{Meta, ParsedScenario};
use crate::domain::update::{Guide, Placing, RealCalls};
use crate::ports::{ScenarioEditor, ScriptOutput};
use context::Update;
use trial::Trial;

/// After this many runs, each call stays with the step that answered it.
const MOST_RUNS: usize = 6;

/// Gives a unified diff, which is empty if the scenario is up to date.
pub fn update(
    services: &Services,
    editor: &dyn ScenarioEditor,
    options: &UpdateOptions,
) -> Result<String, UpdateError> {
    let parsed = services.source.read();
    require_valid_branches(parsed.clone(), services.fixtures, services.renderers)?;
    let test = ParsedScenario {
        scenario: parsed.scenario.for_test(None),
        findings: parsed.findings.clone(),
    };
    let asked = RecordOptions {
        redact: options.redact.clone(),
        ..RecordOptions::default()
    };
    let update = Update {
        services,
        editor,
        options,
        parsed: &parsed,
        valid: admit(services, &options.start, test)?,
        settings: settings_over(&parsed, &services.file, &asked, "")?,
    };
    // A bad rule is refused before anything runs for real.
    let rules = update
        .settings
        .rules(Meta::default(), services.environment)?;

    let mut guide = Guide {
        is_recorded: parsed.scenario.meta.recorded.is_some(),
        real_calls: options.real_calls,
        stub_prefixes: rules.stubs.into_iter().map(|prefix| prefix.0).collect(),
        ..Guide::default()
    };
    let mut runs = 0;
    loop {
        runs += 1;
        let stage = update.stage()?;
        let may_run_again = options.real_calls == RealCalls::None && runs < MOST_RUNS;
        match stage.enter(services, |there| {
            update.attempt(there, &stage, &guide, may_run_again)
        })? {
            Attempt::Done(diff) => return Ok(diff),
            Attempt::Again(better) => guide = better,
        }
    }
}

enum Attempt {
    Done(String),
    /// A call got the answer of a step that a later call has shown to be its own.
    Again(Guide),
}

impl Update<'_> {
    fn stage(&self) -> Result<Stage, UpdateError> {
        let (services, start) = (self.services, &self.options.start);
        let mut stage = match (&self.options.command, &self.parsed.scenario.run) {
            (Some(argv), _) => Stage::of_command(services, argv, start, Isolation::AsWritten)?,
            (None, Some(run)) => Stage::of_run(
                services,
                run,
                self.valid.meta(),
                start,
                Isolation::AsWritten,
            )?,
            (None, None) => return Err(UpdateError::NoCommand),
        };
        // A test's timeout is made for replays, and could end a real tool halfway through its work.
        let own = stage
            .launch
            .stop
            .timeout
            .filter(|_| self.options.real_calls == RealCalls::None);
        stage.launch.stop.timeout = self.options.timeout.or(own);
        stage.launch.output = ScriptOutput::Hidden;
        Ok(stage)
    }

    fn attempt(
        &self,
        there: &Services,
        stage: &Stage,
        guide: &Guide,
        may_run_again: bool,
    ) -> Result<Attempt, UpdateError> {
        let trial = Trial {
            services: there,
            scenario: &self.valid,
            argv: &stage.argv,
            start: stage.start.clone(),
            launch: stage.launch.clone(),
            watch: self.settings.watch(),
        };
        let tried = trial.run(guide.clone())?;
        if tried.ended.interrupted_at.is_some() {
            return Err(UpdateError::Interrupted(tried.ended.exit.code()));
        }
        let old = &self.parsed.scenario;
        let mut placing = Placing::of(
            old,
            &tried.calls,
            &tried.sightings,
            guide.real_calls != RealCalls::None,
        );
        if guide.real_calls == RealCalls::None
            && let Some(hints) = placing.hints()
        {
            if may_run_again && hints != guide.hints {
                return Ok(Attempt::Again(Guide {
                    hints,
                    ..guide.clone()
                }));
            }
            placing = Placing::of(old, &tried.calls, &tried.sightings, true);
        }
        for warning in &tried.warnings {
            there.console.note(&format!("warning: {warning}"));
        }
        if tried.has_silenced_calls() {
            there.console.note("warning: passthrough calls got an empty success, so expect stays as it is; --record new would run them");
        }
        self.require_clean_end(there, &tried, &placing)?;

        Ok(Attempt::Done(self.follow(there, &tried, &placing)?))
    }
}
