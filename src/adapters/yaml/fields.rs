//! Typed reading of YAML nodes. A bad value is noted and skipped, so that one pass finds every
//! problem.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use bstr::ByteSlice;

use super::tree::{Node, Value};
use crate::domain::scenario::{Content, Origin, Problems, Span};
use crate::domain::text::{Bytes, GoDuration, JsonText, Keyword, json_string};

/// A value, with the name that messages give it.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub name: &'a str,
    pub node: &'a Node,
    pub problems: &'a RefCell<Problems>,
}

/// A mapping whose keys are all known.
pub struct Fields<'a> {
    pub owner: Field<'a>,
    pairs: &'a [(Node, Node)],
}

fn text_of(node: &Node) -> Option<&[u8]> {
    if let Value::Scalar { text, .. } = &node.value {
        Some(text)
    } else {
        None
    }
}

fn advice_on_unknown(name: &str, known: &[&str]) -> String {
    let distance = |candidate: &str| strsim::damerau_levenshtein(candidate, name);
    match known.iter().min_by_key(|candidate| distance(candidate)) {
        Some(nearest) if distance(nearest) <= 2 => format!("did you mean \"{nearest}\"?"),
        _ => format!("the fields are {}", known.join(", ")),
    }
}

/// Reads the whole numbers that YAML may also spell as `0x10`, `0o20`, `0b1`, `1_000` or `1.0`.
fn other_spelling(text: &str) -> Option<u64> {
    let digits = text.replace('_', "");
    for (prefix, radix) in [("0x", 16), ("0o", 8), ("0b", 2)] {
        if let Some(digits) = digits.strip_prefix(prefix) {
            return u64::from_str_radix(digits, radix).ok();
        }
    }
    if let Ok(number) = digits.parse() {
        return Some(number);
    }
    let real: f64 = digits.parse().ok()?;
    let whole = real as u32;
    (f64::from(whole) == real).then_some(whole.into())
}

impl<'a> Field<'a> {
    /// A node inside this one, which messages give the same name.
    fn child(self, node: &'a Node) -> Self {
        Self { node, ..self }
    }

    pub fn span(self) -> Span {
        self.node.span
    }

    pub fn fail<T>(self, message: impl Display) -> Option<T> {
        self.problems
            .borrow_mut()
            .error(Some(self.span()), format!("{}: {message:#}", self.name));
        None
    }

    pub fn warn(self, message: impl Display) {
        self.problems
            .borrow_mut()
            .warn_urgently(Some(self.span()), format!("{}: {message}", self.name));
    }

    pub fn is_null(self) -> bool {
        matches!(self.node.value, Value::Null)
    }

    /// The value of a mapping that has this key and no other.
    pub fn sole_field(self, name: &'a str) -> Option<Self> {
        let Value::Map(pairs) = &self.node.value else {
            return None;
        };
        match &pairs[..] {
            [(key, node)] if text_of(key) == Some(name.as_bytes()) => {
                Some(Self { name, node, ..self })
            }
            _ => None,
        }
    }

    /// Reads a field whose only meaningful value is `true`.
    pub fn set_flag(self) -> Option<()> {
        if self.flag()? {
            Some(())
        } else {
            self.fail("can only be true")
        }
    }

