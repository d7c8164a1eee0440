//! The words in the project's files. A value that stands there is a constant, though the script
//! that the command line names does not spell it out.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use crate::domain::files::{FileKind, FileView};
use crate::domain::system::DEFAULT_STATE_FOLDER;
use crate::domain::text::{Bytes, stable_hash};

const MOST_ENTRIES: usize = 20_000;
const LARGEST_FILE: u64 = 1 << 20;
const MOST_BYTES: u64 = 32 << 20;
const FOREIGN_FOLDERS: [&str; 6] = [
    ".git",
    ".venv",
    "node_modules",
    "target",
    "__pycache__",
    DEFAULT_STATE_FOLDER,
];

type Hashes = HashSet<u64>;

/// The files are read at the first question, which most recordings never ask.
pub struct ProjectWords(LazyLock<Hashes, Box<dyn FnOnce() -> Hashes + Send>>);

impl Default for ProjectWords {
    fn default() -> Self {
        Self(LazyLock::new(Box::new(Hashes::new)))
    }
}

impl ProjectWords {
    /// Only the files that were there before `began` count.
    pub fn under(root: Bytes, began: Duration, view: impl FileView + Send + 'static) -> Self {
        Self(LazyLock::new(Box::new(move || {
            read(&view, &root.path(), began)
        })))
    }

    /// Whether each word of the text is in a file, or in the name of one.
    pub fn mentions(&self, text: &[u8]) -> bool {
        words(text).all(|word| self.0.contains(&word))
    }
}

fn words(text: &[u8]) -> impl Iterator<Item = u64> {
    let words = text.split(|byte| !byte.is_ascii_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(|word| stable_hash([&*word.to_ascii_lowercase()]))
}

/// The folders nearest to the root are read first, since that is where settings are.
fn read(view: &dyn FileView, root: &Path, began: Duration) -> Hashes {
    let mut hashes = Hashes::new();
    let mut paths = vec![root.to_owned()];
    let mut bytes = 0;
    let mut next = 0;
    while next < paths.len().min(MOST_ENTRIES) && bytes < MOST_BYTES {
        let path = paths[next].clone();
        next += 1;
        let name = path.file_name().unwrap_or_default();
        let Some(state) = view.state(&path) else {
            continue;
        };
        let is_old = view
            .changed_at(&path)
            .is_some_and(|changed| changed < began);
        if is_old {
            hashes.extend(words(name.as_encoded_bytes()));
        }
        let is_foreign = next > 1 && FOREIGN_FOLDERS.iter().any(|foreign| name == *foreign);
        if state.kind == FileKind::Folder && !is_foreign {
            let names = view.names_in(&path).unwrap_or_default();
            paths.extend(names.iter().map(|name| path.join(name)));
        } else if state.kind == FileKind::File && is_old && state.length <= LARGEST_FILE {
            let content = view.read(&path).unwrap_or_default();
            bytes += state.length;
            if !content.contains(&0) {
                hashes.extend(words(&content));
            }
        }
    }
    hashes
}
