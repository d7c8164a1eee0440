//! Judges a call by the criteria of one step, whatever its place in the order.
//!
//! Matching, diagnosis and `update` all ask here. `examiner` puts a difference into words.

use super::arguments::arguments_fit;
use super::baseline::Baseline;
use super::call::{Call, Need};
use super::file_criteria::{FileJudge, FileJudgement};
use crate::domain::pattern::{MatchError, Scope, Variables, YamlReader, data_difference};
use crate::domain::scenario::{
    Content, Expectation, FileCheck, Fixtures, OTHER_VARIABLES, WatchList,
};
use crate::domain::system::{TMPDIR, respelt};

/// A criterion of a step that a call does not meet.
pub enum Unmet {
    Argv,
    Cwd,
    Env(String),
    /// This watched variable has changed, and the step does not name it.
    Watched(String),
    /// The criterion at this index of `files`.
    File(usize),
    Stdin,
    /// The criterion cannot be judged until this has been read.
    Unread(Need, Box<Unmet>),
}

/// How many unmet criteria a judgement looks for.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    First,
    All,
}

/// Whether `meta.watch_env` applies. It would only let a stub miss a call, or a forbidden call through.
#[derive(Clone, Copy, PartialEq)]
pub enum Watching {
    On,
    Off,
}

pub struct CallJudge<'a> {
    pub call: &'a Call,
    pub variables: &'a Variables<'a>,
    pub baseline: &'a Baseline,
    /// The watched variables that differ from the baseline, which are the same for every step.
    pub changed_variables: &'a [String],
    pub fixtures: &'a dyn Fixtures,
    pub yaml: &'a dyn YamlReader,
}

impl<'a> CallJudge<'a> {
    pub fn files(&self) -> FileJudge<'a> {
        FileJudge {
            call: self.call,
            fixtures: self.fixtures,
            yaml: self.yaml,
        }
    }

    /// Files and stdin come last, so that they are read only for a step that otherwise fits.
    pub fn first_unmet(
        &self,
        scope: &mut Scope,
        expectation: &Expectation,
        watching: Watching,
    ) -> Result<Option<Unmet>, MatchError> {
        scope.bound.clear();
        scope.used_variables.clear();
        if !arguments_fit(scope, expectation, &self.call.argv)? {
            return Ok(Some(Unmet::Argv));
        }
        let mut unmet = self.unmet_beyond_arguments(scope, expectation, watching, Depth::First)?;
        Ok(unmet.pop())
    }

    /// It keeps what the scope has bound, and adds what the fitting criteria bind.
    pub fn unmet_beyond_arguments(
        &self,
        scope: &mut Scope,
        expectation: &Expectation,
        watching: Watching,
        depth: Depth,
    ) -> Result<Vec<Unmet>, MatchError> {
        let mut unmet = Vec::new();
        let is_done = |unmet: &[Unmet]| depth == Depth::First && !unmet.is_empty();
        if let Some(pattern) = &expectation.cwd
            && !self.cwd_fits(scope, pattern)?
        {
            unmet.push(Unmet::Cwd);
        }
        let environment = self.variables.environment;
        for (name, pattern) in &expectation.env {
            if is_done(&unmet) {
                return Ok(unmet);
            }
            match environment.var(name) {
                Some(value) if scope.matches(pattern, &value)? => {}
                _ => unmet.push(Unmet::Env(name.clone())),
            }
        }
        for name in &expectation.unset_env {
            if !is_done(&unmet) && environment.var(name).is_some() {
                unmet.push(Unmet::Env(name.clone()));
            }
        }
        if watching == Watching::On {
            for name in self.changed_variables(expectation) {
                if !is_done(&unmet) {
                    unmet.push(Unmet::Watched(name));
                }
            }
        }
        for (index, criterion) in expectation.files.iter().enumerate() {
            if is_done(&unmet) {
                return Ok(unmet);
            }
            let file = Unmet::File(index);
            match self.files().judge(scope, expectation, criterion)? {
                FileJudgement::Fits => {}
                FileJudgement::Needs(need) => unmet.push(Unmet::Unread(need, file.into())),
                _ => unmet.push(file),
            }
        }
        if !is_done(&unmet) {
            unmet.extend(self.unmet_by_stdin(scope, expectation)?);
        }
        Ok(unmet)
    }

    /// A folder that was entered through a link fits under either of its names.
    fn cwd_fits(&self, scope: &mut Scope, pattern: &[u8]) -> Result<bool, MatchError> {
        if scope.matches(pattern, &self.call.cwd)? {
            return Ok(true);
        }
        let mut spellings = Vec::from_iter(self.variables.environment.logical_cwd());
        spellings.extend(respelt(&self.call.cwd, &self.variables.spellings(TMPDIR)));
        for spelling in spellings {
            if spelling != self.call.cwd && scope.matches(pattern, &spelling)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The watched variables that have changed, and that the step does not name.
    fn changed_variables(&self, expectation: &Expectation) -> Vec<String> {
        let mut changed = self.changed_variables.to_vec();
        if expectation.unset_env.contains(OTHER_VARIABLES) {
            let watch = WatchList::new(&self.variables.meta.watch_env);
            let all = self.variables.environment.vars().into_iter();
            changed = Vec::from_iter(all.map(|(name, _)| name).filter(|name| watch.covers(name)));
        }
        changed.retain(|name| {
            !expectation.env.contains_key(name) && !expectation.unset_env.contains(name)
        });
        changed
    }

    fn unmet_by_stdin(
        &self,
        scope: &mut Scope,
        expectation: &Expectation,
    ) -> Result<Option<Unmet>, MatchError> {
        if !expectation.reads_stdin() {
            return Ok(None);
        }
        let unread = |need| Ok(Some(Unmet::Unread(need, Unmet::Stdin.into())));
        let Some(stdin) = &self.call.stdin else {
            return match (&expectation.stdin_check, &self.call.stdin_digest) {
                (Some(FileCheck::Sha256(wanted)), Some(digest)) if wanted == digest => Ok(None),
                (_, Some(_)) => Ok(Some(Unmet::Stdin)),
                (Some(FileCheck::Sha256(_)), None) => unread(Need::StdinDigest),
                (_, None) => unread(Need::Stdin),
            };
        };
        if let Some(check) = &expectation.stdin_check {
            let judged = self.files().judge_content(scope, check, stdin)?;
            return Ok((!matches!(judged, FileJudgement::Fits)).then_some(Unmet::Stdin));
        }
        let fits = match (&expectation.stdin, &expectation.stdin_data) {
            (Some(Content::Inline(pattern)), _) => scope.matches_lines(pattern, stdin)?,
            (Some(Content::File(path)), _) => self.fixtures.read(path)? == *stdin,
            (None, Some(data)) => data_difference(scope, self.yaml, data, stdin)?.is_none(),
            (None, None) => true,
        };
        Ok((!fits).then_some(Unmet::Stdin))
    }

    /// The declared variables that the last match used, and that no longer stand for what they did.
    pub fn moved_variables(&self, scope: &Scope) -> Vec<String> {
        let has_moved = |name: &&String| self.baseline.has_moved(name, &self.variables.value(name));
        scope
            .used_variables
            .iter()
            .filter(has_moved)
            .cloned()
            .collect()
    }
}
