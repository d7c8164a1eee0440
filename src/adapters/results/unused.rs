//! Finds the scenarios that no run used.

use std::collections::{BTreeSet, HashSet};
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::scenario_use::{digest_of_scenario, repository_of};
use crate::adapters::discovery::{Discovery, discover_scenarios, identity};
use crate::adapters::yaml::YamlFile;
use crate::domain::results::{Checkout, ScenarioUse};
use crate::ports::ScenarioSource;

/// Gives the scenarios under `folder` that neither a run used nor another scenario needs.
pub fn unused_scenarios(folder: &Path, uses: &BTreeSet<&ScenarioUse>) -> Result<Discovery> {
    ensure!(
        folder.is_dir(),
        "--unused needs a folder, and {} is none",
        folder.display()
    );
    let mut found = discover_scenarios(folder);
    if let Some((_, reason)) = found.refused.first() {
        bail!("cannot search {}: {reason}", folder.display());
    }
    let used =
        used_files(folder, uses).with_context(|| format!("cannot search {}", folder.display()))?;
    let mut needed = HashSet::new();
    for scenario in used.iter().chain(&found.files) {
        needed.extend(parts_of(scenario));
    }
    found.files.retain(|file| {
        let file = identity(file);
        !used.contains(&file) && !file.ancestors().any(|path| needed.contains(path))
    });
    Ok(found)
}

fn used_files(folder: &Path, uses: &BTreeSet<&ScenarioUse>) -> Result<HashSet<PathBuf>> {
    let folder = dunce::canonicalize(folder)?;
    let checkout = Checkout {
        folder: &folder,
        repository: repository_of(&folder),
        working_folder: &dunce::canonicalize(env::current_dir()?)?,
        digest_of: &digest_of_scenario,
    };
    let files = uses.iter().filter_map(|used| checkout.file_of(used));
    Ok(files
        .filter(|file| file.is_file())
        .map(|file| identity(&file))
        .collect())
}

/// The other files and folders that a scenario needs: its includes, its fixtures, and what it links to.
fn parts_of(file: &Path) -> Vec<PathBuf> {
    let parsed = YamlFile(file.into()).read();
    let included = parsed.problems.sources.files().iter().skip(1);
    let mut paths = Vec::from_iter(included.map(|source| PathBuf::from(&source.name)));
    for fixture in parsed.scenario.fixtures_of_all_tests() {
        paths.push(file.with_file_name("").join(fixture.path()));
    }
    let mut parts = Vec::from_iter(paths.iter().map(|path| identity(path)));
    paths.push(file.into());
    parts.extend(paths.iter().flat_map(dunce::canonicalize));
    let own = identity(file);
    parts.retain(|part| !own.starts_with(part));
    parts
}
