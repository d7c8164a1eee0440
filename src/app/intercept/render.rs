//! Fills in the templates of a reply.

use std::cell::RefCell;

use super::context::CallContext;
use super::error::ReplyError;
use crate::domain::pattern::{Captures, References, as_template};
use crate::domain::scenario::{FileEffect, FileSource, Template};
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, is_identifier};
use crate::ports::TemplateData;

pub struct Rendering<'a> {
    pub context: &'a CallContext<'a>,
    pub language: Template,
    /// The reply is written in this file.
    pub file: &'a str,
    /// The captures that this call has bound or looked up, so that each is read from the store once.
    known: RefCell<Captures>,
}

impl<'a> Rendering<'a> {
    pub fn new(
        context: &'a CallContext<'a>,
        language: Template,
        file: &'a str,
        bound: Captures,
    ) -> Self {
        Self {
            context,
            language,
            file,
            known: RefCell::new(bound),
        }
    }

    pub fn capture(&self, name: &str) -> Result<Option<Bytes>, AdapterError> {
        if let Some(value) = self.known.borrow().get(name) {
            return Ok(Some(value.clone()));
        }
        let stored = self.context.ports.session.state().captured(name)?;
        if let Some(value) = &stored {
            self.known.borrow_mut().insert(name.into(), value.clone());
        }
        Ok(stored)
    }

    pub fn bind(&self, captures: Captures) {
        self.known.borrow_mut().extend(captures);
    }

    pub fn text(&self, content: &[u8]) -> Result<Bytes, ReplyError> {
        self.render(self.language, content)
    }

    /// Renders text that is a template even where the reply has no language, as a path is.
    pub fn always(&self, content: &[u8]) -> Result<Bytes, ReplyError> {
        self.render(self.language.for_paths(), content)
    }

    pub fn file(&self, file: &FileEffect) -> Result<FileEffect, ReplyError> {
        let source = match &file.source {
            FileSource::Content(text) => FileSource::Content(self.text(text)?),
            FileSource::Link(target) => FileSource::Link(self.always(target)?),
            other => other.clone(),
        };
        Ok(FileEffect {
            path: self.always(&file.path)?,
            source,
            mode: file.mode,
        })
    }

    fn render(&self, language: Template, content: &[u8]) -> Result<Bytes, ReplyError> {
        let Some(renderer) = self.context.ports.renderers.of(language) else {
            return Ok(content.into());
        };
        let Some(source) = as_template(content) else {
            return Ok(content.into());
        };
        let data = self.data_for(&renderer.references(source)?)?;
        renderer.render(source, &data).map_err(ReplyError::Template)
    }

    fn data_for(&self, references: &References) -> Result<TemplateData, AdapterError> {
        let variables = &self.context.variables;
        let mut data = TemplateData::default();
        for name in references
            .variables
            .iter()
            .chain(variables.meta.vars.keys())
            .chain(variables.meta.dirs.keys())
        {
            data.variables
                .insert(name.clone(), variables.current_value(name));
        }
        for name in &references.possible {
            let value = variables.current_value(name);
            if !value.is_empty() {
                data.variables.insert(name.clone(), value);
            }
        }
        if references.all_captures {
            for (_, entry) in self.context.ports.session.state().journal()? {
                data.captures.extend(entry.captures);
            }
            // The hidden captures of temporary paths are none of a template's business.
            data.captures.retain(|name, _| is_identifier(name));
        }
        for name in &references.captures {
            data.captures
                .insert(name.clone(), self.capture(name)?.unwrap_or_default());
        }
        Ok(data)
    }
}
