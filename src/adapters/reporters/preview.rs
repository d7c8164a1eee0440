//! What `--dry-run` shows.

use crate::domain::redaction::Redactor;
use crate::domain::scenario::commands::Allowlist;
use crate::domain::scenario::{Content, Events, FileSource, Scenario, Step};
use crate::domain::text::{Bytes, Glob, Keyword, command_line, plural};

pub fn preview(
    Scenario { meta, steps }: &Scenario,
    allowlist: &Allowlist,
    redactor: &Redactor,
) -> Vec<String> {
    let mut preview = Preview {
        lines: vec![format!(
            "Scenario {:?}: {}",
            meta.name,
            plural(steps.len(), "step")
        )],
        redactor,
        indent: 2,
    };
    let globs = |globs: &[Glob]| {
        globs
            .iter()
            .map(Glob::as_str)
            .collect::<Vec<_>>()
            .join(", ")
    };
    meta.description
        .iter()
        .for_each(|text| preview.field("description", text.trim()));
    preview.field("order", meta.order.word());
    preview.field("template", meta.template.word());
    meta.vars
        .iter()
        .for_each(|(name, value)| preview.field("var", format!("{name} = {value}")));
    preview.field("intercept", meta.intercept.join(", "));
    meta.passthrough
        .iter()
        .for_each(|rule| preview.field("passthrough", command_line(&rule.argv)));
    allowlist.commands().iter().for_each(|allowed| {
        preview.field(
            "allowlist",
            format!("{} (every command is allowed)", allowed.join(", ")),
        )
    });
    preview.field("deny_env_vars", globs(&meta.deny_env_vars));
    preview.field("redact_env", globs(&meta.redact_env));
    meta.ttl
        .iter()
        .for_each(|ttl| preview.field("session ttl", ttl.to_string()));
    preview.indent = 6;
    steps
        .iter()
        .enumerate()
        .for_each(|(index, step)| preview.step(index, step));
    preview.lines
}

struct Preview<'a> {
    lines: Vec<String>,
    redactor: &'a Redactor,
    indent: usize,
}

impl Preview<'_> {
    fn field(&mut self, name: &str, value: impl AsRef<[u8]>) {
        if !value.as_ref().is_empty() {
            let line = format!(
                "{:indent$}{name}: {}",
                "",
                self.redactor.excerpt(value.as_ref(), 100),
                indent = self.indent
            );
            self.lines.push(line);
        }
    }

    fn content(&mut self, name: &str, content: &Option<Content>) {
        match content {
            Some(Content::Inline(text)) => self.field(name, &**text),
            Some(Content::File(path) | Content::TemplateFile(path)) => {
                self.field(&format!("{name}_file"), &**path)
            }
            None => {}
        }
    }

    fn step(
        &mut self,
        index: usize,
        Step {
            expectation,
            response,
            ..
        }: &Step,
    ) {
        let label: Bytes = self.redactor.mask(expectation.label().as_bytes());
        self.lines
            .extend([String::new(), format!("{:>4}. {label}", index + 1)]);
        self.field(
            "exit",
            format!("{}, calls: ({})", response.exit, expectation.calls),
        );
        expectation
            .chain
            .iter()
            .for_each(|chain| self.field("chain", chain));
        expectation
            .cwd
            .iter()
            .for_each(|cwd| self.field("cwd", &**cwd));
        expectation
            .env
            .iter()
            .for_each(|(name, value)| self.field("env", format!("{name} = {value}")));
        self.content("stdin", &expectation.stdin);
        response
            .delay
            .iter()
            .for_each(|delay| self.field("delay", delay.to_string()));
        response
            .template
            .iter()
            .for_each(|language| self.field("template", language.word()));
        response
            .capture
            .iter()
            .for_each(|(name, value)| self.field("capture", format!("{name} = {value}")));
        for file in &response.files {
            let source = match &file.source {
                FileSource::Content(content) => plural(content.len(), "byte"),
                FileSource::From(fixture) => format!("from {fixture}"),
                FileSource::Link(target) => format!("a link to {target}"),
                FileSource::Folder => "a folder".into(),
            };
            let mode = file
                .mode
                .map_or(String::new(), |mode| format!(", mode {mode:04o}"));
            self.field("writes", format!("{} ({source}{mode})", file.path));
        }
        self.content("stdout", &response.stdout);
        self.content("stderr", &response.stderr);
        let Some(script) = &response.script else {
            return;
        };
        self.field("protocol", if script.jsonrpc { "jsonrpc" } else { "" });
        self.field("strict_json", if script.strict_json { "true" } else { "" });
        script
            .timeout
            .iter()
            .for_each(|timeout| self.field("timeout", timeout.to_string()));
        match &script.events {
            Events::Inline(events) => events
                .iter()
                .for_each(|(_, event)| self.field("script", event.to_string())),
            Events::File(path) => self.field("script_file", &**path),
        }
    }
}
