//! The lines that `session` prints. Field names are public: they may be added to, but never changed.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;

use crate::adapters::cli::results_flag::pinned_results;
use crate::adapters::console::to_stdout;
use crate::adapters::process::variables_to_unset;
use crate::adapters::reporters::{Palette, Report, text_report};
use crate::adapters::search_path::{SearchPath, locate};
use crate::app::hosted::Hosted;
use crate::domain::replay::Verdict;
use crate::domain::seal::Ruling;

#[derive(Serialize)]
struct Greeting<'a> {
    env: BTreeMap<&'a str, &'a str>,
    recording: bool,
    unset: Vec<String>,
    /// These folders begin the `PATH` of `env`.
    intercepts: Vec<&'a PathBuf>,
}

#[derive(Serialize)]
struct ReportWithText {
    #[serde(flatten)]
    report: Report,
    text: String,
}

#[derive(Default, Serialize)]
struct Resolution {
    intercept: Option<PathBuf>,
    absent: bool,
}

fn send(reply: &impl Serialize) -> Result<()> {
    to_stdout(serde_json::to_string(reply)? + "\n")
}

pub fn greet(hosted: &Hosted) -> Result<()> {
    let inside = &hosted.inside;
    let path = SearchPath::inside(inside).joined()?;
    let mut env = BTreeMap::from([("PATH", as_text("PATH", &path)?)]);
    let results = pinned_results();
    for (name, value) in inside.variables.iter().chain(&results) {
        env.insert(name, as_text(name, value)?);
    }
    send(&Greeting {
        env,
        recording: hosted.is_recording(),
        unset: variables_to_unset(inside),
        intercepts: inside.first_on_path().collect(),
    })
}

fn as_text<'a>(name: &str, value: &'a OsStr) -> Result<&'a str> {
    value
        .to_str()
        .with_context(|| format!("the value of {name} is not UTF-8, so JSON cannot carry it"))
}

pub fn report(verdict: &Verdict) -> Result<()> {
    send(&ReportWithText {
        report: Report::of(verdict),
        text: text_report(verdict, Palette::PLAIN),
    })
}

pub fn resolution(hosted: &Hosted, ruling: Ruling) -> Result<()> {
    let mut resolution = Resolution::default();
    match ruling {
        Ruling::Allow => {}
        Ruling::Hide => resolution.absent = true,
        Ruling::Intercept(name) => {
            let intercept = hosted.inside.intercepts.join(name);
            // An intercept that has gone is still the answer, so that the call fails.
            let found = locate(intercept.as_ref(), &SearchPath::current());
            resolution.intercept = found.or(Some(intercept));
        }
    }
    send(&resolution)
}
