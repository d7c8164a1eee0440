//! Runs the command of `exec` or `record`, under the seal if that is asked for and possible.

use std::ffi::{OsStr, OsString};

use super::services::Services;
use crate::domain::files::resolve_parent;
use crate::domain::scenario::{Meta, SealMode};
use crate::domain::seal::SealRules;
use crate::domain::system::AdapterError;
use crate::ports::{Ended, Launch, RunError, SessionEnvironment};

#[derive(Debug, thiserror::Error)]
#[error("the seal is required, but {0}")]
pub struct CannotSeal(pub AdapterError);

pub struct Supervision {
    rules: SealRules,
    pub sealed: bool,
    pub launch: Launch,
    /// Why `auto` goes on without the seal.
    unavailable: Option<AdapterError>,
}

impl Supervision {
    pub fn choose(
        services: &Services,
        mode: SealMode,
        meta: &Meta,
        intercepted: &[String],
    ) -> Result<Self, CannotSeal> {
        let rules = SealRules::new(meta, intercepted, &services.scenario_folder);
        let mut supervision = Self {
            rules,
            sealed: false,
            launch: Launch::default(),
            unavailable: None,
        };
        if mode == SealMode::Off {
            return Ok(supervision);
        }
        match services.seal.probe() {
            Ok(()) => supervision.sealed = true,
            Err(reason) if mode == SealMode::Required => return Err(CannotSeal(reason)),
            Err(reason) => supervision.unavailable = Some(reason),
        }
        Ok(supervision)
    }

    /// A path would run the real tool, so one that means an intercepted command gives way to its name.
    ///
    /// `only_command` is that of a scenario with one step, as a direct recording is.
    pub fn intercepted_argv(
        &self,
        services: &Services,
        argv: &[OsString],
        only_command: Option<&[u8]>,
    ) -> Vec<OsString> {
        let name = services.programs.bare_name(&argv[0]);
        let mut argv = argv.to_vec();
        if !self.rules.intercepted.contains(&name) || self.is_excepted(services, &argv[0]) {
            return argv;
        }
        if only_command == Some(name.as_bytes()) || services.programs.is_found_by_name(&argv[0]) {
            argv[0] = name.into();
        }
        argv
    }

    fn is_excepted(&self, services: &Services, command: &OsStr) -> bool {
        services.places.workdir.iter().any(|folder| {
            let path = resolve_parent(services.files, &folder.path().join(command));
            path.is_ok_and(|path| self.rules.is_excepted(&path))
        })
    }

    pub fn run(
        &self,
        services: &Services,
        argv: &[OsString],
        inside: &SessionEnvironment,
    ) -> Result<Ended, RunError> {
        let commands = Vec::from_iter(self.rules.intercepted.iter().cloned());
        services.warn_of_shadows(&commands, Some(&argv[0]), self.launch.folder.as_deref());
        if self.sealed {
            services
                .seal
                .supervise(argv, inside, &self.launch, &self.rules)
        } else {
            services.runner.supervise(argv, inside, &self.launch)
        }
    }

    /// What the person should know about how the command ran.
    pub fn warnings(&self, ended: &Ended) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some(reason) = &self.unavailable {
            warnings.push(format!("the run was not sealed, since {reason}; a call by path would have run the real tool"));
        }
        for program in &ended.without_rights {
            warnings.push(format!("{program} is set-user-id, and gains no rights under the seal; use --seal off if it needs them"));
        }
        if !ended.leftovers.is_empty() {
            warnings.push(format!(
                "the command left processes running, which were ended before they could make more calls: {}",
                ended.leftovers.join(", ")
            ));
        }
        warnings
    }
}
