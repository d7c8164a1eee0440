//! Tells a value that may be a secret from a word, a setting, or a reference to a secret.

use std::ops::Range;

use bstr::ByteSlice;

use super::labels::Label;
use super::randomness::is_all_words;
use super::variables::{is_null, is_path, is_switch};

pub const SHORTEST_SECRET: usize = 4;
const SHORTEST_RANDOM: usize = 16;
pub const SHORTEST_PIN: usize = 6;

/// Schemas, usage texts and status lines put these where a secret would be.
const STAND_INS: [&str; 26] = [
    "data+omitted",
    "empty",
    "string",
    "text",
    "bytes",
    "boolean",
    "bool",
    "required",
    "optional",
    "enabled",
    "disabled",
    "hidden",
    "masked",
    "sensitive",
    "password",
    "passwd",
    "pass",
    "secret",
    "token",
    "value",
    "unknown",
    "invalid",
    "expired",
    "missing",
    "default",
    "files",
];
const ADDRESS_STARTS: [&str; 6] = [
    "arn:",
    "sha256:",
    "sha512-",
    "projects/",
    "http://",
    "https://",
];

/// Whether a value under a name of this kind is a secret.
pub fn fits(label: Label, value: &[u8]) -> bool {
    if value.len() < 2 || is_setting(value) || is_path(value) || is_address(value) {
        return false;
    }
    let is_number = value.iter().all(|byte| b"0123456789.-".contains(byte));
    let is_version =
        matches!(value, [b'^' | b'~' | b'v', b'0'..=b'9', ..]) && is_wordy(&value[1..]);
    let is_token = !is_number && !is_version && !value.contains(&b' ');
    match label {
        Label::Password if is_number => value.len() >= SHORTEST_SECRET && !value.contains(&b'.'),
        Label::Password | Label::Store => !is_sentence(value),
        // A shorter number is a count of tokens.
        Label::Token if is_number => value.len() >= SHORTEST_RANDOM && !value.contains(&b'.'),
        Label::Token => is_token,
        Label::Doubtful => is_token && !is_wordy(value),
        Label::Remote => is_random(value) || is_opaque(value),
    }
}

/// Whether a value that is stored as a secret is worth hiding.
pub fn may_be_secret(value: &[u8]) -> bool {
    value.len() >= SHORTEST_SECRET && !is_setting(value)
}

fn is_setting(value: &[u8]) -> bool {
    let is_stand_in = |word: &&str| value.eq_ignore_ascii_case(word.as_bytes());
    is_switch(value)
        || is_null(value)
        || STAND_INS.iter().any(is_stand_in)
        || is_reference(value)
        || is_time(value)
}

/// Whether it is a UUID, or one long run of letters and digits, as a hexadecimal key is.
pub fn is_opaque(value: &[u8]) -> bool {
    let is_uuid = value.split_str("-").map(<[u8]>::len).eq([8, 4, 4, 4, 12]);
    value.len() >= SHORTEST_RANDOM
        && value.iter().any(u8::is_ascii_digit)
        && value.iter().any(u8::is_ascii_alphabetic)
        && value
            .iter()
            .all(|&byte| byte.is_ascii_alphanumeric() || (is_uuid && byte == b'-'))
        && !is_all_words(value)
}

/// `$TOKEN`, `${{ secrets.X }}`, `%TOKEN%`, `<token>`, `(sensitive value)`, `****` and the like.
pub fn is_reference(value: &[u8]) -> bool {
    let is_name = |name: &[u8]| {
        let has_name_bytes = name
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_:".contains(byte));
        has_name_bytes && (is_wordy(name) || !name.iter().any(u8::is_ascii_lowercase))
    };
    match value {
        [b'$', b'{' | b'(', ..] | [b'%', b'(' | b'{', ..] | [b'%', b's'] => true,
        [b'\\', b'"', inside @ .., b'\\', b'"'] => is_reference(inside),
        [b'$', name @ ..] | [b'%', name @ .., b'%'] => is_name(name),
        [b'<', .., b'>'] | [b'(', .., b')'] | [b'[', .., b']'] | [b'{', .., b'}'] => true,
        _ => {
            let is_blanked = value.iter().all(|byte| b"*xX.-_".contains(byte));
            is_blanked
                || ["{{", "${", "***", "..."]
                    .iter()
                    .any(|sign| value.contains_str(sign))
        }
    }
}

