//! Rewrites recorded text as patterns and templates: secrets go, and varying values become
//! captures.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use bstr::ByteSlice;
use regex::bytes::Regex;
use serde_json::Value;

use super::captures::Captures;
use super::constant_paths::ConstantPaths;
use super::evidence::{Evidence, TextPlace};
use super::secret_ids::{NOT_BLANK, SecretIds};
use super::spelling::Spelling;
use super::splice::{Fill, as_data, spliced, touching};
use super::temporary::last_name;
use super::varying::{self, UUID_SHAPE};
use super::{places, timestamps};
use crate::domain::pattern::{ANY, is_literal, is_rest, lookalikes};
use crate::domain::recording::observed::call::RunFacts;
use crate::domain::recording::observed::value::{Kind, Varying};
use crate::domain::redaction::{Secret, merged};
use crate::domain::scenario::Meta;
use crate::domain::text::{Bytes, stands_apart};

pub struct Generaliser<'a> {
    run: &'a RunFacts,
    meta: &'a Meta,
    pub evidence: &'a Evidence,
    /// `None` keeps every value exact.
    vary: Option<&'a [(String, Regex)]>,
    pub captures: Captures,
    /// How the text at hand may spell a path.
    pub spelling: Spelling,
    /// Where the text at hand stands, if it is an argument or a variable.
    pub place: Option<TextPlace>,
    /// Each value that a `--vary` regex has matched, and that regex.
    asked_values: Vec<(Vec<u8>, String)>,
    /// Values that a tool made up. Replay prints them again, so the script must pass them back
    /// unchanged.
    pub constants: HashSet<Vec<u8>>,
    /// Values that the script handed over in the environment, and so did not get from a tool.
    pub handed_over: HashSet<Vec<u8>>,
    matched_regexes: HashSet<String>,
    /// Two lines of a log show the same second only by chance.
    pub leaves_times_untied: bool,
    /// JSON becomes a criterion that is compared as data.
    pub writes_data: bool,
    pub secret_ids: SecretIds,
    pub used_places: BTreeSet<String>,
    pub constant_paths: ConstantPaths,
    /// Each name with the value that it stands for, for the summary.
    pub generalised: BTreeMap<String, Bytes>,
    /// The origins of the secrets that were left out, for the summary.
    pub redacted: BTreeSet<String>,
}

impl<'a> Generaliser<'a> {
    pub fn new(
        run: &'a RunFacts,
        meta: &'a Meta,
        evidence: &'a Evidence,
        vary: Option<&'a [(String, Regex)]>,
    ) -> Self {
        Self {
            evidence,
            run,
            meta,
            vary,
            captures: Captures::default(),
            spelling: Spelling::Plain,
            place: None,
            asked_values: Vec::new(),
            constants: HashSet::new(),
            handed_over: HashSet::new(),
            matched_regexes: HashSet::new(),
            leaves_times_untied: false,
            writes_data: false,
            secret_ids: SecretIds::default(),
            used_places: BTreeSet::new(),
            constant_paths: ConstantPaths::default(),
            generalised: BTreeMap::new(),
            redacted: BTreeSet::new(),
        }
    }

    pub fn begin_block(&mut self) {
        self.captures.block += 1;
    }

    pub fn begin_stub(&mut self) {
        self.captures.stub_values = Some(Vec::new());
    }

    pub fn end_stub(&mut self) {
        self.captures.stub_values = None;
    }

