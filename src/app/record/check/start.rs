//! Finds the variables and files that a test must start with, by trying it without them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::trials::{Abandoned, Edition, Trials};
use crate::domain::pattern::escaped;
use crate::domain::recording::{
    Findings, ProjectChanges, Samples, Start, StartSurvey, TARGETS, Variables, has_downloads,
    needed,
};
use crate::domain::scenario::{FileEffect, FileSource, ParsedScenario, Run, test_path};
use crate::domain::text::Bytes;

/// A shorter value turns up in a call by chance.
const SHORTEST_MENTIONED: usize = 3;
/// It is quicker to try fewer variables one by one.
const FEWEST_MARKED: usize = 6;

pub struct StartChoices<'a> {
    trials: &'a Trials<'a>,
    survey: &'a StartSurvey<'a>,
    variables: Variables,
    /// A call was given the values of these variables.
    mentioned: BTreeSet<String>,
    /// See `Findings::kept_constants`.
    constants: Vec<String>,
    changes: ProjectChanges,
}

impl<'a> StartChoices<'a> {
    pub fn new(
        trials: &'a Trials<'a>,
        survey: &'a StartSurvey<'a>,
        recorded: &Samples,
    ) -> Result<Self, Abandoned> {
        let variables = survey.variables();
        let is_mentioned =
            |value: &Bytes| value.len() >= SHORTEST_MENTIONED && recorded.mentions(value);
        let mentioned = variables
            .iter()
            .filter(|(_, value)| is_mentioned(value))
            .map(|(name, _)| name.clone())
            .collect();
        let before = |path: &Path| {
            trials
                .run
                .services
                .sandboxes
                .frozen(path)
                .unwrap_or_else(|| PathBuf::from(path))
        };
        let redactor = trials.run.redactor()?;
        let changes = survey.project_changes(&before, &redactor);
        let constants = redactor.guessed_in(&trials.run.facts.own_scripts);
        let exactly = |value: &Vec<u8>| format!("^{}$", regex::escape(&value.to_str_lossy()));
        Ok(Self {
            trials,
            survey,
            variables,
            mentioned,
            constants: constants.iter().map(exactly).collect(),
            changes,
        })
    }

    /// The start of a recording that no replay has reached the end of.
    pub fn likely(&self) -> Start {
        let mut start = Start {
            variables: self.variables.clone(),
            files: self.changes.undone.clone(),
            ..Start::default()
        };
        self.keep_likely(&mut start);
        start
    }

    pub fn keep_likely(&self, start: &mut Start) {
        let run = self.trials.run;
        start
            .variables
            .retain(|name, _| self.mentioned.contains(name) || run.must_store(name));
        start
            .moved
            .retain(|name, _| start.variables.contains_key(name));
        let is_likely = |file: &FileEffect| self.changes.undone.contains(file);
        start.files.retain(is_likely);
        start.files.extend(self.changes.restorable.iter().cloned());
    }

    /// The start with all that the script might need, and those to try if it does otherwise from there.
    pub fn alternatives(&self) -> (Findings, Vec<Findings>) {
        let run = self.trials.run;
        let all_moved = self.with_private_home(false);
        let mut others = Vec::new();
        let written_moved = self.with_private_home(true);
        if written_moved.start.moved != all_moved.start.moved {
            others.push(written_moved.clone());
        }
        if has_downloads(&run.calls, &run.facts) {
            others.push(Findings {
                keeps_downloads: true,
                ..written_moved.clone()
            });
        }
        if !self.constants.is_empty() {
            others.push(Findings {
                kept_constants: self.constants.clone(),
                ..written_moved.clone()
            });
        }
        let earlier = &run.options.earlier_run;
        if !earlier.env.is_empty() || !earlier.files.is_empty() {
            let mut fresh = written_moved;
            fresh.start.is_fresh = true;
            others.push(fresh);
        }
        if !earlier.allow.home && !self.trials.is_unconfined() {
            let mut at_home = self.with_real_home();
            at_home.start.needs_home = true;
            others.push(at_home);
        }
        (all_moved, others)
    }

    fn with_real_home(&self) -> Findings {
        let start = Start {
            variables: self.variables.clone(),
            files: [self.changes.undone.clone(), self.survey.shared_leftovers()].concat(),
            ..Start::default()
        };
        Findings {
            start,
            ..Findings::default()
        }
    }

    fn with_private_home(&self, moves_only_written: bool) -> Findings {
        let mut findings = self.with_real_home();
        if !self.trials.run.options.earlier_run.allow.home {
            let start = &mut findings.start;
            start.moved = self.survey.moved_variables(moves_only_written);
            start.files.extend(self.survey.home_files(&start.moved));
        }
        findings
    }

