//! Judges the calls that change files.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use super::state::{Barrier, error};
use crate::adapters::files::claims::Claim;
use crate::adapters::seal::caller::Thread;
use crate::adapters::seal::guarded::{FileCall, LastLink, Named, at, path};
use crate::adapters::seal::listener::{Notice, NoticeReply};
use crate::adapters::seal::paths::resolved;
use crate::domain::isolation::{Attempt, Restart, Zone};
use crate::domain::text::Bytes;

const UNCHANGED_ID: u32 = u32::MAX;
const MODE_BITS: u32 = 0o7777;

#[derive(Clone, Copy, PartialEq)]
pub enum FileChange {
    /// It fails if something is there.
    Create,
    /// It leaves alone what is there.
    CreateIfMissing,
    CreateOrWrite,
    Write,
    /// It takes a file or an empty folder.
    Remove,
    MoveAway,
    Replace,
    Mode(u32),
    Owner(u32, u32),
    Times,
    Attributes,
}

impl FileChange {
    fn may_create(self) -> bool {
        use FileChange::{Create, CreateIfMissing, CreateOrWrite, Replace};
        matches!(self, Create | CreateIfMissing | CreateOrWrite | Replace)
    }

    fn is_removal(self) -> bool {
        matches!(self, Self::Remove | Self::MoveAway)
    }

    /// The answer to a call that would change nothing, as in `mkdir -p /usr` or `rm -f` of a missing file.
    fn answer_if_idle(self, path: &Path) -> Option<NoticeReply> {
        let existing = match path.symlink_metadata() {
            Ok(existing) => existing,
            Err(missing) => {
                let code = missing.raw_os_error()?;
                let has_folder = code == libc::ENOENT && path.parent()?.is_dir();
                let may_be_there = code == libc::EACCES;
                let is_possible = may_be_there || (self.may_create() && has_folder);
                return (!is_possible).then_some(NoticeReply::Fail(code));
            }
        };
        let has_entries = || fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_some());
        let keeps = |new: u32, old: u32| new == UNCHANGED_ID || new == old;
        match self {
            Self::Create => Some(NoticeReply::Fail(libc::EEXIST)),
            Self::CreateIfMissing => Some(NoticeReply::Proceed),
            Self::Write | Self::CreateOrWrite if existing.is_dir() => {
                Some(NoticeReply::Fail(libc::EISDIR))
            }
            Self::Remove if existing.is_dir() && has_entries() => {
                Some(NoticeReply::Fail(libc::ENOTEMPTY))
            }
            Self::Mode(mode) if mode & MODE_BITS == existing.mode() & MODE_BITS => {
                Some(NoticeReply::Return(0))
            }
            Self::Owner(user, group)
                if keeps(user, existing.uid()) && keeps(group, existing.gid()) =>
            {
                Some(NoticeReply::Return(0))
            }
            _ => None,
        }
    }
}

/// The file that a call means, with no link above its last name.
fn file_of(notice: &Notice, named: Named, change: FileChange) -> io::Result<PathBuf> {
    let argument = |index: usize| notice.arguments[index];
    let descriptor = named.descriptor.map(|index| argument(index) as i32);
    let given = match named.path.map(argument) {
        // `futimens` is `utimensat` with no path.
        Some(0) if change == FileChange::Times && descriptor.is_some() => PathBuf::new(),
        Some(address) => notice.caller.read_path(address)?,
        None => PathBuf::new(),
    };
    let text = given.as_os_str().as_bytes();
    let is_about_entry = change.may_create() || change.is_removal();
    let is_descriptor = descriptor.is_some_and(|number| number != libc::AT_FDCWD);
    if text.is_empty() && (is_about_entry || !is_descriptor) {
        return Err(error(libc::ENOENT));
    }
    let has_flag = |index, flag: i32| argument(index) as i32 & flag != 0;
    let names_folder = text.ends_with(b"/") || text.ends_with(b"/.");
    let follows = match named.last_link {
        _ if names_folder && !is_about_entry => true,
        LastLink::Followed => true,
        LastLink::Kept => false,
        LastLink::KeptByFlag(index) => !has_flag(index, libc::AT_SYMLINK_NOFOLLOW),
        LastLink::FollowedByFlag(index) => has_flag(index, libc::AT_SYMLINK_FOLLOW),
    };
    let folder = descriptor.unwrap_or(libc::AT_FDCWD);
    resolved(notice.caller, folder, &given, follows)
}

