//! The code for fish.

use std::ffi::OsStr;

use bstr::{ByteSlice, ByteVec};

use super::code::CYGPATH;
use super::code::{Cleanup, append, path_prefix, unix_mark_prefix};
use crate::domain::text::Bytes;
use crate::ports::SessionEnvironment;

/// In a sourced text, `exit` ends only that text, so the shell is replaced instead.
pub const FAILURE: &str = "status is-interactive; or exec /bin/sh -c 'exit 1'; false\n";

pub const UNFINISHED: &str = "function _cli_replay_run; set -q argv[1]; and return; \
    status is-interactive; or exec /bin/sh -c 'exit 1'; false; end; _cli_replay_run";

pub fn setup(inside: &SessionEnvironment, cleanup: Option<&Cleanup>) -> Vec<u8> {
    let mut code = Vec::new();
    for name in &inside.unset_variables {
        code.push_str(format!("set -e {name}; or true;\n"));
    }
    for (name, value) in &inside.variables {
        code.push_str(format!("set -gx {name} "));
        append(&mut code, &[&quote(value), b";\n"]);
    }
    if cfg!(windows) {
        code.extend(cygwin_path(inside));
    } else {
        // fish splits a value of PATH at its colons.
        let (prefix, keeps_own) = path_prefix(inside, ":");
        let own: &[u8] = if keeps_own { b" $PATH" } else { b"" };
        append(&mut code, &[b"set -gx PATH ", &quote(&prefix), own, b";\n"]);
    }
    append(
        &mut code,
        &[
            b"true >>",
            &quote(&unix_mark_prefix(inside)),
            b"$fish_pid;\n",
        ],
    );

    if let Some(cleanup) = cleanup {
        append_handlers(&mut code, cleanup);
    }
    code
}

fn append_handlers(code: &mut Vec<u8>, cleanup: &Cleanup) {
    let function = format!("_cli_replay_clean_{}", cleanup.tag);
    let command = cleanup.command_line(quote);
    code.push_str(format!("function {function} --on-event fish_exit; "));
    append(code, &[&command, b" >/dev/null 2>&1; end;\n"]);

    // A script that went on after its intercepts were removed would run the real commands.
    code.push_str("if not status is-interactive;\n");
    for (signal, exit_code) in [("INT", 130), ("TERM", 143)] {
        code.push_str(format!(
            "    function _cli_replay_on_{signal} --on-signal {signal}; \
             emit fish_exit; exec /bin/sh -c 'exit {exit_code}'; end;\n"
        ));
    }
    code.push_str("end\n");
}

pub fn quote(text: &OsStr) -> Vec<u8> {
    let escaped = Bytes::from_os(text)
        .replace("\\", r"\\")
        .replace("'", r"\'");
    [b"'", escaped.as_slice(), b"'"].concat()
}

pub fn cygwin_path(inside: &SessionEnvironment) -> Vec<u8> {
    let (prefix, keeps_own) = path_prefix(inside, ";");
    let own = if keeps_own { " $PATH" } else { "" };
    let failure = FAILURE.trim_end();
    let rest = format!(
        "); if set -q _cli_replay_path[1]; set -gx PATH $_cli_replay_path{own}; else; {failure}; end;\n"
    );
    let folders = quote(&prefix);
    // fish skips a whole statement whose command is missing, so the variable is emptied first.
    let start = b"set -l _cli_replay_path; set _cli_replay_path (";
    [start, CYGPATH, &folders, rest.as_bytes()].concat()
}
