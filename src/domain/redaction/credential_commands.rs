//! Output that only a call's arguments show to be secret. The tool's own name does not count,
//! since wrappers and forks take the same arguments.

use bstr::ByteSlice;

use super::arguments::{has_phrase, has_word};
use super::labels::is_descriptive;
use super::outline::Outline;
use super::secret::{Secret, SecretOrigin};
use super::selections::{selection, selects_secret};
use super::values::{is_random, span_of, unquoted, words};
use super::{leaves, tables};
use crate::domain::text::Bytes;

const ORIGIN: SecretOrigin = SecretOrigin::Credential("a credential that a tool printed");

/// These print a secret and nothing else.
const BARE: [&str; 9] = [
    "get-login-password",
    "print-access-token",
    "print-identity-token",
    "print-refresh-token",
    "auth token",
    "create token",
    "print token",
    "versions access",
    "get-random-password",
];
/// These print a secret, most often under the name `value`, among other fields.
const READERS: [&str; 20] = [
    "assume-role",
    "assume-role-with-saml",
    "assume-role-with-web-identity",
    "get-session-token",
    "get-federation-token",
    "get-role-credentials",
    "create-access-key",
    "get-authorization-token",
    "get-secret-value",
    "--with-decryption",
    "get-access-token",
    "create-for-rbac",
    "credential reset",
    "credential show",
    "keys list",
    "keys renew",
    "list-keys",
    "secret show",
    "secret set",
    "operator init",
];

pub fn find(argv: &[Bytes], output: &[u8]) -> Vec<Secret> {
    let is_among = |phrases: &[&str]| phrases.iter().any(|phrase| has_phrase(argv, phrase));
    if is_among(&["--help", "-h", "help"]) {
        return Vec::new();
    }
    let selection = selection(argv);
    if selection.is_some_and(|selection| selects_secret(argv, selection, is_among(&READERS))) {
        return selected(argv, output);
    }
    let is_document = leaves::is_json(output) || output.lines().next().is_some_and(is_yaml_start);
    if is_among(&BARE) && selection.is_none() && !is_document {
        return whole(output);
    }
    if has_phrase(argv, "versions access") && !output.contains_str("/secrets/") {
        return whole(output);
    }
    if has_phrase(argv, "kv get") && selection.is_none() {
        return key_value_entries(output);
    }
    if !is_among(&READERS) || (is_document && selection.is_none()) {
        return Vec::new();
    }
    unnamed_fields(argv, output)
}

fn is_yaml_start(line: &[u8]) -> bool {
    line.contains_str(": ") && !line.starts_with(b"Unseal") && !line.starts_with(b"Recovery")
        || line.ends_with(b":")
}

/// The values of a selection, which come as JSON, as one text, or apart at tabs.
fn selected(argv: &[Bytes], output: &[u8]) -> Vec<Secret> {
    if let Some(secrets) = leaves::of_document(output, &ORIGIN) {
        return secrets;
    }
    // Azure gives a lone value the heading `Result`.
    let mut values = output;
    if has_word(argv, "table")
        && let Some(rule_end) = output.rfind("--\n")
    {
        values = &output[rule_end + "--\n".len()..];
    }
    let values = values.strip_suffix(b"...\n").unwrap_or(values);
    let mut secrets = Vec::new();
    for value in values.split_str("\t") {
        secrets.extend(leaves::within(
            output,
            span_of(output, unquoted(value.trim_ascii())),
            &ORIGIN,
        ));
    }
    secrets
}

fn whole(output: &[u8]) -> Vec<Secret> {
    leaves::within(
        output,
        span_of(output, unquoted(output.trim_ascii())),
        &ORIGIN,
    )
}

/// Version 1 of Vault's store prints its entries with nothing that marks them.
fn key_value_entries(output: &[u8]) -> Vec<Secret> {
    if output.starts_with(b"Key ") {
        return tables::vault_rows(output, 0);
    }
    let outline = if leaves::is_json(output) {
        Outline::of_json(output)
    } else {
        Outline::of_yaml(output)
    };
    let mut secrets = Vec::new();
    for node in &outline.nodes {
        if let Some(value) = node.value
            && outline.nodes[node.parent].name == b"data"
            && !is_descriptive(node.name)
        {
            secrets.extend(leaves::within(output, span_of(output, value), &ORIGIN));
        }
    }
    secrets
}

/// Text and tables have no names, or only `Value`, so a field is known by its place or its looks.
fn unnamed_fields(argv: &[Bytes], output: &[u8]) -> Vec<Secret> {
    let mut values = Vec::new();
    let fields: Vec<_> = output
        .lines()
        .next()
        .unwrap_or_default()
        .split_str("\t")
        .collect();
    // The fields of such a row are the ARN, the date, the name and the value.
    let is_arn_row = output.starts_with(b"arn:");
    let secret_name = if is_arn_row {
        fields.get(2).copied()
    } else {
        None
    };
    if has_word(argv, "get-secret-value") && is_arn_row {
        values.extend(fields.get(3).copied());
    } else if has_word(argv, "keyvault") && has_word(argv, "secret") && fields.len() > 2 {
        values.extend(fields.last().copied());
    }
    for span in words(output) {
        let word = &output[span.clone()];
        if word == b"Value" {
            values.extend(tables::cells_below(output, &span).unwrap_or_default());
        } else if is_random(word) && Some(word) != secret_name {
            values.push(word);
        }
    }
    let secrets = values
        .into_iter()
        .flat_map(|value| leaves::within(output, span_of(output, value), &ORIGIN));
    secrets.collect()
}
