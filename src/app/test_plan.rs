//! Decides which tests of the files that were found are run, and in which order.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use crate::domain::scenario::DEFAULT_TIMEOUT;
use crate::domain::text::plural;
use crate::ports::ScenarioFiles;

/// One of `count` parts of a suite, numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shard {
    pub number: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (number, count) = text.split_once('/').unwrap_or_default();
        match (number.parse(), count.parse()) {
            (Ok(number), Ok(count)) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err("write I/N, with I from 1 to N"),
        }
    }
}

pub struct PlannedTest {
    pub file: PathBuf,
    pub branch: Option<String>,
    pub timeout: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum NoTests {
    #[error("no test was found; a test is a scenario with meta and run at its top level")]
    Found,
    #[error("--filter matches none of {}", plural(*.0, "test"))]
    Matched(usize),
}

/// A shard may be empty, since a CI matrix can have more jobs than the suite has tests.
pub fn plan(
    scenarios: &dyn ScenarioFiles,
    files: &[PathBuf],
    filters: &[String],
    shard: Option<Shard>,
) -> Result<Vec<PlannedTest>, NoTests> {
    let mut found = 0;
    let mut tests = Vec::new();
    for file in files {
        let (scenario, of_file) = tests_of(scenarios, file);
        found += of_file.len();
        tests.extend(
            of_file
                .into_iter()
                .filter(|test| test.matches(&scenario, filters)),
        );
    }
    if found == 0 {
        return Err(NoTests::Found);
    }
    if tests.is_empty() {
        return Err(NoTests::Matched(found));
    }
    let Some(Shard { number, count }) = shard else {
        return Ok(tests);
    };
    Ok(tests.into_iter().skip(number - 1).step_by(count).collect())
}

/// Gives the scenario's name too. A file that does not load is one test, which will fail.
fn tests_of(scenarios: &dyn ScenarioFiles, file: &Path) -> (String, Vec<PlannedTest>) {
    let parsed = scenarios.source(file).read();
    let scenario = parsed.scenario;
    let timeout = scenario.run.and_then(|run| run.timeout);
    let mut branches = vec![None];
    if parsed.problems.errors.is_empty() {
        branches.extend(
            scenario
                .branches
                .into_iter()
                .map(|branch| Some(branch.name)),
        );
    }
    let test = |branch| PlannedTest {
        file: file.into(),
        branch,
        timeout: timeout.unwrap_or(DEFAULT_TIMEOUT).0,
    };
    (scenario.meta.name, branches.into_iter().map(test).collect())
}

impl PlannedTest {
    fn matches(&self, scenario: &str, filters: &[String]) -> bool {
        let name = match &self.branch {
            Some(branch) => format!("{} :: {branch}", self.file.display()),
            None => self.file.display().to_string(),
        };
        let is_in_a_name = |text: &String| name.contains(text) || scenario.contains(text);
        filters.is_empty() || filters.iter().any(is_in_a_name)
    }
}
