//! Loads a scenario and checks what its form alone does not show: patterns, templates, captures, fixtures.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::io::Read;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;

use crate::domain::limits;
use crate::domain::pattern::{self, Part, References, as_template, is_declared, patterns_in};
use crate::domain::scenario::commands::{self, Allowlist};
use crate::domain::scenario::{
    Content, EVERY_PROGRAM, Event, Events, FileEffect, FileSource, Findings, Fixtures, Line, Meta,
    Order, Scenario, Script, Step, Template, read_events,
};
use crate::domain::text::{Bytes, go_regex, is_identifier};
use crate::ports::{Renderers, ScenarioSource};

pub struct Loaded {
    pub scenario: Scenario,
    pub findings: Findings,
    pub capture_count: usize,
    pub longest_delay: Option<(Duration, Line)>,
}

pub fn validate(
    source: &dyn ScenarioSource,
    fixtures: &dyn Fixtures,
    renderers: Renderers,
) -> Loaded {
    let (mut scenario, mut findings) = source.read();
    let allowlist = Allowlist::new(&scenario, None);
    for (command, line) in commands::named_in(&scenario) {
        allowlist
            .check(&command)
            .unwrap_or_else(|error| findings.error(line, error));
    }
    let Scenario { meta, steps } = &mut scenario;
    if meta.allowed_commands.is_some() && meta.intercept.iter().any(|name| name == EVERY_PROGRAM) {
        findings.warn(
            meta.line,
            "the allowlist narrows intercept \"*\": every other program runs for real",
        );
    }
    let mut checker = Checker {
        meta,
        fixtures,
        renderers,
        findings,
        line: meta.line,
        defined: HashSet::new(),
        awaited: Vec::new(),
        regexes: HashSet::new(),
        fixture_references: HashMap::new(),
        longest_delay: None,
    };
    let group = |step: &Step| step.expectation.group.as_ref().map(|group| group.number);
    for block in steps.chunk_by_mut(|a, b| {
        meta.order != Order::Strict || (group(a).is_some() && group(a) == group(b))
    }) {
        let unordered = block.len() > 1;
        block.iter_mut().for_each(|step| checker.step(step));
        checker.settle(unordered);
    }
    for rule in &meta.passthrough {
        checker.line = rule.line;
        checker.argv(&rule.argv);
        checker.settle(false);
    }
    let Checker {
        mut findings,
        defined,
        longest_delay,
        ..
    } = checker;
    findings.tidy();
    // A temporary path takes a second, hidden name.
    Loaded {
        scenario,
        findings,
        capture_count: 2 * defined.len(),
        longest_delay,
    }
}

struct Checker<'a> {
    meta: &'a Meta,
    fixtures: &'a dyn Fixtures,
    renderers: Renderers<'a>,
    findings: Findings,
    line: Line,
    defined: HashSet<String>,
    /// Captures that were read before their definition. In an unordered block a sibling may yet define them.
    awaited: Vec<(String, Line)>,
    regexes: HashSet<String>,
    fixture_references: HashMap<(Bytes, Template), Option<References>>,
    longest_delay: Option<(Duration, Line)>,
}

