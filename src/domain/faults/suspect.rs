//! Finds the line of a script that made a call, and why a failure there may go unnoticed. These are
//! guesses from words, since nothing here parses a shell's language.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suspect {
    pub file: String,
    pub line: usize,
    pub text: String,
    pub hole: Option<Hole>,
}

/// A way in which a shell loses an exit code.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Hole {
    Swallowed,
    Declaration,
    ProcessSubstitution,
    Argument,
    Pipeline,
    Background,
    AndList,
    NoErrexit,
}

impl Suspect {
    /// The line that has the command and more of its arguments than any other.
    pub fn find(file: &str, script: &str, argv: &[String]) -> Option<Self> {
        let (command, arguments) = argv.split_first()?;
        let mut candidates = Vec::new();
        for (index, line) in script.lines().enumerate() {
            if let Some(start) =
                word_at(line, command).filter(|_| !line.trim_start().starts_with('#'))
            {
                let shared = arguments
                    .iter()
                    .filter(|argument| word_at(&line[start..], argument).is_some());
                candidates.push((shared.count(), index, line, start));
            }
        }
        let most = candidates.iter().map(|(shared, ..)| *shared).max()?;
        candidates.retain(|(shared, ..)| *shared == most);
        let [(_, index, line, start)] = candidates[..] else {
            return None;
        };
        let (before, after) = line.split_at(start);
        Some(Self {
            file: file.into(),
            line: index + 1,
            text: line.trim().into(),
            hole: is_for_a_shell(file, script)
                .then(|| hole(before, after, script))
                .flatten(),
        })
    }
}

fn word_at(line: &str, word: &str) -> Option<usize> {
    let continues = |letter: char| letter.is_alphanumeric() || "_-".contains(letter);
    let mut starts = line.match_indices(word).map(|(start, _)| start);
    starts.find(|&start| {
        !word.is_empty()
            && !line[..start].ends_with(continues)
            && !line[start + word.len()..].starts_with(continues)
    })
}

fn is_for_a_shell(file: &str, script: &str) -> bool {
    let first_line = script.lines().next().unwrap_or_default();
    let has_shell_line = first_line.starts_with("#!")
        && first_line
            .split([' ', '/'])
            .any(|word| word.ends_with("sh"));
    has_shell_line || file.ends_with(".sh") || file.ends_with(".bash")
}

/// `before` and `after` are the parts of the line on each side of the start of the call.
fn hole(before: &str, after: &str, script: &str) -> Option<Hole> {
    let command_end = after.find(';').unwrap_or(after.len());
    let after = after[..command_end].trim_end();
    let before = before.rsplit([';', '{']).next().unwrap_or(before).trim();
    let is_substituted = before.ends_with("$(") || before.ends_with('`');
    let is_assigned =
        before.trim_end_matches(['$', '(', '`', '"']).ends_with('=') && !before.contains(' ');
    let declares = ["local ", "export ", "readonly ", "declare ", "typeset "]
        .iter()
        .any(|word| before.starts_with(word));
    let is_tested = ["if ", "elif ", "while ", "until ", "! "]
        .iter()
        .any(|word| format!("{before} ").starts_with(word));
    if after.ends_with("|| true") || after.ends_with("|| :") {
        Some(Hole::Swallowed)
    } else if is_substituted && declares {
        Some(Hole::Declaration)
    } else if before.ends_with("<(") {
        Some(Hole::ProcessSubstitution)
    } else if is_substituted && !is_assigned {
        Some(Hole::Argument)
    } else if after.replace("||", "").contains('|') && !script.contains("pipefail") {
        Some(Hole::Pipeline)
    } else if is_tested || after.contains("||") {
        None
    } else if after.ends_with(" &") {
        Some(Hole::Background)
    } else if after.contains("&&") {
        Some(Hole::AndList)
    } else {
        (!has_errexit(script)).then_some(Hole::NoErrexit)
    }
}

fn has_errexit(script: &str) -> bool {
    let sets_it = |line: &str| {
        let mut options = line.split_whitespace().filter(|word| word.starts_with('-'));
        (line.starts_with("set ") || line.starts_with("#!"))
            && options.any(|option| option.contains('e'))
    };
    script.contains("errexit") || script.lines().map(str::trim_start).any(sets_it)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn suspect(script: &str) -> Option<Suspect> {
        Suspect::find("a.sh", script, &["ship".into(), "web".into()])
    }

    #[test]
    fn each_way_to_lose_an_exit_code_is_named() {
        for (line, hole) in [
            ("ship web || true", Some(Hole::Swallowed)),
            ("f() { local v=$(ship web); }", Some(Hole::Declaration)),
            ("export V=\"$(ship web)\"", Some(Hole::Declaration)),
            ("read v < <(ship web)", Some(Hole::ProcessSubstitution)),
            ("echo \"$(ship web)\"", Some(Hole::Argument)),
            ("v=$(ship web | cat)", Some(Hole::Pipeline)),
            ("ship web &", Some(Hole::Background)),
            ("ship web && echo done", Some(Hole::AndList)),
            ("if ship web; then", None),
            ("v=$(ship web)", None),
        ] {
            assert_eq!(
                suspect(&format!("set -eu\n{line}")).unwrap().hole,
                hole,
                "{line}"
            );
        }
        assert_eq!(suspect("ship web").unwrap().hole, Some(Hole::NoErrexit));
    }

    #[test]
    fn a_line_is_named_only_if_no_other_is_as_likely() {
        assert_eq!(
            suspect("# ship web\nship api\nship web\nmy-ship web")
                .unwrap()
                .line,
            3
        );
        assert_eq!(suspect("ship $a\nship $b"), None);
    }
}