/// The files that a call would change, as far as they can be told.
pub fn changed_files(notice: &Notice, call: FileCall) -> Vec<PathBuf> {
    let named = match call {
        FileCall::Open { file, .. } | FileCall::Truncate(file) => vec![file],
        FileCall::Create(file) | FileCall::Remove(file) | FileCall::Link(_, file) => vec![file],
        FileCall::Rename(from, to) => vec![from, to],
        FileCall::Creat => vec![path(0, LastLink::Followed)],
        // These leave the content as it is, or only might change it.
        _ => Vec::new(),
    };
    let file = |named| file_of(notice, named, FileChange::Replace);
    named.into_iter().flat_map(file).collect()
}

impl Barrier {
    pub(super) fn on_file_call(
        &mut self,
        notice: &Notice,
        call: FileCall,
    ) -> io::Result<NoticeReply> {
        let argument = |index: usize| notice.arguments[index] as u32;
        let (file, change) = match call {
            FileCall::Open { file, flags } => {
                return self.on_open(notice, file, argument(flags) as i32);
            }
            FileCall::Openat2 => {
                let mut flags = [0; 4];
                notice.caller.read(notice.arguments[2], &mut flags)?;
                return self.on_open(notice, at(0, LastLink::Followed), i32::from_ne_bytes(flags));
            }
            FileCall::Rename(from, to) => return self.on_rename(notice, from, to),
            FileCall::Link(from, to) => return self.on_link(notice, from, to),
            FileCall::Creat => (path(0, LastLink::Followed), FileChange::CreateOrWrite),
            FileCall::Truncate(file) => (file, FileChange::Write),
            FileCall::Create(file) => (file, FileChange::Create),
            FileCall::Remove(file) => (file, FileChange::Remove),
            FileCall::Mode { file, mode } => (file, FileChange::Mode(argument(mode))),
            FileCall::Owner { file, user } => {
                (file, FileChange::Owner(argument(user), argument(user + 1)))
            }
            FileCall::Times(file) => (file, FileChange::Times),
            FileCall::Attributes(file) => (file, FileChange::Attributes),
        };
        self.on_named(notice, file, change)
    }

    fn on_named(
        &mut self,
        notice: &Notice,
        file: Named,
        change: FileChange,
    ) -> io::Result<NoticeReply> {
        Ok(self.on_change(notice.caller, &file_of(notice, file, change)?, change))
    }

    fn on_open(&mut self, notice: &Notice, mut file: Named, flags: i32) -> io::Result<NoticeReply> {
        let has = |flag: i32| flags & flag == flag;
        let writes = flags & (libc::O_ACCMODE | libc::O_TRUNC) != 0;
        let change = match (has(libc::O_CREAT), writes) {
            // A file with no name is no change until it is linked.
            _ if has(libc::O_TMPFILE) || has(libc::O_PATH) => return Ok(NoticeReply::Proceed),
            (false, false) => return Ok(NoticeReply::Proceed),
            (true, _) if has(libc::O_EXCL) => FileChange::Create,
            (true, true) => FileChange::CreateOrWrite,
            (true, false) => FileChange::CreateIfMissing,
            (false, true) => FileChange::Write,
        };
        if has(libc::O_NOFOLLOW) && self.is_session_state(notice, file)? {
            return Ok(NoticeReply::Proceed);
        }
        if change == FileChange::Create || has(libc::O_NOFOLLOW) {
            file.last_link = LastLink::Kept;
        }
        self.on_named(notice, file, change)
    }

    /// Every intercepted call opens such files, so they are known without a search for links.
    fn is_session_state(&self, notice: &Notice, file: Named) -> io::Result<bool> {
        let address = file.path.map_or(0, |index| notice.arguments[index]);
        let given = notice.caller.read_path(address)?;
        let goes_up = given.components().any(|part| part == Component::ParentDir);
        Ok(!goes_up && given.starts_with(self.rules.layout.state.path()))
    }

    fn on_rename(&mut self, notice: &Notice, from: Named, to: Named) -> io::Result<NoticeReply> {
        let from = file_of(notice, from, FileChange::MoveAway)?;
        from.symlink_metadata()?;
        match self.on_change(notice.caller, &from, FileChange::MoveAway) {
            NoticeReply::Proceed => self.on_named(notice, to, FileChange::Replace),
            refusal => Ok(refusal),
        }
    }

