//! The folder that a step must be called from.

use bstr::ByteSlice;

use super::call::RunFacts;
use super::generalise::Generaliser;
use super::places::from_place;
use super::script_text::has_word;
use crate::domain::pattern::{ANY, escaped};
use crate::domain::redaction::Redactor;
use crate::domain::system::WORKDIR;
use crate::domain::text::Bytes;

/// It is `None` for the working folder, which `meta.cwd` asks for.
pub fn cwd_criterion(
    cwd: &Bytes,
    run: &RunFacts,
    redactor: &Redactor,
    generaliser: &mut Generaliser,
) -> Option<Bytes> {
    let workdir = &run.places.workdir;
    if workdir.contains(cwd) {
        return None;
    }
    let secrets = redactor.find(cwd);
    if !generaliser.is_exact() && generaliser.is_portable(cwd) {
        return Some(generaliser.pattern(cwd, &secrets));
    }
    if !secrets.is_empty() {
        return Some(ANY.into());
    }
    if generaliser.is_exact()
        && let Some(pattern) = from_place(cwd, WORKDIR, workdir)
    {
        return Some(pattern);
    }
    Some(by_last_name(cwd, run))
}

/// Of any other folder, only a name that the script spells out is the same on every machine.
fn by_last_name(cwd: &Bytes, run: &RunFacts) -> Bytes {
    let holds = |folder: &Bytes| folder.path().starts_with(cwd.path());
    let places = &run.places;
    let mut machine_folders = places
        .workdir
        .iter()
        .chain(&places.home)
        .chain(&places.tmpdir);
    if let Some(separator) = cwd.rfind_byteset("/\\")
        && has_word(&run.sources, &cwd[separator + 1..])
        && !machine_folders.any(holds)
    {
        return Bytes([ANY.as_bytes(), &escaped(&cwd[separator..])].concat());
    }
    ANY.into()
}
