//! Which layer may use which.

use std::fs;
use std::path::Path;

use crate::sandbox::PROJECT;

/// Every source file under a folder of `src`, without its tests.
fn sources(folder: &str) -> Vec<(String, String)> {
    let files = walkdir::WalkDir::new(Path::new(PROJECT).join("src").join(folder))
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let files = files.filter(|path| {
        path.extension().is_some_and(|ending| ending == "rs") && !path.ends_with("tests.rs")
    });
    let code = |path: &Path| {
        fs::read_to_string(path)
            .unwrap()
            .split("#[cfg(test)]\nmod tests {")
            .next()
            .unwrap()
            .to_owned()
    };
    let sources: Vec<_> = files
        .map(|path| {
            (
                path.strip_prefix(PROJECT).unwrap().display().to_string(),
                code(&path),
            )
        })
        .collect();
    assert!(!sources.is_empty());
    sources
}

fn forbid(folder: &str, except: &str, words: &[&str]) {
    for (path, code) in sources(folder)
        .iter()
        .filter(|(path, _)| except.is_empty() || !path.contains(except))
    {
        // The first two would let an import slip past a search for its text.
        for word in ["crate::{", "super::super::"].iter().chain(words) {
            assert!(!code.contains(word), "{path} must not use {word}");
        }
    }
}

#[test]
fn layers_depend_only_inwards() {
    forbid("domain", "", &["ports::", "app::", "adapters::"]);
    forbid("ports", "", &["app::", "adapters::"]);
    forbid("app", "", &["adapters::"]);
    forbid("adapters", "adapters/cli/", &["crate::app"]);
}

#[test]
fn the_inner_layers_touch_no_files_processes_or_environment() {
    for layer in ["domain", "ports", "app"] {
        forbid(
            layer,
            "",
            &["std::fs", "std::env", "std::process", "SystemTime", "tokio"],
        );
    }
    forbid("domain", "", &["Instant"]);
}

#[test]
fn yaml_and_system_calls_each_stay_in_one_adapter() {
    forbid("adapters", "adapters/yaml/", &["serde_yaml", "libyaml"]);
    forbid(
        "adapters",
        "adapters/os/",
        &["libc::", "rustix", "windows_sys", "std::os::"],
    );
}
