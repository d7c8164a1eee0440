//! One binary for all the targets, since linking each takes longer than fuzzing it. `FUZZ_TARGET` chooses.
#![no_main]

use std::sync::LazyLock;

use cli_replay::fuzzing;

static TARGET: LazyLock<fn(&[u8])> =
    LazyLock::new(|| match std::env::var("FUZZ_TARGET").as_deref() {
        Ok("pattern") => fuzzing::pattern,
        Ok("regex") => fuzzing::regex,
        Ok("duration-glob") => fuzzing::duration_and_glob,
        Ok("scenario") => fuzzing::scenario,
        Ok("script") => fuzzing::script,
        Ok("secrets") => fuzzing::secrets,
        Ok("shell") => fuzzing::shell,
        Ok("state") => fuzzing::state,
        other => panic!("FUZZ_TARGET names no target: {other:?}"),
    });

libfuzzer_sys::fuzz_target!(|data: &[u8]| TARGET(data));
