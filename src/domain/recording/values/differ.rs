//! Finds the parts in which a replay's text differs from the recorded one.

use std::ops::Range;

use bstr::ByteSlice;

use crate::domain::text::Bytes;

/// Holes can be filled in very many ways, so the search must end somewhere.
const MOST_TRIES: usize = 100_000;
const MOST_HOLES: usize = 500;
const SHORTEST_BASE64: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub struct Differing {
    pub span: Range<usize>,
    /// What the replay had there.
    pub sample: Bytes,
    /// The text around it has the same form in both.
    pub is_in_form: bool,
}

/// Which parts of a line may differ, besides its holes.
#[derive(Clone, Copy, PartialEq)]
enum Words {
    None,
    /// Runs of letters and digits.
    Plain,
    Base64,
}

impl Words {
    fn has(self, byte: u8) -> bool {
        match self {
            Self::None => false,
            Self::Plain => byte.is_ascii_alphanumeric(),
            Self::Base64 => byte.is_ascii_alphanumeric() || b"+/".contains(&byte),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Fixed,
    Word,
    Hole,
}

/// A hole is a span that may be any text in a replay. They are in order, and apart.
pub fn differences(text: &[u8], sample: &[u8], holes: &[Range<usize>]) -> Vec<Differing> {
    if text == sample {
        return Vec::new();
    }
    let lines = Vec::from_iter(text.lines_with_terminator());
    let sample_lines = Vec::from_iter(sample.lines_with_terminator());
    if lines.len() != sample_lines.len() {
        return vec![middle(text, 0..text.len(), sample)];
    }
    let mut found = Vec::new();
    let mut start = 0;
    for (line, sample) in lines.into_iter().zip(sample_lines) {
        let span = start..start + line.len();
        start = span.end;
        if line != sample {
            found.extend(in_line(text, span, sample, holes));
        }
    }
    found
}

fn in_line(
    text: &[u8],
    line: Range<usize>,
    sample: &[u8],
    holes: &[Range<usize>],
) -> Vec<Differing> {
    let later = &holes[holes.partition_point(|hole| hole.start < line.start)..];
    let holes = &later[..later.partition_point(|hole| hole.end <= line.end)];
    let fit = |words| {
        let mut fit = Fit {
            text,
            sample,
            words,
            tries: 0,
            found: Vec::new(),
        };
        let parts = parts_of(text, &line, &holes[..holes.len().min(MOST_HOLES)], words);
        fit.from(&parts, 0).then_some(fit.found)
    };
    let is_base64 = |found: &Vec<Differing>| {
        found
            .iter()
            .any(|it| has_moved_signs(&text[it.span.clone()], &it.sample))
    };
    fit(Words::None)
        .or_else(|| fit(Words::Base64).filter(is_base64))
        .or_else(|| fit(Words::Plain))
        .unwrap_or_else(|| vec![middle(text, line.clone(), sample)])
}

pub fn may_be_base64(value: &[u8], sample: &[u8]) -> bool {
    value.len() == sample.len()
        && value.len() >= SHORTEST_BASE64
        && value.iter().any(u8::is_ascii_uppercase)
        && value.iter().any(u8::is_ascii_lowercase)
}

/// In a path the slashes stay where they are.
fn has_moved_signs(value: &[u8], sample: &[u8]) -> bool {
    let is_sign = |byte: &u8| !byte.is_ascii_alphanumeric();
    let mut pairs = value.iter().zip(sample);
    may_be_base64(value, sample) && pairs.any(|(a, b)| a != b && (is_sign(a) || is_sign(b)))
}

fn parts_of(
    text: &[u8],
    line: &Range<usize>,
    holes: &[Range<usize>],
    words: Words,
) -> Vec<(Part, Range<usize>)> {
    let mut parts = Vec::new();
    let mut at = line.start;
    for hole in holes.iter().map(Some).chain([None]) {
        let end = hole.map_or(line.end, |hole| hole.start);
        for run in text[at..end].chunk_by(|a, b| words.has(*a) == words.has(*b)) {
            let span = at..at + run.len();
            at = span.end;
            // Such a word would take the start of the hole with it.
            let touches_hole = hole.is_some() && at == end && words.has(text[at]);
            let is_word = words.has(run[0]) && !touches_hole;
            parts.push((if is_word { Part::Word } else { Part::Fixed }, span));
        }
        if let Some(hole) = hole {
            parts.push((Part::Hole, hole.clone()));
            at = hole.end;
        }
    }
    parts
}

struct Fit<'a> {
    text: &'a [u8],
    sample: &'a [u8],
    words: Words,
    tries: usize,
    found: Vec<Differing>,
}

impl Fit<'_> {
    /// Whether the parts fit the rest of the sample. If not, `found` may have gained entries.
    fn from(&mut self, parts: &[(Part, Range<usize>)], mut at: usize) -> bool {
        for (index, (part, span)) in parts.iter().enumerate() {
            let rest = &self.sample[at..];
            let length = match part {
                Part::Hole => return self.fill(span, &parts[index + 1..], at),
                Part::Fixed if rest.starts_with(&self.text[span.clone()]) => span.len(),
                Part::Fixed => 0,
                Part::Word => rest
                    .iter()
                    .take_while(|byte| self.words.has(**byte))
                    .count(),
            };
            if length == 0 {
                return false;
            }
            self.note(span, at..at + length);
            at += length;
        }
        at == self.sample.len()
    }

