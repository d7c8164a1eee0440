//! The names that `mktemp`, Python's `tempfile` and Rust's give when they are told no prefix.

use std::sync::LazyLock;

use regex::bytes::Regex;

static DEFAULT_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(tmp\.[[:alnum:]]{10}|tmp[a-z0-9_]{8}|\.tmp[[:alnum:]]{6})(?:\.|$)")
        .expect("the regex is valid")
});

/// The name without its extension, if it has one of these forms.
pub fn default_name(name: &[u8]) -> Option<&[u8]> {
    let found = DEFAULT_NAME.captures(name)?.get(1)?.as_bytes();
    // One in 400 of Python's names looks like `tmp_results`, and far more chosen ones do.
    let is_word = found
        .strip_prefix(b"tmp_")
        .is_some_and(|rest| rest.iter().all(u8::is_ascii_lowercase));
    (!is_word).then_some(found)
}
