//! Writes what a recording can hold as YAML. The layout is ours because serde_yaml has no flow
//! style for `argv`, and quotes a whole block for one tab.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::recorded::write_recorded;
use super::scalar::{block, inline, json, json_text, list};
use crate::domain::scenario::{
    Allow, Bounds, Branch, Clock, Content, Data, EnvSetting, Event, Events, ExitCode, Expect,
    Expectation, FileCheck, FileCriterion, FileEffect, FileSource, Flag, Meta, Order, Response,
    Run, Scenario, Script, Step, StepReference,
};
use crate::domain::system::JobFile;
use crate::domain::text::{Bytes, GoDuration, Keyword};

const UNSET: &str = "{unset: true}";

#[derive(Default)]
struct YamlWriter(String);

pub fn emit(scenario: &Scenario) -> String {
    let mut writer = YamlWriter::default();
    writer.meta(&scenario.meta);
    if let Some(run) = &scenario.run {
        writer.run(run);
    }
    if let Some(expect) = &scenario.expect {
        writer.expect(expect);
    }
    if !scenario.stubs.is_empty() {
        writer.line(0, "stubs:");
        for stub in &scenario.stubs {
            writer.step(2, stub, Bounds { min: 0, max: None });
        }
    }
    writer.steps(&scenario.steps);
    if !scenario.branches.is_empty() {
        writer.line(0, "branches:");
    }
    for branch in &scenario.branches {
        writer.branch(branch);
    }
    writer.0
}

