//! Go's `text/template`.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;
use gotmpl::parse::{Expr, ListNode, Node, Parser, PipeNode};
use gotmpl::{TemplateError, Value};

use super::paths::note_path;
use crate::domain::pattern::{Piece, References, simple_pieces};
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, is_identifier};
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
        for definition in &definitions {
            visit_list(&definition.body, false, &mut references)?;
        }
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
        return Ok(fill_in(&pieces, data));
    }
    let mut root = go_values(&data.variables);
    let mut captures = go_values(&data.captures);
    for name in indirect_captures(source)? {
        captures.entry(name.into()).or_insert_with(empty_text);
    }
    root.insert("capture".into(), Value::Map(captures.into()));
    let template = gotmpl::Template::new("response")
        .func("index", index)
        .parse(source)?;
    Ok(template.execute_to_string(&Value::Map(root.into()))?.into())
}

fn empty_text() -> Value {
    Value::String("".into())
}

/// The fields that may be read from the captures under another name, as in `with .capture`.
fn indirect_captures(source: &str) -> Result<Vec<String>> {
    if !source.contains("capture") {
        return Ok(Vec::new());
    }
    let mut names = references(source)?.possible;
    names.retain(|name| is_identifier(name) && source.contains(&format!(".{name}")));
    names.retain(|name| name != "capture");
    Ok(names)
}

/// The engine's own `index` gives `<no value>` for an absent name, where Go gives an empty text.
fn index(arguments: &[Value]) -> gotmpl::Result<Value> {
    let Some((first, keys)) = arguments.split_first() else {
        return Err(TemplateError::Exec("index needs a value".into()));
    };
    let mut value = first.clone();
    for key in keys {
        value = match value.index(key)? {
            Value::Nil => empty_text(),
            found => found,
        };
    }
    Ok(value)
}

fn fill_in(pieces: &[Piece], data: &TemplateData) -> Bytes {
    let mut rendered = Vec::new();
    for piece in pieces {
        let value = match *piece {
            Piece::Text(text) => Some(text.as_bytes()),
            Piece::Variable(name) => data.variables.get(name).map(Bytes::deref),
            Piece::Capture(id) => data.captures.get(id).map(Bytes::deref),
        };
        rendered.extend(value.unwrap_or_default());
    }
    Bytes(rendered)
}

fn go_values(values: &BTreeMap<String, Bytes>) -> BTreeMap<Arc<str>, Value> {
    let mut converted = BTreeMap::new();
    for (name, value) in values {
        let text = Value::String(value.to_str_lossy().into());
        converted.insert(name.as_str().into(), text);
    }
    converted
}

fn visit_list(list: &ListNode, at_root: bool, references: &mut References) -> Result<()> {
    for node in &list.nodes {
        match node {
            Node::List(inner) => visit_list(inner, at_root, references)?,
            Node::Action(action) => visit_pipe(&action.pipe, at_root, references)?,
            Node::If(branch) | Node::Range(branch) | Node::With(branch) => {
                visit_pipe(&branch.pipe, at_root, references)?;
                // Inside `range` and `with`, the dot is another value.
                let keeps_dot = matches!(node, Node::If(_));
                visit_list(&branch.body, at_root && keeps_dot, references)?;
                if let Some(body) = &branch.else_body {
                    visit_list(body, at_root, references)?;
                }
            }
            Node::Template(call) => {
                if let Some(pipe) = &call.pipe {
                    visit_pipe(pipe, at_root, references)?;
                }
            }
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
            arguments => {
                for argument in arguments {
                    visit(argument, at_root, references)?;
                }
            }
        }
    }
    Ok(())
}

fn visit(expression: &Expr, at_root: bool, references: &mut References) -> Result<()> {
    match expression {
        Expr::Dot(_) if at_root => note_path(references, &[], true),
        Expr::Field(_, path) => note_path(references, &names(path), at_root),
        Expr::Variable(_, name, path) if name == "$" || !path.is_empty() => {
            note_path(references, &names(path), name == "$");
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

fn names(path: &[impl Deref<Target = str>]) -> Vec<&str> {
    path.iter().map(Deref::deref).collect()
}
