//! Reports as one HTML file, with no script and nothing to fetch.
//!
//! The template escapes every value, and never uses triple braces.

mod timeline;

use handlebars::Handlebars;
use serde::Serialize;

use self::timeline::Timeline;
use super::painted::Tone;
use super::palette::Palette;
use super::printed::last_lines;
use super::test_record::{Suite, TestRecord};
use super::xml::printable;
use crate::domain::replay::Verdict;
use crate::domain::system::AdapterError;
use crate::domain::text::plural;
use crate::ports::{Reporter, Style};

const MOST_LINES: usize = 500;

pub struct HtmlReporter;

impl Reporter for HtmlReporter {
    fn name(&self) -> &'static str {
        "html"
    }

    fn extension(&self) -> Option<&'static str> {
        Some("html")
    }

    fn report(&self, verdict: &Verdict, _: Style) -> Result<String, AdapterError> {
        let test = TestRecord::of_session(verdict);
        page(&Suite {
            seconds: test.seconds,
            tests: vec![test],
            ..Suite::default()
        })
    }
}

#[derive(Serialize)]
struct Page {
    passed: bool,
    totals: String,
    time: String,
    error: Option<String>,
    warnings: Vec<String>,
    tests: Vec<Test>,
    skipped: Vec<String>,
}

#[derive(Serialize)]
struct Test {
    name: String,
    passed: bool,
    is_open: bool,
    facts: String,
    time: String,
    error: Option<String>,
    warnings: Vec<String>,
    /// Each piece is a class and a text.
    diagnosis: Vec<(&'static str, String)>,
    timeline: Timeline,
    /// Each stream is a name and a text.
    streams: Vec<(&'static str, String)>,
}

pub fn page(suite: &Suite) -> Result<String, AdapterError> {
    let is_alone = suite.tests.len() == 1;
    let mut tests = Vec::from_iter(suite.tests.iter().map(|test| Test::of(test, is_alone)));
    tests.sort_by_key(|test| test.passed);
    let page = Page {
        passed: suite.passed(),
        totals: suite.totals(Palette::PLAIN),
        time: time(suite.seconds),
        error: suite.error.as_deref().map(printable),
        warnings: suite.warnings.iter().map(|text| printable(text)).collect(),
        tests,
        skipped: suite.skipped.iter().map(ToString::to_string).collect(),
    };
    let mut engine = Handlebars::new();
    engine.set_strict_mode(true);
    engine.register_escape_fn(|text| quick_xml::escape::escape(text).into());
    engine
        .register_partial("style", include_str!("style.css"))
        .map_err(AdapterError::new)?;
    engine
        .render_template(include_str!("page.hbs"), &page)
        .map_err(AdapterError::new)
}

impl Test {
    fn of(test: &TestRecord, is_alone: bool) -> Self {
        let report = &test.report;
        let mut diagnosis = Vec::new();
        for (tone, text) in test.diagnosis.pieces() {
            if !text.is_empty() {
                diagnosis.push((class_of(tone), text));
            }
        }
        let mut facts = vec![plural(report.calls.len(), "call")];
        if !report.warnings.is_empty() {
            facts.push(plural(report.warnings.len(), "warning"));
        }
        let streams = test.streams();
        Self {
            name: test.name.to_string(),
            passed: test.passed(),
            is_open: is_alone || !test.passed(),
            facts: facts.join(" · "),
            time: time(test.seconds),
            error: report.error.as_deref().map(printable),
            warnings: report.warnings.iter().map(|text| printable(text)).collect(),
            diagnosis,
            timeline: Timeline::of(test),
            streams: streams
                .map(|(name, text)| (name, last_lines(&text, MOST_LINES).join("\n")))
                .collect(),
        }
    }
}

fn class_of(tone: Tone) -> &'static str {
    match tone {
        Tone::Plain => "plain",
        Tone::Good => "good",
        Tone::Bad => "bad",
        Tone::Strong => "strong",
    }
}

fn time(seconds: f64) -> String {
    if seconds < 1.0 {
        format!("{:.1} ms", seconds * 1e3)
    } else {
        format!("{seconds:.2} s")
    }
}