pub fn is_address(value: &[u8]) -> bool {
    ADDRESS_STARTS
        .iter()
        .any(|start| value.starts_with(start.as_bytes()))
}

fn is_time(value: &[u8]) -> bool {
    let is_time_byte = |byte: &u8| byte.is_ascii_digit() || b"-:+.TZ ".contains(byte);
    value.len() >= 10 && value[4] == b'-' && value[7] == b'-' && value.iter().all(is_time_byte)
}

fn is_sentence(value: &[u8]) -> bool {
    value.contains(&b' ') && (value[0].is_ascii_uppercase() || value.ends_with(b".")) && {
        value
            .fields()
            .all(|word| is_wordy(word.trim_with(|letter| letter.is_ascii_punctuation())))
    }
}

/// Whether it reads as words: `web-tls-v2`, `self.access_token`, `AccessTokenProvider`.
pub fn is_wordy(value: &[u8]) -> bool {
    let mut parts = value.split(|byte| b"-_./:".contains(byte));
    parts.all(|part| {
        if part.len() <= 3 {
            return part.iter().all(u8::is_ascii_alphanumeric);
        }
        part.iter().all(u8::is_ascii_alphabetic) && has_case_of_words(part)
    })
}

/// Random letters change their case at every other step, and have few vowels.
fn has_case_of_words(letters: &[u8]) -> bool {
    let is_rise = |pair: &&[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    let rises = letters.windows(2).filter(is_rise).count();
    let vowels = letters
        .iter()
        .filter(|letter| b"aeiouyAEIOUY".contains(letter))
        .count();
    let is_shouted = letters
        .windows(4)
        .any(|run| run.iter().all(u8::is_ascii_uppercase));
    let is_long = letters.len() >= SHORTEST_RANDOM;
    rises * 5 <= letters.len()
        && !(is_long && (vowels * 4 < letters.len() || (is_shouted && rises > 1)))
}

/// Whether it looks like a generated key. Digests and UUIDs, which have one case, do not.
pub fn is_random(value: &[u8]) -> bool {
    value.len() >= SHORTEST_RANDOM
        && value.iter().any(u8::is_ascii_lowercase)
        && value.iter().any(u8::is_ascii_uppercase)
        && value
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-.~%".contains(byte))
        && !is_wordy(value)
        && !is_path(value)
}

/// The spans of the words of a text, apart at white space, commas, bars and quotes.
pub fn words(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let pieces = text.split(|byte| byte.is_ascii_whitespace() || b",|\"'".contains(byte));
    pieces
        .filter(|word| !word.is_empty())
        .map(|word| span_of(text, word))
}

/// Where a slice of a text lies in it.
pub fn span_of(text: &[u8], part: &[u8]) -> Range<usize> {
    // A slice that trimming has emptied may point anywhere.
    let distance = part.as_ptr().addr().wrapping_sub(text.as_ptr().addr());
    let start = distance.min(text.len());
    start..start + part.len()
}

pub fn unquoted(value: &[u8]) -> &[u8] {
    match value {
        [b'"', inside @ .., b'"'] | [b'\'', inside @ .., b'\''] => inside,
        _ => value,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slice_that_was_trimmed_away_has_an_empty_span_inside_the_text() {
        let text = b"a --".to_vec();
        let trimmed = text[2..].trim_end_with(|last| last == '-');
        assert_eq!(text.get(span_of(&text, trimmed)), Some(&b""[..]));
    }
}
