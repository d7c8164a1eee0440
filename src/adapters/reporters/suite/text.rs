//! A run of tests for a terminal or a log: a line a test, each failure in full, and a summary.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::adapters::reporters::lines::coverage_lines;
use crate::adapters::reporters::palette::Palette;
use crate::adapters::reporters::printed::last_lines;
use crate::adapters::reporters::xml::printable;
use crate::domain::faults::SAVED_PREFIX;
use crate::domain::report::{Suite, TestName, TestRecord};
use crate::domain::text::{Bytes, command_line, plural};

const MOST_LINES: usize = 40;
const MOST_RUNNING: usize = 8;
const BAR_WIDTH: usize = 20;

pub fn report(suite: &Suite, palette: Palette) -> String {
    let tests = suite.tests.iter().map(|test| test_lines(test, palette));
    String::from_iter(tests) + &suite_ending(suite, palette)
}

fn label(word: &str) -> String {
    format!("{word:>12}")
}

fn status_line(test: &TestRecord, palette: Palette) -> String {
    let status = if test.passed() {
        palette.good(label("PASS"))
    } else {
        palette.bad(label("FAIL"))
    };
    format!("{status} [{:8.3}s] {}\n", test.seconds, test.name)
}

fn indented(text: &str) -> String {
    let indent = |line: &str| match line {
        "" => "\n".into(),
        _ => format!("    {line}\n"),
    };
    text.lines().map(indent).collect()
}

fn warning_line(warning: &str, palette: Palette) -> String {
    format!(
        "{} {}\n",
        palette.wary(label("warning")),
        printable(warning)
    )
}

/// What is shown of a test as soon as it has ended.
pub fn test_lines(test: &TestRecord, palette: Palette) -> String {
    let mut text = status_line(test, palette);
    if test.passed() {
        return text;
    }
    let error = test.report.error.as_deref().unwrap_or_default();
    text += &indented(&printable(error));
    for warning in &test.report.warnings {
        text += &indented(&format!("warning: {}", printable(warning)));
    }
    text += &indented(&test.diagnosis.shown(palette));
    for (name, stream) in test.output().streams() {
        text += &format!("  {}\n", palette.strong(format!("{name} ───")));
        text += &indented(&last_lines(stream, MOST_LINES).join("\n"));
    }
    text + "\n"
}

/// The branches of a test share its first steps, so one mistake can fail them all.
pub fn repeated_failure_lines(
    test: &TestRecord,
    earlier: &TestRecord,
    palette: Palette,
) -> Option<String> {
    let first_mistake = |it: &TestRecord| Some(it.report.mistakes.first()?.message.clone());
    let is_same = test.name.file == earlier.name.file
        && test.name.branch != earlier.name.branch
        && first_mistake(test)? == first_mistake(earlier)?;
    let note = format!("The same mistake as in {}", earlier.name);
    is_same.then(|| status_line(test, palette) + &indented(&note))
}

/// The warnings of the tests that passed. Like ones share a line, since a machine without the seal
/// warns in each test.
fn test_warnings(suite: &Suite) -> Vec<String> {
    let mut groups: Vec<(&String, Vec<&TestName>)> = Vec::new();
    for test in suite.tests.iter().filter(|test| test.passed()) {
        for warning in &test.report.warnings {
            match groups.iter_mut().find(|(known, _)| *known == warning) {
                Some((_, names)) => names.push(&test.name),
                None => groups.push((warning, vec![&test.name])),
            }
        }
    }
    let line = |(warning, names): (&String, Vec<&TestName>)| match names.len() - 1 {
        0 => format!("{}: {warning}", names[0]),
        others => format!("{} and {others} more: {warning}", names[0]),
    };
    groups.into_iter().map(line).collect()
}

/// What is shown once the run has ended.
pub fn suite_ending(suite: &Suite, palette: Palette) -> String {
    let mut text = "────────────\n".to_owned();
    for warning in suite.warnings.iter().chain(&test_warnings(suite)) {
        text += &warning_line(warning, palette);
    }
    text += &coverage_lines(&suite.coverage, palette);
    let summary = if suite.passed() {
        palette.good(label("Summary"))
    } else {
        palette.bad(label("Summary"))
    };
    text += &format!(
        "{summary} [{:8.3}s] {}\n",
        suite.seconds,
        suite.totals(palette)
    );
    for test in suite.failures() {
        text += &status_line(test, palette);
    }
    if let Some(error) = &suite.error {
        text += &format!("{} {}\n", palette.bad(label("error")), printable(error));
    }
    text + &accepting_lines(suite)
}

/// A branch that was written by hand has no command that rewrites it.
fn accepting_lines(suite: &Suite) -> String {
    let (mut updated, mut saved) = (BTreeSet::new(), BTreeSet::new());
    for test in suite.failures().filter(|test| test.report.out_of_date) {
        let file = Bytes::from(test.name.file.as_str());
        match &test.name.branch {
            None => updated.insert(file),
            Some(name) => name.starts_with(SAVED_PREFIX) && saved.insert(file),
        };
    }
    let mut commands = Vec::new();
    for (command, files) in [("update", updated), ("faults --save", saved)] {
        if !files.is_empty() {
            let files = command_line(&Vec::from_iter(files));
            commands.push(format!("cli-replay {command} {files}"));
        }
    }
    if commands.is_empty() {
        return String::new();
    }
    accepting_line(&commands.join(" && "))
}

pub fn accepting_line(command: &str) -> String {
    format!("If the change is meant, accept it with: {command}\n")
}

pub fn starting_line(tests: usize, at_once: usize, palette: Palette) -> String {
    let at_once = at_once.min(tests).max(1);
    format!(
        "{} {}, {at_once} at a time\n",
        palette.good(label("Starting")),
        plural(tests, "test")
    )
}

/// A bar, and the tests that are running with the time that each has taken so far.
pub fn progress_lines(
    elapsed: Duration,
    (done, total): (usize, usize),
    failed: usize,
    running: &[(&TestName, Duration)],
) -> Vec<String> {
    let bar = "█".repeat(BAR_WIDTH * done / total.max(1));
    let mut lines = vec![format!(
        "{} [{:8.1}s] {bar:░<BAR_WIDTH$} {done}/{total}, {failed} failed",
        label("Running"),
        elapsed.as_secs_f64(),
    )];
    for (name, took) in running.iter().take(MOST_RUNNING) {
        lines.push(format!(
            "{} [{:8.1}s] {name}",
            label(""),
            took.as_secs_f64()
        ));
    }
    lines
}
