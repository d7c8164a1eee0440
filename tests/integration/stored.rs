//! What an earlier release stored still opens.
//!
//! The samples in `tests/stored` must never be regenerated.

use crate::sandbox::{BACKENDS, PROJECT, Sandbox};

fn sample() -> Sandbox {
    let sandbox = Sandbox::new().env("PROJECT", PROJECT);
    sandbox
        .sh("cp -R \"$PROJECT\"/tests/stored/v1/. .")
        .passes();
    sandbox
}

#[test]
fn a_version_1_recording_replays() {
    sample()
        .sh("cli-replay exec recording.yaml -- sh script.sh")
        .prints(b"\xff\0made\n{\"jsonrpc\":\"2.0\",\"id\":5,\"result\":{}}\n");
}

#[test]
fn a_version_1_session_goes_on_where_it_was() {
    for backend in BACKENDS {
        let finish = "export CLI_REPLAY_STATE_DIR=$PWD/$BACKEND; bin=$(echo $BACKEND/session-*)/bin
            mkdir $bin; ln -s \"$(command -v cli-replay)\" $bin/ship
            $bin/ship second && cli-replay verify /cli-replay-sample/session.yaml --session stored";
        sample()
            .env("BACKEND", backend)
            .sh(finish)
            .ends(0, &["2/2"])
            .printed("bound earlier");
    }
}
