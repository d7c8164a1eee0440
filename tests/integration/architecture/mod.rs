//! Which module may use which.

mod imports;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use regex::Regex;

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

fn adapters_outside(folders: &[&str]) -> Vec<Source> {
    let mut adapters = sources("adapters");
    adapters.retain(|source| {
        let path = &source.path["adapters/".len()..];
        !folders.iter().any(|folder| path.starts_with(folder))
    });
    adapters
}

#[test]
fn layers_depend_only_inwards() {
    // These spellings would let an import slip past a search for its text.
    forbid(&sources(""), &["crate::{", "super::super::"]);
    forbid(&sources("domain"), &["ports::", "app::", "adapters::"]);
    forbid(&sources("ports"), &["app::", "adapters::"]);
    forbid(&sources("app"), &["adapters::"]);
    forbid(&adapters_outside(&["cli/", "api/"]), &["crate::app"]);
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
fn yaml_and_system_calls_stay_in_their_adapters() {
    forbid(&adapters_outside(&["yaml/"]), &["serde_yaml", "libyaml"]);
    let system_calls = ["libc::", "rustix", "windows_sys", "std::os::"];
    forbid(&adapters_outside(&["os/", "seal/"]), &system_calls);
}

#[test]
fn a_shared_type_name_means_one_thing() {
    let declaration = Regex::new(r"(?m)^pub(?:\(\w+\))? (?:struct|enum|trait) (\w+)").unwrap();
    // Windows has twins of the types for Unix, and the API shows users a simpler `Step`.
    let twins = ["adapters/os/windows/", "adapters/api/session/step.rs"];
    let mut declared = BTreeMap::new();
    for Source { path, code } in sources("") {
        if twins.iter().any(|twin| path.starts_with(twin)) {
            continue;
        }
        for found in declaration.captures_iter(&code) {
            let earlier = declared.insert(found[1].to_string(), path.clone());
            assert_eq!(earlier, None, "{path} declares {} again", &found[1]);
        }
    }
}

#[test]
fn no_modules_import_each_other() {
    for layer in ["domain", "ports", "app", "adapters"] {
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

/// The linker script finds functions by their modules, so a rename would cost speed unnoticed.
#[test]
fn the_linker_script_names_only_modules_that_exist() {
    let script = fs::read_to_string(Path::new(PROJECT).join("call-path.ld")).unwrap();
    let mangled = Regex::new(r"10cli_replay((?:\d+[a-z_]+)+)").unwrap();
    let name = Regex::new(r"(\d+)([a-z_]+)").unwrap();
    let mut modules = Vec::new();
    for found in mangled.captures_iter(&script) {
        let mut path = Vec::new();
        for part in name.captures_iter(&found[1]) {
            assert_eq!(part[1].parse(), Ok(part[2].len()), "{}", &found[0]);
            path.push(part[2].to_owned());
        }
        modules.push(path.join("/"));
    }
    let dotted = Regex::new(r"cli_replay\.\.((?:[a-z_]+\.\.)+)").unwrap();
    for found in dotted.captures_iter(&script) {
        modules.push(found[1].trim_end_matches('.').replace("..", "/"));
    }
    assert!(modules.len() > 20);
    for module in modules {
        let path = Path::new(PROJECT).join("src").join(&module);
        let exists = path.is_dir() || path.with_extension("rs").is_file();
        assert!(exists, "call-path.ld names {module}");
    }
}
