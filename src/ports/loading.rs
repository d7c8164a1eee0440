//! Reading scenarios and their templates.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::domain::pattern::References;
use crate::domain::scenario::{Findings, Scenario, Template};
use crate::domain::text::Bytes;

pub trait ScenarioSource {
    /// As much of the scenario as could be read, and what is wrong with its form.
    fn read(&self) -> (Scenario, Findings);
}

#[derive(Default)]
pub struct TemplateData {
    pub variables: BTreeMap<String, Bytes>,
    pub captures: BTreeMap<String, Bytes>,
}

pub trait Renderer {
    /// Fails on a syntax error.
    fn references(&self, source: &str) -> Result<References>;
    fn render(&self, source: &str, data: &TemplateData) -> Result<Bytes>;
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
