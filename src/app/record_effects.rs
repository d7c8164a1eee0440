//! Watches the files around a real tool, and keeps what it changed.

use std::collections::BTreeSet;
use std::mem;
use std::path::{Path, PathBuf};

use crate::domain::files::{
    Added, Change, FileKind, FileSearch, FileState, FileView, FileWatch, resolve, resolve_parent,
};
use crate::domain::limits;
use crate::domain::recording::{
    Attendance, CallStart, Capture, Company, EffectNotes, Obstacle, RecordingSettings, Timeline,
    TurnEnd, Uncaptured,
};
use crate::domain::scenario::{FileEffect, FileSource};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::ports::CallRecorder;

pub struct EffectWatch<'a> {
    recorder: &'a dyn CallRecorder,
    view: &'a dyn FileView,
    start: &'a CallStart,
    cwd: &'a Path,
    files: FileWatch<'a>,
    timeline: Timeline,
    company: Option<Company>,
    /// Other processes had these open for writing as the call began or ended.
    open_elsewhere: BTreeSet<PathBuf>,
}

impl<'a> EffectWatch<'a> {
    pub fn begin(
        recorder: &'a dyn CallRecorder,
        view: &'a dyn FileView,
        start: &'a CallStart,
        cwd: &'a Path,
    ) -> Self {
        let RecordingSettings {
            watch,
            places,
            scenario,
            ..
        } = recorder.settings();
        // Whoever has gone by now has also made its last change before the files are looked at.
        let company = recorder.company();
        let search = FileSearch {
            view,
            argv: &start.argv,
            cwd,
            named: watch.named_files,
            globs: &watch.file_globs,
            start_folder: places.workdir.last().map(|folder| folder.path().into()),
            state_folder: recorder.state_folder(),
            scenario: scenario.path().into(),
            results: watch.results.as_ref().map(|file| file.path().into()),
        };
        let files = FileWatch::before(search, start.at);
        let has_others = company
            .as_ref()
            .is_some_and(|company| company.has_others || company.has_strangers);
        let mut open_elsewhere = BTreeSet::new();
        if has_others && (files.found_any() || !start.inputs.is_empty()) {
            open_elsewhere = recorder.files_open_elsewhere();
        }
        Self {
            recorder,
            view,
            start,
            cwd,
            files,
            timeline: Timeline::default(),
            company,
            open_elsewhere,
        }
    }

    pub fn end_turn(&mut self, turn: TurnEnd) {
        if self.timeline.is_followed() {
            self.timeline
                .end_turn(turn, &self.files.changes(), self.view, self.cwd);
        }
    }

    /// The files are copied now, before the script can touch them.
    pub fn finish(mut self) -> Result<(Vec<FileEffect>, EffectNotes), AdapterError> {
        let mut changes = self.files.changes();
        let added = self.files.additions(&changes);
        let mut notes = EffectNotes::default();
        let has_changes = !changes.is_empty() || !added.is_empty();
        let timeline = mem::take(&mut self.timeline);
        if !has_changes && self.start.inputs.is_empty() {
            notes.timed = timeline.into_effects();
            return Ok((Vec::new(), notes));
        }
        notes.attendance =
            Attendance::between(self.company.as_ref(), self.recorder.company().as_ref());
        if has_changes || notes.attendance != Attendance::Alone {
            self.open_elsewhere
                .extend(self.recorder.files_open_elsewhere());
        }
        notes.raced_inputs = self.raced_inputs();
        self.take_additions(added, &mut changes, &mut notes);
        changes.retain(|change| !self.is_written_by_other(&change.path, change.state.as_ref()));
        self.follow(timeline, &mut changes, &mut notes);
        // This puts a folder before its content, and leaves a removal before what replaces it.
        changes.sort_by(|one, other| one.path.cmp(&other.path));
        let files = self.keep(changes, &mut notes)?;
        Ok((files, notes))
    }

    /// Leaves out what the caller of a conversation changed, and notes when the tool changed the rest.
    fn follow(&self, timeline: Timeline, changes: &mut Vec<Change>, notes: &mut EffectNotes) {
        for Change { path, state, .. } in
            changes.extract_if(.., |change| timeline.is_callers(&change.path))
        {
            if state.is_none_or(|state| state.kind != FileKind::Folder) {
                notes.uncaptured.push(Uncaptured {
                    path: Bytes::from_os(path),
                    identity: None,
                    obstacle: Obstacle::CallersTurn,
                });
            }
        }
        notes.timed = timeline.into_effects();
        notes.timed.retain(|timed| {
            let path = timed.effect.path.path();
            !self.is_written_by_other(&path, self.view.state(&self.cwd.join(&path)).as_ref())
        });
    }

