//! Matches patterns against text, with the variables and captures of a session.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use bstr::ByteSlice;

use super::bindings::{CaptureLookup, Captures};
use super::error::MatchError;
use super::expression::Expression;
use super::program::{Op, PatternProgram};
use super::search::{Search, Subject};
use super::syntax::{Part, SECRET_PREFIX, has_braces, is_rest, parse, secret_name, unpadded};
use super::variables::Variables;
use crate::domain::scenario::{DIGEST_START, EnvSetting, SECRET_PLACEHOLDER};
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, digest_of};

const WHOLE_SECRET: &str = "(?s).+";
/// Amid other text a secret ends with its line, or it could hide lines that a script has added.
const SECRET_IN_TEXT: &str = r"[^\n]+|-----BEGIN (?s:.+)-----\n?";

pub struct Scope<'a> {
    pub variables: &'a Variables<'a>,
    stored: CaptureLookup<'a>,
    /// What matching has bound. A text that does not match adds nothing.
    pub bound: Captures,
    /// The declared variables that patterns have used.
    pub used_variables: BTreeSet<String>,
    expressions: HashMap<String, Rc<Expression>>,
}

/// Inline stdin is compared in this form.
pub fn without_line_end_differences(text: &[u8]) -> Cow<'_, [u8]> {
    let length = text.rfind_not_byteset("\r\n").map_or(0, |last| last + 1);
    let text = &text[..length];
    if text.contains(&b'\r') {
        text.replace("\r\n", "\n").into()
    } else {
        text.into()
    }
}

impl<'a> Scope<'a> {
    pub fn new(variables: &'a Variables<'a>, stored: CaptureLookup<'a>) -> Self {
        Self {
            variables,
            stored,
            bound: Captures::new(),
            used_variables: BTreeSet::new(),
            expressions: HashMap::new(),
        }
    }

    pub fn capture(&self, name: &str) -> Result<Option<Bytes>, AdapterError> {
        match self.bound.get(name) {
            Some(value) => Ok(Some(value.clone())),
            None => (self.stored)(name),
        }
    }

    pub fn matches(&mut self, pattern: &[u8], text: &[u8]) -> Result<bool, MatchError> {
        if pattern == text {
            return Ok(true);
        }
        if !has_braces(pattern) {
            return Ok(false);
        }
        let mut program = PatternProgram::default();
        self.compile(pattern, &mut program)?;
        self.run(&program.ops, text, Subject::Text)
    }

    /// Matches a text whose line ends do not count.
    pub fn matches_lines(&mut self, pattern: &[u8], text: &[u8]) -> Result<bool, MatchError> {
        self.matches(
            &without_line_end_differences(pattern),
            &without_line_end_differences(text),
        )
    }

    pub fn matches_argv(&mut self, patterns: &[Bytes], argv: &[Bytes]) -> Result<bool, MatchError> {
        if patterns == argv {
            return Ok(true);
        }
        if !patterns.iter().any(|pattern| has_braces(pattern)) {
            return Ok(false);
        }
        if self.search_argv(patterns, argv, |_| false)? {
            return Ok(true);
        }
        let is_padded = |pattern: &Bytes| unpadded(pattern).len() < pattern.len();
        if patterns.iter().any(is_padded) {
            let bare: Vec<Bytes> = patterns.iter().map(|each| unpadded(each).into()).collect();
            if self.matches_argv(&bare, argv)? {
                return Ok(true);
            }
        }
        // Text always matches itself, so an element that is among the arguments gets a second try
        // as text.
        let is_verbatim = |pattern: &Bytes| has_braces(pattern) && argv.contains(pattern);
        if !patterns.iter().any(is_verbatim) {
            return Ok(false);
        }
        self.search_argv(patterns, argv, is_verbatim)
    }

    /// The arguments become one text, each ended by a NUL, which no argument can hold. One search
    /// then covers `.rest` and captures that recur across arguments.
    fn search_argv(
        &mut self,
        patterns: &[Bytes],
        argv: &[Bytes],
        as_text: impl Fn(&Bytes) -> bool,
    ) -> Result<bool, MatchError> {
        let mut program = PatternProgram::default();
        for pattern in patterns {
            if is_rest(pattern) {
                program.ops.push(Op::Rest);
                continue;
            }
            if as_text(pattern) {
                program.push_text(pattern);
            } else {
                self.compile(pattern, &mut program)?;
            }
            program.push_text(b"\0");
        }
        let mut text = Vec::new();
        for argument in argv {
            text.extend_from_slice(argument);
            text.push(0);
        }
        self.run(&program.ops, &text, Subject::Arguments)
    }

