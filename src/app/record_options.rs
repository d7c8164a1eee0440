//! What a person asks of a recording, and the rules that follow from it.

use std::path::Path;

use crate::domain::recording::{ComposeRules, StubPrefix, Watch};
use crate::domain::redaction::{Redactor, secret_variables};
use crate::domain::scenario::{Dirs, Meta, NamedFolder, Order, RecordedWith, Run, SealMode};
use crate::domain::system::Environment;
use crate::domain::text::go_regex::{self, RegexError};
use crate::domain::text::{Bytes, Glob};

#[derive(Clone, Default)]
pub struct RecordOptions {
    /// The default is the name of the scenario's file.
    pub name: Option<String>,
    pub description: Option<String>,
    pub order: Option<Order>,
    /// With no commands, the command that is run is itself the one step.
    pub commands: Vec<String>,
    pub redact_env: Vec<Glob>,
    pub redact: Vec<String>,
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
    /// Each is the words that the calls to store as stubs start with.
    pub stubs: Vec<String>,
    pub allow_empty: bool,
    pub seal: Option<SealMode>,
    pub dirs: Vec<NamedFolder>,
    pub check: bool,
    pub expect_output: bool,
    /// A run that ends otherwise replaces no recording.
    pub required_exit: Option<i32>,
    /// Other runs write to this database at any time, so it is never taken for a tool's work.
    pub results: Option<Bytes>,
    /// These have no flag. They come from the scenario that is recorded over.
    pub seal_except: Vec<Glob>,
    pub earlier_dirs: Dirs,
    pub earlier_run: Run,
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
}

impl RecordOptions {
    pub fn watch(&self) -> Watch {
        Watch {
            named_files: !self.no_files,
            input_files: !self.no_input_files,
            file_globs: self.capture_files.clone(),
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
        if self.allow_empty && self.commands.is_empty() {
            return Err(BadOption::NeverEmpty);
        }
        if self.expect_output && self.commands.is_empty() {
            return Err(BadOption::NoOutputOfItsOwn);
        }
        Ok(Meta {
            name,
            description: self.description.clone(),
            order: self.order.unwrap_or_default(),
            dirs: self.earlier_dirs.clone(),
            seal_except: self.seal_except.clone(),
            recorded: Some(self.settings()),
            intercept: self.commands.clone(),
            watch_env: self
                .watch_env
                .iter()
                .map(|glob| glob.as_str().into())
                .collect(),
            seal: Some(SealMode::Auto),
            redact_env: self.redact_env.clone(),
            ..Meta::default()
        })
    }

    /// What `meta` does not say by itself.
    fn settings(&self) -> RecordedWith {
        RecordedWith {
            commands: Some(self.commands.clone()),
            redact_patterns: self.redact.len(),
            redact_json: self.redact_json.clone(),
            no_default_redaction: self.no_default_redaction,
            capture_files: self.capture_files.clone(),
            no_files: self.no_files,
            no_input_files: self.no_input_files,
            watch_env: self.watch_env.clone(),
            vary: self.vary.clone(),
            exact: self.exact,
            timing: self.timing,
            ignore_json: self.ignore_json.clone(),
            pty: self.pty,
            stubs: self.stubs.clone(),
            allow_empty: self.allow_empty,
            check: self.check,
            expect_output: self.expect_output,
            seal: self.seal.filter(|seal| *seal != SealMode::Off),
        }
    }

    pub fn rules(
        &self,
        meta: Meta,
        environment: &dyn Environment,
    ) -> Result<ComposeRules, BadOption> {
        let redactor = self.redactor(environment)?;
        let mut vary = Vec::new();
        for source in &self.vary {
            let regex =
                go_regex::compile(source).map_err(|error| BadOption::Regex("--vary", error))?;
            vary.push((source.clone(), regex));
        }
        let vary = if self.exact { None } else { Some(vary) };
        Ok(ComposeRules {
            meta,
            redactor,
            vary,
            timing: self.timing,
            ignore_json: self.ignore_json.clone(),
            stubs: self.stub_prefixes()?,
            invocation: None,
            known: None,
        })
    }

    fn stub_prefixes(&self) -> Result<Vec<StubPrefix>, BadOption> {
        let mut prefixes = Vec::new();
        for line in &self.stubs {
            let words: Vec<Bytes> = line.split_whitespace().map(Bytes::from).collect();
            if words.is_empty() {
                return Err(BadOption::Empty("--stub"));
            }
            prefixes.push(StubPrefix(words));
        }
        Ok(prefixes)
    }

    fn redactor(&self, environment: &dyn Environment) -> Result<Redactor, BadOption> {
        if self.redact_json.iter().any(String::is_empty) {
            return Err(BadOption::Empty("--redact-json"));
        }
        let mut redactor = Redactor::default();
        redactor.detectors = !self.no_default_redaction;
        redactor.json_fields = self.redact_json.clone();
        let compile = |source: &str| {
            go_regex::compile(source).map_err(|error| BadOption::Regex("--redact", error))
        };
        for source in &self.redact {
            // It is compiled as written first, so that an error quotes what the user wrote.
            compile(source)?;
            redactor.regexes.push(compile(&format!("(?m){source}"))?);
        }
        redactor.add_variables(&secret_variables(&self.redact_env, environment));
        Ok(redactor)
    }
}
