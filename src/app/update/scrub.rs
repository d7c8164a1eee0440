//! Removes what the `--redact` flags of an update name from the stored files.

use std::mem;

use super::options::{UpdateError, UpdateOptions};
use crate::app::audit::scrub;
use crate::app::record::again::settings_over;
use crate::app::services::Services;
use crate::domain::scenario::{Meta, ParsedScenario};
use crate::domain::system::AdapterError;
use crate::ports::ScenarioEditor;

/// Gives a line for each file that changes. A diff would show the secrets.
pub fn scrub_stored(
    services: &Services,
    editor: &dyn ScenarioEditor,
    options: &UpdateOptions,
    parsed: &ParsedScenario,
) -> Result<String, UpdateError> {
    let mut asked = options.redaction.clone();
    asked.settings.no_default_redaction = !options.redacts_defaults;
    asked.settings.keep = settings_over(parsed, &services.file, &asked, "")?
        .settings
        .keep;
    let redactor = asked.rules(Meta::default(), services.environment)?.redactor;
    if redactor.looks_for_nothing() {
        return Ok(String::new());
    }
    let mut changes = scrub(services, parsed, redactor)?;
    let fixtures = changes.fixtures.keys().map(|it| it.display().to_string());
    let files = changes.sources.keys().cloned().chain(fixtures);
    let lines = String::from_iter(files.map(|file| format!("secrets removed from {file}\n")));
    if !options.writes || lines.is_empty() {
        return Ok(lines.replace("secrets removed from", "secrets to remove from"));
    }
    editor.replace(&changes)?;
    let Some(problem) = services.source.read().problems.errors.into_iter().next() else {
        return Ok(lines);
    };
    changes.fixtures.clear();
    for (old, new) in changes.sources.values_mut() {
        mem::swap(old, new);
    }
    editor.replace(&changes)?;
    let reason = format!(
        "a match is part of the scenario's own syntax: {}",
        problem.message
    );
    Err(AdapterError::new(reason).into())
}
