//! A part of a text that would differ in another run, and why.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// The folder that this variable names.
    Place(String),
    /// The name of the user or of the machine.
    Identity(&'static str),
    /// A folder above the working folder, which no variable names.
    Above,
    /// The path of a made-up entry directly in a temporary folder.
    Temporary,
    /// The made-up name of a temporary entry.
    Name,
    Timestamp {
        precise: bool,
    },
    Uuid,
    /// A match of this `--vary` regex.
    Asked(String),
    /// It differed in a second run, and fits this regex.
    Learned(&'static str),
    /// Like `Learned`, where an equal value elsewhere has another source.
    Untied(&'static str),
}

#[derive(Clone)]
pub struct Varying {
    pub span: Range<usize>,
    pub kind: Kind,
}
