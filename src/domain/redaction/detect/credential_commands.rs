//! What only the words of a call show to be secret.

use bstr::ByteSlice;

use super::arguments::{has_phrase, has_word};
use super::generated::is_public_here;
use super::labels::{Label, is_about, is_descriptive, is_secret_word, label_of, words_of};
use super::outline::DataOutline;
use super::secret::{Secret, SecretOrigin};
use super::values::{
    fits, is_address, is_opaque, is_reference, is_wordy, span_of, unquoted, words,
};
use super::variables::is_path;
use super::{leaves, tables};
use crate::domain::text::Bytes;

const ORIGIN: SecretOrigin = SecretOrigin::Credential("a credential that a tool printed");
const READING_VERBS: [&str; 8] = [
    "get", "show", "read", "print", "access", "lookup", "decrypt", "token",
];
const SHORTEST_PASSWORD: usize = 8;

pub fn find(argv: &[Bytes], output: &[u8]) -> Vec<Secret> {
    if ["--help", "-h", "help"].iter().any(|it| has_word(argv, it)) {
        return Vec::new();
    }
    let (selection, is_about_secrets) = (selection(argv), is_about_secrets(argv));
    if selection.is_some_and(|selection| selects_secret(argv, selection, is_about_secrets)) {
        return selected(argv, output);
    } else if !is_about_secrets {
        return Vec::new();
    } else if has_phrase(argv, "versions access") && !output.contains_str("/secrets/") {
        return whole(output, &ORIGIN);
    } else if is_bare_secret(argv, selection, unquoted(output.trim_ascii())) {
        return whole(output, &SecretOrigin::SecretCall);
    }
    let mut secrets = unknown_values(argv, output);
    if has_phrase(argv, "kv get") && selection.is_none() {
        secrets.extend(key_value_entries(output));
    }
    secrets.extend(unnamed_fields(argv, output));
    secrets
}

/// In a call about secrets, an operand that is hexadecimal, a UUID or like a password is one.
pub fn find_in_operand(argv: &[Bytes], index: usize) -> Option<Secret> {
    let word = &argv[index];
    let is_password = looks_like_password(word) && word.find_byteset(" ={[").is_none();
    let is_unknown = is_password || (is_operand(argv, index) && is_opaque(word));
    let is_secret = is_unknown && is_about_secrets(argv);
    is_secret.then(|| Secret::new(0..argv[index].len(), SecretOrigin::SecretCall))
}

/// What follows a flag may be its value, such as the token that any call may carry.
fn is_operand(argv: &[Bytes], index: usize) -> bool {
    let before = argv[..index].last();
    let follows_flag = before.is_some_and(|it| it.starts_with(b"-") && !it.contains(&b'='));
    !follows_flag && !argv[index].starts_with(b"-")
}

fn is_about_secrets(argv: &[Bytes]) -> bool {
    let has_secret_word = |text: &[u8]| words_of(text).iter().any(|word| is_secret_word(word));
    let is_sign = |(index, word): (usize, &Bytes)| {
        if !is_operand(argv, index) {
            return word.starts_with(b"--")
                && (word.contains_str("decrypt")
                    || (word.starts_with(b"--show") && has_secret_word(word)));
        }
        match word.split_once_str("/") {
            // A branch or a file may have such a word anywhere.
            Some((top, _)) => {
                has_secret_word(top) || words_of(word).last().is_some_and(|it| is_secret_word(it))
            }
            None => word.find_byteset(" .=").is_none() && has_secret_word(word),
        }
    };
    argv.iter().enumerate().any(is_sign)
        || has_phrase(argv, "operator init")
        || selection(argv).is_some_and(|it| label_of(last_name(it)).is_some())
}

/// Whether the whole answer is one value, and not the name or the state of a secret.
fn is_bare_secret(argv: &[Bytes], selection: Option<&[u8]>, answer: &[u8]) -> bool {
    let is_about_it = |name| is_about(name) || is_descriptive(name);
    if answer.iter().any(u8::is_ascii_whitespace)
        || leaves::is_json(answer)
        || !fits(Label::Password, answer)
        || selection.map(last_name).is_some_and(is_about_it)
        || argv.iter().any(|word| word.contains_str(answer))
    {
        return false;
    }
    let mut own_words = argv.iter().flat_map(|word| words_of(word));
    let is_read = own_words.any(|word| READING_VERBS.contains(&&*word));
    let is_name = selection.is_some() || answer.contains(&b'/') || has_word(argv, "list");
    !is_wordy(answer) || (is_read && !is_name)
}

