//! The examples and the manual are true.

use std::fs;
use std::path::{Path, PathBuf};

use crate::sandbox::{PROJECT, Sandbox};

/// A copy of the examples, with a tripwire in front of every real tool that they name.
pub fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new().env("PROJECT", PROJECT);
    for tool in [
        "kubectl",
        "terraform",
        "git",
        "gh",
        "pg_dump",
        "aws",
        "psql",
        "docker",
    ] {
        sandbox.tool(tool, "echo REAL; exit 99");
    }
    sandbox.sh("cp -R \"$PROJECT/examples\" .").passes();
    sandbox
}

fn page_paths() -> Vec<PathBuf> {
    let docs = fs::read_dir(Path::new(PROJECT).join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let top =
        ["README.md", "SECURITY.md", "CHANGELOG.md"].map(|name| Path::new(PROJECT).join(name));
    docs.chain(top).collect()
}

fn pages() -> Vec<String> {
    page_paths()
        .iter()
        .map(|path| fs::read_to_string(path).unwrap())
        .collect()
}

/// The anchors that GitHub gives to a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let mut anchors = Vec::new();
    for heading in page.lines().filter(|line| line.starts_with('#')) {
        let title = heading.trim_start_matches('#').trim();
        let mut anchor = title.to_lowercase().replace(' ', "-");
        anchor.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
        anchors.push(anchor);
    }
    anchors
}

fn blocks(language: &str) -> Vec<String> {
    let opening = format!("{language}\n");
    let mut blocks = Vec::new();
    for page in pages() {
        // Every second piece lies between two fences.
        for fenced in page.split("```").skip(1).step_by(2) {
            if let Some(block) = fenced.strip_prefix(&opening) {
                blocks.push(block.to_owned());
            }
        }
    }
    assert!(!blocks.is_empty(), "no {language} in the docs");
    blocks
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for path in page_paths() {
        let page = fs::read_to_string(&path).unwrap();
        for rest in page.split("](").skip(1) {
            let (link, _) = rest.split_once(')').unwrap();
            if link.starts_with("https://") {
                continue;
            }
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                path.clone()
            } else {
                path.parent().unwrap().join(file)
            };
            assert!(target.exists(), "{link} in {}", path.display());
            if !anchor.is_empty() {
                let known = anchors(&fs::read_to_string(target).unwrap());
                assert!(
                    known.contains(&anchor.into()),
                    "{link} in {}",
                    path.display()
                );
            }
        }
    }
}

#[test]
fn each_example_passes_and_fails_when_its_script_is_wrong() {
    for (example, script, last_line, right, wrong) in [
        (
            "kubectl-rollout",
            "deploy.sh",
            "web is ready after 2 retries",
            "-ge 30",
            "-ge 1",
        ),
        (
            "terraform-plan",
            "apply.sh",
            "Applied 1 resource.",
            "apply \"$folder/tfplan\"",
            "apply tfplan",
        ),
        (
            "git-release",
            "release.sh",
            "released v2.3.10",
            "origin \"$next\"",
            "origin \"$last\"",
        ),
        (
            "mcp-client",
            "client.sh",
            "Snow in Oslo",
            "forecast",
            "history",
        ),
    ] {
        let sandbox = sandbox();
        let script = format!("examples/{example}/{script}");
        let command = format!(
            "set -o pipefail; cli-replay exec examples/{example}/scenario.yaml -- \
             {script} | tail -1"
        );
        sandbox.sh(&command).prints(format!("{last_line}\n"));
        sandbox
            .write(&script, sandbox.read(&script).replace(right, wrong))
            .sh(&command)
            .fails(&["failed"]);
    }
}

#[test]
fn every_example_is_a_test_and_faults_finds_the_one_hole() {
    let sandbox = sandbox();
    sandbox
        .sh("cli-replay test examples")
        .ends(0, &["8 passed"]);
    sandbox
        .sh("cli-replay faults examples")
        .fails(&["1 ignored,"]);

    let script = "examples/database-move/move.sh";
    let mended = sandbox.read(script).replace("set -eu", "set -euo pipefail");
    sandbox
        .write(script, mended)
        .sh("cli-replay faults examples")
        .passes();
}

#[test]
fn every_scenario_in_the_docs_is_valid() {
    let sandbox = sandbox();
    let schema = jsonschema::validator_for(&sandbox.sh("cli-replay schema").json()).unwrap();
    let examples = [
        "kubectl-rollout",
        "terraform-plan",
        "git-release",
        "mcp-client",
        "database-move",
    ]
    .map(|name| sandbox.read(&format!("examples/{name}/scenario.yaml")));
    for block in blocks("yaml").into_iter().chain(examples) {
        let scenario = if block.starts_with("- ") {
            format!("meta: {{name: fragment}}\nsteps:\n{block}")
        } else {
            block
        };
        assert_eq!(
            sandbox
                .write("s.yaml", &scenario)
                .sh("cli-replay validate s.yaml")
                .passes()
                .stderr,
            "✓ s.yaml: valid\n"
        );
        assert!(
            schema.is_valid(&serde_yaml::from_str(&scenario).unwrap()),
            "{scenario}"
        );
    }
}

#[test]
fn the_help_opens_with_what_the_tool_does() {
    Sandbox::new()
        .sh("cli-replay --help >&2")
        .ends(0, &["Record the commands that a script runs"]);
}

#[test]
fn every_field_is_documented() {
    let sandbox = Sandbox::new();
    let manual = pages().concat();
    let schema = sandbox.sh("cli-replay schema").json();
    let fields = schema["$defs"]
        .as_object()
        .unwrap()
        .values()
        .filter_map(|object| object["properties"].as_object())
        .flatten();
    for (field, _) in fields {
        // The recorder's settings are documented as its flags.
        let spellings = [
            format!("{field}`"),
            format!("`--{}", field.replace('_', "-")),
        ];
        assert!(spellings.iter().any(|it| manual.contains(it)), "{field}");
    }
    sandbox
        .sh("source <(cli-replay completion bash); complete -p cli-replay")
        .passes();
}

#[test]
fn the_lists_of_programs_are_the_ones_in_use() {
    let source =
        fs::read_to_string(Path::new(PROJECT).join("src/domain/scenario/program_lists.rs"))
            .unwrap();
    let words = |text: &str| {
        Vec::from_iter(
            text.split_whitespace()
                .filter(|word| *word != "\\")
                .map(String::from),
        )
    };
    for name in ["STANDARD_PROGRAMS", "REMOTE_TOOLS"] {
        let (_, rest) = source.split_once(&format!("{name}: &str = \"")).unwrap();
        let (list, _) = rest.split_once('"').unwrap();
        assert!(
            blocks("text")
                .iter()
                .any(|block| words(block) == words(list)),
            "{name}"
        );
    }
}
