//! Notes what a recorded script does by itself, and finds out what it starts.

use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;
use std::time::SystemTime;

use super::barrier::changed_files;
use super::guarded::FileCall;
use super::interpreter::interpreter_of;
use super::listener::Notice;
use super::paths::{base_name, in_real_folder};
use super::rights::needs_rights;
use super::session::SealedSession;
use crate::adapters::environment::now;
use crate::adapters::files::ignored::is_ignored;
use crate::domain::seal::ProgramFacts;

impl SealedSession {
    pub fn note_file_call(&mut self, notice: &Notice, call: FileCall) {
        let Some(activity) = &mut self.log.activity else {
            return;
        };
        for path in changed_files(notice, call) {
            if path.starts_with("/dev") {
                continue;
            }
            activity.note_change(&path, now());
            let is_open = matches!(call, FileCall::Open { .. } | FileCall::Creat);
            if is_open && !activity.written.contains(&path) && activity.takes(&path) {
                let output = notice.caller.proc("fd/1").metadata();
                if let Some(pipe) = output
                    .ok()
                    .filter(|it| it.file_type().is_fifo() && activity.takes(&path))
                {
                    activity.writers_pipes.insert(path.clone(), pipe.ino());
                }
                activity.written.insert(path);
            }
        }
    }

    /// A search of `PATH` begins with the intercepts, so it shows as a look at one that is missing.
    pub fn note_look(&mut self, path: &Path) {
        let is_search = self.is_among_intercepts(path);
        let Some(activity) = &mut self.log.activity else {
            return;
        };
        if is_search {
            if path.symlink_metadata().is_err() && activity.takes(path) {
                activity.sought.insert(base_name(path).into());
            }
        } else if path.starts_with(&self.home)
            && !activity.folders.contains(path)
            && path.is_dir()
            && activity.takes(path)
        {
            activity.folders.insert(path.into());
        }
    }

    pub fn note_start(&mut self, path: &Path) {
        if let Some(activity) = &mut self.log.activity {
            activity.started.insert(base_name(path).into());
        }
    }

    pub fn facts_of(&self, program: &Path) -> ProgramFacts {
        let real = in_real_folder(program);
        let made = program.metadata().and_then(|file| file.created());
        let made = made.map(|time| time.duration_since(SystemTime::UNIX_EPOCH));
        let (activity, project) = (self.log.activity.as_ref(), self.rules.project.as_ref());
        ProgramFacts {
            needs_rights: needs_rights(program),
            is_new: matches!(made, Ok(Ok(time)) if time >= self.began),
            has_shebang: interpreter_of(program).is_some(),
            is_written_by_script: activity.is_some_and(|it| it.written.contains(&real)),
            is_ignored: project.is_some_and(|project| is_ignored(&project.path(), &real)),
        }
    }
}
