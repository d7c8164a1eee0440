//! The lines that `session` prints. Field names are public: they may be added to, but never changed.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::adapters::cli::results_flag::pinned_results;
use crate::adapters::cli::wiring::own_executable;
use crate::adapters::console::to_stdout;
use crate::adapters::processes::command::variables_to_unset;
use crate::adapters::programs::search_path::{SearchPath, locate};
use crate::adapters::reporters::{Palette, text_report};
use crate::adapters::seal;
use crate::app::runner_session::RunnerSession;
use crate::app::services::Services;
use crate::domain::replay::Verdict;
use crate::domain::report::Report;
use crate::domain::seal::{Ruling, SealRules};
use crate::ports::SessionEnvironment;

#[derive(Serialize)]
struct Greeting<'a> {
    env: BTreeMap<&'a str, &'a str>,
    recording: bool,
    unset: Vec<String>,
    /// These folders begin the `PATH` of `env`.
    intercepts: Vec<&'a PathBuf>,
    commands: &'a BTreeSet<String>,
    /// These words, then a program's path and then its `argv`, start it under the seal.
    launcher: Option<Vec<String>>,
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

/// What the host needs to know to start its programs.
pub struct Surroundings<'a> {
    pub inside: &'a SessionEnvironment,
    pub rules: &'a SealRules,
    pub is_sealed: bool,
    pub is_recording: bool,
}

impl<'a> Surroundings<'a> {
    pub fn of(session: &'a RunnerSession) -> Self {
        Self {
            inside: &session.inside,
            rules: &session.rules,
            is_sealed: session.is_sealed,
            is_recording: session.is_recording(),
        }
    }
}

pub fn ask_for_run() -> Result<()> {
    send(&serde_json::json!({"rerun": true}))
}

pub fn greet(surroundings: &Surroundings) -> Result<()> {
    let Surroundings { inside, rules, .. } = *surroundings;
    let mut launcher = None;
    if surroundings.is_sealed {
        let program = own_executable(true)?.path;
        let mut words = vec![as_text("the program's path", program.as_os_str())?.to_owned()];
        words.extend(seal::launch_arguments(inside, rules)?);
        launcher = Some(words);
    }
    let path = SearchPath::inside(inside).joined()?;
    let mut env = BTreeMap::from([("PATH", as_text("PATH", &path)?)]);
    let results = pinned_results();
    for (name, value) in inside.variables.iter().chain(&results) {
        env.insert(name, as_text(name, value)?);
    }
    send(&Greeting {
        env,
        recording: surroundings.is_recording,
        commands: &rules.intercepted,
        launcher,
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

pub fn resolution(services: &Services, surroundings: &Surroundings, program: &Path) -> Result<()> {
    let mut resolution = Resolution::default();
    let path = RunnerSession::judged_path(services, program);
    match surroundings.rules.on_start(&path) {
        Ruling::Allow => {}
        Ruling::Hide => resolution.absent = true,
        Ruling::Intercept(name) => {
            let intercept = surroundings.inside.intercepts.join(name);
            // An intercept that has gone is still the answer, so that the call fails.
            let found = locate(intercept.as_ref(), &SearchPath::current());
            resolution.intercept = found.or(Some(intercept));
        }
    }
    send(&resolution)
}
