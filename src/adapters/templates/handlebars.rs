//! Handlebars, with escaping off.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;
use handlebars::template::{HelperTemplate, Parameter, Template, TemplateElement};
use serde_json::{Map, Value};

use super::paths::note_path;
use crate::domain::limits;
use crate::domain::pattern::References;
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::ports::{Renderer, TemplateData};

const HELPERS: &str = "and each eq gt gte if len log lookup lt lte ne not or raw unless with";

pub struct Handlebars;

impl Renderer for Handlebars {
    fn references(&self, source: &str) -> Result<References, AdapterError> {
        Ok(references(source)?)
    }

    fn render(&self, source: &str, data: &TemplateData) -> Result<Bytes, AdapterError> {
        Ok(render(source, data)?)
    }
}

fn references(source: &str) -> Result<References> {
    check_nesting(source)?;
    let mut references = References::default();
    visit_all(&Template::compile(source)?, true, &mut references)?;
    Ok(references)
}

fn render(source: &str, data: &TemplateData) -> Result<Bytes> {
    let mut root = json_values(&data.variables);
    root.insert("capture".into(), json_values(&data.captures).into());
    let mut engine = handlebars::Handlebars::new();
    engine.register_escape_fn(handlebars::no_escape);
    Ok(engine.render_template(source, &root)?.into())
}

fn json_values(values: &BTreeMap<String, Bytes>) -> Map<String, Value> {
    values
        .iter()
        .map(|(name, value)| (name.clone(), value.to_str_lossy().into()))
        .collect()
}

/// The parser recurses, so deep nesting would overflow the stack.
fn check_nesting(source: &str) -> Result<()> {
    let mut depth = 0usize;
    for rest in source.split("{{").skip(1) {
        let action = rest.split_once("}}").map_or(rest, |(action, _)| action);
        let action = action.trim_start_matches(['~', ' ']);
        if action.starts_with('#') {
            depth += 1;
        } else if action.starts_with('/') {
            depth = depth.saturating_sub(1);
        }
        ensure!(
            depth + action.matches(['(', '[', '{']).count() <= limits::NESTING,
            "nesting is deeper than the limit of 64"
        );
    }
    Ok(())
}

fn visit_all(template: &Template, at_root: bool, references: &mut References) -> Result<()> {
    for element in &template.elements {
        visit(element, at_root, references)?;
    }
    Ok(())
}

fn visit(element: &TemplateElement, at_root: bool, references: &mut References) -> Result<()> {
    let helper: &HelperTemplate = match element {
        TemplateElement::Expression(helper)
        | TemplateElement::HtmlExpression(helper)
        | TemplateElement::HelperBlock(helper) => helper,
        TemplateElement::RawString(_) | TemplateElement::Comment(_) => return Ok(()),
        _ => bail!("partials and decorators are not supported"),
    };
    let name = helper.name.as_name().unwrap_or_default();
    let is_call = helper.block || !helper.params.is_empty();
    if is_call {
        let is_known = HELPERS.split(' ').any(|known| known == name);
        ensure!(is_known, "the helper {name:?} is not defined");
    } else {
        visit_parameter(&helper.name, at_root, references)?;
    }
    for parameter in helper.params.iter().chain(helper.hash.values()) {
        visit_parameter(parameter, at_root, references)?;
    }
    if let Some(body) = &helper.template {
        let keeps_context = !["each", "with"].contains(&name);
        visit_all(body, at_root && keeps_context, references)?;
    }
    if let Some(body) = &helper.inverse {
        visit_all(body, at_root, references)?;
    }
    Ok(())
}

fn visit_parameter(
    parameter: &Parameter,
    at_root: bool,
    references: &mut References,
) -> Result<()> {
    match parameter {
        Parameter::Subexpression(inner) => visit(inner.as_element(), at_root, references)?,
        Parameter::Literal(Value::String(text)) => references.possible.push(text.clone()),
        Parameter::Literal(_) => {}
        path => {
            let names = names_in(path.as_name().unwrap_or_default());
            note_path(references, &names, at_root);
        }
    }
    Ok(())
}

fn names_in(path: &str) -> Vec<&str> {
    path.split(['.', '/'])
        .map(|part| part.trim_matches(['[', ']']))
        .filter(|part| !["", "this", "@root"].contains(part))
        .collect()
}
