//! The folder that a test runs in, which may be a copy, and the command that it runs there.

use std::ffi::OsString;

use super::services::Services;
use super::start::{StartOptions, places_for};
use crate::domain::conversation::frames::{header, reframed};
use crate::domain::files::{FileKind, resolve};
use crate::domain::pattern::{Variables, given_text};
use crate::domain::scenario::{DEFAULT_TIMEOUT, Meta, Run, project_root};
use crate::domain::system::{AdapterError, Overlay, Places, Relocation, StopRules};
use crate::domain::text::Bytes;
use crate::ports::{FolderCopy, Launch, ScriptInput};

/// What is copied for a run.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Isolation {
    /// The working folder is, if `run.isolate` says so.
    #[default]
    AsWritten,
    /// The working folder always is, with the repository around it if that is not too large.
    Project,
}

pub struct Stage {
    pub argv: Vec<OsString>,
    pub launch: Launch,
    pub start: StartOptions,
    workdir: Bytes,
    relocation: Option<Relocation>,
    _copy: Option<Box<dyn FolderCopy>>,
}

impl Stage {
    /// The stage of a scenario's `run`.
    pub fn of_run(
        services: &Services,
        run: &Run,
        meta: &Meta,
        start: &StartOptions,
        isolation: Isolation,
    ) -> Result<Self, AdapterError> {
        let cwd = run.cwd.clone().unwrap_or_default();
        let folder = resolve(services.files, &services.scenario_folder.join(cwd.path()))
            .map_err(AdapterError::new)?;
        if services
            .files
            .state(&folder)
            .is_none_or(|state| state.kind != FileKind::Folder)
        {
            return Err(AdapterError::new(format!(
                "run.cwd: there is no folder {}",
                folder.display()
            )));
        }
        let mut stage = Self::at(services, Bytes::from_os(folder), start);
        if run.isolate {
            stage.move_to_copy(services, stage.workdir.clone())?;
        } else if isolation == Isolation::Project {
            stage.move_to_copy_of_project(services)?;
        }
        let (words, stdin) = stage.enter(services, |services| {
            let places = places_for(services, &stage.start, meta)?;
            let variables = Variables::new(meta, &places, services.environment);
            let words = Vec::from_iter(run.command.iter().map(|word| given_text(word, &variables)));
            Ok::<_, AdapterError>((words, given_input(&run.stdin, &variables)))
        })?;
        stage.set_command(words);
        stage.launch.input = ScriptInput::Given(stdin);
        stage.launch.stop.timeout = run.timeout.or(Some(DEFAULT_TIMEOUT));
        Ok(stage)
    }

    /// The stage of a command that was given on the command line. It has no input.
    pub fn of_command(
        services: &Services,
        argv: &[OsString],
        start: &StartOptions,
        isolation: Isolation,
    ) -> Result<Self, AdapterError> {
        let here = services
            .places
            .workdir
            .last()
            .ok_or_else(|| AdapterError::new("there is no working folder"))?;
        let mut stage = Self::at(services, here.clone(), start);
        if isolation == Isolation::Project {
            stage.move_to_copy_of_project(services)?;
        }
        stage.set_command(argv.iter().map(Bytes::from_os).collect());
        Ok(stage)
    }

    fn at(services: &Services, workdir: Bytes, start: &StartOptions) -> Self {
        let mut start = start.clone();
        // A flag's path counts from where it was typed.
        if let Some(here) = services.places.workdir.first() {
            for folder in &mut start.dirs {
                folder.path = Bytes::from_os(here.path().join(folder.path.path()));
            }
        }
        let launch = Launch {
            stop: StopRules {
                fail_fast: false,
                timeout: Some(DEFAULT_TIMEOUT),
            },
            folder: Some(workdir.path().into()),
            variables: vec![("PWD".into(), workdir.clone())],
            input: ScriptInput::Given(Bytes::default()),
            ..Launch::default()
        };
        Self {
            argv: Vec::new(),
            launch,
            start,
            workdir,
            relocation: None,
            _copy: None,
        }
    }

    fn move_to_copy_of_project(&mut self, services: &Services) -> Result<(), AdapterError> {
        let places = Places {
            workdir: vec![self.workdir.clone()],
            ..services.places.clone()
        };
        if let Some(root) =
            project_root(&places, services.files).filter(|root| *root != self.workdir)
            && self.move_to_copy(services, root).is_ok()
        {
            return Ok(());
        }
        self.move_to_copy(services, self.workdir.clone())
    }

    fn move_to_copy(&mut self, services: &Services, root: Bytes) -> Result<(), AdapterError> {
        let copy = services.copier.copy(&root.path())?;
        let here = &services.places.workdir;
        let spellings = if here.contains(&root) {
            here.clone()
        } else {
            vec![root]
        };
        let relocation = Relocation {
            from: spellings,
            to: Bytes::from_os(copy.path()),
        };
        self.workdir = relocation.apply(&self.workdir);
        for folder in &mut self.start.dirs {
            folder.path = relocation.apply(&folder.path);
        }
        self.launch.folder = Some(self.workdir.path().into());
        self.launch.variables = relocation.variables(services.environment);
        self.launch
            .variables
            .push(("PWD".into(), self.workdir.clone()));
        self.relocation = Some(relocation);
        self._copy = Some(copy);
        Ok(())
    }

    fn set_command(&mut self, words: Vec<Bytes>) {
        self.argv = words
            .iter()
            .map(|word| self.moved(word).path().as_os_str().into())
            .collect();
    }

    fn moved(&self, text: &Bytes) -> Bytes {
        match &self.relocation {
            Some(relocation) => relocation.apply(text),
            None => text.clone(),
        }
    }

    /// Calls `work` with the services of a process that had been started on this stage.
    pub fn enter<T>(&self, services: &Services, work: impl FnOnce(&Services) -> T) -> T {
        let environment = Overlay {
            base: services.environment,
            changes: &self.launch.variables,
        };
        let mut there = Services {
            environment: &environment,
            ..services.clone()
        };
        there.places.workdir = vec![self.workdir.clone()];
        there.scenario_folder = self
            .moved(&Bytes::from_os(&services.scenario_folder))
            .path()
            .into();
        work(&there)
    }
}

/// Frames that had values filled in need new lengths.
fn given_input(source: &Bytes, variables: &Variables) -> Bytes {
    let input = given_text(source, variables);
    if input != *source && matches!(header(&input), Ok(Some(_))) {
        return Bytes(reframed(&input, <[u8]>::to_vec));
    }
    input
}
