//! The settings that hold for a whole scenario.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::clock::Clock;
use super::dirs::Dirs;
use crate::domain::text::{Bytes, Glob, GoDuration, Keyword, is_identifier};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Meta {
    pub name: String,
    pub description: Option<String>,
    pub vars: BTreeMap<String, Bytes>,
    pub dirs: Dirs,
    /// This is the `cwd` of every step that has none.
    pub cwd: Option<Bytes>,
    /// The script starts with these variables.
    pub env: BTreeMap<String, EnvSetting>,
    /// Each step that does not name one of these variables has its criterion from here.
    #[serde(skip)]
    pub match_env: BTreeMap<String, Bytes>,
    pub clock: Option<Clock>,
    /// Each entry is a glob, or `@remote`.
    pub watch_env: Vec<String>,
    pub order: Order,
    pub template: Template,
    /// Each entry is a command, or one of the words in `selection`.
    pub intercept: Vec<String>,
    /// The tools of `@remote` are intercepted even where they are not installed.
    pub intercept_missing: bool,
    /// These commands are not installed, as far as the script can tell.
    pub absent: Vec<String>,
    pub installed: FileLooks,
    pub seal: Option<SealMode>,
    /// The seal leaves programs at these paths alone.
    pub seal_except: Vec<Glob>,
    /// A session has no use for it.
    #[serde(skip)]
    pub recorded: Option<RecordingSettings>,
    /// Each rule is an `argv` of patterns.
    pub passthrough: Vec<Vec<Bytes>>,
    /// A call that fits one of these fails the run, whatever else it fits.
    pub never: Vec<Vec<Bytes>>,
    pub allowed_commands: Option<Vec<String>>,
    pub deny_env_vars: Vec<Glob>,
    pub redact_env: Vec<Glob>,
    /// These ids of `.secret` differ from each other. Each has `any`, or the start of its digest.
    pub secrets: BTreeMap<String, Bytes>,
    pub ttl: Option<GoDuration>,
    /// No file has this. It comes from a branch, or from `faults`.
    pub failure: Option<InjectedFailure>,
    /// In the session of a test, the values with which its environment overrode variables at the start.
    pub overrides_at_start: Option<BTreeMap<String, Bytes>>,
}

/// The step that is made to fail. After its call, sleeps return at once and move the clock on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct InjectedFailure {
    pub step: u32,
    /// Sleeps are calls of the scenario's, and are matched like any other.
    pub has_own_sleeps: bool,
}

pub const ANY_SECRET: &str = "any";
pub const DIGEST_START: &str = "sha256:";

/// For the path of an intercepted command, whether each look finds it. The last answer repeats.
pub type FileLooks = BTreeMap<String, Vec<bool>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EnvSetting {
    Value(Bytes),
    /// This applies only where the variable is unset or empty.
    Default(Bytes),
    Unset,
}

#[derive(Debug, thiserror::Error)]
pub enum EnvError {
    #[error("the variable name {0:?} must match [a-zA-Z_][a-zA-Z0-9_]*")]
    Name(String),
    #[error("{0} cannot be set here, since interception depends on it")]
    Reserved(String),
    #[error("the value of {0} cannot hold a NUL byte")]
    Nul(String),
}

impl EnvSetting {
    pub fn check(&self, name: &str) -> Result<(), EnvError> {
        // Windows ignores the case of these names.
        let upper = name.to_ascii_uppercase();
        if !is_identifier(name) {
            return Err(EnvError::Name(name.into()));
        }
        if upper == "PATH" || upper == "PATHEXT" || upper.starts_with("CLI_REPLAY_") {
            return Err(EnvError::Reserved(name.into()));
        }
        match self {
            Self::Value(value) | Self::Default(value) if value.contains(&0) => {
                Err(EnvError::Nul(name.into()))
            }
            _ => Ok(()),
        }
    }

    /// What the script gets in place of the value that it would have had.
    pub fn applied_to(&self, current: Option<Bytes>) -> Option<Bytes> {
        match (self, current) {
            (Self::Default(_), Some(current)) if !current.is_empty() => Some(current),
            (Self::Value(value) | Self::Default(value), _) => Some(value.clone()),
            (Self::Unset, _) => None,
        }
    }
}

