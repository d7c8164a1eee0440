//! Starts or resumes a session.

use bstr::ByteSlice;

use super::baseline::take_baseline;
use super::clean;
use super::services::Services;
use super::validate::{InvalidScenario, require_valid};
use crate::domain::limits::DEFAULT_MAX_DELAY;
use crate::domain::scenario::{
    Allowlist, Fixtures, Meta, NamedFolder, NotAllowed, ParsedScenario, ScriptFileError, SealMode,
    Selection, with_dirs,
};
use crate::domain::system::{AdapterError, Places};
use crate::domain::text::{GoDuration, command_of};
use crate::domain::validation::{Permissions, ValidScenario};
use crate::ports::{NewSession, OpenSession, SessionInfo};

#[derive(Clone, Default)]
pub struct StartOptions {
    pub allowed_commands: Option<Vec<String>>,
    pub max_delay: Option<GoDuration>,
    /// These are added to `meta.intercept`.
    pub also_intercepted: Vec<String>,
    pub backend: String,
    /// This outranks `meta.seal`.
    pub seal: Option<SealMode>,
    pub dirs: Vec<NamedFolder>,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Invalid(#[from] InvalidScenario),
    #[error(transparent)]
    Adapter(#[from] AdapterError),
    #[error(transparent)]
    NotAllowed(#[from] NotAllowed),
    #[error(transparent)]
    Script(#[from] ScriptFileError),
    #[error("the session's delay {0} is above --max-delay {1}")]
    Delay(GoDuration, GoDuration),
    #[error(
        "the seal is required, but only a command that cli-replay itself starts can be sealed; use exec, or --seal off"
    )]
    SealRequired,
    #[error("the session was not started with that --dir {0}")]
    OtherFolder(String),
}

impl StartOptions {
    pub fn allowlist(&self, meta: &Meta) -> Allowlist {
        Allowlist::new(meta, self.allowed_commands.as_deref())
    }
}

/// Gives the scenario, if it is valid and within what the options allow.
pub fn load(services: &Services, options: &StartOptions) -> Result<ValidScenario, InvalidScenario> {
    admit(services, options, services.source.read())
}

/// Like [`load`], for a scenario that has been read.
pub fn admit(
    services: &Services,
    options: &StartOptions,
    mut parsed: ParsedScenario,
) -> Result<ValidScenario, InvalidScenario> {
    let meta = &mut parsed.scenario.meta;
    let installed = options
        .also_intercepted
        .iter()
        .filter(|name| !meta.absent.contains(name));
    meta.intercept.extend(installed.cloned());
    for NamedFolder { name, .. } in &options.dirs {
        meta.dirs.entry(name.clone()).or_default();
    }
    let permissions = Permissions {
        allowed_commands: options.allowed_commands.clone(),
        max_delay: Some(options.max_delay.unwrap_or(GoDuration(DEFAULT_MAX_DELAY))),
    };
    for warning in parsed
        .findings
        .warnings
        .iter()
        .filter(|warning| warning.is_urgent)
    {
        services.console.note(&format!("warning: {warning}"));
    }
    require_valid(parsed, &permissions, services.fixtures, services.renderers)
}

pub struct Entered {
    pub session: Box<dyn OpenSession>,
    pub is_resumed: bool,
}

/// A session that exists is resumed from its snapshot, whatever the file now says.
pub fn resume_or_start(services: &Services, options: &StartOptions) -> Result<Entered, StartError> {
    if let Some(session) = services.sessions.open(&services.key)? {
        // Using the state proves that it is whole before anything relies on it.
        session.state().transact(&mut |_| None)?;
        refuse_required_seal(options, &session.info().meta)?;
        check_resumed(&*session, services.fixtures, options)?;
        check_resumed_dirs(services, options, session.info())?;
        return Ok(Entered {
            session,
            is_resumed: true,
        });
    }
    let scenario = load(services, options)?;
    refuse_required_seal(options, scenario.meta())?;
    let commands = commands_of(services, options, &scenario, None);
    services.warn_of_shadows(&commands, None, None);
    let session = start(services, options, scenario, &commands, false)?;
    Ok(Entered {
        session,
        is_resumed: false,
    })
}

pub fn refuse_required_seal(options: &StartOptions, meta: &Meta) -> Result<(), StartError> {
    match options.seal.or(meta.seal) {
        Some(SealMode::Required) => Err(StartError::SealRequired),
        _ => Ok(()),
    }
}

/// Whoever started the session may have allowed more than whoever resumes it.
fn check_resumed(
    session: &dyn OpenSession,
    fixtures: &dyn Fixtures,
    options: &StartOptions,
) -> Result<(), StartError> {
    if options.allowed_commands.is_none() && options.max_delay.is_none() {
        return Ok(());
    }
    let meta = &session.info().meta;
    let allowlist = options.allowlist(meta);
    for name in Selection(&meta.intercept).names() {
        allowlist.check(name)?;
    }
    for rule in &meta.passthrough {
        allowlist.check(&command_of(rule).to_str_lossy())?;
    }
    let plan = session.plan();
    for step in 0..plan.step_count() + plan.stub_count() {
        allowlist.check(&plan.step(step)?.expectation.command().to_str_lossy())?;
        let reply = plan.reply(step)?;
        if reply.is_computed() {
            allowlist.check_shell()?;
        }
        if let Some(most) = options.max_delay
            && let Some(delay) = reply.longest_delay(fixtures)?
            && delay > most
        {
            return Err(StartError::Delay(delay, most));
        }
    }
    Ok(())
}

/// A session keeps the folders that it began with.
fn check_resumed_dirs(
    services: &Services,
    options: &StartOptions,
    info: &SessionInfo,
) -> Result<(), StartError> {
    for (name, spellings) in places_for(services, options, &Meta::default())?.named {
        if info.places.named.get(&name) != Some(&spellings) {
            return Err(StartError::OtherFolder(name));
        }
    }
    Ok(())
}

/// The commands that a session intercepts. `started` is the command that `exec` runs.
pub fn commands_of(
    services: &Services,
    options: &StartOptions,
    scenario: &ValidScenario,
    started: Option<&str>,
) -> Vec<String> {
    let meta = scenario.meta();
    let allowlist = options.allowlist(meta);
    if allowlist.commands().is_some()
        && let Some(warning) = Selection(&meta.intercept).narrowing_warning()
    {
        services.console.note(&format!("warning: {warning}"));
    }
    services.intercepted(scenario.commands(), meta, started, &allowlist)
}

pub fn places_for(
    services: &Services,
    options: &StartOptions,
    meta: &Meta,
) -> Result<Places, AdapterError> {
    with_dirs(
        &services.places,
        &meta.dirs,
        &options.dirs,
        services.environment,
        services.files,
    )
    .map_err(AdapterError::new)
}

/// An `owned` session ends with this process.
pub fn start(
    services: &Services,
    options: &StartOptions,
    mut scenario: ValidScenario,
    commands: &[String],
    owned: bool,
) -> Result<Box<dyn OpenSession>, AdapterError> {
    let places = places_for(services, options, scenario.meta())?;
    let baseline = take_baseline(&mut scenario, &places, services.environment, services.files);
    let info = SessionInfo {
        baseline,
        key: services.key.clone(),
        file: services.file.clone(),
        backend: options.backend.clone(),
        meta: scenario.meta().clone(),
        places,
    };
    clean::expire(services.sessions, &info, services.console);
    services.sessions.open_or_create(NewSession {
        info,
        scenario: &scenario,
        owned,
        commands,
        install: &|folder| services.installer.install(folder, commands),
    })
}
