//! The code for PowerShell. `Invoke-Expression` takes a pipeline line by line, so it is one line.

use std::ffi::OsStr;

use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::{ByteSlice, ByteVec};

use super::code::{append, mark_prefix, path_prefix};
use crate::domain::text::Bytes;
use crate::ports::SessionEnvironment;

/// `Invoke-Expression` catches a throw, so a script must exit. Only a prompt has a line editor or a
/// history, and no script file.
macro_rules! failure {
    () => {
        "if (((Get-Module PSReadLine) -or (Get-History -Count 1)) \
         -and -not (Get-PSCallStack | Where-Object ScriptName)) \
         { throw 'cli-replay run started no session' } else { exit 1 }"
    };
}

pub const FAILURE: &str = concat!(failure!(), "\n");
pub const UNFINISHED: &str = concat!("& { if (-not $args) { ", failure!(), " } }");

pub fn setup(inside: &SessionEnvironment) -> Vec<u8> {
    let mut code = Vec::new();
    for name in &inside.unset_variables {
        code.push_str(format!("$env:{name} = $null; "));
    }
    for (name, value) in &inside.variables {
        code.push_str(format!("$env:{name} = "));
        append(&mut code, &[&quote(value), b"; "]);
    }
    let mark = quote(&mark_prefix(inside));
    append(
        &mut code,
        &[b"[IO.File]::WriteAllText(", &mark, b" + $PID, ''); "],
    );
    let separator = if cfg!(windows) { ";" } else { ":" };
    let (prefix, keeps_own) = path_prefix(inside, separator);
    append(&mut code, &[b"$env:PATH = ", &quote(&prefix)]);
    if keeps_own {
        code.push_str(" + [IO.Path]::PathSeparator + $env:PATH");
    }
    code.push_str("\n");
    code
}

fn quote(text: &OsStr) -> Vec<u8> {
    let text = Bytes::from_os(text);
    let is_printable_ascii = text.iter().all(|byte| (b' '..=b'~').contains(byte));
    if is_printable_ascii {
        let escaped = text.replace("'", "''");
        return [b"'", escaped.as_slice(), b"'"].concat();
    }
    // PowerShell decodes our output in the console's code page, and takes curly quotes for quotes.
    let encoded = BASE64_STANDARD.encode(&*text);
    format!("[Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('{encoded}'))").into()
}
