//! Entries of `files` that remove.

use crate::sandbox::Sandbox;

fn removing(arguments: &str, path: &str) -> Sandbox {
    Sandbox::with_steps(&format!(
        "- {{match: {{argv: [wipe, {arguments}]}}, respond: {{files: [{{path: {path}, remove: true}}]}}}}"
    ))
}

#[test]
fn a_file_a_folder_or_a_link_is_removed_but_not_what_a_link_leads_to() {
    for make in [
        "true",
        "touch x",
        "ln -s ../home x",
        "mkdir -p x/a; ln -s ~ x/a/link",
    ] {
        removing("", "x/")
            .replay(&format!(
                "touch ~/kept; {make}; wipe; ls . ~ | grep -x -e x -e kept"
            ))
            .prints("kept\n");
    }
}

#[test]
fn a_named_link_outside_the_working_folder_is_removed() {
    removing("../home/x", "../home/x")
        .replay("ln -s ../tmp ~/x; wipe ../home/x; ls ~; ls -d ../tmp")
        .prints("../tmp\n");
}

#[test]
fn a_removal_is_confined() {
    for (argument, path, reason) in [
        ("a", "../home/kept", "neither under"),
        ("a", "link/kept", "neither under"),
        ("a", ".", "working directory"),
        ("..", "..", "holds it"),
    ] {
        let sandbox = removing(argument, path);
        sandbox
            .replay(&format!("touch ~/kept; ln -s ~ link; wipe {argument}"))
            .fails(&["refusing to remove", reason]);
        assert!(sandbox.root.join("home/kept").exists());
    }
}
