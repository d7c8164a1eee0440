//! Reads what a step matches.

use bstr::ByteSlice;

use super::fields::Field;
use crate::adapters::os;
use crate::domain::scenario::{Expectation, Origin, commands};
use crate::domain::text::Bytes;

pub const MATCH: &[&str] = &["argv", "stdin", "stdin_file", "cwd", "env"];

pub fn read_criteria(field: Field, origin: &mut Origin) -> Option<Expectation> {
    let fields = field.fields(MATCH)?;
    fields.note_spans(MATCH, origin);
    Some(Expectation {
        argv: fields
            .required("argv")
            .and_then(read_argv)
            .unwrap_or_default(),
        stdin: fields.content("stdin", "stdin_file"),
        cwd: fields.get("cwd").and_then(Field::bytes),
        env: fields.dictionary("env"),
        ..Expectation::default()
    })
}

pub fn read_argv(field: Field) -> Option<Vec<Bytes>> {
    let mut items = field.items()?;
    let Some(first) = items.next() else {
        return field.fail("must not be empty");
    };
    let command = read_command(first);
    // The arguments are read even after a bad name, so that their problems are reported too.
    let mut argv: Vec<Bytes> = items.filter_map(Field::bytes).collect();
    argv.insert(0, command?.into());
    Some(argv)
}

pub fn read_command(field: Field) -> Option<String> {
    let name = field.bytes()?;
    field.check(commands::check_name(&name))?;
    Some(os::command_name(&name.to_os_str_lossy()))
}
