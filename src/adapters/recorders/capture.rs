//! Notices the files that a call creates or changes, and copies them before the script can touch them.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use super::log::{Log, Settings};
use crate::adapters::os::{self, Standard};
use crate::adapters::workspace::{Confinement, named_paths, resolve};
use crate::domain::limits;
use crate::domain::recording::CallStart;
use crate::domain::scenario::{FileEffect, FileSource};
use crate::domain::text::{Bytes, Glob};

/// File times are coarse, so a file changed this recently could change again without showing it.
const RECENT: Duration = Duration::from_millis(30);
const LARGEST_COMPARED: u64 = 4 << 20;

#[derive(PartialEq)]
enum State {
    File {
        length: u64,
        modified: Option<SystemTime>,
        mode: Option<u32>,
        identity: Option<(u64, u64)>,
    },
    Link(PathBuf),
    Folder {
        empty: bool,
    },
}

impl State {
    fn of(path: &Path) -> Option<Self> {
        let file = path.symlink_metadata().ok()?;
        Some(match file.file_type() {
            kind if kind.is_symlink() => Self::Link(fs::read_link(path).ok()?),
            kind if kind.is_dir() => Self::Folder {
                empty: fs::read_dir(path).ok()?.next().is_none(),
            },
            kind if kind.is_file() => Self::File {
                length: file.len(),
                modified: file.modified().ok(),
                mode: os::mode_of(&file),
                identity: os::identity(&file),
            },
            _ => return None,
        })
    }
}

struct Before {
    state: State,
    content: Option<Vec<u8>>,
}

pub struct FileWatch<'a> {
    settings: &'a Settings,
    argv: Vec<Bytes>,
    cwd: PathBuf,
    /// Ours, and never part of a recording.
    state_folder: PathBuf,
    before: BTreeMap<PathBuf, Before>,
}

impl<'a> FileWatch<'a> {
    pub fn before(settings: &'a Settings, call: &CallStart, log: &Log) -> Self {
        let (argv, cwd) = (call.argv.clone(), call.cwd.path().into_owned());
        let mut watch = Self {
            settings,
            argv,
            cwd,
            state_folder: log.0.root().into(),
            before: BTreeMap::new(),
        };
        for path in watch.candidates() {
            let Some(state) = State::of(&path) else {
                continue;
            };
            let is_recent = |time: SystemTime| time.elapsed().map_or(true, |age| age < RECENT);
            let is_racy = matches!(state, State::File { length, modified: Some(time), .. } if length <= LARGEST_COMPARED && is_recent(time));
            let content = is_racy.then(|| fs::read(&path).ok()).flatten();
            watch.before.insert(path, Before { state, content });
        }
        watch
    }

    /// Paths as the scenario will spell them: as the argument did, or relative to the working folder.
    fn candidates(&self) -> Vec<PathBuf> {
        let watch = &self.settings.watch;
        let named = named_paths(&self.argv)
            .filter(|_| watch.named_files)
            .map(|path| path.path().components().collect::<PathBuf>());
        let mut paths: Vec<_> = named
            .filter(|path| !path.starts_with("/proc") && !path.starts_with("/dev/fd"))
            .collect();
        let target = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
        paths.extend(Vec::from_iter(
            paths
                .iter()
                .filter(|path| !path.starts_with("/dev"))
                .filter_map(target),
        ));
        for glob in &watch.file_globs {
            let (fixed, wild) = split_glob(glob);
            // It may be meant from where the recording began, or from where the call was made.
            let from_start = self
                .settings
                .places
                .workdir
                .last()
                .map(|start| start.path().join(&fixed));
            for root in [Some(self.cwd.join(&fixed)), from_start]
                .into_iter()
                .flatten()
            {
                let inside = |path: &Path| {
                    path.strip_prefix(&root)
                        .map_or(Fit::No, |inner| fit(&wild, &Vec::from_iter(inner)))
                };
                let entries = WalkDir::new(&root).into_iter().filter_entry(|entry| {
                    entry.path() != self.state_folder && inside(entry.path()) != Fit::No
                });
                let found = entries
                    .flatten()
                    .map(walkdir::DirEntry::into_path)
                    .filter(|path| inside(path) == Fit::Yes);
                paths.extend(found.map(|path| {
                    path.strip_prefix(&self.cwd)
                        .map_or(path.clone(), Path::to_owned)
                }));
            }
        }
        paths
    }

