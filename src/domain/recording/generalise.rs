//! Rewrites recorded text as patterns and templates: secrets go, and varying values become
//! captures.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::call::RunFacts;
use super::constant_paths::ConstantPaths;
use super::places;
use super::secret_ids::SecretIds;
use super::splice::{Fill, masked, spliced, touching};
use super::temporary::last_name;
use super::timestamps;
use super::value::{Kind, Varying};
use super::varying::{self, UUID_SHAPE};
use crate::domain::pattern::{ANY, is_literal, is_rest};
use crate::domain::redaction::Secret;
use crate::domain::scenario::{Meta, Order};
use crate::domain::system::WORKDIR;
use crate::domain::text::{Bytes, stands_apart};

/// Each stub numbers its captures from 1, so that equal calls give equal stubs.
const STUB_CAPTURE: &str = "stub";

struct Capture {
    id: String,
    /// The pattern that binds it, or checks it once bound.
    binder: String,
    block: usize,
}

impl Capture {
    fn reference(&self) -> String {
        format!("{{{{ .capture.{} }}}}", self.id)
    }
}

pub struct Generaliser<'a> {
    run: &'a RunFacts,
    meta: &'a Meta,
    /// `None` keeps every value exact.
    vary: Option<&'a [(String, Regex)]>,
    /// The block of the step being written.
    block: usize,
    captures: HashMap<Vec<u8>, Capture>,
    /// Each value that a `--vary` regex has matched, and that regex.
    asked_values: Vec<(Vec<u8>, String)>,
    /// Values that a tool made up. Replay prints them again, so the script must pass them back
    /// unchanged.
    constants: HashSet<Vec<u8>>,
    /// Values that the script handed over in the environment, and so did not get from a tool.
    handed_over: HashSet<Vec<u8>>,
    matched_regexes: HashSet<String>,
    counts: HashMap<&'static str, usize>,
    /// The values that the stub being written has bound. A stub may be called at any time or never,
    /// so it shares no capture with a step.
    stub_values: Option<Vec<Vec<u8>>>,
    pub secret_ids: SecretIds,
    pub used_places: BTreeSet<String>,
    pub constant_paths: ConstantPaths,
    /// Each name with the value that it stands for, for the summary.
    pub generalised: BTreeMap<String, Bytes>,
    /// The origins of the secrets that were left out, for the summary.
    pub redacted: BTreeSet<String>,
}

/// Output in the two forms that a response may need.
pub struct Output {
    pub plain: Bytes,
    pub template: Bytes,
    pub has_values: bool,
}

