//! Finds the files that are tests, or scenarios of any kind.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use walkdir::{DirEntry, WalkDir};

use super::console::Terminal;
use super::files::fixtures::FixtureFolder;
use super::state::Folder;
use super::templates::RENDERERS;
use super::yaml::{YamlFile, YamlKind, kind_of_file};
use crate::domain::system::DEFAULT_STATE_FOLDER;
use crate::domain::validation::validate_with_branches;
use crate::ports::{Console, ScenarioSource};

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
const SKIPPED: [&str; 7] = [
    ".git",
    ".hg",
    ".svn",
    ".terraform",
    "node_modules",
    "vendor",
    DEFAULT_STATE_FOLDER,
];
/// Build tools and Python put these files into the folders that they fill.
const MARKS_OF_TOOLS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

#[derive(Default)]
pub struct Discovery {
    /// They are sorted, and none is there twice.
    pub files: Vec<PathBuf>,
    /// The paths that were asked for and cannot be run, each with the reason.
    pub refused: Vec<(PathBuf, String)>,
    pub warnings: Vec<String>,
    /// These scenarios are not run. They may be parts of others.
    without_run: Vec<PathBuf>,
}

pub fn discover(paths: &[PathBuf]) -> Discovery {
    let mut found = Discovery::default();
    for path in paths {
        if path.is_dir() {
            found.search(path, Discovery::visit_test);
        } else if let Err(reason) = check_named(path) {
            found.refused.push((path.clone(), reason));
        } else {
            found.files.push(tidy(path));
        }
    }
    // A typo may be all that keeps such a scenario from being a test.
    let mut broken = found.without_run.clone();
    broken.retain(|file| !is_valid(file));
    if !broken.is_empty() {
        let included = included_by(found.files.iter().chain(&found.without_run));
        broken.retain(|file| !included.contains(&identity(file)));
        found.files.extend(broken);
    }
    found.files.sort();
    let mut seen = HashSet::new();
    found.files.retain(|file| seen.insert(identity(file)));
    found.warnings.sort();
    found.warnings.dedup();
    found
}

fn is_valid(file: &Path) -> bool {
    let fixtures = FixtureFolder::beside(file);
    validate_with_branches(YamlFile(file.into()).read(), &fixtures, &RENDERERS)
        .errors
        .is_empty()
}

/// An included file need not be valid by itself.
fn included_by<'a>(scenarios: impl Iterator<Item = &'a PathBuf>) -> HashSet<PathBuf> {
    let mut included = HashSet::new();
    for file in scenarios {
        let sources = YamlFile(file.clone()).read().problems.sources;
        let others = sources.files().iter().skip(1);
        included.extend(others.map(|source| identity(source.name.as_ref())));
    }
    included
}

/// A folder stands for its scenarios, without those that only others include.
pub fn files_to_validate(paths: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let found = discover_scenarios(path).files;
        ensure!(
            !found.is_empty(),
            "no scenario was found in {}",
            path.display()
        );
        let included = included_by(found.iter());
        let is_part = |file: &PathBuf| {
            included.contains(&identity(file))
                && kind_of_file(file).is_ok_and(|it| it != YamlKind::Test)
        };
        files.extend(found.into_iter().filter(|file| !is_part(file)));
    }
    Ok(files)
}

pub fn discover_scenarios(folder: &Path) -> Discovery {
    let mut found = Discovery::default();
    found.search(folder, Discovery::visit_scenario);
    found.files.sort();
    found.warnings.sort();
    found
}

/// A folder stands for its tests. A file is taken as it is, since with a command it needs no `run`.
pub fn scenario_files(paths: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let found = discover(std::slice::from_ref(path));
        ensure!(
            !found.files.is_empty(),
            "no test was found in {}",
            path.display()
        );
        for warning in &found.warnings {
            Terminal.note(&format!("warning: {warning}"));
        }
        files.extend(found.files);
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(identity(file)));
    Ok(files)
}

