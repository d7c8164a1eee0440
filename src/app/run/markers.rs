//! Gives the shell scripts of a sandbox the markers that report their lines.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::isolation::Isolation;
use super::options::Marked;
use crate::app::services::Services;
use crate::domain::files::{FileKind, is_cache, way_between};
use crate::domain::lines::{ShellScript, is_shell_script, may_be_shell_script};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::ports::FileContent;

const LARGEST_SCRIPT: u64 = 1 << 20;
const LONGEST_FIRST_LINE: u64 = 128;

#[derive(Default)]
pub struct Markers {
    pub scripts: Vec<ShellScript>,
    pub log: PathBuf,
}

impl Markers {
    /// The scripts are named as from the working folder of `outside`.
    pub(super) fn write(
        outside: &Services,
        isolation: &Isolation,
        marked: &Marked,
    ) -> Result<Self, AdapterError> {
        let (sandbox, view) = (&isolation.sandbox, outside.files);
        let layout = sandbox.layout();
        let mut markers = Self {
            scripts: Vec::new(),
            log: layout.job().join("lines"),
        };
        sandbox.note_changes(Some(vec![markers.log.clone()]));
        let project = layout.copy_of(&layout.originals[0].path());
        for (path, state) in view.walk(&project, &|path| !is_cache(path)).entries {
            let is_small_file = state.kind == FileKind::File && state.length <= LARGEST_SCRIPT;
            if !is_small_file || !may_be_shell_script(&path) || !is_script(outside, &path) {
                continue;
            }
            let original = layout.original_of(&path).unwrap_or(path.clone());
            let name = name_from_here(outside, &original);
            if matches!(marked, Marked::Only(names) if !names.contains(&name)) {
                continue;
            }
            let script = ShellScript::new(name, Bytes::from(&*view.read(&path)?));
            sandbox.note_changes(Some(vec![path.clone()]));
            markers.add(outside, script, &path, state.mode)?;
        }
        Ok(markers)
    }

    /// Writes the script to `path` with its markers.
    pub(super) fn add(
        &mut self,
        services: &Services,
        script: ShellScript,
        path: &Path,
        mode: Option<u32>,
    ) -> Result<(), AdapterError> {
        let content = script.with_markers(self.scripts.len(), &self.log);
        self.scripts.push(script);
        services
            .workspace
            .write_file(path, FileContent::Bytes(&content), mode)
    }
}

pub(super) fn name_from_here(outside: &Services, file: &Path) -> String {
    let here = outside.places.workdir.last().cloned().unwrap_or_default();
    let name = way_between(&here.path(), file).unwrap_or_default();
    name.path().display().to_string()
}

fn is_script(services: &Services, path: &Path) -> bool {
    let mut head = Vec::new();
    let read = |file: Box<dyn Read>| file.take(LONGEST_FIRST_LINE).read_to_end(&mut head);
    services.files.open(path).map(read).is_ok() && is_shell_script(path, &head)
}
