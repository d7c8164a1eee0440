//! Teaches the redactor the secrets of a whole run, before any step is written.

use std::collections::BTreeSet;
use std::io;

use super::call::{Channel, InputFile, RecordedCall, RunFacts, Spool};
use super::error::ComposeError;
use crate::domain::limits;
use crate::domain::redaction::Redactor;
use crate::domain::scenario::FileSource;

/// A value keeps the first origin that it is given, so the variables that were asked for come first.
pub fn learn_variables(calls: &[RecordedCall], run: &RunFacts, redactor: &mut Redactor) {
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
}

/// A secret that one call gives away must be left out of all, the earlier ones too. Returns whether
/// the streams or files gave any away.
pub fn learn_secrets(
    calls: &[RecordedCall],
    spool: &dyn Spool,
    redactor: &mut Redactor,
) -> Result<bool, ComposeError> {
    let mut captured = 0;
    let mut found_any = false;
    for call in calls {
        let RecordedCall { start, end } = call;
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
