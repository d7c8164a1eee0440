//! Reads what a step responds.

use super::fields::{Field, Fields};
use crate::domain::conversation::check_ignored_path;
use crate::domain::scenario::{
    Event, Events, ExitCode, FileEffect, FileSource, Origin, Response, Script, Signal, parse_mode,
};
use crate::domain::system::Exit;
use crate::domain::text::Bytes;

pub const RESPOND: &[&str] = &[
    "exit",
    "windows_exit",
    "signal",
    "stdout",
    "stdout_file",
    "stderr",
    "stderr_file",
    "template",
    "delay",
    "capture",
    "files",
    "run",
    "script",
    "script_file",
    "protocol",
    "strict_json",
    "ignore_json",
    "order",
    "timeout",
    "guessed",
];
const GIVEN_BY_COMMAND: &[&str] = &[
    "signal",
    "stdout",
    "stdout_file",
    "stderr",
    "stderr_file",
    "script",
    "script_file",
];
pub const FILE: &[&str] = &[
    "path", "content", "from", "tree", "link", "folder", "remove", "mode",
];
pub const EVENT: &[&str] = &[
    "stdout",
    "stderr",
    "send_json",
    "expect",
    "expect_json",
    "expect_exact",
    "expect_bytes",
    "files",
    "sleep",
    "wait",
    "tty",
    "terminal",
    "expect_tty",
    "expect_keys",
    "expect_any_keys",
];

pub fn read_response(field: Field, origin: &mut Origin) -> Option<Response> {
    let fields = field.fields(RESPOND)?;
    fields.note_spans(RESPOND, origin);
    let mut exit = read_exit(&fields).unwrap_or_default();
    let signal: Option<Signal> = fields.get("signal").and_then(Field::keyword);
    if let Some(Signal(number)) = signal
        && exit.is_success()
    {
        exit = ExitCode::recorded(Exit::Signal(number).code());
    }
    Some(Response {
        exit,
        signal,
        stdout: fields.content("stdout", "stdout_file"),
        stderr: fields.content("stderr", "stderr_file"),
        template: fields.get("template").and_then(Field::keyword),
        delay: fields.filled("delay").and_then(Field::parsed),
        capture: fields.dictionary("capture"),
        files: fields.list("files", file),
        script: script(&fields, origin),
        run: command(&fields, exit),
        is_guessed: fields.get("guessed").and_then(Field::flag) == Some(true),
    })
}

fn command(fields: &Fields, exit: ExitCode) -> Option<Bytes> {
    let run = fields.get("run")?;
    // An exit of 0 says no more than leaving it out, and programs that write scenarios always give one.
    if !exit.is_success()
        && let Some(field) = fields.get("exit")
    {
        field.fail::<()>("cannot stand beside run, whose command gives the exit code");
    }
    for name in GIVEN_BY_COMMAND {
        if let Some(field) = fields.get(name) {
            field.fail::<()>("cannot stand beside run, whose command gives the output");
        }
    }
    if let Some(template) = fields.get("template")
        && fields.get("files").is_none()
    {
        template.fail::<()>("applies only to files here, since the command of run is no template");
    }
    run.bytes()
}

pub fn read_exit(fields: &Fields) -> Option<ExitCode> {
    let portable: u8 = match fields.get("exit") {
        Some(field) => field.number("an exit code from 0 to 255")?,
        None => 0,
    };
    let exit = ExitCode::from(portable);
    match fields.get("windows_exit") {
        Some(field) => field.check(exit.with_windows(field.number("an exit code of 32 bits")?)),
        None => Some(exit),
    }
}

