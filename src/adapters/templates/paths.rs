//! What a dotted path in a template reads.

use crate::domain::pattern::References;

/// Notes a path such as `capture.id`. `at_root` says that it starts from the top-level data.
pub fn note_path(references: &mut References, path: &[&str], at_root: bool) {
    match path {
        ["capture", id, ..] => references.captures.push((*id).into()),
        ["capture"] | [] => references.all_captures = true,
        [name, ..] if at_root => references.variables.push((*name).into()),
        [name, ..] => references.possible.push((*name).into()),
    }
}
