//! When the machine fails, the result is a clear error and never a pass.

use crate::sandbox::{BACKENDS, Sandbox};

/// Its one step is optional, so only the fault itself can fail it.
fn lenient(backend: &str) -> Sandbox {
    let sandbox = Sandbox::with_steps(
        "- {match: {argv: [ship, '{{ .rest }}']}, calls: {max: 9}, respond: {stdout: .}}",
    );
    sandbox.tool("ship", "echo REAL");
    sandbox.env("CLI_REPLAY_STATE_BACKEND", backend)
}

#[test]
fn damaged_state_neither_starts_over_nor_passes() {
    for backend in BACKENDS {
        let files = if backend == "file" {
            &["*/snapshot", "*/progress.json", "*/journal.jsonl"][..]
        } else {
            &["*/snapshot", "*/session.db"]
        };
        for file in files {
            for damage in ["rm $f", ": > $f", "yes | head -c 5000 > $f"] {
                let sandbox = lenient(backend);
                let script = format!("ship; f=$(echo .cli-replay/{file}); {damage}; ship; true");
                sandbox.replay(&script).fails(&["session"]).printed(".");
                assert_eq!(sandbox.leftovers(), [""; 0], "{file} after {damage}");
            }
        }
    }
}

#[test]
fn state_from_another_version_says_so() {
    let script = r"printf '\011' | dd of=$(echo .cli-replay/*/snapshot) bs=1 seek=8 conv=notrunc; ship; true";
    lenient("file")
        .replay(script)
        .fails(&["another version", "start it again"]);
}

/// A limit on the size of files stands in for a full disk, since it needs no mount.
#[test]
fn a_call_that_cannot_be_journalled_gives_no_output_and_fails_the_run() {
    for backend in BACKENDS {
        let script = "ship; (trap '' XFSZ; ulimit -f 1; ship $(seq 2000)) | cat; ship";
        lenient(backend)
            .exec("--allow-unexpected", script)
            .fails(&["could not be journalled"])
            .printed("..");
    }
}

#[test]
fn output_that_cannot_be_written_fails_but_a_reader_may_leave() {
    let sandbox = lenient("file");
    sandbox
        .replay("ship >&-; true")
        .fails(&["cannot write to stdout"]);
    sandbox
        .replay("set -o pipefail; { sleep .1; ship; } | true")
        .passes();
    sandbox
        .replay("cli-replay verify --format json >&-")
        .fails(&["cannot write to stdout"]);
    sandbox
        .sh("cli-replay run s.yaml >&-")
        .fails(&["cannot write to stdout"]);
    assert_eq!(sandbox.leftovers(), [""; 0]);
}

#[test]
fn a_folder_that_cannot_be_written_names_the_way_out() {
    for backend in BACKENDS {
        let sandbox = lenient(backend);
        // Root may write anywhere, but not make a folder where a file is.
        let spoil = if rustix::process::geteuid().is_root() {
            "touch .cli-replay"
        } else {
            "chmod a-w ."
        };
        sandbox
            .sh(&format!("{spoil}; cli-replay exec s.yaml -- ship"))
            .fails(&["--state-dir"]);
        sandbox
            .sh("cli-replay exec --state-dir \"$TMPDIR/state\" s.yaml -- ship && chmod u+w .")
            .prints(".");
    }
}

#[test]
fn a_fixture_that_vanishes_fails_its_call() {
    let sandbox = Sandbox::with_steps("- {match: {argv: [ship]}, respond: {stdout_file: out}}");
    sandbox
        .write("out", "x")
        .replay("rm out; ship; true")
        .fails(&["cannot read out"]);
}
