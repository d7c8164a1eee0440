//! The code that defines `stub` and `unstub` in a bats test.

use std::path::Path;

use super::posix::quote;

const FUNCTIONS: &[u8] = include_bytes!("../../../integrations/bats/init.bash");

/// The functions start `program` by its path, since a test may change `PATH`.
pub fn bats_setup(program: &Path) -> Vec<u8> {
    let program = quote(program.as_os_str());
    [b"_cli_replay_program=", &program[..], b"\n", FUNCTIONS].concat()
}
