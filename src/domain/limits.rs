//! The sizes and times past which input is refused.

use std::time::Duration;

const MIB: usize = 1 << 20;

pub const SCENARIO_BYTES: usize = 64 * MIB;
pub const STEPS: usize = 100_000;
pub const NESTING: usize = 64;
pub const INPUT_BYTES: usize = 256 * MIB;
pub const CAPTURED_BYTES: u64 = 1 << 30;

/// `--max-delay` and `respond.timeout` override these. The recorder stays within both.
pub const DEFAULT_MAX_DELAY: Duration = Duration::from_secs(5 * 60);
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

pub const INPUT_TOO_LARGE: &str = "the input is larger than the limit of 256 MiB";
pub const CAPTURE_TOO_LARGE: &str =
    "the captured files are larger than the limit of 1 GiB; try --no-files";
/// Of each stream of a command under test, this much is kept.
pub const KEPT_STREAM_BYTES: usize = 64 << 20;
/// A project with more than this, besides what git ignores, is not copied for a run.
pub const COPIED_BYTES: u64 = 2 << 30;
pub const COPIED_ENTRIES: usize = 200_000;