    fn raced_inputs(&self) -> Vec<usize> {
        let is_raced = |path: &Bytes| {
            let real = resolve(self.view, &self.cwd.join(path.path()));
            real.is_ok_and(|real| {
                self.open_elsewhere
                    .iter()
                    .any(|open| open.starts_with(&real))
            })
        };
        let inputs = self.start.inputs.iter().enumerate();
        let raced =
            inputs.filter(|(_, input)| input.place().is_some_and(|(path, _)| is_raced(path)));
        raced.map(|(position, _)| position).collect()
    }

    /// In `tool out.txt > out.txt` the shell makes the file, and the recorded stdout fills it.
    fn is_written_by_other(&self, path: &Path, state: Option<&FileState>) -> bool {
        let identity = state.and_then(|state| state.identity);
        let real = resolve_parent(self.view, &self.cwd.join(path));
        identity.is_some_and(|file| self.recorder.is_output(file))
            || (state.is_some() && real.is_ok_and(|real| self.open_elsewhere.contains(&real)))
    }

    /// Nothing but its timing ties an addition to the tool, so it takes a call that was alone.
    fn take_additions(
        &self,
        added: Vec<Added>,
        changes: &mut Vec<Change>,
        notes: &mut EffectNotes,
    ) {
        let attendance = notes.attendance;
        let is_in_doubt = |name: &Path| {
            let whole = self.cwd.join(name);
            let real = resolve_parent(self.view, &whole).unwrap_or(whole);
            attendance.leaves_doubt(&real, &self.recorder.settings().places)
        };
        let is_unreadable = |change: &Change| {
            let is_file = change
                .state
                .as_ref()
                .is_some_and(|state| state.kind == FileKind::File);
            is_file && self.view.open(&self.cwd.join(&change.path)).is_err()
        };
        for Added {
            name,
            state,
            entries,
            is_in_reach,
        } in added
        {
            let obstacle = match entries {
                _ if self.is_written_by_other(&name, Some(&state)) => continue,
                _ if !is_in_reach => Obstacle::OutOfReach,
                _ if is_in_doubt(&name) => Obstacle::OtherAuthor,
                None => Obstacle::TooLarge,
                Some(entries) if entries.iter().any(is_unreadable) => Obstacle::Unreadable,
                Some(entries) => {
                    changes.extend(entries);
                    continue;
                }
            };
            notes.uncaptured.push(Uncaptured {
                path: Bytes::from_os(name),
                identity: state.identity,
                obstacle,
            });
        }
    }

    fn keep(
        &self,
        changes: Vec<Change>,
        notes: &mut EffectNotes,
    ) -> Result<Vec<FileEffect>, AdapterError> {
        let mut files = Vec::new();
        let mut captured_bytes = 0;
        for Change {
            path,
            state,
            sought,
        } in changes
        {
            let whole = self.cwd.join(&path);
            let changed_at = self.view.changed_at(&whole);
            let (source, mode) = match state.map(|state| (state.kind, state.mode, state.length)) {
                None => (FileSource::Remove, None),
                Some((FileKind::Link(target), ..)) => {
                    (FileSource::Link(Bytes::from_os(target)), None)
                }
                Some((FileKind::Folder, mode, _)) => (FileSource::Folder, mode),
                Some((_, mode, length)) => {
                    captured_bytes += length;
                    let blob = format!("{}.{}", self.start.id, files.len());
                    let kept = if captured_bytes > limits::CAPTURED_BYTES {
                        Err(AdapterError::new(limits::CAPTURE_TOO_LARGE))
                    } else {
                        self.recorder.keep_file(&blob, &whole, length)
                    };
                    // Another process may have removed it since it was listed.
                    if kept.is_err() && self.view.state(&whole).is_none() {
                        continue;
                    }
                    kept.map_err(|error| {
                        AdapterError::new(format!("cannot capture {}: {error}", path.display()))
                    })?;
                    (FileSource::From(blob.into()), mode)
                }
            };
            files.push(FileEffect {
                path: Bytes::from_os(path),
                source,
                mode,
            });
            notes.captures.push(Capture { sought, changed_at });
        }
        Ok(files)
    }
}
