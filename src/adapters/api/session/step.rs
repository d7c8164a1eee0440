//! The steps of a scenario that is written in Rust.

use std::ffi::OsStr;
use std::ops::{Bound, RangeBounds};

use crate::adapters::yaml::emit;
use crate::domain::pattern::escaped;
use crate::domain::scenario::{self, Bounds, Content, Meta, Scenario, Template};
use crate::domain::text::Bytes;

/// One expected call and its answer, for [`SessionBuilder::step`](crate::SessionBuilder::step).
///
/// All its text is literal, except in [`Step::matching`]. For the rest of the scenario language,
/// use [`SessionBuilder::yaml`](crate::SessionBuilder::yaml).
///
/// ```
/// use cli_replay::{Session, Step};
///
/// let builder = Session::builder()
///     .step(Step::new(["git", "status", "--short"]).stdout(" M README.md\n"))
///     .step(Step::matching(["git", "push", "{{ .rest }}"]).exit(1).calls(1..=3));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Step(scenario::Step);

impl Step {
    /// Expects one call with exactly these words, and answers with no output and exit code 0.
    pub fn new(argv: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let mut step = Self::matching(argv);
        for word in &mut step.0.expectation.argv {
            *word = Bytes(escaped(word));
        }
        step
    }

    /// Like [`Step::new`], where each word is a pattern, as in a scenario's `argv`.
    pub fn matching(patterns: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let mut step = scenario::Step::default();
        for pattern in patterns {
            step.expectation.argv.push(Bytes::from_os(pattern.as_ref()));
        }
        Self(step)
    }

    /// Expects this input.
    pub fn stdin(mut self, input: impl AsRef<[u8]>) -> Self {
        self.0.expectation.stdin = Some(Content::Inline(Bytes(escaped(input.as_ref()))));
        self
    }

    /// Expects a number of calls in this range, such as `2..=2`, `..=1` or `1..`.
    pub fn calls(mut self, range: impl RangeBounds<u64>) -> Self {
        let min = match range.start_bound() {
            Bound::Included(&min) => min,
            Bound::Excluded(&below) => below.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let max = match range.end_bound() {
            Bound::Included(&max) => Some(max),
            Bound::Excluded(&above) => Some(above.saturating_sub(1)),
            Bound::Unbounded => None,
        };
        self.0.expectation.calls = Bounds { min, max };
        self
    }

    /// Answers with this output.
    pub fn stdout(mut self, output: impl AsRef<[u8]>) -> Self {
        self.0.response.stdout = Some(Content::Inline(output.as_ref().into()));
        self
    }

    /// Answers with this on stderr.
    pub fn stderr(mut self, output: impl AsRef<[u8]>) -> Self {
        self.0.response.stderr = Some(Content::Inline(output.as_ref().into()));
        self
    }

    /// Answers with this exit code.
    pub fn exit(mut self, code: u8) -> Self {
        self.0.response.exit = code.into();
        self
    }
}

/// The steps go through YAML, so that they are checked exactly as a file is.
pub fn scenario_text(steps: &[Step], commands: &[String]) -> String {
    emit(&Scenario {
        meta: Meta {
            name: "steps".into(),
            template: Template::None,
            intercept: commands.into(),
            ..Meta::default()
        },
        steps: steps.iter().map(|step| step.0.clone()).collect(),
        ..Scenario::default()
    })
}
