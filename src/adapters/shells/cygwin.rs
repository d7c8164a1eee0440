//! Setting `PATH` in the Unix shells of Windows: those of Git for Windows, MSYS2 and Cygwin.
//!
//! Their `PATH` is split at colons, which would cut `C:\state` in two and leave the real tools in
//! front. Only `cygpath` knows where such a shell mounts the drives. It is named by its path, since an
//! outer session may intercept it.

use super::{fish, path_prefix, posix};
use crate::ports::SessionEnvironment;

const CONVERT: &[u8] = b"/usr/bin/cygpath -u -p ";

pub fn posix_path(inside: &SessionEnvironment) -> Vec<u8> {
    let (prefix, keeps_own) = path_prefix(inside, ";");
    let own = if keeps_own { "${PATH:+:$PATH}" } else { "" };
    let failure = posix::FAILURE.trim_end();
    let rest = format!(
        "); then export PATH=\"$_cli_replay_path{own}\"; unset _cli_replay_path; else {failure}; fi;\n"
    );
    let folders = posix::quote(&prefix);
    [
        b"if _cli_replay_path=$(",
        CONVERT,
        &folders,
        rest.as_bytes(),
    ]
    .concat()
}

pub fn fish_path(inside: &SessionEnvironment) -> Vec<u8> {
    let (prefix, keeps_own) = path_prefix(inside, ";");
    let own = if keeps_own { " $PATH" } else { "" };
    let failure = fish::FAILURE.trim_end();
    let rest = format!(
        "); if set -q _cli_replay_path[1]; set -gx PATH $_cli_replay_path{own}; else; {failure}; end;\n"
    );
    let folders = fish::quote(&prefix);
    // fish skips a whole statement whose command is missing, so the variable is emptied first.
    let start = b"set -l _cli_replay_path; set _cli_replay_path (";
    [start, CONVERT, &folders, rest.as_bytes()].concat()
}

#[cfg(all(test, unix))]
mod tests {
    use std::process::Command;

    use bstr::ByteSlice;

    use super::*;

    /// Gives the exit code and the `PATH` that bash has after the code, with this for `cygpath`.
    fn path_after(inside: &SessionEnvironment, cygpath: &str) -> (Option<i32>, String) {
        let code = posix_path(inside);
        let script = format!(
            "/usr/bin/cygpath() {{ {cygpath}; }}; PATH=/own; {} printf %s \"$PATH\"",
            code.as_bstr()
        );
        let output = Command::new("bash").args(["-c", &script]).output().unwrap();
        (output.status.code(), output.stdout.as_bstr().to_string())
    }

    #[test]
    fn path_holds_the_converted_folders_or_the_script_ends() {
        let cygpath = r#"local list=${3//C:/\/c}; list=${list//\\//}; echo "${list//;/:}""#;
        let mut inside = SessionEnvironment {
            intercepts: r"C:\it's $a dir\bin".into(),
            ..SessionEnvironment::default()
        };
        assert_eq!(
            path_after(&inside, cygpath),
            (Some(0), "/c/it's $a dir/bin:/own".into())
        );
        assert_eq!(path_after(&inside, "false"), (Some(1), String::new()));

        inside.rest_of_path = Some(vec![r"C:\mirror".into()]);
        assert_eq!(
            path_after(&inside, cygpath),
            (Some(0), "/c/it's $a dir/bin:/c/mirror".into())
        );
    }
}
