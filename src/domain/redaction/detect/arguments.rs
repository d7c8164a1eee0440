//! Secrets that only the arguments around them give away.

use std::mem;
use std::ops::Range;

use bstr::ByteSlice;

use super::labels::{Label, is_descriptive, label_of};
use super::secret::{Secret, SecretOrigin, is_placeholder};
use super::values::{fits, is_wordy, span_of, unquoted};
use crate::domain::text::Bytes;

const LONGEST_LINE: usize = 16 << 10;
const MOST_WORDS: usize = 200;
/// These take `USER:PASSWORD`.
const USER_FLAGS: [&[u8]; 7] = [
    b"-u",
    b"-U",
    b"--user",
    b"--proxy-user",
    b"--creds",
    b"--src-creds",
    b"--dest-creds",
];
/// With these commands, a flag of one letter takes a password.
const PASSWORD_FLAGS: [(&str, &[u8]); 9] = [
    ("enc", b"-k"),
    ("enc", b"-K"),
    ("dgst", b"-hmac"),
    ("sshpass", b"-p"),
    ("ssh-keygen", b"-N"),
    ("ssh-keygen", b"-P"),
    ("redis-cli", b"-a"),
    ("zip", b"-P"),
    ("unzip", b"-P"),
];
/// With these commands, `-pWORD` is a password.
const MYSQL_CLIENTS: [&[u8]; 2] = [b"mysql", b"mariadb"];

pub fn has_word(argv: &[Bytes], word: &str) -> bool {
    argv.iter().any(|argument| **argument == *word.as_bytes())
}

/// Whether these words come one after the other.
pub fn has_phrase(argv: &[Bytes], phrase: &str) -> bool {
    let words = || phrase.split(' ').map(str::as_bytes);
    argv.windows(words().count())
        .any(|run| run.iter().map(|word| &**word).eq(words()))
}

/// The secrets in the argument at this index, with their spans in that argument. It may itself be a
/// command line, as after `ssh HOST` or `sh -c`.
pub fn find(argv: &[Bytes], index: usize) -> Vec<Secret> {
    let line = &argv[index];
    let mut secrets = Vec::from_iter(find_in_word(argv, index));
    if !secrets.is_empty() || line.len() > LONGEST_LINE || !line.contains(&b' ') {
        return secrets;
    }
    for spans in commands_in(line) {
        let words = Vec::from_iter(spans.iter().map(|span| Bytes::from(&line[span.clone()])));
        for (index, span) in spans.iter().enumerate().skip(1) {
            secrets.extend(
                find(&words, index)
                    .into_iter()
                    .map(|it| it.moved(span.start)),
            );
        }
    }
    secrets
}

/// For each command of a line of shell code, the spans of its words without their outer quotes.
fn commands_in(line: &[u8]) -> Vec<Vec<Range<usize>>> {
    let (mut commands, mut words) = (Vec::new(), Vec::new());
    let (mut start, mut quote) = (0, None);
    for (at, &byte) in line.iter().chain(b"\n").enumerate() {
        match (quote, byte) {
            (Some(open), _) if open == byte => quote = None,
            (Some(_), _) => {}
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b' ' | b'\t' | b'\n' | b';' | b'|' | b'&') => {
                if start < at && at - start < line.len() && words.len() < MOST_WORDS {
                    words.push(span_of(line, unquoted(&line[start..at])));
                }
                if !b" \t".contains(&byte) {
                    commands.push(mem::take(&mut words));
                }
                start = at + 1;
            }
            _ => {}
        }
    }
    // Prose is no command.
    commands.retain(|words| {
        words
            .iter()
            .any(|word| line[word.clone()].find_byteset("- ").is_some())
    });
    commands
}

fn find_in_word(argv: &[Bytes], index: usize) -> Option<Secret> {
    let argument = &*argv[index];
    let previous = &*argv[index.checked_sub(1)?];
    let (name, value) = match argument {
        [b'-', b'-', ..] => argument.split_once_str("=")?,
        [b'-', _, _, ..] if has_joined_value(&argv[..index], argument) => argument.split_at(2),
        [b'-', ..] => argument.split_once_str("=").unwrap_or((previous, argument)),
        _ => (previous, argument),
    };
    let (name, value) = secret_part(argv, index, name, unquoted(value))?;
    let secret = Secret::new(span_of(argument, value), SecretOrigin::named(name));
    (!is_placeholder(value)).then_some(secret)
}

/// The client may follow a wrapper, as in `docker exec db mysql`.
fn has_joined_value(earlier: &[Bytes], argument: &[u8]) -> bool {
    let is_mysql = |word: &Bytes| MYSQL_CLIENTS.iter().any(|client| word.starts_with(client));
    let Some(value) = argument.strip_prefix(b"-p") else {
        return argument.starts_with(b"-u");
    };
    // `docker run --name mysql -p3306:3306` publishes a port.
    let is_port = value.iter().all(|byte| b"0123456789.:".contains(byte));
    is_mysql(&earlier[0]) || (!is_port && earlier.iter().any(is_mysql))
}

