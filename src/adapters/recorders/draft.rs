//! Puts a recorded scenario and its fixtures in place without ever harming an earlier recording.
//!
//! New fixtures go in beside the old. Renaming the scenario file is then the one step that
//! switches over, and only after it are the old fixtures removed.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};

use super::fixture_folder::{HASH_DIGITS, RecordedFixtures, folder_of, move_into_place};
use crate::adapters::state::{Folder, with_root_lock};
use crate::adapters::yaml::{self, parse_scenario};
use crate::domain::recording::FixtureSink;
use crate::domain::scenario::Scenario;
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, hexadecimal};
use crate::ports::Draft;

/// Fails if the file could not be written.
pub fn check_destination(output: &Path) -> Result<()> {
    let cannot = format!("cannot write {}", output.display());
    if let Ok(existing) = fs::metadata(output) {
        let is_replaceable = existing.is_file() && !existing.permissions().readonly();
        ensure!(
            is_replaceable,
            "{cannot}: it is read-only, or not a regular file"
        );
    }
    let folder = folder_of(output);
    ensure!(
        folder.is_dir(),
        "{cannot}: there is no folder {}",
        folder.display()
    );
    tempfile::tempfile_in(folder).context(cannot)?;
    Ok(())
}

pub struct ScenarioDraft {
    pub output: PathBuf,
    pub scratch: Folder,
}

impl ScenarioDraft {
    fn destination(&self, replace: bool) -> PathBuf {
        let mut destination = self.output.clone();
        let mut number = 0;
        while !replace && destination.symlink_metadata().is_ok() {
            number += 1;
            destination = self
                .output
                .with_extension(format!("interrupted-{number}.yaml"));
        }
        destination
    }

    fn publish_at(&self, destination: &Path, mut scenario: Scenario) -> Result<()> {
        let folder_name = RecordedFixtures::folder_name(destination);
        let mut names = BTreeSet::new();
        for path in scenario.fixture_paths() {
            names.insert(path.to_string());
            *path = format!("{folder_name}/{path}").into();
        }
        let text = yaml::emit(&scenario);
        check_reads_back(&text, &scenario)?;

        let mut fixtures = RecordedFixtures::of(destination);
        let installed = fixtures
            .add(&self.scratch.path, &names)
            .and_then(|()| self.switch_to(&text, destination));
        match installed {
            Ok(()) => fixtures.keep_only(&names),
            Err(_) => fixtures.undo(),
        }
        installed.with_context(|| format!("cannot write {}", destination.display()))
    }

    fn switch_to(&self, text: &str, destination: &Path) -> io::Result<()> {
        let staged = self.scratch.path.join("scenario");
        fs::write(&staged, text)?;
        if let Ok(earlier) = fs::metadata(destination) {
            fs::set_permissions(&staged, earlier.permissions())?;
        }
        // A link to the scenario stays a link.
        let file = dunce::canonicalize(destination).unwrap_or(destination.into());
        move_into_place(&staged, &file)
    }

    fn stage(
        &self,
        extension: &str,
        fill: &mut dyn FnMut(&mut dyn Write) -> Result<(), AdapterError>,
    ) -> Result<String> {
        let staged = self.scratch.path.join("fixture");
        let hashing = Hashing {
            file: File::create(&staged)?,
            hash: Sha256::new(),
        };
        let mut writer = BufWriter::with_capacity(64 << 10, hashing);
        fill(&mut writer)?;
        let Hashing { hash, .. } = writer
            .into_inner()
            .map_err(io::IntoInnerError::into_error)?;
        let digits = hexadecimal(hash);
        let name = format!("{}.{extension}", &digits[..HASH_DIGITS]);
        fs::rename(staged, self.scratch.path.join(&name))?;
        Ok(name)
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

struct Hashing {
    file: File,
    hash: Sha256,
}

impl Write for Hashing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = self.file.write(bytes)?;
        self.hash.update(&bytes[..length]);
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl FixtureSink for ScenarioDraft {
    /// The name stays bare until `publish` knows the folder.
    fn store(
        &mut self,
        extension: &str,
        fill: &mut dyn FnMut(&mut dyn Write) -> Result<(), AdapterError>,
    ) -> Result<Bytes, AdapterError> {
        let name = self
            .stage(extension, fill)
            .context("cannot store a fixture")?;
        Ok(name.into())
    }
}

impl Draft for ScenarioDraft {
    fn publish(&mut self, scenario: &Scenario, replace: bool) -> Result<PathBuf, AdapterError> {
        // The lock keeps two recorders of one file from removing each other's fixtures.
        let published = with_root_lock(self.scratch.root(), || {
            let destination = self.destination(replace);
            self.publish_at(&destination, scenario.clone())?;
            Ok(destination)
        });
        Ok(published?)
    }
}