    pub fn note_handed_over(&mut self, text: &[u8]) {
        for found in varying::find(text, self.run, self.evidence) {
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

    /// The values that vary, in order and apart. A secret outranks whatever it overlaps; otherwise
    /// the earlier and longer wins.
    pub fn values(&self, text: &[u8], secrets: &[Secret]) -> Vec<Varying> {
        let Some(vary) = self.vary else {
            return Vec::new();
        };
        let mut values = self.asked(text, vary);
        values.extend(varying::find(text, self.run, self.evidence));
        values.extend(self.spelling.escaped_paths(text, self.run, self.evidence));
        values.retain(|Varying { span, .. }| {
            let value = &text[span.clone()];
            let is_constant = self.constants.contains(value) && !self.evidence.has_differed(value);
            touching(secrets, span).is_empty() && !is_constant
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
        let fills = self.fills(text, secrets);
        self.filled(text, &fills)
    }

    fn filled(&self, text: &[u8], fills: &[Fill]) -> Bytes {
        if fills.is_empty() && self.needs_no_escapes(text) && !is_rest(text) {
            return text.into();
        }
        spliced(text, fills)
    }

    /// Text that looks like a misspelt pattern would get a warning in every run.
    fn needs_no_escapes(&self, text: &[u8]) -> bool {
        let mut lookalikes = lookalikes(text, self.meta).into_iter();
        is_literal(text, self.meta) && lookalikes.all(|it| it.misspelling.is_none())
    }

    /// Like [`Self::pattern`], and also as data if the text is JSON whose strings hold all that varies.
    pub fn pattern_or_data(&mut self, text: &[u8], secrets: &[Secret]) -> (Bytes, Option<Value>) {
        let fills = self.fills(text, secrets);
        let data = self.writes_data.then(|| as_data(text, &fills));
        (self.filled(text, &fills), data.flatten())
    }

    fn fills(&mut self, text: &[u8], secrets: &[Secret]) -> Vec<Fill> {
        let stand_ins = self
            .evidence
            .stand_ins(self.place.unwrap_or_else(|| TextPlace::of(text)));
        let is_secret = |short: &Secret| {
            if self.evidence.was_compared(text) {
                stand_ins.iter().any(|(span, _)| *span == short.span)
            } else {
                self.secret_ids.may_be_meant(short, text)
            }
        };
        let short = self
            .secret_ids
            .redactor
            .short_values_in(text)
            .filter(is_secret);
        let short = short.filter(|it| touching(secrets, &it.span).is_empty());
        let secrets = &merged(secrets.iter().cloned().chain(short).collect());
        let mut fills = Vec::new();
        for Varying { span, kind } in self.values(text, secrets) {
            let value = &text[span.clone()];
            let text =
                if self.leaves_times_untied && matches!(kind, Kind::Timestamp { precise: false }) {
                    format!("{{{{ .regex \"{}\" }}}}", timestamps::shape(value))
                } else {
                    self.bind(value, kind)
                };
            fills.push(Fill { span, text });
        }
        self.note_redacted(secrets);
        fills.extend(self.secret_ids.parts(text, secrets, &stand_ins, self.run));
        fills.sort_by_key(|fill| fill.span.start);
        self.constant_paths.note_given(text, &fills);
        fills
    }

    /// Text for a test to give its command. A value that varies stays as it was, and fits its pattern.
    pub fn given_text(&mut self, text: &[u8], secrets: &[Secret]) -> Bytes {
        let mut fills = self.secret_ids.parts(text, secrets, &[], self.run);
        for fill in fills.iter_mut().filter(|fill| fill.text == NOT_BLANK) {
            fill.text = self.secret_ids.unrelated();
        }
        self.note_redacted(secrets);
        for Varying { span, kind } in self.values(text, secrets) {
            let name = match &kind {
                Kind::Place(name) => name,
                Kind::Identity(variable) if self.used_places.contains(*variable) => *variable,
                _ => continue,
            };
            let text = self.place(name, &text[span.clone()]);
            fills.push(Fill { span, text });
        }
        fills.sort_by_key(|fill| fill.span.start);
        if fills.is_empty() && self.needs_no_escapes(text) {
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
        if !matches!(kind, Kind::Place(_) | Kind::Identity(_) | Kind::Above)
            && let Some(part) = self.captures.bind_in_stub(value)
        {
            self.handed_over.insert(value.into());
            return part;
        }
        if !matches!(kind, Kind::Untied(_))
            && let Some(part) = self.captures.bind_again(value, self.meta.order)
        {
            return part;
        }
        match kind {
            Kind::Place(name) => self.place(&name, value),
            Kind::Identity(variable) => self.place(variable, value),
            Kind::Above => ANY.into(),
            Kind::Temporary => self.new_temporary(value),
            Kind::Name => self.new_name(value),
            Kind::Timestamp { .. } => self.new_shape("time", value, &timestamps::shape(value)),
            Kind::Learned(regex) | Kind::Untied(regex) => self.new_shape("learned", value, regex),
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
        if self.captures.id_of(name).is_none() {
            self.new_name(name);
        }
        let name_id = self.captures.id_of(name).unwrap_or_default().to_owned();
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

    fn new_capture(
        &mut self,
        prefix: &'static str,
        value: &[u8],
        binder: impl Fn(&str) -> String,
    ) -> String {
        let (id, binder) = self.captures.add(prefix, value, binder);
        self.generalised.insert(id, value.into());
        binder
    }

    /// A fill for each value in output that replay will know.
    pub fn references(&mut self, output: &[u8], secrets: &[Secret]) -> Vec<Fill> {
        let mut fills = Vec::new();
        for Varying { span, kind } in self.values(output, secrets) {
            let value = &*self.spelling.unescaped(&output[span.clone()]);
            if let Some(text) = self.captures.reference(value) {
                fills.push(Fill { span, text });
            } else if let Kind::Place(name) = kind {
                let text = self.place(&name, value);
                fills.push(Fill { span, text });
            } else if let Kind::Identity(variable) = kind
                && self.used_places.contains(variable)
            {
                // Until the script has passed the name, a word like it in output is mere text.
                let text = places::place(variable);
                fills.push(Fill { span, text });
            }
        }
        fills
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
}
