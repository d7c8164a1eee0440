//! The default rules: runs each detector at the places where its anchor is.

use std::ops::Range;

use bstr::ByteSlice;

use super::anchors::{self, Anchor, Mark};
use super::credentials::TOKENS;
use super::secret::{Secret, SecretOrigin, is_placeholder};
use super::tokens::{self, run_end, run_start};
use super::{assignments, base64_text, documents, phrases, tables};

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
    anchors::scan(text, &mut |anchor, at| search.look_at(anchor, at));
    for span in tokens::entra_secrets(text) {
        search.add(Some(span), "an Entra client secret");
    }
    let mut secrets = search.secrets;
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
            Anchor::Base64 => {
                self.add(tokens::legacy_vault_token(self.text, at), "a Vault token");
                self.base64(at);
            }
        }
    }

    fn mark(&mut self, mark: Mark, at: usize) {
        let text = self.text;
        match mark {
            Mark::Label => self.label(at),
            Mark::Document if text[at..].starts_with(b"= Data =") => {
                self.secrets.extend(tables::vault_rows(text, at));
            }
            Mark::Document => {
                self.has_document = true;
                self.secrets.extend(tables::parameter_value(text, at));
            }
            Mark::Bearer => self.add(tokens::bearer(text, at), "a bearer token"),
            Mark::WebToken => self.add(tokens::web_token(text, at), "a JSON Web Token"),
            Mark::PrivateKey => self.add(tokens::private_key(text, at), "a private key"),
            Mark::Url => self.add(tokens::url_password(text, at), "a password in a URL"),
            Mark::AzureKey => self.add(tokens::azure_key(text, at), "an Azure key"),
            Mark::TerraformToken => {
                self.add(tokens::terraform_token(text, at), "a Terraform token")
            }
            Mark::IdentifiedBy => self.add(phrases::identified_by(text, at), "a password in SQL"),
            Mark::DatabaseAddress => self.add(
                phrases::database_address(text, at),
                "a password in an address",
            ),
            Mark::AwsKey => {
                let Some(id) = tokens::aws_key_id(text, at) else {
                    return;
                };
                for key in tokens::aws_keys_after(text, id.end) {
                    self.add(Some(key), "an AWS secret key");
                }
                self.add(Some(id), "an AWS access key");
            }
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
        let content = base64_text::decoded_text(&self.text[start..end]).unwrap_or_default();
        if let Some(inner) = find(&content).into_iter().next() {
            self.encoded.push(Secret::new(start..end, inner.origin));
        }
    }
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
