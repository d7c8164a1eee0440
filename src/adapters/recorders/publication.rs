//! Puts a recorded scenario and its fixtures in place without ever harming an earlier recording.
//!
//! Renaming the scenario file is the one step that switches over. Fixtures keep their names, so the
//! new ones cannot simply go in beside the old. They first go in under their hashes, with a
//! scenario that refers to those. That frees the lasting names for a second switch.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::fixture_folder::{RecordedFixtures, move_into_place};
use crate::adapters::yaml::{self, parse_scenario};
use crate::domain::recording::name_fixtures;
use crate::domain::scenario::Scenario;

pub struct Publication<'a> {
    /// This folder has the fixtures under their hashes, and keeps them.
    pub staged: &'a Path,
    pub destination: &'a Path,
    /// It is asked at the last moment at which the earlier recording is whole.
    pub is_called_off: &'a dyn Fn() -> bool,
}

/// A scenario's text, and for each fixture that it refers to the name of the staged file.
struct Edition {
    text: String,
    fixtures: BTreeMap<String, String>,
}

impl Publication<'_> {
    /// Returns false if it was called off, and so has changed nothing.
    pub fn publish(&self, scenario: &Scenario) -> Result<bool> {
        let mut named = scenario.clone();
        let names = name_fixtures(&mut named);
        let mut folder = RecordedFixtures::of(self.destination);
        let mut editions = Vec::new();
        if names.keys().any(|name| folder.has(name)) {
            let hashes = names.values().map(|hash| (hash.clone(), hash.clone()));
            editions.push(self.edition(scenario.clone(), hashes.collect())?);
        }
        editions.push(self.edition(named, names.clone())?);

        let earlier = fs::read(self.destination).unwrap_or_default();
        let installed = self.install(&editions, &mut folder);
        if let Ok(true) = installed {
            let kept: BTreeSet<&str> = names.keys().map(String::as_str).collect();
            folder.keep_only(&kept, &earlier);
        } else {
            folder.undo();
        }
        installed.with_context(|| format!("cannot write {}", self.destination.display()))
    }

    fn edition(
        &self,
        mut scenario: Scenario,
        fixtures: BTreeMap<String, String>,
    ) -> Result<Edition> {
        let folder_name = RecordedFixtures::folder_name(self.destination);
        for path in scenario.fixture_paths() {
            *path = format!("{folder_name}/{path}").into();
        }
        let text = yaml::emit(&scenario);
        check_reads_back(&text, &scenario)?;
        Ok(Edition { text, fixtures })
    }

    fn install(&self, editions: &[Edition], folder: &mut RecordedFixtures) -> io::Result<bool> {
        for (index, edition) in editions.iter().enumerate() {
            self.add_fixtures(edition, folder)?;
            if index == 0 && (self.is_called_off)() {
                return Ok(false);
            }
            self.switch_to(&edition.text)?;
            folder.commit();
        }
        Ok(true)
    }

    fn add_fixtures(&self, edition: &Edition, folder: &mut RecordedFixtures) -> io::Result<()> {
        let twin = self.staged.join("twin");
        let mut linked = HashSet::new();
        for (name, hash) in &edition.fixtures {
            match fs::remove_file(&twin) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
            // Two fixtures must not be one file, or an edit of one would change the other.
            let source = self.staged.join(hash);
            if !linked.insert(hash) || fs::hard_link(&source, &twin).is_err() {
                fs::copy(&source, &twin)?;
            }
            folder.add(&twin, name)?;
        }
        Ok(())
    }

    fn switch_to(&self, text: &str) -> io::Result<()> {
        let staged = self.staged.join("scenario");
        fs::write(&staged, text)?;
        if let Ok(earlier) = fs::metadata(self.destination) {
            fs::set_permissions(&staged, earlier.permissions())?;
        }
        // A link to the scenario stays a link.
        let file = dunce::canonicalize(self.destination).unwrap_or(self.destination.into());
        move_into_place(&staged, &file)
    }
}

fn check_reads_back(text: &str, scenario: &Scenario) -> Result<()> {
    let reloaded = parse_scenario("", text.as_bytes());
    if let Some(problem) = reloaded.findings.errors.first() {
        bail!("the scenario does not read back: {}", problem.message);
    }
    ensure!(
        reloaded.scenario.without_origins() == *scenario,
        "the scenario does not read back: it differs from what was recorded"
    );
    Ok(())
}
