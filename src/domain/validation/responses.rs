//! Checks what a step responds, and turns it into a reply.

use std::collections::HashMap;
use std::time::Duration;

use super::command::check_command;
use super::criteria::CriteriaChecker;
use super::notes::Notes;
use super::reply::{Body, Reply, ReplyOutput, ValidEvents, ValidScript};
use super::template_files::read_if_template;
use crate::domain::pattern::{References, TemplateSyntax, as_template, has_braces, is_declared};
use crate::domain::scenario::{
    Content, Event, Events, FileEffect, FileSource, Fixtures, NumberedEvent, Origin, Protocol,
    Response, Script, ScriptFile, ScriptFileError, Span, Template, TreeFile, TreeKind,
};
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, GoDuration};

pub struct ResponseChecker<'a> {
    pub notes: Notes<'a>,
    pub criteria: CriteriaChecker<'a>,
    pub longest_delay: Option<(Duration, Option<Span>)>,
    fixtures: &'a dyn Fixtures,
    templates: &'a dyn TemplateSyntax,
    /// What each fixture refers to, or `None` for one that is no template. Many steps may share one.
    known_fixtures: HashMap<(Bytes, Template), Option<References>>,
}

impl<'a> ResponseChecker<'a> {
    pub fn new(
        notes: Notes<'a>,
        fixtures: &'a dyn Fixtures,
        templates: &'a dyn TemplateSyntax,
    ) -> Self {
        Self {
            notes,
            criteria: CriteriaChecker::new(fixtures),
            longest_delay: None,
            fixtures,
            templates,
            known_fixtures: HashMap::new(),
        }
    }

    pub fn reply(&mut self, response: Response, origin: &Origin) -> Reply {
        let language = response.template.unwrap_or(self.notes.meta.template);
        for id in response.capture.keys() {
            self.notes.at = origin.field("capture");
            self.notes.define_capture(id, None);
        }
        if let Some(delay) = response.delay {
            self.notes.at = origin.field("delay");
            self.delay(delay);
        }
        let stdout = response
            .stdout
            .map(|content| self.printed("stdout", content, language, origin));
        let stderr = response
            .stderr
            .map(|content| self.printed("stderr", content, language, origin));
        for file in &response.files {
            self.notes.at = origin.field("files");
            self.file(file, language);
        }
        let body = match (response.run, response.script) {
            (Some(code), _) => {
                self.notes.at = origin.field("run");
                check_command(&code, &mut self.notes);
                Body::Command(code)
            }
            (None, Some(script)) => Body::Script(self.script(script, language, origin)),
            (None, None) => Body::Streams { stdout, stderr },
        };
        Reply {
            exit: response.exit.here(),
            signal: response
                .signal
                .filter(|_| cfg!(unix))
                .map(|signal| signal.0),
            language,
            delay: response.delay,
            capture: response.capture,
            files: response.files,
            body,
            is_guessed: response.is_guessed,
        }
    }

    fn delay(&mut self, GoDuration(delay): GoDuration) {
        if self
            .longest_delay
            .is_none_or(|(longest, _)| delay > longest)
        {
            self.longest_delay = Some((delay, self.notes.at));
        }
    }

    fn printed(
        &mut self,
        field: &str,
        content: Content,
        language: Template,
        origin: &Origin,
    ) -> ReplyOutput {
        match content {
            Content::Inline(text) => {
                self.notes.at = origin.field(field);
                self.template(field, language, &text);
                ReplyOutput::Inline(text)
            }
            Content::File(path) => {
                let field = format!("{field}_file");
                self.notes.at = origin.field(&field);
                match self.fixture_references(&field, language, &path) {
                    Some(references) => {
                        self.check_references(&field, &references);
                        ReplyOutput::TemplateFile(path)
                    }
                    None => ReplyOutput::File(path),
                }
            }
        }
    }

    fn fixture_references(
        &mut self,
        field: &str,
        language: Template,
        path: &Bytes,
    ) -> Option<References> {
        if language == Template::None {
            self.notes.check(field, self.fixtures.open(path));
            return None;
        }
        let key = (path.clone(), language);
        if let Some(known) = self.known_fixtures.get(&key) {
            return known.clone();
        }
        // A fixture with an error is not remembered, so that each step that uses it is reported.
        let references = match self
            .notes
            .check(field, read_if_template(self.fixtures, path))?
        {
            Some(content) => Some(self.references(field, language, &content)?),
            None => None,
        };
        self.known_fixtures.insert(key, references.clone());
        references
    }

    fn file(&mut self, file: &FileEffect, language: Template) {
        self.template("files: path", language.for_paths(), &file.path);
        match &file.source {
            FileSource::Content(text) => self.template("files: content", language, text),
            FileSource::Link(target) => self.template("files: link", language.for_paths(), target),
            other => self.file_fixture(other, language),
        }
    }

    pub fn file_fixture(&mut self, source: &FileSource, language: Template) {
        match source {
            FileSource::From(path) => {
                self.notes.check("files: from", self.fixtures.locate(path));
            }
            FileSource::Tree(path) => {
                let checked = self.tree(path, language.for_paths());
                self.notes.check("files: tree", checked);
            }
            _ => {}
        }
    }

