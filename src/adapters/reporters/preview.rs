//! What `--dry-run` shows.

use std::collections::BTreeMap;
use std::fmt::Display;

use crate::domain::redaction::Redactor;
use crate::domain::scenario::{
    Allowlist, Content, EnvSetting, Expectation, FileEffect, FileSource, Meta, NumberedEvent,
};
use crate::domain::text::{Glob, Keyword, command_line, plural};
use crate::domain::validation::{
    Body, Reply, ReplyOutput, ValidEvents, ValidScenario, ValidScript,
};

const LONGEST_VALUE: usize = 100;

pub fn preview(
    scenario: &ValidScenario,
    allowlist: &Allowlist,
    redactor: &Redactor,
) -> Vec<String> {
    let meta = scenario.meta();
    let title = format!(
        "Scenario {:?}: {}",
        meta.name,
        plural(scenario.steps().len(), "step")
    );
    let mut preview = Preview {
        lines: vec![title],
        redactor,
        indent: 2,
    };
    preview.meta(meta, allowlist);
    preview.indent = 6;
    for (index, step) in scenario.steps().iter().enumerate() {
        let label = redactor.mask(step.expectation.label().as_bytes());
        preview.lines.push(String::new());
        preview.lines.push(format!("{:>4}. {label}", index + 1));
        preview.field(
            "exit",
            format!(
                "{}, calls: ({})",
                exit_of(&step.reply),
                step.expectation.calls
            ),
        );
        preview.expectation(&step.expectation);
        preview.reply(&step.reply, meta);
    }
    for stub in scenario.stubs() {
        let label = redactor.mask(stub.expectation.label().as_bytes());
        preview.lines.push(String::new());
        preview.lines.push(format!("stub: {label}"));
        preview.field("exit", exit_of(&stub.reply));
        preview.expectation(&stub.expectation);
        preview.reply(&stub.reply, meta);
    }
    preview.lines
}

fn exit_of(reply: &Reply) -> String {
    match reply.fixed_exit() {
        Some(code) => code.to_string(),
        None => "that of run".into(),
    }
}

struct Preview<'a> {
    lines: Vec<String>,
    redactor: &'a Redactor,
    indent: usize,
}

