//! The entries of a `files` event in a script file, which have the fields of `respond.files`.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::file_effect::{FileEffect, FileSource};
use super::tree_file::parse_mode;
use crate::domain::text::{Bytes, is_default};

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    path: Bytes,
    #[serde(skip_serializing_if = "is_default")]
    content: Option<Bytes>,
    #[serde(skip_serializing_if = "is_default")]
    from: Option<Bytes>,
    #[serde(skip_serializing_if = "is_default")]
    tree: Option<Bytes>,
    #[serde(skip_serializing_if = "is_default")]
    link: Option<Bytes>,
    #[serde(default, skip_serializing_if = "is_default")]
    folder: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    remove: bool,
    #[serde(skip_serializing_if = "is_default")]
    mode: Option<String>,
}

impl Entry {
    fn of(file: &FileEffect) -> Self {
        let mut entry = Self {
            path: file.path.clone(),
            mode: file.mode.map(|mode| format!("{mode:04o}")),
            ..Self::default()
        };
        match file.source.clone() {
            FileSource::Content(content) => entry.content = Some(content),
            FileSource::From(fixture) => entry.from = Some(fixture),
            FileSource::Tree(fixture) => entry.tree = Some(fixture),
            FileSource::Link(target) => entry.link = Some(target),
            FileSource::Folder => entry.folder = true,
            FileSource::Remove => entry.remove = true,
        }
        entry
    }

    fn into_effect(self) -> Result<FileEffect, &'static str> {
        let sources = [
            self.content.map(FileSource::Content),
            self.from.map(FileSource::From),
            self.tree.map(FileSource::Tree),
            self.link.map(FileSource::Link),
            self.folder.then_some(FileSource::Folder),
            self.remove.then_some(FileSource::Remove),
        ];
        let mut given = sources.into_iter().flatten();
        let (Some(source), None) = (given.next(), given.next()) else {
            return Err("a file needs exactly one of content, from, tree, link, folder and remove");
        };
        let mode = self.mode.as_deref().map(parse_mode).transpose()?;
        if mode.is_some() && matches!(source, FileSource::Link(_) | FileSource::Remove) {
            return Err("a link or a removal has no mode");
        }
        Ok(FileEffect {
            path: self.path,
            source,
            mode,
        })
    }
}

pub fn serialize<S: Serializer>(files: &[FileEffect], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(files.iter().map(Entry::of))
}

pub fn deserialize<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<FileEffect>, D::Error> {
    let entries = Vec::<Entry>::deserialize(deserializer)?.into_iter();
    entries
        .map(|entry| entry.into_effect().map_err(D::Error::custom))
        .collect()
}
