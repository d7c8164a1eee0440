//! The adapters of a test runner's session, which outlive any one request.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::args::SessionArgs;
use crate::adapters::cli::address::{Address, new_session_id};
use crate::adapters::cli::wiring::{Program, installer};
use crate::adapters::state::Executable;
use crate::adapters::yaml::YamlText;
use crate::app::exec::RecordMode;
use crate::app::runner_session::{RunnerSession, RunnerSessionOptions};
use crate::app::services::Services;
use crate::ports::Installer;

pub struct SessionWiring {
    program: Program,
    pub address: Address,
    installer: Box<dyn Installer + Send + Sync>,
    /// This stands in for the scenario's file.
    text: Option<YamlText>,
    pub options: RunnerSessionOptions,
}

impl SessionWiring {
    /// The intercepts will run `executable`.
    pub fn new(
        program: &Program,
        args: &SessionArgs,
        text: Option<String>,
        executable: Executable,
    ) -> Result<Self> {
        let mut options = args.options(program)?;
        let mut file = args.scenario.as_path();
        if text.is_some() {
            let is_asked_to_record = args
                .record
                .mode
                .is_some_and(|mode| mode != RecordMode::None);
            ensure!(
                !is_asked_to_record,
                "only a scenario in a file can be recorded"
            );
            options.mode = RecordMode::None;
            file = Path::new(YamlText::NAME);
        }
        let install = &args.replay.install;
        Ok(Self {
            program: program.clone(),
            address: Address::new(file, new_session_id(), install.state.state_dir.as_deref())?,
            installer: installer(install.installer, executable)?,
            text: text.map(YamlText),
            options,
        })
    }

    pub fn with_services<T>(&self, work: impl FnOnce(&Services) -> T) -> T {
        self.program
            .with_services(&self.address, &*self.installer, |services| {
                match &self.text {
                    Some(source) => work(&Services {
                        source,
                        ..services.clone()
                    }),
                    None => work(services),
                }
            })
    }

    pub fn begin(&self) -> Result<RunnerSession> {
        self.with_services(|services| {
            // A runner names scenarios after its tests, so their folders may be new.
            if self.options.mode.records(services.source) {
                let folder = &services.scenario_folder;
                fs::create_dir_all(folder)
                    .with_context(|| format!("cannot make {}", folder.display()))?;
            }
            Ok(RunnerSession::begin(services, &self.options)?)
        })
    }
}
