//! Templates that only fill in names. Most are like this, and need no engine: that saves its
//! start-up, and keeps values that are not UTF-8 whole.

use bstr::ByteSlice;

use crate::domain::scenario::Template;
use crate::domain::system::AdapterError;
use crate::domain::text::is_identifier;

#[derive(Debug, PartialEq)]
pub enum Piece<'a> {
    Text(&'a str),
    Variable(&'a str),
    Capture(&'a str),
}

/// The names that a template may read.
#[derive(Debug, Default, Clone)]
pub struct References {
    /// These are read for certain, so an undefined one is worth a complaint.
    pub variables: Vec<String>,
    pub captures: Vec<String>,
    /// Words that a dynamic look-up might use as either.
    pub possible: Vec<String>,
    /// The template takes the captures as a whole.
    pub all_captures: bool,
}

/// Only UTF-8 with an action in it is a template.
pub fn as_template(content: &[u8]) -> Option<&str> {
    if !content.contains_str("{{") {
        return None;
    }
    content.to_str().ok()
}

/// The pieces of a Go template, or `None` if it does more than fill in names.
pub fn simple_pieces(mut source: &str) -> Option<Vec<Piece<'_>>> {
    let mut pieces = Vec::new();
    while let Some((text, rest)) = source.split_once("{{") {
        let (action, rest) = rest.split_once("}}")?;
        pieces.push(Piece::Text(text));
        pieces.push(simple_action(action.trim_matches(' '))?);
        source = rest;
    }
    pieces.push(Piece::Text(source));
    Some(pieces)
}

fn simple_action(action: &str) -> Option<Piece<'_>> {
    if let Some(id) = action.strip_prefix(".capture.") {
        return is_identifier(id).then_some(Piece::Capture(id));
    }
    if let Some(name) = action.strip_prefix('.') {
        let is_variable = is_identifier(name) && name != "capture";
        return is_variable.then_some(Piece::Variable(name));
    }
    match action {
        r#""{{""# => Some(Piece::Text("{{")),
        r#""{""# => Some(Piece::Text("{")),
        _ => None,
    }
}

/// Reads templates without running them.
pub trait TemplateSyntax {
    /// Fails on a syntax error. Under [`Template::None`] nothing is referred to.
    fn references(&self, language: Template, source: &str) -> Result<References, AdapterError>;
}