    pub fn check<T>(self, result: Result<T, impl Display>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => self.fail(error),
        }
    }

    fn mistyped<T>(self, wanted: &str) -> Option<T> {
        self.fail(match &self.node.value {
            Value::Null => format!(
                "expected {wanted}, found null; the text \"null\", \"~\" or \"\" needs quotes"
            ),
            Value::Scalar { text, .. } => {
                format!(
                    "expected {wanted}, found the text \"{}\"",
                    Bytes::shortened(text, 40)
                )
            }
            Value::List(_) => format!("expected {wanted}, found a list"),
            Value::Map(_) => format!("expected {wanted}, found a mapping"),
        })
    }

    pub fn bytes(self) -> Option<Bytes> {
        match &self.node.value {
            Value::Scalar { text, .. } => Some(Bytes::from(&text[..])),
            Value::Map(_) => self.fail(
                "expected text, found a mapping; text with \"{{\" or \": \" in it needs quotes",
            ),
            _ => self.mistyped("text"),
        }
    }

    pub fn text(self) -> Option<String> {
        self.check(String::from_utf8(self.bytes()?.0))
    }

    pub fn parsed<T: FromStr<Err: Display>>(self) -> Option<T> {
        self.check(self.text()?.parse())
    }

    pub fn keyword<T: Keyword>(self) -> Option<T> {
        self.check(T::from_word(&self.text()?))
    }

    pub fn number<T: FromStr>(self, wanted: &str) -> Option<T> {
        let text = self.text()?;
        let in_decimal = other_spelling(&text).map(|number| number.to_string());
        match in_decimal.as_ref().unwrap_or(&text).parse() {
            Ok(number) => Some(number),
            Err(_) => self.fail(format!("expected {wanted}, found {text}")),
        }
    }

    pub fn positive_duration(self) -> Option<GoDuration> {
        let duration: GoDuration = self.parsed()?;
        if duration.0.is_zero() {
            return self.fail("must be positive");
        }
        Some(duration)
    }

    pub fn flag(self) -> Option<bool> {
        match self.text()?.to_lowercase().parse() {
            Ok(flag) => Some(flag),
            Err(_) => self.mistyped("true or false"),
        }
    }

    pub fn items(self) -> Option<impl ExactSizeIterator<Item = Field<'a>>> {
        let Value::List(items) = &self.node.value else {
            return self.mistyped("a list");
        };
        Some(items.iter().map(move |node| self.child(node)))
    }

    pub fn list<T>(self, read: impl FnMut(Self) -> Option<T>) -> Option<Vec<T>> {
        Some(self.items()?.filter_map(read).collect())
    }

    fn pairs(self) -> Option<&'a [(Node, Node)]> {
        if let Value::Map(pairs) = &self.node.value {
            Some(pairs)
        } else {
            self.mistyped("a mapping")
        }
    }

    /// A mapping with keys of the user's choosing. A value that is left out is empty.
    pub fn dictionary(self) -> Option<BTreeMap<String, Bytes>> {
        let mut entries = BTreeMap::new();
        for (key, node) in self.pairs()? {
            let value = match node.value {
                Value::Null => Some(Bytes::default()),
                _ => self.child(node).bytes(),
            };
            if let (Some(key), Some(value)) = (self.child(key).text(), value) {
                entries.insert(key, value);
            }
        }
        Some(entries)
    }

    /// The keys of a mapping as text, each with its value.
    pub fn entries(self) -> Option<Vec<(String, Self)>> {
        let entry =
            |(key, node): &'a (Node, Node)| Some((self.child(key).text()?, self.child(node)));
        Some(self.pairs()?.iter().filter_map(entry).collect())
    }

    pub fn fields(self, known: &[&str]) -> Option<Fields<'a>> {
        self.fields_but(known, |_| false)
    }

    /// Keys that start with `x-` are free for the user's anchors.
    pub fn fields_with_extensions(self, known: &[&str]) -> Option<Fields<'a>> {
        self.fields_but(known, |name| name.starts_with(b"x-"))
    }

    fn fields_but(self, known: &[&str], is_ignored: fn(&[u8]) -> bool) -> Option<Fields<'a>> {
        let pairs = self.pairs()?;
        for (key, _) in pairs {
            let name = text_of(key).unwrap_or_default();
            if !is_ignored(name) && !known.iter().any(|known| known.as_bytes() == name) {
                let name = Bytes::shortened(name, 60);
                let advice = advice_on_unknown(&name.to_str_lossy(), known);
                self.child(key)
                    .fail::<()>(format!("unknown field \"{name}\"; {advice}"));
            }
        }
        Some(Fields { owner: self, pairs })
    }

    /// The node as JSON. Only a scalar without quotes can be a number or a boolean.
    pub fn json(self) -> Option<serde_json::Value> {
        match &self.node.value {
            Value::Null => Some(serde_json::Value::Null),
            Value::Scalar { text, plain } => {
                if *plain && let Ok(typed) = serde_json::from_slice(&text.to_ascii_lowercase()) {
                    return Some(typed);
                }
                self.text().map(serde_json::Value::String)
            }
            Value::List(_) => self.list(Self::json).map(serde_json::Value::Array),
            Value::Map(pairs) => {
                let mut object = serde_json::Map::new();
                for (key, node) in pairs.iter() {
                    let key = self.child(key).text();
                    let value = self.child(node).json();
                    if let (Some(key), Some(value)) = (key, value) {
                        object.insert(key, value);
                    }
                }
                Some(serde_json::Value::Object(object))
            }
        }
    }

    /// Like [`Self::json`], with the fields in the order that they are written in.
    pub fn json_text(self) -> Option<JsonText> {
        match JsonText::parse(&self.ordered_json()?) {
            Ok(text) => Some(text),
            Err(error) => self.fail(format!("is no JSON: {error}")),
        }
    }

    fn ordered_json(self) -> Option<String> {
        match &self.node.value {
            Value::List(_) => Some(format!("[{}]", self.list(Self::ordered_json)?.join(","))),
            Value::Map(pairs) => {
                let mut fields = Vec::new();
                for (key, node) in pairs.iter() {
                    let key = json_string(&self.child(key).text()?);
                    fields.push(format!("{key}:{}", self.child(node).ordered_json()?));
                }
                Some(format!("{{{}}}", fields.join(",")))
            }
            _ => match self.json()? {
                serde_json::Value::Number(_) => self.text(),
                other => Some(other.to_string()),
            },
        }
    }
}

