//! Writes what a recording can hold as YAML. The layout is ours because serde_yaml has no flow
//! style for `argv`, and quotes a whole block for one tab.

use std::fmt::Display;

use super::scalar::{block, inline, json, list};
use crate::domain::scenario::{
    Content, Event, Events, Expectation, FileEffect, FileSource, Meta, Order, RecordedWith,
    Response, Scenario, Script, Step,
};
use crate::domain::text::{Bytes, Keyword};

#[derive(Default)]
struct YamlWriter(String);

pub fn emit(scenario: &Scenario) -> String {
    let mut writer = YamlWriter::default();
    writer.meta(&scenario.meta);
    writer.line(0, "steps:");
    let mut open_group = None;
    for (index, step) in scenario.steps.iter().enumerate() {
        if index > 0 {
            writer.0.push('\n');
        }
        let group = step.expectation.group.as_ref();
        if group.is_some() && group != open_group {
            writer.line(2, "- group:");
            writer.line(6, "mode: unordered");
            writer.line(6, "steps:");
        }
        open_group = group;
        writer.step(if group.is_some() { 8 } else { 2 }, step);
    }
    writer.0
}

/// A step that takes a call with these patterns.
pub fn step_to_paste(argv: Vec<Bytes>, stdin: Option<Bytes>) -> String {
    let mut step = Step::default();
    step.expectation.argv = argv;
    step.expectation.stdin = stdin.map(Content::Inline);
    let mut writer = YamlWriter::default();
    writer.step(2, &step);
    writer.0
}

impl YamlWriter {
    fn line(&mut self, indent: usize, text: impl Display) {
        self.0 += &format!("{:indent$}{text}\n", "");
    }

    fn text(&mut self, indent: usize, key: &str, bytes: &[u8]) {
        self.line(indent, format_args!("{key}: {}", block(bytes, indent)));
    }

    fn content(&mut self, indent: usize, key: &str, content: &Option<Content>) {
        match content {
            Some(Content::Inline(bytes)) => self.text(indent, key, bytes),
            Some(Content::File(path)) => self.text(indent, &format!("{key}_file"), path),
            None => {}
        }
    }

    fn meta(&mut self, meta: &Meta) {
        self.line(0, "meta:");
        self.text(2, "name", meta.name.as_bytes());
        if let Some(description) = &meta.description {
            self.text(2, "description", description.as_bytes());
        }
        self.text(2, "template", meta.template.word().as_bytes());
        if meta.order != Order::Strict {
            self.text(2, "order", meta.order.word().as_bytes());
        }
        if !meta.intercept.is_empty() {
            let names = list(meta.intercept.iter().map(String::as_bytes));
            self.line(2, format_args!("intercept: {names}"));
        }
        if !meta.absent.is_empty() {
            let names = list(meta.absent.iter().map(String::as_bytes));
            self.line(2, format_args!("absent: {names}"));
        }
        if let Some(seal) = meta.seal {
            self.text(2, "seal", seal.word().as_bytes());
        }
        if !meta.seal_except.is_empty() {
            let globs = list(meta.seal_except.iter().map(|glob| glob.as_str().as_bytes()));
            self.line(2, format_args!("seal_except: {globs}"));
        }
        if let Some(RecordedWith { seal: Some(seal) }) = meta.recorded {
            self.line(2, format_args!("recorded: {{seal: {}}}", seal.word()));
        }
        if !meta.redact_env.is_empty() {
            let globs = list(meta.redact_env.iter().map(|glob| glob.as_str().as_bytes()));
            self.line(2, "security:");
            self.line(4, format_args!("redact_env: {globs}"));
        }
    }

    fn step(&mut self, indent: usize, step: &Step) {
        self.line(indent, "- match:");
        self.criteria(indent + 4, &step.expectation);
        if let Some(chain) = &step.expectation.chain {
            self.text(indent + 2, "chain", chain.as_bytes());
        }
        self.line(indent + 2, "respond:");
        self.response(indent + 4, &step.response);
    }

    fn criteria(&mut self, indent: usize, expectation: &Expectation) {
        let argv = list(expectation.argv.iter().map(|argument| &**argument));
        self.line(indent, format_args!("argv: {argv}"));
        if let Some(cwd) = &expectation.cwd {
            self.text(indent, "cwd", cwd);
        }
        self.content(indent, "stdin", &expectation.stdin);
    }

    fn response(&mut self, indent: usize, response: &Response) {
        self.line(indent, format_args!("exit: {}", response.exit));
        if let Some(delay) = response.delay {
            self.line(indent, format_args!("delay: {delay}"));
        }
        if let Some(language) = response.template {
            self.text(indent, "template", language.word().as_bytes());
        }
        self.content(indent, "stdout", &response.stdout);
        self.content(indent, "stderr", &response.stderr);
        if let Some(script) = &response.script {
            self.script(indent, script);
        }
        if !response.files.is_empty() {
            self.line(indent, "files:");
            for file in &response.files {
                self.file(indent + 2, file);
            }
        }
    }

    fn file(&mut self, indent: usize, FileEffect { path, source, mode }: &FileEffect) {
        let source = match source {
            FileSource::Content(content) => format!("content: {}", inline(content)),
            FileSource::From(fixture) => format!("from: {}", inline(fixture)),
            FileSource::Link(target) => format!("link: {}", inline(target)),
            FileSource::Folder => "folder: true".into(),
        };
        let mode = mode.map_or(String::new(), |mode| format!(", mode: \"{mode:04o}\""));
        self.line(
            indent,
            format_args!("- {{path: {}, {source}{mode}}}", inline(path)),
        );
    }

    fn script(&mut self, indent: usize, script: &Script) {
        if script.jsonrpc {
            self.line(indent, "protocol: jsonrpc");
        }
        if script.strict_json {
            self.line(indent, "strict_json: true");
        }
        if let Some(timeout) = script.timeout {
            self.line(indent, format_args!("timeout: {timeout}"));
        }
        match &script.events {
            Events::File(path) => self.text(indent, "script_file", path),
            Events::Inline(events) if events.is_empty() => self.line(indent, "script: []"),
            Events::Inline(events) => self.events(indent, events),
        }
    }

    fn events(&mut self, indent: usize, events: &[Event]) {
        self.line(indent, "script:");
        for event in events {
            let event = match event {
                Event::Stdout(text) => format!("stdout: {}", block(text, indent + 4)),
                Event::Stderr(text) => format!("stderr: {}", block(text, indent + 4)),
                Event::Expect(pattern) => format!("expect: {}", inline(pattern)),
                Event::ExpectExact(bytes) => format!("expect_exact: {}", inline(bytes)),
                Event::ExpectJson(value) => format!("expect_json: {}", json(value)),
                Event::ExpectBytes(_) | Event::Sleep(_) | Event::Wait(_) => event.to_string(),
            };
            self.line(indent + 2, format_args!("- {event}"));
        }
    }
}
