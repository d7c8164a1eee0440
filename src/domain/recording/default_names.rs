//! The names that `mktemp`, Python's `tempfile` and Rust's give when they are told no prefix.

use std::sync::LazyLock;

use regex::bytes::Regex;

static DEFAULT_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(tmp\.[[:alnum:]]{10}|tmp[a-z0-9_]{8}|\.tmp[[:alnum:]]{6})(?:\.|$)")
        .expect("the regex is valid")
});

/// The name without its extension, if it has one of these forms.
pub fn default_name(name: &[u8]) -> Option<&[u8]> {
    Some(DEFAULT_NAME.captures(name)?.get(1)?.as_bytes())
}

pub fn is_default_name(name: &[u8]) -> bool {
    DEFAULT_NAME.is_match(name)
}
