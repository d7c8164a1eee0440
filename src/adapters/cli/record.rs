//! `record`, and the recording half of `exec --record`.

use std::collections::BTreeSet;
use std::ffi::OsString;

use anyhow::{Context, Result, ensure};

use super::args::{Install, Record, Recording};
use super::wiring::{self, Address, new_session_id, own_program};
use crate::adapters::console::Terminal;
use crate::adapters::recorders::ScenarioDraft;
use crate::adapters::reporters::recording_summary;
use crate::adapters::search_path::{SearchPath, bare_name};
use crate::app::record::{self, Recorded};
use crate::domain::recording::{ComposeRules, Watch};
use crate::domain::redaction::{Redactor, secret_variables};
use crate::domain::scenario::commands::{self, Allowlist};
use crate::domain::scenario::{EVERY_PROGRAM, Meta};
use crate::domain::system::SUCCESS;
use crate::domain::text::go_regex;
use crate::ports::Console;

pub fn record(options: &Record) -> Result<i32> {
    let address = Address::new(&options.output, new_session_id(), &options.install.state)?;
    Ok(perform(
        &address,
        &options.argv,
        &options.recording,
        &options.install,
        None,
    )?
    .exit_code())
}

pub fn command_names(options: &Recording) -> Result<Vec<String>> {
    let mut names = BTreeSet::new();
    for name in &options.commands {
        commands::check_entry(name).context("--command")?;
        names.insert(bare_name(name.as_ref()));
    }
    Ok(Vec::from_iter(names))
}

fn rules(address: &Address, options: &Recording) -> Result<ComposeRules> {
    let name = options.name.clone().unwrap_or_else(|| {
        address
            .file
            .file_stem()
            .unwrap_or_default()
            .display()
            .to_string()
    });
    ensure!(!name.trim().is_empty(), "--name must not be empty");
    ensure!(
        !options.redact_json.contains(&String::new()),
        "--redact-json must not be empty"
    );
    let mut redactor = Redactor::default();
    redactor.detectors = !options.no_default_redaction;
    redactor.json_fields.clone_from(&options.redact_json);
    redactor.regexes = options
        .redact
        .iter()
        .map(|source| {
            go_regex::compile(source).and_then(|_| go_regex::compile(&format!("(?m){source}")))
        })
        .collect::<Result<_, _>>()
        .context("--redact")?;
    redactor.add_variables(&secret_variables(
        &options.redact_env,
        &crate::adapters::environment::ProcessEnvironment,
    ));
    let vary = options
        .vary
        .iter()
        .map(|source| Ok((source.clone(), go_regex::compile(source)?)))
        .collect::<Result<_>>()
        .context("--vary")?;
    let meta = Meta {
        name,
        description: options.description.clone(),
        order: options.order,
        intercept: command_names(options)?,
        redact_env: options.redact_env.clone(),
        ..Meta::default()
    };
    Ok(ComposeRules {
        meta,
        redactor,
        vary: Some(vary).filter(|_| !options.exact),
        timing: options.timing,
    })
}

/// The commands to put intercepts in front of, or `None` to record the command itself.
fn intercepted(
    names: &[String],
    started: &str,
    allowlist: &Allowlist,
) -> Result<Option<Vec<String>>> {
    if names.is_empty() {
        commands::check_name(started.as_bytes())?;
        allowlist.check(started)?;
        return Ok(None);
    }
    let (path, mut commands) = (SearchPath::current(), BTreeSet::new());
    for name in names {
        if name == EVERY_PROGRAM {
            commands.extend(
                commands::every_program(path.programs(), Some(started))
                    .filter(|name| allowlist.allows(name)),
            );
            continue;
        }
        allowlist.check(name)?;
        if path.real_tool(name.as_ref()).is_none() {
            Terminal.note(&format!("warning: {name} is not on PATH"));
        }
        commands.insert(name.clone());
    }
    Ok(Some(Vec::from_iter(commands)))
}

/// Records, and tells the person how it went. Fails only when the command did not run.
pub fn perform(
    address: &Address,
    argv: &[OsString],
    options: &Recording,
    install: &Install,
    allowed: Option<&[String]>,
) -> Result<Recorded> {
    let rules = rules(address, options)?;
    let commands = intercepted(
        &rules.meta.intercept,
        &bare_name(&argv[0]),
        &Allowlist::new(&Meta::default(), allowed),
    )?;
    let installer = wiring::installer(install, own_program()?)?;
    ScenarioDraft::check_destination(&address.file)?;
    let scratch = address.state.scratch(address.key.name())?;
    let watch = Watch {
        named_files: !options.no_files,
        file_globs: options.capture_files.clone(),
        redact_env: options.redact_env.clone(),
    };
    let mut draft = ScenarioDraft::new(address.file.clone(), scratch.folder.clone());
    let recorder = wiring::recorder(scratch.folder.clone(), &*installer, commands);
    let recorded = record::record(&*recorder, &mut draft, argv, &watch, rules)?;

    match (recorded.ended.interrupted, recorded.ended.exit.code()) {
        (true, _) => Terminal
            .note("interrupted; only the calls that finished are kept, and no file is replaced"),
        (false, SUCCESS) => {}
        (false, code) => Terminal.note(&format!("the command exited with code {code}")),
    }
    Terminal.note(&match &recorded.saved {
        Ok((path, composition)) => recording_summary(path, composition),
        Err(error) => format!("{} was not written: {error:#}", address.file.display()),
    });
    Ok(recorded)
}
