//! The paths that a call names, and where they lead.

use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;

use super::view::{FileKind, FileView};
use crate::domain::text::Bytes;

const MOST_LINKS: usize = 40;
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
    follow(view, PathBuf::new(), path, &mut Vec::new())
}

/// The links that [`resolve`] follows, as far as it gets.
pub fn links_on_way(view: &dyn FileView, path: &Path) -> Vec<PathBuf> {
    let mut links = Vec::new();
    let _ = follow(view, PathBuf::new(), path, &mut links);
    links
}

/// Like [`resolve`], but a link at the very end stays a link.
pub fn resolve_parent(view: &dyn FileView, path: &Path) -> Result<PathBuf, TooManyLinks> {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => Ok(resolve(view, parent)?.join(name)),
        _ => resolve(view, path),
    }
}

/// The relative path from one folder to another, with `/` on every system. It is `None` if they are
/// the same. Neither may have a link or a `..` in it.
pub fn way_between(from: &Path, to: &Path) -> Option<Bytes> {
    let pairs = from.components().zip(to.components());
    let shared = pairs.take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return Some(Bytes::from_os(to));
    }
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let way = up.chain(to.components().skip(shared));
    let names = Vec::from_iter(way.map(|part| part.as_os_str().as_encoded_bytes()));
    (!names.is_empty()).then(|| Bytes(bstr::join("/", names)))
}

fn follow(
    view: &dyn FileView,
    mut at: PathBuf,
    path: &Path,
    links: &mut Vec<PathBuf>,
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
                    if links.len() == MOST_LINKS {
                        return Err(TooManyLinks);
                    }
                    links.push(at.join(name));
                    at = follow(view, at, &target, links)?;
                }
                _ => at.push(name),
            },
        }
    }
    Ok(at)
}
