//! Checks the command of `respond.run`.

use bstr::ByteSlice;

use super::notes::Notes;
use crate::domain::scenario::SHELL;

pub fn check_command(code: &[u8], notes: &mut Notes) {
    if code.contains(&0) {
        notes.error("run: a command cannot hold a NUL byte");
    }
    if notes.meta.absent.iter().any(|name| name == SHELL) {
        notes.error("run: it needs bash, which is in meta.absent");
    }
    if code.contains_str("{{ .") || code.contains_str("{{.capture.") {
        notes.warn(
            "run: the command is no template, so its {{ … }} is text; the call's arguments are $1, $2 and so on",
        );
    }
}
