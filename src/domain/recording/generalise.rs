//! Rewrites recorded text as patterns and templates: secrets go, and varying values become captures.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::call::RunFacts;
use super::timestamps;
use super::varying::{self, Kind, Varying};
use crate::domain::pattern::{escaped, is_literal, is_rest};
use crate::domain::redaction::Secret;
use crate::domain::scenario::{Meta, Order};
use crate::domain::system::WORKDIR;
use crate::domain::text::{Bytes, stands_apart};

struct Capture {
    id: String,
    /// The pattern that binds it, or checks it once bound.
    binder: String,
    block: usize,
}

pub struct Generaliser<'a> {
    run: &'a RunFacts,
    meta: &'a Meta,
    /// `None` keeps every value exact.
    vary: Option<&'a [(String, Regex)]>,
    /// The block of the step being written.
    pub block: usize,
    captures: HashMap<Vec<u8>, Capture>,
    asked_values: Vec<(Vec<u8>, String)>,
    /// Values that a tool made up. Replay prints them again, so the script must pass them back unchanged.
    constants: HashSet<Vec<u8>>,
    /// Values that the script handed over in the environment, and so did not get from a tool.
    handed_over: HashSet<Vec<u8>>,
    counts: HashMap<&'static str, usize>,
    /// For the summary: each name with the value it stands for, and the kinds of secret that were left out.
    pub generalised: BTreeMap<String, Bytes>,
    pub redacted: BTreeSet<String>,
}

/// Output in the two forms that a response may need.
pub struct Output {
    pub plain: Bytes,
    pub template: Bytes,
    pub has_values: bool,
}

enum Hole<'a> {
    Secret(&'a Secret),
    Value(Kind),
}

impl<'a> Generaliser<'a> {
    pub fn new(run: &'a RunFacts, meta: &'a Meta, vary: Option<&'a [(String, Regex)]>) -> Self {
        Self {
            run,
            meta,
            vary,
            block: 0,
            captures: HashMap::new(),
            asked_values: Vec::new(),
            constants: HashSet::new(),
            handed_over: HashSet::new(),
            counts: HashMap::new(),
            generalised: BTreeMap::new(),
            redacted: BTreeSet::new(),
        }
    }

    pub fn note_handed_over(&mut self, text: &[u8]) {
        self.handed_over.extend(
            varying::find(text, self.run)
                .into_iter()
                .map(|found| text[found.span].to_vec()),
        );
    }

    /// Whether a folder is the working folder, or lies in it or in a fresh temporary one.
    pub fn is_portable(&self, folder: &[u8]) -> bool {
        let is_anchor = |kind: &Kind| matches!(kind, Kind::Temporary | Kind::Place(WORKDIR));
        varying::find(folder, self.run)
            .iter()
            .any(|found| found.span.start == 0 && is_anchor(&found.kind))
    }

