//! Starts or resumes a session.

use bstr::ByteSlice;

use super::baseline::take_baseline;
use super::clean;
use super::validate::InvalidScenario;
use crate::app::services::Services;
use crate::domain::limits::DEFAULT_MAX_DELAY;
use crate::domain::pattern::Variables;
use crate::domain::replay::environment_for_script;
use crate::domain::scenario::{
    Allowlist, DATE, Fixtures, Meta, NamedFolder, NotAllowed, ParsedScenario, SLEEP,
    ScriptFileError, SealMode, Selection, is_remote_tool, with_dirs,
};
use crate::domain::system::{AdapterError, Overlay, Places};
use crate::domain::text::{GoDuration, command_of};
use crate::domain::validation::{Permissions, ValidScenario, Validation, validate};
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
    /// The session's commands run in a sandbox.
    pub is_isolated: bool,
    /// They run under the seal.
    pub is_sealed: bool,
    /// The seal installs the intercepts that only `*` asks for, since few of those are ever called.
    pub installs_on_demand: bool,
    pub holds_calls: bool,
    /// The script cannot change what a criterion expects of it by setting a variable.
    pub is_test: bool,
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
        "the seal is required, but the commands of this session cannot be sealed; use exec, or --seal off"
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
    let Validation { scenario, problems } =
        validate(parsed, &permissions, services.fixtures, &services.renderers);
    for warning in problems.warnings.iter().filter(|it| it.is_urgent) {
        services.console.note(&format!("warning: {warning}"));
    }
    scenario.ok_or(InvalidScenario(problems.errors))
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
    for rule in meta.passthrough.iter().chain(&meta.never) {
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
    let mut commands = services.intercepted(scenario.commands(), meta, started, &allowlist);
    if meta.clock.is_some() && allowlist.allows(DATE) {
        commands.push(DATE.into());
    }
    if meta.failure.is_some_and(|it| !it.has_own_sleeps) && allowlist.allows(SLEEP) {
        commands.push(SLEEP.into());
    }
    commands
}

/// Those of the commands that get their intercepts before the script starts.
pub fn installed_at_once(
    options: &StartOptions,
    scenario: &ValidScenario,
    commands: &[String],
) -> Vec<String> {
    let is_named = |name: &String| {
        scenario.commands().contains(name) || is_remote_tool(name) || name == DATE || name == SLEEP
    };
    let mut commands = commands.to_vec();
    commands.retain(|name| !options.installs_on_demand || is_named(name));
    commands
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
    let commands = &installed_at_once(options, &scenario, commands);
    if options.is_test {
        let meta = scenario.meta();
        let given = environment_for_script(meta, services.environment);
        let changes = meta
            .env
            .keys()
            .map(|name| (name.clone(), given.get(name).cloned()));
        let environment = Overlay {
            base: services.environment,
            changes: &changes.collect(),
        };
        let overrides = Variables::new(meta, &places, &environment).overrides();
        scenario.fix_overrides(overrides);
    }
    let is_in_place = !options.is_isolated;
    let baseline = take_baseline(
        &mut scenario,
        &places,
        services.environment,
        services.files,
        is_in_place,
    );
    let info = SessionInfo {
        baseline,
        key: services.key.clone(),
        file: services.file.clone(),
        backend: options.backend.clone(),
        meta: scenario.meta().clone(),
        places,
        holds_calls: options.holds_calls,
        has_report: owned,
    };
    clean::expire(services.sessions, &info, services.console);
    services.sessions.open_or_create(NewSession {
        info,
        scenario: &scenario,
        owned,
        is_in_place,
        // The seal refuses a call that misses the intercepts, so a test is spared the cost.
        has_guard: is_in_place || !options.is_sealed,
        commands,
        install: &|folder| services.installer.install(folder, commands),
    })
}