    pub fn after(self, log: &Log, call: &str) -> Result<Vec<FileEffect>> {
        let mut copier = Copier {
            log,
            call,
            effects: Vec::new(),
            seen: HashSet::new(),
            bytes: 0,
        };
        for path in self.candidates() {
            let (Some(now), before) = (State::of(&path), self.before.get(&path)) else {
                continue;
            };
            let has_changed = match (before, &now) {
                (None, _) => true,
                // Filling a folder that was empty, as one from `mktemp -d` is, amounts to creating it.
                (Some(before), State::Folder { empty }) => {
                    before.state == State::Folder { empty: true } && !empty
                }
                (Some(Before { state, content }), _) => {
                    *state != now || (content.is_some() && *content != fs::read(&path).ok())
                }
            };
            // Replay would refuse a file that a glob found outside the call's reach.
            if has_changed
                && Confinement::of(&self.argv, &self.cwd)
                    .check(&path, false)
                    .is_ok()
            {
                for entry in WalkDir::new(&path)
                    .follow_root_links(false)
                    .sort_by_file_name()
                    .into_iter()
                    .flatten()
                {
                    let existed =
                        entry.depth() == 0 && before.is_some() && entry.file_type().is_dir();
                    if !existed
                        && copier.seen.insert(
                            resolve(&self.cwd, entry.path().parent().unwrap_or(&path))?
                                .join(entry.file_name()),
                        )
                    {
                        copier.copy(entry.path()).with_context(|| {
                            format!("cannot capture {}", entry.path().display())
                        })?;
                    }
                }
            }
        }
        Ok(copier.effects)
    }
}

struct Copier<'a> {
    log: &'a Log,
    call: &'a str,
    effects: Vec<FileEffect>,
    seen: HashSet<PathBuf>,
    bytes: u64,
}

impl Copier<'_> {
    fn copy(&mut self, path: &Path) -> Result<()> {
        // Another process may have removed it by now.
        let Ok(metadata) = path.symlink_metadata() else {
            return Ok(());
        };
        let (source, mode) = if metadata.is_symlink() {
            (FileSource::Link(Bytes::from_os(fs::read_link(path)?)), None)
        } else if metadata.is_dir() {
            (FileSource::Folder, os::mode_of(&metadata))
        } else if metadata.is_file() && !is_redirection(&metadata) {
            self.bytes += metadata.len();
            ensure!(
                self.bytes <= limits::CAPTURED_BYTES,
                limits::CAPTURE_TOO_LARGE
            );
            let blob = format!("{}.{}", self.call, self.effects.len());
            io::copy(
                &mut File::open(path)?.take(metadata.len()),
                &mut self.log.0.create_file(&blob)?,
            )?;
            (FileSource::From(blob.into()), os::mode_of(&metadata))
        } else {
            return Ok(());
        };
        self.effects.push(FileEffect {
            path: Bytes::from_os(path),
            source,
            mode,
        });
        Ok(())
    }
}

/// In `tool out.txt > out.txt` the shell makes the file, and the recorded stdout fills it.
fn is_redirection(file: &Metadata) -> bool {
    let identity = |stream| {
        os::standard(stream)
            .metadata()
            .ok()
            .as_ref()
            .and_then(os::identity)
    };
    os::identity(file).is_some_and(|own| {
        [Standard::Output, Standard::Error]
            .map(identity)
            .contains(&Some(own))
    })
}

/// The folder in front of the first wildcard, and a glob for each part after it.
fn split_glob(glob: &Glob) -> (PathBuf, Vec<Glob>) {
    let mut parts = Path::new(glob.as_str())
        .components()
        .filter(|part| *part != Component::CurDir)
        .peekable();
    let fixed = std::iter::from_fn(|| {
        parts.next_if(|part| !part.as_os_str().to_string_lossy().contains(['*', '?', '[']))
    })
    .collect();
    (
        fixed,
        parts
            .filter_map(|part| part.as_os_str().to_str()?.parse().ok())
            .collect(),
    )
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    No,
    /// Something further down may fit.
    Maybe,
    Yes,
}

/// `**` stands for any number of folders, and all that is inside a folder that fits, fits.
fn fit(globs: &[Glob], parts: &[&std::ffi::OsStr]) -> Fit {
    match (globs, parts) {
        ([], _) => Fit::Yes,
        (_, []) => Fit::Maybe,
        ([glob, later @ ..], [_, deeper @ ..]) if glob.as_str() == "**" => {
            fit(later, parts).max(fit(globs, deeper))
        }
        ([glob, later @ ..], [part, deeper @ ..]) if glob.matches(&part.to_string_lossy()) => {
            fit(later, deeper)
        }
        _ => Fit::No,
    }
}
