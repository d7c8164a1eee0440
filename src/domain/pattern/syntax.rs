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
    /// A fresh temporary path the first time, and the same path after that.
    Temp(&'a str),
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
            Part::Bind(id) | Part::Temp(id) | Part::Vary { id, .. } => vec![id.into()],
            Part::Regex(regex) if regex.contains('<') => go_regex::group_names(regex),
            _ => Vec::new(),
        }
    }
}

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
    element
        .strip_prefix(b"{{")
        .and_then(|inside| inside.strip_suffix(b"}}"))
        .map(<[u8]>::trim_ascii)
        == Some(b".rest")
}

/// Whether the pattern matches nothing but its own text.
pub fn is_literal(source: &[u8], meta: &Meta) -> bool {
    !has_braces(source)
        || parse(source, meta)
            .iter()
            .all(|part| matches!(part, Part::Text(_)))
}

/// Parsing cannot fail: whatever is not a known part is text.
pub fn parse<'a>(source: &'a [u8], meta: &Meta) -> Vec<Part<'a>> {
    let mut parts = Vec::new();
    let (mut text_start, mut at) = (0, 0);
    let mut reader = Reader {
        meta,
        quotes_close: true,
    };
    while let Some(opening) = source[at..].find("{{").map(|offset| at + offset) {
        at = opening + 1;
        if let Some((part, rest)) = reader.action(source[opening + 2..].trim_ascii_start()) {
            parts.extend((text_start < opening).then(|| Part::Text(&source[text_start..opening])));
            parts.push(part);
            at = source.len() - rest.len();
            text_start = at;
        }
    }
    parts.extend((text_start < source.len()).then(|| Part::Text(&source[text_start..])));
    parts
}

fn closed(text: &[u8]) -> Option<&[u8]> {
    text.trim_ascii_start().strip_prefix(b"}}")
}

struct Reader<'m> {
    meta: &'m Meta,
    /// Cleared once a search for `" }}` has failed, since repeating it would be quadratic.
    quotes_close: bool,
}

impl Reader<'_> {
    /// The part that follows `{{`, and the source after its `}}`.
    fn action<'a>(&mut self, text: &'a [u8]) -> Option<(Part<'a>, &'a [u8])> {
        if let Some(inside) = text.strip_prefix(b"\"") {
            let (braces, rest) =
                inside.split_at(inside.find_not_byteset("{}").filter(|&length| length > 0)?);
            return Some((
                Part::Braces(braces.to_str().ok()?),
                closed(rest.strip_prefix(b"\"")?)?,
            ));
        }
        let text = text.strip_prefix(b".")?;
        let (name, rest) = text.split_at(text.find_byteset(" \t\r\n{}\"")?);
        let name = name.to_str().ok()?;
        if let Some(rest) = closed(rest) {
            let part = match name.strip_prefix("capture.") {
                Some(id) if is_identifier(id) => Part::Capture(id),
                _ if name == "any" => Part::Any,
                _ if is_declared(self.meta, name) => Part::Variable(name),
                _ => return None,
            };
            return Some((part, rest));
        }
        if !["regex", "bind", "temp", "vary"].contains(&name) {
            return None;
        }
        let (quoted, rest) = self.quoted(rest)?;
        let part = match name {
            "regex" => Part::Regex(quoted),
            "bind" => Part::Bind(quoted),
            "temp" => Part::Temp(quoted),
            _ => {
                let (id, regex) = quoted.split_once('"')?;
                Part::Vary {
                    id,
                    regex: regex.trim_start().strip_prefix('"')?,
                }
            }
        };
        Some((part, rest))
    }

    /// Raw text from a quote to the first quote that `}}` follows.
    fn quoted<'a>(&mut self, text: &'a [u8]) -> Option<(&'a str, &'a [u8])> {
        let inside = text
            .trim_ascii_start()
            .strip_prefix(b"\"")
            .filter(|_| self.quotes_close)?;
        let found = inside
            .find_iter("\"")
            .find_map(|end| Some((&inside[..end], closed(&inside[end + 1..])?)));
        self.quotes_close = found.is_some();
        found.and_then(|(quoted, rest)| Some((quoted.to_str().ok()?, rest)))
    }
}
