//! One line of a plan: `ARGUMENTS : COMMAND`.

use bstr::ByteSlice;

use super::words::constant_words;
use crate::domain::text::Bytes;

#[derive(Debug, PartialEq)]
pub struct Line<'a> {
    pub wanted: Wanted<'a>,
    /// Bash code that answers the call.
    pub command: &'a [u8],
}

/// The arguments that a line takes.
#[derive(Debug, PartialEq)]
pub enum Wanted<'a> {
    Any,
    Words(Vec<Bytes>),
    /// Bash expands these words at the call, whose environment they may depend on.
    Unexpanded(&'a [u8]),
}

impl<'a> Line<'a> {
    pub fn parse(text: &'a [u8]) -> Self {
        let (wanted, command) = if let Some(command) = text.strip_prefix(b"::") {
            (Wanted::Any, command)
        } else if let Some(command) = text.strip_prefix(b": ") {
            (Wanted::Words(Vec::new()), command)
        } else if let Some((words, command)) = text.split_once_str(" : ") {
            match constant_words(words) {
                Some(words) => (Wanted::Words(words), command),
                None => (Wanted::Unexpanded(words), command),
            }
        } else {
            (Wanted::Any, text)
        };
        Self { wanted, command }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_splits_at_its_first_separator() {
        let words = |words: &[&str]| Wanted::Words(words.iter().map(|&word| word.into()).collect());
        for (text, wanted, command) in [
            ("a b : c : d", words(&["a", "b"]), "c : d"),
            (": c : d", words(&[]), "c : d"),
            (" : c", words(&[]), "c"),
            ("::a : c", Wanted::Any, "a : c"),
            ("a: c", Wanted::Any, "a: c"),
            ("", Wanted::Any, ""),
            ("$A : c", Wanted::Unexpanded(b"$A"), "c"),
        ] {
            let command = command.as_bytes();
            assert_eq!(Line::parse(text.as_bytes()), Line { wanted, command });
        }
    }
}