    /// What the script rebuilds must not be there, or a script that no longer does would pass.
    pub fn take_away_unstorable(
        &self,
        findings: &mut Findings,
        warnings: &mut Vec<String>,
    ) -> Result<(), Abandoned> {
        if !self.trials.is_harmless() {
            return Ok(());
        }
        self.add_where_possible(&self.changes.emptied, findings)?;
        let mut removals = self.changes.unstorable.clone();
        removals.retain(|removal| {
            findings
                .start
                .files
                .iter()
                .all(|it| it.path != removal.path)
        });
        for FileEffect { path, .. } in self.add_where_possible(&removals, findings)? {
            warnings.push(format!(
                "the test needs {path} as it was before this run, and a recording stores no file that is large, ignored or secret"
            ));
        }
        Ok(())
    }

    /// Adds to the start those of the files with which the test still passes, and gives the others.
    fn add_where_possible(
        &self,
        files: &[FileEffect],
        findings: &mut Findings,
    ) -> Result<Vec<FileEffect>, Abandoned> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let parsed = self.trials.edition(findings)?.parsed;
        let all_but = |left_out: &[usize]| {
            let positions = (0..files.len()).filter(|position| !left_out.contains(position));
            Vec::from_iter(positions.map(|position| files[position].clone()))
        };
        let left_out = needed(&vec![false; files.len()], &[], &mut |left_out| {
            self.passes(&parsed, |run| {
                for file in all_but(left_out) {
                    // The copy still has the old content of a folder, which a later test will lack.
                    run.files.push(as_pattern(&removal(&file.path)));
                    run.files.push(as_pattern(&file));
                }
            })
        })?;
        let Some(left_out) = left_out else {
            return Ok(Vec::new());
        };
        findings.start.files.extend(all_but(&left_out));
        Ok(left_out.into_iter().map(|it| files[it].clone()).collect())
    }

    /// Tells whether it could. If the replays fail for another reason, every setting seems to be needed.
    pub fn keep_needed(&self, findings: &mut Findings) -> Result<bool, Abandoned> {
        if !self.trials.is_harmless() {
            let files = findings.start.files.clone();
            self.keep_likely(&mut findings.start);
            findings.start.files = [files, self.changes.restorable.clone()].concat();
            return Ok(true);
        }
        if !self.keep_needed_variables(findings)? {
            return Ok(false);
        }
        self.find_assigned(findings)?;
        self.find_unwanted_targets(findings)?;
        self.keep_needed_files(findings)
    }

    fn keep_needed_variables(&self, findings: &mut Findings) -> Result<bool, Abandoned> {
        let run = self.trials.run;
        let edition = self.trials.edition(findings)?;
        let mut parsed = edition.parsed.clone();
        // A step does not yet know of a variable that the script sets to the value that it had.
        parsed.scenario.meta.watch_env.clear();
        let meta = &parsed.scenario.meta;
        let start = &mut findings.start;
        let is_settled = |name: &String| run.must_store(name) || meta.dirs.contains_key(name);
        let names = Vec::from_iter(
            start
                .variables
                .keys()
                .filter(|name| !is_settled(name))
                .cloned(),
        );
        let likely = Vec::from_iter(names.iter().map(|name| self.mentioned.contains(name)));
        let mut trusted = Vec::from_iter((0..names.len()).filter(|&it| likely[it]));
        if !self.trials.is_slow() {
            trusted = self.passed_on(edition, &names, trusted)?;
        }
        let is_dropped = |name: &String, kept: &[usize]| {
            names
                .binary_search(name)
                .is_ok_and(|position| !kept.contains(&position))
        };
        let Some(kept) = needed(&likely, &trusted, &mut |kept| {
            self.passes(&parsed, |run| {
                run.env.retain(|name, _| !is_dropped(name, kept))
            })
        })?
        else {
            return Ok(false);
        };
        start.variables.retain(|name, _| !is_dropped(name, &kept));
        start
            .moved
            .retain(|name, _| start.variables.contains_key(name));
        Ok(true)
    }

    /// Marks the values of some variables, and gives those whose marks reach a call. One such replay
    /// spares each of them its own.
    fn passed_on(
        &self,
        mut edition: Edition,
        names: &[String],
        mut positions: Vec<usize>,
    ) -> Result<Vec<usize>, Abandoned> {
        if positions.len() < FEWEST_MARKED {
            return Ok(Vec::new());
        }
        let mark = |position: usize| format!("mark{position}z");
        let run = edition.parsed.scenario.run.get_or_insert_default();
        for &position in &positions {
            if let Some(value) = run.env.get_mut(&names[position]) {
                value.0.extend(mark(position).bytes());
            }
        }
        let calls = self.trials.probe(&edition, |probed| Ok(probed.calls))?;
        let words = Vec::from_iter(calls.iter().flat_map(|call| &call.start.argv));
        positions.retain(|&position| words.iter().any(|it| it.contains_str(mark(position))));
        Ok(positions)
    }

    /// Only a run that lacks a variable shows that the script sets it.
    fn find_assigned(&self, findings: &mut Findings) -> Result<(), Abandoned> {
        let calls = &self.trials.run.calls;
        findings.assigned = self
            .trials
            .probe(&self.trials.edition(findings)?, |probed| {
                let mut assigned = Vec::new();
                for (call, call_match) in probed.calls.iter().zip(&probed.matches) {
                    let Some(step) = call_match.picked else {
                        continue;
                    };
                    let is_new = |name: &&String| {
                        self.variables.contains_key(*name)
                            && !calls[step].start.changed_variables.contains_key(*name)
                    };
                    assigned.extend(
                        call.start
                            .changed_variables
                            .keys()
                            .filter(is_new)
                            .map(|name| (step, name.clone())),
                    );
                }
                Ok(assigned)
            })?;
        Ok(())
    }

    /// Another machine may have a region or a profile where this one had none.
    fn find_unwanted_targets(&self, findings: &mut Findings) -> Result<(), Abandoned> {
        let parsed = self.trials.edition(findings)?.parsed;
        let names = Vec::from_iter(TARGETS.into_iter().filter(|name| {
            !self.variables.contains_key(*name) && !parsed.scenario.meta.env.contains_key(*name)
        }));
        let unset = needed(&vec![false; names.len()], &[], &mut |unset| {
            let others = (0..names.len()).filter(|position| !unset.contains(position));
            self.passes(&parsed, |run| {
                run.env
                    .extend(others.map(|position| (names[position].into(), "other".into())))
            })
        })?;
        findings.start.unset = unset
            .into_iter()
            .flatten()
            .map(|position| names[position].into())
            .collect();
        Ok(())
    }

    /// A file that the script changes is put back where it is needed, and otherwise taken away.
    fn keep_needed_files(&self, findings: &mut Findings) -> Result<bool, Abandoned> {
        let is_certain = |file: &FileEffect| {
            let changes = &self.changes;
            let lists = [&changes.undone, &changes.unstorable, &changes.emptied];
            lists.iter().any(|list| list.contains(file))
        };
        let mut optional = Vec::from_iter(
            findings
                .start
                .files
                .extract_if(.., |file| !is_certain(file)),
        );
        optional.extend(self.changes.restorable.iter().cloned());
        let scenario_file = self.scenario_file();
        optional.extend(scenario_file.iter().map(removal));
        let chosen = |kept: &[usize]| {
            let mut files = Vec::new();
            for (position, file) in optional.iter().enumerate() {
                if kept.contains(&position) {
                    files.push(file.clone());
                } else if self.changes.restorable.contains(file) {
                    files.push(removal(&file.path));
                }
            }
            files
        };
        let parsed = self.trials.edition(findings)?.parsed;
        // A test has its own scenario in the project, which a script that packs everything would find.
        let decoy = scenario_file.map(|path| FileEffect {
            source: FileSource::Content("decoy".into()),
            ..removal(&path)
        });
        let Some(kept) = needed(&vec![false; optional.len()], &[], &mut |kept| {
            self.passes(&parsed, |run| {
                run.files
                    .extend(decoy.iter().chain(&chosen(kept)).map(as_pattern))
            })
        })?
        else {
            return Ok(false);
        };
        let mut files = chosen(&kept);
        if let Some(decoy) = decoy.filter(|decoy| files.contains(&removal(&decoy.path))) {
            files.push(removal(&Bytes([&decoy.path, &b".fixtures"[..]].concat())));
        }
        findings.start.files.extend(files);
        Ok(true)
    }

    /// It is `None` unless the scenario is new, and in the project.
    fn scenario_file(&self) -> Option<Bytes> {
        let run = self.trials.run;
        let file = run.services.key.scenario.path();
        let is_new = self.survey.is_in_project(&file) && run.services.files.state(&file).is_none();
        is_new.then(|| test_path(&file, &run.facts.places))
    }

    fn passes(
        &self,
        parsed: &ParsedScenario,
        change: impl FnOnce(&mut Run),
    ) -> Result<bool, Abandoned> {
        let mut parsed = parsed.clone();
        change(parsed.scenario.run.get_or_insert_default());
        self.trials.passes(parsed)
    }
}

fn removal(path: &Bytes) -> FileEffect {
    FileEffect {
        path: path.clone(),
        source: FileSource::Remove,
        mode: None,
    }
}

fn as_pattern(file: &FileEffect) -> FileEffect {
    FileEffect {
        path: Bytes(escaped(&file.path)),
        ..file.clone()
    }
}
