//! Records a process's output on the first pass and replays it on the second.
//!
//! Run it with `cargo run --example subprocess`.

use std::io;

use cli_replay::subprocess::{CommandStarter, LineSanitizer, Recorder, Starter};
use tokio::io::AsyncReadExt;

/// This is the code under test. It knows only that it has a starter.
async fn toolchain_version(starter: &impl Starter) -> io::Result<String> {
    let mut process = starter.start(&["rustc".into(), "--version".into()]).await?;
    let mut output = String::new();
    process.stdout.read_to_string(&mut output).await?;
    process.exit.await?;
    Ok(output)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    for _ in 0..2 {
        let hide_digits: LineSanitizer =
            Box::new(|line| Ok(str::from_utf8(line)?.replace(char::is_numeric, "0").into()));
        let recorder = Recorder::new(folder.path().join("version"), Some(hide_digits))?;
        let mode = if recorder.is_replaying() {
            "replayed"
        } else {
            "recorded"
        };
        let starter = recorder.wrap(CommandStarter::new());
        let version = toolchain_version(&starter).await?;
        print!("{mode}: {version}");
        recorder.stop()?;
    }
    Ok(())
}
