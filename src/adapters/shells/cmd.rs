//! The code for cmd, which is saved as a batch file and then called.

use std::ffi::OsStr;

use bstr::{ByteSlice, ByteVec};

use super::code::{append, path_prefix};
use crate::domain::text::Bytes;
use crate::ports::SessionEnvironment;

pub const FAILURE: &str = "@exit /b 1\r\n";

const SWITCH_TO_UTF8: &str = "\
    @for /f \"tokens=2 delims=:.\" %%p in ('chcp') do @set \"_cli_replay_page=%%p\"\r\n\
    @chcp 65001 >nul\r\n";
/// By now `chcp` itself may be intercepted.
const RESTORE_CODE_PAGE: &str = "\
    @\"%SystemRoot%\\System32\\chcp.com\" %_cli_replay_page% >nul\r\n\
    @set \"_cli_replay_page=\"\r\n";

pub fn comment(line: &str) -> String {
    format!("@rem {}\r\n", line.replace('%', "%%"))
}

pub fn setup(inside: &SessionEnvironment) -> Vec<u8> {
    let (prefix, keeps_own) = path_prefix(inside, ";");
    let own: &[u8] = if keeps_own { b";%PATH%" } else { b"" };
    let values_are_ascii = inside.variables.iter().all(|(_, value)| value.is_ascii());
    // cmd reads a batch file in the console's code page.
    let needs_utf8 = !values_are_ascii || !prefix.is_ascii();

    let mut code = Vec::new();
    if needs_utf8 {
        code.push_str(SWITCH_TO_UTF8);
    }
    for name in &inside.unset_variables {
        code.push_str(format!("@set \"{name}=\"\r\n"));
    }
    for (name, value) in &inside.variables {
        code.push_str(format!("@set \"{name}="));
        append(&mut code, &[&escape(value), b"\"\r\n"]);
    }
    append(
        &mut code,
        &[b"@set \"PATH=", &escape(&prefix), own, b"\"\r\n"],
    );
    if needs_utf8 {
        code.push_str(RESTORE_CODE_PAGE);
    }
    code
}

/// The result goes inside `set "…"`. A value with a quote has been refused.
fn escape(text: &OsStr) -> Vec<u8> {
    Bytes::from_os(text).replace("%", "%%")
}