pub fn file(field: Field) -> Option<FileEffect> {
    let fields = field.fields(FILE)?;
    let path = fields.required("path").and_then(Field::bytes);
    let mode = fields.get("mode").and_then(permissions);
    let Some(source) = fields.one_of(&["content", "from", "tree", "link", "folder", "remove"])
    else {
        return field.fail("one of content, from, tree, link, folder and remove is required");
    };
    let source = match source.name {
        "content" => FileSource::Content(source.bytes()?),
        "from" => FileSource::From(source.bytes()?),
        "link" if mode.is_some() => return source.fail("a link has no mode"),
        "link" => FileSource::Link(source.bytes()?),
        "tree" => FileSource::Tree(source.bytes()?),
        _ if !source.flag()? => return source.fail("must be true, or left out"),
        "remove" if mode.is_some() => return source.fail("a removal has no mode"),
        "remove" => FileSource::Remove,
        _ => FileSource::Folder,
    };
    Some(FileEffect {
        path: path?,
        source,
        mode,
    })
}

fn permissions(field: Field) -> Option<u32> {
    match parse_mode(&field.text()?) {
        Ok(mode) => Some(mode),
        Err(reason) => field.fail(reason),
    }
}

fn script(fields: &Fields, origin: &mut Origin) -> Option<Script> {
    let Some(source) = fields.one_of(&["script", "script_file"]) else {
        for setting in ["protocol", "strict_json", "ignore_json", "order", "timeout"] {
            if let Some(field) = fields.get(setting) {
                field.fail::<()>("applies only to a script");
            }
        }
        return None;
    };
    // A script prints its own output, and `one_of` reports any that is given beside it.
    for output in ["stdout", "stdout_file", "stderr", "stderr_file"] {
        fields.one_of(&[source.name, output]);
    }
    let protocol = fields.get("protocol").and_then(Field::keyword);
    let any_order = fields
        .get("order")
        .and_then(|order| is_any_order(order, fields));
    let strict_json = fields.get("strict_json").and_then(Field::flag);
    let timeout = fields.get("timeout").and_then(Field::positive_duration);
    let events = if source.name == "script" {
        Events::Inline(source.list(|item| event(item, origin))?)
    } else {
        Events::File(source.bytes()?)
    };
    Some(Script {
        events,
        protocol,
        ignore_json: fields.list("ignore_json", ignored_path),
        any_order: any_order.unwrap_or(false),
        strict_json: strict_json.unwrap_or(false),
        timeout,
    })
}

fn is_any_order(order: Field, fields: &Fields) -> Option<bool> {
    if fields.get("protocol").is_none() {
        return order.fail("applies only to a script with a protocol");
    }
    match order.text()?.as_str() {
        "any" => Some(true),
        "strict" => Some(false),
        other => order.fail(format!("{other:?} is unknown; use strict or any")),
    }
}

pub fn ignored_path(field: Field) -> Option<String> {
    let path = field.text()?;
    match check_ignored_path(&path) {
        Ok(()) => Some(path),
        Err(reason) => field.fail(reason),
    }
}

fn event(item: Field, origin: &mut Origin) -> Option<Event> {
    let fields = item.fields(EVENT)?;
    // A null is a valid `expect_json`, and for the other events it gets a better message below.
    let null_field = || EVENT.iter().find_map(|name| fields.raw(name));
    let Some(field) = fields.one_of(EVENT).or_else(null_field) else {
        return item.fail(format!("an event is one of {}", EVENT.join(", ")));
    };
    let event = match field.name {
        "stdout" => Event::Stdout(field.bytes()?),
        "stderr" => Event::Stderr(field.bytes()?),
        "send_json" => Event::SendJson(field.json_text()?),
        "expect" => Event::Expect(field.bytes()?),
        "expect_json" => Event::ExpectJson(field.json()?),
        "expect_exact" => Event::ExpectExact(field.bytes()?),
        "expect_bytes" => Event::ExpectBytes(field.number("a number of bytes")?),
        "files" => Event::Files(field.list(file)?),
        "tty" => Event::Tty(field.bytes()?),
        "terminal" => Event::Terminal(field.keyword()?),
        "expect_tty" => Event::ExpectTty(field.bytes()?),
        "expect_keys" => Event::ExpectKeys(field.bytes()?),
        "expect_any_keys" => Event::ExpectAnyKeys(field.number("a number of bytes")?),
        "sleep" => Event::Sleep(field.parsed()?),
        _ => Event::Wait(field.keyword()?),
    };
    origin.fields.push(("event", item.span()));
    Some(event)
}
