//! The Rust API.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::Path;

use cli_replay::Session;
use cli_replay::subprocess::{
    CommandStarter, LineSanitizer, Process, Recorder, Starter, async_trait,
};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::sandbox::{BINARY, Sandbox};

#[test]
fn a_session_replays_verifies_and_cleans_up() {
    let sandbox =
        Sandbox::with_steps("- {match: {argv: [ship]}, calls: {min: 2}, respond: {stdout: fake}}");
    let session = Session::start_with(sandbox.work.join("s.yaml"), BINARY).unwrap();
    assert_eq!(
        session
            .command("sh")
            .args(["-c", "ship"])
            .output()
            .unwrap()
            .stdout,
        b"fake"
    );
    assert!(format!("{:?}", session.verify().unwrap_err()).contains("1 call (min: 2, max: 2)"));
    let mut direct = session.command("ship");
    assert_eq!(direct.env_clear().output().unwrap().stdout, b"fake");
    session.verify().unwrap();
    drop(session);
    assert!(!Path::new(direct.get_program()).exists());
    assert!(
        Session::start_with("no-such.yaml", BINARY)
            .unwrap_err()
            .to_string()
            .contains("no-such.yaml")
    );
}

struct NeverStarts;

#[async_trait]
impl Starter for NeverStarts {
    async fn start(&self, _: &[OsString]) -> io::Result<Process> {
        panic!("a replay launched a process")
    }
}

async fn talk(starter: impl Starter, script: &str) -> io::Result<String> {
    let Process {
        mut stdin,
        mut stdout,
        exit,
        ..
    } = starter
        .start(&["sh".into(), "-c".into(), script.into()])
        .await?;
    // The script may have exited already.
    let _ = stdin.write_all(b"secret\n").await;
    drop(stdin);
    let mut output = String::new();
    stdout.read_to_string(&mut output).await?;
    exit.await?;
    Ok(output)
}

#[tokio::test]
async fn a_fixture_is_recorded_sanitized_and_then_replayed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("v1.2");
    let fixture = folder.path().join("v1.2.ndjson");
    fs::write(&fixture, "").unwrap();
    let hide: LineSanitizer =
        Box::new(|line| Ok(if line == b"secret" { b"hidden" } else { line }.into()));
    let recorder = Recorder::new(&path, Some(hide)).unwrap();
    let tail = format!("\r\n{}", "x".repeat(3_000_000));
    let live = talk(
        recorder.wrap(CommandStarter::new()),
        r"cat; printf '\r\n'; head -c 3000000 /dev/zero | tr '\0' x",
    )
    .await;
    assert!(live.unwrap() == format!("secret\n{tail}") && !fixture.exists());
    recorder.stop().unwrap();

    let recorder = Recorder::new(&path, None).unwrap();
    assert!(talk(recorder.wrap(NeverStarts), "").await.unwrap() == format!("hidden\n{tail}"));
    recorder.stop().unwrap();
    assert!(fs::read_to_string(fixture).unwrap() == format!("hidden\n{tail}"));
}

#[tokio::test]
async fn an_empty_failed_or_unstopped_recording_is_not_kept() {
    let folder = tempfile::tempdir().unwrap();
    let refuse = || -> Option<LineSanitizer> { Some(Box::new(|_| Err("too secret".into()))) };
    for (script, sanitizer, stops, cause) in [
        ("true", None, true, ""),
        ("echo a; exit 3", None, true, "exit status: 3"),
        ("echo a", refuse(), true, "too secret"),
        ("echo a", None, false, ""),
    ] {
        let recorder = Recorder::new(folder.path().join("f"), sanitizer).unwrap();
        let talked = talk(recorder.wrap(CommandStarter::new()), script).await;
        let stopped = if stops {
            recorder.stop()
        } else {
            drop(recorder);
            Ok(())
        };
        for error in [talked.err(), stopped.err()] {
            assert_eq!(error.is_none(), cause.is_empty());
            if let Some(error) = error {
                assert!(error.to_string().contains(cause), "{error}");
            }
        }
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0, "{script}");
    }
}
