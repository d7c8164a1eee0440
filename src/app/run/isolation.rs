//! Sets a sandbox up for one start of a run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::options::{PlanError, RunOptions};
use crate::app::services::{STATE_DIR_VARIABLE, Services};
use crate::domain::files::resolve;
use crate::domain::isolation::{BarrierRules, Toolchain, private_variables, toolchains};
use crate::domain::pattern::{Variables, given_text};
use crate::domain::scenario::{AT_HOME, project_root};
use crate::domain::system::{AdapterError, Places, VariableChanges};
use crate::domain::text::Bytes;
use crate::ports::{BarrierKind, Project, Sandbox};

pub struct Isolation<'a> {
    /// These are the services outside the sandbox.
    outside: &'a Services<'a>,
    pub sandbox: Box<dyn Sandbox + 'a>,
    pub barrier: Option<BarrierKind>,
    /// An earlier start found these entries of the shared folders taken.
    pub awaited: BTreeSet<PathBuf>,
    toolchains: Vec<Toolchain>,
}

/// `workdir` has the spellings of the working folder.
pub fn project_of(
    services: &Services,
    workdir: &[Bytes],
    barrier: Option<BarrierKind>,
) -> Result<Project, PlanError> {
    let places = Places {
        workdir: workdir.into(),
        ..services.places.clone()
    };
    let root = project_root(&places, services.files)
        .ok_or_else(|| AdapterError::new("there is no working folder"))?;
    Ok(Project {
        root: root.path().into(),
        is_watched: barrier == Some(BarrierKind::Watching),
    })
}

/// Makes the later runs of a given command start from the project as it is now. Gives its root.
pub fn freeze_project(services: &Services, options: &RunOptions) -> Result<PathBuf, PlanError> {
    let barrier = options.barrier(services, &mut Vec::new())?;
    let project = project_of(services, &services.places.workdir, barrier)?;
    services.sandboxes.freeze(&project)?;
    Ok(project.root)
}

impl<'a> Isolation<'a> {
    pub fn new(
        outside: &'a Services<'a>,
        sandbox: Box<dyn Sandbox + 'a>,
        barrier: Option<BarrierKind>,
        awaited: BTreeSet<PathBuf>,
    ) -> Self {
        let toolchains = match outside.places.home.last() {
            Some(home) => toolchains(outside.environment, &home.path(), outside.files),
            None => Vec::new(),
        };
        Self {
            outside,
            sandbox,
            barrier,
            awaited,
            toolchains,
        }
    }

    pub fn relocate_path(&self, path: &Path) -> PathBuf {
        self.sandbox.relocate(&Bytes::from_os(path)).path().into()
    }

    /// The seal takes a program of the project for a part of the script, unless an intercept comes first.
    pub fn has_project_on_path(&self) -> bool {
        let path = self.outside.environment.var("PATH").unwrap_or_default();
        let mut folders = path.split(|&byte| byte == b':').map(Bytes::from);
        folders.any(|folder| !folder.starts_with(b"/") || self.sandbox.relocate(&folder) != folder)
    }

    /// Gives the services the places of the sandbox, and returns the variables that go with those.
    pub fn move_in<'b>(&'b self, there: &mut Services<'b>, has_real_home: bool) -> VariableChanges {
        let layout = self.sandbox.layout();
        let resolved = there.places.workdir.last().cloned().unwrap_or_default();
        there.places.workdir = vec![Bytes::from_os(layout.copy_of(&resolved.path()))];
        // A variable such as KUBECONFIG may still lead to the real ones, which patterns accept too.
        there
            .places
            .tmpdir
            .insert(0, Bytes::from_os(layout.temporary()));
        if !has_real_home {
            there.places.home.insert(0, Bytes::from_os(layout.home()));
        }
        there.scenario_folder = self.relocate_path(&there.scenario_folder);
        let has_chosen_state_folder = !there.state_variables.is_empty();
        if !has_chosen_state_folder {
            there.sessions = self.sandbox.sessions();
            there.state_variables =
                vec![(STATE_DIR_VARIABLE, layout.state.path().as_os_str().into())];
        }
        let environment = self.outside.environment;
        let relocate = |text: &[u8]| self.sandbox.relocate(text);
        private_variables(
            layout,
            &relocate,
            environment,
            &self.toolchains,
            has_real_home,
        )
    }

    /// Makes each path of `allow.write` the real one, and gives those, and their private spellings.
    pub fn share(
        &self,
        there: &mut Services,
        allowed: &[Bytes],
        variables: &Variables,
    ) -> Result<(Vec<PathBuf>, Vec<PathBuf>), AdapterError> {
        let (layout, view) = (self.sandbox.layout(), self.outside.files);
        let workdir = there.places.workdir[0].path().into_owned();
        let (mut real_paths, mut private_paths) = (Vec::new(), Vec::new());
        for pattern in allowed {
            let text = given_text(pattern, variables);
            let named = match text.strip_prefix(AT_HOME.as_bytes()) {
                Some(below) => layout.home().join(Bytes::from(below).path()),
                None => workdir.join(text.path()),
            };
            let real = resolve(view, &self.real_path(&named)?).map_err(AdapterError::new)?;
            if named.starts_with(layout.home()) {
                self.sandbox.share(&named, &real)?;
            }
            if layout.is_copied(&real) {
                self.sandbox.share(&layout.copy_of(&real), &real)?;
            }
            private_paths.extend([named, layout.copy_of(&real)]);
            real_paths.push(real);
        }
        // A working folder that is now a link has a second spelling.
        let resolved = resolve(view, &workdir).map_err(AdapterError::new)?;
        if resolved != workdir {
            there.places.workdir.push(Bytes::from_os(resolved));
        }
        Ok((real_paths, private_paths))
    }

    fn real_path(&self, path: &Path) -> Result<PathBuf, AdapterError> {
        let layout = self.sandbox.layout();
        let Ok(below) = path.strip_prefix(layout.home()) else {
            return Ok(layout.original_of(path).unwrap_or(path.into()));
        };
        let home = self.outside.places.home.last();
        let home = home.ok_or_else(|| AdapterError::new("run.allow.write: HOME is not set"))?;
        Ok(home.path().join(below))
    }

    pub fn rules(
        &self,
        allowed: &[PathBuf],
        claimed: &BTreeSet<PathBuf>,
        network: bool,
    ) -> Option<BarrierRules> {
        self.barrier?;
        let layout = self.sandbox.layout();
        let resolved = |toolchain: &Toolchain| resolve(self.outside.files, &toolchain.files);
        let toolchains = self.toolchains.iter().flat_map(resolved);
        Some(BarrierRules {
            layout: layout.clone(),
            writable: allowed.iter().map(Bytes::from_os).collect(),
            claimed: claimed.iter().map(Bytes::from_os).collect(),
            toolchains: toolchains.map(Bytes::from_os).collect(),
            network,
            line_log: None,
        })
    }
}
