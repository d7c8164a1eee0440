//! Makes an answer follow the arguments of a call that has changed.
//!
//! A tool writes the file that it is told to, and prints back what it was given. The same changes are
//! made to the reply during the run, and to the step afterwards.

use bstr::ByteSlice;

use super::call_match::{Differences, RevisedWord};
use crate::domain::pattern::{ESCAPED_BRACES, Part, parse};
use crate::domain::scenario::{Content, Expectation, FileEffect, FileSource, Meta, Response};
use crate::domain::text::Bytes;
use crate::domain::validation::{Body, Reply, ReplyOutput};

/// Each pair is an old text and a new one, as a template spells them.
#[derive(Default)]
pub struct Renames {
    arguments: Vec<(Bytes, Bytes)>,
    /// The old text of these has a capture.
    values: Vec<(Bytes, Bytes)>,
}

impl Renames {
    /// `words` are the call's arguments, as patterns.
    pub fn of(step: &Expectation, differences: &Differences, words: &[Bytes], meta: &Meta) -> Self {
        let mut renames = Self::default();
        let Some(arguments) = &differences.arguments else {
            return renames;
        };
        let mut pairs = replaced(&step.argv, &arguments.argv, words);
        for (flag, values) in &arguments.flags {
            pairs.extend(replaced(&step.flags[*flag].values, values, words));
        }
        for (old, new) in pairs {
            if let (Some(old), Some(new)) = (as_template(old, meta), as_template(new, meta)) {
                if old.contains_str(CAPTURE) {
                    renames.values.push(without_shared_ends(&old, &new));
                }
                renames.arguments.push((old, new));
            }
        }
        renames
    }

    /// Each of these captures is no longer bound, and gives way to a text.
    pub fn of_captures(values: impl Iterator<Item = (String, Bytes)>) -> Self {
        Self {
            values: values
                .map(|(id, text)| (reference(&id).into(), text))
                .collect(),
            ..Self::default()
        }
    }

    pub fn apply_to_response(&self, response: &mut Response) {
        for content in [&mut response.stdout, &mut response.stderr] {
            if let Some(Content::Inline(text)) = content {
                self.apply_to_text(text);
            }
        }
        self.apply_to_files(&mut response.files);
    }

    pub fn apply_to_reply(&self, reply: &mut Reply) {
        if let Body::Streams { stdout, stderr } = &mut reply.body {
            for printed in [stdout, stderr] {
                if let Some(ReplyOutput::Inline(text)) = printed {
                    self.apply_to_text(text);
                }
            }
        }
        self.apply_to_files(&mut reply.files);
    }

    pub fn apply_to_text(&self, text: &mut Bytes) {
        for (old, new) in &self.values {
            *text = Bytes(text.replace(&**old, &**new));
        }
    }

    fn apply_to_files(&self, files: &mut [FileEffect]) {
        for FileEffect { path, source, .. } in files {
            let mut arguments = self.arguments.iter();
            match arguments.find_map(|(old, new)| renamed_path(path, old, new)) {
                Some(renamed) => *path = renamed,
                None => self.apply_to_text(path),
            }
            if let FileSource::Content(text) | FileSource::Link(text) = source {
                self.apply_to_text(text);
            }
        }
    }
}

const CAPTURE: &str = "{{ .capture.";

fn reference(id: &str) -> String {
    format!("{CAPTURE}{id} }}}}")
}

/// Each pattern that has gone, with the argument that stands in its place. A flag replaces only a flag.
fn replaced<'a>(
    patterns: &'a [Bytes],
    now: &[RevisedWord],
    words: &'a [Bytes],
) -> Vec<(&'a [u8], &'a [u8])> {
    let (mut pairs, mut given, mut next) = (Vec::new(), Vec::<&[u8]>::new(), 0);
    for word in now.iter().chain([&RevisedWord::Kept(patterns.len())]) {
        match *word {
            RevisedWord::Given { index, skip } => given.extend(words[index].get(skip..)),
            RevisedWord::Kept(kept) => {
                for old in &patterns[next..kept] {
                    let is_alike = |new: &&[u8]| new.starts_with(b"-") == old.starts_with(b"-");
                    let partner = given.iter().position(is_alike);
                    pairs.extend(partner.map(|at| (&**old, given.remove(at))));
                }
                given.clear();
                next = kept + 1;
            }
        }
    }
    pairs
}

/// Gives `None` if the pattern has a part whose value no template can name.
fn as_template(pattern: &[u8], meta: &Meta) -> Option<Bytes> {
    let mut template = Vec::new();
    for part in parse(pattern, meta) {
        match part {
            Part::Text(text) => template.extend(text),
            Part::Braces(_) => template.extend(ESCAPED_BRACES.bytes()),
            Part::Variable(name) => template.extend(format!("{{{{ .{name} }}}}").bytes()),
            Part::Capture(id)
            | Part::Bind(id)
            | Part::Fresh(id)
            | Part::Temp { id, .. }
            | Part::Vary { id, .. } => template.extend(reference(id).bytes()),
            Part::Any | Part::Regex(_) | Part::Secret(_) => return None,
        }
    }
    Some(Bytes(template))
}

/// An answer may have the value without the text around it.
fn without_shared_ends(old: &[u8], new: &[u8]) -> (Bytes, Bytes) {
    let start = old.find("{{").unwrap_or(0);
    let end = old.rfind("}}").map_or(old.len(), |at| at + 2).max(start);
    let inner = new.strip_prefix(&old[..start]);
    match inner.and_then(|rest| rest.strip_suffix(&old[end..])) {
        Some(inner) => (old[start..end].into(), inner.into()),
        None => (old.into(), new.into()),
    }
}

/// The argument names the path or a folder above it, perhaps after a flag as in `--out=`.
fn renamed_path(path: &[u8], old: &[u8], new: &[u8]) -> Option<Bytes> {
    let old = old.strip_suffix(b"/").unwrap_or(old);
    let mut ends = [path.len()].into_iter().chain(path.rfind_iter("/"));
    ends.find_map(|end| {
        let (named, below) = path.split_at(end);
        let before = old.strip_suffix(named).filter(|_| end > 0)?;
        let is_flag = before.starts_with(b"-") || before.ends_with(b"=");
        let is_whole = before.is_empty() || before == b"./" || is_flag;
        let renamed = new.strip_prefix(before).filter(|_| is_whole)?;
        Some(Bytes([renamed, below].concat()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_follows_the_argument_that_names_it_or_its_folder() {
        for (path, old, new, renamed) in [
            ("a.tmp", "a.tmp", "b.tmp", Some("b.tmp")),
            ("out/x/y", "--dir=out/", "--dir=dist", Some("dist/x/y")),
            ("a.tmp", "data.tmp", "datb.tmp", None),
            ("outer/x", "out", "dist", None),
        ] {
            let found = renamed_path(path.as_bytes(), old.as_bytes(), new.as_bytes());
            assert_eq!(found, renamed.map(Bytes::from), "{path}");
        }
    }
}
