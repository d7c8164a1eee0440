//! Validates a whole scenario.

use std::collections::HashMap;

use super::notes::Notes;
use super::responses::ResponseChecker;
use super::test::{check_branches, check_expect, check_run};
use super::valid::{ValidScenario, ValidStep};
use crate::domain::pattern::{Part, TemplateSyntax, parse};
use crate::domain::scenario::{
    ANY_SECRET, Allowlist, Content, DATE, Fixtures, Meta, Order, Origin, ParsedScenario, Problems,
    Run, Scenario, Selection, Span, Step, commands,
};
use crate::domain::text::GoDuration;

/// What the person who starts a scenario allows it, whatever it says itself.
#[derive(Clone, Default)]
pub struct Permissions {
    pub allowed_commands: Option<Vec<String>>,
    pub max_delay: Option<GoDuration>,
}

pub struct Validation {
    /// There is a scenario exactly when there are no errors.
    pub scenario: Option<ValidScenario>,
    pub problems: Problems,
}

pub fn validate(
    parsed: ParsedScenario,
    permissions: &Permissions,
    fixtures: &dyn Fixtures,
    templates: &dyn TemplateSyntax,
) -> Validation {
    let ParsedScenario {
        scenario,
        mut problems,
    } = parsed;
    check_branches(&scenario, &mut problems);
    let named = commands::named_in(&scenario);
    let Scenario {
        mut meta,
        mut steps,
        stubs,
        run,
        expect,
        branches: _,
        origin,
    } = scenario;
    check_ids(steps.iter().chain(&stubs), &mut problems);
    if let Some(run) = &run {
        list_secrets_of_step(run, &mut meta);
    }
    for step in &mut steps {
        if step.expectation.cwd.is_none() {
            step.origin
                .fields
                .extend(origin.items("cwd").map(|span| ("cwd", span)));
        }
        step.expectation.take_shared_criteria(&meta);
    }
    let computed = steps
        .iter()
        .chain(&stubs)
        .find(|step| step.response.run.is_some());
    let needs = Needs {
        commands: &named,
        shell: computed.map(|step| &step.origin).cloned(),
    };
    needs.check(&Allowlist::new(&meta, None), &mut problems);
    if meta.allowed_commands.is_some()
        && let Some(warning) = Selection(&meta.intercept).narrowing_warning()
    {
        problems.warn(origin.field("intercept"), warning);
    }
    for (command, span) in named
        .iter()
        .filter(|(command, _)| meta.absent.contains(command))
    {
        problems.error(
            *span,
            format!("the command {command:?} is in meta.absent, so it can never be called"),
        );
    }

    if meta.clock.is_some()
        && let Some((_, span)) = named.iter().find(|(command, _)| command == DATE)
    {
        problems.error(*span, "meta.clock answers date, so nothing else can");
    }

    let mut checker = ResponseChecker::new(Notes::new(&meta, &mut problems), fixtures, templates);
    // A stub may answer at any time, so any step may read what it captures, and it what they do.
    let stubs = stubs
        .into_iter()
        .map(|stub| check_step(&mut checker, stub))
        .collect();
    let read_by_stubs = checker.notes.take_awaited();
    let steps = check_steps(&mut checker, steps);
    checker.notes.await_again(read_by_stubs);
    checker.notes.end_block(true);
    let mut rule_spans = origin.items("passthrough").chain(origin.items("never"));
    for rule in meta.passthrough.iter().chain(&meta.never) {
        checker.notes.at = rule_spans.next();
        checker.criteria.argv(&mut checker.notes, rule);
        checker.notes.end_block(false);
    }
    if let Some(run) = &run {
        check_run(run, &mut checker);
    }
    if let Some(expect) = &expect {
        check_expect(expect, run.as_ref(), &mut checker);
    }
    let most_captures = checker.notes.most_captures();
    let captures_of_one_regex = checker.notes.captures_of_one_regex();
    let longest_delay = checker.longest_delay;

    // A scenario that is wrong in itself is not also blamed for what the flags forbid.
    if problems.errors.is_empty() {
        let allowlist = Allowlist::new(&meta, permissions.allowed_commands.as_deref());
        needs.check(&allowlist, &mut problems);
        if let Some(most) = permissions.max_delay
            && let Some((delay, span)) = longest_delay
            && delay > most.0
        {
            problems.error(
                span,
                format!(
                    "the delay {} is above --max-delay {most}",
                    GoDuration(delay)
                ),
            );
        }
    }
    problems.tidy();
    let commands = named.into_iter().map(|(command, _)| command).collect();
    let scenario = problems.errors.is_empty().then_some(ValidScenario {
        meta,
        steps,
        stubs,
        commands,
        most_captures,
        captures_of_one_regex,
    });
    Validation { scenario, problems }
}