    fn fill(&mut self, hole: &Range<usize>, later: &[(Part, Range<usize>)], at: usize) -> bool {
        let known = self.found.len();
        let is_same = self.sample[at..].starts_with(&self.text[hole.clone()]);
        let unchanged = is_same.then_some(at + hole.len());
        for end in unchanged.into_iter().chain(at + 1..=self.sample.len()) {
            self.tries += 1;
            if self.tries > MOST_TRIES {
                break;
            }
            self.note(hole, at..end);
            if self.from(later, end) {
                return true;
            }
            self.found.truncate(known);
        }
        false
    }

    fn note(&mut self, span: &Range<usize>, taken: Range<usize>) {
        if self.text[span.clone()] != self.sample[taken.clone()] {
            self.found.push(Differing {
                span: span.clone(),
                sample: self.sample[taken].into(),
                is_in_form: true,
            });
        }
    }
}

/// What lies between the words that the two begin and end with. Neither side of it is empty, unless
/// the whole is.
fn middle(text: &[u8], within: Range<usize>, sample: &[u8]) -> Differing {
    let part = &text[within.clone()];
    let most = part.len().min(sample.len()).saturating_sub(1);
    let is_break = |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric();
    let same = part
        .iter()
        .zip(sample)
        .take(most)
        .take_while(|(a, b)| a == b);
    let head = part[..same.count()]
        .iter()
        .rposition(is_break)
        .map_or(0, |at| at + 1);
    let backwards = part.iter().rev().zip(sample.iter().rev());
    let same = backwards
        .take(most - head)
        .take_while(|(a, b)| a == b)
        .count();
    let ending = &part[part.len() - same..];
    let tail = ending.iter().position(is_break).map_or(0, |at| same - at);
    Differing {
        span: within.start + head..within.end - tail,
        sample: sample[head..sample.len() - tail].into(),
        is_in_form: false,
    }
}

/// The sample, with each line that the text has too in its place there.
pub fn in_line_order_of(text: &[u8], sample: &[u8]) -> Bytes {
    let mut free = Vec::from_iter(sample.lines_with_terminator());
    let mut places = Vec::new();
    for line in text.lines_with_terminator() {
        let position = free.iter().position(|other| *other == line);
        places.push(position.map(|position| free.remove(position)));
    }
    let mut others = free.into_iter();
    let placed = Vec::from_iter(
        places
            .into_iter()
            .filter_map(|line| line.or_else(|| others.next())),
    );
    Bytes(bstr::concat(placed.into_iter().chain(others)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn differing<'a>(text: &'a str, sample: &str, hole: &str) -> Vec<&'a str> {
        let holes = Vec::from_iter(text.match_indices(hole).map(|(at, _)| at..at + hole.len()));
        let found = differences(text.as_bytes(), sample.as_bytes(), &holes);
        Vec::from_iter(found.into_iter().map(|it| &text[it.span]))
    }

    #[test]
    fn only_the_words_and_holes_that_differ_are_found() {
        assert_eq!(
            differing("id=a7,n=1\nx 22", "id=b8c,n=1\nx 3", "?"),
            ["a7", "22"]
        );
        assert_eq!(
            differing("/app/x:/app", "/box/app/x:/app", "/app"),
            ["/app"]
        );
        assert_eq!(differing("/app/x1", "/box/app/y2", "/app"), ["/app", "x1"]);
    }

    #[test]
    fn base64_is_one_word_and_a_path_is_not() {
        assert_eq!(
            differing("k=aB/cdefghijklmn+p", "k=Zy+xwvutsr/qponml", "?"),
            ["aB/cdefghijklmn+p"]
        );
        assert_eq!(
            differing("/Users/me/builds/17", "/Users/me/builds/23", "?"),
            ["17"]
        );
    }

    #[test]
    fn a_text_of_another_form_differs_in_its_middle() {
        assert_eq!(
            differing("--id=a-b_c.json", "--id=x_y.json", "?"),
            ["a-b_c"]
        );
        assert_eq!(differing("ab", "ab c", "?"), ["ab"]);
    }
}