impl Checker<'_> {
    fn report<T>(&mut self, field: &str, result: Result<T, impl Display>) -> Option<T> {
        result
            .map_err(|error| {
                self.findings
                    .error(self.line, format!("{field}: {error:#}"))
            })
            .ok()
    }

    fn settle(&mut self, unordered: bool) {
        for (id, line) in std::mem::take(&mut self.awaited) {
            if !(unordered && self.defined.contains(&id)) {
                self.findings.error(
                    line,
                    format!("forward reference: no earlier step defines the capture {id:?}"),
                );
            }
        }
    }

    fn define(&mut self, id: &str) {
        if !is_identifier(id) {
            self.findings.error(
                self.line,
                format!("the capture name {id:?} must match [a-zA-Z_][a-zA-Z0-9_]*"),
            );
        } else if self.meta.vars.contains_key(id) {
            self.findings.error(
                self.line,
                format!("the capture {id:?} conflicts with the meta.vars key of that name"),
            );
        }
        self.defined.insert(id.into());
    }

    fn read_capture(&mut self, id: &str) {
        if !self.defined.contains(id) {
            self.awaited.push((id.into(), self.line));
        }
    }

    fn delay(&mut self, delay: Duration) {
        if self
            .longest_delay
            .is_none_or(|(longest, _)| delay > longest)
        {
            self.longest_delay = Some((delay, self.line));
        }
    }

    fn step(
        &mut self,
        Step {
            expectation,
            response,
            lines,
        }: &mut Step,
    ) {
        // A field and its `_file` twin exclude each other, so one name finds either.
        let line_of = |field| {
            lines
                .0
                .iter()
                .find(|(name, _)| name.starts_with(field))
                .map_or(expectation.line, |(_, line)| *line)
        };
        self.line = line_of("argv");
        self.argv(&expectation.argv);
        self.line = line_of("cwd");
        expectation
            .cwd
            .iter()
            .for_each(|pattern| self.pattern("cwd", pattern));
        self.line = line_of("env");
        expectation
            .env
            .values()
            .for_each(|pattern| self.pattern("env", pattern));
        self.line = line_of("stdin");
        match &expectation.stdin {
            Some(Content::Inline(pattern)) => self.pattern("stdin", pattern),
            Some(Content::File(path) | Content::TemplateFile(path)) => {
                self.report("stdin_file", self.fixtures.open(path));
            }
            None => {}
        }

        self.line = line_of("capture");
        response.capture.keys().for_each(|id| self.define(id));
        self.line = line_of("delay");
        response.delay.iter().for_each(|delay| self.delay(delay.0));
        let language = response.template.unwrap_or(self.meta.template);
        for (field, content) in [
            ("stdout", &mut response.stdout),
            ("stderr", &mut response.stderr),
        ] {
            self.line = line_of(field);
            match content {
                Some(Content::Inline(text)) => self.template(field, language, text),
                Some(Content::File(path)) if self.is_template_file(field, language, path) => {
                    *content = Some(Content::TemplateFile(path.clone()));
                }
                _ => {}
            }
        }
        self.line = line_of("files");
        response
            .files
            .iter()
            .for_each(|file| self.file(file, language));
        if let Some(script) = &mut response.script {
            self.line = line_of("script");
            let expects = self.script(script, language);
            script.expects = self.report("script_file", expects).unwrap_or_default();
            if script.expects > 0 && expectation.stdin.is_some() {
                self.findings.error(
                    line_of("stdin"),
                    "match.stdin takes all the input, so the script's expect would get none",
                );
            }
        }
    }

    fn file(&mut self, file: &FileEffect, language: Template) {
        self.template("files: path", language.for_paths(), &file.path);
        match &file.source {
            FileSource::Content(text) => self.template("files: content", language, text),
            FileSource::Link(target) => self.template("files: link", language.for_paths(), target),
            FileSource::From(path) => drop(self.report("files: from", self.fixtures.locate(path))),
            FileSource::Folder => {}
        }
    }

    fn script(&mut self, script: &Script, language: Template) -> Result<usize> {
        let mut expects = 0;
        for event in read_events(&script.events, self.fixtures)? {
            let (line, event) = event?;
            let field = match &script.events {
                Events::File(path) => format!("{path}:{}", line.0),
                Events::Inline(_) => {
                    self.line = line;
                    "script".into()
                }
            };
            expects += usize::from(event.awaits_input());
            match &event {
                Event::Stdout(text) | Event::Stderr(text) => self.template(&field, language, text),
                Event::Expect(pattern) if pattern.contains(&b'\n') => {
                    self.findings.error(
                        self.line,
                        format!("{field}: expect is one line, without its line end"),
                    );
                }
                Event::Expect(pattern) => self.pattern(&field, pattern),
                Event::ExpectJson(value) => patterns_in(value)
                    .iter()
                    .for_each(|text| self.pattern(&field, text.as_bytes())),
                Event::Sleep(duration) => self.delay(duration.0),
                Event::ExpectExact(_) | Event::ExpectBytes(_) | Event::Wait(_) => {}
            }
        }
        Ok(expects)
    }

    fn argv(&mut self, argv: &[Bytes]) {
        for argument in argv
            .iter()
            .skip(1)
            .filter(|argument| !pattern::is_rest(argument))
        {
            if argument.contains(&0) {
                self.findings
                    .error(self.line, "argv: no argument can hold a NUL byte");
            }
            self.pattern("argv", argument);
        }
    }

    fn pattern(&mut self, field: &str, source: &[u8]) {
        for part in pattern::parse(source, self.meta) {
            match part {
                Part::Capture(id) => self.read_capture(id),
                Part::Regex(regex) | Part::Vary { regex, .. } if !self.regexes.contains(regex) => {
                    let compiled = self.report(field, go_regex::compile(regex));
                    self.regexes.extend(compiled.map(|_| regex.into()));
                }
                Part::Text(text) => self.suspicious_text(field, text),
                _ => {}
            }
            part.binds().iter().for_each(|id| self.define(id));
        }
    }

    /// Spaces inside the braces suggest that a pattern was meant, rather than a tool's own `{{.Id}}`.
    fn suspicious_text(&mut self, field: &str, text: &[u8]) {
        let name = text
            .split_once_str("{{ .")
            .and_then(|(_, rest)| rest.split_once_str(" "))
            .map(|(name, _)| name);
        if let Some(name) = name
            .and_then(|name| name.to_str().ok())
            .filter(|name| is_identifier(name))
        {
            let reason = match name {
                "rest" => "it is a pattern only as a whole argument",
                "regex" | "bind" | "temp" | "vary" => "its argument must be in double quotes",
                _ => "meta.vars does not declare it",
            };
            self.findings.warn(
                self.line,
                format!("{field}: {{{{ .{name} }}}} is matched as plain text, since {reason}"),
            );
        }
    }

    fn references(&self, language: Template, content: &[u8]) -> Result<Option<References>> {
        let template = self.renderers.of(language).zip(as_template(content));
        let references = template
            .map(|(renderer, source)| renderer.references(source))
            .transpose();
        references.context("invalid template (for text that is none, set \"template: none\")")
    }

    fn template(&mut self, field: &str, language: Template, content: &[u8]) {
        if let Some(Some(references)) = self.report(field, self.references(language, content)) {
            self.names(field, &references);
        }
    }

    fn names(&mut self, field: &str, references: &References) {
        references
            .captures
            .iter()
            .for_each(|id| self.read_capture(id));
        for name in references
            .variables
            .iter()
            .filter(|name| !is_declared(self.meta, name))
        {
            let message = format!(
                "{field}: meta.vars does not declare {name:?}, so it is empty unless the environment sets it"
            );
            self.findings.warn(self.line, message);
        }
    }

    fn is_template_file(&mut self, field: &str, language: Template, path: &Bytes) -> bool {
        let (field, key) = (format!("{field}_file"), (path.clone(), language));
        if !self.fixture_references.contains_key(&key) {
            let references = self
                .read_if_template(language, path)
                .and_then(|content| self.references(language, &content));
            let Some(references) = self.report(&field, references) else {
                return false;
            };
            self.fixture_references.insert(key.clone(), references);
        }
        self.fixture_references[&key]
            .clone()
            .map(|references| self.names(&field, &references))
            .is_some()
    }

    /// The content of a fixture if it is a template, and otherwise nothing. Others may be too large to hold.
    fn read_if_template(&self, language: Template, path: &Bytes) -> Result<Bytes> {
        let mut reader = self.fixtures.open(path)?;
        if language == Template::None {
            return Ok(Bytes::default());
        }
        let (mut window, mut size, mut has_action) = (Vec::new(), 0, false);
        loop {
            let added = reader.by_ref().take(1 << 20).read_to_end(&mut window)?;
            let valid = match str::from_utf8(&window) {
                Ok(_) => window.len(),
                Err(error) if error.error_len().is_none() && added > 0 => error.valid_up_to(),
                Err(_) => return Ok(Bytes::default()),
            };
            (size, has_action) = (size + added, has_action || pattern::has_braces(&window));
            if added == 0 {
                break;
            }
            window.drain(..valid - usize::from(window.ends_with(b"{")));
        }
        let fits = !has_action || size <= limits::SCENARIO_BYTES;
        ensure!(
            fits,
            "{path} is a template larger than the limit of 64 MiB; if it is none, set \"template: none\""
        );
        if has_action {
            Ok(self.fixtures.read(path)?)
        } else {
            Ok(Bytes::default())
        }
    }
}
