//! Reads `run` and `expect`.

use super::criteria::{NULL_CRITERION, read_file};
use super::fields::Field;
use super::response::read_exit;
use crate::domain::scenario::{Expect, Origin, Run};

pub const RUN: &[&str] = &["command", "cwd", "stdin", "timeout", "isolate"];
pub const EXPECT: &[&str] = &["exit", "windows_exit", "stdout", "stderr", "files"];

pub fn read_run(field: Field) -> Option<Run> {
    let fields = field.fields(RUN)?;
    let mut origin = Origin {
        span: Some(field.span()),
        ..Origin::default()
    };
    fields.note_spans(RUN, &mut origin);
    let command = fields.required("command")?;
    if command.items()?.len() == 0 {
        return command.fail("must not be empty");
    }
    Some(Run {
        command: command.list(Field::bytes)?,
        cwd: fields.get("cwd").and_then(Field::bytes),
        stdin: fields
            .get("stdin")
            .and_then(Field::bytes)
            .unwrap_or_default(),
        timeout: fields.get("timeout").and_then(Field::positive_duration),
        isolate: fields.get("isolate").and_then(Field::flag).unwrap_or(false),
        origin,
    })
}

pub fn read_expect(field: Field) -> Option<Expect> {
    let fields = field.fields(EXPECT)?;
    let mut origin = Origin {
        span: Some(field.span()),
        ..Origin::default()
    };
    fields.note_spans(EXPECT, &mut origin);
    let patterns_and_files = ["stdout", "stderr", "files"];
    for criterion in patterns_and_files
        .iter()
        .filter_map(|name| fields.raw(name))
    {
        if criterion.is_null() {
            criterion.warn(NULL_CRITERION);
        }
    }
    Some(Expect {
        exit: read_exit(&fields).unwrap_or_default(),
        stdout: fields.get("stdout").and_then(Field::bytes),
        stderr: fields.get("stderr").and_then(Field::bytes),
        files: fields.list("files", read_file),
        origin,
    })
}
