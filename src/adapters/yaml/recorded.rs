//! Reads and writes `meta.recorded`.

use super::criteria::read_intercept_entry;
use super::fields::Field;
use super::response::ignored_path;
use super::scalar::list;
use crate::domain::scenario::RecordingSettings;
use crate::domain::text::{Glob, Keyword};

pub const RECORDED: &[&str] = &[
    "commands",
    "redact_patterns",
    "redact_json",
    "no_default_redaction",
    "keep",
    "capture_files",
    "no_files",
    "no_input_files",
    "watch_env",
    "vary",
    "exact",
    "timing",
    "ignore_json",
    "pty",
    "stubs",
    "allow_empty",
    "omit",
    "env",
    "check",
    "expect_output",
    "seal",
];

pub fn read_recorded(field: Field) -> Option<RecordingSettings> {
    let fields = field.fields(RECORDED)?;
    let is_on = |name| fields.get(name).and_then(Field::flag).unwrap_or(false);
    let pattern_count = fields
        .get("redact_patterns")
        .and_then(|count| count.number("a whole number of 0 or more"));
    Some(RecordingSettings {
        commands: fields
            .get("commands")
            .and_then(|names| names.list(read_intercept_entry)),
        redact_patterns: pattern_count.unwrap_or(0),
        redact_json: fields.list("redact_json", Field::text),
        no_default_redaction: is_on("no_default_redaction"),
        keep: fields.list("keep", Field::text),
        capture_files: fields.list("capture_files", Field::parsed),
        no_files: is_on("no_files"),
        no_input_files: is_on("no_input_files"),
        watch_env: fields.list("watch_env", Field::parsed),
        vary: fields.list("vary", Field::text),
        exact: is_on("exact"),
        ignore_json: fields.list("ignore_json", ignored_path),
        timing: is_on("timing"),
        pty: is_on("pty"),
        stubs: fields.list("stubs", Field::text),
        allow_empty: is_on("allow_empty"),
        omit: fields.list("omit", Field::text),
        env: fields.list("env", Field::text),
        check: fields.get("check").and_then(Field::flag),
        expect_output: is_on("expect_output"),
        seal: fields.get("seal").and_then(Field::keyword),
    })
}

/// The settings that are not the defaults, as a mapping on one line.
pub fn write_recorded(settings: &RecordingSettings) -> String {
    fn texts(items: &[String]) -> Vec<&[u8]> {
        items.iter().map(String::as_bytes).collect()
    }
    fn globs(items: &[Glob]) -> Vec<&[u8]> {
        items.iter().map(|glob| glob.as_str().as_bytes()).collect()
    }
    let lists = [
        ("redact_json", texts(&settings.redact_json)),
        ("keep", texts(&settings.keep)),
        ("capture_files", globs(&settings.capture_files)),
        ("watch_env", globs(&settings.watch_env)),
        ("vary", texts(&settings.vary)),
        ("ignore_json", texts(&settings.ignore_json)),
        ("stubs", texts(&settings.stubs)),
        ("omit", texts(&settings.omit)),
        ("env", texts(&settings.env)),
    ];
    let switches = [
        ("no_default_redaction", settings.no_default_redaction),
        ("no_files", settings.no_files),
        ("no_input_files", settings.no_input_files),
        ("exact", settings.exact),
        ("timing", settings.timing),
        ("pty", settings.pty),
        ("allow_empty", settings.allow_empty),
        ("expect_output", settings.expect_output),
    ];

    let mut entries = Vec::new();
    if let Some(commands) = &settings.commands {
        entries.push(format!("commands: {}", list(texts(commands))));
    }
    if settings.redact_patterns > 0 {
        entries.push(format!("redact_patterns: {}", settings.redact_patterns));
    }
    for (name, items) in lists {
        if !items.is_empty() {
            entries.push(format!("{name}: {}", list(items)));
        }
    }
    for (name, is_on) in switches {
        if is_on {
            entries.push(format!("{name}: true"));
        }
    }
    if let Some(check) = settings.check {
        entries.push(format!("check: {check}"));
    }
    if let Some(seal) = settings.seal {
        entries.push(format!("seal: {}", seal.word()));
    }
    format!("{{{}}}", entries.join(", "))
}
