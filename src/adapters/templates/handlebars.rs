//! Handlebars, with escaping off.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;
use handlebars::template::{HelperTemplate, Parameter, Template, TemplateElement};
use serde_json::{Map, Value};

use super::note_path;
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
    Template::compile(source)?
        .elements
        .iter()
        .try_for_each(|element| visit(element, true, &mut references))?;
    Ok(references)
}

fn render(source: &str, data: &TemplateData) -> Result<Bytes> {
    let values = |values: &BTreeMap<String, Bytes>| -> Map<String, Value> {
        values
            .iter()
            .map(|(name, value)| (name.clone(), value.to_str_lossy().into()))
            .collect()
    };
    let mut root = values(&data.variables);
    root.insert("capture".into(), values(&data.captures).into());
    let mut engine = handlebars::Handlebars::new();
    engine.register_escape_fn(handlebars::no_escape);
    Ok(engine.render_template(source, &root)?.into())
}

/// The parser recurses, so deep nesting would overflow the stack.
fn check_nesting(source: &str) -> Result<()> {
    let mut depth = 0usize;
    for action in source.split("{{").skip(1).map(|rest| {
        rest.split("}}")
            .next()
            .unwrap_or(rest)
            .trim_start_matches(['~', ' '])
    }) {
        depth = (depth + usize::from(action.starts_with('#')))
            .saturating_sub(action.starts_with('/').into());
        ensure!(
            depth + action.matches(['(', '[', '{']).count() <= limits::NESTING,
            "nesting is deeper than the limit of 64"
        );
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
    ensure!(
        !is_call || HELPERS.split(' ').any(|known| known == name),
        "the helper {name:?} is not defined"
    );
    for parameter in (!is_call)
        .then_some(&helper.name)
        .into_iter()
        .chain(&helper.params)
        .chain(helper.hash.values())
    {
        match parameter {
            Parameter::Subexpression(inner) => visit(inner.as_element(), at_root, references)?,
            Parameter::Literal(value) => {
                references.possible.extend(value.as_str().map(String::from))
            }
            path => {
                let parts = path
                    .as_name()
                    .unwrap_or_default()
                    .split(['.', '/'])
                    .map(|part| part.trim_matches(['[', ']']));
                let parts: Vec<_> = parts
                    .filter(|part| !["", "this", "@root"].contains(part))
                    .collect();
                note_path(references, &parts, at_root);
            }
        }
    }
    let keeps_context = at_root && !["each", "with"].contains(&name);
    for (body, at_root) in [
        (&helper.template, keeps_context),
        (&helper.inverse, at_root),
    ] {
        body.iter()
            .flat_map(|body| &body.elements)
            .try_for_each(|element| visit(element, at_root, references))?;
    }
    Ok(())
}
