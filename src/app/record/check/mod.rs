//! Replays a fresh recording in isolation, and so finds out what its test needs.
//!
//! `trials` runs the replays. They show which `values` vary, in what `order` the calls may come, which
//! files are `left` at the end, and what the test must `start` with. The last one is of the very
//! scenario that is then saved.

mod left;
mod order;
mod start;
mod trials;
mod values;

use std::path::{Path, PathBuf};
use std::time::Duration;

use self::start::StartChoices;
use self::trials::{Abandoned, Trials};
use self::values::Learner;
use super::finished::FinishedRun;
use super::outcome::{CheckFailure, NotSaved};
use crate::app::replay::Replayed;
use crate::app::run::{IsolationFlags, PlanError, Purpose, RunOptions, freeze_project};
use crate::app::services::Services;
use crate::app::session::start::StartOptions;
use crate::domain::recording::{Findings, StartSurvey};
use crate::domain::scenario::{DEFAULT_TIMEOUT, SealMode};
use crate::domain::system::{AdapterError, Stop};
use crate::domain::text::GoDuration;
use crate::ports::{ScriptOutput, TestHost};

/// A value that two runs had alike by chance shows in a later one.
const MOST_TRIES: usize = 3;
/// A test may take this many times as long as its check.
const TIME_MARGIN: u32 = 5;

pub struct Checked {
    pub findings: Findings,
    pub end: CheckEnd,
    pub warnings: Vec<String>,
}

pub enum CheckEnd {
    Done(Result<(), CheckFailure>),
    /// The barrier refused something, so the replay says nothing of the recording. This is the refusal.
    Barred(String),
    Interrupted,
}

pub struct Check<'a> {
    options: RunOptions,
    subject: Subject<'a>,
}

enum Subject<'a> {
    /// A script runs in copies of this project.
    Script(PathBuf),
    /// A test runs in place, so only its values are tried.
    Test(&'a dyn TestHost),
}

impl<'a> Check<'a> {
    pub fn of_test(host: &'a dyn TestHost, start: &StartOptions) -> Self {
        let mut options = RunOptions {
            command: Some(vec!["cli-replay".into()]),
            start: start.clone(),
            ..RunOptions::default()
        };
        options.isolation.is_unconfined = true;
        let subject = Subject::Test(host);
        Self { options, subject }
    }

    pub fn applies_to(&self, run: &FinishedRun) -> bool {
        match self.subject {
            Subject::Script(_) => run.is_test(),
            Subject::Test(_) => !run.calls.is_empty(),
        }
    }

    /// This must come before the recorded run, since the replays start from the project as it is now.
    pub fn prepare(
        services: &Services,
        start: &StartOptions,
        is_unconfined: bool,
    ) -> Result<Self, PlanError> {
        let mut options = RunOptions {
            purpose: Purpose::Check,
            start: start.clone(),
            isolation: IsolationFlags {
                is_unconfined,
                ..IsolationFlags::default()
            },
            output: ScriptOutput::Hidden,
            ..RunOptions::default()
        };
        // A call by path that the recording missed must not run for real a second time.
        options.start.seal = Some(SealMode::Auto);
        options.start.max_delay = Some(GoDuration(Duration::MAX));
        options.start.also_intercepted.clear();
        let project = freeze_project(services, &options).map_err(|error| match error {
            PlanError::Adapter(cause) => {
                AdapterError::new(format!("{cause}; --no-check records without a copy")).into()
            }
            other => other,
        })?;
        let subject = Subject::Script(project);
        Ok(Self { options, subject })
    }

    pub fn run(&self, run: &FinishedRun) -> Result<Checked, NotSaved> {
        let mut trials = Trials::new(run, self.options.clone());
        let (mut findings, mut warnings) = (Findings::default(), Vec::new());
        let end = match &self.subject {
            Subject::Script(project) => try_script(&trials, project, &mut findings, &mut warnings),
            Subject::Test(host) => {
                trials.host = Some(*host);
                try_test(&trials, &mut findings)
            }
        };
        run.services.console.progress("");
        let end = match end {
            Ok(end) => end,
            Err(Abandoned::Interrupted) => CheckEnd::Interrupted,
            Err(Abandoned::Impossible(reason)) => {
                CheckEnd::Done(Err(CheckFailure::Impossible(reason)))
            }
            Err(Abandoned::NotSaved(error)) => return Err(error),
        };
        Ok(Checked {
            findings,
            end,
            warnings,
        })
    }
}

