//! Reads a scenario from a file or from bytes.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::fields::Field;
use super::scenario::{self, StepRole};
use super::tree::{self, Node, ParseFailure, Value};
use crate::domain::limits;
use crate::domain::scenario::{ParsedScenario, Problems, Scenario, Sources, Span};
use crate::domain::text::Bytes;
use crate::ports::ScenarioSource;

pub struct YamlFile(pub PathBuf);

impl ScenarioSource for YamlFile {
    fn read(&self) -> ParsedScenario {
        let name = self.0.display().to_string();
        match read_bounded(&self.0) {
            Ok(bytes) => parse_scenario(&name, &bytes),
            Err(error) => unreadable(&name, format!("cannot read the scenario: {error}")),
        }
    }

    fn is_blank(&self) -> bool {
        // The file is not read if it is large, or a pipe that can be read only once.
        match fs::metadata(&self.0) {
            Ok(file) if file.is_file() && file.len() < 4096 => {
                fs::read(&self.0).is_ok_and(|text| text.trim_ascii().is_empty())
            }
            Ok(_) => false,
            Err(error) => error.kind() == ErrorKind::NotFound,
        }
    }

    fn texts(&self, sources: &Sources) -> Vec<(Span, Bytes)> {
        texts_in(sources)
    }
}

/// A scenario that a test gives as text. Its paths count from the working folder.
pub struct YamlText(pub String);

impl YamlText {
    /// Reports show this in the place of a file's name.
    pub const NAME: &str = "(inline)";
}

impl ScenarioSource for YamlText {
    fn read(&self) -> ParsedScenario {
        parse_scenario(Self::NAME, self.0.as_bytes())
    }

    fn is_blank(&self) -> bool {
        false
    }

    fn texts(&self, sources: &Sources) -> Vec<(Span, Bytes)> {
        texts_in(sources)
    }
}

/// A file that does not parse has none, and an error of its own.
fn texts_in(sources: &Sources) -> Vec<(Span, Bytes)> {
    let mut texts = Vec::new();
    for (id, file) in sources.with_ids() {
        if let Ok(root) = tree::parse(&file.text, id) {
            add_texts(&root, &mut texts);
        }
    }
    texts
}

fn add_texts(node: &Node, texts: &mut Vec<(Span, Bytes)>) {
    match &node.value {
        Value::Null => {}
        Value::Scalar { text, .. } => texts.push((node.span, Bytes(text.to_vec()))),
        Value::List(items) => {
            for item in items.iter() {
                add_texts(item, texts);
            }
        }
        Value::Map(entries) => {
            for (key, value) in entries.iter() {
                add_texts(key, texts);
                add_texts(value, texts);
            }
        }
    }
}

