//! What a recording holds, for the person who is about to commit it.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::domain::recording::Composition;
use crate::domain::scenario::{FileSource, holds_secret};
use crate::domain::text::plural;

const MEBIBYTE: u64 = 1 << 20;
const MOST_LISTED: usize = 8;

/// `fixtures` have their lengths, and `other_programs` ran unrecorded.
pub fn recording_summary(
    path: &Path,
    composition: &Composition,
    fixtures: &[(PathBuf, u64)],
    other_programs: &[String],
) -> String {
    let steps = &composition.scenario.steps;
    let values = composition.generalised.iter();
    let generalised = values.map(|(name, value)| format!("{value} as {name}"));
    let captured = steps
        .iter()
        .chain(&composition.scenario.stubs)
        .flat_map(|step| &step.response.files)
        .filter(|file| file.source != FileSource::Folder)
        .map(|file| match file.source {
            FileSource::Remove => format!("the removal of {}", file.path),
            _ => file.path.to_string(),
        });

    let mut count = plural(steps.len(), "step");
    let stubs = &composition.scenario.stubs;
    if !stubs.is_empty() {
        count += &format!(" and {}", plural(stubs.len(), "stub"));
    }
    let mut summary = format!("recorded {count} in {}", path.display());
    summary += &section("generalised", generalised);
    summary += &section("captured", captured);
    summary += &section("redacted", composition.redacted.iter());
    let run = composition.scenario.run.iter();
    let variables = run.flat_map(|run| &run.env).map(|(name, value)| {
        if holds_secret(value) {
            format!("a placeholder for ${name}")
        } else {
            format!("${name}")
        }
    });
    summary += &section("stored", variables);
    let large = fixtures.iter().filter(|(_, length)| *length > MEBIBYTE);
    for (fixture, length) in large {
        let size = length.div_ceil(MEBIBYTE);
        summary += &format!(
            "\n  {} has {size} MiB; --omit leaves a call's output out",
            fixture.display()
        );
    }
    if !other_programs.is_empty() {
        let names = other_programs.join(", ");
        summary += &format!("\n  these ran too, and a test runs them for real: {names}");
    }
    if composition.missed_terminal {
        summary +=
            "\n  terminal input was not recorded; if a tool prompted for any, record with --pty";
    }
    summary
}

fn section(verb: &str, mut items: impl Iterator<Item: Display>) -> String {
    let mut section = String::new();
    for item in items.by_ref().take(MOST_LISTED) {
        section += &format!("\n  {verb} {item}");
    }
    let unlisted = items.count();
    if unlisted > 0 {
        section += &format!("\n  {verb} {unlisted} more");
    }
    section
}
