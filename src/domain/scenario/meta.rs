//! The settings that hold for a whole scenario.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::dirs::Dirs;
use crate::domain::text::{Bytes, Glob, GoDuration, Keyword, is_identifier};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Meta {
    pub name: String,
    pub description: Option<String>,
    pub vars: BTreeMap<String, Bytes>,
    pub dirs: Dirs,
    /// This is the `cwd` of every step that has none.
    pub cwd: Option<Bytes>,
    /// The script starts with these variables.
    pub env: BTreeMap<String, EnvSetting>,
    /// Each entry is a glob, or `@remote`.
    pub watch_env: Vec<String>,
    pub order: Order,
    pub template: Template,
    /// Each entry is a command, or one of the words in `selection`.
    pub intercept: Vec<String>,
    /// These commands are not installed, as far as the script can tell.
    pub absent: Vec<String>,
    pub seal: Option<SealMode>,
    /// The seal leaves programs at these paths alone.
    pub seal_except: Vec<Glob>,
    pub recorded: Option<RecordedWith>,
    /// Each rule is an `argv` of patterns.
    pub passthrough: Vec<Vec<Bytes>>,
    pub allowed_commands: Option<Vec<String>>,
    pub deny_env_vars: Vec<Glob>,
    pub redact_env: Vec<Glob>,
    pub ttl: Option<GoDuration>,
}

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
pub struct RecordedWith {
    /// It is empty for a command that was recorded directly, and `None` where the file does not say.
    pub commands: Option<Vec<String>>,
    /// A `--redact` pattern may itself be a secret, so they are only counted.
    pub redact_patterns: usize,
    pub redact_json: Vec<String>,
    pub no_default_redaction: bool,
    pub capture_files: Vec<Glob>,
    pub no_files: bool,
    pub no_input_files: bool,
    pub watch_env: Vec<Glob>,
    pub vary: Vec<String>,
    pub exact: bool,
    pub timing: bool,
    pub ignore_json: Vec<String>,
    pub pty: bool,
    pub stubs: Vec<String>,
    pub allow_empty: bool,
    pub check: bool,
    pub expect_output: bool,
    pub seal: Option<SealMode>,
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