/// Finds what is wrong with a scenario, and with each of its branches as a scenario of its own.
pub fn validate_with_branches(
    parsed: ParsedScenario,
    fixtures: &dyn Fixtures,
    templates: &dyn TemplateSyntax,
) -> Problems {
    let ParsedScenario {
        scenario,
        mut problems,
    } = parsed;
    let branches = scenario
        .branches
        .iter()
        .map(|branch| scenario.for_test(Some(branch)));
    for scenario in branches.chain([scenario.clone()]) {
        let parsed = ParsedScenario { scenario, problems };
        problems = validate(parsed, &Permissions::default(), fixtures, templates).problems;
    }
    problems
}

/// A workflow's step must not pass one of its secrets for another.
fn list_secrets_of_step(run: &Run, meta: &mut Meta) {
    for value in run.with.values() {
        for part in parse(value, meta) {
            if let Part::Secret(id) = part {
                meta.secrets.entry(id.into()).or_insert(ANY_SECRET.into());
            }
        }
    }
}

/// A step that is included twice has its id twice, and that is no mistake.
fn check_ids<'a>(steps: impl Iterator<Item = &'a Step>, problems: &mut Problems) {
    let mut places = HashMap::new();
    for step in steps {
        let Some(id) = &step.expectation.id else {
            continue;
        };
        let place = step.origin.field("id");
        if id.trim().is_empty() || id.contains(char::is_control) {
            problems.error(place, "id: must be one line of text");
        } else if *places.entry(id).or_insert(step.origin.span) != step.origin.span {
            problems.error(place, format!("id: an earlier step is called {id:?} too"));
        }
    }
}

/// What an allowlist must allow.
struct Needs<'a> {
    commands: &'a [(String, Option<Span>)],
    /// The first step whose answer is computed, if there is one.
    shell: Option<Origin>,
}

impl Needs<'_> {
    fn check(&self, allowlist: &Allowlist, problems: &mut Problems) {
        for (command, span) in self.commands {
            if let Err(error) = allowlist.check(command) {
                problems.error(*span, error);
            }
        }
        if let Some(origin) = &self.shell
            && let Err(error) = allowlist.check_shell()
        {
            problems.error(origin.field("run"), error);
        }
    }
}

fn check_steps(checker: &mut ResponseChecker, steps: Vec<Step>) -> Vec<ValidStep> {
    let is_strict = checker.notes.meta.order == Order::Strict;
    let blocks =
        steps.chunk_by(|a, b| !is_strict || a.expectation.shares_group_with(&b.expectation));
    let block_lengths: Vec<usize> = blocks.map(<[Step]>::len).collect();
    let mut valid = Vec::with_capacity(steps.len());
    let mut steps = steps.into_iter();
    for length in block_lengths {
        for step in steps.by_ref().take(length) {
            valid.push(check_step(checker, step));
        }
        checker.notes.end_block(length > 1);
    }
    valid
}

fn check_step(checker: &mut ResponseChecker, step: Step) -> ValidStep {
    let Step {
        expectation,
        response,
        origin,
        may_fail: _,
    } = step;
    checker
        .criteria
        .expectation(&mut checker.notes, &expectation, &origin);
    let reply = checker.reply(response, &origin);
    if let Some(stdin) = &expectation.stdin
        && reply.awaits_stdin()
    {
        checker.notes.at = match stdin {
            Content::Inline(_) => origin.field("stdin"),
            Content::File(_) => origin.field("stdin_file"),
        };
        checker
            .notes
            .error("match.stdin takes all the input, so the script's expect would get none");
    }
    if let Some(data) = &expectation.stdin_data
        && reply.awaits_stdin()
    {
        let field = format!("stdin_{}", data.format.word());
        checker.notes.at = origin.field(&field);
        checker.notes.error(format!(
            "match.{field} takes all the input, so the script's expect would get none"
        ));
    }
    if expectation.stdin_check.is_some() && reply.awaits_stdin() {
        checker.notes.at = origin.span;
        let message = "match takes all the input, so the script's expect would get none";
        checker.notes.error(message);
    }
    ValidStep {
        location: checker.notes.problems.sources.location(origin.span),
        expectation,
        reply,
    }
}