impl Output {
    pub fn into_text(self, is_template: bool) -> Bytes {
        if is_template {
            self.template
        } else {
            self.plain
        }
    }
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
            matched_regexes: HashSet::new(),
            counts: HashMap::new(),
            stub_values: None,
            secret_ids: SecretIds::default(),
            used_places: BTreeSet::new(),
            constant_paths: ConstantPaths::default(),
            generalised: BTreeMap::new(),
            redacted: BTreeSet::new(),
        }
    }

    pub fn begin_block(&mut self) {
        self.block += 1;
    }

    pub fn begin_stub(&mut self) {
        self.stub_values = Some(Vec::new());
    }

    pub fn end_stub(&mut self) {
        self.stub_values = None;
    }

    pub fn note_handed_over(&mut self, text: &[u8]) {
        for found in varying::find(text, self.run) {
            self.handed_over.insert(text[found.span].to_vec());
        }
    }

    pub fn note_redacted(&mut self, secrets: &[Secret]) {
        for secret in secrets {
            self.redacted.insert(secret.origin.to_string());
        }
    }

    pub fn is_exact(&self) -> bool {
        self.vary.is_none()
    }

    /// Whether a folder is the working folder, a named one or a fresh temporary one, or lies in one.
    pub fn is_portable(&self, folder: &[u8]) -> bool {
        let is_anchor = |kind: &Kind| match kind {
            Kind::Place(name) => name == WORKDIR || self.run.places.named.contains_key(name),
            other => *other == Kind::Temporary,
        };
        varying::find(folder, self.run)
            .iter()
            .any(|found| found.span.start == 0 && is_anchor(&found.kind))
    }

    /// The values that vary, in order and apart. A secret outranks whatever it overlaps; otherwise
    /// the earlier and longer wins.
    fn values(&self, text: &[u8], secrets: &[Secret]) -> Vec<Varying> {
        let Some(vary) = self.vary else {
            return Vec::new();
        };
        let mut values = self.asked(text, vary);
        values.extend(varying::find(text, self.run));
        values.retain(|Varying { span, .. }| {
            touching(secrets, span).is_empty() && !self.constants.contains(&text[span.clone()])
        });
        values.sort_by_key(|value| (value.span.start, Reverse(value.span.end)));
        values.dedup_by(|later, earlier| later.span.start < earlier.span.end);
        values
    }

    /// The matches of the `--vary` regexes, and their earlier matches wherever those recur.
    fn asked(&self, text: &[u8], vary: &[(String, Regex)]) -> Vec<Varying> {
        let asked = |span, source: &str| Varying {
            span,
            kind: Kind::Asked(source.into()),
        };
        let mut values = Vec::new();
        for (source, regex) in vary {
            for found in regex.find_iter(text).filter(|found| !found.is_empty()) {
                values.push(asked(found.range(), source));
            }
        }
        for (value, source) in &self.asked_values {
            for start in text.find_iter(value) {
                let span = start..start + value.len();
                if stands_apart(text, &span, u8::is_ascii_alphanumeric) {
                    values.push(asked(span, source));
                }
            }
        }
        values
    }

    fn place(&mut self, name: &str, value: &[u8]) -> String {
        self.used_places.insert(name.into());
        self.generalised
            .entry(name.into())
            .or_insert_with(|| value.into());
        places::place(name)
    }

    /// The path with a variable for the folder that it lies in, even in an exact recording.
    pub fn under_place(&mut self, path: &Bytes) -> Option<Bytes> {
        for (name, spellings) in self.run.places.folders() {
            if let Some(pattern) = places::from_place(path, name, spellings) {
                self.used_places.insert(name.into());
                return Some(pattern);
            }
        }
        None
    }

    /// A pattern for an argument, a folder or input.
    pub fn pattern(&mut self, text: &[u8], secrets: &[Secret]) -> Bytes {
        let secrets = &self.secret_ids.with_short_values(text, secrets);
        let mut fills = Vec::new();
        for Varying { span, kind } in self.values(text, secrets) {
            let text = self.bind(&text[span.clone()], kind);
            fills.push(Fill { span, text });
        }
        self.note_redacted(secrets);
        fills.extend(self.secret_ids.parts(text, secrets, self.run));
        fills.sort_by_key(|fill| fill.span.start);
        self.constant_paths.note_given(text, &fills);
        if fills.is_empty() && is_literal(text, self.meta) && !is_rest(text) {
            return text.into();
        }
        spliced(text, &fills)
    }

    /// Text for a test to give its command. A value that varies stays as it was, and fits its pattern.
    pub fn given_text(&mut self, text: &[u8], secrets: &[Secret]) -> Bytes {
        let mut fills = self.secret_ids.parts(text, secrets, self.run);
        for fill in fills.iter_mut().filter(|fill| fill.text == ANY) {
            fill.text = self.secret_ids.unrelated();
        }
        self.note_redacted(secrets);
        for Varying { span, kind } in self.values(text, secrets) {
            let name = match &kind {
                Kind::Place(name) => name,
                Kind::Identity { variable, .. } if self.used_places.contains(*variable) => {
                    *variable
                }
                _ => continue,
            };
            let text = self.place(name, &text[span.clone()]);
            fills.push(Fill { span, text });
        }
        fills.sort_by_key(|fill| fill.span.start);
        if fills.is_empty() && is_literal(text, self.meta) {
            return text.into();
        }
        spliced(text, &fills)
    }

    pub fn has_values(&self, text: &[u8]) -> bool {
        !self.values(text, &[]).is_empty()
    }

    /// A path that replay can fill in, unless a part of it varies and nothing has bound that.
    pub fn known_path(&mut self, path: &[u8]) -> Option<Bytes> {
        let fills = self.references(path, &[]);
        // A name that no call was given only looks made up, like many a file of a build.
        let is_known = |value: &Varying| {
            value.kind == Kind::Name || fills.iter().any(|fill| fill.span == value.span)
        };
        self.values(path, &[])
            .iter()
            .all(is_known)
            .then(|| spliced(path, &fills))
    }

    /// The part of a pattern that stands for a value.
    fn bind(&mut self, value: &[u8], kind: Kind) -> String {
        if let Kind::Asked(regex) = &kind {
            self.matched_regexes.insert(regex.clone());
        }
        if let Some(bound) = &mut self.stub_values
            && !matches!(kind, Kind::Place(_) | Kind::Identity { .. })
        {
            self.handed_over.insert(value.into());
            if bound.iter().any(|known| known == value) {
                return ANY.into();
            }
            bound.push(value.into());
            // Unlike `.temp` and `.vary`, this takes a new value at each call.
            return format!("{{{{ .bind \"{STUB_CAPTURE}{}\" }}}}", bound.len());
        }
        if let Some(known) = self.captures.get(value) {
            // Any step of a group may come first, so each must be able to bind.
            let is_surely_bound = self.meta.order == Order::Strict && known.block < self.block;
            return if is_surely_bound {
                known.reference()
            } else {
                known.binder.clone()
            };
        }
        match kind {
            Kind::Place(name) => self.place(&name, value),
            Kind::Identity { variable, .. } => self.place(variable, value),
            Kind::Temporary => self.new_temporary(value),
            Kind::Name => self.new_name(value),
            Kind::Timestamp { .. } => self.new_shape("time", value, &timestamps::shape(value)),
            Kind::Learned(regex) => self.new_shape("learned", value, regex),
            Kind::Uuid => self.new_shape("uuid", value, UUID_SHAPE),
            Kind::Asked(regex) => {
                self.asked_values.push((value.into(), regex.clone()));
                self.new_shape("value", value, &regex)
            }
        }
    }

    /// A name that also occurs alone is tied to its path, whichever of the two comes first.
    fn new_temporary(&mut self, path: &[u8]) -> String {
        let name = last_name(path);
        let lone_names = self.run.temporary.lone_names.as_ref();
        if !lone_names.is_some_and(|names| names.is_match(name)) {
            return self.new_capture("tmp", path, |id| format!("{{{{ .temp \"{id}\" }}}}"));
        }
        if !self.captures.contains_key(name) {
            self.new_name(name);
        }
        let name_id = self.captures[name].id.clone();
        self.new_capture("tmp", path, |id| {
            format!("{{{{ .temp \"{id}\" \"{name_id}\" }}}}")
        })
    }

    fn new_name(&mut self, name: &[u8]) -> String {
        self.new_capture("name", name, |id| format!("{{{{ .fresh \"{id}\" }}}}"))
    }

    fn new_shape(&mut self, prefix: &'static str, value: &[u8], regex: &str) -> String {
        self.new_capture(prefix, value, |id| {
            format!("{{{{ .vary \"{id}\" \"{regex}\" }}}}")
        })
    }

    /// Gives the part that binds the capture, which `binder` makes from its id.
    fn new_capture(
        &mut self,
        prefix: &'static str,
        value: &[u8],
        binder: impl Fn(&str) -> String,
    ) -> String {
        let count = self.counts.entry(prefix).or_default();
        *count += 1;
        let id = format!("{prefix}{count}");
        let binder = binder(&id);
        self.generalised.insert(id.clone(), value.into());
        let capture = Capture {
            id,
            binder: binder.clone(),
            block: self.block,
        };
        self.captures.insert(value.into(), capture);
        binder
    }

    /// The `--vary` regexes that have matched nothing that the script gave to a call.
    pub fn idle_regexes(&self) -> Vec<&str> {
        let sources = self
            .vary
            .into_iter()
            .flatten()
            .map(|(source, _)| source.as_str());
        sources
            .filter(|source| !self.matched_regexes.contains(*source))
            .collect()
    }

    fn note_constants(&mut self, output: &[u8], secrets: &[Secret]) {
        for Varying { span, kind } in self.values(output, secrets) {
            let value = &output[span];
            let is_made_up = match kind {
                Kind::Place(_) | Kind::Learned(_) => false,
                Kind::Identity {
                    variable,
                    is_asked_for,
                } => !is_asked_for && !self.used_places.contains(variable),
                // The script's own clock may well show the same second as some line of a log.
                Kind::Timestamp { precise: false } => value == output.trim_ascii(),
                _ => true,
            };
            let is_from_script =
                self.captures.contains_key(value) || self.handed_over.contains(value);
            if is_made_up && !is_from_script {
                self.constants.insert(value.into());
                // A script may change the case of an id before it passes it back.
                if kind == Kind::Uuid {
                    self.constants
                        .extend([value.to_ascii_lowercase(), value.to_ascii_uppercase()]);
                }
            }
        }
    }

    /// `same_length` masks secrets in place, for content whose framing counts its bytes.
    pub fn output(&mut self, text: &[u8], secrets: &[Secret], same_length: bool) -> Output {
        self.note_constants(text, secrets);
        self.constant_paths.note_printed(text);
        self.note_redacted(secrets);
        let placeholders = self.secret_ids.placeholders(secrets, same_length);
        let plain = masked(text, &placeholders);
        // Only UTF-8 can be a template.
        let is_text = plain.text().is_some();
        let mut fills = Vec::new();
        if is_text && !same_length {
            fills = self.references(text, secrets);
        }
        let has_values = !fills.is_empty();
        fills.extend(placeholders);
        fills.sort_by_key(|fill| fill.span.start);
        let template = if is_text {
            spliced(text, &fills)
        } else {
            plain.clone()
        };
        Output {
            plain,
            template,
            has_values,
        }
    }

    fn reference(&self, value: &[u8]) -> Option<String> {
        let Some(bound) = &self.stub_values else {
            return self.captures.get(value).map(Capture::reference);
        };
        let number = bound.iter().position(|known| known == value)? + 1;
        Some(format!("{{{{ .capture.{STUB_CAPTURE}{number} }}}}"))
    }

    /// A fill for each value in output that replay will know.
    fn references(&mut self, output: &[u8], secrets: &[Secret]) -> Vec<Fill> {
        let mut fills = Vec::new();
        for Varying { span, kind } in self.values(output, secrets) {
            let value = &output[span.clone()];
            if let Some(text) = self.reference(value) {
                fills.push(Fill { span, text });
            } else if let Kind::Place(name) = kind {
                let text = self.place(&name, value);
                fills.push(Fill { span, text });
            } else if let Kind::Identity { variable, .. } = kind
                && self.used_places.contains(variable)
            {
                // Until the script has passed the name, a word like it in output is mere text.
                let text = places::place(variable);
                fills.push(Fill { span, text });
            }
        }
        fills
    }
}
