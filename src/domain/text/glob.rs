//! Globs as Go's `path.Match` reads them: `*`, `?`, `[a-z]`, `[^a]` and `\` escapes.

use std::str::{Chars, FromStr};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Glob {
    source: String,
    tokens: Vec<Token>,
}

#[derive(Clone, Debug, PartialEq)]
enum Token {
    Star,
    Class {
        negated: bool,
        ranges: Vec<(char, char)>,
    },
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum GlobError {
    #[error("a glob must not be empty")]
    Empty,
    #[error("the glob {0:?} has a malformed [class] or escape")]
    Malformed(String),
}

impl Token {
    fn only(letter: char) -> Self {
        Self::Class {
            negated: false,
            ranges: vec![(letter, letter)],
        }
    }

    fn any_but(letter: char) -> Self {
        Self::Class {
            negated: true,
            ranges: vec![(letter, letter)],
        }
    }
}

/// Reads the class that follows a `[`.
fn class(letters: &mut Chars) -> Option<Token> {
    let negated = skip(letters, '^');
    let mut ranges = Vec::new();
    while ranges.is_empty() || !skip(letters, ']') {
        let low = class_member(letters)?;
        let high = if skip(letters, '-') {
            class_member(letters)?
        } else {
            low
        };
        ranges.push((low, high));
    }
    Some(Token::Class { negated, ranges })
}

fn class_member(letters: &mut Chars) -> Option<char> {
    match letters.next()? {
        '\\' => letters.next(),
        '-' | ']' => None,
        letter => Some(letter),
    }
}

fn skip(letters: &mut Chars, wanted: char) -> bool {
    let is_next = letters.as_str().starts_with(wanted);
    if is_next {
        letters.next();
    }
    is_next
}

impl FromStr for Glob {
    type Err = GlobError;

    fn from_str(source: &str) -> Result<Self, GlobError> {
        if source.is_empty() {
            return Err(GlobError::Empty);
        }
        let mut letters = source.chars();
        let mut tokens = Vec::new();
        while let Some(letter) = letters.next() {
            let token = match letter {
                '*' => Some(Token::Star),
                '?' => Some(Token::any_but('/')),
                '[' => class(&mut letters),
                '\\' => letters.next().map(Token::only),
                _ => Some(Token::only(letter)),
            };
            tokens.push(token.ok_or_else(|| GlobError::Malformed(source.into()))?);
        }
        Ok(Self {
            source: source.into(),
            tokens,
        })
    }
}

impl Glob {
    pub fn as_str(&self) -> &str {
        &self.source
    }

    pub fn matches(&self, name: &str) -> bool {
        let letters: Vec<char> = name.chars().collect();
        // `reached[n]` holds when the tokens so far can take exactly the first n letters.
        let mut reached = vec![false; letters.len() + 1];
        reached[0] = true;
        for token in &self.tokens {
            match token {
                Token::Star => {
                    for n in 0..letters.len() {
                        reached[n + 1] |= reached[n] && letters[n] != '/';
                    }
                }
                Token::Class { negated, ranges } => {
                    for n in (0..letters.len()).rev() {
                        let listed = ranges
                            .iter()
                            .any(|&(low, high)| (low..=high).contains(&letters[n]));
                        reached[n + 1] = reached[n] && listed != *negated;
                    }
                    reached[0] = false;
                }
            }
        }
        reached[letters.len()]
    }
}

impl TryFrom<String> for Glob {
    type Error = GlobError;

    fn try_from(source: String) -> Result<Self, GlobError> {
        source.parse()
    }
}

impl From<Glob> for String {
    fn from(glob: Glob) -> Self {
        glob.source
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_follow_go() {
        for (glob, name, matches) in [
            ("AWS_*", "AWS_KEY", true),
            ("*", "a/b", false),
            ("a?c", "aéc", true),
            ("[^A]", "B", true),
            ("[!A]", "B", false),
            ("[!A]", "!", true),
            ("{a,b}", "a", false),
            (r"\*[a-c\]]", "*]", true),
        ] {
            assert_eq!(
                glob.parse::<Glob>().unwrap().matches(name),
                matches,
                "{glob} on {name}"
            );
        }
    }

    #[test]
    fn malformed_globs_are_refused() {
        for glob in ["", "[", "[]", "[a", "[a-]", "[-a]", "a\\"] {
            assert!(glob.parse::<Glob>().is_err(), "{glob}");
        }
    }
}
