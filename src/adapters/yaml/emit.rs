//! Writes what a recording can hold as YAML. The layout is ours because serde_yaml has no flow style for
//! `argv`, and quotes a whole block for one tab.

use std::fmt::Display;

use super::scalar::{block, inline, json, list};
use crate::domain::scenario::{
    Content, Event, Events, FileEffect, FileSource, Meta, Order, Scenario, Script, Step,
};
use crate::domain::text::{Bytes, Keyword};

#[derive(Default)]
struct YamlWriter(String);

pub fn emit(Scenario { meta, steps, .. }: &Scenario) -> String {
    let mut writer = YamlWriter::default();
    writer.meta(meta);
    writer.line(0, "steps:");
    let mut open_group = None;
    for (index, step) in steps.iter().enumerate() {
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
    (step.expectation.argv, step.expectation.stdin) = (argv, stdin.map(Content::Inline));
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
        meta.description
            .iter()
            .for_each(|text| self.text(2, "description", text.as_bytes()));
        self.text(2, "template", meta.template.word().as_bytes());
        if meta.order != Order::Strict {
            self.text(2, "order", meta.order.word().as_bytes());
        }
        if !meta.intercept.is_empty() {
            self.line(
                2,
                format_args!(
                    "intercept: {}",
                    list(meta.intercept.iter().map(String::as_bytes))
                ),
            );
        }
        if !meta.redact_env.is_empty() {
            self.line(2, "security:");
            self.line(
                4,
                format_args!(
                    "redact_env: {}",
                    list(meta.redact_env.iter().map(|glob| glob.as_str().as_bytes()))
                ),
            );
        }
    }

    fn step(
        &mut self,
        indent: usize,
        Step {
            expectation,
            response,
            ..
        }: &Step,
    ) {
        let inner = indent + 4;
        self.line(indent, "- match:");
        self.line(
            inner,
            format_args!(
                "argv: {}",
                list(expectation.argv.iter().map(|argument| &**argument))
            ),
        );
        expectation
            .cwd
            .iter()
            .for_each(|cwd| self.text(inner, "cwd", cwd));
        self.content(inner, "stdin", &expectation.stdin);
        expectation
            .chain
            .iter()
            .for_each(|chain| self.text(indent + 2, "chain", chain.as_bytes()));
        self.line(indent + 2, "respond:");
        self.line(inner, format_args!("exit: {}", response.exit));
        response
            .delay
            .iter()
            .for_each(|delay| self.line(inner, format_args!("delay: {delay}")));
        response
            .template
            .iter()
            .for_each(|language| self.text(inner, "template", language.word().as_bytes()));
        self.content(inner, "stdout", &response.stdout);
        self.content(inner, "stderr", &response.stderr);
        response
            .script
            .iter()
            .for_each(|script| self.script(inner, script));
        if !response.files.is_empty() {
            self.line(inner, "files:");
            response
                .files
                .iter()
                .for_each(|file| self.file(inner + 2, file));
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
        let switches = [
            (script.jsonrpc, "protocol: jsonrpc"),
            (script.strict_json, "strict_json: true"),
        ];
        switches
            .iter()
            .filter(|(on, _)| *on)
            .for_each(|(_, setting)| self.line(indent, setting));
        script
            .timeout
            .iter()
            .for_each(|timeout| self.line(indent, format_args!("timeout: {timeout}")));
        let events = match &script.events {
            Events::File(path) => return self.text(indent, "script_file", path),
            Events::Inline(events) => events,
        };
        self.line(
            indent,
            if events.is_empty() {
                "script: []"
            } else {
                "script:"
            },
        );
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