impl Preview<'_> {
    /// An empty value is left out.
    fn field(&mut self, name: &str, value: impl AsRef<[u8]>) {
        if !value.as_ref().is_empty() {
            let shown = self.redactor.excerpt(value.as_ref(), LONGEST_VALUE);
            self.lines.push(format!(
                "{:indent$}{name}: {shown}",
                "",
                indent = self.indent
            ));
        }
    }

    fn optional(&mut self, name: &str, value: Option<impl Display>) {
        if let Some(value) = value {
            self.field(name, value.to_string());
        }
    }

    fn pairs(&mut self, name: &str, pairs: &BTreeMap<String, impl Display>) {
        for (key, value) in pairs {
            self.field(name, format!("{key} = {value}"));
        }
    }

    fn globs(&mut self, name: &str, globs: &[Glob]) {
        let sources: Vec<_> = globs.iter().map(Glob::as_str).collect();
        self.field(name, sources.join(", "));
    }

    fn meta(&mut self, meta: &Meta, allowlist: &Allowlist) {
        self.optional("description", meta.description.as_deref().map(str::trim));
        self.field("order", meta.order.word());
        self.field("template", meta.template.word());
        self.pairs("var", &meta.vars);
        for (name, path) in &meta.dirs {
            let path = path.clone().unwrap_or("given by --dir".into());
            self.field("dir", format!("{name} = {path}"));
        }
        for (name, setting) in &meta.env {
            let shown = match setting {
                EnvSetting::Value(value) => format!("{name} = {value}"),
                EnvSetting::Default(value) => format!("{name} = {value}, unless it is set"),
                EnvSetting::Unset => format!("{name} is unset"),
            };
            self.field("env", shown);
        }
        self.field("watch_env", meta.watch_env.join(", "));
        self.field("intercept", meta.intercept.join(", "));
        self.field("absent", meta.absent.join(", "));
        self.optional("seal", meta.seal.map(Keyword::word));
        self.globs("seal_except", &meta.seal_except);
        for rule in &meta.passthrough {
            self.field("passthrough", command_line(rule));
        }
        for rule in &meta.never {
            self.field("never", command_line(rule));
        }
        if let Some(allowed) = allowlist.commands() {
            self.field(
                "allowlist",
                format!("{} (every command is allowed)", allowed.join(", ")),
            );
        }
        self.globs("deny_env_vars", &meta.deny_env_vars);
        self.globs("redact_env", &meta.redact_env);
        self.optional("session ttl", meta.ttl);
    }

    fn expectation(&mut self, expectation: &Expectation) {
        self.optional("id", expectation.id.as_ref());
        self.field("chain", expectation.chains.join(", "));
        self.optional("cwd", expectation.cwd.as_ref());
        self.pairs("env", &expectation.env);
        for name in &expectation.unset_env {
            self.field("env", format!("{name} is unset"));
        }
        for file in &expectation.files {
            self.field("reads", format!("{} ({})", file.path, file.check));
        }
        if let Some(check) = &expectation.stdin_check {
            self.field("stdin", check.to_string());
        }
        if let Some(data) = &expectation.stdin_data {
            self.field(
                &format!("stdin_{}", data.format.word()),
                data.value.to_string(),
            );
        }
        match &expectation.stdin {
            Some(Content::Inline(text)) => self.field("stdin", &**text),
            Some(Content::File(path)) => self.field("stdin_file", &**path),
            None => {}
        }
    }

    fn reply(&mut self, reply: &Reply, meta: &Meta) {
        self.optional("delay", reply.delay);
        if reply.language != meta.template {
            self.field("template", reply.language.word());
        }
        self.pairs("capture", &reply.capture);
        for file in &reply.files {
            self.file(file);
        }
        match &reply.body {
            Body::Streams { stdout, stderr } => {
                self.printed("stdout", stdout);
                self.printed("stderr", stderr);
            }
            Body::Script(script) => self.script(script),
            Body::Command(code) => self.field("run", &**code),
        }
    }

    fn file(&mut self, file: &FileEffect) {
        let mut details = match &file.source {
            FileSource::Content(content) => plural(content.len(), "byte"),
            FileSource::From(fixture) => format!("from {fixture}"),
            FileSource::Link(target) => format!("a link to {target}"),
            FileSource::Folder => "a folder".into(),
            FileSource::Tree(fixture) => format!("a folder from {fixture}"),
            FileSource::Remove => return self.field("removes", file.path.to_string()),
        };
        if let Some(mode) = file.mode {
            details += &format!(", mode {mode:04o}");
        }
        self.field("writes", format!("{} ({details})", file.path));
    }

    fn printed(&mut self, name: &str, printed: &Option<ReplyOutput>) {
        match printed {
            Some(ReplyOutput::Inline(text)) => self.field(name, &**text),
            Some(ReplyOutput::File(path) | ReplyOutput::TemplateFile(path)) => {
                self.field(&format!("{name}_file"), &**path)
            }
            None => {}
        }
    }

    fn script(&mut self, script: &ValidScript) {
        if let Some(protocol) = script.protocol {
            self.field("protocol", protocol.word());
        }
        if script.any_order {
            self.field("order", "any");
        }
        for path in &script.ignore_json {
            self.field("ignore_json", path.as_str());
        }
        if script.strict_json {
            self.field("strict_json", "true");
        }
        self.optional("timeout", script.timeout);
        match &script.events {
            ValidEvents::Inline(events) => {
                for NumberedEvent { event, .. } in events {
                    self.field("script", event.to_string());
                }
            }
            ValidEvents::File(path) => self.field("script_file", &**path),
        }
    }
}
