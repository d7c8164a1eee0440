//! Judges a call by the criteria of one step, whatever its place in the order.

use super::arguments::arguments_fit;
use super::baseline::Baseline;
use super::call::{Call, Need};
use super::file_criteria::{FileJudge, FileJudgement};
use crate::domain::pattern::{MatchError, Scope, Variables, YamlReader, data_difference};
use crate::domain::scenario::{Content, Expectation, Fixtures, OTHER_VARIABLES, Watch};

/// The first criterion of a step that a call does not meet.
pub enum Unmet {
    Argv,
    Cwd,
    Env(String),
    /// This watched variable has changed, and the step does not name it.
    Watched(String),
    /// The criterion at this index of `files`.
    File(usize),
    Stdin,
    /// The next criterion cannot be judged yet.
    Unread(Need),
}

/// Whether `meta.watch_env` applies. It would only let a stub miss a call, or a forbidden call through.
#[derive(Clone, Copy, PartialEq)]
pub enum Watching {
    On,
    Off,
}

pub struct Criteria<'a> {
    pub call: &'a Call,
    pub variables: &'a Variables<'a>,
    pub baseline: &'a Baseline,
    /// The watched variables that differ from the baseline, which are the same for every step.
    pub changed_variables: &'a [String],
    pub fixtures: &'a dyn Fixtures,
    pub yaml: &'a dyn YamlReader,
}

impl<'a> Criteria<'a> {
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
        if let Some(pattern) = &expectation.cwd
            && !self.cwd_fits(scope, pattern)?
        {
            return Ok(Some(Unmet::Cwd));
        }
        if let Some(name) = self.unfitting_variable(scope, expectation)? {
            return Ok(Some(Unmet::Env(name.clone())));
        }
        if watching == Watching::On
            && let Some(name) = self.changed_variable(expectation)
        {
            return Ok(Some(Unmet::Watched(name)));
        }
        for (index, criterion) in expectation.files.iter().enumerate() {
            match self.files().judge(scope, expectation, criterion)? {
                FileJudgement::Fits => {}
                FileJudgement::Needs(need) => return Ok(Some(Unmet::Unread(need))),
                _ => return Ok(Some(Unmet::File(index))),
            }
        }
        self.unmet_by_stdin(scope, expectation)
    }

    /// A folder that was entered through a link fits under either of its names.
    pub fn cwd_fits(&self, scope: &mut Scope, pattern: &[u8]) -> Result<bool, MatchError> {
        if scope.matches(pattern, &self.call.cwd)? {
            return Ok(true);
        }
        match self.variables.environment.logical_cwd() {
            Some(logical) if logical != self.call.cwd => scope.matches(pattern, &logical),
            _ => Ok(false),
        }
    }

    pub fn unfitting_variable<'e>(
        &self,
        scope: &mut Scope,
        expectation: &'e Expectation,
    ) -> Result<Option<&'e String>, MatchError> {
        let environment = self.variables.environment;
        for (name, pattern) in &expectation.env {
            match environment.var(name) {
                Some(value) if scope.matches(pattern, &value)? => {}
                _ => return Ok(Some(name)),
            }
        }
        Ok(expectation
            .unset_env
            .iter()
            .find(|name| environment.var(name).is_some()))
    }

    pub fn changed_variable(&self, expectation: &Expectation) -> Option<String> {
        let is_named = |name: &String| {
            expectation.env.contains_key(name) || expectation.unset_env.contains(name)
        };
        if expectation.unset_env.contains(OTHER_VARIABLES) {
            let watch = Watch::new(&self.variables.meta.watch_env);
            let mut names = self
                .variables
                .environment
                .vars()
                .into_iter()
                .map(|(name, _)| name);
            return names.find(|name| watch.covers(name) && !is_named(name));
        }
        self.changed_variables
            .iter()
            .find(|name| !is_named(name))
            .cloned()
    }

    pub fn unmet_by_stdin(
        &self,
        scope: &mut Scope,
        expectation: &Expectation,
    ) -> Result<Option<Unmet>, MatchError> {
        if expectation.stdin.is_none() && expectation.stdin_data.is_none() {
            return Ok(None);
        }
        let Some(stdin) = &self.call.stdin else {
            return Ok(Some(Unmet::Unread(Need::Stdin)));
        };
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
