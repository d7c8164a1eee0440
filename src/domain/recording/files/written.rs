//! Turns the files that a call wrote into entries of its response. A folder becomes one entry.

use std::collections::HashMap;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use super::fixtures::Prepared;
use crate::domain::files::name_within;
use crate::domain::recording::observed::call::{FixtureSink, RecordedCall};
use crate::domain::scenario::{FileEffect, FileSource, TreeEntry, TreeKind};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

/// A file whose path is final, but whose content waits for the language of the response.
pub struct PreparedFile {
    effect: FileEffect,
    content: Option<Prepared>,
}

impl PreparedFile {
    pub fn has_values(&self) -> bool {
        self.content.as_ref().is_some_and(Prepared::has_values)
    }
}

/// An effect, and for a folder those within it, with paths relative to it.
struct Nest<'a> {
    top: &'a FileEffect,
    within: Vec<FileEffect>,
}

/// A folder is listed before its content.
fn nests(files: &[FileEffect]) -> Vec<Nest<'_>> {
    let mut nests: Vec<Nest> = Vec::new();
    let mut folders = HashMap::<PathBuf, usize>::new();
    for file in files {
        let path = file.path.path();
        // What lies behind a `..` is not within the folders before it.
        let inner = path.ancestors().take_while(|up| up.file_name().is_some());
        let mut above = inner.filter_map(Path::parent);
        match above.find_map(|up| folders.get_key_value(up)) {
            Some((folder, &index)) => nests[index].within.push(FileEffect {
                path: name_within(folder, &path),
                ..file.clone()
            }),
            None => {
                if file.source == FileSource::Folder {
                    folders.insert(path.into(), nests.len());
                }
                nests.push(Nest {
                    top: file,
                    within: Vec::new(),
                });
            }
        }
    }
    nests
}

/// The steps from a call's files to its entries, for a writer that supplies the first three.
pub trait FileWriter {
    /// Redacts and generalises a blob of the store.
    fn file_content(&mut self, blob: &Bytes) -> Result<Prepared, AdapterError>;
    /// Redacts a path, and makes it a template.
    fn path(&mut self, text: &[u8]) -> Bytes;
    fn sink(&mut self) -> &mut dyn FixtureSink;

    fn prepare_files(&mut self, call: &RecordedCall) -> Result<Vec<PreparedFile>, AdapterError> {
        let Some(end) = &call.end else {
            return Ok(Vec::new());
        };
        let mut files = Vec::new();
        for Nest { top, within } in nests(&end.files) {
            let mut file = self.prepare_file(top)?;
            if !within.is_empty() {
                file.effect.source = FileSource::Tree(self.store_tree(&within)?);
            }
            files.push(file);
        }
        Ok(files)
    }

    fn prepare_file(&mut self, file: &FileEffect) -> Result<PreparedFile, AdapterError> {
        let mut effect = file.clone();
        let mut content = None;
        match &file.source {
            FileSource::From(blob) => content = Some(self.file_content(blob)?),
            FileSource::Link(target) => effect.source = FileSource::Link(self.path(target)),
            _ => {}
        }
        effect.path = self.path(&file.path);
        Ok(PreparedFile { effect, content })
    }

    fn store_tree(&mut self, files: &[FileEffect]) -> Result<Bytes, AdapterError> {
        let mut entries = Vec::new();
        for file in files {
            let prepared = self.prepare_file(file)?;
            entries.push(self.tree_entry(prepared)?);
        }
        self.sink().store("tree", &mut |out| {
            for (entry, content) in entries.drain(..) {
                entry.write(content, out)?;
            }
            Ok(())
        })
    }

    fn tree_entry(
        &mut self,
        file: PreparedFile,
    ) -> Result<(TreeEntry, Box<dyn Read>), AdapterError> {
        let is_template = file.has_values();
        let FileEffect { path, source, mode } = file.effect;
        let kind = match source {
            FileSource::Folder => TreeKind::Folder,
            FileSource::Link(target) => TreeKind::Link(target),
            _ if is_template => TreeKind::Template,
            _ => TreeKind::File,
        };
        let content: Box<dyn Read> = match file.content {
            Some(Prepared::Small(output)) => Box::new(Cursor::new(output.into_text(is_template).0)),
            Some(Prepared::Large(fixture)) => self.sink().reopen(&fixture)?,
            None => Box::new(io::empty()),
        };
        Ok((TreeEntry { path, kind, mode }, content))
    }

    fn finish_files(
        &mut self,
        files: Vec<PreparedFile>,
        is_template: bool,
    ) -> Result<Vec<FileEffect>, AdapterError> {
        let mut effects = Vec::new();
        for mut file in files {
            if let Some(content) = file.content {
                file.effect.source = content.into_file(is_template, self.sink())?;
            }
            effects.push(file.effect);
        }
        Ok(effects)
    }
}
