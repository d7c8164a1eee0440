//! Judges a session by its journal.

use anyhow::Result;

use crate::domain::redaction::Redactor;
use crate::domain::replay::{Verdict, tally};
use crate::domain::system::Environment;
use crate::ports::OpenSession;

/// State that cannot be read is a failing verdict rather than an error, so that reports are still written.
pub fn verify(
    session: &dyn OpenSession,
    environment: &dyn Environment,
    allow_unexpected: bool,
) -> Verdict {
    let (info, plan) = (session.info(), session.plan());
    let redactor = Redactor::for_replay(&info.meta.redact_env, environment);
    let masked = |step| {
        let mut step = plan.step(step)?;
        step.expectation.argv = redactor.mask_all(&step.expectation.argv);
        Ok(step)
    };
    let expectations = (0..plan.step_count())
        .map(masked)
        .collect::<Result<Vec<_>>>();
    let tallied =
        expectations.and_then(|expectations| Ok(tally(expectations, session.state().journal()?)?));
    let lost = session.lost_call();
    let fault = tallied
        .as_ref()
        .err()
        .map(|error| format!("{error:#}"))
        .or(lost);
    let (steps, mut calls) = tallied.unwrap_or_default();
    // A call made under a scrubbed environment did not know the secrets that we know.
    for call in calls
        .iter_mut()
        .filter(|_| !info.meta.redact_env.is_empty())
    {
        call.mask(&redactor);
    }
    Verdict {
        scenario: info.meta.name.clone(),
        file: info.file.clone(),
        session: info.key.id.clone(),
        steps,
        calls,
        fault,
        child: None,
        allow_unexpected,
    }
}
