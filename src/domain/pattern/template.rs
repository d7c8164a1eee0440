//! Templates that only fill in names. Most are like this, and need no engine: that saves its start-up,
//! and keeps values that are not UTF-8 whole.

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
    /// Read for certain, so worth a complaint when undefined.
    pub variables: Vec<String>,
    pub captures: Vec<String>,
    /// Words that a dynamic look-up might use as either.
    pub possible: Vec<String>,
    /// The template takes the captures as a whole.
    pub all_captures: bool,
}

/// Only UTF-8 with an action in it is a template.
pub fn as_template(content: &[u8]) -> Option<&str> {
    content.contains_str("{{").then(|| content.to_str().ok())?
}

/// The pieces of a Go template, or `None` if it does more than fill in names.
pub fn simple_pieces(mut source: &str) -> Option<Vec<Piece<'_>>> {
    let mut pieces = Vec::new();
    while let Some((text, rest)) = source.split_once("{{") {
        let (action, rest) = rest.split_once("}}")?;
        let action = action.trim_matches(' ');
        let piece = match (action.strip_prefix(".capture."), action.strip_prefix('.')) {
            (Some(id), _) if is_identifier(id) => Piece::Capture(id),
            (_, Some(name)) if is_identifier(name) && name != "capture" => Piece::Variable(name),
            _ if action == r#""{{""# => Piece::Text("{{"),
            _ if action == r#""{""# => Piece::Text("{"),
            _ => return None,
        };
        pieces.extend([Piece::Text(text), piece]);
        source = rest;
    }
    pieces.push(Piece::Text(source));
    Some(pieces)
}

/// Reads templates without running them.
pub trait TemplateSyntax {
    /// Fails on a syntax error. Under [`Template::None`] nothing is referred to.
    fn references(&self, language: Template, source: &str) -> Result<References, AdapterError>;
}
