//! What the markers of a run have reported: the place of each call, and the lines that ran.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::markers::ShellScript;
use super::outline::{Command, IgnoredExit};
use crate::domain::redaction::Redactor;
use crate::domain::text::Bytes;

const MOST_CALLERS: usize = 8;
const LINES_AROUND: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceLine {
    pub file: String,
    pub line: usize,
    pub text: String,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", Bytes::from(self.file.as_str()), self.line)
    }
}

/// Where a script did something.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallSite {
    pub at: SourceLine,
    /// The lines that called its function or started its script, from the inside out.
    pub callers: Vec<SourceLine>,
    pub ignored_exit: Option<IgnoredExit>,
    /// The numbers and texts of the lines around it, if it went wrong.
    pub source: Vec<(usize, String)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScriptCoverage {
    pub text: String,
    /// How often each line ran, for the lines that can run.
    pub hits: BTreeMap<usize, u64>,
}

impl ScriptCoverage {
    pub fn reached(&self) -> usize {
        self.hits.values().filter(|&&count| count > 0).count()
    }
}

/// The scripts that have run, by their names.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Coverage(pub BTreeMap<String, ScriptCoverage>);

impl Coverage {
    pub fn add(&mut self, other: Self) {
        for (name, script) in other.0 {
            let Some(known) = self.0.get_mut(&name) else {
                self.0.insert(name, script);
                continue;
            };
            for (line, count) in script.hits {
                *known.hits.entry(line).or_default() += count;
            }
        }
    }
}

#[derive(Default)]
struct Runs {
    count: u64,
    has_errexit: bool,
    has_pipefail: bool,
}

pub struct LineTrace<'a> {
    scripts: &'a [ShellScript],
    log: &'a [u8],
    redactor: &'a Redactor,
    started: BTreeSet<usize>,
    /// The keys are the numbers of a script and of its statement.
    runs: HashMap<(usize, usize), Runs>,
}

fn numbers(id: &[u8]) -> Option<(usize, Option<usize>)> {
    let (script, item) = id.to_str().ok()?.split_once('.')?;
    Some((script.parse().ok()?, item.parse().ok()))
}

impl<'a> LineTrace<'a> {
    pub fn new(scripts: &'a [ShellScript], log: &'a [u8], redactor: &'a Redactor) -> Self {
        let (mut started, mut runs) = (BTreeSet::new(), HashMap::<_, Runs>::new());
        for line in log.lines() {
            let mut fields = line.split_str(" ");
            let Some((script, statement)) = fields.next().and_then(numbers) else {
                continue;
            };
            started.insert(script);
            if let (Some(statement), Some(options)) = (statement, fields.nth(1)) {
                let runs = runs.entry((script, statement)).or_default();
                runs.count += 1;
                runs.has_errexit = options.contains(&b'e');
                runs.has_pipefail = options.contains(&b'|');
            }
        }
        Self {
            scripts,
            log,
            redactor,
            started,
            runs,
        }
    }

    /// The scripts that have run, with their numbers.
    pub fn started(&self) -> impl Iterator<Item = (usize, &ShellScript)> {
        let numbers = self.started.iter();
        numbers.filter_map(|&number| Some((number, self.scripts.get(number)?)))
    }

    pub fn warnings(&self) -> Vec<String> {
        let unread = |(_, script): (usize, &ShellScript)| {
            let (name, line) = (&script.name, script.outline.as_ref().err()?);
            Some(format!(
                "{name} has no coverage, since its line {line} could not be parsed"
            ))
        };
        self.started().filter_map(unread).collect()
    }

    pub fn coverage(&self) -> Coverage {
        let mut coverage = Coverage::default();
        for (number, script) in self.started() {
            let Ok(outline) = &script.outline else {
                continue;
            };
            let (mut hits, mut count) = (BTreeMap::new(), 1);
            let statements = outline.statements.iter().enumerate();
            for (index, statement) in statements.filter(|(_, it)| it.is_counted) {
                // A statement without a marker reads the status of the one before, and so runs with it.
                if script.has_marker(statement.offset) {
                    count = self.runs.get(&(number, index)).map_or(0, |it| it.count);
                }
                let known = hits.entry(script.line_at(statement.offset)).or_default();
                *known = count.max(*known);
            }
            let text = self.masked_lines(script);
            coverage
                .0
                .insert(script.name.clone(), ScriptCoverage { text, hits });
        }
        coverage
    }

