//! Reads what matching needs to know of a file.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::domain::files::{FileKind, changed_after, names_under, resolve, tree_digest};
use crate::domain::limits;
use crate::domain::replay::{Call, Finding, Question};
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, digest_of, digest_of_stream};
use crate::ports::Workspace;

/// Adds the answer to the call. `began` is when the session did.
pub fn look(
    workspace: &dyn Workspace,
    call: &mut Call,
    path: PathBuf,
    question: Question,
    began: Duration,
) {
    let finding = match question {
        Question::TreeDigest => Finding::Digest(tree_digest(workspace, &path)),
        Question::Changes => Finding::Changes(changed_after(workspace, &path, began)),
        _ if workspace.state(&path).is_none() => Finding::Missing,
        Question::Existence => Finding::Present { is_empty: false },
        _ if is_folder(workspace, &path) => in_folder(workspace, &path, question),
        Question::Names => Finding::Unreadable("it is not a folder".into()),
        _ if workspace.is_special(&path) => in_pipe(workspace, call, &path, question),
        _ => in_file(workspace, &path, question).unwrap_or_else(unreadable),
    };
    call.files.insert((path, question), finding);
}

/// Whether looking at its content would use it up.
pub fn is_pipe(workspace: &dyn Workspace, path: &Path) -> bool {
    workspace.is_special(path) && !is_folder(workspace, path)
}

fn unreadable(error: AdapterError) -> Finding {
    Finding::Unreadable(error.to_string())
}

fn is_folder(workspace: &dyn Workspace, path: &Path) -> bool {
    let state = resolve(workspace, path)
        .ok()
        .and_then(|target| workspace.state(&target));
    state.is_some_and(|state| state.kind == FileKind::Folder)
}

fn in_folder(workspace: &dyn Workspace, path: &Path, question: Question) -> Finding {
    if question == Question::Names {
        return names_under(workspace, path).map_or_else(unreadable, Finding::Names);
    }
    if question != Question::Presence {
        return Finding::Unreadable("it is a folder".into());
    }
    match workspace.names_in(path) {
        Ok(names) => Finding::Present {
            is_empty: names.is_empty(),
        },
        Err(error) => unreadable(error),
    }
}

/// A pipe can be read only once, so every answer about it comes from its content.
fn in_pipe(workspace: &dyn Workspace, call: &mut Call, path: &Path, question: Question) -> Finding {
    call.has_drained_pipe = true;
    let key = (path.to_owned(), Question::Content);
    let read = || in_file(workspace, path, Question::Content).unwrap_or_else(unreadable);
    match (call.files.entry(key).or_insert_with(read), question) {
        (Finding::Content(content), Question::Presence) => Finding::Present {
            is_empty: content.is_empty(),
        },
        (Finding::Content(content), Question::Digest) => Finding::Digest(digest_of(content)),
        (content, _) => content.clone(),
    }
}

fn in_file(
    workspace: &dyn Workspace,
    path: &Path,
    question: Question,
) -> Result<Finding, AdapterError> {
    let file = workspace.open(path)?;
    if question == Question::Digest {
        return Ok(Finding::Digest(digest_of_stream(file)?));
    }
    let most = if question == Question::Presence {
        0
    } else {
        limits::INPUT_BYTES
    };
    let mut content = Vec::new();
    file.take(most as u64 + 1).read_to_end(&mut content)?;
    if question == Question::Presence {
        Ok(Finding::Present {
            is_empty: content.is_empty(),
        })
    } else if content.len() > most {
        Err(AdapterError::new(
            "it is larger than the limit of 256 MiB; compare it by sha256",
        ))
    } else {
        Ok(Finding::Content(Bytes(content)))
    }
}