    /// In order and apart. A secret outranks whatever it overlaps; otherwise the earlier and longer wins.
    fn holes<'s>(&mut self, text: &[u8], secrets: &'s [Secret]) -> Vec<(Range<usize>, Hole<'s>)> {
        self.redacted
            .extend(secrets.iter().map(|secret| secret.origin.to_string()));
        let mut values = Vec::new();
        for (source, regex) in self.vary.unwrap_or_default() {
            let spans = regex
                .find_iter(text)
                .filter(|found| !found.is_empty())
                .map(|found| found.range());
            values.extend(spans.map(|span| Varying {
                span,
                kind: Kind::Asked(source.clone()),
            }));
        }
        for (value, source) in &self.asked_values {
            let spans = text
                .find_iter(value)
                .map(|start| start..start + value.len());
            let alone = spans.filter(|span| stands_apart(text, span, u8::is_ascii_alphanumeric));
            values.extend(alone.map(|span| Varying {
                span,
                kind: Kind::Asked(source.clone()),
            }));
        }
        if self.vary.is_some() {
            values.extend(varying::find(text, self.run));
        }
        values.retain(|Varying { span, .. }| {
            let next = secrets.get(secrets.partition_point(|secret| secret.span.end <= span.start));
            next.is_none_or(|secret| secret.span.start >= span.end)
                && !self.constants.contains(&text[span.clone()])
        });
        let mut holes: Vec<_> = values
            .into_iter()
            .map(|found| (found.span, Hole::Value(found.kind)))
            .collect();
        holes.extend(
            secrets
                .iter()
                .map(|secret| (secret.span.clone(), Hole::Secret(secret))),
        );
        holes.sort_by_key(|(span, _)| (span.start, usize::MAX - span.end));
        holes.dedup_by(|later, earlier| later.0.start < earlier.0.end);
        holes
    }

    fn place(&mut self, name: &str, value: &[u8]) -> String {
        self.generalised
            .entry(name.into())
            .or_insert_with(|| value.into());
        format!("{{{{ .{name} }}}}")
    }

    /// A pattern for an argument, a folder or input.
    pub fn pattern(&mut self, text: &[u8], secrets: &[Secret]) -> Bytes {
        let holes = self.holes(text, secrets);
        if holes.is_empty() && is_literal(text, self.meta) && !is_rest(text) {
            return text.into();
        }
        let fills = holes.into_iter().map(|(span, hole)| {
            let fill = match hole {
                Hole::Secret(_) => "{{ .any }}".into(),
                Hole::Value(kind) => self.bind(&text[span.clone()], kind),
            };
            (span, fill)
        });
        spliced(text, fills.collect(), true)
    }

    fn bind(&mut self, value: &[u8], kind: Kind) -> String {
        match self.captures.get(value) {
            Some(known) if self.meta.order == Order::Strict && known.block < self.block => {
                return format!("{{{{ .capture.{} }}}}", known.id);
            }
            // Any step of a group may come first, so each must be able to bind.
            Some(known) => return known.binder.clone(),
            None => {}
        }
        let (prefix, regex) = match kind {
            Kind::Place(name) => return self.place(name, value),
            Kind::Temporary => ("tmp", None),
            Kind::Timestamp { .. } => ("time", Some(timestamps::shape(value))),
            Kind::Asked(regex) => {
                self.asked_values.push((value.into(), regex.clone()));
                ("value", Some(regex))
            }
        };
        let id = format!(
            "{prefix}{}",
            self.counts
                .entry(prefix)
                .and_modify(|count| *count += 1)
                .or_insert(1)
        );
        let binder = match regex {
            Some(regex) => format!("{{{{ .vary \"{id}\" \"{regex}\" }}}}"),
            None => format!("{{{{ .temp \"{id}\" }}}}"),
        };
        self.generalised.insert(id.clone(), value.into());
        self.captures.insert(
            value.into(),
            Capture {
                id,
                binder: binder.clone(),
                block: self.block,
            },
        );
        binder
    }

    fn note_constants(&mut self, output: &[u8], secrets: &[Secret]) {
        for (span, hole) in self.holes(output, secrets) {
            let value = &output[span];
            let is_made_up = match hole {
                Hole::Secret(_) | Hole::Value(Kind::Place(_)) => false,
                // The script's own clock may well show the same second as some line of a log.
                Hole::Value(Kind::Timestamp { precise: false }) => value == output.trim_ascii(),
                Hole::Value(_) => true,
            };
            if is_made_up && !self.captures.contains_key(value) && !self.handed_over.contains(value)
            {
                self.constants.insert(value.into());
            }
        }
    }

    /// `same_length` masks secrets in place, for content whose framing counts its bytes.
    pub fn output(&mut self, text: &[u8], secrets: &[Secret], same_length: bool) -> Output {
        let mask = |secret: &Secret| secret.mask(same_length);
        let plain = spliced(
            text,
            secrets
                .iter()
                .map(|secret| (secret.span.clone(), mask(secret)))
                .collect(),
            false,
        );
        self.note_constants(text, secrets);
        let (mut fills, mut has_values) = (Vec::new(), false);
        for (span, hole) in self.holes(text, secrets) {
            let value = &text[span.clone()];
            let fill = match (hole, self.captures.get(value)) {
                (Hole::Secret(secret), _) => {
                    fills.push((span, mask(secret)));
                    continue;
                }
                _ if same_length || plain.text().is_none() => continue,
                (_, Some(known)) => format!("{{{{ .capture.{} }}}}", known.id),
                (Hole::Value(Kind::Place(name)), _) => self.place(name, value),
                _ => continue,
            };
            fills.push((span, fill));
            has_values = true;
        }
        let template = if plain.text().is_some() {
            spliced(text, fills, true)
        } else {
            plain.clone()
        };
        Output {
            plain,
            template,
            has_values,
        }
    }
}

/// Puts each fill in its span. If `escape`, the text between stays text as a pattern and as a Go template.
fn spliced(text: &[u8], fills: Vec<(Range<usize>, String)>, escape: bool) -> Bytes {
    let literal = |text: &[u8]| if escape { escaped(text) } else { text.to_vec() };
    let (mut out, mut copied) = (Vec::with_capacity(text.len()), 0);
    for (span, fill) in fills {
        out.extend(literal(&text[copied..span.start]));
        if escape && fill.starts_with('{') && out.pop_if(|last| *last == b'{').is_some() {
            out.extend(br#"{{ "{" }}"#);
        }
        out.extend(fill.bytes());
        copied = span.end;
    }
    out.extend(literal(&text[copied..]));
    Bytes(out)
}

/// The secrets of a stream that touch a piece of it, relative to that piece.
pub fn clipped(secrets: &[Secret], piece: Range<usize>) -> Vec<Secret> {
    let touching =
        secrets[secrets.partition_point(|secret| secret.span.end <= piece.start)..].iter();
    let relative = |at: usize| at.clamp(piece.start, piece.end) - piece.start;
    let clip = |secret: &Secret| Secret {
        span: relative(secret.span.start)..relative(secret.span.end),
        ..secret.clone()
    };
    touching
        .take_while(|secret| secret.span.start < piece.end)
        .map(clip)
        .collect()
}
