//! Checks what a step matches.

use std::collections::{HashMap, HashSet};

use super::notes::Notes;
use crate::domain::pattern::{self, Part, is_rest, patterns_in};
use crate::domain::scenario::{
    Content, Expectation, FileCheck, FileCriterion, Fixtures, Flag, Origin,
};
use crate::domain::text::{Bytes, go_regex};

pub struct CriteriaChecker<'a> {
    fixtures: &'a dyn Fixtures,
    /// Compiling is slow, and recordings repeat their regexes.
    valid_regexes: HashSet<String>,
}

impl<'a> CriteriaChecker<'a> {
    pub fn new(fixtures: &'a dyn Fixtures) -> Self {
        Self {
            fixtures,
            valid_regexes: HashSet::new(),
        }
    }

    /// Criteria are checked in the order in which they are matched, since one may bind a capture for the next.
    pub fn expectation(&mut self, notes: &mut Notes, expectation: &Expectation, origin: &Origin) {
        notes.at = origin.field("flags");
        self.flags(notes, &expectation.flags);
        notes.at = origin.field("argv");
        let mut plain = expectation.argv.clone();
        for position in expectation.json_arguments.keys() {
            if let Some(shown) = plain.get_mut(*position) {
                *shown = Bytes::default();
            }
        }
        self.argv(notes, &plain);
        for value in expectation.json_arguments.values() {
            self.data(notes, "argv", value);
        }
        if let Some(cwd) = &expectation.cwd {
            notes.at = origin.field("cwd");
            self.pattern(notes, "cwd", cwd);
        }
        for value in expectation.env.values() {
            notes.at = origin.field("env");
            self.pattern(notes, "env", value);
        }
        for file in &expectation.files {
            notes.at = origin.field("files");
            self.file(notes, file);
        }
        if let Some(data) = &expectation.stdin_data {
            let field = format!("stdin_{}", data.format.word());
            notes.at = origin.field(&field);
            self.data(notes, &field, &data.value);
        }
        if let Some(check) = &expectation.stdin_check {
            notes.at = origin.field("stdin_members");
            self.file_check(notes, check);
        }
        match &expectation.stdin {
            Some(Content::Inline(text)) => {
                notes.at = origin.field("stdin");
                self.pattern(notes, "stdin", text);
            }
            Some(Content::File(path)) => {
                notes.at = origin.field("stdin_file");
                notes.check("stdin_file", self.fixtures.open(path));
            }
            None => {}
        }
    }

    fn flags(&mut self, notes: &mut Notes, flags: &[Flag]) {
        let mut arities = HashMap::new();
        for flag in flags {
            for name in &flag.names {
                if *arities.entry(name).or_insert(flag.values.len()) != flag.values.len() {
                    notes.error(format!(
                        "flags: the entries for {name} differ in their number of values"
                    ));
                }
            }
            for value in &flag.values {
                self.pattern(notes, "flags", value);
            }
        }
    }

    pub fn file(&mut self, notes: &mut Notes, file: &FileCriterion) {
        let is_known = |part: &Part| {
            !matches!(
                part,
                Part::Any | Part::Bind(_) | Part::Regex(_) | Part::Secret(_)
            )
        };
        let parts = pattern::parse(&file.path, notes.meta);
        if file.path.is_empty() || file.path.contains(&0) {
            notes.error("files: a path cannot be empty or hold a NUL byte");
        } else if !parts.iter().all(is_known) {
            notes.error("files: a path can hold variables and captures, but no wildcard; bind it in argv and use {{ .capture.NAME }}");
        }
        if file.check == FileCheck::Absent && !file.access.is_any() {
            notes.error("files: an absent file can be neither executable nor private");
        }
        for part in parts {
            match part {
                Part::Capture(id)
                | Part::Temp { id, .. }
                | Part::Fresh(id)
                | Part::Vary { id, .. } => notes.read_capture(id),
                Part::Text(text) => warn_of_lookalike(notes, "files", text),
                _ => {}
            }
        }
        self.file_check(notes, &file.check);
    }

    pub fn file_check(&mut self, notes: &mut Notes, check: &FileCheck) {
        match check {
            FileCheck::Members(members) => {
                for FileCriterion {
                    path,
                    check,
                    access,
                } in members
                {
                    for word in access.words() {
                        notes.error(format!(
                            "members: {word} does not apply to a file in an archive"
                        ));
                    }
                    if matches!(
                        check,
                        FileCheck::Names(_)
                            | FileCheck::Link(_)
                            | FileCheck::Absent
                            | FileCheck::Unchanged
                    ) {
                        notes.error(format!(
                            "members: {check} does not apply to a file in an archive"
                        ));
                    }
                    self.pattern(notes, "files", path);
                    self.file_check(notes, check);
                }
            }
            FileCheck::Content(pattern) | FileCheck::Link(pattern) => {
                self.pattern(notes, "files", pattern)
            }
            FileCheck::From(fixture) => {
                notes.check("files", self.fixtures.open(fixture));
            }
            FileCheck::Data(data) => self.data(notes, "files", &data.value),
            FileCheck::Names(patterns) => {
                for pattern in patterns {
                    self.pattern(notes, "files", pattern);
                }
            }
            FileCheck::Sha256(_)
            | FileCheck::Exists
            | FileCheck::Nonempty
            | FileCheck::Absent
            | FileCheck::Unchanged => {}
        }
    }

    pub fn data(&mut self, notes: &mut Notes, field: &str, value: &serde_json::Value) {
        for pattern in patterns_in(value) {
            self.pattern(notes, field, pattern.as_bytes());
        }
    }

    pub fn argv(&mut self, notes: &mut Notes, argv: &[Bytes]) {
        for argument in argv.iter().skip(1) {
            if argument.contains(&0) {
                notes.error("argv: no argument can hold a NUL byte");
            }
            if !is_rest(argument) {
                self.pattern(notes, "argv", argument);
            }
        }
    }

    pub fn pattern(&mut self, notes: &mut Notes, field: &str, source: &[u8]) {
        for part in pattern::parse(source, notes.meta) {
            match part {
                Part::Secret(id) => {
                    notes.define_secret(id);
                    continue;
                }
                Part::Capture(id) => notes.read_capture(id),
                Part::Regex(regex) | Part::Vary { regex, .. } => self.regex(notes, field, regex),
                Part::Text(text) => warn_of_lookalike(notes, field, text),
                _ => {}
            }
            let regex = match part {
                Part::Vary { regex, .. } => Some(regex),
                _ => None,
            };
            for id in part.binds() {
                notes.define_capture(&id, regex);
            }
        }
    }

    fn regex(&mut self, notes: &mut Notes, field: &str, regex: &str) {
        if !self.valid_regexes.contains(regex)
            && notes.check(field, go_regex::compile(regex)).is_some()
        {
            self.valid_regexes.insert(regex.into());
        }
    }
}

/// A misspelling is told wherever the scenario is used. Any other name is told only by `validate`, and
/// only with a space before it, since it may be a tool's own `{{.Id}}`.
fn warn_of_lookalike(notes: &mut Notes, field: &str, text: &[u8]) {
    for lookalike in pattern::lookalikes(text, notes.meta) {
        let name = lookalike.name;
        let plain = format!("{field}: {{{{ .{name} }}}} is matched as plain text, since");
        if let Some(reason) = lookalike.misspelling {
            notes
                .problems
                .warn_urgently(notes.at, format!("{plain} {reason}"));
        } else if lookalike.is_spaced {
            notes.warn(format!("{plain} meta.vars does not declare it"));
        }
    }
}
