//! Paths that count from the working, home or temporary folder.

use crate::domain::pattern::escaped;
use crate::domain::text::Bytes;

/// The pattern for one of the built-in folders.
pub fn place(variable: &str) -> String {
    format!("{{{{ .{variable} }}}}")
}

/// The path with a variable for the folder that has these spellings, if it lies in that folder.
pub fn from_place(path: &Bytes, variable: &str, spellings: &[Bytes]) -> Option<Bytes> {
    let holds_path = |folder: &&Bytes| folder.len() > 1 && path.path().starts_with(folder.path());
    let folder = spellings.iter().find(holds_path)?;
    let rest = escaped(path.strip_prefix(&**folder)?);
    Some(Bytes([place(variable).into_bytes(), rest].concat()))
}
