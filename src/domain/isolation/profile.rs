//! The barrier as a profile for the sandbox of macOS, in which a later rule outranks an earlier one.
//!
//! That sandbox cannot tell who made a file or a server. So of the shared folders a test gets only
//! what `run.files` names, and it reaches no server but through a socket in its own folders.

use bstr::ByteSlice;

use super::barrier::{BarrierRules, HARMLESS_DEVICES};
use crate::domain::text::Bytes;

/// The system's bash and `mktemp` make these in the system's temporary folders, whatever `TMPDIR` says.
const SYSTEM_TEMPORARY_FILES: &str =
    r"^/private/(tmp|var/tmp|var/folders/[^/]+/[^/]+/T)/(sh-thd|sh-np|tmp\.|xcrun_db)";

pub fn macos_profile(rules: &BarrierRules) -> String {
    let mut private = rules.layout.private_folders();
    private.push(rules.layout.state.path().into());
    let mut own = Vec::from_iter(private.iter().map(Bytes::from_os));
    own.extend(rules.claimed.iter().cloned());

    let mut lines = vec![
        "(version 1)".into(),
        "(allow default)".into(),
        "(deny signal)".into(),
        "(allow signal (target same-sandbox))".into(),
        "(deny file-write*)".into(),
        format!("(allow file-write* (regex #\"{SYSTEM_TEMPORARY_FILES}\"))"),
        "(allow file-write* (regex #\"^/dev/(fd/|ttys|dtracehelper$)\"))".into(),
    ];
    for device in HARMLESS_DEVICES {
        lines.push(format!("(allow file-write-data (subpath \"{device}\"))"));
    }
    for path in own.iter().chain(&rules.writable) {
        lines.push(format!("(allow file-write* (subpath {}))", quoted(path)));
    }
    if !rules.network {
        lines.push("(deny network-outbound)".into());
        for path in &own {
            let socket = format!("(remote unix-socket (subpath {}))", quoted(path));
            lines.push(format!("(allow network-outbound {socket})"));
        }
    }
    lines.join("\n")
}

fn quoted(path: &Bytes) -> String {
    let escaped = path.replace("\\", "\\\\").replace("\"", "\\\"");
    format!("\"{}\"", escaped.to_str_lossy())
}

#[cfg(unix)]
#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::isolation::Layout;

    #[test]
    fn the_profile_opens_only_the_tests_own_places_and_a_path_stays_text() {
        let mut rules = BarrierRules {
            layout: Layout {
                base: "/box".into(),
                state: "/box/state".into(),
                originals: vec![r#"/my "app"\"#.into()],
                ..Layout::default()
            },
            writable: vec!["/reports".into()],
            claimed: vec!["/private/tmp/lock".into()],
            ..BarrierRules::default()
        };
        insta::assert_snapshot!("macos", macos_profile(&rules));
        rules.network = true;
        assert!(!macos_profile(&rules).contains("network"));
    }
}
