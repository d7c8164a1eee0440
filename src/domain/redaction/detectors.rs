//! Finds well-known credentials. Every intercepted call runs this, so it reads tables rather than
//! regexes, which would take longer to compile than the whole call takes.

use std::ops::Range;

use bstr::ByteSlice;

use super::credentials::{Body, JSON_FIELDS, LABELLED, Labelled, TOKENS, Token};
use super::json_fields;
use super::secret::{Secret, SecretOrigin, Shape};

/// No credential, with what gives it away, fits in a shorter text.
const SHORTEST_TEXT: usize = 8;
const SHORTEST_FIELD_VALUE: usize = 16;
const LONGEST_TOKEN_BODY: usize = 4096;
const LONGEST_PRIVATE_KEY: usize = 32 << 10;

/// A credential whose form needs code to recognise.
struct Structured {
    description: &'static str,
    marker: &'static str,
    /// Gives the secret, if there is one where the marker was found.
    span: fn(&[u8], usize) -> Option<Range<usize>>,
}

const STRUCTURED: &[Structured] = &[
    Structured {
        description: "a JSON Web Token",
        marker: "eyJ",
        span: web_token,
    },
    Structured {
        description: "a private key",
        marker: "-----BEGIN ",
        span: private_key,
    },
    Structured {
        description: "a password in a URL",
        marker: "://",
        span: url_password,
    },
];

pub fn find(text: &[u8]) -> Vec<Secret> {
    let mut secrets = Vec::new();
    if text.len() < SHORTEST_TEXT {
        return secrets;
    }
    for token in TOKENS {
        find_tokens(text, token, &mut secrets);
    }
    for labelled in LABELLED {
        find_labelled(text, labelled, &mut secrets);
    }
    for structured in STRUCTURED {
        for at in text.find_iter(structured.marker) {
            if let Some(span) = (structured.span)(text, at) {
                secrets.push(credential(span, structured.description));
            }
        }
    }
    for field in JSON_FIELDS {
        for secret in json_fields::find(text, field) {
            if secret.shape == Shape::Text && secret.span.len() >= SHORTEST_FIELD_VALUE {
                secrets.push(secret);
            }
        }
    }
    secrets
}

fn credential(span: Range<usize>, description: &'static str) -> Secret {
    Secret::new(span, SecretOrigin::Credential(description))
}

fn find_tokens(text: &[u8], token: &Token, secrets: &mut Vec<Secret>) {
    for prefix in token.prefixes {
        for start in text.find_iter(prefix) {
            let body_start = start + prefix.len();
            if starts_word(text, start)
                && let Some(length) = body_length(&text[body_start..], token.body)
            {
                secrets.push(credential(start..body_start + length, token.description));
            }
        }
    }
}

/// The length of the body that the text begins with, if it is of the right kind.
fn body_length(text: &[u8], body: Body) -> Option<usize> {
    let text = &text[..text.len().min(LONGEST_TOKEN_BODY)];
    match body {
        Body::AtLeast { length, also } => {
            let found = run_length(text, also);
            (found >= length).then_some(found)
        }
        Body::Capitals { length } => {
            let word = &text[..run_length(text, "")];
            let fits = word.len() == length && !word.iter().any(u8::is_ascii_lowercase);
            fits.then_some(length)
        }
    }
}

fn find_labelled(text: &[u8], labelled: &Labelled, secrets: &mut Vec<Secret>) {
    for label in labelled.labels {
        for at in text.find_iter(label) {
            let start = at + label.len();
            let span = start..start + run_length(&text[start..], "._~+/=-");
            if span.len() >= labelled.least_length && !is_prose(&text[span.clone()]) {
                secrets.push(credential(span, labelled.description));
            }
        }
    }
}

/// A label may be followed by an ordinary word, as in "Bearer authentication failed".
fn is_prose(value: &[u8]) -> bool {
    let continues_word = |byte: &u8| byte.is_ascii_lowercase() || *byte == b'.';
    value.len() < 20 && value.iter().skip(1).all(continues_word)
}

fn run_length(text: &[u8], also: &str) -> usize {
    text.iter()
        .take_while(|byte| byte.is_ascii_alphanumeric() || also.as_bytes().contains(byte))
        .count()
}

/// An escape such as `\n` or `%3D` before a token does not make it the middle of a word.
fn starts_word(text: &[u8], at: usize) -> bool {
    match text[..at] {
        [.., b'\\', _] | [.., b'%', _, _] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}

/// Three parts joined by dots, of which the first two are JSON objects in base64.
fn web_token(text: &[u8], start: usize) -> Option<Range<usize>> {
    if !starts_word(text, start) {
        return None;
    }
    let header_end = web_token_part_end(text, start)?;
    if !text[header_end..].starts_with(b".eyJ") {
        return None;
    }
    let payload_end = web_token_part_end(text, header_end + 1)?;
    if !text[payload_end..].starts_with(b".") {
        return None;
    }
    Some(start..web_token_part_end(text, payload_end + 1)?)
}

fn web_token_part_end(text: &[u8], start: usize) -> Option<usize> {
    let length = run_length(&text[start..], "_-");
    (length >= 8).then_some(start + length)
}

fn private_key(text: &[u8], start: usize) -> Option<Range<usize>> {
    let block = &text[start..text.len().min(start + LONGEST_PRIVATE_KEY)];
    let header = &block[..block.len().min(50)];
    if !header.contains_str("PRIVATE KEY") {
        return None;
    }
    let footer_label = block.find("-----END ")? + "-----END ".len();
    let length = footer_label + block[footer_label..].find("-----")? + "-----".len();
    Some(start..start + length)
}

fn url_password(text: &[u8], at: usize) -> Option<Range<usize>> {
    let start = at + "://".len();
    let end = start + run_length(&text[start..], "-._~%!$&*+=:");
    let password_start = start + text[start..end].find_byte(b':')? + 1;
    let is_password = password_start < end && text.get(end) == Some(&b'@');
    is_password.then_some(password_start..end)
}
