//! Where a shell script has its commands. Offsets count bytes.

use serde::{Deserialize, Serialize};

#[derive(Default)]
pub struct Outline {
    /// Where the first word outside a comment is.
    pub start: usize,
    pub statements: Vec<Statement>,
    pub commands: Vec<Command>,
}

/// A list of pipelines that `&&` and `||` join, which is the least that runs as a whole.
pub struct Statement {
    pub offset: usize,
    /// A group or the definition of a function does nothing by itself.
    pub is_counted: bool,
}

/// A simple command that may start a program or call a function.
pub struct Command {
    pub offset: usize,
    pub statement: usize,
    /// In some shells, an assignment before this command outlasts it.
    pub keeps_assignments: bool,
    /// What becomes of its exit code, from the inside out.
    pub fates: Vec<IgnoredExit>,
}

/// A way in which a shell loses an exit code.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum IgnoredExit {
    Swallowed,
    Declaration,
    ProcessSubstitution,
    Argument,
    Pipeline,
    Background,
    AndList,
    NoErrexit,
    /// The script looks at it, and goes on by its own choice.
    Tested,
}
