//! Sandboxes on disk.
//!
//! A `survey` decides what of a project is too large to copy, and `project_copy` makes the copy, with
//! the changes that `git` needs. Copying takes far longer than a test, so a process keeps its sandbox,
//! and before the next test undoes only what the last one changed.

mod git;
mod project_copy;
mod survey;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io, thread};

use anyhow::{Context, Result, ensure};

use self::project_copy::ProjectCopy;
use self::survey::Survey;
use super::files::claims::{self, Claim};
use super::files::copies::{Existing, copy_tree, remove_tree};
use super::files::owned_folder::{self, OwnedFolder};
use super::processes::runner::is_cancelled;
use super::state::{Backends, StateFolder};
use super::{environment, os};
use crate::domain::isolation::{JOB_FILES, Layout};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::ports::{Project, Sandbox, Sandboxes, Sessions};

const TURN_POLL: Duration = Duration::from_millis(5);
/// asdf and mise look for this above the working folder, and then in the home.
const DEFAULT_VERSIONS: &str = ".tool-versions";

/// Clears up after the runs that were killed.
pub fn sweep() {
    claims::recover_all();
    owned_folder::sweep();
}

pub struct DiskSandboxes {
    backends: Backends,
    idle: RefCell<Option<Prepared>>,
}

/// A sandbox, in use or not.
struct Prepared {
    project: Project,
    copy: RefCell<ProjectCopy>,
    /// The private paths that are not as a test must find them. `None` stands for all.
    changes: RefCell<Option<BTreeSet<PathBuf>>>,
    /// The same variables are relocated for each test, and each takes a search for links.
    relocated: RefCell<HashMap<Bytes, Bytes>>,
    folder: OwnedFolder,
    /// The intercepts start faster from a disk, so their state is never in memory.
    _state_holder: Option<OwnedFolder>,
}

impl DiskSandboxes {
    pub fn new(backends: Backends) -> Self {
        Self {
            backends,
            idle: RefCell::default(),
        }
    }
}

impl Prepared {
    fn new(project: &Project, is_frozen: bool) -> Result<Self> {
        sweep();
        let cannot = || format!("cannot copy {}", project.root.display());
        let survey = Survey::of(&project.root, project.is_watched).with_context(cannot)?;
        let on_disk = OwnedFolder::create()?;
        on_disk.check_runnable()?;
        let state = on_disk.path().join("state");
        let in_memory = survey
            .bytes_for_memory()
            .and_then(OwnedFolder::create_in_memory);
        let (folder, state_holder) = match in_memory {
            Some(in_memory) => (in_memory, Some(on_disk)),
            None => (on_disk, None),
        };
        let copy =
            ProjectCopy::plan(survey, folder.path(), &state, is_frozen).with_context(cannot)?;
        if let Some(home) = environment::setting("HOME") {
            let versions = Path::new(&home).join(DEFAULT_VERSIONS);
            let _ = fs::copy(versions, folder.path().join(DEFAULT_VERSIONS));
        }
        Ok(Self {
            project: project.clone(),
            copy: RefCell::new(copy),
            changes: RefCell::new(None),
            relocated: RefCell::default(),
            folder,
            _state_holder: state_holder,
        })
    }

    fn reset(&self) -> Result<()> {
        let changes = self.changes.replace(Some(BTreeSet::new()));
        let copy = self.copy.borrow();
        let layout = &copy.layout;
        let has_changed = |folder: &Path| match &changes {
            Some(changes) => changes.iter().any(|path| path.starts_with(folder)),
            None => true,
        };
        for folder in [layout.home(), layout.temporary(), layout.job()] {
            if has_changed(&folder) {
                remove_tree(&folder)?;
                os::private_folder().create(&folder)?;
            }
        }
        if has_changed(&layout.job()) {
            for name in JOB_FILES {
                fs::write(layout.job().join(name), "")?;
            }
        }
        copy.restore(changes.as_ref())
    }
}

impl Sandboxes for DiskSandboxes {
    fn open(&self, project: &Project) -> Result<Box<dyn Sandbox + '_>, AdapterError> {
        let prepared = match self.idle.take().filter(|idle| idle.project == *project) {
            Some(idle) => idle,
            None => Prepared::new(project, false)?,
        };
        let root = project.root.display();
        prepared
            .reset()
            .with_context(|| format!("cannot copy {root}"))?;
        let layout = prepared.copy.borrow().layout.clone();
        Ok(Box::new(DiskSandbox {
            owner: self,
            state: StateFolder {
                path: layout.state.path().into(),
                backends: self.backends.clone(),
                is_temporary: true,
            },
            layout,
            prepared,
            shared: RefCell::default(),
        }))
    }

    fn freeze(&self, project: &Project) -> Result<(), AdapterError> {
        self.idle.replace(Some(Prepared::new(project, true)?));
        Ok(())
    }

    fn frozen(&self, original: &Path) -> Option<PathBuf> {
        let source = self
            .idle
            .borrow()
            .as_ref()?
            .copy
            .borrow()
            .source_of(original);
        (source != original).then_some(source)
    }
}

