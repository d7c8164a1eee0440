//! Settings that are one of a few words.

/// A setting that is one of a few words.
pub trait Keyword: Copy + PartialEq + 'static {
    const WORDS: &[(&str, Self)];

    fn word(self) -> &'static str {
        Self::WORDS
            .iter()
            .find(|(_, value)| *value == self)
            .map_or("", |(word, _)| word)
    }

    fn from_word(word: &str) -> Result<Self, String> {
        Self::WORDS
            .iter()
            .find(|(known, _)| *known == word)
            .map(|(_, value)| *value)
            .ok_or_else(|| {
                let known: Vec<_> = Self::WORDS.iter().map(|(known, _)| *known).collect();
                format!("{word:?} is not one of: {}", known.join(", "))
            })
    }
}
