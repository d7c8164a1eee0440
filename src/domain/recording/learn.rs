//! Teaches the redactor the secrets of a whole run, before any step is written.

use std::collections::BTreeSet;
use std::io::{self, Read};

use super::call::{Channel, InputFile, RecordedCall, RunFacts, Spool};
use super::error::ComposeError;
use super::transcript::Transcript;
use crate::domain::limits;
use crate::domain::redaction::{CallTexts, LARGEST_CREDENTIAL, Redactor};
use crate::domain::scenario::FileSource;
use crate::domain::system::SUCCESS;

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
    for text in [&run.sources, &run.sourced, &run.command_line] {
        redactor.learn(&**text)?;
    }
    Ok(())
}

/// A secret that one call gives away must be left out of all, the earlier ones too. Returns whether
/// the streams or files hold one that only its context gives away.
pub fn learn_secrets(
    calls: &[RecordedCall],
    spool: &dyn Spool,
    redactor: &mut Redactor,
) -> Result<bool, ComposeError> {
    let mut captured = 0;
    let mut found_any = false;
    for call in calls {
        let RecordedCall { start, end } = call;
        if let Some(transcript) = Transcript::of(call, spool)? {
            for secret in &transcript.secrets {
                redactor.add_typed(secret);
            }
            found_any |= redactor.learn(spool.stream(&start.id, Channel::Screen)?)?;
        }
        let has_succeeded = end.as_ref().is_some_and(|end| end.exit.code() == SUCCESS);
        let stdout = small_stream(spool, &start.id, Channel::Stdout)?;
        redactor.learn_call(&CallTexts {
            argv: &start.argv,
            stdin: &small_stream(spool, &start.id, Channel::Stdin)?,
            stdout: if has_succeeded { &stdout } else { b"" },
        });
        for argument in &start.argv {
            redactor.learn(&**argument)?;
        }
        for channel in [Channel::Stdin, Channel::Stdout, Channel::Stderr] {
            found_any |= redactor.learn(spool.stream(&start.id, channel)?)?;
        }
        for blob in call.inputs().filter_map(InputFile::blob) {
            redactor.learn(spool.blob(blob)?)?;
        }
        let Some(end) = end else { continue };
        for timed in &end.notes.timed {
            if let FileSource::Content(content) = &timed.effect.source {
                redactor.learn(&**content)?;
            }
        }
        for file in &end.files {
            if let FileSource::From(blob) = &file.source {
                captured += io::copy(&mut spool.blob(blob)?, &mut io::sink())?;
                if captured > limits::CAPTURED_BYTES {
                    return Err(ComposeError::CaptureTooLarge);
                }
                found_any |= redactor.learn(spool.blob(blob)?)?;
            }
        }
    }
    Ok(found_any)
}

/// A stream that is too large to be one secret comes back empty.
pub fn small_stream(
    spool: &dyn Spool,
    call: &str,
    channel: Channel,
) -> Result<Vec<u8>, ComposeError> {
    let mut content = Vec::new();
    let mut stream = spool
        .stream(call, channel)?
        .take(LARGEST_CREDENTIAL as u64 + 1);
    if stream.read_to_end(&mut content)? > LARGEST_CREDENTIAL {
        content.clear();
    }
    Ok(content)
}
