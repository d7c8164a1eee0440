//! The files that a replay leaves, and their texts as the recorded run would have had them.

use std::collections::BTreeMap;
use std::path::Path;

use aho_corasick::{AhoCorasick, MatchKind};

use crate::domain::files::{FileKind, FileState, FileView, LeftEntry};
use crate::domain::recording::files::inputs::LARGEST_INPUT_FILE;
use crate::domain::scenario::{Access, test_path};
use crate::domain::system::{Places, REPOSITORY};
use crate::domain::text::Bytes;

/// A shorter value turns up by chance.
const SHORTEST_TRANSLATED: usize = 4;

#[derive(Clone, PartialEq)]
pub struct LeftFile {
    /// It is spelt as in `expect.files`.
    pub path: Bytes,
    pub kind: LeftKind,
    pub is_new: bool,
    pub access: Access,
}

#[derive(Clone, PartialEq)]
pub enum LeftKind {
    Removed,
    EmptyFolder,
    /// A large folder, or a link to a place that another machine may have elsewhere.
    Entry,
    Link(Bytes),
    /// It has its content, unless that is too large or cannot be read.
    File(Option<Bytes>),
}

impl LeftFile {
    pub fn of(entry: &LeftEntry, places: &Places, view: &dyn FileView) -> Self {
        let is_empty = || view.few_names_in(&entry.path, 0).is_some();
        let kind = match &entry.state {
            None => LeftKind::Removed,
            Some(FileState {
                kind: FileKind::Link(target),
                ..
            }) if is_own(target, places) => LeftKind::Link(Bytes::from_os(target)),
            Some(state) if state.kind == FileKind::Folder && is_empty() => LeftKind::EmptyFolder,
            Some(state) if state.kind != FileKind::File => LeftKind::Entry,
            Some(state) if state.length > LARGEST_INPUT_FILE => LeftKind::File(None),
            Some(_) => LeftKind::File(view.read(&entry.path).ok().map(Bytes)),
        };
        let file = entry.state.as_ref().filter(|it| it.kind == FileKind::File);
        let mode = file.and_then(|file| file.mode);
        Self {
            path: test_path(&entry.path, places),
            kind,
            is_new: entry.is_new,
            access: mode.map(Access::of_mode).unwrap_or_default(),
        }
    }

    pub fn translated(&self, back: &Translation) -> Self {
        let mut file = self.clone();
        file.path = back.of(&self.path);
        if let LeftKind::File(Some(content)) | LeftKind::Link(content) = &mut file.kind
            && content.text().is_some()
        {
            *content = back.of(content);
        }
        file
    }
}

/// Whether a link's target is relative, or lies in the project or the home.
fn is_own(target: &Path, places: &Places) -> bool {
    let project = places.named.get(REPOSITORY).unwrap_or(&places.workdir);
    let mut folders = project.iter().chain(&places.home);
    target.is_relative() || folders.any(|folder| target.starts_with(folder.path()))
}

/// Puts the recorded run's folders and values in the place of a replay's.
#[derive(Default)]
pub struct Translation(BTreeMap<Bytes, Bytes>);

impl Translation {
    /// Both maps give the value of each capture.
    pub fn new(
        (replayed, replayed_values): (&Places, &BTreeMap<String, Bytes>),
        (recorded, recorded_values): (&Places, &BTreeMap<String, Bytes>),
    ) -> Self {
        let mut pairs = BTreeMap::new();
        let recorded_folders = BTreeMap::from_iter(recorded.folders());
        for (name, spellings) in replayed.folders().into_iter().rev() {
            let own = recorded_folders.get(name).and_then(|own| own.first());
            pairs.extend(spellings.first().cloned().zip(own.cloned()));
        }
        for (id, value) in replayed_values {
            pairs.extend(
                recorded_values
                    .get(id)
                    .map(|own| (value.clone(), own.clone())),
            );
        }
        pairs.retain(|from, _| from.len() >= SHORTEST_TRANSLATED);
        Self(pairs)
    }

    pub fn of(&self, text: &Bytes) -> Bytes {
        let mut builder = AhoCorasick::builder();
        let search = builder
            .match_kind(MatchKind::LeftmostLongest)
            .build(self.0.keys().map(|from| &**from));
        let values = Vec::from_iter(self.0.values().map(|to| &**to));
        search.map_or(text.clone(), |search| {
            Bytes(search.replace_all_bytes(text, &values))
        })
    }
}
