//! Why a regex is not valid.

use std::fmt::Display;

#[derive(Debug, thiserror::Error)]
#[error("invalid regex \"{regex}\": {problem}")]
pub struct RegexError {
    regex: String,
    problem: RegexProblem,
}

impl RegexError {
    pub(super) fn new(regex: &str, problem: RegexProblem) -> Self {
        Self {
            regex: regex.into(),
            problem,
        }
    }

    /// The regex engine would not take the translation of `regex`.
    pub fn refused(regex: &str, error: &dyn Display) -> Self {
        // The lines before the last quote the translation, which the user never wrote.
        let message = error.to_string();
        let last_line = message.lines().last().unwrap_or_default();
        let reason = last_line.trim_start_matches("error: ");
        Self::new(regex, RegexProblem::Refused(reason.into()))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum RegexProblem {
    #[error("a repetition cannot be repeated")]
    RepeatedRepetition,
    #[error("a repeat count is above 1000")]
    CountTooLarge,
    #[error("Go's syntax has no look-ahead or look-behind")]
    LookAround,
    #[error("Go's syntax has no back-references")]
    BackReference,
    #[error("it ends with a backslash")]
    TrailingBackslash,
    #[error("a numeric escape is malformed")]
    NumericEscape,
    #[error("a range ends in a class")]
    RangeEndsInClass,
    #[error("the group name {0:?} is not an identifier")]
    GroupName(String),
    #[error("unknown flag in (?{0}")]
    UnknownFlag(String),
    #[error("unknown escape \\{0}")]
    UnknownEscape(char),
    #[error("unknown class [:{0}:]")]
    UnknownClass(String),
    #[error("{0} is not closed")]
    NotClosed(&'static str),
    #[error("{0}")]
    Refused(String),
}
