//! The code for bash, zsh and sh. Its traps are in `traps.sh`, where shellcheck can read them.

use std::ffi::OsStr;

use bstr::{ByteSlice, ByteVec};

use super::code::{CYGPATH, Cleanup, append, path_prefix, unix_mark_prefix};
use crate::domain::text::Bytes;
use crate::ports::SessionEnvironment;

pub const FAILURE: &str = "case $- in *i*) false ;; *) exit 1 ;; esac\n";

pub const UNFINISHED: &str = "_cli_replay_run() { \
    case $#:$- in 1:*) ;; *i*) return 1 ;; *) exit 1 ;; esac; }; _cli_replay_run";

/// In a subshell `$$` is still the outer shell, and bash 3 has no `BASHPID` to tell them apart.
const OWN_PROCESS_ID: &str = r#"case ${BASH_VERSION-} in
    3.*) _cli_replay_shell=$(exec /bin/sh -c 'echo "$PPID"') ;;
    *) _cli_replay_shell=${BASHPID-$$} ;;
esac;
"#;

/// A semicolon after any of these would be a syntax error.
const OPEN_ENDINGS: [&str; 5] = ["{", "then", "else", " in", ";;"];

pub fn setup(inside: &SessionEnvironment, cleanup: Option<&Cleanup>) -> Vec<u8> {
    let mut code = Vec::new();
    for name in &inside.unset_variables {
        code.push_str(format!("unset {name};\n"));
    }
    for (name, value) in &inside.variables {
        code.push_str(format!("export {name}="));
        append(&mut code, &[&quote(value), b";\n"]);
    }
    if cfg!(windows) {
        code.extend(cygwin_path(inside));
    } else {
        let (prefix, keeps_own) = path_prefix(inside, ":");
        let own: &[u8] = if keeps_own {
            b"\"${PATH:+:$PATH}\""
        } else {
            b""
        };
        append(&mut code, &[b"export PATH=", &quote(&prefix), own, b";\n"]);
    }
    for function in &inside.shadowing_functions {
        append(
            &mut code,
            &[
                b"unset -f ",
                &quote(function.as_ref()),
                b" 2>/dev/null || :;\n",
            ],
        );
    }
    code.push_str(OWN_PROCESS_ID);
    // The mark keeps the session for this shell. If it cannot be made, the session is gone already.
    let prefix = quote(&unix_mark_prefix(inside));
    append(
        &mut code,
        &[b"_cli_replay_mark=", &prefix, b"$_cli_replay_shell;\n"],
    );
    code.push_str("true >>\"$_cli_replay_mark\" || ");
    code.push_str(FAILURE.trim_end());
    code.push_str(";\n");

    if let Some(cleanup) = cleanup {
        let function = format!("_cli_replay_clean_{}", cleanup.tag);
        let command = cleanup.command_line(quote);
        code.push_str(format!("{function}() {{ "));
        append(
            &mut code,
            &[&command, b" \"$@\" >/dev/null 2>&1 || :; };\n"],
        );

        // `traps.sh` takes its other arguments from these two variables.
        let listing = quote(inside.intercepts.with_file_name("traps").as_os_str());
        code.push_str(format!("_cli_replay_new={function};\n"));
        append(&mut code, &[b"_cli_replay_listing=", &listing, b".$$;\n"]);
        append_traps(&mut code);
    }
    code
}

fn append_traps(code: &mut Vec<u8>) {
    for line in include_str!("traps.sh").lines() {
        // Once the lines are joined, a comment would swallow all that follows it.
        if line.is_empty() || line.trim_start().starts_with('#') {
            continue;
        }
        let is_open = OPEN_ENDINGS.iter().any(|ending| line.ends_with(ending));
        code.push_str(line);
        code.push_str(if is_open { "\n" } else { ";\n" });
    }
}

pub fn quote(text: &OsStr) -> Vec<u8> {
    let escaped = Bytes::from_os(text).replace("'", r"'\''");
    [b"'", escaped.as_slice(), b"'"].concat()
}

fn cygwin_path(inside: &SessionEnvironment) -> Vec<u8> {
    let (prefix, keeps_own) = path_prefix(inside, ";");
    let own = if keeps_own { "${PATH:+:$PATH}" } else { "" };
    let failure = FAILURE.trim_end();
    let rest = format!(
        "); then export PATH=\"$_cli_replay_path{own}\"; unset _cli_replay_path; else {failure}; fi;\n"
    );
    let folders = quote(&prefix);
    [
        b"if _cli_replay_path=$(",
        CYGPATH,
        &folders,
        rest.as_bytes(),
    ]
    .concat()
}

#[cfg(unix)]
#[cfg(test)]
mod tests {
    use std::process::Command;

    use bstr::ByteSlice;

    use super::cygwin_path;
    use crate::ports::SessionEnvironment;

    /// Gives the exit code and the `PATH` that bash has after the code, with this for `cygpath`.
    fn path_after(inside: &SessionEnvironment, cygpath: &str) -> (Option<i32>, String) {
        let code = cygwin_path(inside);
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
