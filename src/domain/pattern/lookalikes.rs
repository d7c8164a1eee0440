//! Plain text that looks like a part of a pattern.

use bstr::ByteSlice;

use crate::domain::scenario::Meta;
use crate::domain::text::is_identifier;

const WORDS_WITH_ARGUMENTS: [&str; 6] = ["regex", "bind", "temp", "fresh", "vary", "secret"];

pub struct Lookalike<'a> {
    pub name: &'a str,
    /// Why it is no pattern, if it was probably meant as one.
    pub misspelling: Option<String>,
    pub is_spaced: bool,
}

pub fn lookalikes<'a>(text: &'a [u8], meta: &Meta) -> Vec<Lookalike<'a>> {
    let actions = text.split_str("{{").skip(1);
    Vec::from_iter(actions.filter_map(|action| lookalike(action, meta)))
}

fn lookalike<'a>(action: &'a [u8], meta: &Meta) -> Option<Lookalike<'a>> {
    let rest = action.trim_ascii_start().strip_prefix(b".")?;
    let (name, after) = rest.split_at(rest.find_byteset(" .}\"")?);
    let name = name.to_str().ok().filter(|name| is_identifier(name))?;
    let mut words = vec!["any", "rest", "capture"];
    // Without an argument, kubectl's own `{{.kind}}` would pass for `.bind`.
    if after.trim_ascii_start().starts_with(b"\"") {
        words.extend(WORDS_WITH_ARGUMENTS);
    }
    words.extend(meta.vars.keys().map(String::as_str));
    let meant = words
        .iter()
        .find(|word| strsim::damerau_levenshtein(word, name) == 1);
    let misspelling = if name == "rest" {
        Some("it is a pattern only as a whole argument".into())
    } else if WORDS_WITH_ARGUMENTS.contains(&name) {
        Some("its argument must be in double quotes".into())
    } else {
        meant.map(|word| format!("there is no such pattern; did you mean .{word}?"))
    };
    Some(Lookalike {
        name,
        misspelling,
        is_spaced: action.starts_with(b" "),
    })
}
