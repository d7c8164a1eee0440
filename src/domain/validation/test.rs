//! Checks `run`, `expect` and `branches`.

use std::collections::HashSet;

use super::notes::Notes;
use super::responses::ResponseChecker;
use crate::domain::pattern::{Part, parse};
use crate::domain::scenario::{
    AT_HOME, EnvSetting, Expect, FileEffect, FileSource, Problems, Run, Scenario, Template,
};

pub fn check_run(run: &Run, checker: &mut ResponseChecker) {
    let notes = &mut checker.notes;
    notes.at = run.origin.field("command");
    for word in &run.command {
        check_given_text("command", word, notes);
        if word.contains(&0) {
            notes.error("run.command: no argument can hold a NUL byte");
        }
    }
    notes.at = run.origin.field("with");
    for value in run.with.values() {
        check_given_text("with", value, notes);
    }
    notes.at = run.origin.field("stdin");
    check_given_text("stdin", &run.stdin, notes);
    notes.at = run.origin.field("env");
    for (name, value) in &run.env {
        check_given_text("env", value, notes);
        notes.check("run.env", EnvSetting::Value(value.clone()).check(name));
        let setting = notes.meta.env.get(name);
        if setting.is_some_and(|setting| !matches!(setting, EnvSetting::Default(_))) {
            notes.error(format!("run.env: meta.env sets {name} too"));
        }
    }
    notes.at = run.origin.field("allow");
    for path in &run.allow.write {
        check_given_text("allow.write", path, notes);
        if path.is_empty() {
            notes.error("run.allow.write: a path must not be empty");
        }
    }
    checker.notes.at = run.origin.field("files");
    for file in &run.files {
        check_start_file(file, run, checker);
    }
}

fn check_start_file(file: &FileEffect, run: &Run, checker: &mut ResponseChecker) {
    let notes = &mut checker.notes;
    check_given_text("files", &file.path, notes);
    if run.allow.home && file.path.starts_with(AT_HOME.as_bytes()) {
        notes.error("run.files: with allow.home the home is the real one, and only to be read");
    }
    match &file.source {
        FileSource::Content(_) if notes.meta.template == Template::None => {}
        FileSource::Content(text) | FileSource::Link(text) => {
            check_given_text("files", text, notes)
        }
        other => checker.file_fixture(other, Template::Go),
    }
}

fn check_given_text(field: &str, text: &[u8], notes: &mut Notes) {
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
}

pub fn check_expect(expect: &Expect, run: Option<&Run>, checker: &mut ResponseChecker) {
    let notes = &mut checker.notes;
    for (field, pattern) in [("stdout", &expect.stdout), ("stderr", &expect.stderr)] {
        if let Some(pattern) = pattern {
            notes.at = expect.origin.field(field);
            checker.criteria.pattern(notes, field, pattern);
        }
    }
    if let Some(value) = &expect.stdout_json {
        notes.at = expect.origin.field("stdout_json");
        checker.criteria.data(notes, "stdout_json", value);
    }
    for ((file, _), pattern) in &expect.written {
        notes.at = expect.origin.field(file.field());
        if run.is_none_or(|run| run.workflow.is_none()) {
            notes.error(format!(
                "{}: applies only to a workflow's step",
                file.field()
            ));
        }
        checker.criteria.pattern(notes, file.field(), pattern);
    }
    for (field, patterns) in expect.unwanted() {
        notes.at = expect.origin.field(field);
        for pattern in patterns {
            checker.criteria.pattern(notes, field, pattern);
        }
    }
    for file in &expect.files {
        notes.at = expect.origin.field("files");
        if file.path.is_empty() || file.path.contains(&0) {
            notes.error("files: a path cannot be empty or hold a NUL byte");
        }
        checker.criteria.pattern(notes, "files", &file.path);
        checker.criteria.file_check(notes, &file.check);
    }
    notes.end_block(false);
}

pub fn check_branches(scenario: &Scenario, problems: &mut Problems) {
    let mut names = HashSet::new();
    for branch in &scenario.branches {
        let (name, origin) = (&branch.name, &branch.origin);
        if name.trim().is_empty() || name.contains(char::is_control) {
            problems.error(origin.field("name"), "name: must be one line of text");
        } else if !names.insert(name) {
            problems.error(
                origin.field("name"),
                format!("name: an earlier branch is called {name:?} too"),
            );
        }
        match scenario.fork_of(branch) {
            None => problems.error(
                origin.field("at"),
                format!("at: no step has the id {:?}", branch.at),
            ),
            Some(index) if scenario.steps[index].expectation.is_forbidden() => {
                problems.error(
                    origin.field("at"),
                    "at: that step has max: 0, so it never answers",
                );
            }
            Some(index) => {
                let calls = scenario.steps[index].expectation.calls;
                if branch
                    .call
                    .is_some_and(|call| call == 0 || !calls.has_room(call - 1))
                {
                    problems.error(origin.field("call"), "call: the step takes no such call");
                }
            }
        }
        if let Some(id) = &branch.resume
            && scenario.step_with_id(id).is_none()
        {
            problems.error(
                origin.field("resume"),
                format!("resume: no step has the id {id:?}"),
            );
        }
    }
    if scenario.run.is_none() {
        let of_expect = scenario.expect.iter().map(|expect| &expect.origin);
        if let Some(origin) = of_expect
            .chain(scenario.branches.iter().map(|branch| &branch.origin))
            .next()
        {
            problems.warn(origin.span, "without run, the scenario is no test, and nothing checks its expect or its branches");
        }
    }
}
