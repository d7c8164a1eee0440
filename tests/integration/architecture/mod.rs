//! Which module may use which.

mod imports;

use std::fs;
use std::path::Path;

use crate::sandbox::PROJECT;
use imports::ImportGraph;

struct Source {
    /// The path is relative to `src`.
    path: String,
    code: String,
}

/// Every source file under a folder of `src`, without its tests.
fn sources(folder: &str) -> Vec<Source> {
    let root = Path::new(PROJECT).join("src");
    let mut sources = Vec::new();
    for entry in walkdir::WalkDir::new(root.join(folder)) {
        let file = entry.unwrap().into_path();
        let path = file.strip_prefix(&root).unwrap().display().to_string();
        let is_test = path.ends_with("tests.rs") || path.contains("/tests/");
        if !path.ends_with(".rs") || is_test {
            continue;
        }
        let mut code = fs::read_to_string(&file).unwrap();
        if let Some(tests) = code.find("#[cfg(test)]\nmod tests {") {
            code.truncate(tests);
        }
        sources.push(Source { path, code });
    }
    assert!(!sources.is_empty());
    sources
}

fn forbid(sources: &[Source], words: &[&str]) {
    for Source { path, code } in sources {
        for word in words {
            assert!(!code.contains(word), "{path} must not use {word}");
        }
    }
}

fn adapters_outside(folder: &str) -> Vec<Source> {
    let mut adapters = sources("adapters");
    adapters.retain(|source| !source.path.starts_with(folder));
    adapters
}

#[test]
fn layers_depend_only_inwards() {
    // These spellings would let an import slip past a search for its text.
    forbid(&sources(""), &["crate::{", "super::super::"]);
    forbid(&sources("domain"), &["ports::", "app::", "adapters::"]);
    forbid(&sources("ports"), &["app::", "adapters::"]);
    forbid(&sources("app"), &["adapters::"]);
    forbid(&adapters_outside("adapters/cli/"), &["crate::app"]);
}

#[test]
fn the_inner_layers_touch_no_files_processes_or_environment() {
    for layer in ["domain", "ports", "app"] {
        let outside = [
            "std::fs",
            "std::env",
            "std::process",
            "SystemTime",
            "tokio",
            "anyhow",
        ];
        forbid(&sources(layer), &outside);
    }
    forbid(&sources("domain"), &["Instant"]);
}

#[test]
fn yaml_and_system_calls_each_stay_in_one_adapter() {
    forbid(
        &adapters_outside("adapters/yaml/"),
        &["serde_yaml", "libyaml"],
    );
    let system_calls = ["libc::", "rustix", "windows_sys", "std::os::"];
    forbid(&adapters_outside("adapters/os/"), &system_calls);
}

#[test]
fn no_modules_of_the_inner_layers_import_each_other() {
    for layer in ["domain", "ports", "app"] {
        assert_eq!(ImportGraph::of(&sources(layer)).cycle(), None);
    }
}

#[test]
fn a_cycle_is_found_between_files_between_folders_and_through_a_parent() {
    let cycle = |files: &[(&str, &str)]| {
        let source = |&(path, code): &(&str, &str)| Source {
            path: path.into(),
            code: code.into(),
        };
        let sources: Vec<_> = files.iter().map(source).collect();
        ImportGraph::of(&sources).cycle()
    };
    let first = ("x/a.rs", "use super::{b, c};");
    assert_eq!(
        cycle(&[first, ("x/b.rs", "use super::c::C;"), ("x/c.rs", "")]),
        None
    );
    assert_eq!(
        cycle(&[first, ("x/b.rs", ""), ("x/c.rs", "crate::x::a::f()")]).unwrap(),
        "x::a -> x::c -> x::a"
    );
    assert_eq!(
        cycle(&[
            ("x/a/one.rs", "use crate::x::b::B;"),
            ("x/b/two.rs", "use crate::x::a::{A, f};")
        ])
        .unwrap(),
        "x::a -> x::b -> x::a"
    );
    assert_eq!(
        cycle(&[("x/a.rs", "use super::Item;")]).unwrap(),
        "x -> x::a -> x"
    );
}