    fn tree(&mut self, path: &Bytes, language: Template) -> Result<(), AdapterError> {
        let mut tree = TreeFile::new(path, self.fixtures.open(path)?);
        while let Some(entry) = tree.next_entry()? {
            let field = format!("{path}: {}", entry.path);
            self.template(&field, language, &entry.path);
            match entry.kind {
                TreeKind::Template => self.template(&field, language, &tree.content()?),
                TreeKind::Link(target) => self.template(&field, language, &target),
                TreeKind::File | TreeKind::Folder => {}
            }
        }
        Ok(())
    }

    fn script(&mut self, script: Script, language: Template, origin: &Origin) -> ValidScript {
        let mut awaited = Awaited::default();
        let events = match script.events {
            Events::Inline(events) => {
                let mut spans = origin.items("event");
                let mut numbered = Vec::new();
                for event in events {
                    self.notes.at = spans.next();
                    self.event("script", &event, language);
                    awaited.count(&event);
                    let line = self.notes.at.map_or(0, |span| span.line);
                    numbered.push(NumberedEvent { line, event });
                }
                ValidEvents::Inline(numbered)
            }
            Events::File(path) => {
                self.notes.at = origin.field("script_file");
                let counted = self.script_file(&path, language);
                awaited = self.notes.check("script_file", counted).unwrap_or_default();
                ValidEvents::File(path)
            }
        };
        let is_mcp = awaited.has_mcp_message && script.protocol == Some(Protocol::Jsonrpc);
        if is_mcp {
            awaited.expects -= awaited.pings;
        }
        ValidScript {
            is_mcp,
            events,
            protocol: script.protocol,
            ignore_json: script.ignore_json,
            any_order: script.any_order,
            strict_json: script.strict_json,
            timeout: script.timeout,
            expects: awaited.expects,
            answers: awaited.answers,
        }
    }

    fn script_file(
        &mut self,
        path: &Bytes,
        language: Template,
    ) -> Result<Awaited, ScriptFileError> {
        let mut awaited = Awaited::default();
        for numbered in ScriptFile::open(path, self.fixtures)? {
            let NumberedEvent { line, event } = numbered?;
            self.event(&format!("{path}:{line}"), &event, language);
            awaited.count(&event);
        }
        Ok(awaited)
    }

    fn event(&mut self, field: &str, event: &Event, language: Template) {
        match event {
            Event::Stdout(text) | Event::Stderr(text) | Event::Tty(text) => {
                self.template(field, language, text)
            }
            Event::Expect(pattern) | Event::ExpectTty(pattern) if pattern.contains(&b'\n') => {
                self.notes
                    .error(format!("{field}: expect is one line, without its line end"));
            }
            Event::Expect(pattern) | Event::ExpectTty(pattern) => {
                self.criteria.pattern(&mut self.notes, field, pattern)
            }
            Event::SendJson(message) if has_braces(message.as_str().as_bytes()) => {
                for text in message.strings() {
                    self.template(field, language, text.as_bytes());
                }
            }
            Event::SendJson(_) => {}
            Event::ExpectJson(value) => self.criteria.data(&mut self.notes, field, value),
            Event::Files(files) => {
                for file in files {
                    self.file(file, language);
                }
            }
            Event::Sleep(duration) => self.delay(*duration),
            Event::ExpectExact(_) | Event::ExpectBytes(_) | Event::Wait(_) => {}
            Event::Terminal(_) | Event::ExpectKeys(_) | Event::ExpectAnyKeys(_) => {}
        }
    }

    fn template(&mut self, field: &str, language: Template, content: &[u8]) {
        if let Some(references) = self.references(field, language, content) {
            self.check_references(field, &references);
        }
    }

    /// Gives `None` for text that is no template, and for a template with an error.
    fn references(
        &mut self,
        field: &str,
        language: Template,
        content: &[u8],
    ) -> Option<References> {
        let source = as_template(content)?;
        match self.templates.references(language, source) {
            Ok(references) => Some(references),
            Err(error) => {
                let advice = "for text that is none, set \"template: none\"";
                self.notes
                    .error(format!("{field}: invalid template ({advice}): {error}"));
                None
            }
        }
    }

    fn check_references(&mut self, field: &str, references: &References) {
        for id in &references.captures {
            self.notes.read_capture(id);
        }
        for name in &references.variables {
            if !is_declared(self.notes.meta, name) {
                self.notes.warn(format!("{field}: meta.vars does not declare {name:?}, so it is empty unless the environment sets it"));
            }
        }
    }
}

/// How many events await input, and how many of those at the terminal.
#[derive(Default)]
struct Awaited {
    expects: usize,
    answers: usize,
    pings: usize,
    has_mcp_message: bool,
}

impl Awaited {
    fn count(&mut self, event: &Event) {
        self.expects += usize::from(event.awaits_input());
        self.answers += usize::from(event.awaits_typing());
        self.pings += usize::from(event.awaits_ping());
        self.has_mcp_message |= event.awaits_mcp_message();
    }
}
