//! The built-in report formats.

use std::io::Write;

use super::faults::faults_text;
use super::palette::Palette;
use super::suite::faults_json::faults_json;
use super::text::text_report;
use super::{html, junit, suite};
use crate::domain::replay::Verdict;
use crate::domain::report::{Report, Suite, SuiteKind, TestRecord};
use crate::domain::system::AdapterError;
use crate::ports::{Reporter, Style};

pub struct TextReporter;

impl Reporter for TextReporter {
    fn name(&self) -> &'static str {
        "text"
    }

    fn report(&self, verdict: &Verdict, style: Style) -> Result<String, AdapterError> {
        Ok(text_report(
            verdict,
            Palette {
                colour: style.colour,
            },
        ))
    }

    fn report_suite(
        &self,
        run: &Suite,
        style: Style,
        out: &mut dyn Write,
    ) -> Result<(), AdapterError> {
        let palette = Palette {
            colour: style.colour,
        };
        let text = match run.kind {
            SuiteKind::Tests => suite::text::report(run, palette),
            SuiteKind::Faults => faults_text(run, palette),
        };
        Ok(write!(out, "{text}")?)
    }
}

pub struct JsonReporter;

impl Reporter for JsonReporter {
    fn name(&self) -> &'static str {
        "json"
    }

    fn extension(&self) -> Option<&'static str> {
        Some("json")
    }

    fn report(&self, verdict: &Verdict, _: Style) -> Result<String, AdapterError> {
        let json = serde_json::to_string_pretty(&Report::of(verdict)).map_err(AdapterError::new)?;
        Ok(json + "\n")
    }

    fn report_suite(&self, run: &Suite, _: Style, out: &mut dyn Write) -> Result<(), AdapterError> {
        match run.kind {
            SuiteKind::Tests => suite::json::report(run, out),
            SuiteKind::Faults => Ok(write!(out, "{}", faults_json(&run.tests)?)?),
        }
    }
}

pub struct JunitReporter;

impl Reporter for JunitReporter {
    fn name(&self) -> &'static str {
        "junit"
    }

    fn extension(&self) -> Option<&'static str> {
        Some("xml")
    }

    fn report(&self, verdict: &Verdict, _: Style) -> Result<String, AdapterError> {
        junit::report(verdict)
    }

    fn report_suite(&self, run: &Suite, _: Style, out: &mut dyn Write) -> Result<(), AdapterError> {
        Ok(write!(out, "{}", suite::junit::report(run)?)?)
    }
}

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
        html::page(&Suite {
            seconds: test.seconds,
            tests: vec![test],
            ..Suite::default()
        })
    }

    fn report_suite(&self, run: &Suite, _: Style, out: &mut dyn Write) -> Result<(), AdapterError> {
        Ok(write!(out, "{}", html::page(run)?)?)
    }
}
