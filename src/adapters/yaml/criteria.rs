//! Reads what a step matches.

use bstr::ByteSlice;

use super::fields::Field;
use crate::adapters::os;
use crate::domain::scenario::{
    Access, Content, Data, DataFormat, Expectation, FileCheck, FileCriterion, Flag, Origin,
    commands,
};
use crate::domain::text::Bytes;

pub const MATCH: &[&str] = &[
    "argv",
    "flags",
    "cwd",
    "env",
    "files",
    "stdin",
    "stdin_file",
    "stdin_json",
    "stdin_yaml",
    "stdin_sha256",
    "stdin_members",
    "stdin_nonempty",
];
/// From here on, `MATCH` has the criteria for stdin.
const FIRST_STDIN: usize = 5;
/// The fields of `FILE` from here on are checks, of which an entry has one.
const FIRST_CHECK: usize = 3;
pub const FILE: &[&str] = &[
    "path",
    "executable",
    "private",
    "content",
    "from",
    "json",
    "yaml",
    "sha256",
    "names",
    "members",
    "link",
    "exists",
    "nonempty",
    "absent",
    "unchanged",
];
pub const NULL_CRITERION: &str =
    "YAML reads this as null, so nothing is checked; the text \"~\", \"null\" or \"\" needs quotes";

pub fn read_criteria(field: Field, origin: &mut Origin) -> Option<Expectation> {
    let fields = field.fields(MATCH)?;
    fields.note_spans(MATCH, origin);
    for criterion in MATCH[1..].iter().filter_map(|name| fields.raw(name)) {
        if criterion.is_null() {
            criterion.warn(NULL_CRITERION);
        }
    }
    let mut expectation = Expectation {
        flags: fields.list("flags", read_flag),
        cwd: fields.get("cwd").and_then(Field::bytes),
        files: fields.list("files", read_file),
        ..Expectation::default()
    };
    if let Some(argv) = fields.required("argv") {
        read_arguments(argv, &mut expectation);
    }
    if let Some(env) = fields.get("env") {
        read_env(env, &mut expectation);
    }
    if let Some(stdin) = fields.one_of(&MATCH[FIRST_STDIN..]) {
        match stdin.name {
            "stdin" => expectation.stdin = stdin.bytes().map(Content::Inline),
            "stdin_file" => expectation.stdin = stdin.bytes().map(Content::File),
            "stdin_json" => expectation.stdin_data = read_data(stdin, DataFormat::Json),
            "stdin_yaml" => expectation.stdin_data = read_data(stdin, DataFormat::Yaml),
            other => {
                expectation.stdin_check = read_check(other.trim_start_matches("stdin_"), stdin)
            }
        }
    }
    Some(expectation)
}

fn read_arguments(field: Field, expectation: &mut Expectation) -> Option<()> {
    let mut position = 0;
    expectation.argv = read_argv_with(field, |item| {
        position += 1;
        let Some(json) = item.sole_field("json") else {
            return item.bytes();
        };
        let value = json.json()?;
        let shown = value.to_string().into();
        expectation.json_arguments.insert(position, value);
        Some(shown)
    })?;
    Some(())
}

fn read_data(field: Field, format: DataFormat) -> Option<Data> {
    Some(Data {
        format,
        value: field.json()?,
    })
}

fn read_flag(field: Field) -> Option<Flag> {
    let mut items = field.items()?;
    let Some(first) = items.next() else {
        return field.fail("an entry needs a name, as in [\"-n|--namespace\", web]");
    };
    let names: Vec<String> = first
        .text()?
        .split('|')
        .map(|name| name.trim().into())
        .collect();
    let is_name = |name: &String| {
        name.starts_with('-')
            && !name.trim_matches('-').is_empty()
            && !name.contains(['=', ' ', '{'])
    };
    if let Some(name) = names.iter().find(|name| !is_name(name)) {
        return first.fail(format!(
            "{name:?} is not the name of a flag; write an entry as [\"-n|--namespace\", web]"
        ));
    }
    Some(Flag {
        names,
        values: items.filter_map(Field::bytes).collect(),
    })
}

fn read_env(field: Field, expectation: &mut Expectation) -> Option<()> {
    for (name, value) in field.entries()? {
        if value.is_null() {
            value.warn(format!("YAML reads the value of {name} as null, so {name} must be set and empty; write \"\" for that, or {{unset: true}}"));
            expectation.env.insert(name, Bytes::default());
        } else if let Some(unset) = value.sole_field("unset") {
            unset.set_flag();
            expectation.unset_env.insert(name);
        } else if let Some(pattern) = value.bytes() {
            expectation.env.insert(name, pattern);
        }
    }
    Some(())
}

pub fn read_file(field: Field) -> Option<FileCriterion> {
    let fields = field.fields(FILE)?;
    let path = fields.required("path")?.bytes()?;
    let is_set = |name| fields.get(name).and_then(Field::set_flag).is_some();
    let access = Access {
        is_executable: is_set("executable"),
        is_private: is_set("private"),
    };
    let checks = &FILE[FIRST_CHECK..];
    let Some(check) = fields.one_of(checks) else {
        return field.fail(format!("an entry needs one of {}", checks.join(", ")));
    };
    let check = read_check(check.name, check)?;
    Some(FileCriterion {
        path,
        check,
        access,
    })
}

fn read_check(kind: &str, check: Field) -> Option<FileCheck> {
    Some(match kind {
        "content" => FileCheck::Content(check.bytes()?),
        "from" => FileCheck::From(check.bytes()?),
        "json" => FileCheck::Data(read_data(check, DataFormat::Json)?),
        "yaml" => FileCheck::Data(read_data(check, DataFormat::Yaml)?),
        "sha256" => FileCheck::Sha256(read_digest(check)?),
        "names" => FileCheck::Names(check.list(Field::bytes)?),
        "members" => FileCheck::Members(check.list(read_file)?),
        "link" => FileCheck::Link(check.bytes()?),
        "exists" => check.set_flag().map(|()| FileCheck::Exists)?,
        "nonempty" => check.set_flag().map(|()| FileCheck::Nonempty)?,
        "absent" => check.set_flag().map(|()| FileCheck::Absent)?,
        _ => check.set_flag().map(|()| FileCheck::Unchanged)?,
    })
}

fn read_digest(field: Field) -> Option<String> {
    let digest = field.text()?.to_ascii_lowercase();
    if digest.len() != 64 || !digest.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return field.fail("expected 64 hexadecimal digits");
    }
    Some(digest)
}

pub fn read_argv(field: Field) -> Option<Vec<Bytes>> {
    read_argv_with(field, Field::bytes)
}

fn read_argv_with<'a>(
    field: Field<'a>,
    read_argument: impl FnMut(Field<'a>) -> Option<Bytes>,
) -> Option<Vec<Bytes>> {
    let mut items = field.items()?;
    let Some(first) = items.next() else {
        return field.fail("must not be empty");
    };
    let command = read_command(first);
    // The arguments are read even after a bad name, so that their problems are reported too.
    let mut argv: Vec<Bytes> = items.filter_map(read_argument).collect();
    argv.insert(0, command?.into());
    Some(argv)
}

pub fn read_command(field: Field) -> Option<String> {
    let name = field.bytes()?;
    field.check(commands::check_name(&name))?;
    Some(os::command_name(&name.to_os_str_lossy()))
}

pub fn read_intercept_entry(field: Field) -> Option<String> {
    field.check(commands::check_entry(&field.text()?))?;
    read_command(field)
}
