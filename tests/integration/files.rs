//! Files that a response writes, and that the recorder captures.

use crate::sandbox::Sandbox;

const LISTING: &str = "find out -type l -exec readlink {} +; find out -type d | sort; \
    find out -type f -perm -100; cat out/sub/run";

#[test]
fn a_folder_is_copied_with_its_modes_links_and_empty_folders() {
    let sandbox = Sandbox::with_steps(
        "- {match: {argv: [fetch]}, respond: {files: [{path: out, from: tree}]}}",
    );
    sandbox
        .sh(
            "mkdir -p tree/{empty,sub}; echo hi > tree/sub/run; chmod 755 tree/sub/run; \
             ln -s sub/run tree/link",
        )
        .passes();
    sandbox
        .replay(&format!("fetch; {LISTING}"))
        .prints("sub/run\nout\nout/empty\nout/sub\nout/sub/run\nhi\n");
}

#[test]
fn nothing_is_written_beyond_what_the_call_points_at() {
    for files in [
        "{path: ../escaped, content: x}",
        "{path: new/../../escaped, content: x}",
        "{path: up/escaped, content: x}",
        "{path: dangling, content: x}",
        "{path: made, link: ..}, {path: made/escaped, content: x}",
        "{path: '{{ .CLI_REPLAY_HOME }}/../escaped', folder: true}",
    ] {
        let sandbox = Sandbox::with_steps(&format!(
            "- {{match: {{argv: [fetch, '', ../home]}}, \
             respond: {{stdout: out, files: [{files}]}}}}"
        ));
        sandbox
            .exec(
                "--allow-unexpected",
                "ln -s .. up; ln -s ../escaped dangling; fetch '' ../home; true",
            )
            .fails(&["neither under"])
            .printed("");
        assert!(!sandbox.root.join("escaped").exists(), "{files}");
    }
}

#[test]
fn a_created_folder_survives_without_anything_that_git_would_lose() {
    let sandbox = Sandbox::new();
    sandbox.tool(
        "fetch",
        concat!(
            r"mkdir -p out/empty out/sub; printf 'hi\0' > out/sub/run; chmod 755 out/sub/run; ",
            r"ln -s sub/run out/link",
        ),
    );
    let script = format!("fetch --to=out/; {LISTING}; rm -r out");
    let listing = "sub/run\nout\nout/empty\nout/sub\nout/sub/run\nhi\0";
    sandbox
        .record("-c fetch", &script)
        .ends(0, &["captured out"])
        .printed(listing);
    sandbox
        .sh("find s.yaml.fixtures -mindepth 1 ! -type f; chmod 644 s.yaml.fixtures/*")
        .prints("");
    sandbox.moved().replay(&script).prints(listing);
}

#[test]
fn a_write_through_a_link_is_captured() {
    let script = "echo old > target; ln -sf target link; edit link; cat target";
    Sandbox::new()
        .may_warn("the answers replaced")
        .tool("edit", "echo new > $1")
        .round_trip("-c edit", script, "new\n");
}

#[test]
fn only_files_that_the_call_changed_are_captured() {
    let sandbox = Sandbox::new();
    sandbox.may_warn("the answers replaced");
    sandbox.tool(
        "edit",
        "echo new > $1; mkdir -p logs/a; echo 1 > logs/a/x.log; echo 2 > logs/y.txt",
    );
    let script = "rm -rf logs; echo old > changed; echo same > input; edit changed input .; \
        cat changed logs/a/x.log";
    sandbox
        .record("-c edit --no-files --no-input-files --no-check", script)
        .passes();
    assert!(!sandbox.stored().contains(" files:"));
    sandbox.round_trip(
        "-c edit --no-input-files --capture-files '**/*.log'",
        script,
        "new\n1\n",
    );
    assert_eq!(
        sandbox.steps().matches("{path:").count(),
        2,
        "{}",
        sandbox.stored()
    );
}

#[test]
fn names_pairs_each_entry_of_a_folder_with_one_pattern() {
    let sandbox = Sandbox::new();
    let names = r#"['{{ .any }}', '{{ .bind "id" }}.js', css, 'css/{{ .capture.id }}']"#;
    let step = format!("match: {{argv: [ship], files: [{{path: out, names: {names}}}]}}");
    sandbox.write(
        "s.yaml",
        format!("meta: {{name: n}}\nsteps:\n  - {step}\n    respond: {{exit: 0}}\n"),
    );
    let after = |change: &str| {
        let make = "rm -rf out; mkdir -p out/css; touch out/a.js out/b.js out/css/a";
        sandbox.replay(&format!("{make}; {change}; ship"))
    };
    after("true").passes();
    after("touch out/z").fails(&["out"]);
    after("mv out/css/a out/css/c").fails(&["lacks the entry"]);
    after("rm -r out/css").fails(&["lacks the entry css"]);
    after("rm -r out; touch out").fails(&["not a folder"]);
}
