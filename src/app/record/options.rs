//! What a person asks of a recording, and the rules that follow from it.

use std::collections::BTreeMap;
use std::path::Path;

use crate::domain::recording::{ComposeRules, StubPrefix, Watch};
use crate::domain::redaction::{Redactor, secret_variables};
use crate::domain::scenario::{
    Dirs, Meta, NamedFolder, Order, RecordingSettings, Run, SealMode, StepReference,
    describes_machine,
};
use crate::domain::system::Environment;
use crate::domain::text::go_regex::{self, RegexError};
use crate::domain::text::{Bytes, Glob, GoDuration};
use crate::domain::workflow::secret_id;

/// What the command is where no tools are named.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum ScriptOrTool {
    /// It is a tool, unless the scenario that is recorded over has tools.
    #[default]
    AsEarlier,
    /// It is also a script if it looks like one.
    Either,
    Tool,
}

#[derive(Clone, Default)]
pub struct RecordOptions {
    pub mode: ScriptOrTool,
    /// The default is the name of the scenario's file.
    pub name: Option<String>,
    pub description: Option<String>,
    pub order: Option<Order>,
    /// The scenario keeps these for the next recording.
    pub settings: RecordingSettings,
    pub redact_env: Vec<Glob>,
    pub redact: Vec<String>,
    pub dirs: Vec<NamedFolder>,
    /// This step is recorded in the place of a command, with these values for its expressions.
    pub workflow: Option<StepReference>,
    pub with: BTreeMap<String, Bytes>,
    pub timeout: Option<GoDuration>,
    /// The check runs with no barrier.
    pub is_unconfined: bool,
    /// A run that ends otherwise replaces no recording.
    pub required_exit: Option<i32>,
    /// Other runs write to this database at any time, so it is never taken for a tool's work.
    pub results: Option<Bytes>,
    /// These have no flag. They come from the scenario that is recorded over.
    pub seal_except: Vec<Glob>,
    pub never: Vec<Vec<Bytes>>,
    pub earlier_dirs: Dirs,
    pub earlier_run: Run,
    pub earlier_exit: Option<i32>,
}

#[derive(Debug, thiserror::Error)]
pub enum BadOption {
    #[error("{0} must not be empty")]
    Empty(&'static str),
    #[error("{0}: {1}")]
    Regex(&'static str, RegexError),
    #[error("--allow-empty needs -c, since without it the command itself is a step")]
    NeverEmpty,
    #[error("--expect-output needs -c, since without it the output is that of the one step")]
    NoOutputOfItsOwn,
    #[error("{0} is for a script; a command that is recorded directly is one step, and no test")]
    NoTest(&'static str),
    #[error("--env {0}: the variable is not set")]
    NotSet(String),
    #[error("--env {0}: it describes this machine, so no recording stores it")]
    OfMachine(String),
}

impl RecordOptions {
    pub fn commands(&self) -> &[String] {
        self.settings.commands()
    }

    pub fn watch(&self) -> Watch {
        Watch {
            named_files: !self.settings.no_files,
            input_files: !self.settings.no_input_files,
            file_globs: self.settings.capture_files.clone(),
            redact_env: self.redact_env.clone(),
            results: self.results.clone(),
        }
    }

    pub fn meta(&self, file: &str) -> Result<Meta, BadOption> {
        let name = match &self.name {
            Some(name) => name.clone(),
            None => Path::new(file)
                .file_stem()
                .unwrap_or_default()
                .display()
                .to_string(),
        };
        if name.trim().is_empty() {
            return Err(BadOption::Empty("--name"));
        }
        if self.settings.allow_empty && self.commands().is_empty() {
            return Err(BadOption::NeverEmpty);
        }
        if self.settings.expect_output && self.commands().is_empty() {
            return Err(BadOption::NoOutputOfItsOwn);
        }
        if !self.settings.env.is_empty() && self.commands().is_empty() {
            return Err(BadOption::NoTest("--env"));
        }
        if self.timeout.is_some() && self.commands().is_empty() {
            return Err(BadOption::NoTest("--timeout"));
        }
        Ok(Meta {
            name,
            description: self.description.clone(),
            order: self.order.unwrap_or_default(),
            dirs: self.earlier_dirs.clone(),
            seal_except: self.seal_except.clone(),
            never: self.never.clone(),
            recorded: Some(RecordingSettings {
                redact_patterns: self.redact.len(),
                commands: Some(self.commands().into()),
                ..self.settings.clone()
            }),
            intercept: self.commands().into(),
            watch_env: self
                .settings
                .watch_env
                .iter()
                .map(|glob| glob.as_str().into())
                .collect(),
            seal: Some(SealMode::Auto),
            redact_env: self.redact_env.clone(),
            ..Meta::default()
        })
    }

    pub fn rules(
        &self,
        meta: Meta,
        environment: &dyn Environment,
    ) -> Result<ComposeRules, BadOption> {
        let redactor = self.redactor(environment)?;
        let mut vary = Vec::new();
        for source in &self.settings.vary {
            let regex =
                go_regex::compile(source).map_err(|error| BadOption::Regex("--vary", error))?;
            vary.push((source.clone(), regex));
        }
        let vary = if self.settings.exact {
            None
        } else {
            Some(vary)
        };
        Ok(ComposeRules {
            meta,
            redactor,
            vary,
            timing: self.settings.timing,
            ignore_json: self.settings.ignore_json.clone(),
            stubs: prefixes("--stub", &self.settings.stubs)?,
            omit: prefixes("--omit", &self.settings.omit)?,
            is_trial: false,
            invocation: None,
            known: None,
        })
    }

    pub fn check_variables(&self, environment: &dyn Environment) -> Result<(), BadOption> {
        for name in &self.settings.env {
            if describes_machine(name) {
                return Err(BadOption::OfMachine(name.clone()));
            }
            if environment.var(name).is_none() && !self.earlier_run.env.contains_key(name) {
                return Err(BadOption::NotSet(name.clone()));
            }
        }
        Ok(())
    }

    fn redactor(&self, environment: &dyn Environment) -> Result<Redactor, BadOption> {
        if self.settings.redact_json.iter().any(String::is_empty) {
            return Err(BadOption::Empty("--redact-json"));
        }
        let mut redactor = Redactor {
            detectors: !self.settings.no_default_redaction,
            json_fields: self.settings.redact_json.clone(),
            ..Redactor::default()
        };
        let compile = |source: &str| {
            go_regex::compile(source).map_err(|error| BadOption::Regex("--redact", error))
        };
        for source in &self.redact {
            // It is compiled as written first, so that an error quotes what the user wrote.
            compile(source)?;
            redactor.regexes.push(compile(&format!("(?m){source}"))?);
        }
        for source in &self.settings.keep {
            let regex = go_regex::compile(source).map_err(|it| BadOption::Regex("--keep", it))?;
            redactor.kept.push(regex);
        }
        redactor.add_variables(&secret_variables(&self.redact_env, environment));
        let named = |(key, value): (&String, &Bytes)| Some((secret_id(key)?, value.clone()));
        let secrets = self
            .with
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .filter_map(named);
        redactor.add_variables(&Vec::from_iter(secrets));
        Ok(redactor)
    }
}

fn prefixes(flag: &'static str, lines: &[String]) -> Result<Vec<StubPrefix>, BadOption> {
    let mut prefixes = Vec::new();
    for line in lines {
        let words: Vec<Bytes> = line.split_whitespace().map(Bytes::from).collect();
        if words.is_empty() {
            return Err(BadOption::Empty(flag));
        }
        prefixes.push(StubPrefix(words));
    }
    Ok(prefixes)
}
