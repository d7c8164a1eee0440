//! Starts or resumes a session.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};

use super::clean;
use crate::domain::scenario::Fixtures;
use crate::domain::scenario::commands::{self, Allowlist};
use crate::domain::system::Places;
use crate::domain::text::GoDuration;
use crate::domain::validation::{Permissions, ValidScenario, Validation, validate};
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

impl Launcher<'_> {
    /// The scenario, if it is valid and within the rules.
    pub fn load(&self) -> Result<ValidScenario> {
        let mut parsed = self.source.read();
        parsed
            .scenario
            .meta
            .intercept
            .extend(self.rules.also_intercepted.clone());
        let permissions = Permissions {
            allowed_commands: self.rules.allowed_commands.clone(),
            max_delay: Some(self.rules.max_delay),
        };
        let Validation { scenario, findings } =
            validate(parsed, &permissions, self.fixtures, &self.renderers);
        let errors: Vec<_> = findings
            .errors
            .iter()
            .map(|problem| problem.with_source("  "))
            .collect();
        match (scenario, errors.as_slice()) {
            (Some(scenario), _) => Ok(scenario),
            (None, [only]) => bail!("{only}"),
            (None, several) => bail!(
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
        let scenario = self.load()?;
        let mut names: BTreeSet<_> = scenario.commands().iter().cloned().collect();
        if scenario.meta().intercepts_every_program() {
            let allowlist = Allowlist::new(scenario.meta(), self.rules.allowed_commands.as_deref());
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
            meta: scenario.meta().clone(),
            places: self.places.clone(),
        };
        clean::expire(self.sessions, &info, self.console);
        let install = |folder: &Path| self.installer.install(folder, &names);
        let owned = child.is_some();
        self.sessions.open_or_create(NewSession {
            info,
            scenario: &scenario,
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
