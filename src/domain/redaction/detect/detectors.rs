//! The default rules: runs each detector at the places where its anchor is.

use std::ops::Range;

use bstr::ByteSlice;

use super::credentials::{self, Anchor, Sign, TOKENS};
use super::secret::{Secret, SecretOrigin, is_placeholder};
use super::tokens::{self, run_end, run_start};
use super::{
    assignments, base64_text, containers, documents, generated, phrases, private_keys, tables,
};
use crate::domain::text::is_binary;

const PRIVATE_KEY: &str = "a private key";
/// No credential, with what gives it away, fits in a shorter text.
const SHORTEST_TEXT: usize = 8;
/// The value of a pair such as `{name: DB_PASSWORD, value: …}` is at most this far from its name.
const PAIR_REACH: usize = 48;

/// The secrets are in no order, and may overlap.
pub fn find(text: &[u8]) -> Vec<Secret> {
    if text.len() < SHORTEST_TEXT {
        return Vec::new();
    }
    let mut search = Search {
        text,
        ..Search::default()
    };
    credentials::scan(text, &mut |anchor, at| search.look_at(anchor, at));
    if private_keys::is_key_file(text) {
        search.add(Some(0..text.len()), PRIVATE_KEY);
    }
    let mut secrets = search.secrets;
    // Programs and images are full of what looks generated, and masking would break them.
    if !is_binary(text) {
        let values = generated::find(text).into_iter().filter(|it| !it.is_public);
        secrets.extend(values.map(|it| Secret::new(it.span, SecretOrigin::Generated)));
    }
    if search.has_document {
        secrets.extend(documents::find(text));
    }
    secrets.retain(|secret| !is_placeholder(&text[secret.span.clone()]));
    secrets.extend(search.encoded);
    secrets
}

#[derive(Default)]
struct Search<'a> {
    text: &'a [u8],
    secrets: Vec<Secret>,
    /// Base64 that holds a secret, which a placeholder beside that does not excuse.
    encoded: Vec<Secret>,
    /// Outlining is slow, so it is done only for a text with a sign that it may be of use.
    has_document: bool,
    /// One name may hold several anchors, and wrapped base64 has one on each line.
    name_end: usize,
    base64_end: usize,
}

impl Search<'_> {
    fn add(&mut self, span: Option<Range<usize>>, description: &'static str) {
        if let Some(span) = span {
            self.secrets
                .push(Secret::new(span, SecretOrigin::Credential(description)));
        }
    }

    fn look_at(&mut self, anchor: Anchor, at: usize) {
        match anchor {
            Anchor::Token(index) => {
                let token = &TOKENS[index];
                self.add(tokens::prefixed(self.text, at, token), token.description);
            }
            Anchor::Mark(mark) => self.mark(mark, at),
            Anchor::Base64 => self.base64(at),
        }
    }

    fn mark(&mut self, mark: Sign, at: usize) {
        let text = self.text;
        match mark {
            Sign::Label => self.label(at),
            Sign::Document if text[at..].starts_with(b"= Data =") => {
                self.secrets.extend(tables::vault_rows(text, at));
            }
            Sign::Document => {
                self.has_document = true;
                self.secrets.extend(tables::parameter_value(text, at));
            }
            Sign::Bearer => self.add(tokens::bearer(text, at), "a bearer token"),
            Sign::WebToken => self.add(tokens::web_token(text, at), "a JSON Web Token"),
            Sign::PrivateKey => self.add(private_keys::armoured(text, at), PRIVATE_KEY),
            Sign::PrintedKey if text[at..].starts_with(b"Private-Key:") => {
                for number in private_keys::printed_numbers(text, at) {
                    self.add(Some(number), PRIVATE_KEY);
                }
            }
            Sign::PrintedKey => {}
            Sign::Url => self.add(tokens::url_password(text, at), "a password in a URL"),
            Sign::IdentifiedBy => self.add(phrases::identified_by(text, at), "a password in SQL"),
            Sign::DatabaseAddress => self.add(
                phrases::database_address(text, at),
                "a password in an address",
            ),
            Sign::AwsKey => self.add(tokens::aws_key_id(text, at), "an AWS access key"),
        }
    }

    fn label(&mut self, at: usize) {
        if at < self.name_end {
            return;
        }
        let text = self.text;
        let name = run_start(text, at, "_-.")..run_end(text, at, "_-.");
        self.name_end = name.end;
        self.has_document = self.has_document || suggests_document(text, &name);
        self.secrets
            .extend(assignments::find(text, name.clone()).unwrap_or_default());
        if let Some(span) = phrases::after_name(text, &name) {
            let origin = SecretOrigin::named(&text[name.clone()]);
            self.secrets.push(Secret::new(span, origin));
        }
        self.secrets.extend(tables::column(text, name));
    }

    fn base64(&mut self, start: usize) {
        if start < self.base64_end {
            return;
        }
        let start = run_start(self.text, start + 1, "+/");
        let Some(end) = base64_text::end_of_encoded_text(self.text, start) else {
            return;
        };
        self.base64_end = end;
        let encoded = &self.text[start..end];
        let origin = match base64_text::decoded_text(encoded) {
            Some(content) => first_origin(&content),
            None => base64_text::decoded(encoded).and_then(|file| origin_in_container(&file)),
        };
        self.encoded
            .extend(origin.map(|origin| Secret::new(start..end, origin)));
    }
}

fn first_origin(text: &[u8]) -> Option<SecretOrigin> {
    let origins = find(text).into_iter().map(|secret| secret.origin);
    origins.min_by_key(|origin| *origin == SecretOrigin::Generated)
}

/// One that cannot be searched counts as a secret.
fn origin_in_container(content: &[u8]) -> Option<SecretOrigin> {
    if !containers::is_container(content) {
        return None;
    }
    let mut origin = None;
    let searched = containers::each_text(content, &mut |text| {
        if origin.is_none() && !is_binary(text) {
            origin = first_origin(text);
        }
    });
    origin.or(searched.err().map(|_| SecretOrigin::Generated))
}

fn suggests_document(text: &[u8], name: &Range<usize>) -> bool {
    let before = &text[name.start.saturating_sub(PAIR_REACH)..name.start];
    let after = &text[name.end..text.len().min(name.end + PAIR_REACH)];
    match &text[name.clone()] {
        b"Secret" | b"SecretList" if before.contains_str("kind") => true,
        b"secrets" => before.ends_with(b"/") && after.starts_with(b"/"),
        b"keyName" | b"KeyId" => true,
        _ => {
            let ends_value = matches!(
                after,
                [b'\r' | b'\n', ..] | [b'"', b',', ..] | [b'\\', b'"', b',', ..]
            );
            ends_value && after.contains_str("alue")
        }
    }
}
