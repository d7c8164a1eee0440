//! Plays the response of a step that has taken a call.

use std::cell::RefCell;

use anyhow::{Context, Result};

use super::converse::converse;
use super::intercept::{Intercept, Matched};
use crate::domain::pattern::{Scope, Variables, as_template};
use crate::domain::redaction::Redactor;
use crate::domain::replay::{Call, EntryId};
use crate::domain::scenario::{FileEffect, FileSource, Stream, Template};
use crate::domain::system::Exit;
use crate::domain::text::{Bytes, is_identifier};
use crate::domain::validation::{Body, Printed};
use crate::ports::{Delivery, TemplateData};

pub struct Responder<'a> {
    pub intercept: &'a Intercept<'a>,
    pub variables: &'a Variables<'a>,
    pub redactor: &'a Redactor,
    pub id: EntryId,
    pub matched: &'a Matched,
}

impl Responder<'_> {
    pub fn respond(&self, call: &Call) -> Result<Exit> {
        let (
            Intercept {
                caller,
                workspace,
                session,
                ..
            },
            response,
        ) = (self.intercept, &self.matched.response);
        let seen = RefCell::new(self.matched.captures.clone());
        let stored = |name: &str| {
            let mut value = seen.borrow().get(name).cloned();
            if value.is_none() {
                session.state().transact(&mut |progress| {
                    value = progress.captured(name)?;
                    Ok(None)
                })?;
                seen.borrow_mut()
                    .extend(value.clone().map(|value| (name.into(), value)));
            }
            Ok(value)
        };
        let mut scope = Scope::new(self.variables, &stored);

        if let Some(delay) = response.delay {
            caller.pause(delay.0)?;
        }
        if !response.files.is_empty() {
            let files = response
                .files
                .iter()
                .map(|file| self.rendered_file(&scope, file));
            workspace.write(call, &files.collect::<Result<Vec<_>>>()?)?;
        }
        let (stdout, stderr) = match &response.body {
            Body::Script(script) => return converse(self, &mut scope, &seen, script),
            Body::Streams { stdout, stderr } => (stdout, stderr),
        };
        for (stream, content) in [(Stream::Stdout, stdout), (Stream::Stderr, stderr)] {
            match content {
                Some(Printed::Inline(text)) => {
                    caller.write(stream, &self.render(&scope, self.language(), text)?)?;
                }
                Some(Printed::TemplateFile(path)) => {
                    let text = self.intercept.fixtures.read(path)?;
                    caller.write(stream, &self.render(&scope, self.language(), &text)?)?;
                }
                Some(Printed::File(path)) => self.stream_file(stream, path)?,
                None => {}
            }
        }
        Ok(Exit::Code(response.exit.into()))
    }

    pub fn language(&self) -> Template {
        self.matched.response.language
    }

    fn stream_file(&self, stream: Stream, path: &Bytes) -> Result<()> {
        let mut reader = self.intercept.fixtures.open(path)?;
        loop {
            let chunk = reader
                .fill_buf()
                .with_context(|| format!("cannot read {path}"))?;
            let length = chunk.len();
            if length == 0 || self.intercept.caller.write(stream, chunk)? != Delivery::Done {
                return Ok(());
            }
            reader.consume(length);
        }
    }

    fn rendered_file(&self, scope: &Scope, file: &FileEffect) -> Result<FileEffect> {
        let language = self.language();
        let source = match &file.source {
            FileSource::Content(text) => FileSource::Content(self.render(scope, language, text)?),
            FileSource::Link(target) => {
                FileSource::Link(self.render(scope, language.for_paths(), target)?)
            }
            other => other.clone(),
        };
        Ok(FileEffect {
            path: self.render(scope, language.for_paths(), &file.path)?,
            source,
            mode: file.mode,
        })
    }

    pub fn render(&self, scope: &Scope, language: Template, content: &[u8]) -> Result<Bytes> {
        let Some((renderer, source)) = self
            .intercept
            .renderers
            .of(language)
            .zip(as_template(content))
        else {
            return Ok(content.into());
        };
        let references = renderer.references(source)?;
        let mut data = TemplateData::default();
        for name in references
            .variables
            .iter()
            .chain(self.variables.meta.vars.keys())
        {
            data.variables
                .insert(name.clone(), self.variables.value(name));
        }
        if references.all_captures {
            let journal = self.intercept.session.state().journal()?;
            data.captures = journal
                .into_iter()
                .flat_map(|(_, entry)| entry.captures)
                .collect();
            data.captures.retain(|name, _| is_identifier(name));
        }
        for name in &references.captures {
            data.captures
                .insert(name.clone(), scope.capture(name)?.unwrap_or_default());
        }
        for name in &references.possible {
            data.variables.extend(
                Some((name.clone(), self.variables.value(name)))
                    .filter(|(_, value)| !value.is_empty()),
            );
        }
        renderer
            .render(source, &data)
            .context("the template failed")
    }
}
