//! `verify` and `validate`: the commands that only look.

use anyhow::{Context, Result};

use super::args::{Format, Validate, ValidateFormat, Verify};
use super::wiring::{Address, reporter, stderr_palette};
use crate::adapters::console::{to_stderr, to_stdout};
use crate::adapters::environment::ProcessEnvironment;
use crate::adapters::fixtures::FixtureFolder;
use crate::adapters::reporters::{CheckedFile, validation_json, validation_text};
use crate::adapters::templates::RENDERERS;
use crate::adapters::yaml::YamlFile;
use crate::app;
use crate::domain::replay::Verdict;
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
    let mut files = Vec::new();
    for path in &options.files {
        let fixtures = FixtureFolder::beside(&std::path::absolute(path)?);
        let findings = app::validate::check(&YamlFile(path.clone()), &fixtures, RENDERERS);
        files.push(CheckedFile {
            name: path.display().to_string(),
            findings,
        });
    }
    match options.format {
        ValidateFormat::Text => to_stderr(&validation_text(&files, stderr_palette())),
        ValidateFormat::Json => to_stdout(validation_json(&files)?)?,
    }
    let all_valid = files.iter().all(CheckedFile::is_valid);
    Ok(if all_valid { SUCCESS } else { FAILURE })
}
