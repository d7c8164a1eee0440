//! Well-known credentials. Every intercepted call runs these, so they are a table rather than regexes,
//! which would take longer to compile than the whole call takes.

use std::ops::Range;

use bstr::ByteSlice;

use super::json_fields;
use super::secret::{Secret, SecretOrigin, Shape};

/// Kind, prefixes, characters allowed beside letters and digits, and least length after the prefix.
const TOKENS: &[(&str, &[&str], &str, usize)] = &[
    (
        "a GitHub token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        "_",
        30,
    ),
    ("a GitLab token", &["glpat-"], "_-", 20),
    ("an AWS access key", &["AKIA", "ASIA"], "", 16),
    (
        "a Slack token",
        &["xoxa-", "xoxb-", "xoxp-", "xoxr-", "xoxs-", "xapp-"],
        "-",
        10,
    ),
    (
        "an API key",
        &["sk-ant-", "sk-proj-", "sk_live_", "rk_live_"],
        "_-",
        20,
    ),
    ("an API key", &["sk-", "hf_", "npm_"], "", 32),
    ("a Google credential", &["AIza", "ya29."], "_-", 35),
    ("a PyPI token", &["pypi-AgE"], "_-", 40),
    ("a Vault token", &["hvs."], "_-", 24),
];

/// Kind, the texts that a secret follows, and its least length.
const LABELS: &[(&str, &[&str], usize)] = &[
    ("a bearer token", &["Bearer ", "bearer "], 8),
    (
        "an Authorization header",
        &["ation: Basic ", "ation: basic ", "ation: token "],
        8,
    ),
    (
        "an Azure storage key",
        &["AccountKey=", "SharedAccessKey="],
        20,
    ),
    (
        "an AWS secret key",
        &[
            "SECRET_ACCESS_KEY=",
            "secret_access_key=",
            "secret_access_key = ",
        ],
        20,
    ),
];

const JSON_FIELDS: [&str; 6] = [
    "SecretAccessKey",
    "SessionToken",
    "accessToken",
    "access_token",
    "refresh_token",
    "client_secret",
];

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

pub fn find(text: &[u8]) -> Vec<Secret> {
    let mut secrets = Vec::new();
    if text.len() < 8 {
        return secrets;
    }
    for &(kind, prefixes, also, least) in TOKENS {
        for prefix in prefixes {
            let starts = text
                .find_iter(prefix)
                .filter(|&start| starts_word(text, start));
            for start in starts {
                let body = &text[start + prefix.len()..];
                let body = &body[..run_length(&body[..body.len().min(4096)], also)];
                let misshapen = prefix.ends_with("IA")
                    && (body.len() != 16 || body.iter().any(u8::is_ascii_lowercase));
                if body.len() >= least && !misshapen {
                    secrets.push(Secret::new(
                        start..start + prefix.len() + body.len(),
                        SecretOrigin::Credential(kind),
                    ));
                }
            }
        }
    }
    for &(kind, labels, least) in LABELS {
        for label in labels {
            for start in text.find_iter(label).map(|at| at + label.len()) {
                let value = &text[start..start + run_length(&text[start..], "._~+/=-")];
                let is_prose = value.len() < 20
                    && value
                        .iter()
                        .skip(1)
                        .all(|byte| byte.is_ascii_lowercase() || *byte == b'.');
                if value.len() >= least && !is_prose {
                    secrets.push(Secret::new(
                        start..start + value.len(),
                        SecretOrigin::Credential(kind),
                    ));
                }
            }
        }
    }
    for (kind, marker, span) in [
        (
            "a JSON Web Token",
            "eyJ",
            web_token as fn(&[u8], usize) -> Option<Range<usize>>,
        ),
        ("a private key", "-----BEGIN ", private_key),
        ("a password in a URL", "://", url_password),
    ] {
        secrets.extend(
            text.find_iter(marker)
                .filter_map(|at| span(text, at))
                .map(|span| Secret::new(span, SecretOrigin::Credential(kind))),
        );
    }
    let fields = JSON_FIELDS
        .iter()
        .flat_map(|field| json_fields::find(text, field));
    secrets.extend(fields.filter(|secret| secret.shape == Shape::Text && secret.span.len() >= 16));
    secrets
}

fn web_token(text: &[u8], start: usize) -> Option<Range<usize>> {
    let mut end = Some(start).filter(|&start| starts_word(text, start))?;
    for separator in [".eyJ", ".", ""] {
        let length = Some(run_length(&text[end..], "_-")).filter(|&length| length >= 8)?;
        end += length;
        text[end..]
            .starts_with(separator.as_bytes())
            .then_some(())?;
        end += separator.len().min(1);
    }
    Some(start..end)
}

fn private_key(text: &[u8], start: usize) -> Option<Range<usize>> {
    let block = &text[start..text.len().min(start + (32 << 10))];
    block[..block.len().min(50)].find("PRIVATE KEY")?;
    let footer = block.find("-----END ")? + "-----END ".len();
    Some(start..start + footer + block[footer..].find("-----")? + "-----".len())
}

fn url_password(text: &[u8], at: usize) -> Option<Range<usize>> {
    let start = at + "://".len();
    let credentials = &text[start..start + run_length(&text[start..], "-._~%!$&*+=:")];
    let colon = credentials
        .find_byte(b':')
        .filter(|colon| colon + 1 < credentials.len())?;
    (text.get(start + credentials.len()) == Some(&b'@'))
        .then_some(start + colon + 1..start + credentials.len())
}
