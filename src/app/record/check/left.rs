//! Finds what the script leaves in the project and the home.
//!
//! The files are taken from a replay, since the real ones hold secrets and whatever the home had.

use super::trials::{Abandoned, Trials};
use crate::app::replay::Trace;
use crate::domain::recording::{Findings, Left, LeftFile, Samples, StartSurvey, Translation};

/// `schedules` are replays in which the script's jobs had different orders.
pub fn find(
    trials: &Trials,
    survey: &StartSurvey,
    schedules: &[Trace],
    findings: &mut Findings,
) -> Result<(), Abandoned> {
    let mut edition = trials.edition(findings)?;
    let replayed = trials.trace(edition.parsed.clone(), None)?;
    let Some(trace) = replayed.trace.filter(|_| replayed.verdict.passed()) else {
        return Ok(());
    };
    let recorded = (&edition.facts.places, &edition.composition.generalised);
    let back = Translation::new((&trace.places, &trace.captures), recorded);
    let mut files = Vec::from_iter(trace.left.iter().map(|file| file.translated(&back)));
    survey.keep_chosen_access(&mut files);
    let (own, mut steady) = Samples::of_left(&files, &files);
    let mut is_complete = true;

    if !files.is_empty() {
        edition.facts.ended = trials.run.services.recordings.now();
        if own.kept_contents().any(|content| !content.is_empty()) {
            trials.await_next_second();
        }
        let rules = (&edition.facts, &edition.composition.redactor);
        let evidence = &mut findings.evidence;
        let mut samples_of = |left: &[LeftFile]| {
            let (samples, shared) = Samples::of_left(&files, left);
            is_complete &= shared.len() == files.len() && shared.len() == left.len();
            steady.retain(|position| shared.contains(position));
            samples
        };
        let probe = || trials.probe(&edition, |probed| Ok(probed.left.unwrap_or_default()));
        let mut samples = vec![samples_of(&probe()?)];
        samples.extend(schedules.iter().map(|trace| samples_of(&trace.left)));
        if own.compare(&samples[0], None, rules, evidence).needs_second {
            samples.push(samples_of(&probe()?));
        }
        for (first, second) in samples.iter().zip(samples.iter().cycle().skip(1)) {
            for settled in own.compare(first, Some(second), rules, evidence).settled {
                settled.accept_as_varying(evidence);
            }
        }
        for content in survey.copies(&Vec::from_iter(own.kept_contents())) {
            evidence.note_copy(content);
        }
    }
    let recorded_value = |id| edition.composition.generalised.get(id).cloned();
    findings.left = Some(Left {
        missing: trace.missing.iter().filter_map(recorded_value).collect(),
        files: steady
            .into_iter()
            .map(|position| files[position].clone())
            .collect(),
        is_complete,
        at: edition.facts.ended,
    });
    Ok(())
}
