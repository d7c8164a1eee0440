//! Notes, before a run, what will later tell its varying values from its constants.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::adapters::files::clock;
use crate::adapters::programs::search_path::{SearchPath, bare_name, locate};
use crate::adapters::{environment, os};
use crate::domain::recording::{RunFacts, sourced_paths};
use crate::domain::system::{Places, temporary_folders};
use crate::domain::text::Bytes;

const LARGEST_SCRIPT: u64 = 1 << 20;

pub fn survey(argv: &[OsString], places: Places) -> RunFacts {
    let workdir = places.workdir.last().cloned().unwrap_or_default();
    let (zone, command_line) = (
        TimeZone::system(),
        bstr::join(" ", argv.iter().map(|word| word.as_encoded_bytes())),
    );
    let offset = zone.to_offset_info(Timestamp::now());
    let scripts = script_texts(argv, &workdir.path());
    let sourced = sourced_texts(argv, &[&scripts, &command_line], &places);
    let old_names = temporary_names(&places);
    let mut facts = RunFacts {
        places,
        script_texts: bstr::join("\n", [&scripts, &sourced]),
        own_scripts: scripts,
        command_line,
        began: environment::now(),
        utc_offset: offset.offset().seconds().into(),
        zone: offset.abbreviation().into(),
        makes_readable_files: os::makes_readable_files(),
        recorder: std::process::id(),
        file_time: clock::next_tick(),
        ..RunFacts::default()
    };
    facts.temporary.old_names = old_names;
    facts
}

fn temporary_names(places: &Places) -> BTreeSet<Bytes> {
    let folders = temporary_folders(&places.tmpdir);
    let mut names = BTreeSet::new();
    for entries in folders
        .iter()
        .flat_map(|folder| fs::read_dir(folder.path()))
    {
        names.extend(
            entries
                .flatten()
                .map(|entry| Bytes::from_os(entry.file_name())),
        );
    }
    names
}

fn script_texts(argv: &[OsString], workdir: &Path) -> Vec<u8> {
    if argv.is_empty() {
        return Vec::new();
    }
    let is_path = Path::new(&argv[0]).components().count() > 1;
    let command = if is_path {
        workdir.join(&argv[0]).into()
    } else {
        argv[0].clone()
    };
    let mut files = Vec::from_iter(locate(&command, &SearchPath::current()));
    files.extend(argv[1..].iter().map(PathBuf::from));
    if bare_name(&argv[0]).ends_with("make") {
        files.extend(["GNUmakefile", "makefile", "Makefile"].map(PathBuf::from));
    }
    bstr::join(
        "\n",
        files
            .iter()
            .filter_map(|file| script_text(&workdir.join(file))),
    )
}

fn sourced_texts(argv: &[OsString], scripts: &[&[u8]], places: &Places) -> Vec<u8> {
    let mut folders = BTreeSet::from([PathBuf::new()]);
    folders.extend(places.home.iter().map(|home| home.path().into_owned()));
    folders.extend(
        argv.iter()
            .filter_map(|word| Path::new(word).parent().map(PathBuf::from)),
    );
    let mut files = BTreeSet::new();
    for path in scripts.iter().flat_map(|script| sourced_paths(script)) {
        files.extend(folders.iter().map(|folder| folder.join(path.path())));
    }
    bstr::join("\n", files.iter().filter_map(|file| script_text(file)))
}

fn script_text(file: &Path) -> Option<Vec<u8>> {
    let metadata = fs::metadata(file).ok()?;
    if !metadata.is_file() || metadata.len() > LARGEST_SCRIPT {
        return None;
    }
    fs::read(file).ok().filter(|content| !content.contains(&0))
}
