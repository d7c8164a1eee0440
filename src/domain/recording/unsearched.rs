//! Warns of stored content that could not be searched for secrets.

use std::io::Read;

use super::call::{Channel, RecordedCall, Spool};
use super::error::ComposeError;
use crate::domain::redaction::{Redactor, unsearchable_kind, up_to_repository};
use crate::domain::scenario::FileSource;

const STREAMS: [(Channel, &str); 3] = [
    (Channel::Stdin, "stdin"),
    (Channel::Stdout, "stdout"),
    (Channel::Stderr, "stderr"),
];

pub fn unsearched_warnings(
    calls: &[RecordedCall],
    spool: &dyn Spool,
    redactor: &Redactor,
) -> Result<Vec<String>, ComposeError> {
    let mut warnings = Vec::new();
    if redactor.looks_for_nothing() {
        return Ok(warnings);
    }
    let mut check = |name: &str, content: Box<dyn Read>| -> Result<(), ComposeError> {
        if let Some(kind) = unsearchable_kind(content)? {
            let name = redactor.mask_text(name);
            let warning = format!("{name} was not searched for secrets: it holds {kind}");
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        Ok(())
    };
    for (number, RecordedCall { start, end }) in (1..).zip(calls) {
        for (channel, stream) in STREAMS {
            let name = format!("the {stream} of call {number} ({})", start.argv[0]);
            check(&name, spool.stream(&start.id, channel)?)?;
        }
        for file in end.iter().flat_map(|end| &end.files) {
            if let FileSource::From(blob) = &file.source {
                check(up_to_repository(&file.path.to_string()), spool.blob(blob)?)?;
            }
        }
    }
    Ok(warnings)
}
