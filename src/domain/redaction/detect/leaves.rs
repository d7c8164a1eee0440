//! A secret may be a document. Only its values are left out then, so that a script can still read it.

use std::ops::Range;

use bstr::ByteSlice;
use serde::de::IgnoredAny;

use super::labels::is_descriptive;
use super::outline::DataOutline;
use super::secret::{Secret, SecretOrigin};
use super::simplified::Simplified;
use super::tokens::run_end;
use super::values::{may_be_secret, span_of, unquoted};

/// The secrets of a span that is secret as a whole.
pub fn within(text: &[u8], span: Range<usize>, origin: &SecretOrigin) -> Vec<Secret> {
    let value = &text[span.clone()];
    let secrets = of_document(value, origin).or_else(|| {
        let nested = Simplified::unescaped(value);
        Some(nested.restored(of_document(&nested.text, origin)?))
    });
    let Some(secrets) = secrets else {
        let value = value.trim_ascii();
        let whole = Secret::new(span_of(text, value), origin.clone());
        return Vec::from_iter(is_hidden(b"", value, origin).then_some(whole));
    };
    secrets
        .into_iter()
        .map(|secret| secret.moved(span.start))
        .collect()
}

/// Gives `None` unless the text is JSON, or lines of `NAME=value`.
pub fn of_document(text: &[u8], origin: &SecretOrigin) -> Option<Vec<Secret>> {
    let entries = json_entries(text).or_else(|| assignments(text))?;
    let hidden = entries
        .iter()
        .filter(|(name, value)| is_hidden(name, value, origin));
    Some(
        hidden
            .map(|(_, value)| Secret::new(span_of(text, value), origin.clone()))
            .collect(),
    )
}

/// What the user has named is left out whatever it looks like.
fn is_hidden(name: &[u8], value: &[u8], origin: &SecretOrigin) -> bool {
    match origin {
        SecretOrigin::JsonField(_) => !value.is_empty(),
        _ => may_be_secret(value) && !is_descriptive(name),
    }
}

pub fn is_json(text: &[u8]) -> bool {
    matches!(text.trim_ascii_start(), [b'{' | b'[', ..])
        && serde_json::from_slice::<IgnoredAny>(text).is_ok()
}

fn json_entries(text: &[u8]) -> Option<Vec<(&[u8], &[u8])>> {
    if !is_json(text) {
        return None;
    }
    let nodes = DataOutline::of_json(text).nodes.into_iter();
    Some(
        nodes
            .filter_map(|node| Some((node.name, node.value?)))
            .collect(),
    )
}

fn assignments(text: &[u8]) -> Option<Vec<(&[u8], &[u8])>> {
    let mut entries = Vec::new();
    for line in text
        .lines()
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty())
    {
        let line = line.strip_prefix(b"export ").unwrap_or(line);
        let (name, rest) = line.split_at(run_end(line, 0, "_."));
        // The padding of base64 is no assignment.
        let value = rest
            .strip_prefix(b"=")
            .filter(|value| !matches!(value, [] | [b'=']))?;
        entries.push((name, unquoted(value)));
    }
    // One line may as well be a password that has an equals sign in it.
    (entries.len() > 1).then_some(entries)
}
