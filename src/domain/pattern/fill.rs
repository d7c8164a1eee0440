//! Shows a pattern as it stood when a call was compared with it.

use super::error::MatchError;
use super::scope::Scope;
use super::syntax::{Part, parse};
use super::variables::Variables;
use crate::domain::text::Bytes;
use bstr::ByteSlice;

/// A pattern with its known values filled in, and the others described.
pub struct Filled {
    pub text: Bytes,
    /// Whether any part has no known value.
    pub varies: bool,
}

pub fn filled_in(scope: &Scope, source: &[u8]) -> Result<Filled, MatchError> {
    let parts = parse(source, scope.variables.meta);
    let mut text = Vec::new();
    let mut varies = false;
    for part in &parts {
        if let Some(value) = known_value(scope, part)? {
            text.extend_from_slice(&value);
        } else {
            text.extend(description(part, parts.len() == 1).bytes());
            varies = true;
        }
    }
    Ok(Filled {
        text: Bytes(text),
        varies,
    })
}

fn known_value(scope: &Scope, part: &Part) -> Result<Option<Bytes>, MatchError> {
    Ok(match *part {
        Part::Text(literal) => Some(literal.into()),
        Part::Braces(braces) => Some(braces.into()),
        Part::Variable(name) => Some(scope.variables.value(name)),
        Part::Capture(id) | Part::Temp { id, .. } | Part::Fresh(id) | Part::Vary { id, .. } => {
            scope.capture(id)?
        }
        Part::Any | Part::Bind(_) | Part::Regex(_) | Part::Secret(_) => None,
    })
}

fn description(part: &Part, is_alone: bool) -> String {
    match *part {
        Part::Regex(regex) if is_alone => regex.into(),
        Part::Regex(regex) | Part::Vary { regex, .. } => format!("<regex {regex}>"),
        Part::Capture(id) => format!("<capture {id}, not set yet>"),
        Part::Temp { .. } => "<a temporary path not seen before>".into(),
        Part::Fresh(_) => "<a name not seen before>".into(),
        Part::Secret(id) => format!("<the secret {id}>"),
        _ => "<any>".into(),
    }
}

/// Like [`filled_in`], but the lines before the first that `received` does not fit are as received.
/// The two texts then first differ where the fault is.
pub fn filled_along(
    scope: &mut Scope,
    source: &[u8],
    received: &[u8],
) -> Result<Bytes, MatchError> {
    let bound = scope.bound.clone();
    let mut text = Vec::new();
    let mut rest = source;
    for (pattern, line) in source
        .lines_with_terminator()
        .zip(received.lines_with_terminator())
    {
        if !scope.matches(pattern, line).unwrap_or(false) {
            break;
        }
        text.extend(line);
        rest = &rest[pattern.len()..];
    }
    text.extend(filled_in(scope, rest)?.text.0);
    scope.bound = bound;
    Ok(Bytes(text))
}

/// The text that `run` gives a command. A secret is the variable of that name if the script gets
/// one, and otherwise a stand-in, since the steps take any.
pub fn given_text(source: &[u8], variables: &Variables) -> Bytes {
    let mut text = Vec::new();
    for part in parse(source, variables.meta) {
        match part {
            Part::Text(literal) => text.extend(literal),
            Part::Braces(braces) => text.extend(braces.bytes()),
            Part::Variable(name) => text.extend(variables.value(name).0),
            Part::Secret(id) => {
                let setting = variables.meta.env.get(id);
                let value =
                    setting.and_then(|setting| setting.applied_to(variables.environment.var(id)));
                text.extend(value.unwrap_or_else(|| format!("REDACTED-{id}").into()).0);
            }
            // Validation refuses the others.
            _ => {}
        }
    }
    Bytes(text)
}
