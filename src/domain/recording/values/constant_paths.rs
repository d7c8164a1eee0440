//! The absolute paths that stay constants in criteria, though another machine would lack them.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use bstr::ByteSlice;

use super::places::{is_name_byte, run_end};
use super::splice::Fill;
use crate::domain::files::FileView;
use crate::domain::isolation::shared_entry;
use crate::domain::recording::observed::call::{Age, RunFacts};
use crate::domain::text::Bytes;

const MOST_KEPT: usize = 1000;
const MOST_SHOWN: usize = 3;
/// What is under these is much the same on every machine.
const SYSTEM_FOLDERS: [&str; 7] = ["/bin", "/dev", "/etc", "/proc", "/sbin", "/sys", "/usr"];

#[derive(Default)]
pub struct ConstantPaths {
    given: BTreeSet<Bytes>,
    /// A replay prints these again, so the script can pass them back anywhere.
    printed: HashSet<Vec<u8>>,
}

impl ConstantPaths {
    pub fn note_printed(&mut self, output: &[u8]) {
        let paths = absolute_paths(output).take(MOST_KEPT);
        self.printed.extend(paths.map(|span| output[span].to_vec()));
    }

    pub fn note_given(&mut self, text: &[u8], fills: &[Fill]) {
        for span in absolute_paths(text).take(MOST_KEPT) {
            let is_filled = fills
                .iter()
                .any(|fill| fill.span.start < span.end && span.start < fill.span.end);
            let path = Bytes::from(&text[span]);
            let was_printed = path
                .path()
                .ancestors()
                .any(|up| self.printed.contains(up.as_os_str().as_encoded_bytes()));
            if !is_filled && !was_printed && self.given.len() < MOST_KEPT {
                self.given.insert(path);
            }
        }
    }

    pub fn warning(&self, run: &RunFacts, view: &dyn FileView) -> Option<String> {
        let own = self
            .given
            .iter()
            .filter(|path| belongs_to_machine(path, run, view));
        let shown: Vec<String> = own.take(MOST_SHOWN).map(Bytes::to_string).collect();
        (!shown.is_empty()).then(|| {
            format!(
                "a replay will ask for {}, which may differ on another machine; name its folder with --dir NAME=PATH",
                shown.join(", ")
            )
        })
    }
}

/// Paths of at least two names, which no URL or longer path runs into.
fn absolute_paths(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let starts = text.find_iter("/").filter(|&at| {
        let follows_break = text[..at]
            .last()
            .is_none_or(|byte| byte.is_ascii_whitespace() || b"=:,@\"'".contains(byte));
        follows_break && text.get(at + 1).is_some_and(|&next| is_name_byte(next))
    });
    starts
        .map(|start| start..run_end(text, start, |byte| is_name_byte(byte) || byte == b'/'))
        .filter(|span| text[span.start + 1..span.end].contains(&b'/'))
}

/// A text such as `/api/v1` is no file.
fn belongs_to_machine(path: &Bytes, run: &RunFacts, view: &dyn FileView) -> bool {
    let path = path.path();
    if SYSTEM_FOLDERS.iter().any(|system| path.starts_with(system)) {
        return false;
    }
    // Every machine lets a script make an entry of a fixed name there.
    if shared_entry(&path).is_some_and(|entry| run.temporary.ages.get(&entry) == Some(&Age::New)) {
        return false;
    }
    let below_top = path.ancestors().filter(|up| up.components().count() > 2);
    let folders: Vec<Bytes> = below_top.map(Bytes::from_os).collect();
    let is_here = |folder: &Bytes| {
        view.state(&folder.path()).is_some()
            || run.environment.values().any(|value| value == folder)
    };
    folders.iter().any(is_here)
}
