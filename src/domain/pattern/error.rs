//! Why a pattern could say neither yes nor no.

use crate::domain::system::AdapterError;
use crate::domain::text::go_regex::RegexError;

#[derive(Debug, thiserror::Error)]
pub enum MatchError {
    #[error(transparent)]
    Adapter(#[from] AdapterError),
    #[error(transparent)]
    Regex(#[from] RegexError),
    #[error("the regex \"{0}\" is too complex for this text")]
    TooComplex(String),
    #[error(
        "a pattern that repeats its own captures is too ambiguous to match; put text between its parts"
    )]
    TooAmbiguous,
    #[error(
        "the step's flags or json arguments fit the call in too many ways; make their patterns narrower"
    )]
    TooManyPairings,
}
