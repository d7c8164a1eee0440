//! Reads `run` and `expect`.

use super::criteria::{NULL_CRITERION, read_file};
use super::fields::Field;
use super::response::{self, read_exit};
use super::tree::Value;
use crate::domain::scenario::{Allow, Expect, Origin, Run, StepReference};
use crate::domain::system::{JobFile, Written};
use crate::domain::text::Bytes;
use crate::domain::workflow::normalised;

pub const RUN: &[&str] = &[
    "command", "workflow", "with", "cwd", "stdin", "timeout", "env", "files", "isolate", "allow",
];
pub const WORKFLOW: &[&str] = &["file", "job", "step"];
pub const ALLOW: &[&str] = &["write", "network", "home"];
pub const EXPECT: &[&str] = &[
    "exit",
    "windows_exit",
    "stdout",
    "stderr",
    "stdout_json",
    "stdout_not",
    "stderr_not",
    "outputs",
    "env",
    "path",
    "order",
    "files",
    "only_files",
];

pub fn read_run(field: Field) -> Option<Run> {
    let fields = field.fields(RUN)?;
    let mut origin = Origin {
        span: Some(field.span()),
        ..Origin::default()
    };
    fields.note_spans(RUN, &mut origin);
    let source = fields.one_of(&["command", "workflow"]);
    let (mut command, mut workflow) = (Vec::new(), None);
    match source.or_else(|| fields.required("command"))? {
        step if step.name == "workflow" => workflow = Some(read_reference(step)?),
        words if words.items()?.len() == 0 => return words.fail("must not be empty"),
        words => command = words.list(Field::bytes)?,
    }
    if let (Some(with), None) = (fields.get("with"), &workflow) {
        with.fail::<()>("applies only to a workflow's step");
    }
    let with = fields.dictionary("with").into_iter();
    Some(Run {
        command,
        workflow,
        with: with.map(|(key, value)| (normalised(&key), value)).collect(),
        cwd: fields.get("cwd").and_then(Field::bytes),
        stdin: fields
            .get("stdin")
            .and_then(Field::bytes)
            .unwrap_or_default(),
        timeout: fields.get("timeout").and_then(Field::positive_duration),
        env: fields.dictionary("env"),
        files: fields.list("files", response::file),
        isolate: fields.get("isolate").and_then(Field::flag),
        allow: fields.get("allow").and_then(read_allow).unwrap_or_default(),
        origin,
    })
}

fn read_reference(field: Field) -> Option<StepReference> {
    let fields = field.fields(WORKFLOW)?;
    let (file, step) = (fields.required("file"), fields.required("step"));
    Some(StepReference {
        file: file?.bytes()?,
        job: fields.get("job").and_then(Field::text),
        step: step?.text()?,
    })
}

fn read_allow(field: Field) -> Option<Allow> {
    let fields = field.fields(ALLOW)?;
    let is_on = |name| fields.get(name).and_then(Field::flag).unwrap_or(false);
    Some(Allow {
        write: fields.list("write", Field::bytes),
        network: is_on("network"),
        home: is_on("home"),
    })
}

pub fn read_expect(field: Field) -> Option<Expect> {
    let fields = field.fields(EXPECT)?;
    let mut origin = Origin {
        span: Some(field.span()),
        ..Origin::default()
    };
    fields.note_spans(EXPECT, &mut origin);
    let patterns_and_files = [
        "stdout",
        "stderr",
        "stdout_json",
        "stdout_not",
        "stderr_not",
        "files",
    ];
    for criterion in patterns_and_files
        .iter()
        .filter_map(|name| fields.raw(name))
    {
        if criterion.is_null() {
            criterion.warn(NULL_CRITERION);
        }
    }
    let mut written = Written::new();
    for file in [JobFile::Output, JobFile::Env] {
        let patterns = fields.dictionary(file.field()).into_iter();
        written.extend(patterns.map(|(name, pattern)| ((file, name), pattern)));
    }
    let path = fields.get(JobFile::Path.field()).and_then(Field::bytes);
    written.extend(path.map(|pattern| ((JobFile::Path, String::new()), pattern)));
    Some(Expect {
        written,
        exit: read_exit(&fields).unwrap_or_default(),
        stdout: fields.get("stdout").and_then(Field::bytes),
        stderr: fields.get("stderr").and_then(Field::bytes),
        stdout_json: fields.get("stdout_json").and_then(Field::json),
        stdout_not: fields
            .get("stdout_not")
            .and_then(read_unwanted)
            .unwrap_or_default(),
        stderr_not: fields
            .get("stderr_not")
            .and_then(read_unwanted)
            .unwrap_or_default(),
        any_order: fields.get("order").and_then(read_any_order) == Some(true),
        files: fields.list("files", read_file),
        only_files: fields.get("only_files").and_then(Field::flag) == Some(true),
        origin,
    })
}

fn read_unwanted(field: Field) -> Option<Vec<Bytes>> {
    let pattern = |item: Field| match item.bytes()? {
        text if text.trim_ascii().is_empty() => item.fail("must not be empty"),
        text => Some(text),
    };
    match field.node.value {
        Value::List(_) => field.list(pattern),
        _ => Some(vec![pattern(field)?]),
    }
}

fn read_any_order(field: Field) -> Option<bool> {
    match &*field.text()? {
        "strict" => Some(false),
        "any" => Some(true),
        other => field.fail(format!("{other:?} is unknown; use strict or any")),
    }
}
