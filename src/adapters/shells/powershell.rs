//! The code for PowerShell. `Invoke-Expression` takes a pipeline line by line, so it is one line.

use std::ffi::OsStr;

use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::{ByteSlice, ByteVec};

use super::append;
use crate::domain::text::Bytes;
use crate::ports::SessionEnvironment;

/// `Invoke-Expression` catches a throw, so a script must exit. Only a prompt has a line editor or a
/// history, and no script file.
pub const FAILURE: &str = "if (((Get-Module PSReadLine) -or (Get-History -Count 1)) \
    -and -not (Get-PSCallStack | Where-Object ScriptName)) \
    { throw 'cli-replay run started no session' } else { exit 1 }\n";

pub fn setup(inside: &SessionEnvironment) -> Vec<u8> {
    let mut code = Vec::new();
    for (name, value) in &inside.variables {
        code.push_str(format!("$env:{name} = "));
        append(&mut code, &[&quote(value), b"; "]);
    }
    let intercepts = quote(inside.intercepts.as_os_str());
    append(&mut code, &[b"$env:PATH = ", &intercepts]);
    code.push_str(" + [IO.Path]::PathSeparator + $env:PATH\n");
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
