//! What the text of a script says about the files that it writes beside a tool. These are guesses
//! from words, for processes that came and went unseen.

use std::mem;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::script_text::has_word;

const UNPACKERS: [&str; 6] = ["tar", "bsdtar", "unzip", "cpio", "pax", "split"];

/// A word that names a file, without its quotes.
pub struct Target(String);

impl Target {
    /// The parts after the last one that has a variable, if one has.
    fn known_end(&self) -> Option<PathBuf> {
        let (_, from_variable) = self.0.rsplit_once('$')?;
        Some(from_variable.split('/').skip(1).collect())
    }

    /// `path` is absolute.
    pub fn is(&self, path: &Path, cwd: &Path) -> bool {
        match self.known_end() {
            Some(end) => end.file_name().is_some() && path.ends_with(end),
            None => cwd.join(&self.0) == path,
        }
    }

    /// Whether it could be `path`, or lie in it.
    pub fn may_touch(&self, path: &Path, is_folder: bool, cwd: &Path) -> bool {
        match self.known_end() {
            Some(end) => is_folder || path.ends_with(end),
            None => cwd.join(&self.0).starts_with(path),
        }
    }
}

/// What some commands do to files.
#[derive(Default)]
pub struct Deeds {
    pub written: Vec<Target>,
    pub removed: Vec<Target>,
    pub unpacks: bool,
}

impl Deeds {
    pub fn of(text: &[u8]) -> Self {
        let mut deeds = Self::default();
        for command in text.split(|byte| b"\n;&|()".contains(byte)) {
            deeds.add(command);
        }
        deeds
    }

    fn add(&mut self, command: &[u8]) {
        let mut pieces = command.split_str(">");
        let before = pieces.next().unwrap_or_default();
        self.written
            .extend(pieces.filter_map(|piece| words(piece).next()).map(Target));
        let after = |program: &'static str| {
            let operands = words(before)
                .skip_while(move |word| word != program)
                .skip(1);
            operands.map(Target)
        };
        self.written
            .extend(after("tee").chain(after("touch")).chain(after("mkdir")));
        self.written
            .extend(after("sort").skip_while(|word| word.0 != "-o").nth(1));
        self.written.extend(after("cp").last());
        self.written.extend(after("mv").last());
        self.removed.extend(after("rm").chain(after("mv")));
        self.unpacks |= words(before).any(|word| UNPACKERS.contains(&&*word));
    }
}

fn words(text: &[u8]) -> impl Iterator<Item = String> {
    text.fields_with(char::is_whitespace)
        .map(|word| {
            let bare = word.to_str_lossy().replace(['"', '\'', '{', '}'], "");
            bare.trim_start_matches("./").trim_end_matches('/').into()
        })
        .filter(|word: &String| !word.is_empty())
}

/// What the other members of a tool's pipelines do.
#[derive(Default)]
pub struct Neighbours {
    pub are_there: bool,
    pub deeds: Deeds,
    /// What they write at or under a path that the tool is given in the same pipeline.
    pub shared: Vec<Target>,
}

impl Neighbours {
    pub fn of(tool: &[u8], pipelines: &[Vec<Vec<u8>>]) -> Self {
        let mut neighbours = Self::default();
        for members in pipelines {
            for (index, own) in members.iter().enumerate() {
                if has_word(own, tool) {
                    let others = [&members[..index], &members[index + 1..]].concat();
                    neighbours.add(own, Deeds::of(&bstr::join("|", others)));
                }
            }
        }
        neighbours
    }

    fn add(&mut self, own: &[u8], deeds: Deeds) {
        let given: Vec<String> = words(&own.replace("=", " ").replace("@", " ")).collect();
        for Target(target) in &deeds.written {
            if given.iter().any(|word| Path::new(target).starts_with(word)) {
                self.shared.push(Target(target.clone()));
            }
        }
        self.are_there = true;
        self.deeds.written.extend(deeds.written);
        self.deeds.removed.extend(deeds.removed);
        self.deeds.unpacks |= deeds.unpacks;
    }
}

/// The members of each pipeline that has several.
pub fn pipelines(text: &[u8]) -> Vec<Vec<Vec<u8>>> {
    let text = text
        .replace("\\\n", " ")
        .replace("||", ";")
        .replace(">&", ">-")
        .replace("|&", "|")
        .replace("&>", ">");
    let mut pipelines = Vec::new();
    let mut members = Vec::new();
    let mut member = Vec::new();
    // A later member may be a group of several commands.
    let mut depth = 0_usize;
    for &byte in text.iter().chain(b"\n") {
        let is_continued = !members.is_empty() && member.trim_ascii().is_empty();
        match byte {
            b'|' if depth == 0 => members.push(mem::take(&mut member)),
            b'\n' | b';' | b'&' if depth == 0 && !is_continued => {
                members.push(mem::take(&mut member));
                pipelines.push(mem::take(&mut members));
            }
            _ => member.push(byte),
        }
        match byte {
            b'{' | b'(' if is_continued || depth > 0 => depth += 1,
            b'}' | b')' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    pipelines.retain(|members| members.len() > 1);
    pipelines
}

/// Whether an `&` ends a command, or a process is substituted.
pub fn starts_jobs(text: &[u8]) -> bool {
    let ends_command = |near: &[u8]| {
        near[1] == b'&' && !b"&|<>".contains(&near[0]) && b" \t\n)".contains(&near[2])
    };
    text.windows(3).any(ends_command) || text.contains_str(">(")
}
