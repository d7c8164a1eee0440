//! The environment variables whose values are secrets, by a rule or by their names.

use bstr::ByteSlice;

use crate::domain::system::Environment;
use crate::domain::text::{Bytes, Glob};

const ANYWHERE: [&str; 5] = ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE"];
const ENDINGS: [&str; 5] = ["_KEY", "_PASS", "_PWD", "_AUTH", "SSHPASS"];
/// Such a variable says where a secret is, and a script that gets that wrong must fail.
const POINTER_ENDINGS: [&str; 5] = ["_NAME", "_FILE", "_PATH", "_DIR", "_ARN"];
const SETTING_ENDINGS: [&str; 6] = ["_TTL", "_TIMEOUT", "_LENGTH", "_SIZE", "_COUNT", "_TYPE"];
/// A shorter value would turn up in other text by chance.
pub const SHORTEST_SOUGHT: usize = 8;
/// Letters and digits together turn up by chance less often.
pub const SHORTEST_MIXED: usize = 6;
const SHORTEST_BASE64_KEY: usize = 32;
const LONGEST_EXTENSION: usize = 4;

/// Whether the value must not be stored under this name.
pub fn is_named_like_secret(name: &str, value: &[u8]) -> bool {
    let name = name.to_ascii_uppercase();
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    let has_secret_name = ANYWHERE.iter().any(|word| name.contains(word)) || ends_in(&ENDINGS);
    let is_setting =
        value.len() <= 1 || is_switch(value) || is_null(value) || ends_in(&SETTING_ENDINGS);
    has_secret_name && !ends_in(&POINTER_ENDINGS) && !is_setting && !is_path(value)
}

/// Whether the value is also left out wherever else it turns up.
pub fn is_sought_everywhere(name: &str, value: &[u8]) -> bool {
    is_long_enough(value) && is_named_like_secret(name, value)
}

pub fn is_long_enough(value: &[u8]) -> bool {
    let is_mixed =
        value.iter().any(u8::is_ascii_digit) && value.iter().any(u8::is_ascii_alphabetic);
    value.len() >= SHORTEST_SOUGHT || (is_mixed && value.len() >= SHORTEST_MIXED)
}

pub fn is_path(value: &[u8]) -> bool {
    match value {
        [b'/', ..] => !is_base64_key(value),
        [b'.' | b'~', b'/', ..] | [b'.', b'.', b'/', ..] | [_, b':', b'\\', ..] => true,
        _ => is_relative_file(value),
    }
}

/// One key in 64 begins with a slash.
fn is_base64_key(value: &[u8]) -> bool {
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    value.len() >= SHORTEST_BASE64_KEY
        && value.iter().all(is_base64)
        && value.iter().any(u8::is_ascii_uppercase)
}

fn is_relative_file(value: &[u8]) -> bool {
    let Some((stem, extension)) = value.rsplit_once_str(".") else {
        return false;
    };
    let is_path_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-".contains(byte);
    let is_extension = (1..=LONGEST_EXTENSION).contains(&extension.len())
        && extension.iter().all(u8::is_ascii_lowercase);
    is_extension && stem.contains(&b'/') && stem.iter().all(is_path_byte)
}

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

/// Punctuation around the word is ignored, since scripts use defaults such as `**None**` for "not set".
pub fn is_null(value: &[u8]) -> bool {
    let word = value.trim_with(|letter| letter.is_ascii_punctuation());
    ["null", "none", "nil", "undefined", "unset"]
        .iter()
        .any(|null| word.eq_ignore_ascii_case(null.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_value_under_a_secret_name_is_sought() {
        let key = format!("/{}", "aB3".repeat(13));
        for (name, value) in [
            ("SHIP_TOKEN", "correct-horse"),
            ("TF_VAR_db_password", "correct.horse"),
            ("SHIP_KEY", &key),
        ] {
            assert!(is_sought_everywhere(name, value.as_bytes()), "{name}");
        }
    }

    #[test]
    fn short_values_paths_and_the_names_of_secrets_are_not() {
        for (name, value) in [
            ("SHIP_TOKEN", "short"),
            ("SHIP_KEY", "/etc/ship/key"),
            ("SHIP_KEY", "keys/deploy.pem"),
            ("SECRET_NAME", "database-login"),
            ("KEYBOARD", "international"),
        ] {
            assert!(!is_sought_everywhere(name, value.as_bytes()), "{value}");
        }
    }
}
