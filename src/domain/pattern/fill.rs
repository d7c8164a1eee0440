//! Shows a pattern as it stood when a call was compared with it.

use super::error::MatchError;
use super::scope::Scope;
use super::syntax::{Part, parse};
use crate::domain::text::Bytes;

/// A pattern with its known values filled in, and whether anything in it still varies.
pub fn filled_in(scope: &Scope, source: &[u8]) -> Result<(Bytes, bool), MatchError> {
    let parts = parse(source, scope.variables.meta);
    let (mut text, mut varies) = (Vec::new(), false);
    for part in &parts {
        let known = match *part {
            Part::Text(literal) => Some(literal.into()),
            Part::Braces(braces) => Some(braces.into()),
            Part::Variable(name) => Some(scope.variables.value(name)),
            Part::Capture(id) | Part::Temp(id) | Part::Vary { id, .. } => scope.capture(id)?,
            Part::Any | Part::Bind(_) | Part::Regex(_) => None,
        };
        varies |= known.is_none();
        text.extend_from_slice(&known.unwrap_or_else(|| match *part {
            Part::Regex(regex) if parts.len() == 1 => regex.into(),
            Part::Regex(regex) | Part::Vary { regex, .. } => format!("<regex {regex}>").into(),
            Part::Capture(id) => format!("<capture {id}, not set yet>").into(),
            Part::Temp(_) => "<a temporary path not seen before>".into(),
            _ => "<any>".into(),
        }));
    }
    Ok((Bytes(text), varies))
}
