//! Bytes, and the small languages that settings are written in.

mod bytes;
mod digest;
mod duration;
mod glob;
pub mod go_regex;
mod json_text;
mod keyword;
mod pairs;
mod words;

pub use bytes::{Bytes, command_line, command_of, is_binary, stable_hash, stands_apart};
pub use digest::{digest_of, digest_of_stream, hexadecimal};
pub use duration::GoDuration;
pub use glob::Glob;
pub use json_text::{JsonText, json_string};
pub use keyword::{Keyword, UnknownWord};
pub use pairs::{Paired, pair_up};
pub use words::{is_default, is_identifier, plural};
