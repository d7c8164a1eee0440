//! Which changes a watch finds.

use std::path::Path;
use std::time::Duration;

use super::{FileSearch, FileWatch};
use crate::domain::files::fake::FakeFiles;
use crate::domain::text::{Bytes, Glob};

fn changed(files: &FakeFiles, line: &str, globs: &[&str], call: impl FnOnce()) -> Vec<String> {
    let argv: Vec<Bytes> = line.split(' ').map(Bytes::from).collect();
    let globs: Vec<Glob> = globs.iter().map(|glob| glob.parse().unwrap()).collect();
    let search = FileSearch {
        began: None,
        results: None,
        view: files,
        argv: &argv,
        cwd: Path::new("/work"),
        named: true,
        globs: &globs,
        start_folder: None,
        state_folder: Path::new("/work/state"),
        scenario: "/work/s.yaml".into(),
    };
    let watch = FileWatch::before(search, Duration::ZERO);
    call();
    let paths = watch.changes().into_iter().map(|change| change.path);
    paths.map(|path| path.display().to_string()).collect()
}

#[test]
fn only_named_files_that_changed_are_captured() {
    let files = FakeFiles::default();
    files.file("/work/same", "a").file("/work/edited", "a");
    let call = || {
        files
            .file("/work/edited", "b")
            .file("/work/new", "")
            .file("/work/unnamed", "");
    };
    assert_eq!(
        changed(&files, "get same edited --out=new", &[], call),
        ["edited", "new"]
    );
}

#[test]
fn a_folder_is_captured_if_it_was_missing_or_empty() {
    let files = FakeFiles::default();
    files.folder("/work/empty").file("/work/used/old", "");
    let call = || {
        files
            .file("/work/empty/a", "")
            .file("/work/used/a", "")
            .file("/work/new/a", "");
    };
    assert_eq!(
        changed(&files, "get empty used new", &[], call),
        ["empty", "empty/a", "new", "new/a"]
    );
}

#[test]
fn a_state_folder_behind_a_link_is_passed_over_too() {
    let files = FakeFiles::default();
    files.link("/work/state", "real");
    let call = || {
        files.file("/work/real/own.log", "");
    };
    assert_eq!(changed(&files, "get", &["**/*.log"], call), [""; 0]);
}

#[test]
fn a_glob_finds_nothing_in_the_state_folder_or_out_of_reach() {
    let files = FakeFiles::default();
    let call = || {
        files
            .file("/work/a/b.log", "")
            .file("/work/state/c.log", "")
            .file("/var/d.log", "");
    };
    assert_eq!(
        changed(&files, "get", &["**/*.log", "/var/*.log"], call),
        ["a/b.log"]
    );
}
