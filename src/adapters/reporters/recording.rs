//! What a recording holds, for the person who is about to commit it.

use std::path::Path;

use crate::domain::recording::Composition;
use crate::domain::scenario::FileSource;
use crate::domain::text::plural;

const MOST_LISTED: usize = 8;

pub fn recording_summary(
    path: &Path,
    Composition {
        scenario,
        generalised,
        redacted,
    }: &Composition,
) -> String {
    let files = scenario
        .steps
        .iter()
        .flat_map(|step| &step.response.files)
        .filter(|file| file.source != FileSource::Folder);
    let sections: [(_, Vec<_>); 3] = [
        (
            "generalised",
            generalised
                .iter()
                .map(|(name, value)| format!("{value} as {name}"))
                .collect(),
        ),
        (
            "captured",
            files.map(|file| file.path.to_string()).collect(),
        ),
        ("redacted", redacted.iter().cloned().collect()),
    ];
    let mut summary = format!(
        "recorded {} in {}",
        plural(scenario.steps.len(), "step"),
        path.display()
    );
    for (verb, items) in sections {
        items
            .iter()
            .take(MOST_LISTED)
            .for_each(|item| summary += &format!("\n  {verb} {item}"));
        if items.len() > MOST_LISTED {
            summary += &format!("\n  {verb} {} more", items.len() - MOST_LISTED);
        }
    }
    summary
}
