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
use outline::DocumentShape;
use steps::{StepEditor, change_step};

pub struct Patched {
    /// The new text of each file that changes, by its index among the sources.
    pub texts: BTreeMap<usize, String>,
    pub parsed: ParsedScenario,
}

/// Fails unless the new texts read back as the revision.
pub fn patch(old: &ParsedScenario, revision: &Revision) -> Result<Patched> {
    let sources = old.problems.sources.files().iter();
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
    let outline = &DocumentShape::of(documents)?;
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
        documents: &mut *documents,
        outline,
        old,
        revision,
    }
    .edit()?;
    // This comes last, since a new section may begin where the last step has gained a line.
    let document = &mut documents[0];
    Merge { document, model }.fields(&outline.roots[0], &before.node, &model.node)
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
    if let Some(problem) = parsed.problems.errors.first() {
        bail!("the patched text would not load: {}", problem.message);
    }
    if let Some(difference) = wanted.difference_from(&parsed.scenario) {
        bail!("the patched text would get {difference} wrong");
    }
    Ok(Patched { texts, parsed })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::adapters::yaml::load::parse_scenario;
    use crate::domain::update::Lineage::{self, Moved, New, Stays};

    const OLD: &str = "\
meta: {name: s}  # Kept.
steps:
  # First.
  - match: {argv: [ship, 'one']}
  # Second.
  - match:
      argv: [ship, two]  # Beside.
";

    fn patched(old: &str, new_steps: &str, lineage: &[Lineage]) -> Result<String> {
        let new = format!("{{meta: {{name: s}}, steps: [{new_steps}]}}");
        let revision = Revision {
            scenario: parse_scenario("s.yaml", new.as_bytes()).scenario,
            lineage: lineage.into(),
        };
        let mut texts = patch(&parse_scenario("s.yaml", old.as_bytes()), &revision)?.texts;
        Ok(texts.remove(&0).unwrap_or(old.into()))
    }

    fn steps(words: &[&str]) -> String {
        let step = |word| format!("{{match: {{argv: [ship, {word}]}}}}");
        Vec::from_iter(words.iter().map(step)).join(", ")
    }

    #[test]
    fn only_the_word_that_changed_is_rewritten() {
        let stay = [Stays(0), Stays(1)];
        assert_eq!(patched(OLD, &steps(&["one", "two"]), &stay).unwrap(), OLD);
        assert_eq!(
            patched(OLD, &steps(&["one", "six"]), &stay).unwrap(),
            OLD.replace("two", "six")
        );
    }

    #[test]
    fn a_comment_goes_where_its_step_goes() {
        let (head, rest) = OLD.split_at(OLD.find("  # First").unwrap());
        let (first, second) = rest.split_at(rest.find("  # Second").unwrap());
        assert_eq!(
            patched(OLD, &steps(&["two"]), &[Stays(1)]).unwrap(),
            [head, second].concat()
        );
        assert_eq!(
            patched(OLD, &steps(&["two", "one"]), &[Stays(1), Moved(0)]).unwrap(),
            [head, second, first].concat()
        );
    }

    #[test]
    fn a_new_step_leaves_the_old_text_whole() {
        let lineage = [Stays(0), Stays(1), New];
        let text = patched(OLD, &steps(&["one", "two", "six"]), &lineage).unwrap();
        assert!(text.strip_prefix(OLD).unwrap().contains("[ship, six]"));
    }
}