    fn run(&mut self, ops: &[Op], text: &[u8], subject: Subject) -> Result<bool, MatchError> {
        let captured = |name: &str| self.capture(name);
        let Some(mut captures) = Search::new(ops, text, subject, &captured).run()? else {
            return Ok(false);
        };
        for (name, value) in &mut captures {
            let Some(id) = name.strip_prefix(SECRET_PREFIX) else {
                continue;
            };
            self.variables.note_secret(id, value);
            if self.is_secret(id, value)? == Some(false) {
                return Ok(false);
            }
            // A session keeps only the digest, so that its state holds no secret.
            *value = digest_of(value).into();
        }
        if self.has_one_secret_for_another(&captures)? {
            return Ok(false);
        }
        self.bound.extend(captures);
        Ok(true)
    }

    /// Whether two of `meta.security.secrets` would have the same value. `captures` are those of one match.
    fn has_one_secret_for_another(&self, captures: &Captures) -> Result<bool, AdapterError> {
        let mut digests = BTreeSet::new();
        if !captures.keys().any(|name| name.starts_with(SECRET_PREFIX)) {
            return Ok(false);
        }
        for name in self.variables.meta.secrets.keys().map(|id| secret_name(id)) {
            let digest = captures.get(&name).cloned().or(self.capture(&name)?);
            if digest.is_some_and(|digest| !digests.insert(digest)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the text is the secret with this id, or `None` while that could be any text.
    pub fn is_secret(&self, id: &str, text: &[u8]) -> Result<Option<bool>, AdapterError> {
        let setting = self.variables.meta.env.get(id);
        if setting.is_some_and(|it| *it != EnvSetting::Unset)
            && let Some(value) = self.variables.environment.var(id)
        {
            return Ok(Some(
                without_line_end_differences(&value) == without_line_end_differences(text),
            ));
        }
        if let Some(check) = self.variables.meta.secrets.get(id) {
            if let Some(start) = check.strip_prefix(DIGEST_START.as_bytes()) {
                return Ok(Some(digest_of(text).as_bytes().starts_with(start)));
            }
            let is_placeholder =
                text.starts_with(b"REDACTED") || text.starts_with(SECRET_PLACEHOLDER.as_bytes());
            if is_placeholder && !text.ends_with(format!("-{id}").as_bytes()) {
                return Ok(Some(false));
            }
        }
        let digest = self.capture(&secret_name(id))?;
        Ok(digest.map(|digest| *digest == *digest_of(text).as_bytes()))
    }

    fn expression(&mut self, source: &str) -> Rc<Expression> {
        self.expressions
            .entry(source.into())
            .or_insert_with(|| Rc::new(Expression::new(source)))
            .clone()
    }

    fn compile(&mut self, pattern: &[u8], program: &mut PatternProgram) -> Result<(), MatchError> {
        let parts = parse(pattern, self.variables.meta);
        let is_alone = parts.len() == 1;
        for part in &parts {
            if let Part::Variable(name) = *part {
                self.used_variables.insert(name.into());
            }
            match self.op_for(part, is_alone, program)? {
                Op::Text(text) => program.push_text(&text),
                op => {
                    program.binds.extend(part.binds());
                    program.ops.push(op);
                }
            }
        }
        Ok(())
    }

    fn op_for(
        &mut self,
        part: &Part,
        is_alone: bool,
        earlier: &PatternProgram,
    ) -> Result<Op, MatchError> {
        Ok(match *part {
            Part::Text(text) => Op::Text(text.into()),
            Part::Braces(braces) => Op::Text(braces.into()),
            Part::Variable(name) => match self.variables.spellings(name).as_slice() {
                [only] => Op::Text(only.to_vec()),
                several => Op::OneOf(several.to_vec()),
            },
            Part::Any => Op::Any(None),
            Part::Secret(id) if earlier.binds.contains(&secret_name(id)) => {
                Op::Repeat(secret_name(id))
            }
            Part::Secret(id) => {
                let shape = if is_alone {
                    WHOLE_SECRET
                } else {
                    SECRET_IN_TEXT
                };
                Op::Slot(self.expression(shape), Some(secret_name(id)))
            }
            Part::Bind(id) => Op::Any(Some(id.into())),
            Part::Regex(regex) if is_alone => Op::Search(self.expression(regex)),
            Part::Regex(regex) => Op::Slot(self.expression(regex), None),
            Part::Capture(id) | Part::Temp { id, .. } | Part::Fresh(id) | Part::Vary { id, .. } => {
                if earlier.binds.contains(id) {
                    Op::Repeat(id.into())
                } else if let Some(value) = self.capture(id)? {
                    Op::Text(value.0)
                } else {
                    self.op_for_unset(id, part)
                }
            }
        })
    }

    fn op_for_unset(&mut self, id: &str, part: &Part) -> Op {
        match part {
            Part::Fresh(_) => Op::Fresh(id.into()),
            Part::Temp { name, .. } => Op::Temp {
                id: id.into(),
                name: name.map(String::from),
                folders: self.variables.temporary_folders(),
            },
            Part::Vary { regex, .. } => Op::Slot(self.expression(regex), Some(id.into())),
            // A plain `.capture` cannot set its value, so it matches nothing.
            _ => Op::OneOf(Vec::new()),
        }
    }
}
