//! Go's `text/template`.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;
use gotmpl::Value;
use gotmpl::parse::{Expr, ListNode, Node, Parser, PipeNode};

use super::note_path;
use crate::domain::pattern::{Piece, References, simple_pieces};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::ports::{Renderer, TemplateData};

const FUNCTIONS: &str =
    "and call eq ge gt html index js le len lt ne not or print printf println slice urlquery";

pub struct GoTemplates;

impl Renderer for GoTemplates {
    fn references(&self, source: &str) -> Result<References, AdapterError> {
        Ok(references(source)?)
    }

    fn render(&self, source: &str, data: &TemplateData) -> Result<Bytes, AdapterError> {
        Ok(render(source, data)?)
    }
}

fn references(source: &str) -> Result<References> {
    let mut references = References::default();
    let Some(pieces) = simple_pieces(source) else {
        let (body, definitions) = Parser::new(source, "{{", "}}")?.parse()?;
        visit_list(&body, true, &mut references)?;
        definitions
            .iter()
            .try_for_each(|definition| visit_list(&definition.body, false, &mut references))?;
        return Ok(references);
    };
    for piece in pieces {
        match piece {
            Piece::Variable(name) => references.variables.push(name.into()),
            Piece::Capture(id) => references.captures.push(id.into()),
            Piece::Text(_) => {}
        }
    }
    Ok(references)
}

fn render(source: &str, data: &TemplateData) -> Result<Bytes> {
    if let Some(pieces) = simple_pieces(source) {
        let texts = pieces.into_iter().map(|piece| match piece {
            Piece::Text(text) => text.as_bytes(),
            Piece::Variable(name) => data.variables.get(name).map_or(&[][..], |value| value),
            Piece::Capture(id) => data.captures.get(id).map_or(&[][..], |value| value),
        });
        return Ok(Bytes(bstr::concat(texts)));
    }
    let values = |values: &BTreeMap<String, Bytes>| -> BTreeMap<Arc<str>, Value> {
        values
            .iter()
            .map(|(name, value)| {
                (
                    name.as_str().into(),
                    Value::String(value.to_str_lossy().into()),
                )
            })
            .collect()
    };
    let mut root = values(&data.variables);
    root.insert("capture".into(), Value::Map(values(&data.captures).into()));
    Ok(gotmpl::Template::new("response")
        .parse(source)?
        .execute_to_string(&Value::Map(root.into()))?
        .into())
}

fn visit_list(list: &ListNode, at_root: bool, references: &mut References) -> Result<()> {
    for node in &list.nodes {
        match node {
            Node::List(inner) => visit_list(inner, at_root, references)?,
            Node::Action(action) => visit_pipe(&action.pipe, at_root, references)?,
            Node::If(branch) | Node::Range(branch) | Node::With(branch) => {
                visit_pipe(&branch.pipe, at_root, references)?;
                visit_list(
                    &branch.body,
                    at_root && matches!(node, Node::If(_)),
                    references,
                )?;
                branch
                    .else_body
                    .iter()
                    .try_for_each(|body| visit_list(body, at_root, references))?;
            }
            Node::Template(call) => call
                .pipe
                .iter()
                .try_for_each(|pipe| visit_pipe(pipe, at_root, references))?,
            Node::Define(definition) => visit_list(&definition.body, false, references)?,
            _ => {}
        }
    }
    Ok(())
}

fn visit_pipe(pipe: &PipeNode, at_root: bool, references: &mut References) -> Result<()> {
    for command in &pipe.commands {
        match &command.args[..] {
            // An absent name must be filled in as empty, as for a field.
            [
                Expr::Identifier(_, function),
                Expr::Dot(_),
                Expr::String(_, name),
            ] if function == "index" && at_root => {
                note_path(references, &[name], true);
            }
            [Expr::Field(_, path), _, ..] => {
                bail!(".{} is a value and takes no arguments", path.join("."))
            }
            arguments => arguments
                .iter()
                .try_for_each(|argument| visit(argument, at_root, references))?,
        }
    }
    Ok(())
}

fn visit(expression: &Expr, at_root: bool, references: &mut References) -> Result<()> {
    match expression {
        Expr::Dot(_) if at_root => note_path(references, &[], true),
        Expr::Field(_, path) => note_path(
            references,
            &Vec::from_iter(path.iter().map(|name| &**name)),
            at_root,
        ),
        Expr::Variable(_, name, path) if name == "$" || !path.is_empty() => {
            note_path(
                references,
                &Vec::from_iter(path.iter().map(|name| &**name)),
                name == "$",
            );
        }
        Expr::String(_, text) => references.possible.push(text.to_string()),
        Expr::Identifier(_, name) => {
            ensure!(
                FUNCTIONS.split(' ').any(|known| name == known),
                "function {name:?} is not defined"
            )
        }
        Expr::Pipe(_, pipe) => visit_pipe(pipe, at_root, references)?,
        Expr::Chain(_, inner, _) => visit(inner, at_root, references)?,
        _ => {}
    }
    Ok(())
}