fn check_named(path: &Path) -> Result<(), String> {
    let unreadable = |error| format!("cannot read {}: {error}", path.display());
    if !fs::metadata(path).map_err(unreadable)?.is_file() {
        return Err(format!("{} is not a regular file", path.display()));
    }
    let kind = kind_of_file(path).map_err(unreadable)?;
    if kind == YamlKind::Other || (kind == YamlKind::Scenario && is_valid(path)) {
        return Err(format!(
            "{} is not a test: it needs meta and run at its top level",
            path.display()
        ));
    }
    Ok(())
}

fn tidy(path: &Path) -> PathBuf {
    path.strip_prefix(".").unwrap_or(path).into()
}

/// The absolute path of a file, with only its folder resolved. A link to a scenario is a scenario of
/// its own, since `run.cwd` counts from where the link is.
pub fn identity(file: &Path) -> PathBuf {
    let resolved = dunce::canonicalize(file.with_file_name("."));
    match (resolved, file.file_name()) {
        (Ok(folder), Some(name)) => folder.join(name),
        _ => std::path::absolute(file).unwrap_or(file.into()),
    }
}

impl Discovery {
    /// Links to folders are not followed, since they lead in circles or out of the project.
    fn search(&mut self, root: &Path, visit: fn(&mut Self, &Path)) {
        let mut entries = WalkDir::new(root).min_depth(1).into_iter();
        while let Some(entry) = entries.next() {
            match entry {
                Ok(entry) if !entry.file_type().is_dir() => {
                    let path = tidy(entry.path());
                    if has_scenario_extension(&path) && path.is_file() {
                        visit(self, &path);
                    }
                }
                Ok(entry) if self.passes_over(&entry) => entries.skip_current_dir(),
                Ok(_) => {}
                Err(error) if error.depth() == 0 => {
                    self.refused.push((root.into(), error.to_string()))
                }
                Err(error) => self.warnings.push(format!("not searched: {error}")),
            }
        }
    }

    fn passes_over(&mut self, folder: &DirEntry) -> bool {
        let path = tidy(folder.path());
        let scenario = path.with_extension("");
        if path.extension().is_some_and(|ending| ending == "fixtures") {
            if has_scenario_extension(&scenario) && !scenario.exists() {
                self.warnings.push(format!(
                    "{} has no scenario, so it can be deleted unless another one refers to it",
                    path.display()
                ));
            }
            return true;
        }
        SKIPPED.iter().any(|name| folder.file_name() == *name)
            || Folder::parse(&path).is_some()
            || MARKS_OF_TOOLS.iter().any(|mark| path.join(mark).exists())
    }

    fn visit_scenario(&mut self, path: &Path) {
        match kind_of_file(path) {
            Ok(YamlKind::Other) => {}
            Ok(_) => self.files.push(path.into()),
            Err(error) => self
                .warnings
                .push(format!("cannot read {}: {error}", path.display())),
        }
    }

    fn visit_test(&mut self, path: &Path) {
        match kind_of_file(path) {
            Ok(YamlKind::Other) => {}
            Ok(YamlKind::Scenario) => self.without_run.push(path.into()),
            Ok(_) if is_set_aside(path) => self.warnings.push(format!(
                "{} was left by a recording that did not succeed, and is not run; rename or delete it",
                path.display()
            )),
            Ok(_) => self.files.push(path.into()),
            Err(error) => self.warnings.push(format!("cannot read {}: {error}", path.display())),
        }
    }
}

fn has_scenario_extension(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    EXTENSIONS
        .iter()
        .any(|known| ending.eq_ignore_ascii_case(known))
}

/// Whether the name is like `NAME.failed-1.yaml`.
fn is_set_aside(path: &Path) -> bool {
    let stem = path.with_extension("");
    let tag = stem.extension().unwrap_or_default().to_string_lossy();
    match tag.split_once('-') {
        Some(("failed" | "interrupted", number)) => number.parse::<u32>().is_ok(),
        _ => false,
    }
}
