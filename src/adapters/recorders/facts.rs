//! Notes, before a run, what will later tell its varying values from its constants.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::adapters::search_path::{SearchPath, bare_name, locate};
use crate::adapters::{environment, process};
use crate::domain::recording::RunFacts;
use crate::domain::text::Bytes;

const LARGEST_SCRIPT: u64 = 1 << 20;

pub fn survey(argv: &[OsString]) -> RunFacts {
    let places = environment::places();
    let temporary = places
        .tmpdir
        .iter()
        .map(|folder| folder.path().into_owned())
        .chain(["/tmp".into(), "/var/tmp".into()]);
    let old_temporary_names = temporary
        .flat_map(fs::read_dir)
        .flatten()
        .flatten()
        .map(|entry| Bytes::from_os(entry.file_name()))
        .collect();

    // The arguments themselves are no evidence: an outer shell may have expanded $PWD or $(date) in them.
    let makefiles = ["GNUmakefile", "makefile", "Makefile"]
        .into_iter()
        .filter(|_| bare_name(&argv[0]).ends_with("make"));
    let files = locate(&argv[0], &SearchPath::current())
        .into_iter()
        .chain(argv[1..].iter().map(PathBuf::from))
        .chain(makefiles.map(PathBuf::from));
    let scripts = files
        .filter(|file| {
            fs::metadata(file).is_ok_and(|file| file.is_file() && file.len() <= LARGEST_SCRIPT)
        })
        .flat_map(fs::read);
    let sources = bstr::join("\n", scripts.filter(|content| !content.contains(&0)));
    RunFacts {
        places,
        old_temporary_names,
        sources,
        began: process::now(),
        utc_offset: TimeZone::system()
            .to_offset(Timestamp::now())
            .seconds()
            .into(),
        ..RunFacts::default()
    }
}
