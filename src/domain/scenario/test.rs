//! What makes a scenario a test: the command to run, what it must leave behind, and its branches.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use bstr::ByteSlice;

use super::criteria::FileCriterion;
use super::exit_code::ExitCode;
use super::file_effect::{FileEffect, FileSource};
use super::source::Origin;
use crate::domain::files::way_between;
pub use crate::domain::redaction::SECRET_PLACEHOLDER;
use crate::domain::system::{HOME, Places, REPOSITORY, Written};
use crate::domain::text::{Bytes, GoDuration};

pub const DEFAULT_TIMEOUT: GoDuration = GoDuration(Duration::from_secs(60));

/// A path of a test that starts so counts from the home folder.
pub const AT_HOME: &str = "~/";

/// Whether a value of `run.env` stands for a secret, which a real tool must get from the machine.
pub fn holds_secret(value: &Bytes) -> bool {
    value.starts_with(SECRET_PLACEHOLDER.as_bytes()) || value.contains_str("{{ .secret ")
}

/// `command`, `stdin`, `env` and `files` may hold variables and secrets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    /// It is empty if there is a `workflow`.
    pub command: Vec<Bytes>,
    pub workflow: Option<StepReference>,
    /// The value of each expression of the workflow's step.
    pub with: BTreeMap<String, Bytes>,
    /// It counts from the scenario's folder, which is also the default.
    pub cwd: Option<Bytes>,
    pub stdin: Bytes,
    pub timeout: Option<GoDuration>,
    pub env: BTreeMap<String, Bytes>,
    /// These changes are made before the command starts.
    pub files: Vec<FileEffect>,
    pub isolate: Option<bool>,
    pub allow: Allow,
    pub origin: Origin,
}

/// A step of a GitHub workflow, or of a composite action.
#[derive(Clone, Debug, PartialEq)]
pub struct StepReference {
    /// It counts from the scenario's folder.
    pub file: Bytes,
    pub job: Option<String>,
    /// It is an id or a name.
    pub step: String,
}

impl Run {
    pub fn fixture_paths(&mut self) -> Vec<&mut Bytes> {
        let mut paths = Vec::new();
        for file in &mut self.files {
            if let FileSource::From(path) | FileSource::Tree(path) = &mut file.source {
                paths.push(path);
            }
        }
        paths
    }
}

/// What an isolated test may do to the machine.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Allow {
    pub write: Vec<Bytes>,
    pub network: bool,
    pub home: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Expect {
    pub exit: ExitCode,
    pub stdout: Option<Bytes>,
    pub stderr: Option<Bytes>,
    pub stdout_json: Option<serde_json::Value>,
    /// These patterns must not occur.
    pub stdout_not: Vec<Bytes>,
    pub stderr_not: Vec<Bytes>,
    /// Patterns for what a workflow's step hands to later ones.
    pub written: Written,
    /// The lines of each stream may come in any order.
    pub any_order: bool,
    pub files: Vec<FileCriterion>,
    /// Any change in the project or the home that `files` does not list is wrong.
    pub only_files: bool,
    pub origin: Origin,
}

impl Expect {
    /// The patterns that must not occur in stdout and in stderr, by the names of their fields.
    pub fn unwanted(&self) -> [(&'static str, &[Bytes]); 2] {
        [
            ("stdout_not", &self.stdout_not),
            ("stderr_not", &self.stderr_not),
        ]
    }
}

/// The pattern of a path, with the home's variable in the place of a leading `~`.
pub fn with_home_variable(path: &Bytes) -> Bytes {
    match path.strip_prefix(AT_HOME.as_bytes()) {
        Some(below) => Bytes([format!("{{{{ .{HOME} }}}}/").as_bytes(), below].concat()),
        None => path.clone(),
    }
}

/// A whole path as `run.files` and `expect.files` spell it: from the working folder, or from the home
/// if it lies there and outside the project.
pub fn test_path(path: &Path, places: &Places) -> Bytes {
    let workdir = places.workdir.last().cloned().unwrap_or_default();
    let project = places.named.get(REPOSITORY).unwrap_or(&places.workdir);
    let is_in_project = project.iter().any(|folder| path.starts_with(folder.path()));
    let mut homes = places.home.iter().filter(|_| !is_in_project);
    match homes.find_map(|home| path.strip_prefix(home.path()).ok()) {
        Some(below) => Bytes([AT_HOME.as_bytes(), &Bytes::from_os(below)].concat()),
        None => way_between(&workdir.path(), path).unwrap_or(".".into()),
    }
}
