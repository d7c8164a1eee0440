//! Compiles a Go regex for the `regex` crate to run.

use regex::bytes::{Regex, RegexBuilder};

use super::error::RegexError;
use super::translate::translate;

/// Go counts a class as one instruction. Here `[\pL\pN]{1,1000}` alone takes about half of this.
const LARGEST_PROGRAM: usize = 128 << 20;

pub fn compile(source: &str) -> Result<Regex, RegexError> {
    build(source, &translate(source)?)
}

/// The same expression, made to fill the whole text.
pub fn compile_anchored(source: &str) -> Result<Regex, RegexError> {
    build(source, &format!(r"\A(?:{})\z", translate(source)?))
}

fn build(source: &str, translated: &str) -> Result<Regex, RegexError> {
    RegexBuilder::new(translated)
        .size_limit(LARGEST_PROGRAM)
        .build()
        .map_err(|error| RegexError::refused(source, &error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expressions_mean_what_they_mean_in_go() {
        for (source, good, bad) in [
            (r"^\d\w\s$", "1a ", "٣a "),
            (r"é\b", "éa", "é "),
            (r"^\Qa.b\E+$", "a.bb", "axb"),
            (r"^{.items}{,2}a{2}$", "{.items}{,2}aa", "{.items}aa"),
            (r"^[\w-.]+$", "a-.", "é"),
            (r"^[[][]][^]]$", "[]a", "[]]"),
            (r"^[a&&b~~]$", "&", "c"),
            (r"^[+--]$", ",", "."),
            (r"^\<\101\0\x41\x{e9}$", "<A\0Aé", "A"),
            (r"(?i)^[[:alpha:]]\p{^Greek} #$", "Aa #", "Aα #"),
        ] {
            let regex = compile(source).unwrap();
            assert!(
                regex.is_match(good.as_bytes()) && !regex.is_match(bad.as_bytes()),
                "{source}"
            );
        }
    }

    #[test]
    fn what_go_refuses_is_refused() {
        for source in [
            "(", ")", "[a", "a**", r"\1", "(?=a)", "(?x)a", r"\e", "a{1001}", "[z-a]", "[[:no:]]",
            "\\",
        ] {
            assert!(compile(source).is_err(), "{source}");
        }
    }
}
