//! Checks `run`, `expect` and `branches`.

use std::collections::HashSet;

use super::notes::Notes;
use super::responses::ResponseChecker;
use crate::domain::pattern::{Part, parse};
use crate::domain::scenario::{Expect, Findings, Run, Scenario};

pub fn check_run(run: &Run, notes: &mut Notes) {
    let words = run.command.iter().map(|word| ("command", word));
    for (field, text) in words.chain([("stdin", &run.stdin)]) {
        notes.at = run.origin.field(field);
        let has_value = |part: &Part| {
            matches!(
                part,
                Part::Text(_) | Part::Braces(_) | Part::Variable(_) | Part::Secret(_)
            )
        };
        if !parse(text, notes.meta).iter().all(has_value) {
            notes.error(format!(
                "run.{field} can hold variables and secrets, but no capture or wildcard"
            ));
        }
        if field == "command" && text.contains(&0) {
            notes.error("run.command: no argument can hold a NUL byte");
        }
    }
}

pub fn check_expect(expect: &Expect, checker: &mut ResponseChecker) {
    let notes = &mut checker.notes;
    for (field, pattern) in [("stdout", &expect.stdout), ("stderr", &expect.stderr)] {
        if let Some(pattern) = pattern {
            notes.at = expect.origin.field(field);
            checker.criteria.pattern(notes, field, pattern);
        }
    }
    for file in &expect.files {
        notes.at = expect.origin.field("files");
        checker.criteria.file(notes, file);
    }
    notes.end_block(false);
}

pub fn check_branches(scenario: &Scenario, findings: &mut Findings) {
    let mut names = HashSet::new();
    for branch in &scenario.branches {
        let (name, origin) = (&branch.name, &branch.origin);
        if name.trim().is_empty() || name.contains(char::is_control) {
            findings.error(origin.field("name"), "name: must be one line of text");
        } else if !names.insert(name) {
            findings.error(
                origin.field("name"),
                format!("name: an earlier branch is called {name:?} too"),
            );
        }
        match scenario.fork_of(branch) {
            None => findings.error(
                origin.field("at"),
                format!("at: no step has the id {:?}", branch.at),
            ),
            Some(index) if scenario.steps[index].expectation.is_forbidden() => {
                findings.error(
                    origin.field("at"),
                    "at: that step has max: 0, so it never answers",
                );
            }
            Some(_) => {}
        }
    }
    if scenario.run.is_none() {
        let of_expect = scenario.expect.iter().map(|expect| &expect.origin);
        if let Some(origin) = of_expect
            .chain(scenario.branches.iter().map(|branch| &branch.origin))
            .next()
        {
            findings.warn(origin.span, "without run, the scenario is no test, and nothing checks its expect or its branches");
        }
    }
}
