//! `docs/commands.md` is made from `--help`.

use std::collections::BTreeSet;
use std::{env, fs};

use regex::Regex;

use crate::sandbox::{PROJECT, Sandbox};

fn help(command: &str) -> String {
    let outcome = Sandbox::new().sh(&format!("cli-replay {command} -h"));
    String::from_utf8(outcome.passes().stdout.clone()).unwrap()
}

/// Each is a name and its description, which `--help` may have wrapped.
fn entries(section: &str) -> Vec<(String, String)> {
    let first_line = Regex::new(r"^(?:  |      )(\S.*?)(?:  +(.*))?$").unwrap();
    let mut entries: Vec<(String, String)> = Vec::new();
    for line in section.lines() {
        match first_line.captures(line) {
            Some(parts) => {
                let description = parts.get(2).map_or("", |it| it.as_str());
                entries.push((parts[1].into(), description.into()));
            }
            None => entries.last_mut().unwrap().1 += &format!(" {}", line.trim()),
        }
    }
    entries.retain(|(name, _)| name != "help" && name != "-h, --help");
    entries
}

fn sections(help: &str) -> impl Iterator<Item = (&str, &str)> {
    help.split("\n\n")
        .filter_map(|section| section.split_once(":\n"))
        .filter(|(title, _)| !title.contains('\n'))
}

fn example(help: &str) -> String {
    let (_, lines) = sections(help)
        .find(|(title, _)| *title == "Example")
        .unwrap();
    let lines = Vec::from_iter(lines.lines().map(str::trim));
    format!("```console\n{}\n```\n", lines.join("\n"))
}

fn table(title: &str, entries: &[(String, String)]) -> String {
    let mut table = format!("\n| {title} | |\n|---|---|\n");
    for (name, description) in entries {
        let name = name.replace('|', "\\|");
        let description = description.trim().replace('*', "\\*");
        table += &format!("| `{name}` | {description} |\n");
    }
    table
}

/// A flag that means the same as in an earlier command is only named.
fn describe(command: &str, described: &mut BTreeSet<(String, String)>) -> String {
    let help = help(command);
    let about = help.split("\n\n").next().unwrap().replace('\n', " ");
    let usage = help.lines().find_map(|it| it.strip_prefix("Usage: "));
    let mut text = format!("\n## {command}\n\n{about}: `{}`\n\n", usage.unwrap());
    let example = example(&help);
    assert!(example.contains(&format!("cli-replay {command}")));
    text += &example;
    let mut repeated = Vec::new();
    for (title, section) in sections(&help).filter(|(title, _)| *title != "Example") {
        let (new, known): (Vec<_>, Vec<_>) = entries(section)
            .into_iter()
            .partition(|entry| title == "Arguments" || described.insert(entry.clone()));
        if !new.is_empty() {
            text += &table(title, &new);
        }
        for (name, _) in known {
            let flag = name.split(' ').find(|word| word.starts_with("--"));
            repeated.push(format!("`{}`", flag.unwrap()));
        }
    }
    if !repeated.is_empty() {
        text += &format!("\nAs above: {}.\n", repeated.join(", "));
    }
    text
}

#[test]
fn the_page_is_what_the_help_says() {
    let overview = help("");
    let mut page = format!(
        "# Command reference\n\nThis page is generated from `--help`.\n\n{}",
        example(&overview)
    );
    let mut commands = Vec::new();
    for (title, section) in sections(&overview) {
        match title {
            "Commands" => commands = entries(section),
            "Example" => {}
            _ => page += &table(title, &entries(section)),
        }
    }
    let mut described = BTreeSet::new();
    for (command, _) in commands {
        page += &describe(&command, &mut described);
    }
    let path = format!("{PROJECT}/docs/commands.md");
    if env::var("INSTA_UPDATE").is_ok_and(|it| it == "always") {
        fs::write(&path, &page).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == page,
        "run INSTA_UPDATE=always cargo test command_reference"
    );
}
