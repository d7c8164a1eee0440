//! The pattern language of criteria: text with `{{ … }}` parts.

use bstr::ByteSlice;

use super::variables::is_declared;
use crate::domain::scenario::Meta;
use crate::domain::text::{go_regex, is_identifier};

#[derive(Clone, Debug, PartialEq)]
pub enum Part<'a> {
    Text(&'a [u8]),
    /// `{{ "{{" }}`, and any other quoted run of braces.
    Braces(&'a str),
    Variable(&'a str),
    Capture(&'a str),
    Any,
    Bind(&'a str),
    Regex(&'a str),
    /// Text that is not empty, the same wherever its id recurs, and never shown.
    Secret(&'a str),
    /// A fresh temporary path the first time, and the same path after that. Its last name may be
    /// a capture too.
    Temp {
        id: &'a str,
        name: Option<&'a str>,
    },
    /// A file name that no other such part has taken the first time, and the same name after that.
    Fresh(&'a str),
    /// Text that fits the regex the first time, and the same text after that.
    Vary {
        id: &'a str,
        regex: &'a str,
    },
}

impl Part<'_> {
    /// The captures that the part can set.
    pub fn binds(&self) -> Vec<String> {
        match *self {
            Part::Temp {
                id,
                name: Some(name),
            } => vec![id.into(), name.into()],
            Part::Bind(id) | Part::Temp { id, .. } | Part::Fresh(id) | Part::Vary { id, .. } => {
                vec![id.into()]
            }
            Part::Secret(id) => vec![secret_name(id)],
            Part::Regex(regex) if regex.contains('<') => go_regex::group_names(regex),
            _ => Vec::new(),
        }
    }
}

/// No capture that a scenario names can begin like this.
pub const SECRET_PREFIX: &str = "secret:";

/// The hidden capture that stands for a secret.
pub fn secret_name(id: &str) -> String {
    format!("{SECRET_PREFIX}{id}")
}

pub const ANY: &str = "{{ .any }}";
pub const REST: &str = "{{ .rest }}";

/// Two literal braces, in a pattern and in a Go template alike.
pub const ESCAPED_BRACES: &str = r#"{{ "{{" }}"#;

/// A pattern or Go template that stands for exactly this text.
pub fn escaped(text: &[u8]) -> Vec<u8> {
    text.replace("{{", ESCAPED_BRACES)
}

pub fn has_braces(text: &[u8]) -> bool {
    text.contains_str("{{")
}

/// Whether an element of `argv` stands for any number of arguments.
pub fn is_rest(element: &[u8]) -> bool {
    let Some(inside) = element.strip_prefix(b"{{") else {
        return false;
    };
    inside
        .strip_suffix(b"}}")
        .is_some_and(|action| action.trim_ascii() == b".rest")
}

/// Whether the pattern matches nothing but its own text.
pub fn is_literal(source: &[u8], meta: &Meta) -> bool {
    if !has_braces(source) {
        return true;
    }
    let parts = parse(source, meta);
    parts.iter().all(|part| matches!(part, Part::Text(_)))
}

/// Parsing cannot fail: whatever is not a known part is text.
pub fn parse<'a>(source: &'a [u8], meta: &Meta) -> Vec<Part<'a>> {
    if let Some(regex) = sole_regex(source) {
        return vec![Part::Regex(regex)];
    }
    let mut parts = Vec::new();
    let mut reader = Reader {
        meta,
        quotes_close: true,
    };
    let mut text_start = 0;
    let mut at = 0;
    while let Some(offset) = source[at..].find("{{") {
        let opening = at + offset;
        let Some((part, rest)) = reader.action(source[opening + 2..].trim_ascii_start()) else {
            // The second brace may itself open a part, as in `{{{ .name }}}`.
            at = opening + 1;
            continue;
        };
        if text_start < opening {
            parts.push(Part::Text(&source[text_start..opening]));
        }
        parts.push(part);
        at = source.len() - rest.len();
        text_start = at;
    }
    if text_start < source.len() {
        parts.push(Part::Text(&source[text_start..]));
    }
    parts
}

/// A regex that is the whole pattern may hold `"}}` itself, as one for JSON does.
fn sole_regex(source: &[u8]) -> Option<&str> {
    let action = source.strip_prefix(b"{{")?.strip_suffix(b"}}")?;
    let quoted = action.trim_ascii().strip_prefix(b".regex")?;
    let regex = quoted
        .trim_ascii()
        .strip_prefix(b"\"")?
        .strip_suffix(b"\"")?;
    let mut quotes = regex.find_iter("\"");
    let after_first_end = quotes.find_map(|quote| closed(&regex[quote + 1..]));
    if after_first_end.is_some_and(has_braces) {
        return None;
    }
    regex.to_str().ok()
}

/// The Go tool ignores white space around a `.any` or a `.regex` that is alone in its argument,
/// such as the line break that ends a block of YAML. Any other argument is given back as it is.
pub fn unpadded(argument: &[u8]) -> &[u8] {
    let trimmed = argument.trim_ascii();
    let is_any = trimmed == ANY.as_bytes() || trimmed == b"{{.any}}";
    if is_any || sole_regex(trimmed).is_some() {
        trimmed
    } else {
        argument
    }
}

/// The source after `}}`, if that comes next.
fn closed(text: &[u8]) -> Option<&[u8]> {
    text.trim_ascii_start().strip_prefix(b"}}")
}

/// A run of braces up to its closing quote, and the source after the `}}`.
fn quoted_braces(text: &[u8]) -> Option<(Part<'_>, &[u8])> {
    let (braces, rest) = text.split_at(text.find_not_byteset("{}")?);
    if braces.is_empty() {
        return None;
    }
    let rest = closed(rest.strip_prefix(b"\"")?)?;
    Some((Part::Braces(braces.to_str().ok()?), rest))
}

/// Splits two arguments, which were read as one from the first quote to the last.
fn two_arguments(arguments: &str) -> Option<(&str, &str)> {
    let (first, rest) = arguments.split_once('"')?;
    Some((first, rest.trim_start().strip_prefix('"')?))
}

struct Reader<'m> {
    meta: &'m Meta,
    /// This is cleared once a search for `" }}` has failed, since repeating it would be quadratic.
    quotes_close: bool,
}

impl Reader<'_> {
    /// The part that follows `{{`, and the source after its `}}`.
    fn action<'a>(&mut self, text: &'a [u8]) -> Option<(Part<'a>, &'a [u8])> {
        if let Some(inside) = text.strip_prefix(b"\"") {
            return quoted_braces(inside);
        }
        let text = text.strip_prefix(b".")?;
        let (name, rest) = text.split_at(text.find_byteset(" \t\r\n{}\"")?);
        let name = name.to_str().ok()?;
        match closed(rest) {
            Some(rest) => Some((self.bare_part(name)?, rest)),
            None => self.part_with_arguments(name, rest),
        }
    }

    fn bare_part<'a>(&self, name: &'a str) -> Option<Part<'a>> {
        if let Some(id) = name.strip_prefix("capture.")
            && is_identifier(id)
        {
            Some(Part::Capture(id))
        } else if name == "any" {
            Some(Part::Any)
        } else if is_declared(self.meta, name) {
            Some(Part::Variable(name))
        } else {
            None
        }
    }

    fn part_with_arguments<'a>(
        &mut self,
        name: &str,
        text: &'a [u8],
    ) -> Option<(Part<'a>, &'a [u8])> {
        if !["regex", "bind", "temp", "fresh", "vary", "secret"].contains(&name) {
            return None;
        }
        let (quoted, rest) = self.quoted(text)?;
        let part = match name {
            "regex" => Part::Regex(quoted),
            "bind" => Part::Bind(quoted),
            "temp" => match two_arguments(quoted) {
                Some((id, name)) => Part::Temp {
                    id,
                    name: Some(name),
                },
                None => Part::Temp {
                    id: quoted,
                    name: None,
                },
            },
            "fresh" => Part::Fresh(quoted),
            "secret" => Part::Secret(quoted),
            _ => {
                let (id, regex) = two_arguments(quoted)?;
                Part::Vary { id, regex }
            }
        };
        Some((part, rest))
    }

    /// Raw text from a quote to the first quote that `}}` follows.
    fn quoted<'a>(&mut self, text: &'a [u8]) -> Option<(&'a str, &'a [u8])> {
        if !self.quotes_close {
            return None;
        }
        let inside = text.trim_ascii_start().strip_prefix(b"\"")?;
        for end in inside.find_iter("\"") {
            if let Some(rest) = closed(&inside[end + 1..]) {
                return Some((inside[..end].to_str().ok()?, rest));
            }
        }
        self.quotes_close = false;
        None
    }
}