/// The recorder's settings, which a recording over the same file takes up again.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RecordingSettings {
    /// It is empty for a command that was recorded directly, and `None` where the file does not say.
    pub commands: Option<Vec<String>>,
    /// A `--redact` pattern may itself be a secret, so they are only counted.
    pub redact_patterns: usize,
    pub redact_json: Vec<String>,
    pub no_default_redaction: bool,
    pub keep: Vec<String>,
    pub capture_files: Vec<Glob>,
    pub no_files: bool,
    pub no_input_files: bool,
    pub watch_env: Vec<Glob>,
    pub vary: Vec<String>,
    pub exact: bool,
    pub timing: bool,
    pub ignore_json: Vec<String>,
    pub pty: bool,
    /// Each is the words that the calls to store as stubs start with.
    pub stubs: Vec<String>,
    pub allow_empty: bool,
    /// Each is the words that the calls start with whose output is not stored.
    pub omit: Vec<String>,
    /// `run.env` has these variables, needed or not.
    pub env: Vec<String>,
    /// With `None`, a test is checked where that is possible.
    pub check: Option<bool>,
    pub expect_output: bool,
    pub seal: Option<SealMode>,
}

impl RecordingSettings {
    /// With none, the command that is run is itself the one step.
    pub fn commands(&self) -> &[String] {
        self.commands.as_deref().unwrap_or_default()
    }

    /// A setting outranks the earlier one of its kind, but commands and redaction rules only add up.
    pub fn over(&self, earlier: Self) -> Self {
        let mut commands = earlier.commands.unwrap_or_default();
        for given in self.commands() {
            // `NAME` and `!NAME` each undo the other.
            commands.retain(|known| known.trim_start_matches('!') != given.trim_start_matches('!'));
        }
        commands.extend(self.commands().iter().cloned());
        commands.sort();
        let is_script = !commands.is_empty();
        let mut redact_json = earlier.redact_json;
        add_new(&mut redact_json, &self.redact_json);
        let mut joined = Self {
            commands: Some(commands),
            redact_patterns: self.redact_patterns,
            redact_json,
            no_default_redaction: self.no_default_redaction || earlier.no_default_redaction,
            keep: given_or(&self.keep, earlier.keep),
            capture_files: given_or(&self.capture_files, earlier.capture_files),
            no_files: self.no_files || (earlier.no_files && self.capture_files.is_empty()),
            no_input_files: self.no_input_files || earlier.no_input_files,
            watch_env: given_or(&self.watch_env, earlier.watch_env),
            vary: given_or(&self.vary, earlier.vary),
            exact: self.exact || (earlier.exact && self.vary.is_empty()),
            timing: self.timing || earlier.timing,
            ignore_json: given_or(&self.ignore_json, earlier.ignore_json),
            pty: self.pty || earlier.pty,
            stubs: given_or(&self.stubs, earlier.stubs),
            allow_empty: self.allow_empty || (earlier.allow_empty && is_script),
            omit: given_or(&self.omit, earlier.omit),
            env: given_or(&self.env, earlier.env),
            check: self.check.or(earlier.check),
            expect_output: self.expect_output || (earlier.expect_output && is_script),
            seal: self.seal.or(earlier.seal),
        };
        if self.no_files {
            joined.capture_files.clear();
        }
        if self.exact {
            joined.vary.clear();
        }
        joined
    }
}

fn given_or<T: Clone>(given: &[T], earlier: Vec<T>) -> Vec<T> {
    if given.is_empty() {
        earlier
    } else {
        given.to_vec()
    }
}

pub fn add_new<T: Clone + PartialEq>(own: &mut Vec<T>, more: &[T]) {
    for item in more {
        if !own.contains(item) {
            own.push(item.clone());
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SealMode {
    /// Seal where the system allows it.
    Auto,
    Required,
    Off,
}

impl Keyword for SealMode {
    const WORDS: &[(&str, Self)] = &[
        ("auto", Self::Auto),
        ("required", Self::Required),
        ("off", Self::Off),
    ];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    #[default]
    Strict,
    PerCommand,
    Any,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Template {
    #[default]
    Go,
    Handlebars,
    None,
}

impl Keyword for Order {
    const WORDS: &[(&str, Self)] = &[
        ("strict", Self::Strict),
        ("per-command", Self::PerCommand),
        ("any", Self::Any),
    ];
}

impl Keyword for Template {
    const WORDS: &[(&str, Self)] = &[
        ("go", Self::Go),
        ("handlebars", Self::Handlebars),
        ("none", Self::None),
    ];
}

impl Template {
    /// The language of `files[].path`, which needs its captures even where content is not a template.
    pub fn for_paths(self) -> Self {
        if self == Self::None { Self::Go } else { self }
    }
}
