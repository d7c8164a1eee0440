//! The paths that a call names, and where they lead.

use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;

use super::view::{FileKind, FileView};
use crate::domain::text::Bytes;

const MOST_LINKS: u32 = 40;
const LONGEST_PATH: usize = 4096;
/// A long list of settings has many `=`, but a path follows one of the first.
const MOST_EQUALS_SIGNS: usize = 4;

#[derive(Debug, thiserror::Error)]
#[error("too many levels of links")]
pub struct TooManyLinks;

/// The texts in a call that may be paths: each argument, and what follows an `=` in it.
pub fn named_paths(argv: &[Bytes]) -> Vec<Bytes> {
    let mut texts: Vec<&[u8]> = Vec::new();
    for argument in argv.iter().skip(1) {
        texts.push(argument);
        for at in argument.find_iter("=").take(MOST_EQUALS_SIGNS) {
            texts.push(&argument[at + 1..]);
        }
    }
    texts.retain(|text| !text.is_empty() && text.len() < LONGEST_PATH);
    texts.into_iter().map(Bytes::from).collect()
}

/// Follows `..` and links as the system would, through parts that do not exist yet too.
pub fn resolve(view: &dyn FileView, path: &Path) -> Result<PathBuf, TooManyLinks> {
    let mut links_left = MOST_LINKS;
    follow(view, PathBuf::new(), path, &mut links_left)
}

/// Like [`resolve`], but a link at the very end stays a link.
pub fn resolve_parent(view: &dyn FileView, path: &Path) -> Result<PathBuf, TooManyLinks> {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => Ok(resolve(view, parent)?.join(name)),
        _ => resolve(view, path),
    }
}

fn follow(
    view: &dyn FileView,
    mut at: PathBuf,
    path: &Path,
    links_left: &mut u32,
) -> Result<PathBuf, TooManyLinks> {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => {
                at.pop();
            }
            Component::Prefix(_) | Component::RootDir => at.push(part),
            Component::Normal(name) => match view.state(&at.join(name)).map(|state| state.kind) {
                Some(FileKind::Link(target)) => {
                    *links_left = links_left.checked_sub(1).ok_or(TooManyLinks)?;
                    at = follow(view, at, &target, links_left)?;
                }
                _ => at.push(name),
            },
        }
    }
    Ok(at)
}
