//! How a secret is reported, which never shows it.

use crate::domain::redaction::Secret;
use crate::domain::scenario::Problem;

pub fn problem(file: &str, line: Option<u32>, secret: &Secret) -> Problem {
    Problem::unquoted(file, line, format!("holds a secret: {}", secret.origin))
}
