//! Reads a GitHub workflow or a composite action. Whatever no step needs to start is passed over.

use std::cell::RefCell;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};

use super::fields::Field;
use super::load::read_bounded;
use super::tree::{self, Value};
use crate::domain::scenario::Problems;
use crate::domain::workflow::{Settings, Workflow, WorkflowJob, WorkflowStep};

pub fn read_workflow(path: &Path) -> Result<Workflow> {
    let bytes = read_bounded(path).context("it cannot be read")?;
    let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
    let problems = RefCell::new(Problems::default());
    let file = problems.borrow_mut().sources.add("", text.as_str().into());
    let node = tree::parse(&text, file).map_err(|failure| match failure.span {
        Some(span) => anyhow!("line {}: {}", span.line, failure.message),
        None => anyhow!("it is empty"),
    })?;
    let root = Field {
        name: "workflow",
        node: &node,
        problems: &problems,
    };
    let mut jobs = Vec::new();
    for (id, job) in get(root, "jobs")
        .and_then(Field::entries)
        .unwrap_or_default()
    {
        jobs.push(read_job(Some(id), job, &text));
    }
    jobs.extend(get(root, "runs").map(|runs| read_job(None, runs, &text)));
    let settings = read_outer_settings(root);
    if let Some(problem) = problems.borrow().errors.first() {
        bail!("line {}: {}", problem.line.unwrap_or(1), problem.message);
    }
    if jobs.is_empty() {
        bail!("it has neither jobs nor runs");
    }
    Ok(Workflow {
        text,
        settings,
        jobs,
    })
}

fn get<'a>(parent: Field<'a>, name: &'a str) -> Option<Field<'a>> {
    let (_, field) = parent.entries()?.into_iter().find(|(key, _)| key == name)?;
    (!field.is_null()).then_some(Field { name, ..field })
}

fn text_of(parent: Field, name: &str) -> Option<String> {
    get(parent, name)?.text()
}

fn read_job(id: Option<String>, job: Field, text: &str) -> WorkflowJob {
    let machine = get(job, "runs-on")
        .and_then(Field::json)
        .unwrap_or_default();
    let steps = get(job, "steps").and_then(|it| it.list(|step| Some(read_step(step, text))));
    WorkflowJob {
        id,
        settings: read_outer_settings(job),
        machine: machine.to_string().to_lowercase(),
        steps: steps.unwrap_or_default(),
    }
}

fn read_outer_settings(level: Field) -> Settings {
    read_settings(level, get(level, "defaults").and_then(|it| get(it, "run")))
}

/// `defaults` has the shell and the folder.
fn read_settings(level: Field, defaults: Option<Field>) -> Settings {
    let mut settings = Settings {
        shell: defaults.and_then(|it| text_of(it, "shell")),
        working_directory: defaults.and_then(|it| text_of(it, "working-directory")),
        ..Settings::default()
    };
    // An `env` that is one expression has no names to read, and `run.env` can give its variables.
    let env = get(level, "env").filter(|it| matches!(it.node.value, Value::Map(_)));
    for (name, value) in env.and_then(Field::dictionary).unwrap_or_default() {
        settings
            .env
            .insert(name, String::from_utf8_lossy(&value).into());
    }
    settings
}

fn read_step(step: Field, text: &str) -> WorkflowStep {
    let run = get(step, "run");
    WorkflowStep {
        id: text_of(step, "id"),
        name: text_of(step, "name"),
        settings: read_settings(step, Some(step)),
        run: run.and_then(Field::text),
        lines: run.and_then(|it| lines_of(it, text)).unwrap_or_default(),
    }
}

/// Only a literal block keeps its lines. Any other text is known by its first.
fn lines_of(run: Field, text: &str) -> Option<Vec<usize>> {
    let (span, count) = (run.span(), run.text()?.lines().count());
    let line = span.line as usize;
    let mut words = text[span.range()].split_whitespace();
    let style = words.find(|word| !word.starts_with(['&', '!']))?;
    Some(match style.chars().next()? {
        '|' => (line + 1..).take(count).collect(),
        '>' => vec![line + 1],
        _ => vec![line],
    })
}
