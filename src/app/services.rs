//! The ports that a use case works through, set up for one session of one scenario.

use std::collections::BTreeSet;
use std::ffi::OsString;

use crate::domain::files::FileView;
use crate::domain::scenario::{Allowlist, Fixtures, Meta, commands};
use crate::domain::system::{Environment, Places};
use crate::ports::{
    Console, Installer, OpenSession, ProcessRunner, Programs, Recordings, Renderers,
    ScenarioSource, SessionEnvironment, SessionKey, Sessions,
};

pub const SCENARIO_VARIABLE: &str = "CLI_REPLAY_SCENARIO";
pub const SESSION_VARIABLE: &str = "CLI_REPLAY_SESSION";

pub struct Services<'a> {
    pub key: SessionKey,
    /// The scenario file, as the user named it.
    pub file: String,
    pub places: Places,
    /// A later `verify` or `clean` needs these variables too, to find the session.
    pub state_variables: Vec<(&'static str, OsString)>,

    pub source: &'a dyn ScenarioSource,
    pub fixtures: &'a dyn Fixtures,
    pub renderers: Renderers<'a>,
    pub sessions: &'a dyn Sessions,
    pub recordings: &'a dyn Recordings,
    pub installer: &'a dyn Installer,
    pub programs: &'a dyn Programs,
    pub runner: &'a dyn ProcessRunner,
    pub files: &'a dyn FileView,
    pub environment: &'a dyn Environment,
    pub console: &'a dyn Console,
}

impl Services<'_> {
    /// What puts a process inside the session.
    pub fn inside(&self, session: &dyn OpenSession) -> SessionEnvironment {
        let mut variables = vec![
            (
                SCENARIO_VARIABLE,
                self.key.scenario.path().as_os_str().into(),
            ),
            (SESSION_VARIABLE, self.key.id.clone().into()),
        ];
        variables.extend(self.state_variables.clone());
        SessionEnvironment {
            intercepts: session.intercepts(),
            variables,
        }
    }

    /// The commands to put intercepts in front of: those in `named`, and those that a wildcard in
    /// `meta` stands for. `started` is the command that `exec` or `record` runs.
    pub fn intercepted(
        &self,
        named: &[String],
        meta: &Meta,
        started: Option<&str>,
        allowlist: &Allowlist,
    ) -> Vec<String> {
        let mut names = BTreeSet::from_iter(named.iter().cloned());
        if meta.intercepts_every_program() {
            names.extend(commands::every_program(
                self.programs.names(),
                started,
                allowlist,
            ));
        }
        Vec::from_iter(names)
    }
}
