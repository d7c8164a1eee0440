//! Finds the files that a call is given to read, and tells the old from those written during the run.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::paths::{links_on_way, named_paths, resolve};
use super::trees::name_within;
use super::view::{FileKind, FileState, FileView};
use crate::domain::system::{Places, REPOSITORY, temporary_folders};
use crate::domain::text::Bytes;

/// A larger folder is not checked, since every call that names it would have to walk it.
const MOST_WALKED: usize = 20_000;
/// Of a folder that changed, this many entries are checked, the latest first.
const MOST_PER_FOLDER: usize = 32;
/// What these hold differs from run to run, even where the script does the same.
const UNREPEATABLE_FOLDERS: [&str; 2] = [".git", "__pycache__"];

pub struct InputSearch<'a> {
    pub view: &'a dyn FileView,
    pub cwd: &'a Path,
    pub places: &'a Places,
    /// This folder is ours, and changes in every run.
    pub state_folder: &'a Path,
    /// When the run began, by the clock that stamps files.
    pub began: Duration,
}

#[derive(Debug)]
pub enum FoundInput {
    /// Nothing at or under this path, whose links are resolved, has changed since the run began.
    Old {
        path: PathBuf,
        is_folder: bool,
    },
    /// The path is as an argument spelt it, followed by any names within that folder.
    Written {
        path: PathBuf,
        state: FileState,
        changed_at: Duration,
        is_in_folder: bool,
    },
    Made(MadeFolder),
}

/// A folder that was created during the run, with all that it held when a call named it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MadeFolder {
    /// The path is as an argument spelt it.
    pub path: Bytes,
    /// The folder itself comes first, with an empty name.
    pub entries: Vec<FolderEntry>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FolderEntry {
    pub name: Bytes,
    pub changed_at: Duration,
}

impl MadeFolder {
    pub fn names(&self) -> impl Iterator<Item = &Bytes> {
        self.entries.iter().skip(1).map(|entry| &entry.name)
    }
}

/// The texts in a call that may name something to read, each once.
pub fn input_paths(argv: &[Bytes]) -> Vec<Bytes> {
    let mut paths = Vec::new();
    for text in named_paths(argv) {
        for marker in ["@", "file://", "fileb://"] {
            if let Some((_, path)) = text.split_once_str(marker) {
                // In a form field of curl, its type follows the path.
                paths.extend(path.split_str(";").next().map(Bytes::from));
            }
        }
        paths.push(text);
    }
    let mut seen = HashSet::new();
    paths.retain(|path| !path.is_empty() && seen.insert(path.to_vec()));
    paths
}

/// The descriptor that a path such as `/dev/fd/63` stands for, unless it is a standard stream.
pub fn descriptor_of(path: &[u8]) -> Option<i32> {
    let folders: [&[u8]; 2] = [b"/dev/fd/", b"/proc/self/fd/"];
    let digits = folders
        .iter()
        .find_map(|folder| path.strip_prefix(*folder))?;
    let number = digits.to_str().ok()?.parse().ok()?;
    (number > 2).then_some(number)
}

