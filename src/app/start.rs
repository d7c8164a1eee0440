//! Starts or resumes a session.

use std::time::Duration;

use super::clean;
use super::services::Services;
use super::validate::{InvalidScenario, require_valid};
use crate::domain::scenario::{Allowlist, Meta};
use crate::domain::system::AdapterError;
use crate::domain::text::GoDuration;
use crate::domain::validation::{NARROWED_WILDCARD, Permissions, ValidScenario};
use crate::ports::{NewSession, OpenSession, SessionInfo};

const DEFAULT_MAX_DELAY: GoDuration = GoDuration(Duration::from_secs(5 * 60));

#[derive(Clone, Default)]
pub struct StartOptions {
    pub allowed_commands: Option<Vec<String>>,
    pub max_delay: Option<GoDuration>,
    /// These are added to `meta.intercept`.
    pub also_intercepted: Vec<String>,
    pub backend: String,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Invalid(#[from] InvalidScenario),
    #[error(transparent)]
    Adapter(#[from] AdapterError),
}

impl StartOptions {
    pub fn allowlist(&self, meta: &Meta) -> Allowlist {
        Allowlist::new(meta, self.allowed_commands.as_deref())
    }
}

/// Gives the scenario, if it is valid and within what the options allow.
pub fn load(services: &Services, options: &StartOptions) -> Result<ValidScenario, InvalidScenario> {
    let mut parsed = services.source.read();
    parsed
        .scenario
        .meta
        .intercept
        .extend(options.also_intercepted.clone());
    let permissions = Permissions {
        allowed_commands: options.allowed_commands.clone(),
        max_delay: Some(options.max_delay.unwrap_or(DEFAULT_MAX_DELAY)),
    };
    require_valid(parsed, &permissions, services.fixtures, services.renderers)
}

/// A session that exists is resumed from its snapshot, whatever the file now says.
pub fn resume_or_start(
    services: &Services,
    options: &StartOptions,
) -> Result<Box<dyn OpenSession>, StartError> {
    let Some(session) = services.sessions.open(&services.key)? else {
        let scenario = load(services, options)?;
        return Ok(start(services, options, &scenario, None)?);
    };
    // Using the state proves that it is whole before anything relies on it.
    session.state().transact(&mut |_| None)?;
    Ok(session)
}

/// `child` names the command of an `exec`, whose session ends with this process.
pub fn start(
    services: &Services,
    options: &StartOptions,
    scenario: &ValidScenario,
    child: Option<&str>,
) -> Result<Box<dyn OpenSession>, AdapterError> {
    let meta = scenario.meta();
    let allowlist = options.allowlist(meta);
    if meta.intercepts_every_program() && allowlist.commands().is_some() {
        services
            .console
            .note(&format!("warning: {NARROWED_WILDCARD}"));
    }
    let names = services.intercepted(scenario.commands(), meta, child, &allowlist);
    let info = SessionInfo {
        key: services.key.clone(),
        file: services.file.clone(),
        backend: options.backend.clone(),
        meta: meta.clone(),
        places: services.places.clone(),
    };
    clean::expire(services.sessions, &info, services.console);
    services.sessions.open_or_create(NewSession {
        info,
        scenario,
        owned: child.is_some(),
        install: &|folder| services.installer.install(folder, &names),
    })
}
