//! Checks what a step matches.

use std::collections::HashSet;

use bstr::ByteSlice;

use super::notes::Notes;
use crate::domain::pattern::{self, Part, is_rest};
use crate::domain::scenario::{Content, Expectation, Fixtures, Origin};
use crate::domain::text::{Bytes, go_regex, is_identifier};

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
        notes.at = origin.field("argv");
        self.argv(notes, &expectation.argv);
        if let Some(cwd) = &expectation.cwd {
            notes.at = origin.field("cwd");
            self.pattern(notes, "cwd", cwd);
        }
        for value in expectation.env.values() {
            notes.at = origin.field("env");
            self.pattern(notes, "env", value);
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
                Part::Capture(id) => notes.read_capture(id),
                Part::Regex(regex) | Part::Vary { regex, .. } => self.regex(notes, field, regex),
                Part::Text(text) => warn_of_lookalike(notes, field, text),
                _ => {}
            }
            for id in part.binds() {
                notes.define_capture(&id);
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

/// Spaces inside the braces suggest that a pattern was meant, rather than a tool's own `{{.Id}}`.
fn warn_of_lookalike(notes: &mut Notes, field: &str, text: &[u8]) {
    let Some(name) = spaced_name(text) else {
        return;
    };
    let reason = match name {
        "rest" => "it is a pattern only as a whole argument",
        "regex" | "bind" | "temp" | "vary" => "its argument must be in double quotes",
        _ => "meta.vars does not declare it",
    };
    notes.warn(format!(
        "{field}: {{{{ .{name} }}}} is matched as plain text, since {reason}"
    ));
}

fn spaced_name(text: &[u8]) -> Option<&str> {
    let (_, rest) = text.split_once_str("{{ .")?;
    let (name, _) = rest.split_once_str(" ")?;
    name.to_str().ok().filter(|name| is_identifier(name))
}