pub fn read_bounded(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(limits::SCENARIO_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn unreadable(name: &str, message: String) -> ParsedScenario {
    let mut problems = Problems::default();
    problems.sources.add(name, "".into());
    problems.error(None, message);
    ParsedScenario {
        scenario: Scenario::default(),
        problems,
    }
}

/// `name` is what messages call the file.
pub fn parse_scenario(name: &str, bytes: &[u8]) -> ParsedScenario {
    parse_with(name, bytes, HashMap::new())
}

/// Reads a scenario as if these files had these texts. The first is the scenario itself.
pub fn parse_replaced(name: &str, texts: &[(&Path, String)]) -> ParsedScenario {
    let mut replaced = HashMap::new();
    for (path, text) in texts {
        replaced.extend(fs::canonicalize(path).map(|identity| (identity, text.as_bytes())));
    }
    parse_with(name, texts[0].1.as_bytes(), replaced)
}

fn parse_with(name: &str, bytes: &[u8], replaced: HashMap<PathBuf, &[u8]>) -> ParsedScenario {
    if bytes.len() > limits::SCENARIO_BYTES {
        return unreadable(
            name,
            "the scenario is larger than the limit of 64 MiB".into(),
        );
    }
    let problems = RefCell::new(Problems::default());
    let loader = Loader {
        problems: &problems,
        open: RefCell::new(Vec::from_iter(fs::canonicalize(name))),
        loaded: RefCell::default(),
        replaced,
    };
    let scenario = loader.parse(Path::new(name), bytes, StepRole::Main);
    drop(loader);
    ParsedScenario {
        scenario,
        problems: problems.into_inner(),
    }
}

const MOST_INCLUDED_FILES: usize = 1000;
const DEEPEST_INCLUDE: usize = 16;

struct Loader<'a> {
    problems: &'a RefCell<Problems>,
    /// The files that are being read, outermost first.
    open: RefCell<Vec<PathBuf>>,
    /// Each file is read once, however often it is included.
    loaded: RefCell<HashMap<PathBuf, Scenario>>,
    replaced: HashMap<PathBuf, &'a [u8]>,
}

impl Loader<'_> {
    fn parse(&self, path: &Path, bytes: &[u8], role: StepRole) -> Scenario {
        match document(&path.display().to_string(), bytes, self.problems) {
            Ok(root) => scenario::read(&root, self.problems, role, &|field| {
                self.include(path, field)
            }),
            Err(ParseFailure { span, message }) => {
                let message = match span {
                    None if role == StepRole::Included => format!("{}: {message}", path.display()),
                    _ => message,
                };
                self.problems.borrow_mut().error(span, message);
                Scenario::default()
            }
        }
    }

    fn include(&self, from: &Path, field: Field) -> Option<Scenario> {
        let relative = field.bytes()?.path().into_owned();
        let path = from.parent().unwrap_or(from).join(&relative);
        let scenario = field.check(
            self.load(&path)
                .map_err(|error| format!("cannot include {}: {error}", path.display())),
        )?;
        Some(scenario.made_portable(relative.parent().unwrap_or(&relative)))
    }

    fn load(&self, path: &Path) -> anyhow::Result<Scenario> {
        let identity = fs::canonicalize(path)?;
        anyhow::ensure!(
            !self.open.borrow().contains(&identity),
            "it leads back to this file, which makes a cycle"
        );
        if let Some(scenario) = self.loaded.borrow().get(&identity) {
            return Ok(scenario.clone());
        }
        anyhow::ensure!(
            self.open.borrow().len() < DEEPEST_INCLUDE,
            "includes nest deeper than the limit of 16"
        );
        anyhow::ensure!(
            self.loaded.borrow().len() < MOST_INCLUDED_FILES,
            "there are more than the limit of 1,000 included files"
        );
        // Opening a FIFO would hang.
        anyhow::ensure!(identity.is_file(), "it is not a regular file");
        let bytes = match self.replaced.get(&identity) {
            Some(text) => text.to_vec(),
            None => read_bounded(path)?,
        };
        anyhow::ensure!(
            bytes.len() <= limits::SCENARIO_BYTES,
            "it is larger than the limit of 64 MiB"
        );
        self.open.borrow_mut().push(identity.clone());
        let scenario = self.parse(path, &bytes, StepRole::Included);
        self.open.borrow_mut().pop();
        self.loaded.borrow_mut().insert(identity, scenario.clone());
        Ok(scenario)
    }
}

fn document(name: &str, bytes: &[u8], problems: &RefCell<Problems>) -> Result<Node, ParseFailure> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let file = problems
        .borrow_mut()
        .sources
        .add(name, text.as_ref().into());
    // A NUL is the sign of UTF-16 that was saved without a byte order mark.
    let is_wrong =
        |letter| letter == '\0' || (is_malformed && letter == char::REPLACEMENT_CHARACTER);
    if let Some(offset) = text.find(is_wrong) {
        return Err(ParseFailure {
            span: Some(Span::at(file, &text, offset)),
            message: format!(
                "this is not valid {} text; save the file as UTF-8",
                encoding.name()
            ),
        });
    }
    tree::parse(&text, file)
}

pub const SCHEMA: &str = include_str!("../../../schema/scenario.schema.json");
