//! Writes a revision into the files that a scenario was read from, and leaves the rest of them as it is.

mod collection;
mod document;
mod merge;
mod model;
mod outline;
mod steps;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::load::parse_replaced;
use crate::domain::scenario::{ParsedScenario, Scenario};
use crate::domain::update::Revision;
use document::Document;
use merge::Merge;
use model::{Model, field, items};
use outline::Outline;
use steps::{StepEditor, change_step};

pub struct Patched {
    /// The new text of each file that changes, by its index among the sources.
    pub texts: BTreeMap<usize, String>,
    pub parsed: ParsedScenario,
}

/// Fails unless the new texts read back as the revision.
pub fn patch(old: &ParsedScenario, revision: &Revision) -> Result<Patched> {
    let sources = old.findings.sources.files().iter();
    let mut documents: Vec<_> = sources
        .map(|file| Document::new(&file.name, &file.text))
        .collect();
    let patched = edit(&mut documents, &old.scenario, revision)
        .and_then(|()| read_back(&mut documents, &revision.scenario));
    let shared = documents
        .iter()
        .find_map(|document| Some((document.name, document.shared_line?)));
    match (patched, shared) {
        (Err(error), Some((name, line))) => Err(error.context(format!(
            "{name}:{line}: what must change here is shared through an anchor, an alias or a merge key; write it out, and update again"
        ))),
        (patched, _) => patched,
    }
}

fn edit(documents: &mut [Document], old: &Scenario, revision: &Revision) -> Result<()> {
    let outline = &Outline::of(documents)?;
    ensure!(
        outline.paths.len() == old.steps.len(),
        "the steps cannot be told apart in the text"
    );
    let new = &revision.scenario;
    // The models differ only by the new stubs, since a changed one may lie in another file.
    let (added, kept): (Vec<_>, Vec<_>) = new
        .stubs
        .iter()
        .partition(|stub| stub.origin.span.is_none());
    let before = Model::of_settings(old, old.own_stubs().cloned().collect())?;
    let model = &Model::of_settings(new, old.own_stubs().chain(added).cloned().collect())?;
    let document = &mut documents[0];
    Merge { document, model }.fields(&outline.roots[0], &before.node, &model.node)?;

    for (stub, changed) in old.stubs.iter().zip(kept).filter(|(old, new)| old != new) {
        let span = stub
            .origin
            .span
            .context("a stub has no place in any file")?;
        let file = span.file.index();
        let written = field(&outline.roots[file], "stubs")
            .map(items)
            .unwrap_or_default();
        let node = written.iter().find(|node| node.span.start == span.start);
        let node = node.context("a stub is not where it was read")?;
        change_step(&mut documents[file], node, stub, changed)?;
    }
    let old = &old.steps;
    StepEditor {
        documents,
        outline,
        old,
        revision,
    }
    .edit()
}

fn read_back(documents: &mut [Document], wanted: &Scenario) -> Result<Patched> {
    let mut texts = BTreeMap::new();
    let mut replaced = Vec::new();
    for (index, document) in documents.iter_mut().enumerate() {
        let text = document.finish()?;
        if text != document.text {
            texts.insert(index, text.clone());
        }
        replaced.push((Path::new(document.name), text));
    }
    let parsed = parse_replaced(documents[0].name, &replaced);
    if let Some(problem) = parsed.findings.errors.first() {
        bail!("the patched text would not load: {}", problem.message);
    }
    if let Some(difference) = wanted.difference_from(&parsed.scenario) {
        bail!("the patched text would get {difference} wrong");
    }
    Ok(Patched { texts, parsed })
}
