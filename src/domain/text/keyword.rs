//! Settings that are one of a few words.

#[derive(Debug, thiserror::Error)]
#[error("{word:?} is not one of: {}", known.join(", "))]
pub struct UnknownWord {
    pub word: String,
    pub known: Vec<&'static str>,
}

pub trait Keyword: Copy + PartialEq + 'static {
    const WORDS: &[(&str, Self)];

    fn word(self) -> &'static str {
        let found = Self::WORDS.iter().find(|(_, value)| *value == self);
        found.map_or("", |(word, _)| word)
    }

    fn from_word(word: &str) -> Result<Self, UnknownWord> {
        match Self::WORDS.iter().find(|(known, _)| *known == word) {
            Some((_, value)) => Ok(*value),
            None => Err(UnknownWord {
                word: word.into(),
                known: Self::WORDS.iter().map(|(known, _)| *known).collect(),
            }),
        }
    }
}
