//! Resolves the options of a run and a scenario's `run` into one plan.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::isolation::{Isolation, project_of};
use super::markers::{Markers, name_from_here};
use super::options::{PlanError, Purpose, RunOptions};
use super::start_files::StartFiles;
use super::workflow::{StepSource, make_private_folder, require_folder, values_of_expressions};
use crate::app::services::Services;
use crate::app::session::start::{StartOptions, places_for};
use crate::domain::conversation::frames::{header, reframed};
use crate::domain::files::{FileKind, resolve};
use crate::domain::isolation::Restart;
use crate::domain::pattern::{Variables, given_text};
use crate::domain::scenario::{Meta, Run, SECRET_PLACEHOLDER, Selection, Selector, holds_secret};
use crate::domain::system::{AdapterError, Overlay, StopRules};
use crate::domain::text::Bytes;
use crate::domain::workflow::{StepCommand, StepFolders, is_runners_variable};
use crate::ports::{Launch, ScriptInput};

/// Each new start has more of the project copied, or more turns taken, so few are ever needed.
const MOST_STARTS: usize = 100;

pub struct RunPlan<'a> {
    pub argv: Vec<OsString>,
    /// The options of the run's session.
    pub start: StartOptions,
    pub markers: Markers,
    pub(super) purpose: Purpose,
    pub(super) launch: Launch,
    pub(super) isolation: Option<&'a Isolation<'a>>,
    /// The paths that `run.files` has changed, and the private ones that stand for `allow.write`.
    pub(super) start_paths: Vec<PathBuf>,
    pub(super) shared_paths: Vec<PathBuf>,
    /// The private folder of a workflow's step.
    pub(super) step_folder: Option<PathBuf>,
    pub(super) warnings: Vec<String>,
    pub(super) restart: RefCell<Option<Restart>>,
}

/// Calls `work` with the plan of a run, and with the services of a process that it had started.
///
/// An isolated run has no effects, so `work` is called again if its sandbox lacked something.
pub fn with_plan<T, E: From<PlanError>>(
    services: &Services,
    options: &RunOptions,
    meta: &Meta,
    run: Option<&Run>,
    mut work: impl FnMut(&Services, &RunPlan) -> Result<T, E>,
) -> Result<T, E> {
    services.sessions.remove_dead_recordings();
    let run = run_that_counts(services, options, run)?;
    let mut warnings = Vec::new();
    let workdir = working_folder(services, options, &run)?;
    let mut step = run
        .workflow
        .as_ref()
        .map(|it| StepSource::open(services, it))
        .transpose()
        .map_err(PlanError::from)?;
    if let (Some(step), Some(folder)) = (&mut step, run.cwd.as_ref().and(workdir.last())) {
        step.repository = folder.path().into();
    }
    let planner = Planner {
        services,
        options,
        meta,
        workdir: step
            .as_ref()
            .map_or(workdir, |it| vec![Bytes::from_os(&it.repository)]),
        step,
        is_sealed: options.is_sealed(services, meta, &mut warnings)?,
        run,
    };
    if !options.is_isolated(&planner.run) {
        return planner.enter(None, warnings, &mut work);
    }

    let barrier = options.barrier(services, &mut warnings)?;
    let project = project_of(services, &planner.workdir, barrier)?;
    let mut awaited = BTreeSet::new();
    for _ in 0..MOST_STARTS {
        let sandbox = services.sandboxes.open(&project).map_err(PlanError::from)?;
        let isolation = Isolation::new(services, sandbox, barrier, awaited.clone());
        let mut restart = None;
        let result = planner.enter(Some(&isolation), warnings.clone(), &mut |there, plan| {
            let result = work(there, plan);
            restart = plan.restart.take();
            result
        });
        isolation.sandbox.close().map_err(PlanError::from)?;
        match restart {
            None => return result,
            Some(Restart::Copy(..)) => {}
            Some(Restart::Wait(entry)) => drop(awaited.insert(PathBuf::from(entry.path()))),
        }
    }
    let reason = format!("the test had to start again more than {MOST_STARTS} times");
    Err(PlanError::from(AdapterError::new(reason)).into())
}

/// A command that is given takes the place of the one in `run`, with its folder, input and timeout.
fn run_that_counts(
    services: &Services,
    options: &RunOptions,
    written: Option<&Run>,
) -> Result<Run, PlanError> {
    let is_own_command = matches!(options.purpose, Purpose::Command | Purpose::Recording);
    match (written, &options.command) {
        (Some(run), _) if options.purpose == Purpose::Recording => Ok(run.clone()),
        (None, None) => Err(PlanError::NoCommand(services.file.clone())),
        (Some(run), None) => Ok(run.clone()),
        (Some(run), Some(_)) if !is_own_command => Ok(Run {
            env: run.env.clone(),
            files: run.files.clone(),
            allow: run.allow.clone(),
            ..Run::default()
        }),
        _ => Ok(Run::default()),
    }
}