impl InputSearch<'_> {
    pub fn find(&self, argv: &[Bytes]) -> Vec<FoundInput> {
        let mut seen = HashSet::new();
        let mut found = Vec::new();
        for text in input_paths(argv) {
            let path: PathBuf = text.path().components().collect();
            let whole = self.cwd.join(&path);
            let is_device = whole.starts_with("/dev") || whole.starts_with("/proc");
            if !is_device
                && self.view.state(&whole).is_some()
                && let Ok(real) = resolve(self.view, &whole)
                && self.may_check(&real)
            {
                let linked_at = self.linked_during_run(&whole);
                // A new link could lead elsewhere, so no other name of its target stands in for it.
                let key = if linked_at.is_some() { &whole } else { &real };
                if seen.insert(key.clone()) {
                    found.extend(self.look_at(&path, &real, linked_at));
                }
            }
        }
        found
    }

    /// When the run last made or changed a link on the way to a path.
    fn linked_during_run(&self, path: &Path) -> Option<Duration> {
        let links = links_on_way(self.view, path);
        links
            .iter()
            .filter_map(|link| self.change_during_run(link))
            .max()
    }

    /// What lies outside the places belongs to this machine, and a place itself holds too much.
    fn may_check(&self, real: &Path) -> bool {
        let mut places = vec![PathBuf::from("/tmp"), PathBuf::from("/var/tmp")];
        for (_, spellings) in self.places.folders() {
            places.extend(spellings.iter().map(|folder| folder.path().into_owned()));
        }
        places.retain(|place| place.parent().is_some());
        let is_in_place = places.iter().any(|place| real.starts_with(place));
        let is_own = self.is_own_folder(real);
        let holds_place = places
            .iter()
            .any(|place| place.starts_with(real) && !(is_own && place == real));
        let touches_state = resolve(self.view, self.state_folder)
            .is_ok_and(|state| state.starts_with(real) || real.starts_with(state));
        is_in_place && !holds_place && !touches_state
    }

    /// Whether a test was given this folder for itself, as it is `tmp_path` by pytest.
    fn is_own_folder(&self, real: &Path) -> bool {
        let is_it = |folder: &Bytes| folder.path() == real;
        let mut named = self.places.named.iter();
        let temporary = temporary_folders(&self.places.tmpdir);
        named.any(|(name, spellings)| name != REPOSITORY && spellings.iter().any(is_it))
            && temporary
                .iter()
                .any(|outer| real.starts_with(outer.path()) && !is_it(outer))
            && !self
                .places
                .workdir
                .iter()
                .chain(&self.places.home)
                .any(is_it)
    }

    /// What lies behind a new link counts as written, since the script chose it.
    fn look_at(&self, spelt: &Path, real: &Path, linked_at: Option<Duration>) -> Vec<FoundInput> {
        let Some(entries) = self.entries_under(real) else {
            return Vec::new();
        };
        let written_at = |path: &Path| self.change_during_run(path).or(linked_at);
        let mut changed = HashSet::new();
        for (path, _) in &entries {
            if written_at(path).is_some() {
                changed.extend(path.ancestors());
            }
        }
        let mut found = Vec::new();
        for (path, state) in &entries {
            let inner = path.strip_prefix(real).unwrap_or(path);
            if is_unrepeatable(inner) {
                continue;
            }
            let is_folder = state.kind == FileKind::Folder;
            if !changed.contains(&**path) {
                let is_topmost =
                    path == real || path.parent().is_some_and(|up| changed.contains(up));
                // An empty folder is not checked in, so elsewhere the script must make it.
                let is_empty =
                    is_folder && self.view.names_in(path).is_ok_and(|all| all.is_empty());
                let has_content = state.kind == FileKind::File || (is_folder && !is_empty);
                if is_topmost && has_content && !self.may_have_moved(path) {
                    let path = path.clone();
                    found.push(FoundInput::Old { path, is_folder });
                }
            } else if state.kind == FileKind::File
                && let Some(changed_at) = written_at(path)
            {
                found.push(FoundInput::Written {
                    path: spelt.components().chain(inner.components()).collect(),
                    state: state.clone(),
                    changed_at,
                    is_in_folder: path != real,
                });
            }
        }
        let made = self
            .made_folder(spelt, real, &entries)
            .map(FoundInput::Made);
        made.into_iter().chain(latest(found)).collect()
    }

    fn made_folder(
        &self,
        spelt: &Path,
        real: &Path,
        listed: &[(PathBuf, FileState)],
    ) -> Option<MadeFolder> {
        let ((_, root), inner) = listed.split_first()?;
        let was_empty = || {
            inner
                .iter()
                .all(|(path, _)| self.change_during_run(path).is_some())
        };
        let is_new =
            self.view.made_at(real)? >= self.began || (self.is_own_folder(real) && was_empty());
        if root.kind != FileKind::Folder || !is_new || inner.len() > MOST_PER_FOLDER {
            return None;
        }
        let mut entries = Vec::new();
        for (path, _) in listed {
            let name = name_within(real, path);
            if is_unrepeatable(&name.path()) {
                return None;
            }
            entries.push(FolderEntry {
                name,
                changed_at: self.view.changed_at(path)?,
            });
        }
        Some(MadeFolder {
            path: Bytes::from_os(spelt),
            entries,
        })
    }

    fn entries_under(&self, root: &Path) -> Option<Vec<(PathBuf, FileState)>> {
        let count = Cell::new(0);
        let listing = self.view.walk(root, &|_| {
            count.set(count.get() + 1);
            count.get() <= MOST_WALKED
        });
        let is_whole = listing.error.is_none() && count.get() <= MOST_WALKED;
        is_whole.then_some(listing.entries)
    }

    fn change_during_run(&self, path: &Path) -> Option<Duration> {
        self.view
            .changed_at(path)
            .filter(|time| *time >= self.began)
    }

    /// Moving a folder leaves the times of its content alone, and gives it a change that is no
    /// modification.
    fn may_have_moved(&self, path: &Path) -> bool {
        let holds_workdir = |folder: &Path| {
            let mut spellings = self.places.workdir.iter();
            spellings.any(|workdir| workdir.path().starts_with(folder))
        };
        let folders = path.ancestors().skip(1);
        folders.take_while(|up| !holds_workdir(up)).any(|folder| {
            let modified = self.view.state(folder).and_then(|state| state.modified);
            let changed = self.change_during_run(folder);
            changed.is_some() && changed != modified
        })
    }
}

