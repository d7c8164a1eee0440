//! Starts or resumes a session.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};

use super::clean;
use super::validate::{Loaded, validate};
use crate::domain::scenario::commands::{self, Allowlist};
use crate::domain::scenario::{EVERY_PROGRAM, Fixtures, Problem};
use crate::domain::system::Places;
use crate::domain::text::GoDuration;
use crate::ports::{
    Backend, Console, Installer, NewSession, OpenSession, ProcessRunner, Renderers, ScenarioSource,
    SessionEnvironment, SessionInfo, SessionKey, Sessions,
};

pub const SCENARIO_VARIABLE: &str = "CLI_REPLAY_SCENARIO";
pub const SESSION_VARIABLE: &str = "CLI_REPLAY_SESSION";

#[derive(Clone)]
pub struct Rules {
    pub allowed_commands: Option<Vec<String>>,
    /// Added to `meta.intercept`.
    pub also_intercepted: Vec<String>,
    pub max_delay: GoDuration,
    pub backend: Backend,
}

pub struct Launcher<'a> {
    pub source: &'a dyn ScenarioSource,
    pub fixtures: &'a dyn Fixtures,
    pub renderers: Renderers<'a>,
    pub sessions: &'a dyn Sessions,
    pub installer: &'a dyn Installer,
    pub runner: &'a dyn ProcessRunner,
    pub console: &'a dyn Console,
    pub key: SessionKey,
    /// The scenario file, as the user named it.
    pub file: String,
    pub places: Places,
    pub rules: Rules,
}

impl Problem {
    pub fn located(&self, file: &str) -> String {
        match self.line {
            0 => format!("{file}: {}", self.message),
            line => format!("{file}:{line}: {}", self.message),
        }
    }
}

impl Launcher<'_> {
    /// The scenario, if it is valid and within the rules.
    pub fn load(&self) -> Result<Loaded> {
        let mut loaded = validate(self.source, self.fixtures, self.renderers);
        loaded
            .scenario
            .meta
            .intercept
            .extend(self.rules.also_intercepted.clone());
        if loaded.findings.errors.is_empty() {
            let allowlist =
                Allowlist::new(&loaded.scenario, self.rules.allowed_commands.as_deref());
            for (command, line) in commands::named_in(&loaded.scenario) {
                allowlist
                    .check(&command)
                    .unwrap_or_else(|error| loaded.findings.error(line, error));
            }
            let most = self.rules.max_delay;
            if let Some((delay, line)) = loaded.longest_delay.filter(|(delay, _)| *delay > most.0) {
                loaded.findings.error(
                    line,
                    format!(
                        "the delay {} is above --max-delay {most}",
                        GoDuration(delay)
                    ),
                );
            }
        }
        let errors: Vec<_> = loaded
            .findings
            .errors
            .iter()
            .map(|problem| problem.located(&self.file))
            .collect();
        match errors.as_slice() {
            [] => Ok(loaded),
            [only] => bail!("{only}"),
            several => bail!(
                "{} problems in the scenario:\n  {}",
                several.len(),
                several.join("\n  ")
            ),
        }
    }

    /// A session that exists is resumed from its snapshot, whatever the file now says.
    pub fn resume_or_start(&self) -> Result<Box<dyn OpenSession>> {
        let Some(session) = self.sessions.open(&self.key)? else {
            return self.start(None);
        };
        // Using the state proves that it is whole before anything relies on it.
        session.state().transact(&mut |_| Ok(None))?;
        Ok(session)
    }

    /// `child` names the command of an `exec`, whose session ends with this process.
    pub fn start(&self, child: Option<&str>) -> Result<Box<dyn OpenSession>> {
        let Loaded {
            scenario,
            capture_count,
            ..
        } = self.load()?;
        let mut names: BTreeSet<_> = commands::named_in(&scenario)
            .into_iter()
            .map(|(name, _)| name)
            .collect();
        if scenario
            .meta
            .intercept
            .iter()
            .any(|name| name == EVERY_PROGRAM)
        {
            let allowlist = Allowlist::new(&scenario, self.rules.allowed_commands.as_deref());
            if allowlist.commands().is_some() {
                self.console.note("warning: the allowlist narrows intercept \"*\": every other program runs for real");
            }
            names.extend(
                commands::every_program(self.runner.programs(), child)
                    .filter(|name| allowlist.allows(name)),
            );
        }
        let names = Vec::from_iter(names);
        let info = SessionInfo {
            key: self.key.clone(),
            file: self.file.clone(),
            backend: self.rules.backend,
            meta: scenario.meta.clone(),
            places: self.places.clone(),
        };
        clean::expire(self.sessions, &info, self.console);
        let install = |folder: &Path| self.installer.install(folder, &names);
        let owned = child.is_some();
        self.sessions.open_or_create(NewSession {
            info,
            scenario: &scenario,
            capture_count,
            owned,
            install: &install,
        })
    }
}

pub fn environment_of(session: &dyn OpenSession) -> SessionEnvironment {
    let key = &session.info().key;
    let scenario = key.scenario.path().into_owned().into();
    SessionEnvironment {
        intercepts: session.intercepts(),
        variables: vec![
            (SCENARIO_VARIABLE, scenario),
            (SESSION_VARIABLE, key.id.clone().into()),
        ],
    }
}
