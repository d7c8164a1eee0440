//! Reads the files whose content `expect` checks, as the run has left them.

use std::collections::BTreeMap;

use super::context::Update;
use super::trial::Tried;
use crate::app::intercept::look;
use crate::app::services::Services;
use crate::domain::pattern::{Scope, Variables, filled_in};
use crate::domain::replay::{Call, Finding, MemoryProgress, Progress, Question};
use crate::domain::scenario::FileCheck;
use crate::domain::text::Bytes;

impl Update<'_> {
    /// The keys are the paths as they are written. A file that cannot be read is left out.
    pub(super) fn left_files(&self, there: &Services, tried: &Tried) -> BTreeMap<Bytes, Bytes> {
        let places = &tried.facts.places;
        let variables = Variables::new(self.valid.meta(), places, there.environment);
        let mut progress = MemoryProgress::default();
        for entry in &tried.journal {
            progress.apply(entry);
        }
        let captured = |name: &str| (&progress as &dyn Progress).captured(name);
        let scope = Scope::new(&variables, &captured);
        let folder = places.workdir.first().cloned().unwrap_or_default();

        let mut files = BTreeMap::new();
        for file in self.parsed.scenario.expect.iter().flat_map(|it| &it.files) {
            let can_follow = matches!(
                file.check,
                FileCheck::Content(_) | FileCheck::Data(_) | FileCheck::Sha256(_)
            );
            let Ok(named) = filled_in(&scope, &file.path) else {
                continue;
            };
            let path = folder.path().join(named.text.path());
            // Opening a named pipe would wait for a writer.
            if !can_follow || named.varies || there.workspace.is_special(&path) {
                continue;
            }
            let mut call = Call::default();
            look(
                there.workspace,
                &mut call,
                path,
                Question::Content,
                Default::default(),
            );
            if let Some(Finding::Content(content)) = call.files.into_values().next() {
                files.insert(file.path.clone(), content);
            }
        }
        files
    }
}
