//! Watches the files around a real tool, and keeps what it changed.

use std::mem;
use std::path::{Path, PathBuf};

use crate::domain::files::{
    Added, Change, FileKind, FileSearch, FileState, FileView, FileWatch, resolve, resolve_parent,
};
use crate::domain::limits;
use crate::domain::recording::{
    CallSettings, CallStart, Capture, EffectNotes, FileTimeline, Obstacle, OpenFiles, TurnEnd,
    Uncaptured, is_in_doubt,
};
use crate::domain::scenario::{FileEffect, FileSource};
use crate::domain::system::{AdapterError, temporary_folders};
use crate::domain::text::Bytes;
use crate::ports::{CallLog, CallObserver, RecorderPorts};

pub struct EffectWatch<'a> {
    log: &'a dyn CallLog,
    observer: &'a dyn CallObserver,
    view: &'a dyn FileView,
    start: &'a CallStart,
    cwd: &'a Path,
    files: FileWatch<'a>,
    timeline: FileTimeline,
    /// These were open for writing as the call began or ended.
    open: OpenFiles,
}

impl<'a> EffectWatch<'a> {
    pub fn begin(
        RecorderPorts { log, observer, .. }: RecorderPorts<'a>,
        view: &'a dyn FileView,
        start: &'a CallStart,
        cwd: &'a Path,
    ) -> Self {
        let CallSettings {
            watch,
            places,
            scenario,
            recorder,
            ..
        } = log.settings();
        // Other programs change what is under these all the time.
        let temporary = temporary_folders(&places.tmpdir);
        let is_shared = places
            .home
            .iter()
            .chain(&temporary)
            .any(|folder| folder.path().starts_with(cwd));
        let search = FileSearch {
            view,
            argv: &start.argv,
            cwd,
            named: watch.named_files,
            began: (watch.named_files && !is_shared).then_some(start.file_time),
            globs: &watch.file_globs,
            start_folder: places.workdir.last().map(|folder| folder.path().into()),
            state_folder: log.state_folder(),
            scenario: scenario.path().into(),
            results: watch.results.as_ref().map(|file| file.path().into()),
        };
        let files = FileWatch::before(search, start.at);
        let mut open = OpenFiles::default();
        if files.found_any() || !start.inputs.is_empty() {
            open = observer.open_files(*recorder);
        }
        Self {
            log,
            observer,
            view,
            start,
            cwd,
            files,
            timeline: FileTimeline::default(),
            open,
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
        let open = self.observer.open_files(self.log.settings().recorder);
        self.open.elsewhere.extend(open.elsewhere);
        self.open.inherited.extend(open.inherited);
        notes.raced_inputs = self.raced_inputs();
        self.take_additions(added, &mut changes, &mut notes);
        changes.retain(|change| !self.is_written_by_other(&change.path, change.state.as_ref()));
        notes.timed = timeline.into_effects();
        notes.timed.retain(|timed| {
            let path = timed.effect.path.path();
            !self.is_written_by_other(&path, self.view.state(&self.cwd.join(&path)).as_ref())
        });
        // This puts a folder before its content, and leaves a removal before what replaces it.
        changes.sort_by(|one, other| one.path.cmp(&other.path));
        let files = self.keep(changes, &mut notes)?;
        Ok((files, notes))
    }

    fn real(&self, path: &Path) -> PathBuf {
        let whole = self.cwd.join(path);
        resolve_parent(self.view, &whole).unwrap_or(whole)
    }

    fn raced_inputs(&self) -> Vec<usize> {
        let is_raced = |path: &Bytes| {
            let real = resolve(self.view, &self.cwd.join(path.path()));
            real.is_ok_and(|real| {
                self.open
                    .elsewhere
                    .iter()
                    .any(|open| open.starts_with(&real))
            })
        };
        let inputs = self.start.inputs.iter().enumerate();
        let raced = inputs.filter(|(_, input)| is_raced(input.path()));
        raced.map(|(position, _)| position).collect()
    }

    /// In `tool out.txt > out.txt` the shell makes the file, and the recorded stdout fills it.
    fn is_written_by_other(&self, path: &Path, state: Option<&FileState>) -> bool {
        let identity = state.and_then(|state| state.identity);
        let is_output = identity.is_some() && self.observer.outputs().contains(&identity);
        is_output || (state.is_some() && self.open.elsewhere.contains(&self.real(path)))
    }

    /// Nothing but its timing ties an addition to the tool.
    fn take_additions(
        &self,
        added: Vec<Added>,
        changes: &mut Vec<Change>,
        notes: &mut EffectNotes,
    ) {
        let settings = self.log.settings();
        let has_other_recording = !added.is_empty() && self.log.has_other_recording();
        let is_in_doubt = |name: &Path| {
            is_in_doubt(
                &self.real(name),
                &settings.places,
                self.view,
                has_other_recording,
            )
        };
        // Such a file is a log of the script, or of the recording.
        let is_kept_open = |name: &Path| self.open.inherited.contains(&self.real(name));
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
                _ if self.is_written_by_other(&name, Some(&state)) || is_kept_open(&name) => {
                    continue;
                }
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
                        self.log.keep_file(&blob, &whole, length)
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
            let real = Bytes::from_os(self.real(&path));
            files.push(FileEffect {
                path: Bytes::from_os(path),
                source,
                mode,
            });
            notes.captures.push(Capture {
                real,
                sought,
                changed_at,
            });
        }
        Ok(files)
    }
}
