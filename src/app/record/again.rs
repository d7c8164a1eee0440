//! What a recording takes over from the scenario that it replaces.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::options::{RecordOptions, ScriptOrTool};
use crate::app::services::Services;
use crate::domain::scenario::{ParsedScenario, REMOTE, Scenario, add_new};
use crate::domain::system::{REPOSITORY, SUCCESS};
use crate::domain::text::plural;

/// Why recording now could store a secret that the earlier recording left out.
#[derive(Debug, thiserror::Error)]
pub enum EarlierRules {
    #[error(
        "{file} was recorded with {}, which it does not keep since one may be a secret; pass them again, or remove meta.recorded.redact_patterns",
        plural(*count, "--redact pattern")
    )]
    PatternsMissing { file: String, count: usize },
    #[error(
        "{file} has redaction rules that cannot be read ({problem}); fix the file or remove it"
    )]
    Unreadable { file: String, problem: String },
}

/// `started` is the name of the command that is run.
pub fn take_up_settings(
    services: &Services,
    asked: &RecordOptions,
    started: &str,
) -> Result<RecordOptions, EarlierRules> {
    if services.source.is_blank() {
        return Ok(asked.clone());
    }
    let parsed = services.source.read();
    let options = settings_over(&parsed, &services.file, asked, started)?;
    if asked.commands().is_empty() && !options.commands().is_empty() {
        let note = format!(
            "recording the calls to {}, as {} has them",
            options.commands().join(", "),
            services.file
        );
        services.console.note(&note);
    }
    if !parsed.scenario.branches.is_empty() {
        services.console.note("warning: recording again drops the branches, which cli-replay update --record all would keep");
    }
    Ok(options)
}

/// The settings for new text in a scenario that has been read.
pub fn settings_over(
    parsed: &ParsedScenario,
    file: &str,
    asked: &RecordOptions,
    started: &str,
) -> Result<RecordOptions, EarlierRules> {
    require_readable_rules(parsed, file)?;
    let meta = parsed.scenario.meta.clone();
    let mut earlier = meta.recorded.unwrap_or_default();
    if asked.redact.len() < earlier.redact_patterns {
        return Err(EarlierRules::PatternsMissing {
            file: file.into(),
            count: earlier.redact_patterns,
        });
    }
    earlier
        .commands
        .get_or_insert_with(|| commands_in(&parsed.scenario, started));
    if asked.mode == ScriptOrTool::Tool {
        (earlier.commands, earlier.env) = Default::default();
    }
    let mut redact_env = meta.redact_env;
    add_new(&mut redact_env, &asked.redact_env);
    let has_name = !meta.name.is_empty();
    let mut earlier_dirs = meta.dirs;
    earlier_dirs.remove(REPOSITORY);
    Ok(RecordOptions {
        name: asked.name.clone().or(has_name.then_some(meta.name)),
        description: asked.description.clone().or(meta.description),
        order: asked.order.or(Some(meta.order)),
        settings: asked.settings.over(earlier),
        redact_env,
        seal_except: meta.seal_except,
        never: meta.never,
        earlier_dirs,
        earlier_run: parsed.scenario.run.clone().unwrap_or_default(),
        earlier_exit: Some(exit_of(&parsed.scenario)),
        ..asked.clone()
    })
}

/// A direct recording has it in its one step.
fn exit_of(scenario: &Scenario) -> i32 {
    match (&scenario.run, &scenario.steps[..]) {
        (None, [step]) if scenario.meta.intercept.is_empty() => step.response.exit.here(),
        _ => scenario
            .expect
            .as_ref()
            .map_or(SUCCESS, |it| it.exit.here()),
    }
}

/// Any other broken file may be recorded over.
fn require_readable_rules(parsed: &ParsedScenario, file: &str) -> Result<(), EarlierRules> {
    let Some(problem) = parsed.problems.errors.first() else {
        return Ok(());
    };
    let meta = &parsed.scenario.meta;
    let settings = meta.recorded.clone().unwrap_or_default();
    let rules = [
        ("redact_env", meta.redact_env.len()),
        ("redact_json", settings.redact_json.len()),
        ("redact_patterns", settings.redact_patterns),
    ];
    let is_written = |key| {
        parsed
            .problems
            .sources
            .files()
            .iter()
            .any(|file| file.text.contains(key))
    };
    let is_lost = |&(key, count): &(&'static str, usize)| count == 0 && is_written(key);
    if rules.iter().any(is_lost) {
        return Err(EarlierRules::Unreadable {
            file: file.into(),
            problem: problem.message.clone(),
        });
    }
    Ok(())
}

/// The `-c` flags that would give a scenario which does not keep its own.
fn commands_in(scenario: &Scenario, started: &str) -> Vec<String> {
    let steps = scenario.steps.iter().chain(&scenario.stubs);
    let mut names: BTreeSet<String> = steps
        .map(|step| step.expectation.command().to_str_lossy().into())
        .collect();
    let meta = &scenario.meta;
    let has_everything = meta.intercept.iter().any(|entry| entry == "*");
    let is_recorded =
        |entry: &&String| *entry != REMOTE && (has_everything || !entry.starts_with('!'));
    names.extend(
        meta.intercept
            .iter()
            .filter(is_recorded)
            .chain(&meta.absent)
            .cloned(),
    );
    names.remove("");
    if names.iter().eq([started]) {
        return Vec::new();
    }
    Vec::from_iter(names)
}