    /// A secret of several lines keeps its line breaks, so that no line moves.
    fn masked_lines(&self, script: &ShellScript) -> String {
        let mut text = script.file_text().to_vec();
        for secret in self.redactor.find(script.file_text()).iter().rev() {
            let breaks = "\n".repeat(text[secret.span.clone()].find_iter("\n").count());
            text.splice(secret.span.clone(), (secret.mask(false) + &breaks).bytes());
        }
        text.to_str_lossy().into()
    }

    pub fn lines_around(&self, at: &SourceLine) -> Vec<(usize, String)> {
        let script = self.scripts.iter().find(|script| script.name == at.file);
        let text = script.map(|it| self.masked_lines(it)).unwrap_or_default();
        let lines = (1usize..).zip(text.lines());
        let near = lines.filter(|(number, _)| number.abs_diff(at.line) <= LINES_AROUND);
        near.map(|(number, text)| (number, text.into())).collect()
    }

    /// The place of a call, given the stack that it had.
    pub fn site_of_call(&self, stack: &[u8]) -> Option<CallSite> {
        let frames = self.frames(stack, true);
        let line_of = |(script, command): &(usize, &Command)| self.line(*script, command.offset);
        let mut lines = frames.iter().map(line_of);
        Some(CallSite {
            at: lines.next()?,
            callers: lines.take(MOST_CALLERS).collect(),
            ignored_exit: self.ignored_exit(&frames),
            source: Vec::new(),
        })
    }

    /// The place of the statement that had begun last when the log had this length.
    pub fn site_at(&self, length: usize) -> Option<CallSite> {
        let mut fields = self.log.get(..length)?.lines().next_back()?.split_str(" ");
        let (script, statement) = numbers(fields.next()?)?;
        let outline = self.scripts.get(script)?.outline.as_ref().ok()?;
        let callers = self
            .frames(fields.next()?, false)
            .into_iter()
            .take(MOST_CALLERS);
        Some(CallSite {
            at: self.line(script, outline.statements.get(statement?)?.offset),
            callers: callers.map(|(own, it)| self.line(own, it.offset)).collect(),
            ignored_exit: None,
            source: Vec::new(),
        })
    }

    fn frames(&self, stack: &[u8], begins_with_call: bool) -> Vec<(usize, &Command)> {
        let mut frames = Vec::new();
        for (script, command) in stack.split_str(",").filter_map(numbers) {
            let outline = self
                .scripts
                .get(script)
                .and_then(|it| it.outline.as_ref().ok());
            let command = outline
                .zip(command)
                .and_then(|(it, index)| it.commands.get(index));
            let is_innermost = begins_with_call && frames.is_empty();
            let is_live = |command: &&Command| is_innermost || !command.keeps_assignments;
            frames.extend(command.filter(is_live).map(|command| (script, command)));
        }
        frames
    }

    fn line(&self, script: usize, offset: usize) -> SourceLine {
        let script = &self.scripts[script];
        let text = script.text_of_line_at(offset);
        SourceLine {
            file: script.name.clone(),
            line: script.line_at(offset),
            text: self.redactor.mask_text(text.to_str_lossy().trim()),
        }
    }

    fn ignored_exit(&self, frames: &[(usize, &Command)]) -> Option<IgnoredExit> {
        let mut has_errexit = false;
        for (depth, &(script, command)) in frames.iter().enumerate() {
            let runs = self.runs.get(&(script, command.statement));
            has_errexit |= runs.is_none_or(|it| it.has_errexit);
            let has_pipefail = runs.is_some_and(|it| it.has_pipefail);
            let mut fates = command.fates.iter().copied();
            match fates.find(|fate| *fate != IgnoredExit::Pipeline || !has_pipefail) {
                Some(IgnoredExit::Tested) => return None,
                // Without `set -e`, the failure may never have left the function.
                Some(_) if depth > 0 && !has_errexit => break,
                Some(fate) => return Some(fate),
                None => {}
            }
        }
        (!has_errexit).then_some(IgnoredExit::NoErrexit)
    }
}
