//! No script passes once a call in it has been dropped, repeated, moved or changed.
//!
//! `cargo test mutation -- --nocapture` prints the counts.

use crate::sandbox::{PROJECT, Sandbox, has, which};

/// Each mutant is the script with one change to a line that calls the tool.
fn mutants(script: &str, tool: &str, is_checked: impl Fn(&str) -> bool) -> Vec<String> {
    let lines: Vec<&str> = script.lines().collect();
    let call = format!("{tool} ");
    let calls_tool =
        |line: &str| line.contains(&call) && !line.starts_with('#') && is_checked(line);
    let mut mutants = Vec::new();
    for (index, line) in lines
        .iter()
        .enumerate()
        .filter(|(_, line)| calls_tool(line))
    {
        let mut changed = vec![
            line.replacen(&call, "true ", 1),
            line.replacen(&call, &format!("{call}--force "), 1),
        ];
        let (before, arguments) = line.split_once(&call).unwrap();
        let (arguments, after) = arguments.split_at(
            arguments
                .find(['|', ')', ';', '<', '&'])
                .unwrap_or(arguments.len()),
        );
        let words: Vec<&str> = arguments.split(' ').collect();
        for position in (0..words.len()).filter(|&position| !words[position].is_empty()) {
            let mut words = words.clone();
            let longer = format!("x{}", words[position]);
            words[position] = &longer;
            changed.push(format!("{before}{call}{}{after}", words.join(" ")));
        }
        if line.starts_with(&call) {
            changed.push(format!("{line}\n{line}"));
        }
        for replacement in &changed {
            let mut mutant = lines.clone();
            mutant[index] = replacement;
            mutants.push(mutant.join("\n"));
        }
        if line.starts_with(&call)
            && lines
                .get(index + 1)
                .is_some_and(|next| next.starts_with(&call))
        {
            let mut mutant = lines.clone();
            mutant.swap(index, index + 1);
            mutants.push(mutant.join("\n"));
        }
    }
    mutants
}

/// The script's own exit code is thrown away, so only the scenario can catch a mutant.
fn survivors(sandbox: &Sandbox, prepare: &str, mutants: &[String]) -> Vec<String> {
    let command =
        format!("{prepare}; cli-replay exec --timeout 20s s.yaml -- sh -c 'sh mutant.sh || true'");
    let survives = |mutant: &&String| {
        let outcome = sandbox.write("mutant.sh", mutant).sh(&command);
        // A crash or a timeout says nothing of the scenario, so only a verdict counts.
        if outcome.code != 0 {
            outcome.fails(&["✗ Scenario"]);
        }
        outcome.code == 0
    };
    mutants.iter().filter(survives).cloned().collect()
}

#[test]
fn no_mutant_of_an_example_passes() {
    for (example, script, tool) in [
        ("kubectl-rollout", "deploy.sh", "kubectl"),
        ("terraform-plan", "apply.sh", "terraform"),
        ("git-release", "release.sh", "git"),
    ] {
        let sandbox = Sandbox::new().env("EXAMPLE", &format!("{PROJECT}/examples/{example}"));
        sandbox
            .tool(tool, "echo REAL; exit 99")
            .sh("cp \"$EXAMPLE\"/* .; mv scenario.yaml s.yaml")
            .passes();
        let right = sandbox.read(script);
        // The scenario never reaches the rollback.
        let mutants = mutants(&right, tool, |line| !line.contains("rollout undo"));
        let survivors = survivors(
            &sandbox,
            ":",
            &[std::slice::from_ref(&right), &mutants].concat(),
        );
        println!("{example}: {} mutants", mutants.len());
        assert_eq!(survivors, [right]);
    }
}

const RELEASE: &str = r#"set -e
export GIT_AUTHOR_NAME=Bot GIT_AUTHOR_EMAIL=bot@example.com
export GIT_COMMITTER_NAME=Bot GIT_COMMITTER_EMAIL=bot@example.com
git init -q -b main .
git add notes docs
message=$(mktemp)
echo "Release 1.2" > "$message"
git commit -q -F "$message"
commit=$(git rev-parse --short HEAD)
echo "Stable" | git tag -a -F - v1.2 "$commit"
git branch stable v1.2
git log -1 --format=%s stable
"#;

#[test]
fn no_mutant_of_a_script_recorded_with_real_git_passes() {
    if !has(&["git"]) {
        return;
    }
    let prepare = "rm -rf docs other; mkdir docs other; echo a > notes; echo b > docs/page; cp -R notes docs other";
    let sandbox = Sandbox::new();
    sandbox.tool(
        "git",
        &format!("exec {} \"$@\"", which("git").unwrap().display()),
    );
    sandbox.sh(prepare).passes();
    sandbox.record("-c git", RELEASE).prints("Release 1.2\n");
    let sandbox = sandbox.moved();

    let mut mutants = mutants(RELEASE, "git", |_| true);
    for (right, wrong) in [
        ("Release 1.2", "Release 1.3"),
        ("echo \"Release 1.2\"", "true"),
        ("Stable", "Broken"),
        ("AUTHOR_NAME=Bot", "AUTHOR_NAME=Other"),
        ("export GIT_COMMITTER", "GIT_COMMITTER"),
        ("git add", "echo more >> notes; git add"),
        ("git add", "rm docs/page; git add"),
        ("git add", "cd other; git add"),
        ("git branch", "GIT_DIR=/elsewhere git branch"),
    ] {
        mutants.push(RELEASE.replace(right, wrong));
    }
    let survivors = survivors(
        &sandbox,
        prepare,
        &[&[RELEASE.to_owned()], &mutants[..]].concat(),
    );
    println!("real git: {} mutants", mutants.len());
    assert_eq!(survivors, [RELEASE]);
}
