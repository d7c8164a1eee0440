//! The files that a script reads variables from, as far as its text tells.

use bstr::ByteSlice;

use crate::domain::text::Bytes;

/// A path that begins with an expansion, such as `$(dirname "$0")/` or `~/`, is given without it.
pub fn sourced_paths(script: &[u8]) -> Vec<Bytes> {
    let mut paths = Vec::new();
    for command in script.split(|byte| b"\n;&|".contains(byte)) {
        let mut is_sourced = false;
        for word in command.fields() {
            let path = literal_end(word);
            let name = path.rsplit_str("/").next().unwrap_or_default();
            let is_env_file = name.starts_with(b".env") || name.ends_with(b".env");
            if (is_sourced || is_env_file) && !path.is_empty() {
                paths.push(path.into());
            }
            is_sourced |= matches!(word, b"." | b"source");
        }
    }
    paths
}

fn literal_end(word: &[u8]) -> &[u8] {
    let word = word.trim_with(|letter| "\"'()<".contains(letter));
    let Some(expansion) = word.rfind_byteset("$~)}") else {
        return word.rsplit_str("=").next().unwrap_or(word);
    };
    word[expansion..]
        .split_once_str("/")
        .map_or(b"", |(_, rest)| rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sourced_files_and_env_files_are_named() {
        let script =
            br#". ./a; source "$(dirname "$0")/conf/b"; export $(cat prod.env); . ~/.c; ls d"#;
        let paths = sourced_paths(script);
        assert_eq!(paths, ["./a", "conf/b", "prod.env", ".c"].map(Bytes::from));
    }
}