struct DiskSandbox<'a> {
    owner: &'a DiskSandboxes,
    prepared: Prepared,
    layout: Layout,
    state: StateFolder,
    /// Each private path with the real one that it stands for.
    shared: RefCell<Vec<(PathBuf, PathBuf)>>,
}

impl DiskSandbox<'_> {
    fn note_change(&self, path: &Path) {
        self.note_changes(Some(vec![path.into()]));
    }

    fn await_turn(&self, claim: &Claim) -> Result<()> {
        let stop_requests = os::stop_requests();
        while !claim.take(self.prepared.folder.path())? {
            claim.recover()?;
            let is_interrupted = is_cancelled() || os::stop_requests() != stop_requests;
            ensure!(!is_interrupted, "the run was interrupted");
            thread::sleep(TURN_POLL);
        }
        Ok(())
    }

    fn set_aside(&self, claim: &Claim, entry: &Path) -> Result<()> {
        let in_use = [self.prepared.folder.path(), &self.prepared.project.root];
        ensure!(
            !in_use.iter().any(|folder| folder.starts_with(entry)),
            "{} holds the project or its copy",
            entry.display()
        );
        claim.set_aside()
    }

    /// A link cannot stand for a path that is missing, and a script may put a file in its place.
    fn copy_back(&self) -> Result<()> {
        let mut shared = self.shared.take();
        let private_folders = self.layout.private_folders();
        for path in self.prepared.changes.borrow().iter().flatten() {
            // The barrier allows a change beside the project only under a path of `allow.write`.
            if !private_folders.iter().any(|own| path.starts_with(own))
                && !private_folders.iter().any(|own| own.starts_with(path))
            {
                shared.extend(
                    self.layout
                        .original_of(path)
                        .map(|real| (path.clone(), real)),
                );
            }
        }
        for (private, real) in shared {
            let is_own = private.symlink_metadata().is_ok_and(|it| !it.is_symlink());
            if is_own && has_no_link_above(&private) {
                fs::create_dir_all(real.parent().unwrap_or(&real))
                    .and_then(|()| copy_tree(&private, &real, Existing::IsReplaced))
                    .with_context(|| format!("cannot write {}", real.display()))?;
            }
        }
        Ok(())
    }
}

/// Whatever is done to a path that has one is done to the user's own files.
fn has_no_link_above(path: &Path) -> bool {
    !path.ancestors().skip(1).any(Path::is_symlink)
}

fn replace_with_link(path: &Path, target: &Path) -> io::Result<()> {
    remove_tree(path)?;
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    os::symlink(target, path)
}

impl Sandbox for DiskSandbox<'_> {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn relocate(&self, text: &[u8]) -> Bytes {
        let mut known = self.prepared.relocated.borrow_mut();
        let relocate = || self.prepared.copy.borrow().relocation().text(text);
        known.entry(text.into()).or_insert_with(relocate).clone()
    }

    fn source_of(&self, original: &Path) -> PathBuf {
        self.prepared.copy.borrow().source_of(original)
    }

    fn sessions(&self) -> &dyn Sessions {
        &self.state
    }

    fn copy_in(&self, original: &Path) -> Result<bool, AdapterError> {
        let copied = self.prepared.copy.borrow_mut().copy_in(original);
        Ok(copied.with_context(|| format!("cannot copy {}", original.display()))?)
    }

    fn share(&self, private: &Path, real: &Path) -> Result<(), AdapterError> {
        if !has_no_link_above(private) {
            return Ok(());
        }
        self.note_change(private);
        self.shared.borrow_mut().push((private.into(), real.into()));
        // Where a link takes a privilege, as on Windows, the path is copied back instead.
        if real.exists() && replace_with_link(private, real).is_err() {
            copy_tree(real, private, Existing::IsReplaced)?;
        }
        Ok(())
    }

    /// All take their turns in the same order, so none waits for one that waits for it.
    fn claim(
        &self,
        entries: &BTreeSet<PathBuf>,
        to_set_aside: &BTreeSet<PathBuf>,
    ) -> Result<(), AdapterError> {
        for entry in entries {
            let claim = Claim::on(entry);
            self.await_turn(&claim)?;
            if !claim.entry_exists() {
                continue;
            }
            if to_set_aside.contains(entry) {
                let moved = self.set_aside(&claim, entry).context("run.files");
                moved.inspect_err(|_| claim.withdraw())?;
            } else {
                claim.withdraw();
            }
        }
        Ok(())
    }

    fn note_changes(&self, changes: Option<Vec<PathBuf>>) {
        let mut known = self.prepared.changes.borrow_mut();
        match (known.as_mut(), changes) {
            (Some(known), Some(changes)) => known.extend(changes),
            _ => *known = None,
        }
    }

    fn keep(&self) {
        self.prepared.folder.keep();
    }

    fn close(self: Box<Self>) -> Result<(), AdapterError> {
        let released = claims::release_all_of(self.prepared.folder.path());
        let copied_back = self.copy_back();
        if !self.prepared.folder.is_kept() {
            self.owner.idle.replace(Some(self.prepared));
        }
        Ok(released.and(copied_back)?)
    }
}
