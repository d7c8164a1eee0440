//! Runs a scenario's script, and changes the scenario where it no longer fits.

mod check;
mod ending;
mod follow;
mod options;
mod scrub;

pub use options::{Pass, UpdateError, UpdateOptions};

use self::check::check_tests;
use self::follow::Followed;
use self::options::Update;
use super::audit::has_placeholders;
use super::record::again::settings_over;
use super::record::probe::Probe;
use super::run::{Purpose, RunOptions, RunPlan, with_plan};
use super::services::{Services, Silent};
use super::session::start::admit;
use super::session::validate::require_valid_branches;
use crate::domain::recording::Samples;
use crate::domain::scenario::{EnvSetting, Meta, ParsedScenario, holds_secret};
use crate::domain::system::StopRules;
use crate::domain::update::{Placing, RealCalls, UpdatePlan};
use crate::domain::workflow::secret_id;
use crate::ports::{ScenarioEditor, ScriptOutput};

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
    let scrubbed = scrub::scrub_stored(services, editor, options, &parsed)?;
    let has_command = parsed.scenario.run.is_some() || options.command.is_some();
    if scrubbed.is_empty() {
        let diff = follow_script(services, editor, options, &parsed, false)?;
        return Ok(diff + &follow_left_files(services, editor, options));
    } else if !options.writes || !has_command {
        return Ok(scrubbed);
    }
    // A step that had a secret of the script's own now needs a pattern.
    let followed = follow_script(services, editor, options, &services.source.read(), true);
    let diff = followed.inspect_err(|_| services.console.note(scrubbed.trim_end()))?;
    Ok(scrubbed + &diff)
}

/// Real tools leave files that a replay does not, so the list comes from a replay of their answers.
///
/// The scenario has been written by now, and the check that follows tells of any failure.
fn follow_left_files(
    services: &Services,
    editor: &dyn ScenarioEditor,
    options: &UpdateOptions,
) -> String {
    if options.real_calls == RealCalls::None || !options.writes || options.command.is_some() {
        return String::new();
    }
    let parsed = services.source.read();
    if !parsed
        .scenario
        .expect
        .as_ref()
        .is_some_and(|it| it.only_files)
    {
        return String::new();
    }
    follow_again(services, editor, options, Pass::LeftFiles)
}

/// Tries the updated tests. Gives the diff of any further change, and a warning for each that still fails.
pub fn check_and_amend(
    services: &Services,
    editor: &dyn ScenarioEditor,
    options: &UpdateOptions,
) -> (String, Vec<String>) {
    let checked = check_tests(services, options);
    if !checked.has_main_failed {
        return (String::new(), checked.warnings);
    }
    let diff = follow_again(services, editor, options, Pass::RandomValues);
    if diff.is_empty() {
        return (diff, checked.warnings);
    }
    (diff, check_tests(services, options).warnings)
}

/// Follows the scenario as it has been written, with no real tool.
fn follow_again(
    services: &Services,
    editor: &dyn ScenarioEditor,
    options: &UpdateOptions,
    pass: Pass,
) -> String {
    let parsed = services.source.read();
    let options = UpdateOptions {
        real_calls: RealCalls::None,
        pass,
        ..options.clone()
    };
    let services = Services {
        console: &Silent,
        ..services.clone()
    };
    follow_script(&services, editor, &options, &parsed, false).unwrap_or_default()
}

