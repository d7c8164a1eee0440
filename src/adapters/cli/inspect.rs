//! `verify` and `validate`: the commands that only look.

use anyhow::{Context, Result};

use super::args::{Format, Validate, ValidateFormat, Verify};
use super::wiring::{Address, reporter, stderr_palette};
use crate::adapters::console::{to_stderr, to_stdout};
use crate::adapters::environment::ProcessEnvironment;
use crate::adapters::fixtures::FixtureFolder;
use crate::adapters::reporters::validation_json;
use crate::adapters::templates::RENDERERS;
use crate::adapters::yaml::YamlFile;
use crate::app;
use crate::domain::replay::Verdict;
use crate::domain::scenario::Problem;
use crate::domain::system::{FAILURE, SUCCESS};
use crate::ports::Sessions;

pub fn verify(options: &Verify) -> Result<i32> {
    let Address {
        key, file, state, ..
    } = Address::existing(options.scenario.as_deref(), &options.existing)?;
    let missing = || {
        format!(
            "there is no session {:?} of it in {}; start one with `cli-replay run`",
            key.id,
            state.0.display()
        )
    };
    let verdict = match state
        .open(&key)
        .and_then(|session| session.with_context(missing))
    {
        Ok(session) => {
            app::verify::verify(&*session, &ProcessEnvironment, options.allow_unexpected)
        }
        Err(error) => Verdict {
            session: key.id.clone(),
            ..Verdict::of_fault(&file.display().to_string(), &format!("{error:#}"))
        },
    };
    let report = reporter(options.format, stderr_palette()).report(&verdict)?;
    if options.format == Format::Text {
        to_stderr(&report);
    } else {
        to_stdout(report)?;
    }
    Ok(if verdict.passed() { SUCCESS } else { FAILURE })
}

pub fn validate(options: &Validate) -> Result<i32> {
    let mut results = Vec::new();
    for path in &options.files {
        let fixtures = FixtureFolder::beside(&std::path::absolute(path)?);
        let (file, findings) = (
            path.display().to_string(),
            app::validate::validate(&YamlFile(path.clone()), &fixtures, RENDERERS).findings,
        );
        let located = |problems: &[Problem]| {
            Vec::from_iter(problems.iter().map(|problem| problem.located(&file)))
        };
        results.push((
            file.clone(),
            located(&findings.errors),
            located(&findings.warnings),
        ));
    }
    let palette = stderr_palette();
    for (file, errors, warnings) in results
        .iter()
        .filter(|_| options.format == ValidateFormat::Text)
    {
        let (mark, word) = if errors.is_empty() {
            (palette.good("✓"), "valid")
        } else {
            (palette.bad("✗"), "invalid")
        };
        to_stderr(&format!("{mark} {file}: {word}\n"));
        errors
            .iter()
            .for_each(|error| to_stderr(&format!("  {error}\n")));
        warnings
            .iter()
            .for_each(|warning| to_stderr(&format!("  warning: {warning}\n")));
    }
    if options.format == ValidateFormat::Json {
        to_stdout(validation_json(&results)?)?;
    }
    Ok(if results.iter().all(|(_, errors, _)| errors.is_empty()) {
        SUCCESS
    } else {
        FAILURE
    })
}