fn try_test(trials: &Trials, findings: &mut Findings) -> Result<CheckEnd, Abandoned> {
    let mut verdict = trials.replay_as_saved(findings)?.verdict;
    for _ in 0..MOST_TRIES {
        if verdict.passed() {
            break;
        }
        let best =
            Learner::new(trials)?.best_of((findings.clone(), Vec::new()), &findings.evidence)?;
        *findings = best.findings;
        verdict = trials.replay_as_saved(findings)?.verdict;
        if best.mismatches > 0 {
            break;
        }
    }
    if verdict.passed() {
        return Ok(CheckEnd::Done(Ok(())));
    }
    if verdict.child.take().is_some() && verdict.passed() {
        verdict.error = Some("the test failed, although its calls were right".into());
    }
    Ok(CheckEnd::Done(Err(CheckFailure::Replay(verdict.into()))))
}

/// `findings` can be saved at any point at which this is abandoned.
fn try_script(
    trials: &Trials,
    project: &Path,
    findings: &mut Findings,
    warnings: &mut Vec<String>,
) -> Result<CheckEnd, Abandoned> {
    let run = trials.run;
    let survey = StartSurvey::new(run.services.files, &run.facts, &run.calls, project);
    let learner = Learner::new(trials)?;
    let choices = StartChoices::new(trials, &survey, learner.recorded())?;
    findings.start = choices.likely();

    let mut tries = 0;
    loop {
        tries += 1;
        warnings.clear();
        let best = learner.best_of(choices.alternatives(), &findings.evidence)?;
        let has_replayed = best.mismatches == 0 && best.refusal.is_none();
        let mut found = best.findings;
        for content in survey.copies(&Vec::from_iter(learner.recorded().kept_contents())) {
            found.evidence.note_copy(content);
        }
        if !(has_replayed && complete(trials, &survey, &choices, &mut found, warnings)?) {
            choices.keep_likely(&mut found.start);
        }
        *findings = found;
        if findings.start.needs_home {
            warnings.push("the script needs a file in the home folder, so the test has run.allow.home and depends on this machine".into());
        }
        if !findings.kept_constants.is_empty() {
            warnings.push("the script compares an answer with a constant of its own that looks like a secret, so meta.recorded.keep has that constant".into());
        }
        if let Some(refusal) = best.refusal {
            return Ok(CheckEnd::Barred(refusal));
        }
        let end = confirm(trials, findings)?;
        if tries == MOST_TRIES || !has_replayed || !matches!(end, CheckEnd::Done(Err(_))) {
            return Ok(end);
        }
    }
}

/// Asks the questions that need a replay which passes. Tells whether the start is settled.
fn complete(
    trials: &Trials,
    survey: &StartSurvey,
    choices: &StartChoices,
    findings: &mut Findings,
    warnings: &mut Vec<String>,
) -> Result<bool, Abandoned> {
    choices.take_away_unstorable(findings, warnings)?;
    let schedules = order::find(trials, findings)?;
    left::find(trials, survey, &schedules, findings)?;
    choices.keep_needed(findings)
}

fn confirm(trials: &Trials, findings: &mut Findings) -> Result<CheckEnd, Abandoned> {
    // A value that is made from the clock must differ from the recorded one.
    trials
        .run
        .services
        .recordings
        .await_next_second(trials.run.facts.ended);
    let mut replayed = trials.replay_as_saved(findings)?;
    if order::has_wrong_stream(&replayed.verdict) && findings.has_lines_in_any_order != Some(true) {
        let in_any_order = Findings {
            has_lines_in_any_order: Some(true),
            ..findings.clone()
        };
        let again = trials.replay_as_saved(&in_any_order)?;
        if again.verdict.passed() {
            (replayed, *findings) = (again, in_any_order);
        }
    }
    let Replayed {
        mut verdict,
        met_barrier,
        ..
    } = replayed;
    if verdict.passed() {
        let needed = trials.usual_time() * TIME_MARGIN;
        let timeout = GoDuration(Duration::from_secs(needed.as_secs() + 1));
        findings.start.timeout = (needed > DEFAULT_TIMEOUT.0).then_some(timeout);
        return Ok(CheckEnd::Done(Ok(())));
    }
    if met_barrier {
        return Ok(CheckEnd::Barred(verdict.error.unwrap_or_default()));
    }
    // Nobody asked for the stop at the first mismatch, so it is no part of the report.
    verdict
        .stopped
        .take_if(|stop| *stop == Stop::UnexpectedCall);
    Ok(CheckEnd::Done(Err(CheckFailure::Replay(Box::new(verdict)))))
}