fn follow_script(
    services: &Services,
    editor: &dyn ScenarioEditor,
    options: &UpdateOptions,
    parsed: &ParsedScenario,
    was_scrubbed: bool,
) -> Result<String, UpdateError> {
    let mut test = ParsedScenario {
        scenario: parsed.scenario.for_test(None),
        problems: parsed.problems.clone(),
    };
    let has_real_tools = options.real_calls != RealCalls::None;
    // Real tools need the machine's own secrets.
    for setting in test
        .scenario
        .meta
        .env
        .values_mut()
        .filter(|_| has_real_tools)
    {
        if let EnvSetting::Value(value) = setting
            && holds_secret(value)
        {
            *setting = EnvSetting::Default(value.clone());
        }
    }
    let mut settings = settings_over(parsed, &services.file, &options.redaction, "")?;
    for expression in settings.earlier_run.with.keys().filter(|_| has_real_tools) {
        let value = secret_id(expression).and_then(|name| services.environment.var(&name));
        settings
            .with
            .extend(value.map(|value| (expression.clone(), value)));
    }
    let update = Update {
        services,
        editor,
        options,
        parsed,
        was_scrubbed,
        valid: admit(services, &options.start, test)?,
        settings,
    };
    // A bad rule is refused before anything runs for real.
    let rules = update
        .settings
        .rules(Meta::default(), services.environment)?;

    let mut update_plan = UpdatePlan {
        is_recorded: parsed.scenario.meta.recorded.is_some(),
        real_calls: options.real_calls,
        has_placeholders: options.real_calls == RealCalls::New
            && has_placeholders(services, parsed),
        stub_prefixes: rules.stubs.into_iter().map(|prefix| prefix.0).collect(),
        ..UpdatePlan::default()
    };
    let (run_options, run) = (update.run_options(), parsed.scenario.run.as_ref());
    let (mut runs, mut earlier) = (0, None);
    loop {
        runs += 1;
        let may_run_again =
            options.real_calls == RealCalls::None && runs < MOST_RUNS && earlier.is_none();
        let attempt = |there: &Services, plan: &RunPlan| {
            update.attempt(there, plan, &update_plan, may_run_again, earlier.as_ref())
        };
        match with_plan(services, &run_options, update.valid.meta(), run, attempt)? {
            Attempt::Done(Followed::Diff(diff)) => return Ok(diff),
            Attempt::Done(Followed::Unsure(samples)) => earlier = Some(samples),
            Attempt::Again(better) => update_plan = better,
        }
    }
}

enum Attempt {
    Done(Followed),
    /// A call got the answer of a step that a later call has shown to be its own.
    Again(UpdatePlan),
}

impl Update<'_> {
    fn run_options(&self) -> RunOptions {
        let options = self.options;
        RunOptions {
            purpose: match options.real_calls {
                RealCalls::None => Purpose::UntriedPaths,
                _ => Purpose::RealTools,
            },
            command: options.command.clone(),
            start: options.start.clone(),
            stop: StopRules {
                fail_fast: false,
                timeout: options.timeout,
            },
            isolation: options.isolation,
            output: ScriptOutput::Hidden,
            ..RunOptions::default()
        }
    }

    fn attempt(
        &self,
        there: &Services,
        plan: &RunPlan,
        update_plan: &UpdatePlan,
        may_run_again: bool,
        earlier: Option<&Samples>,
    ) -> Result<Attempt, UpdateError> {
        let run = Probe {
            services: there,
            scenario: &self.valid,
            plan,
            watch: self.settings.watch(),
            aliases: Vec::new(),
            // A real tool leaves files that a replay does not.
            finds_left_files: update_plan.real_calls == RealCalls::None
                && self
                    .parsed
                    .scenario
                    .expect
                    .as_ref()
                    .is_some_and(|it| it.only_files),
        };
        let tried = run.run(update_plan.clone())?;
        if tried.ended.interrupted_at.is_some() {
            return Err(UpdateError::Interrupted(tried.ended.exit.code()));
        }
        let old = &self.parsed.scenario;
        let mut placing = Placing::of(
            old,
            &tried.calls,
            &tried.matches,
            update_plan.real_calls != RealCalls::None,
        );
        if update_plan.real_calls == RealCalls::None
            && let Some(hints) = placing.hints()
        {
            if may_run_again && hints != update_plan.hints {
                return Ok(Attempt::Again(UpdatePlan {
                    hints,
                    ..update_plan.clone()
                }));
            }
            placing = Placing::of(old, &tried.calls, &tried.matches, true);
        }
        for warning in &tried.warnings {
            there.console.note(&format!("warning: {warning}"));
        }
        if tried.has_silenced_calls() {
            there.console.note("warning: passthrough calls got an empty success, so expect stays as it is; --record new would run them");
        }
        self.require_clean_end(there, &tried, &placing)?;

        Ok(Attempt::Done(
            self.follow(there, &tried, &placing, earlier)?,
        ))
    }
}