impl<'a> Fields<'a> {
    /// Unlike [`Self::get`], this gives a field whose value is null too.
    pub fn raw(&self, name: &'a str) -> Option<Field<'a>> {
        let (_, node) = self
            .pairs
            .iter()
            .find(|(key, _)| text_of(key) == Some(name.as_bytes()))?;
        Some(Field {
            name,
            node,
            ..self.owner
        })
    }

    /// A field without a value counts as absent.
    pub fn get(&self, name: &'a str) -> Option<Field<'a>> {
        self.raw(name)
            .filter(|field| !matches!(field.node.value, Value::Null))
    }

    /// Here an empty text counts as absent too, as it does for every text of the Go tool.
    pub fn filled(&self, name: &'a str) -> Option<Field<'a>> {
        self.get(name)
            .filter(|field| text_of(field.node) != Some(b""))
    }

    /// Notes where each of the fields that are present stands.
    pub fn note_spans(&self, names: &[&'static str], origin: &mut Origin) {
        for &name in names {
            if let Some(field) = self.get(name) {
                origin.fields.push((name, field.span()));
            }
        }
    }

    pub fn required(&self, name: &'a str) -> Option<Field<'a>> {
        match self.get(name) {
            Some(field) => Some(field),
            None => self.owner.fail(format!("\"{name}\" is required")),
        }
    }

    pub fn list<T>(&self, name: &'a str, read: impl FnMut(Field<'a>) -> Option<T>) -> Vec<T> {
        self.get(name)
            .and_then(|field| field.list(read))
            .unwrap_or_default()
    }

    pub fn dictionary(&self, name: &'a str) -> BTreeMap<String, Bytes> {
        self.get(name)
            .and_then(Field::dictionary)
            .unwrap_or_default()
    }

    /// Reads text that is given either in the scenario or as the path of a fixture.
    pub fn content(&self, inline: &'a str, file: &'a str) -> Option<Content> {
        let field = match (self.filled(inline), self.filled(file)) {
            (Some(_), Some(_)) => self.one_of(&[inline, file])?,
            (None, Some(path)) => path,
            (_, None) => self.get(inline)?,
        };
        let value = field.bytes()?;
        Some(if field.name == inline {
            Content::Inline(value)
        } else {
            Content::File(value)
        })
    }

    /// The first of the fields that is present. A second is an error.
    pub fn one_of(&self, names: &[&'a str]) -> Option<Field<'a>> {
        let mut present = names.iter().filter_map(|name| self.get(name));
        let first = present.next()?;
        if let Some(second) = present.next() {
            second.fail::<()>(format!(
                "{} and {} are mutually exclusive",
                first.name, second.name
            ));
        }
        Some(first)
    }
}
