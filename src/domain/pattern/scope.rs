//! Matches patterns against text, with the variables and captures of a session.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use bstr::ByteSlice;

use super::error::MatchError;
use super::search::{CaptureLookup, Captures, Expression, Op, Search};
use super::syntax::{Part, has_braces, is_rest, parse};
use super::variables::Variables;
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

pub struct Scope<'a> {
    pub variables: &'a Variables<'a>,
    stored: CaptureLookup<'a>,
    /// What matching has bound. A text that does not match adds nothing.
    pub bound: Captures,
    expressions: HashMap<String, Rc<Expression>>,
}

/// Inline stdin is compared in this form.
pub fn without_line_end_differences(text: &[u8]) -> Cow<'_, [u8]> {
    let text = &text[..text.rfind_not_byteset("\r\n").map_or(0, |last| last + 1)];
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
            expressions: HashMap::new(),
        }
    }

    pub fn capture(&self, name: &str) -> Result<Option<Bytes>, AdapterError> {
        self.bound
            .get(name)
            .map_or_else(|| (self.stored)(name), |value| Ok(Some(value.clone())))
    }

    pub fn matches(&mut self, pattern: &[u8], text: &[u8]) -> Result<bool, MatchError> {
        if pattern == text || !has_braces(pattern) {
            return Ok(pattern == text);
        }
        let mut program = Program::default();
        self.compile(pattern, &mut program)?;
        self.run(&program.ops, text, false)
    }

    pub fn matches_argv(&mut self, patterns: &[Bytes], argv: &[Bytes]) -> Result<bool, MatchError> {
        if patterns == argv || !patterns.iter().any(|pattern| has_braces(pattern)) {
            return Ok(patterns == argv);
        }
        // Text always matches itself, so an element that is among the arguments gets a second try as text.
        let is_verbatim = |pattern: &Bytes| has_braces(pattern) && argv.contains(pattern);
        Ok(self.search_argv(patterns, argv, |_| false)?
            || (patterns.iter().any(is_verbatim)
                && self.search_argv(patterns, argv, is_verbatim)?))
    }

    /// The arguments become one text, each ended by a NUL, which no argument can hold. One search then
    /// covers `.rest` and captures that recur across arguments.
    fn search_argv(
        &mut self,
        patterns: &[Bytes],
        argv: &[Bytes],
        as_text: impl Fn(&Bytes) -> bool,
    ) -> Result<bool, MatchError> {
        let mut program = Program::default();
        for pattern in patterns {
            if is_rest(pattern) {
                program.ops.push(Op::Rest);
                continue;
            }
            if as_text(pattern) {
                program.text(pattern);
            } else {
                self.compile(pattern, &mut program)?;
            }
            program.text(b"\0");
        }
        let text: Vec<u8> = argv
            .iter()
            .flat_map(|argument| argument.iter().chain(b"\0"))
            .copied()
            .collect();
        self.run(&program.ops, &text, true)
    }

    fn run(&mut self, ops: &[Op], text: &[u8], separated: bool) -> Result<bool, MatchError> {
        let found = Search::new(ops, text, separated, &|name| self.capture(name)).run()?;
        Ok(found.map(|captures| self.bound.extend(captures)).is_some())
    }

    fn expression(&mut self, source: &str) -> Rc<Expression> {
        self.expressions
            .entry(source.into())
            .or_insert_with(|| Rc::new(Expression::new(source)))
            .clone()
    }

    fn compile(&mut self, pattern: &[u8], program: &mut Program) -> Result<(), MatchError> {
        let parts = parse(pattern, self.variables.meta);
        for part in &parts {
            let op = match *part {
                Part::Text(text) => Op::Text(text.into()),
                Part::Braces(braces) => Op::Text(braces.into()),
                Part::Variable(name) => match self.variables.spellings(name).as_slice() {
                    [only] => Op::Text(only.to_vec()),
                    several => Op::OneOf(several.to_vec()),
                },
                Part::Any => Op::Any(None),
                Part::Bind(id) => Op::Any(Some(id.into())),
                Part::Regex(regex) if parts.len() == 1 => Op::Search(self.expression(regex)),
                Part::Regex(regex) => Op::Slot(self.expression(regex), None),
                Part::Capture(id) | Part::Temp(id) | Part::Vary { id, .. }
                    if program.binds.contains(id) =>
                {
                    Op::Repeat(id.into())
                }
                Part::Capture(id) | Part::Temp(id) | Part::Vary { id, .. } => {
                    match (self.capture(id)?, part) {
                        (Some(value), _) => Op::Text(value.0),
                        (None, Part::Temp(_)) => {
                            Op::Temp(id.into(), self.variables.temporary_folders())
                        }
                        (None, Part::Vary { regex, .. }) => {
                            Op::Slot(self.expression(regex), Some(id.into()))
                        }
                        (None, _) => Op::OneOf(Vec::new()),
                    }
                }
            };
            if let Op::Text(text) = op {
                program.text(&text);
            } else {
                program.binds.extend(part.binds());
                program.ops.push(op);
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct Program {
    ops: Vec<Op>,
    binds: HashSet<String>,
}

impl Program {
    fn text(&mut self, text: &[u8]) {
        match self.ops.last_mut() {
            Some(Op::Text(earlier)) => earlier.extend(text),
            _ if text.is_empty() => {}
            _ => self.ops.push(Op::Text(text.into())),
        }
    }
}