/// Hexadecimal values, UUIDs, and words with the symbols of a password.
fn unknown_values(argv: &[Bytes], output: &[u8]) -> Vec<Secret> {
    let mut secrets = Vec::new();
    for span in words(output) {
        let word = output[span].trim_end_with(|last| last == '\\');
        let value = match word
            .find_byteset("=:")
            .map(|at| (&word[..at], &word[at + 1..]))
        {
            Some((name, value)) if is_wordy(name) && value.len() > 1 => value,
            _ => word,
        };
        let span = span_of(output, value);
        if (is_opaque(value) || looks_like_password(value))
            && !is_public_here(output, &span)
            && !argv.iter().any(|argument| argument.contains_str(value))
        {
            secrets.push(Secret::new(span, SecretOrigin::SecretCall));
        }
    }
    secrets
}

fn looks_like_password(word: &[u8]) -> bool {
    word.len() >= SHORTEST_PASSWORD
        && word.find_byteset("!#$%^&*?").is_some()
        && word.iter().any(u8::is_ascii_digit)
        && word.iter().any(u8::is_ascii_alphabetic)
        && !is_reference(word)
        && !is_path(word)
        && !is_address(word)
        && !word.contains_str("//")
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

fn whole(output: &[u8], origin: &SecretOrigin) -> Vec<Secret> {
    leaves::within(
        output,
        span_of(output, unquoted(output.trim_ascii())),
        origin,
    )
}

/// Version 1 of Vault's store prints its entries with nothing that marks them.
fn key_value_entries(output: &[u8]) -> Vec<Secret> {
    if output.starts_with(b"Key ") {
        return tables::vault_rows(output, 0);
    }
    let outline = if leaves::is_json(output) {
        DataOutline::of_json(output)
    } else {
        DataOutline::of_yaml(output)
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

/// Text and tables have no names, or only `Value`, so a field is known by its place.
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
    if has_word(argv, "get-secret-value") && is_arn_row {
        values.extend(fields.get(3).copied());
    } else if has_word(argv, "keyvault")
        && has_word(argv, "secret")
        && !has_word(argv, "list")
        && fields.len() > 2
    {
        values.extend(fields.last().copied());
    }
    for span in words(output) {
        let word = &output[span.clone()];
        if word == b"Value" && !has_word(argv, "status") {
            values.extend(tables::cells_below(output, &span).unwrap_or_default());
        }
    }
    let secrets = values
        .into_iter()
        .flat_map(|value| leaves::within(output, span_of(output, value), &ORIGIN));
    secrets.collect()
}

/// These pick fields of the output.
const SELECTORS: [&str; 9] = [
    "--query",
    "--jq",
    "-field",
    "--field",
    "--format",
    "-o",
    "--output",
    "--template",
    "-f",
];

/// The expression or the name by which the call picks a part of the output.
pub fn selection(argv: &[Bytes]) -> Option<&[u8]> {
    for (index, argument) in argv.iter().enumerate() {
        let next = argv.get(index + 1).map_or(&b""[..], |next| next);
        let (flag, value) = argument.split_once_str("=").unwrap_or((argument, next));
        let is_format = value.iter().all(u8::is_ascii_alphabetic)
            && !flag.ends_with(b"query")
            && !flag.ends_with(b"field");
        let is_selector = SELECTORS.iter().any(|name| name.as_bytes() == flag);
        let is_file = flag.len() == 2 && value.find_byteset("{=").is_none();
        if (is_selector && !is_format && !is_file) || flag == b"-ojsonpath" {
            return Some(value);
        }
    }
    let takes_name = has_word(argv, "output")
        || has_phrase(argv, "configure get")
        || has_phrase(argv, "config get");
    let mut operands = argv
        .iter()
        .skip_while(|word| ***word != *b"output" && ***word != *b"get")
        .skip(1);
    operands
        .find(|word| !word.starts_with(b"-"))
        .filter(|_| takes_name)
        .map(|name| &**name)
}

fn last_name(selection: &[u8]) -> &[u8] {
    let mut names = selection.rsplit(|byte| !byte.is_ascii_alphanumeric() && !b"_-".contains(byte));
    let is_noise = |name: &[u8]| matches!(name, b"" | b"base64decode" | b"end" | b"n" | b"0");
    names.find(|name| !is_noise(name)).unwrap_or_default()
}

fn selects_secret(argv: &[Bytes], selection: &[u8], is_reader: bool) -> bool {
    // Several fields are told apart by their looks.
    if selection.contains(&b',') {
        return false;
    }
    let last = last_name(selection);
    let is_secret_kind =
        |word: &Bytes| matches!(word.split_str("/").next(), Some(b"secret" | b"secrets"));
    if has_word(argv, "get") && argv.iter().any(is_secret_kind) {
        return selection.contains_str(".data") && !is_descriptive(last);
    }
    let is_entry = has_phrase(argv, "kv get") && !is_descriptive(last);
    let is_value = (is_reader && last.eq_ignore_ascii_case(b"value"))
        || last == b"Plaintext"
        || selection.contains_str("payload.data");
    let names_secret = label_of(last).is_some_and(|label| is_reader || label != Label::Remote);
    is_entry || is_value || names_secret
}
