//! Judges a session by its journal.

use crate::domain::pattern::Variables;
use crate::domain::redaction::Redactor;
use crate::domain::replay::{Tally, Verdict, align};
use crate::domain::system::{AdapterError, Environment};
use crate::ports::OpenSession;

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
            verdict.fault = session.lost_call();
        }
        Err(error) => verdict.fault = Some(error.to_string()),
    }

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
        let variables = Variables::new(&info.meta, &info.places, environment);
        // The verdict stands without it, and reports then list each failure by itself.
        if let Ok(alignment) = align(session.plan(), &variables, &verdict.steps, &verdict.calls) {
            verdict.set_alignment(alignment);
        }
    }
    verdict
}

fn tally(session: &dyn OpenSession) -> Result<Tally, AdapterError> {
    let plan = session.plan();
    let mut steps = Vec::new();
    for step in 0..plan.step_count() {
        steps.push(plan.step(step)?);
    }
    Tally::of(steps, session.state().journal()?).map_err(AdapterError::new)
}
