//! Reports as one HTML file, with no script and nothing to fetch.
//!
//! The template escapes every value, and never uses triple braces.

mod timeline;

use std::collections::HashMap;

use handlebars::Handlebars;
use serde::Serialize;

use self::timeline::{Timeline, time};
use super::lines::share;
use super::painted::Tone;
use super::palette::Palette;
use super::printed::last_lines;
use super::xml::printable;
use crate::domain::lines::ScriptCoverage;
use crate::domain::report::{SiteReport, Suite, TestRecord};
use crate::domain::system::AdapterError;
use crate::domain::text::{plural, stable_hash};

const MOST_LINES: usize = 500;

#[derive(Serialize)]
struct Page {
    passed: bool,
    totals: String,
    /// Each is an id, a label and a count.
    filters: [(&'static str, &'static str, usize); 3],
    time: String,
    error: Option<String>,
    warnings: Vec<String>,
    tests: Vec<Test>,
    skipped: Vec<String>,
    scripts: Vec<Script>,
}

#[derive(Serialize)]
struct Script {
    name: String,
    share: String,
    /// Each line is a class, its number, how often it ran, and its text.
    lines: Vec<(&'static str, usize, String, String)>,
}

impl Script {
    fn of((name, script): (&String, &ScriptCoverage)) -> Self {
        let marked = |(number, text): (usize, &str)| {
            let (class, count) = match script.hits.get(&number) {
                None => ("plain", String::new()),
                Some(0) => ("unreached", "0".into()),
                Some(count) => ("reached", count.to_string()),
            };
            (class, number, count, printable(text))
        };
        Self {
            name: printable(name),
            share: share(script),
            lines: (1..).zip(script.text.lines()).map(marked).collect(),
        }
    }
}

#[derive(Serialize)]
struct Excerpt {
    place: String,
    /// Each line is a class, its number and its text.
    lines: Vec<(&'static str, usize, String)>,
}

impl Excerpt {
    fn of(site: &SiteReport) -> Option<Self> {
        let place = site.at.as_ref().filter(|_| !site.source.is_empty())?;
        let marked = |(number, text): &(usize, String)| {
            let is_at_fault = place.ends_with(&format!(":{number}"));
            let class = if is_at_fault { "unreached" } else { "plain" };
            (class, *number, printable(text))
        };
        Some(Self {
            place: printable(place),
            lines: site.source.iter().map(marked).collect(),
        })
    }
}

#[derive(Serialize)]
struct Test {
    /// It stays the same from one report to the next.
    anchor: String,
    excerpts: Vec<Excerpt>,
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
    let mut uses = HashMap::<String, usize>::new();
    for test in &mut tests {
        let count = uses.entry(test.anchor.clone()).or_default();
        *count += 1;
        if *count > 1 {
            test.anchor += &format!("-{count}");
        }
    }
    tests.sort_by_key(|test| test.passed);
    let failed = suite.failures().count();
    let page = Page {
        passed: suite.passed(),
        filters: [
            ("all", "All", tests.len() + suite.skipped.len()),
            ("failed", "Failed", failed),
            ("passed", "Passed", tests.len() - failed),
        ],
        totals: suite.totals(Palette::PLAIN),
        time: time(suite.seconds),
        error: suite.error.as_deref().map(printable),
        warnings: suite.warnings.iter().map(|text| printable(text)).collect(),
        tests,
        scripts: suite.coverage.0.iter().map(Script::of).collect(),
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
        let output = test.output();
        let streams = output.streams();
        let name = test.name.to_string();
        let sites = report.mistakes.iter().map(|mistake| &mistake.site);
        Self {
            anchor: format!("test-{:08x}", stable_hash([name.as_bytes()]) as u32),
            excerpts: sites.filter_map(Excerpt::of).collect(),
            name,
            passed: test.passed(),
            is_open: is_alone || !test.passed(),
            facts: facts.join(" · "),
            time: time(test.seconds),
            error: report.error.as_deref().map(printable),
            warnings: report.warnings.iter().map(|text| printable(text)).collect(),
            diagnosis,
            timeline: Timeline::of(test),
            streams: streams
                .map(|(name, text)| (name, last_lines(text, MOST_LINES).join("\n")))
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