/// A step with these criteria, indented to go under `steps`.
pub fn step_to_paste(expectation: Expectation) -> String {
    let step = Step {
        expectation,
        ..Step::default()
    };
    let mut writer = YamlWriter::default();
    writer.step(2, &step, Bounds::default());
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

    fn steps(&mut self, steps: &[Step]) {
        self.line(
            0,
            if steps.is_empty() {
                "steps: []"
            } else {
                "steps:"
            },
        );
        let mut open_group = None;
        for (index, step) in steps.iter().enumerate() {
            if index > 0 {
                self.0.push('\n');
            }
            let group = step.expectation.group.as_ref();
            if group.is_some() && group != open_group {
                self.line(2, "- group:");
                self.line(6, "mode: unordered");
                self.line(6, "steps:");
            }
            open_group = group;
            let indent = if group.is_some() { 8 } else { 2 };
            self.step(indent, step, Bounds::default());
        }
    }

    fn branch(&mut self, branch: &Branch) {
        self.line(
            2,
            format_args!("- name: {}", inline(branch.name.as_bytes())),
        );
        let mut fields = Self::default();
        fields.text(0, "at", branch.at.as_bytes());
        if let Some(call) = branch.call {
            fields.line(0, format_args!("call: {call}"));
        }
        if let Some(response) = &branch.response {
            fields.line(0, "respond:");
            fields.response(2, response);
        }
        if branch.skips_sleeps {
            fields.line(0, "skip_sleeps: true");
        }
        if !branch.steps.is_empty() {
            fields.steps(&branch.steps);
        }
        if let Some(id) = &branch.resume {
            fields.text(0, "resume", id.as_bytes());
        }
        if let Some(expect) = &branch.expect {
            fields.expect(expect);
        }
        for line in fields.0.lines() {
            self.line(if line.is_empty() { 0 } else { 4 }, line);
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
        if !meta.dirs.is_empty() {
            self.line(2, "dirs:");
        }
        for (name, path) in &meta.dirs {
            let path = path.as_ref().map_or("null".into(), |path| inline(path));
            self.line(4, format_args!("{}: {path}", inline(name.as_bytes())));
        }
        if let Some(cwd) = &meta.cwd {
            self.text(2, "cwd", cwd);
        }
        self.environment(meta);
        if !meta.intercept.is_empty() {
            let names = list(meta.intercept.iter().map(String::as_bytes));
            self.line(2, format_args!("intercept: {names}"));
        }
        if meta.intercept_missing {
            self.line(2, "intercept_missing: true");
        }
        if !meta.absent.is_empty() {
            let names = list(meta.absent.iter().map(String::as_bytes));
            self.line(2, format_args!("absent: {names}"));
        }
        if !meta.installed.is_empty() {
            self.line(2, "installed:");
        }
        for (path, answers) in &meta.installed {
            self.line(4, format_args!("{}: {answers:?}", inline(path.as_bytes())));
        }
        if let Some(seal) = meta.seal {
            self.text(2, "seal", seal.word().as_bytes());
        }
        if !meta.seal_except.is_empty() {
            let globs = list(meta.seal_except.iter().map(|glob| glob.as_str().as_bytes()));
            self.line(2, format_args!("seal_except: {globs}"));
        }
        if !meta.never.is_empty() {
            self.line(2, "never:");
        }
        for rule in &meta.never {
            let argv = list(rule.iter().map(|word| &**word));
            self.line(4, format_args!("- {argv}"));
        }
        if let Some(clock) = &meta.clock {
            self.clock(clock);
        }
        if let Some(settings) = &meta.recorded {
            self.line(2, format_args!("recorded: {}", write_recorded(settings)));
        }
        if !meta.redact_env.is_empty() || !meta.secrets.is_empty() {
            self.line(2, "security:");
        }
        if !meta.redact_env.is_empty() {
            let globs = list(meta.redact_env.iter().map(|glob| glob.as_str().as_bytes()));
            self.line(4, format_args!("redact_env: {globs}"));
        }
        if !meta.secrets.is_empty() {
            self.line(4, "secrets:");
        }
        for (id, check) in &meta.secrets {
            self.text(6, id, check);
        }
    }

    fn environment(&mut self, meta: &Meta) {
        if !meta.env.is_empty() {
            self.line(2, "env:");
        }
        for (name, setting) in &meta.env {
            let value = match setting {
                EnvSetting::Value(value) => inline(value),
                EnvSetting::Default(value) => format!("{{default: {}}}", inline(value)),
                EnvSetting::Unset => UNSET.into(),
            };
            self.line(4, format_args!("{}: {value}", inline(name.as_bytes())));
        }
        self.dictionary("match_env", &meta.match_env);
        if !meta.watch_env.is_empty() {
            let entries = list(meta.watch_env.iter().map(String::as_bytes));
            self.line(2, format_args!("watch_env: {entries}"));
        }
    }

    fn dictionary(&mut self, key: &str, entries: &BTreeMap<String, Bytes>) {
        if !entries.is_empty() {
            self.line(2, format_args!("{key}:"));
        }
        for (name, value) in entries {
            let name = inline(name.as_bytes());
            self.line(4, format_args!("{name}: {}", inline(value)));
        }
    }

    fn clock(&mut self, clock: &Clock) {
        self.line(2, "clock:");
        self.line(4, format_args!("time: \"{}\"", clock.time.text()));
        self.text(4, "zone", clock.zone.as_bytes());
        if !clock.answers.is_empty() {
            self.line(4, "answers:");
        }
        for answer in &clock.answers {
            let mut fields = format!("args: {}", list(answer.args.iter().map(|word| &**word)));
            for (name, text) in [("stdout", &answer.stdout), ("stderr", &answer.stderr)] {
                if !text.is_empty() {
                    fields += &format!(", {name}: {}", inline(text));
                }
            }
            if answer.exit != 0 {
                fields += &format!(", exit: {}", answer.exit);
            }
            if !answer.after.is_zero() {
                fields += &format!(", after: {}", GoDuration(answer.after));
            }
            self.line(6, format_args!("- {{{fields}}}"));
        }
    }

    fn run(&mut self, run: &Run) {
        self.line(0, "run:");
        if let Some(StepReference { file, job, step }) = &run.workflow {
            let job = job
                .iter()
                .map(|id| format!(" job: {},", inline(id.as_bytes())));
            let (file, job, step) = (
                inline(file),
                String::from_iter(job),
                inline(step.as_bytes()),
            );
            self.line(
                2,
                format_args!("workflow: {{file: {file},{job} step: {step}}}"),
            );
        } else {
            let words = list(run.command.iter().map(|word| &**word));
            self.line(2, format_args!("command: {words}"));
        }
        self.dictionary("with", &run.with);
        if let Some(cwd) = &run.cwd {
            self.text(2, "cwd", cwd);
        }
        if !run.stdin.is_empty() {
            self.text(2, "stdin", &run.stdin);
        }
        if let Some(timeout) = run.timeout {
            self.line(2, format_args!("timeout: {timeout}"));
        }
        self.dictionary("env", &run.env);
        if !run.files.is_empty() {
            self.line(2, "files:");
        }
        for file in &run.files {
            self.file(4, file);
        }
        if let Some(isolate) = run.isolate {
            self.line(2, format_args!("isolate: {isolate}"));
        }
        self.allow(&run.allow);
    }

    fn allow(&mut self, allow: &Allow) {
        let mut entries = Vec::new();
        if !allow.write.is_empty() {
            let paths = list(allow.write.iter().map(|path| &**path));
            entries.push(format!("write: {paths}"));
        }
        if allow.network {
            entries.push("network: true".into());
        }
        if allow.home {
            entries.push("home: true".into());
        }
        if !entries.is_empty() {
            self.line(2, format_args!("allow: {{{}}}", entries.join(", ")));
        }
    }

    fn expect(&mut self, expect: &Expect) {
        self.line(0, "expect:");
        self.exit(2, expect.exit);
        for (name, pattern) in [("stdout", &expect.stdout), ("stderr", &expect.stderr)] {
            if let Some(pattern) = pattern {
                self.text(2, name, pattern);
            }
        }
        if let Some(value) = &expect.stdout_json {
            self.line(2, format_args!("stdout_json: {}", json(value)));
        }
        for (name, patterns) in expect.unwanted() {
            if !patterns.is_empty() {
                self.line(
                    2,
                    format_args!("{name}: {}", list(patterns.iter().map(|it| &**it))),
                );
            }
        }
        for file in [JobFile::Output, JobFile::Env] {
            let own = expect.written.iter().filter(|((of, _), _)| *of == file);
            self.dictionary(
                file.field(),
                &own.map(|((_, name), it)| (name.clone(), it.clone()))
                    .collect(),
            );
        }
        if let Some(pattern) = expect.written.get(&(JobFile::Path, String::new())) {
            self.text(2, JobFile::Path.field(), pattern);
        }
        if expect.any_order {
            self.line(2, "order: any");
        }
        if expect.only_files {
            self.line(2, "only_files: true");
        }
        if !expect.files.is_empty() {
            self.line(2, "files:");
        }
        for file in &expect.files {
            self.file_criterion(4, file);
        }
    }

    /// `implied` are the bounds of a step in this place that has no `calls`.
    fn step(&mut self, indent: usize, step: &Step, implied: Bounds) {
        self.line(indent, "- match:");
        self.criteria(indent + 4, &step.expectation);
        if let Some(id) = &step.expectation.id {
            self.text(indent + 2, "id", id.as_bytes());
        }
        match &step.expectation.chains[..] {
            [] => {}
            [only] => self.text(indent + 2, "chain", only.as_bytes()),
            several => {
                let names = list(several.iter().map(String::as_bytes));
                self.line(indent + 2, format_args!("chain: {names}"));
            }
        }
        let calls = step.expectation.calls;
        if calls != implied && calls != Bounds::default() {
            self.line(indent + 2, format_args!("calls: {{{calls}}}"));
        }
        self.line(indent + 2, "respond:");
        self.response(indent + 4, &step.response);
    }

    fn criteria(&mut self, indent: usize, expectation: &Expectation) {
        let mut argv = Vec::new();
        for (position, argument) in expectation.argv.iter().enumerate() {
            argv.push(match expectation.json_arguments.get(&position) {
                Some(value) => format!("{{json: {}}}", json(value)),
                None => inline(argument),
            });
        }
        self.line(indent, format_args!("argv: [{}]", argv.join(", ")));
        if !expectation.flags.is_empty() {
            let entry = |flag: &Flag| list(flag.words().iter().map(|word| &**word));
            let entries: Vec<String> = expectation.flags.iter().map(entry).collect();
            self.line(indent, format_args!("flags: [{}]", entries.join(", ")));
        }
        if let Some(cwd) = &expectation.cwd {
            self.text(indent, "cwd", cwd);
        }
        self.variables(indent, expectation);
        if !expectation.files.is_empty() {
            self.line(indent, "files:");
        }
        for file in &expectation.files {
            self.file_criterion(indent + 2, file);
        }
        self.content(indent, "stdin", &expectation.stdin);
        match &expectation.stdin_check {
            Some(FileCheck::Members(members)) => self.members(indent, "stdin_members", members),
            Some(FileCheck::Sha256(digest)) => {
                self.line(indent, format_args!("stdin_sha256: '{digest}'"));
            }
            Some(check) => self.line(indent, format_args!("stdin_{check}")),
            None => {}
        }
        if let Some(Data { format, value }) = &expectation.stdin_data {
            self.line(
                indent,
                format_args!("stdin_{}: {}", format.word(), json(value)),
            );
        }
    }

    fn variables(&mut self, indent: usize, expectation: &Expectation) {
        let mut entries = Vec::new();
        for (name, pattern) in &expectation.env {
            entries.push(format!("{}: {}", inline(name.as_bytes()), inline(pattern)));
        }
        for name in &expectation.unset_env {
            entries.push(format!("{}: {UNSET}", inline(name.as_bytes())));
        }
        if !entries.is_empty() {
            self.line(indent, format_args!("env: {{{}}}", entries.join(", ")));
        }
    }

    fn file_criterion(&mut self, indent: usize, file: &FileCriterion) {
        let path = inline(&file.path);
        let access = Vec::from_iter(file.access.words().map(|word| format!("{word}: true")));
        let begin_block = |emitter: &mut Self| {
            emitter.line(indent, format_args!("- path: {path}"));
            for field in &access {
                emitter.line(indent + 2, format_args!("{field}"));
            }
        };
        let check = match &file.check {
            FileCheck::Content(pattern) => {
                begin_block(self);
                return self.text(indent + 2, "content", pattern);
            }
            FileCheck::Members(members) => {
                begin_block(self);
                return self.members(indent + 2, "members", members);
            }
            FileCheck::From(fixture) => format!("from: {}", inline(fixture)),
            FileCheck::Data(data) => format!("{}: {}", data.format.word(), json(&data.value)),
            FileCheck::Link(pattern) => format!("link: {}", inline(pattern)),
            FileCheck::Sha256(digest) => format!("sha256: '{digest}'"),
            FileCheck::Names(names) => format!("names: {}", list(names.iter().map(|name| &**name))),
            FileCheck::Exists | FileCheck::Nonempty | FileCheck::Absent | FileCheck::Unchanged => {
                file.check.to_string()
            }
        };
        let checks = [&[check], &access[..]].concat().join(", ");
        self.line(indent, format_args!("- {{path: {path}, {checks}}}"));
    }

    fn members(&mut self, indent: usize, key: &str, members: &[FileCriterion]) {
        let if_none = if members.is_empty() { " []" } else { "" };
        self.line(indent, format_args!("{key}:{if_none}"));
        for member in members {
            self.file_criterion(indent + 2, member);
        }
    }

    fn exit(&mut self, indent: usize, exit: ExitCode) {
        self.line(indent, format_args!("exit: {}", exit.portable()));
        if let Some(code) = exit.windows() {
            self.line(indent, format_args!("windows_exit: {code}"));
        }
    }

    fn response(&mut self, indent: usize, response: &Response) {
        match &response.run {
            Some(code) => self.text(indent, "run", code),
            None => self.exit(indent, response.exit),
        }
        if response.is_guessed {
            self.line(indent, "guessed: true");
        }
        if let Some(signal) = response.signal {
            self.text(indent, "signal", signal.word().as_bytes());
        }
        if let Some(delay) = response.delay {
            self.line(indent, format_args!("delay: {delay}"));
        }
        if let Some(language) = response.template {
            self.text(indent, "template", language.word().as_bytes());
        }
        self.content(indent, "stdout", &response.stdout);
        self.content(indent, "stderr", &response.stderr);
        if !response.capture.is_empty() {
            self.line(indent, "capture:");
        }
        for (name, value) in &response.capture {
            self.text(indent + 2, &inline(name.as_bytes()), value);
        }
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
            FileSource::Tree(fixture) => format!("tree: {}", inline(fixture)),
            FileSource::Remove => "remove: true".into(),
        };
        let mode = mode.map_or(String::new(), |mode| format!(", mode: \"{mode:04o}\""));
        self.line(
            indent,
            format_args!("- {{path: {}, {source}{mode}}}", inline(path)),
        );
    }

    fn script(&mut self, indent: usize, script: &Script) {
        if let Some(protocol) = script.protocol {
            self.line(indent, format_args!("protocol: {}", protocol.word()));
        }
        if script.any_order {
            self.line(indent, "order: any");
        }
        if !script.ignore_json.is_empty() {
            let paths = list(script.ignore_json.iter().map(String::as_bytes));
            self.line(indent, format_args!("ignore_json: {paths}"));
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
                Event::SendJson(value) => format!("send_json: {}", json_text(value)),
                Event::ExpectJson(value) => format!("expect_json: {}", json(value)),
                Event::Files(files) => {
                    self.line(indent + 2, "- files:");
                    for file in files {
                        self.file(indent + 6, file);
                    }
                    continue;
                }
                Event::Tty(text) => format!("tty: {}", block(text, indent + 4)),
                Event::ExpectTty(pattern) => format!("expect_tty: {}", inline(pattern)),
                Event::ExpectKeys(keys) => format!("expect_keys: {}", inline(keys)),
                Event::Terminal(_) | Event::ExpectAnyKeys(_) => event.to_string(),
                Event::ExpectBytes(_) | Event::Sleep(_) | Event::Wait(_) => event.to_string(),
            };
            self.line(indent + 2, format_args!("- {event}"));
        }
    }
}
