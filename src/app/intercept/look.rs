//! Reads what matching needs to know of a file, or of an input that may be huge.

use std::io::Read;
use std::mem;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::domain::files::{FileKind, FileState, changed_after, names_under, resolve, tree_digest};
use crate::domain::limits;
use crate::domain::replay::{Call, FileFacts, Question};
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, digest_of, digest_of_stream, hexadecimal};
use crate::ports::{Caller, Input, Want, Workspace};

const PIECE: usize = 1 << 16;
const LONGEST_SILENCE: Duration = Duration::from_secs(24 * 3600);

/// Adds the answer to the call. `began` is when the session did.
pub fn look(
    workspace: &dyn Workspace,
    call: &mut Call,
    path: PathBuf,
    question: Question,
    began: Duration,
) {
    let finding = match question {
        Question::TreeDigest => FileFacts::Digest(tree_digest(workspace, &path)),
        Question::Changes => FileFacts::Changes(changed_after(workspace, &path, began)),
        _ if workspace.state(&path).is_none() => FileFacts::Missing,
        Question::Existence => FileFacts::Present { is_empty: false },
        Question::Mode => FileFacts::Mode(followed(workspace, &path).and_then(|it| it.mode)),
        Question::Target => FileFacts::Target(link_target(workspace, &path)),
        _ if is_folder(workspace, &path) => in_folder(workspace, &path, question),
        Question::Names => FileFacts::Unreadable("it is not a folder".into()),
        _ if workspace.is_special(&path) => in_pipe(workspace, call, &path, question),
        _ => in_file(workspace, &path, question).unwrap_or_else(unreadable),
    };
    call.files.insert((path, question), finding);
}

/// Whether looking at its content would use it up.
pub fn is_pipe(workspace: &dyn Workspace, path: &Path) -> bool {
    workspace.is_special(path) && !is_folder(workspace, path)
}

fn unreadable(error: AdapterError) -> FileFacts {
    FileFacts::Unreadable(error.to_string())
}

fn link_target(workspace: &dyn Workspace, path: &Path) -> Option<Bytes> {
    match workspace.state(path)?.kind {
        FileKind::Link(target) => Some(Bytes::from_os(target)),
        _ => None,
    }
}

/// The state of what a path leads to.
fn followed(workspace: &dyn Workspace, path: &Path) -> Option<FileState> {
    workspace.state(&resolve(workspace, path).ok()?)
}

fn is_folder(workspace: &dyn Workspace, path: &Path) -> bool {
    followed(workspace, path).is_some_and(|state| state.kind == FileKind::Folder)
}

fn in_folder(workspace: &dyn Workspace, path: &Path, question: Question) -> FileFacts {
    if question == Question::Names {
        return names_under(workspace, path).map_or_else(unreadable, FileFacts::Names);
    }
    if question != Question::Presence {
        return FileFacts::Unreadable("it is a folder".into());
    }
    match workspace.names_in(path) {
        Ok(names) => FileFacts::Present {
            is_empty: names.is_empty(),
        },
        Err(error) => unreadable(error),
    }
}

/// A pipe can be read only once, so every answer about it comes from its content.
fn in_pipe(
    workspace: &dyn Workspace,
    call: &mut Call,
    path: &Path,
    question: Question,
) -> FileFacts {
    call.has_drained_pipe = true;
    let key = (path.to_owned(), Question::Content);
    let read = || in_file(workspace, path, Question::Content).unwrap_or_else(unreadable);
    match (call.files.entry(key).or_insert_with(read), question) {
        (FileFacts::Content(content), Question::Presence) => FileFacts::Present {
            is_empty: content.is_empty(),
        },
        (FileFacts::Content(content), Question::Digest) => FileFacts::Digest(digest_of(content)),
        (content, _) => content.clone(),
    }
}

fn in_file(
    workspace: &dyn Workspace,
    path: &Path,
    question: Question,
) -> Result<FileFacts, AdapterError> {
    let file = workspace.open(path)?;
    if question == Question::Digest {
        return Ok(FileFacts::Digest(digest_of_stream(file)?));
    }
    let most = if question == Question::Presence {
        0
    } else {
        limits::INPUT_BYTES
    };
    let mut content = Vec::new();
    file.take(most as u64 + 1).read_to_end(&mut content)?;
    if question == Question::Presence {
        Ok(FileFacts::Present {
            is_empty: content.is_empty(),
        })
    } else if content.len() > most {
        Err(AdapterError::new(
            "it is larger than the limit of 256 MiB; compare it by sha256",
        ))
    } else {
        Ok(FileFacts::Content(Bytes(content)))
    }
}

/// Adds stdin to the call, or only its digest if it is above the limit.
pub fn read_or_digest_stdin(caller: &dyn Caller, call: &mut Call) -> Result<(), AdapterError> {
    let mut kept = mem::take(&mut call.heard);
    let mut hasher = Sha256::new_with_prefix(&kept);
    let mut length = kept.len();
    while let Input::Data(piece) = caller.read(Want::UpTo(PIECE), LONGEST_SILENCE)? {
        hasher.update(&piece);
        length += piece.len();
        if length <= limits::INPUT_BYTES {
            kept.extend(piece);
        }
    }
    if length <= limits::INPUT_BYTES {
        call.stdin = Some(Bytes(kept));
    } else {
        call.stdin_digest = Some(hexadecimal(hasher));
    }
    Ok(())
}
