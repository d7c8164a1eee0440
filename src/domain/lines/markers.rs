//! Writes a script that reports its lines as it runs. No line moves, and no value is reported.
//!
//! Before each statement comes a call that logs its number. Before each command comes an assignment
//! that adds its number to a stack, which the shell hands to functions and programs alike.

use std::path::Path;

use bstr::ByteSlice;

use super::outline::Outline;
use super::parser::{parse, start_of};
use crate::domain::text::Bytes;

pub const STACK_VARIABLE: &str = "CLI_REPLAY_AT";
const SHELLS: [&[u8]; 6] = [b"sh", b"bash", b"dash", b"zsh", b"ksh", b"ash"];
/// A call before a statement would change what these stand for.
const FRAGILE: [&str; 4] = ["PIPESTATUS", "pipestatus", "$_", "${_}"];
/// It hands `$?` on, and logs the statement, the stack and the shell's options.
const FUNCTION: &str = concat!(
    r#"_cli_replay_at() { set -- "$?" "$1" ""; "#,
    r#"case ${SHELLOPTS-}${ZSH_VERSION+$options[pipefail]} in *pipefail*|on) set -- "$1" "$2" "|";; esac; "#,
    r#"printf '%s %s %s\n' "$2" "${CLI_REPLAY_AT-}" "$-$3" >> LOG; return "$1"; }; "#,
    r#"[ -z "${BASH_VERSION-}" ] || export -f _cli_replay_at; "#,
);

/// Whether the name allows it, so that the content is worth a look.
pub fn may_be_shell_script(path: &Path) -> bool {
    path.extension().is_none() || has_shell_extension(path)
}

fn has_shell_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    SHELLS.contains(&extension.as_encoded_bytes())
}

/// `head` is the start of the content.
pub fn is_shell_script(path: &Path, head: &[u8]) -> bool {
    let Some(line) = head.lines().next().and_then(|it| it.strip_prefix(b"#!")) else {
        return has_shell_extension(path);
    };
    let mut words = line.split(|byte| b" \t/".contains(byte));
    words.any(|word| SHELLS.contains(&word))
}

pub struct ShellScript {
    /// Its path as the person would type it.
    pub name: String,
    pub text: Bytes,
    /// The error is the line that could not be read.
    pub(super) outline: Result<Outline, usize>,
    line_starts: Vec<usize>,
    /// The text of the file that it is a part of, and the line there of each of its own.
    within: Option<(Bytes, Vec<usize>)>,
}

impl ShellScript {
    pub fn new(name: String, text: Bytes) -> Self {
        let mut script = Self {
            name,
            line_starts: text.find_iter("\n").map(|at| at + 1).collect(),
            outline: Err(0),
            within: None,
            text,
        };
        script.outline = parse(&script.text).map_err(|error| script.line_at(error.0));
        script
    }

    /// A script that is a part of a file, as a workflow's step is.
    pub fn within(name: String, text: Bytes, file: Bytes, lines: Vec<usize>) -> Self {
        let mut script = Self::new(name, text);
        if let Err(line) = &mut script.outline {
            *line = lines.get(*line - 1).copied().unwrap_or(*line);
        }
        script.within = Some((file, lines));
        script
    }

    /// The text that line numbers refer to.
    pub(super) fn file_text(&self) -> &Bytes {
        self.within.as_ref().map_or(&self.text, |(file, _)| file)
    }

    pub(super) fn line_at(&self, offset: usize) -> usize {
        let index = self.line_starts.partition_point(|&start| start <= offset);
        let in_file = self.within.as_ref().and_then(|(_, lines)| lines.get(index));
        in_file.copied().unwrap_or(index + 1)
    }

    pub(super) fn text_of_line_at(&self, offset: usize) -> &[u8] {
        let line = match &self.within {
            Some((file, _)) => file.lines().nth(self.line_at(offset) - 1),
            None => {
                let start = self.text[..offset].rfind_byte(b'\n').map_or(0, |it| it + 1);
                self.text[start..].lines().next()
            }
        };
        line.unwrap_or_default()
    }

    /// Whether the statement that begins here reports itself.
    pub(super) fn has_marker(&self, offset: usize) -> bool {
        let line = self.text[offset..].lines().next().unwrap_or_default();
        let is_whole_name = |at: usize| {
            let next = line.get(at).copied().unwrap_or(b' ');
            !next.is_ascii_alphanumeric() && next != b'_'
        };
        let is_read = |name: &&str| {
            line.find_iter(name)
                .any(|at| is_whole_name(at + name.len()))
        };
        !FRAGILE.iter().any(is_read)
    }

    /// `number` tells this script from the others. One that cannot be read reports only that it ran.
    pub fn with_markers(&self, number: usize, log: &Path) -> Vec<u8> {
        let log = Bytes::from_os(log).replace("'", r"'\''");
        let function = FUNCTION
            .as_bytes()
            .replace("LOG", [b"'", &log[..], b"'"].concat());
        // As the left of `&&`, the call cannot end a script that has `set -e`.
        let marker = |id: &str| format!("_cli_replay_at {number}.{id} && :; ").into_bytes();
        let start = start_of(&self.text);
        let mut insertions = vec![(start, [function, marker("")].concat())];
        if let Ok(outline) = &self.outline {
            for (index, statement) in outline.statements.iter().enumerate() {
                if statement.is_counted && self.has_marker(statement.offset) {
                    insertions.push((statement.offset, marker(&index.to_string())));
                }
            }
            for (index, command) in outline.commands.iter().enumerate() {
                let frame = format!("{STACK_VARIABLE}={number}.{index},${{{STACK_VARIABLE}-}} ");
                insertions.push((command.offset, frame.into()));
            }
        }
        insertions.retain(|(offset, _)| *offset < self.text.len());
        insertions.sort_by_key(|(offset, _)| *offset);
        let (mut marked, mut copied) = (Vec::new(), 0);
        for (offset, text) in insertions {
            marked.extend(&self.text[copied..offset]);
            marked.extend(text);
            copied = offset;
        }
        marked.extend(&self.text[copied..]);
        marked
    }
}
