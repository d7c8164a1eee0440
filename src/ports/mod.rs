//! What the use cases need from the outside world.

mod caller;
mod recording;
mod sessions;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

pub use caller::{Caller, Delivery, Input, Want, Workspace};
pub use recording::{CallRecorder, Draft, Recording};
pub use sessions::{
    Backend, NewSession, OpenSession, Owner, SessionInfo, SessionKey, SessionName, Sessions,
    StateStore, Summary, Swept, Transaction,
};

use crate::domain::bytes::Bytes;
use crate::domain::exit::Exit;
use crate::domain::scenario::{Findings, Scenario, Template};
use crate::domain::template::References;
use crate::domain::verification::Verdict;

pub trait ScenarioSource {
    /// As much of the scenario as could be read, and what is wrong with its form.
    fn read(&self) -> (Scenario, Findings);
}

#[derive(Default)]
pub struct TemplateData {
    pub variables: BTreeMap<String, Bytes>,
    pub captures: BTreeMap<String, Bytes>,
}

pub trait Renderer {
    /// Fails on a syntax error.
    fn references(&self, source: &str) -> Result<References>;
    fn render(&self, source: &str, data: &TemplateData) -> Result<Bytes>;
}

#[derive(Clone, Copy)]
pub struct Renderers<'a> {
    pub go: &'a dyn Renderer,
    pub handlebars: &'a dyn Renderer,
}

impl Renderers<'_> {
    pub fn of(&self, language: Template) -> Option<&dyn Renderer> {
        match language {
            Template::Go => Some(self.go),
            Template::Handlebars => Some(self.handlebars),
            Template::None => None,
        }
    }
}

pub trait Installer {
    /// Makes each command in `folder` start this program.
    fn install(&self, folder: &Path, commands: &[String]) -> Result<()>;
}

/// What puts a process inside a session.
pub struct SessionEnvironment {
    /// Goes first on `PATH`.
    pub intercepts: PathBuf,
    pub variables: Vec<(&'static str, OsString)>,
}

#[derive(Clone, Copy)]
pub struct Ended {
    pub exit: Exit,
    /// A signal told us to stop while the child ran.
    pub interrupted: bool,
}

pub trait ProcessRunner {
    /// The names of the programs on `PATH`.
    fn programs(&self) -> Vec<String>;
    /// Runs a command to its end, and then ends whatever it left running.
    fn supervise(&self, argv: &[OsString], inside: &SessionEnvironment) -> Result<Ended>;
}

pub trait Reporter {
    fn report(&self, verdict: &Verdict) -> Result<String>;
}

/// Remarks for the person at the terminal.
pub trait Console {
    fn note(&self, message: &str);
    /// The message is built only when tracing is on.
    fn trace(&self, message: &dyn Fn() -> Vec<String>);
}
