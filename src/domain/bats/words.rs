//! Shell words that mean the same in any environment.

use crate::domain::text::Bytes;

/// Outside quotes, each of these starts an expansion or is an operator.
const SPECIAL: &[u8] = b"$`~#;&|<>()";
/// Between double quotes, a backslash escapes only these.
const ESCAPABLE: &[u8] = b"$`\"\\";

/// Splits a line and removes its quotes, as bash would with globs off. There is no result if the
/// line may have an expansion or a syntax error, which only bash can judge.
pub fn constant_words(text: &[u8]) -> Option<Vec<Bytes>> {
    let mut words = Vec::new();
    let mut rest = text;
    while let Some(start) = rest.iter().position(|byte| !is_blank(*byte)) {
        rest = &rest[start..];
        words.push(word(&mut rest)?);
    }
    Some(words)
}

fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

fn next(rest: &mut &[u8]) -> Option<u8> {
    rest.split_off_first().copied()
}

fn word(rest: &mut &[u8]) -> Option<Bytes> {
    let mut word = Vec::new();
    let mut has_brace = false;
    while let Some(byte) = next(rest) {
        match byte {
            b'\\' => word.push(next(rest)?),
            b'\'' => single_quoted(rest, &mut word)?,
            b'"' => double_quoted(rest, &mut word)?,
            _ if is_blank(byte) => break,
            _ if SPECIAL.contains(&byte) => return None,
            // Braces expand only around a list or a range, and so not in {{.Name}}.
            b',' if has_brace => return None,
            b'.' if has_brace && word.ends_with(b".") => return None,
            _ => {
                has_brace |= byte == b'{';
                word.push(byte);
            }
        }
    }
    Some(Bytes(word))
}

fn single_quoted(rest: &mut &[u8], word: &mut Vec<u8>) -> Option<()> {
    loop {
        match next(rest)? {
            b'\'' => return Some(()),
            byte => word.push(byte),
        }
    }
}

fn double_quoted(rest: &mut &[u8], word: &mut Vec<u8>) -> Option<()> {
    loop {
        match next(rest)? {
            b'"' => return Some(()),
            b'$' | b'`' => return None,
            b'\\' if ESCAPABLE.contains(rest.first()?) => word.push(next(rest)?),
            byte => word.push(byte),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_and_backslashes_are_removed() {
        let text = br#" a	'b "c'"" '' \*\ \$ "\$ \n \\ '" {{.ID}} a*?[b] "#;
        let wanted = ["a", "b \"c", "", "* $", r"$ \n \ '", "{{.ID}}", "a*?[b]"];
        assert_eq!(constant_words(text), Some(wanted.map(Bytes::from).into()));
    }

    #[test]
    fn expansions_and_errors_are_left_to_bash() {
        for text in [
            "$A", "\"$A\"", "$'a'", "`a`", "~", "{a,b}", "{1..3}", "'a", "\"a", "a\\", "a;b", "#",
        ] {
            assert_eq!(constant_words(text.as_bytes()), None, "{text}");
        }
    }
}
