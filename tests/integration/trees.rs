//! Folders that are stored in one fixture.

use crate::sandbox::{Sandbox, has};

const CLONE: &str = r#"mkdir -p "$1/.git/refs" "$1/bin"; cd "$1"
    printf 'url = %s/origin\nkey = %s\n' "$OLDPWD" "$SHIP_TOKEN" > .git/config
    printf '{{ not a template\r\n' > '{{ odd'; printf 'a\0\377' > bin/run; : > empty
    seq 400000 > long; ln -s bin/run link; chmod 750 bin/run; chmod 555 bin"#;
const SHOW: &str = r#"fetch r; cd r; find . | LC_ALL=C sort | xargs; sed -n "s|$OLDPWD|HERE|p" .git/config
    cat '{{ odd'; od -An -tx1 link; seq 400000 | cmp - long; ls -ld bin bin/run | cut -c1-10
    chmod u+w bin; cd ..; rm -r r"#;

#[test]
fn a_captured_folder_is_one_entry_and_survives_a_commit() {
    if !has(&["git"]) {
        return;
    }
    let token = "k3y".repeat(6);
    let sandbox = Sandbox::new().env("SHIP_TOKEN", &token);
    let recorded = sandbox.tool("fetch", CLONE).record("-c fetch", SHOW);
    assert!(
        recorded
            .passes()
            .stdout
            .ends_with(b"dr-xr-xr-x\n-rwxr-x---\n")
    );
    assert_eq!(sandbox.read("s.yaml").matches("path:").count(), 1);
    let tree = sandbox.read("s.yaml.fixtures/fetch-r.r.tree");
    assert!(tree.contains("\n  \"399999\\n\"\n") && !tree.contains(&token));
    sandbox
        .sh("git init -q; git add .; git -c user.name=n -c user.email=n@example.invalid commit -qm all
            git clone -q . ../copy; rm -rf s.yaml* .git; mv ../copy/s.yaml* .")
        .passes();
    sandbox.moved().replay(SHOW).prints(&recorded.stdout);
}

fn with_tree(tree: &str) -> Sandbox {
    let sandbox =
        Sandbox::with_steps("- {match: {argv: [fetch]}, respond: {files: [{path: out, tree: t}]}}");
    sandbox.write("t", tree);
    sandbox
}

#[test]
fn a_link_in_a_tree_leads_no_write_out_of_reach() {
    let sandbox = with_tree("{\"path\":\"up\",\"link\":\"../..\"}\n{\"path\":\"up/escaped\"}\n");
    sandbox.replay("fetch").fails(&["neither under"]);
    assert!(!sandbox.root.join("escaped").exists());
}

#[test]
fn a_faulty_tree_is_refused_before_the_script_runs() {
    for (tree, reason) in [
        (
            r#"{"path":"../x"}"#,
            "t:1: an entry needs a path within the folder",
        ),
        (r#""text""#, "t:1: content must follow a file"),
        (r#"{"path":"x","mode":"9"}"#, "octal permissions"),
        (r#"{"path":"x","folder":true,"link":"y"}"#, "only one of"),
        (
            "\n{\"path\":\"x\",\"size\":1}",
            "t:2: neither an entry nor content",
        ),
        (
            "{\"path\":\"x\",\"template\":true}\n\"{{ if\"",
            "invalid template",
        ),
    ] {
        with_tree(tree)
            .replay("echo ran")
            .ends(1, &[reason])
            .printed("");
    }
}