    /// A second name would let the test change a file outside. Programs then copy it, as between two disks.
    fn on_link(&mut self, notice: &Notice, from: Named, to: Named) -> io::Result<NoticeReply> {
        let from = file_of(notice, from, FileChange::Attributes)?;
        match self.rules.zone(&from) {
            Zone::Private => self.log.note_change(&from),
            Zone::Writable => {}
            Zone::Shared(entry) if self.is_nested || self.own_entries.contains(&entry) => {}
            _ => {
                from.symlink_metadata()?;
                return Ok(NoticeReply::Fail(libc::EXDEV));
            }
        }
        self.on_named(notice, to, FileChange::Create)
    }

    pub(super) fn on_change(
        &mut self,
        caller: Thread,
        path: &Path,
        change: FileChange,
    ) -> NoticeReply {
        let zone = self.rules.zone(path);
        match &zone {
            Zone::Writable => return NoticeReply::Proceed,
            Zone::Private => {
                if change.answer_if_idle(path).is_none() {
                    self.log.note_change(path);
                }
                return NoticeReply::Proceed;
            }
            Zone::Device => match change {
                FileChange::Write | FileChange::CreateOrWrite => return NoticeReply::Proceed,
                FileChange::Times => return NoticeReply::Return(0),
                _ => {}
            },
            Zone::Shared(entry) => {
                if let Some(answer) = self.on_shared_change(entry, path, change) {
                    return answer;
                }
            }
            Zone::Linked | Zone::Closed => {}
        }
        if let Some(answer) = change.answer_if_idle(path) {
            return answer;
        }
        let is_git_at_work = change == FileChange::Times && self.rules.is_borrowed_object(path);
        if is_git_at_work || self.rules.is_side_change(path, change.is_removal()) {
            return NoticeReply::Fail(libc::EROFS);
        }
        let attempt = match self.shown(path) {
            shown if change.is_removal() => Attempt::Remove(shown),
            shown if path.symlink_metadata().is_err() => Attempt::Create(shown),
            shown => Attempt::Change(shown),
        };
        if zone == Zone::Linked {
            let refusal = Self::refusal(caller, attempt);
            return self.restart(Restart::Copy(refusal, Bytes::from_os(path)));
        }
        self.refuse(caller, attempt)
    }

    /// Gives no answer if the entry was there before, and so is the user's.
    fn on_shared_change(
        &mut self,
        entry: &Path,
        path: &Path,
        change: FileChange,
    ) -> Option<NoticeReply> {
        let claim = Claim::on(entry);
        if self.is_nested {
            let is_users = claim.entry_exists() && claim.holder().is_none();
            return (!is_users).then_some(NoticeReply::Proceed);
        }
        if let Some(answer) = self.answer_if_claimed(entry, &claim) {
            return Some(answer);
        }
        if let Some(idle) = change.answer_if_idle(path) {
            // Another test may have made it just now.
            return self.answer_if_claimed(entry, &claim).or(Some(idle));
        }
        let layout = &self.rules.layout;
        let is_in_entry = |folder: &Bytes| folder.path().starts_with(entry);
        if is_in_entry(&layout.base) || layout.originals.iter().any(is_in_entry) {
            return None;
        }
        if !claim.take(&layout.base.path()).ok()? {
            return Some(self.restart(Restart::Wait(Bytes::from_os(entry))));
        }
        if claim.entry_exists() {
            claim.withdraw();
            return None;
        }
        self.own_entries.insert(entry.into());
        Some(NoticeReply::Proceed)
    }

    fn answer_if_claimed(&mut self, entry: &Path, claim: &Claim) -> Option<NoticeReply> {
        if claim.holder()? != self.rules.layout.base.path() {
            return Some(self.restart(Restart::Wait(Bytes::from_os(entry))));
        }
        claim.renew();
        self.own_entries.insert(entry.into());
        Some(NoticeReply::Proceed)
    }

    /// A test must not see another's entry, or miss the user's while that is set aside.
    pub fn on_look(&mut self, given: &Path) -> Option<NoticeReply> {
        if self.is_nested || !given.is_absolute() {
            return None;
        }
        let Zone::Shared(entry) = self.rules.zone(given) else {
            return None;
        };
        let is_taken = Claim::on(&entry).holder()? != self.rules.layout.base.path();
        is_taken.then(|| self.restart(Restart::Wait(Bytes::from_os(entry))))
    }
}
