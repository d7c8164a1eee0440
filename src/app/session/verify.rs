//! Judges a session by its journal.

use std::path::Path;
use std::time::Duration;

use crate::domain::pattern::Variables;
use crate::domain::recording::{RunFacts, as_recorded};
use crate::domain::redaction::Redactor;
use crate::domain::replay::{Outcome, StepResult, Tally, Verdict, align};
use crate::domain::system::{AdapterError, Environment};
use crate::domain::text::{Bytes, plural};
use crate::domain::update::known_captures;
use crate::ports::{Backups, OpenSession};

const MOST_GENERALISED: usize = 100;

/// State that cannot be read is a failing verdict rather than an error, so that reports are still written.
pub fn verify(
    session: &dyn OpenSession,
    environment: &dyn Environment,
    allow_unexpected: bool,
) -> Verdict {
    let info = session.info();
    let mut verdict = Verdict {
        scenario: info.meta.name.clone(),
        session: info.key.id.clone(),
        allow_unexpected,
        ..Verdict::new(&info.file)
    };
    match tally(session) {
        Ok(tally) => {
            verdict.steps = tally.steps;
            verdict.calls = tally.calls.into_values().collect();
            verdict.warnings = Vec::from_iter(tally.warnings);
            verdict.error = session.lost_call();
        }
        Err(error) => verdict.error = Some(error.to_string()),
    }

    verdict.warnings.extend(backups_warning(session));

    let redactor = Redactor::for_replay(&info.meta.redact_env, environment);
    for step in &mut verdict.steps {
        step.expectation.argv = redactor.mask_arguments(&step.expectation.argv);
        for flag in &mut step.expectation.flags {
            flag.values = redactor.mask_all(&flag.values);
        }
    }
    // The session may have begun before a variable had the value that it has here.
    if !info.meta.redact_env.is_empty() {
        for call in &mut verdict.calls {
            call.mask(&redactor);
        }
    }
    if verdict.needs_alignment() {
        generalise_unexpected_calls(session, &mut verdict);
        let variables = Variables::new(&info.meta, &info.places, environment);
        // The verdict stands without it, and reports then list each failure by itself.
        if let Ok(alignment) = align(session.plan(), &variables, &verdict.steps, &verdict.calls) {
            verdict.set_alignment(alignment);
        }
    }
    verdict
}

/// A report offers each as a step to paste, which must fit the next run too.
fn generalise_unexpected_calls(session: &dyn OpenSession, verdict: &mut Verdict) {
    let info = session.info();
    let journal = session.state().journal().unwrap_or_default();
    let journal = Vec::from_iter(journal.into_iter().map(|(_, entry)| entry));
    let labels = Vec::from_iter(verdict.steps.iter().map(StepResult::label));
    let known = known_captures(labels.iter().map(String::as_str), &journal);
    let mut run = RunFacts {
        places: info.places.clone(),
        began: info.baseline.began,
        ..RunFacts::default()
    };
    let records = verdict.calls.iter_mut().map(|call| &mut call.record);
    let unexpected = records.filter(|record| matches!(record.outcome, Outcome::Unexpected(_)));
    for record in unexpected.take(MOST_GENERALISED) {
        run.ended = Duration::from_micros(record.at.unwrap_or(0));
        if let Outcome::Unexpected(mismatch) = &mut record.outcome {
            mismatch.as_recorded = as_recorded(&record.argv, &run, &info.meta, &known);
        }
    }
}

/// A file that is put back when the session ends needs no warning.
pub fn backups_warning(session: &dyn OpenSession) -> Option<String> {
    let backups = session.backups()?;
    replaced_warning("the answers", &*backups, |path| {
        !backups.will_put_back(path)
    })
}

/// Says where the copies are, if `who` has replaced a file that `counts`.
pub fn replaced_warning(
    who: &str,
    backups: &dyn Backups,
    counts: impl Fn(&Path) -> bool,
) -> Option<String> {
    let mut paths = backups.kept();
    paths.retain(|path| counts(path));
    let (first, others) = paths.split_first()?;
    let mut replaced = Bytes::from_os(first).to_string();
    if !others.is_empty() {
        replaced += &format!(" and {}", plural(others.len(), "other file"));
    }
    Some(format!(
        "{who} replaced {replaced}; what was there is kept for a week in {}",
        backups.folder().display()
    ))
}

fn tally(session: &dyn OpenSession) -> Result<Tally, AdapterError> {
    let plan = session.plan();
    let mut steps = Vec::new();
    for step in 0..plan.step_count() {
        steps.push(plan.step(step)?);
    }
    Tally::of(steps, session.state().journal()?).map_err(AdapterError::new)
}