fn is_unrepeatable(inner: &Path) -> bool {
    inner
        .iter()
        .any(|name| UNREPEATABLE_FOLDERS.iter().any(|known| name == *known))
}

/// The entries that fit under the cap, in the order of their paths.
fn latest(found: Vec<FoundInput>) -> Vec<FoundInput> {
    let mut numbered: Vec<_> = found.into_iter().enumerate().collect();
    numbered.sort_by_key(|(_, input)| match input {
        FoundInput::Written { changed_at, .. } => Reverse(*changed_at),
        FoundInput::Old { .. } | FoundInput::Made(_) => Reverse(Duration::ZERO),
    });
    numbered.truncate(MOST_PER_FOLDER);
    numbered.sort_by_key(|(position, _)| *position);
    numbered.into_iter().map(|(_, input)| input).collect()
}

#[cfg(test)]
mod tests {
    use std::ffi::OsString;
    use std::io::Read;

    use super::*;
    use crate::domain::files::fake::FakeFiles;
    use crate::domain::system::AdapterError;

    /// Whatever has `new` in its last name was changed during the run.
    struct Dated<'a>(&'a FakeFiles);

    impl FileView for Dated<'_> {
        fn state(&self, path: &Path) -> Option<FileState> {
            self.0.state(path)
        }

        fn changed_at(&self, path: &Path) -> Option<Duration> {
            let is_new = path.file_name()?.to_str()?.contains("new");
            Some(Duration::from_secs(if is_new { 2 } else { 0 }))
        }

        fn names_in(&self, folder: &Path) -> Result<Vec<OsString>, AdapterError> {
            self.0.names_in(folder)
        }

        fn open(&self, path: &Path) -> Result<Box<dyn Read>, AdapterError> {
            self.0.open(path)
        }
    }

    fn inputs(files: &FakeFiles, line: &str) -> Vec<String> {
        let argv: Vec<Bytes> = line.split(' ').map(Bytes::from).collect();
        let places = Places {
            workdir: vec!["/srv/work".into()],
            ..Places::default()
        };
        let search = InputSearch {
            view: &Dated(files),
            cwd: Path::new("/srv/work"),
            places: &places,
            state_folder: Path::new("/srv/work/tests/state"),
            began: Duration::from_secs(1),
        };
        let show = |input| match input {
            FoundInput::Old { path, .. } => format!("old {}", path.display()),
            FoundInput::Made(folder) => format!("made {}", folder.path),
            FoundInput::Written { path, .. } => format!("written {}", path.display()),
        };
        search.find(&argv).into_iter().map(show).collect()
    }

    #[test]
    fn a_file_is_found_however_an_argument_names_it() {
        let files = FakeFiles::default();
        files.file("/srv/work/new", "");
        for line in [
            "new",
            "-f=new",
            "@new",
            "-F a=@new;type=x",
            "file://new",
            "fileb://new new",
        ] {
            assert_eq!(inputs(&files, &format!("ship {line}")), ["written new"]);
        }
    }

    #[test]
    fn a_folder_that_changed_is_taken_apart_as_far_as_it_did() {
        let files = FakeFiles::default();
        files
            .file("/srv/work/site/new", "")
            .file("/srv/work/site/css/a", "")
            .file("/srv/work/site/.git/new", "");
        assert_eq!(
            inputs(&files, "ship site"),
            ["old /srv/work/site/css", "written site/new"]
        );
    }

    #[test]
    fn only_so_many_files_of_a_folder_are_checked() {
        let files = FakeFiles::default();
        for number in 0..50 {
            files.file(&format!("/srv/work/site/new{number}"), "");
        }
        assert_eq!(inputs(&files, "ship site").len(), MOST_PER_FOLDER);
    }

    #[test]
    fn what_belongs_to_the_machine_or_holds_the_run_is_passed_over() {
        let files = FakeFiles::default();
        files
            .file("/etc/hosts", "")
            .link("/srv/work/hosts", "/etc/hosts")
            .file("/srv/work/tests/state/log", "")
            .file("/tmp/other", "")
            .folder("/srv/work/empty");
        let line = "ship /etc/hosts hosts . /srv /tmp tests empty missing";
        assert_eq!(inputs(&files, line), [""; 0]);
    }
}