/// Its spellings. There are none if the command is given in a folder that has been deleted.
fn working_folder(
    services: &Services,
    options: &RunOptions,
    run: &Run,
) -> Result<Vec<Bytes>, PlanError> {
    if options.command.is_some() {
        return Ok(services.places.workdir.clone());
    }
    let cwd = run.cwd.clone().unwrap_or_default();
    let folder = resolve(services.files, &services.scenario_folder.join(cwd.path()))
        .map_err(AdapterError::new)?;
    let kind = services.files.state(&folder).map(|state| state.kind);
    if kind != Some(FileKind::Folder) {
        let reason = format!("run.cwd: there is no folder {}", folder.display());
        return Err(AdapterError::new(reason).into());
    }
    Ok(vec![Bytes::from_os(folder)])
}

/// What stays the same however often a run starts.
struct Planner<'a> {
    services: &'a Services<'a>,
    options: &'a RunOptions,
    meta: &'a Meta,
    run: Run,
    step: Option<StepSource>,
    workdir: Vec<Bytes>,
    is_sealed: bool,
}

impl Planner<'_> {
    fn enter<T, E: From<PlanError>>(
        &self,
        isolation: Option<&Isolation>,
        warnings: Vec<String>,
        work: &mut dyn FnMut(&Services, &RunPlan) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut plan = self.draft(isolation, warnings);
        let mut there = self.services.clone();
        there.places.workdir = self.workdir.clone();
        let start_files = self
            .complete(&mut plan, &mut there)
            .map_err(PlanError::from)?;
        let environment = Overlay {
            base: self.services.environment,
            changes: &plan.launch.variables,
        };
        there.environment = &environment;
        let result = work(&there, &plan);
        start_files.finish();
        if let Some(folder) = &plan.step_folder {
            // What cannot be removed is the system's to clear, like any temporary file.
            let _ = there.workspace.remove(folder);
        }
        result
    }

    /// The plan as far as the options decide it.
    fn draft<'a>(
        &self,
        isolation: Option<&'a Isolation<'a>>,
        warnings: Vec<String>,
    ) -> RunPlan<'a> {
        let options = self.options;
        let mut start = options.start.clone();
        start.is_isolated = isolation.is_some();
        start.is_sealed = self.is_sealed;
        start.installs_on_demand = self.is_sealed
            && Selection(&self.meta.intercept).has(Selector::EveryProgram)
            && isolation.is_some_and(|isolation| !isolation.has_project_on_path());
        start.is_test = !matches!(options.purpose, Purpose::Command | Purpose::Recording);
        start.holds_calls = options.hold.is_some();
        RunPlan {
            argv: Vec::new(),
            start,
            markers: Markers::default(),
            purpose: options.purpose,
            launch: Launch {
                stop: StopRules {
                    timeout: options.timeout(&self.run),
                    ..options.stop
                },
                output: options.output,
                hold: options.hold,
                ..Launch::default()
            },
            isolation,
            start_paths: Vec::new(),
            shared_paths: Vec::new(),
            step_folder: None,
            warnings,
            restart: RefCell::default(),
        }
    }

    /// Moves the plan and the services to where the command runs, and fills in the texts of `run`.
    fn complete<'a>(
        &self,
        plan: &mut RunPlan<'a>,
        there: &mut Services<'a>,
    ) -> Result<StartFiles, AdapterError> {
        let (run, isolation) = (&self.run, plan.isolation);
        let stays_here = self.options.command.is_some() && isolation.is_none();
        if !stays_here && let Some(here) = self.services.places.workdir.first() {
            // A flag's path counts from where it was typed.
            for folder in &mut plan.start.dirs {
                folder.path = Bytes::from_os(here.path().join(folder.path.path()));
            }
        }
        let has_real_tools = plan.purpose == Purpose::RealTools;
        if let Some(isolation) = isolation {
            plan.launch.variables = isolation.move_in(there, run.allow.home || has_real_tools);
            for folder in &mut plan.start.dirs {
                folder.path = isolation.sandbox.relocate(&folder.path);
            }
        }
        if !stays_here && let Some(workdir) = there.places.workdir.first() {
            plan.launch.folder = Some(workdir.path().into());
            let variables = &mut plan.launch.variables;
            variables.insert("PWD".into(), Some(workdir.clone()));
        }

        if self.step.is_some() && plan.purpose != Purpose::Recording && !has_real_tools {
            let names = self
                .services
                .environment
                .vars()
                .into_iter()
                .map(|(name, _)| name);
            let of_runner = names.filter(|name| is_runners_variable(name));
            plan.launch
                .variables
                .extend(of_runner.map(|name| (name, None)));
        }
        plan.launch.variables.extend(self.options.variables.clone());
        let mut given = run.env.clone();
        // Real tools need the machine's own secrets and folders.
        given.retain(|name, value| {
            !(has_real_tools && (holds_secret(value) || self.meta.dirs.contains_key(name)))
        });
        // The other texts of `run` may have these secrets too.
        for (name, value) in given
            .iter()
            .filter(|(_, value)| value.starts_with(SECRET_PLACEHOLDER.as_bytes()))
        {
            plan.launch
                .variables
                .insert(name.clone(), Some(value.clone()));
        }

        let changes = plan.launch.variables.clone();
        let environment = Overlay {
            base: self.services.environment,
            changes: &changes,
        };
        let seen_from_there = Services {
            environment: &environment,
            ..there.clone()
        };
        // The folders that `run.env` names are not known until that has been filled in.
        let mut known = self.meta.clone();
        known.dirs.retain(|name, _| !given.contains_key(name));
        let places = places_for(&seen_from_there, &plan.start, &known)?;
        let variables = Variables::new(self.meta, &places, &environment);
        let moved = |text: Bytes| match isolation {
            Some(isolation) => isolation.sandbox.relocate(&text),
            None => text,
        };
        let filled = |text: &Bytes| moved(given_text(text, &variables));

        plan.argv = match &self.options.command {
            Some(argv) if isolation.is_none() => argv.clone(),
            Some(argv) => as_argv(argv.iter().map(Bytes::from_os).map(moved)),
            None => as_argv(run.command.iter().map(filled)),
        };
        let written_input = || ScriptInput::Given(given_input(&run.stdin, &variables));
        plan.launch.input = self.options.input.clone().unwrap_or_else(written_input);
        for (name, value) in &given {
            let value = Some(filled(value));
            plan.launch.variables.insert(name.clone(), value);
        }

        let mut step = None;
        if let Some(source) = &self.step {
            let command = source.command(&values_of_expressions(
                self.services,
                plan.purpose,
                &run.with,
                &filled,
            )?)?;
            let folder = plan.launch.folder.clone().unwrap_or_default();
            if run.cwd.is_none() {
                there.places.workdir = vec![Bytes::from_os(folder_of(&folder, &command))];
            }
            step = Some((source, command));
        }

        let mut allowed = Vec::new();
        if let Some(isolation) = isolation {
            (allowed, plan.shared_paths) = isolation.share(there, &run.allow.write, &variables)?;
        }
        let mut start_files = StartFiles::of(&run.files, &variables, has_real_tools, &filled);
        let claimed = start_files.write(there, isolation, &allowed, &variables)?;
        plan.warnings.extend(start_files.warning());
        plan.start_paths = start_files.paths(there);
        if let Some(isolation) = isolation {
            plan.launch.barrier = isolation.rules(&allowed, &claimed, run.allow.network);
        }
        if let (Some(isolation), Some(marked)) = (isolation, &self.options.marked) {
            plan.markers = Markers::write(self.services, isolation, marked)?;
            if let Some(rules) = &mut plan.launch.barrier {
                rules.line_log = Some(Bytes::from_os(&plan.markers.log));
            }
        }
        if let Some((source, command)) = step {
            self.start_with_step(plan, there, source, &command)?;
        }
        Ok(start_files)
    }

    fn start_with_step(
        &self,
        plan: &mut RunPlan,
        there: &Services,
        source: &StepSource,
        command: &StepCommand,
    ) -> Result<(), AdapterError> {
        let moved = |path: &Path| {
            plan.isolation
                .map_or(path.into(), |it| it.relocate_path(path))
        };
        let repository = moved(&source.repository);
        let folder = folder_of(&repository, command);
        require_folder(there, &folder)?;
        let private = make_private_folder(there, command)?;
        plan.argv = command
            .argv(&private)
            .into_iter()
            .map(OsString::from)
            .collect();
        plan.launch.own_variables = command.env.clone();
        let from_runner = command.runners_variables(&StepFolders {
            repository: &repository,
            of_file: &moved(source.file.parent().unwrap_or(&source.file)),
            private: &private,
        });
        for (name, value) in from_runner {
            plan.launch.variables.insert(name, Some(value));
        }
        plan.launch
            .variables
            .insert("PWD".into(), Some(Bytes::from_os(&folder)));
        plan.launch.folder = Some(folder);
        for expression in &command.unused {
            plan.warnings
                .push(format!("with: the step has no expression {expression}"));
        }
        if let Some(isolation) = plan.isolation {
            isolation.sandbox.note_changes(Some(vec![private.clone()]));
        }
        if self.options.marked.is_some()
            && let Some(script) = command.as_script(name_from_here(self.services, &source.file))
        {
            plan.markers
                .add(there, script, &command.script_file(&private), None)?;
        }
        plan.step_folder = Some(private);
        Ok(())
    }
}

fn folder_of(repository: &Path, command: &StepCommand) -> PathBuf {
    PathBuf::from_iter(repository.join(&command.working_directory).components())
}

fn as_argv(words: impl Iterator<Item = Bytes>) -> Vec<OsString> {
    words.map(|word| word.path().as_os_str().into()).collect()
}

/// Frames that had values filled in need new lengths.
fn given_input(source: &Bytes, variables: &Variables) -> Bytes {
    let input = given_text(source, variables);
    if input != *source && matches!(header(&input), Ok(Some(_))) {
        return Bytes(reframed(&input, <[u8]>::to_vec));
    }
    input
}
