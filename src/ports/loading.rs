//! Reading scenarios and their templates.

use std::collections::BTreeMap;
use std::path::Path;

use crate::domain::pattern::{References, TemplateSyntax};
use crate::domain::scenario::{Fixtures, ParsedScenario, Sources, Span, Template};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::domain::workflow::Workflow;

pub trait ScenarioSource {
    fn read(&self) -> ParsedScenario;

    /// Whether there is no scenario yet: the file is missing, or holds only white space.
    fn is_blank(&self) -> bool;

    /// Each key and value in the files that `read` gave, whatever its field, with escapes and folding undone.
    fn texts(&self, sources: &Sources) -> Vec<(Span, Bytes)>;
}

#[derive(Default)]
pub struct TemplateData {
    pub variables: BTreeMap<String, Bytes>,
    pub captures: BTreeMap<String, Bytes>,
}

pub trait Renderer {
    /// Fails on a syntax error.
    fn references(&self, source: &str) -> Result<References, AdapterError>;
    fn render(&self, source: &str, data: &TemplateData) -> Result<Bytes, AdapterError>;
}

#[derive(Clone, Copy)]
pub struct Renderers<'a> {
    pub go: &'a dyn Renderer,
    pub handlebars: &'a dyn Renderer,
}

impl Renderers<'_> {
    pub fn of(&self, language: Template) -> Option<&dyn Renderer> {
        match language {
            Template::Go => Some(self.go),
            Template::Handlebars => Some(self.handlebars),
            Template::None => None,
        }
    }
}

impl TemplateSyntax for Renderers<'_> {
    fn references(&self, language: Template, source: &str) -> Result<References, AdapterError> {
        match self.of(language) {
            Some(renderer) => renderer.references(source),
            None => Ok(References::default()),
        }
    }
}

/// Opens other files than the scenario that a use case was set up for.
pub trait ScenarioFiles {
    fn source(&self, file: &Path) -> Box<dyn ScenarioSource>;
    fn fixtures(&self, file: &Path) -> Box<dyn Fixtures>;
    fn workflow(&self, file: &Path) -> Result<Workflow, AdapterError>;
}
