//! `verify` and `validate`: the commands that only look.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};

use super::address::Address;
use super::options::SessionFlags;
use super::results_flag::ResultsFlag;
use super::wiring::{DEFAULT_FORMAT, Program};
use crate::adapters::console::{stderr_palette, stderr_style, to_stderr, to_stdout};
use crate::adapters::discovery::files_to_validate;
use crate::adapters::environment::ProcessEnvironment;
use crate::adapters::files::disk::Disk;
use crate::adapters::files::fixtures::FixtureFolder;
use crate::adapters::reporters::{CheckedFile, validation_json, validation_text};
use crate::adapters::templates::RENDERERS;
use crate::adapters::yaml::YamlFile;
use crate::app;
use crate::domain::replay::Verdict;
use crate::domain::system::{FAILURE, SUCCESS};
use crate::ports::{OpenSession, Sessions, Style};

pub fn verify(program: &Program, args: &VerifyArgs) -> Result<i32> {
    let address = args.existing.address(args.scenario.as_deref())?;
    let awaited = args.results.begin("verify", Some(&address.file))?;
    let mut verdict = match open_session(program, &address) {
        Ok(session) => {
            app::session::verify::verify(&*session, &ProcessEnvironment, args.allow_unexpected)
        }
        Err(error) => Verdict {
            session: address.key.id,
            ..Verdict::of_error(&address.file.display().to_string(), error)
        },
    };
    awaited.finish(&mut verdict);
    let reporter = program.reporter(&args.format)?;
    if reporter.name() == DEFAULT_FORMAT {
        to_stderr(&reporter.report(&verdict, stderr_style())?);
    } else {
        to_stdout(reporter.report(&verdict, Style::default())?)?;
    }
    Ok(if verdict.passed() { SUCCESS } else { FAILURE })
}

fn open_session(program: &Program, address: &Address) -> Result<Box<dyn OpenSession>> {
    let session = program
        .state_folder(&address.state_folder)
        .open(&address.key)?;
    session.with_context(|| {
        format!(
            "there is no session {:?} of it in {}; start one with `cli-replay run`",
            address.key.id,
            address.state_folder.display()
        )
    })
}

pub fn validate(args: &ValidateArgs) -> Result<i32> {
    let mut files = Vec::new();
    for path in &files_to_validate(&args.files)? {
        let fixtures = FixtureFolder::beside(&std::path::absolute(path)?);
        let source = YamlFile(path.clone());
        let problems = if args.secrets {
            app::audit::check_with_secrets(&source, &fixtures, &Disk, RENDERERS)
        } else {
            app::session::validate::check(&source, &fixtures, RENDERERS)
        };
        files.push(CheckedFile {
            name: path.display().to_string(),
            problems,
        });
    }
    match args.format {
        ValidateFormat::Text => to_stderr(&validation_text(&files, stderr_palette())),
        ValidateFormat::Json => to_stdout(validation_json(&files)?)?,
    }
    let all_valid = files.iter().all(CheckedFile::is_valid);
    Ok(if all_valid { SUCCESS } else { FAILURE })
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ValidateFormat {
    Text,
    Json,
}

#[derive(Args)]
pub struct VerifyArgs {
    /// The scenario file [env: CLI_REPLAY_SCENARIO]
    pub scenario: Option<PathBuf>,
    /// Text goes to stderr, the others to stdout
    #[arg(long, default_value = "text", ignore_case = true)]
    pub format: String,
    /// Do not fail for calls that no step takes
    #[arg(long)]
    pub allow_unexpected: bool,
    #[command(flatten)]
    pub results: ResultsFlag,
    #[command(flatten)]
    pub existing: SessionFlags,
}

#[derive(Args)]
pub struct ValidateArgs {
    /// Scenario files, and folders to search for them
    #[arg(required = true, value_name = "PATH")]
    pub files: Vec<PathBuf>,
    /// Text goes to stderr, JSON to stdout
    #[arg(long, default_value = "text", ignore_case = true)]
    pub format: ValidateFormat,
    /// Also fail if a scenario, its includes or its fixtures hold a secret
    #[arg(long)]
    pub secrets: bool,
}
