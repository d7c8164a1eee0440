//! Teaches the redactor the secrets of a whole run, before any step is written.

use std::collections::BTreeSet;
use std::io::{self, Read};

use bstr::ByteSlice;

use super::conversation::transcript::Transcript;
use super::error::ComposeError;
use super::files::content::LARGEST_GENERALISED;
use super::observed::call::{Channel, RecordedCall, RecordingStore, RunFacts};
use crate::domain::limits;
use crate::domain::redaction::{
    CallTexts, LARGEST_CREDENTIAL, Redactor, is_named_like_secret, secret_sources,
};
use crate::domain::scenario::FileSource;
use crate::domain::system::SUCCESS;
use crate::domain::text::Bytes;

pub fn learn_all_secrets(
    calls: &[RecordedCall],
    store: &dyn RecordingStore,
    run: &RunFacts,
    redactor: &mut Redactor,
) -> Result<(), ComposeError> {
    learn_what_stays(calls, store, run, redactor)?;
    learn_variables(calls, run, redactor)?;
    learn_secrets(calls, store, redactor).map(drop)
}

/// This comes before any secret is learned.
pub fn learn_what_stays(
    calls: &[RecordedCall],
    store: &dyn RecordingStore,
    run: &RunFacts,
    redactor: &mut Redactor,
) -> Result<(), ComposeError> {
    if !redactor.detectors {
        return Ok(());
    }
    for text in [&run.script_texts, &run.command_line] {
        redactor.learn_public(text);
        redactor.learn_plain_words(text);
    }
    for (name, value) in &run.environment {
        redactor.learn_public(&[name.as_bytes(), b"=", value].concat());
        if !is_named_like_secret(name, value) && value.iter().all(u8::is_ascii_lowercase) {
            redactor.learn_plain_words(value);
        }
    }
    for RecordedCall { start, .. } in calls {
        redactor.learn_public(&bstr::join(" ", start.argv.iter().map(|it| &**it)));
        for channel in [Channel::Stdin, Channel::Stdout] {
            let mut head = Vec::new();
            let stream = store.stream(&start.id, channel)?;
            stream
                .take(LARGEST_GENERALISED as u64)
                .read_to_end(&mut head)?;
            redactor.learn_public(&head);
        }
    }
    Ok(())
}

/// A value keeps the first origin that it is given, so the variables that were asked for come first.
pub fn learn_variables(
    calls: &[RecordedCall],
    run: &RunFacts,
    redactor: &mut Redactor,
) -> io::Result<()> {
    let mut set_by_script = BTreeSet::new();
    for RecordedCall { start, .. } in calls {
        redactor.add_variables(&start.secret_variables);
        for (name, value) in &start.changed_variables {
            if let Some(value) = value {
                set_by_script.insert((name, value));
            }
        }
    }
    for (name, value) in run.environment.iter().chain(set_by_script) {
        redactor.consider_variable(name, value);
    }
    // A variable that is never exported shows only where it is assigned.
    for text in [&run.script_texts, &run.command_line] {
        redactor.learn(&**text)?;
    }
    Ok(())
}

/// A secret that one call gives away must be left out of all, the earlier ones too. Returns whether
/// the streams or files hold one that only its context gives away.
pub fn learn_secrets(
    calls: &[RecordedCall],
    store: &dyn RecordingStore,
    redactor: &mut Redactor,
) -> Result<bool, ComposeError> {
    let mut captured = 0;
    let mut found_any = false;
    for call in calls {
        let RecordedCall { start, end } = call;
        if let Some(transcript) = Transcript::of(call, store)? {
            for secret in &transcript.secrets {
                redactor.add_typed(secret);
            }
            found_any |= redactor.learn(store.stream(&start.id, Channel::Screen)?)?;
        }
        let has_succeeded = end.as_ref().is_some_and(|end| end.exit.code() == SUCCESS);
        let stdout = small_stream(store, &start.id, Channel::Stdout)?;
        redactor.learn_call(&CallTexts {
            argv: &start.argv,
            stdin: &small_stream(store, &start.id, Channel::Stdin)?,
            stdout: if has_succeeded { &stdout } else { b"" },
        });
        for argument in &start.argv {
            redactor.learn(&**argument)?;
        }
        for channel in [Channel::Stdin, Channel::Stdout, Channel::Stderr] {
            found_any |= redactor.learn(store.stream(&start.id, channel)?)?;
        }
        let sources = secret_sources(&start.argv);
        for input in call.inputs() {
            let Some(blob) = input.blob() else { continue };
            redactor.learn(store.blob(blob)?)?;
            if sources.contains(&&**input.path()) {
                let mut content = Vec::new();
                let blob = store.blob(blob)?;
                blob.take(LARGEST_CREDENTIAL as u64)
                    .read_to_end(&mut content)?;
                redactor.learn_whole(&content, "a secret in a file");
            }
        }
        let Some(end) = end else { continue };
        for timed in &end.notes.timed {
            if let FileSource::Content(content) = &timed.effect.source {
                redactor.learn(&**content)?;
            }
        }
        for file in &end.files {
            if let FileSource::From(blob) = &file.source {
                captured += io::copy(&mut store.blob(blob)?, &mut io::sink())?;
                if captured > limits::CAPTURED_BYTES {
                    return Err(ComposeError::CaptureTooLarge);
                }
                found_any |= redactor.learn(store.blob(blob)?)?;
            }
        }
    }
    Ok(found_any)
}

/// A stream that is too large to be one secret comes back empty.
pub fn small_stream(
    store: &dyn RecordingStore,
    call: &str,
    channel: Channel,
) -> Result<Vec<u8>, ComposeError> {
    let mut content = Vec::new();
    let mut stream = store
        .stream(call, channel)?
        .take(LARGEST_CREDENTIAL as u64 + 1);
    if stream.read_to_end(&mut content)? > LARGEST_CREDENTIAL {
        content.clear();
    }
    Ok(content)
}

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
