//! Looks a project over before it is copied, to find what is too large for that.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use walkdir::WalkDir;

use super::git;
use crate::adapters::files::ignored::rules_in;
use crate::adapters::files::owned_folder::is_owned_name;
use crate::domain::limits::{COPIED_BYTES, COPIED_ENTRIES};
use crate::domain::system::is_working_state;

const LARGEST_COPIED_FILE: u64 = 256 << 20;
/// Of all that git ignores, this much is copied.
const IGNORED_ALLOWANCE: Size = Size {
    entries: 5_000,
    bytes: 256 << 20,
};
/// An ignored file of this size, such as `.env`, is copied whatever the allowance.
const SMALL_FILE: u64 = 1 << 20;
const MANY_ENTRIES: usize = 2_000;
const BLOCK: u64 = 4096;

#[derive(Clone, Copy, Default)]
struct Size {
    entries: usize,
    bytes: u64,
}

#[derive(Default)]
pub struct Survey {
    /// The project, and then the git folders that it keeps elsewhere.
    pub originals: Vec<PathBuf>,
    /// The copy has a link in the place of each of these.
    pub links: BTreeSet<PathBuf>,
    /// Each link is at or below one of these, which are far fewer.
    pub linked: Vec<PathBuf>,
    may_link: bool,
    copied: Size,
    ignored: Size,
    /// The rules of the folders above the one in hand, the outermost first.
    rules: Vec<Gitignore>,
}

/// Our own folders are no part of a project.
pub fn is_left_out(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    is_working_state(path) || is_owned_name(name)
}

/// The files below a folder that stay links even when the folder is copied.
pub fn large_files_under(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(folder).follow_root_links(false).into_iter();
    let is_large = |entry: &walkdir::DirEntry| {
        let length = entry.metadata().map_or(0, |file| file.len());
        entry.file_type().is_file() && length > LARGEST_COPIED_FILE
    };
    let large = entries.flatten().filter(is_large);
    large.map(walkdir::DirEntry::into_path)
}

impl Survey {
    pub fn of(project: &Path, may_link: bool) -> Result<Self> {
        ensure!(
            project.parent().is_some(),
            "it is the root of a file system"
        );
        let mut survey = Self {
            originals: vec![project.into()],
            may_link,
            rules: vec![
                GitignoreBuilder::new(project).build_global().0,
                rules_in(project, &project.join(".git/info/exclude")),
            ],
            ..Self::default()
        };
        let mut visited = 0;
        while let Some(original) = survey.originals.get(visited).cloned() {
            survey.visit(&original)?;
            survey.rules.clear();
            visited += 1;
        }
        Ok(survey)
    }

    /// The size of a copy that had better be in memory, where many small files are made and removed
    /// twice as fast, and are never written out.
    pub fn bytes_for_memory(&self) -> Option<u64> {
        let entries = self.copied.entries + self.ignored.entries;
        let bytes = self.copied.bytes + self.ignored.bytes + entries as u64 * BLOCK;
        // With no links, all that git ignores is copied too, and that has not been measured.
        (self.may_link && entries > MANY_ENTRIES).then_some(bytes)
    }

    fn visit(&mut self, folder: &Path) -> Result<()> {
        let mut entries = Vec::from_iter(fs::read_dir(folder).into_iter().flatten().flatten());
        // The allowance must go to the same folders on every machine.
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        let outer_rules = self.rules.len();
        if entries
            .iter()
            .any(|entry| entry.file_name() == ".gitignore")
        {
            let own = rules_in(folder, &folder.join(".gitignore"));
            self.rules.push(own);
        }
        for entry in entries {
            let path = entry.path();
            let Ok(metadata) = entry.metadata() else {
                continue;
            };
            if is_left_out(&path) || git::is_object_store(&path) {
                continue;
            }
            if entry.file_name() == ".git" && !metadata.is_dir() {
                self.add_git_folder(&path);
            }
            if self.is_ignored(&path, metadata.is_dir()) || git::is_large_file_store(&path) {
                self.weigh_ignored(path, &metadata);
            } else if metadata.len() > LARGEST_COPIED_FILE && self.may_link {
                self.links.insert(path.clone());
                self.linked.push(path);
            } else {
                self.count(&metadata)?;
                if metadata.is_dir() {
                    self.visit(&path)?;
                }
            }
        }
        self.rules.truncate(outer_rules);
        Ok(())
    }

    fn add_git_folder(&mut self, dot_git: &Path) {
        if let Some(folder) = git::folder_behind(dot_git)
            && !self.originals.iter().any(|known| folder.starts_with(known))
        {
            self.originals.push(folder);
        }
    }

    fn is_ignored(&self, path: &Path, is_folder: bool) -> bool {
        let rules = self.rules.iter().rev();
        let mut matches = rules.map(|rules| rules.matched(path, is_folder));
        let nearest = matches.find(|found| !found.is_none());
        nearest.is_some_and(|found| found.is_ignore())
    }

    fn count(&mut self, metadata: &fs::Metadata) -> Result<()> {
        self.copied.entries += 1;
        self.copied.bytes += metadata.len();
        ensure!(
            self.copied.entries <= COPIED_ENTRIES && self.copied.bytes <= COPIED_BYTES,
            "it has more than the limit of 200,000 entries or 2 GiB, besides what .gitignore names"
        );
        Ok(())
    }

    /// A large folder stays a folder, with links in it, so that a rule such as `target/` still fits it.
    fn weigh_ignored(&mut self, path: PathBuf, metadata: &fs::Metadata) {
        let is_small_file = !metadata.is_dir() && metadata.len() <= SMALL_FILE;
        if !self.may_link || is_small_file {
            return;
        }
        if let Some(total) = size_within_allowance(&path, self.ignored) {
            self.ignored = total;
            return;
        }
        if metadata.is_dir() {
            for entry in fs::read_dir(&path).into_iter().flatten().flatten() {
                if !entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                    self.links.insert(entry.path());
                }
            }
        } else {
            self.links.insert(path.clone());
        }
        self.linked.push(path);
    }
}

/// `total` with the size of a tree added, unless that is too much.
fn size_within_allowance(path: &Path, mut total: Size) -> Option<Size> {
    let entries = WalkDir::new(path).into_iter();
    for entry in entries
        .filter_entry(|entry| !is_left_out(entry.path()))
        .flatten()
    {
        total.entries += 1;
        total.bytes += entry.metadata().map_or(0, |metadata| metadata.len());
        if total.entries > IGNORED_ALLOWANCE.entries || total.bytes > IGNORED_ALLOWANCE.bytes {
            return None;
        }
    }
    Some(total)
}
