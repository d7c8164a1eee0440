//! Puts a scenario and its fixtures in place together, for `record` and `update` alike.
//!
//! Renaming the scenario file is the one step that switches over, so no fixture that it refers to may
//! change before. Fixtures keep their names all the same: they first go in under their hashes, with a
//! scenario that refers to those, and that frees the lasting names for a second switch.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::fixture_folder::{RecordedFixtures, move_into_place};

pub struct Publication<'a> {
    /// This folder has the fixtures under their hashes, and keeps them.
    pub staged: &'a Path,
    pub destination: &'a Path,
    /// It is asked at the last moment at which the earlier scenario is whole.
    pub is_called_off: &'a dyn Fn() -> bool,
}

#[derive(Default)]
pub struct NewFiles {
    /// The content of each file that changes. The scenario itself comes last.
    pub files: Vec<(PathBuf, Vec<u8>)>,
    /// For the name of each new fixture, that of the staged file.
    pub fixtures: BTreeMap<String, String>,
}

#[derive(PartialEq)]
pub enum Placed {
    /// It was called off.
    Nothing,
    /// The scenario is whole, though its fixtures could not be given their lasting names.
    UnderHashes,
    Lasting,
}

impl Publication<'_> {
    /// `under_hashes` makes the same edition with the staged names. An error has changed nothing.
    pub fn publish(
        &self,
        lasting: &NewFiles,
        under_hashes: impl FnOnce() -> Result<NewFiles>,
    ) -> Result<Placed> {
        let folder = RecordedFixtures::of(self.destination);
        let needs_two_switches = lasting.fixtures.keys().any(|name| folder.has(name));
        let interim = needs_two_switches.then(under_hashes).transpose()?;
        let hashes = interim.iter().flat_map(|it| it.fixtures.keys());
        let passing = Vec::from_iter(hashes.filter(|name| !folder.has(name)));
        let first = self.switch_to(interim.as_ref().unwrap_or(lasting), self.is_called_off);
        if !first.with_context(|| format!("cannot write {}", self.destination.display()))? {
            return Ok(Placed::Nothing);
        }
        if needs_two_switches && self.switch_to(lasting, &|| false).is_err() {
            return Ok(Placed::UnderHashes);
        }
        folder.remove(passing.into_iter());
        Ok(Placed::Lasting)
    }

    fn switch_to(&self, edition: &NewFiles, is_called_off: &dyn Fn() -> bool) -> io::Result<bool> {
        let mut folder = RecordedFixtures::of(self.destination);
        let switched = self.add_fixtures(edition, &mut folder).and_then(|()| {
            if is_called_off() {
                return Ok(false);
            }
            self.replace_files(&edition.files).map(|()| true)
        });
        if !matches!(switched, Ok(true)) {
            folder.undo();
        }
        switched
    }

    fn add_fixtures(&self, edition: &NewFiles, folder: &mut RecordedFixtures) -> io::Result<()> {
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

    /// If one cannot be replaced, those before it get their old content back.
    fn replace_files(&self, files: &[(PathBuf, Vec<u8>)]) -> io::Result<()> {
        let mut replaced: Vec<(&Path, Vec<u8>)> = Vec::new();
        for (file, content) in files {
            let earlier = fs::read(file).unwrap_or_default();
            if let Err(error) = self.replace(file, content) {
                for (file, earlier) in replaced {
                    self.replace(file, &earlier).map_err(|cause| {
                        let file = file.display();
                        io::Error::other(format!("{error}, and {file} stays changed: {cause}"))
                    })?;
                }
                return Err(error);
            }
            replaced.push((file, earlier));
        }
        Ok(())
    }

    fn replace(&self, file: &Path, content: &[u8]) -> io::Result<()> {
        let staged = self.staged.join("scenario");
        fs::write(&staged, content)?;
        if let Ok(earlier) = fs::metadata(file) {
            fs::set_permissions(&staged, earlier.permissions())?;
        }
        // A link stays a link.
        move_into_place(&staged, &dunce::canonicalize(file).unwrap_or(file.into()))
    }
}
