//! The ports that a use case works through, set up for one session of one scenario.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::domain::files::FileView;
use crate::domain::pattern::YamlReader;
use crate::domain::scenario::{
    Allowlist, Fixtures, Meta, Selection, Selector, commands, is_remote_tool, remote_tools,
};
use crate::domain::system::{AdapterError, Environment, Places, exported_function};
use crate::ports::{
    Console, Installer, OpenSession, ProcessRunner, Programs, Recordings, Renderers, Sandboxes,
    ScenarioFiles, ScenarioSource, SessionEnvironment, SessionKey, Sessions, Workspace,
};

pub const SCENARIO_VARIABLE: &str = "CLI_REPLAY_SCENARIO";
pub const STATE_DIR_VARIABLE: &str = "CLI_REPLAY_STATE_DIR";
pub const SESSION_VARIABLE: &str = "CLI_REPLAY_SESSION";

#[derive(Clone)]
pub struct Services<'a> {
    pub key: SessionKey,
    /// The scenario file, as the user named it.
    pub file: String,
    pub places: Places,
    /// `seal_except` counts from here. It is the scenario's folder, or a copy of that.
    pub scenario_folder: PathBuf,
    /// A later `verify` or `clean` needs these variables too, to find the session.
    pub state_variables: Vec<(&'static str, OsString)>,

    pub source: &'a dyn ScenarioSource,
    pub fixtures: &'a dyn Fixtures,
    pub renderers: Renderers<'a>,
    pub scenario_files: &'a dyn ScenarioFiles,
    pub sandboxes: &'a dyn Sandboxes,
    pub sessions: &'a dyn Sessions,
    pub recordings: &'a dyn Recordings,
    pub installer: &'a dyn Installer,
    pub programs: &'a dyn Programs,
    pub runner: &'a dyn ProcessRunner,
    pub files: &'a dyn FileView,
    pub workspace: &'a dyn Workspace,
    pub yaml: &'a dyn YamlReader,
    pub environment: &'a dyn Environment,
    pub console: &'a dyn Console,
}

/// The console of a run that repeats another, whose warnings have been shown.
pub struct Silent;

impl Console for Silent {
    fn note(&self, _: &str) {}
    fn trace(&self, _: &dyn Fn() -> Vec<String>) {}
}

impl Services<'_> {
    /// What puts a process inside the session.
    pub fn inside(&self, session: &dyn OpenSession) -> Result<SessionEnvironment, AdapterError> {
        let mut inside = self.behind(
            session.intercepts(),
            session.guard(),
            &session.info().meta.absent,
        )?;
        let mut own = vec![
            (
                SCENARIO_VARIABLE,
                self.key.scenario.path().as_os_str().into(),
            ),
            (SESSION_VARIABLE, self.key.id.clone().into()),
        ];
        own.extend(self.state_variables.clone());
        inside
            .variables
            .extend(own.into_iter().map(|(name, value)| (name.into(), value)));
        self.apply_settings(&session.info().meta, &mut inside);
        Ok(inside)
    }

    /// Gives the script the variables of `meta.env`.
    pub fn apply_settings(&self, meta: &Meta, inside: &mut SessionEnvironment) {
        for (name, setting) in &meta.env {
            let current = self.environment.var(name);
            match setting.applied_to(current.clone()) {
                // The machine's own value may be a secret, which is not to be printed as shell code.
                Some(value) if current.as_ref() == Some(&value) => {}
                Some(value) => inside
                    .variables
                    .push((name.clone(), value.path().as_os_str().into())),
                None => inside.unset_variables.push(name.clone()),
            }
        }
    }

    /// What puts a process behind a folder of intercepts.
    pub fn behind(
        &self,
        intercepts: PathBuf,
        guard: Option<PathBuf>,
        absent: &[String],
    ) -> Result<SessionEnvironment, AdapterError> {
        let mut shadowing_functions = Vec::new();
        for (variable, _) in self.environment.vars() {
            let Some(name) = exported_function(&variable) else {
                continue;
            };
            let intercept = intercepts.join(self.programs.file_name(name));
            if self.files.state(&intercept).is_some() || absent.iter().any(|other| other == name) {
                shadowing_functions.push(name.into());
            }
        }
        Ok(SessionEnvironment {
            rest_of_path: self.programs.path_without(absent, &intercepts)?,
            intercepts,
            guard,
            second_session: None,
            variables: Vec::new(),
            unset_variables: Vec::new(),
            shadowing_functions,
        })
    }

    /// Warns of the intercepted commands that a caller may find elsewhere first. See [`Programs::shadows`].
    pub fn warn_of_shadows(
        &self,
        commands: &[String],
        started: Option<&OsStr>,
        folder: Option<&Path>,
    ) {
        for mut shadow in self.programs.shadows(commands, started, folder) {
            // A long list is cut short, so the tools that can do most harm come first.
            shadow.commands.sort_by_key(|name| !is_remote_tool(name));
            self.console.note(&format!("warning: {shadow}"));
        }
    }

    /// The commands to put intercepts in front of: those in `named`, and those that the sets in
    /// `meta.intercept` stand for. `started` is the command that `exec` or `record` runs.
    pub fn intercepted(
        &self,
        named: &[String],
        meta: &Meta,
        started: Option<&str>,
        allowlist: &Allowlist,
    ) -> Vec<String> {
        let mut names = Selection(&meta.intercept).expand(self.programs, started, allowlist);
        if meta.intercept_missing && Selection(&meta.intercept).has(Selector::Remote) {
            let is_left_out = |name| Selection(&meta.intercept).has(Selector::Except(name));
            let missing =
                remote_tools().filter(|name| allowlist.allows(name) && !is_left_out(name));
            names.extend(missing.map(String::from));
        }
        names.retain(|name| {
            !meta.absent.contains(name) && commands::check_name(name.as_bytes()).is_ok()
        });
        names.extend(named.iter().cloned());
        Vec::from_iter(names)
    }
}