/// The part of a value that is secret, and the name that says so.
fn secret_part<'a>(
    argv: &[Bytes],
    index: usize,
    name: &'a [u8],
    value: &'a [u8],
) -> Option<(&'a [u8], &'a [u8])> {
    // Flags of one letter may be joined, as in `curl -su`.
    let ends_in_user =
        matches!(name, [b'-', b'a'..=b'z' | b'A'..=b'Z', .., b'u'] if name.len() <= 6);
    if USER_FLAGS.contains(&name) || ends_in_user {
        let (_, password) = value.split_once_str(":")?;
        // `docker run -u` takes a user and a group.
        let is_group = has_word(argv, "run")
            || has_word(argv, "exec")
            || password.iter().all(u8::is_ascii_digit);
        return (!is_group && fits(Label::Password, password)).then_some((name, password));
    }
    // OpenSSL's `-passin` and its kin begin with where the password is.
    if name.starts_with(b"-pass")
        && let Some(password) = value.strip_prefix(b"pass:")
    {
        return fits(Label::Password, password).then_some((name, password));
    }
    // A whole argument needs no quotes, so the value of a pair in it may hold any character.
    if let Some((key, inner)) = value.split_once_str("=")
        && key
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(byte))
    {
        let is_literal = name == b"--from-literal" && has_word(argv, "secret");
        let is_entry = (is_literal || has_phrase(argv, "kv put") || has_phrase(argv, "kv patch"))
            && !is_descriptive(key);
        let label = if is_entry {
            Some(Label::Password)
        } else {
            label_of(key)
        };
        let is_list = inner.contains(&b'=') && inner.find_byteset(",;&").is_some();
        if label.is_some_and(|label| fits(label, inner)) && !is_list && !inner.starts_with(b"@") {
            return Some((key, inner));
        }
    }
    let is_flag = value.starts_with(b"-") && (value.starts_with(b"--") || is_wordy(value));
    let is_file = value.starts_with(b"@") || value.starts_with(b"file://");
    let label = label_of_argument(argv, index, name)?;
    (!is_flag && !is_file && fits(label, value)).then_some((name, value))
}

fn label_of_argument(argv: &[Bytes], index: usize, name: &[u8]) -> Option<Label> {
    let is_stored = || has_phrase(argv, "secret set") || has_word(argv, "SecureString");
    let is_password_flag =
        |&(command, flag): &(&str, &[u8])| name == flag && has_word(&argv[..index], command);
    match name {
        _ if PASSWORD_FLAGS.iter().any(is_password_flag) => Some(Label::Password),
        b"-p" => {
            let is_mysql = argv[index].starts_with(b"-p");
            (is_mysql || has_word(argv, "login")).then_some(Label::Password)
        }
        b"--secret-string" => Some(Label::Store),
        b"--value" | b"--body" | b"-b" if is_stored() => Some(Label::Store),
        // These are switches, or take the name of a secret.
        b"--secret" => Some(Label::Remote),
        _ if name.starts_with(b"--no-")
            || name.starts_with(b"--ask-")
            || name.starts_with(b"--with-") =>
        {
            None
        }
        [b'-', flag @ ..] if !flag.contains(&b'=') => {
            label_of(flag.trim_start_with(|first| first == '-'))
        }
        _ if index >= 3
            && *argv[index - 2] == *b"set"
            && argv[index - 3].starts_with(b"config") =>
        {
            label_of(name)
        }
        _ => None,
    }
}

/// The files and descriptors that flags such as `--passphrase-fd` and `--password-file` name.
pub fn secret_sources(argv: &[Bytes]) -> Vec<&[u8]> {
    let mut sources = Vec::new();
    for (index, argument) in argv.iter().enumerate() {
        let next = argv.get(index + 1).map_or(&b""[..], |next| next);
        let (flag, value) = argument.split_once_str("=").unwrap_or((argument, next));
        let name = flag.strip_suffix(b"-fd").or(flag.strip_suffix(b"-file"));
        if flag.starts_with(b"-pass") && value.starts_with(b"file:") {
            sources.push(&value["file:".len()..]);
        } else if matches!(
            name.and_then(label_of),
            Some(Label::Password | Label::Token)
        ) {
            sources.push(value);
        }
    }
    sources
}

/// Whether the call's input is a secret as a whole.
pub fn reads_secret(argv: &[Bytes]) -> bool {
    let names_stdin = |argument: &Bytes| {
        let name = argument
            .strip_suffix(b"-stdin")
            .or(argument.strip_suffix(b"=-"));
        name.is_some_and(|name| label_of(name).is_some())
    };
    let is_stdin = |value: &[u8]| matches!(value, b"0" | b"-" | b"/dev/stdin" | b"/dev/fd/0");
    let is_openssl_source = |pair: &[Bytes]| {
        pair[0].starts_with(b"-pass")
            && matches!(&*pair[1], b"stdin" | b"fd:0" | b"file:/dev/stdin")
    };
    let stores_stdin = has_word(argv, "secrets")
        && (has_word(argv, "--data-file=-") || has_phrase(argv, "--data-file -"));
    argv.iter().any(names_stdin)
        || secret_sources(argv).into_iter().any(is_stdin)
        || argv.windows(2).any(is_openssl_source)
        || has_word(argv, "chpasswd")
        || stores_stdin
        || ["--with-token", "login -", "secret set", "secret create"]
            .iter()
            .any(|phrase| has_phrase(argv, phrase))
}
