//! Picks the environment variables whose values are secrets.

use crate::domain::system::Environment;
use crate::domain::text::{Bytes, Glob};

pub fn secret_variables(globs: &[Glob], environment: &dyn Environment) -> Vec<(String, Bytes)> {
    // Most scenarios name none, and their calls are spared a copy of the environment.
    if globs.is_empty() {
        return Vec::new();
    }
    let mut variables = environment.vars();
    variables.retain(|(name, value)| {
        !value.is_empty() && globs.iter().any(|glob| is_meant(glob, name, value))
    });
    variables
}

fn is_meant(glob: &Glob, name: &str, value: &[u8]) -> bool {
    if glob.as_str() == name {
        return true;
    }
    // A wildcard also catches settings such as GH_DEBUG=1, and hiding every "1" would ruin a
    // recording.
    value.len() > 1 && !is_switch(value) && glob.matches(name)
}

pub fn is_switch(value: &[u8]) -> bool {
    ["true", "false", "yes", "no", "on", "off"]
        .iter()
        .any(|word| value.eq_ignore_ascii_case(word.as_bytes()))
}
