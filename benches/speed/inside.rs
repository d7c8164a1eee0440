//! The half of the benchmark that runs as the child of `exec` or `record`. It prints two numbers.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::timing::{STUB, against_stub, timed};

pub const FLAG: &str = "--inside";

pub fn request(id: usize, n: usize) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"echo","params":{{"n":{n}}}}}"#)
}

pub fn run(task: &[String]) {
    let count: usize = task[1].parse().unwrap();
    // Found once, as a shell would remember it.
    let ship: PathBuf = std::env::split_paths(&std::env::var_os("PATH").unwrap())
        .next()
        .unwrap()
        .join("ship");
    let call = |argument: usize| timed(Command::new(&ship).arg(argument.to_string()));
    let (ours, baseline) = match &*task[0] {
        "same" => against_stub(count, |_| call(0)),
        "forwards" => against_stub(count, call),
        "backwards" => against_stub(count, |round| call(count - 1 - round)),
        "added" => against_stub(count, |_| call(0) - timed(&mut Command::new(STUB))),
        "turns" => (
            turns(Command::new(&ship), count),
            turns(Command::new("cat"), count),
        ),
        other => panic!("unknown task {other}"),
    };
    println!("{ours} {baseline}");
}

/// Seconds for each request and its reply.
fn turns(mut server: Command, count: usize) -> f64 {
    let mut server = server
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut replies, began) = (
        BufReader::new(server.stdout.take().unwrap()).lines(),
        Instant::now(),
    );
    // The ids differ from the script's, so every reply is rewritten.
    for id in 0..count {
        server
            .stdin
            .as_ref()
            .unwrap()
            .write_all((request(id + 7, id) + "\n").as_bytes())
            .unwrap();
        assert!(
            replies
                .next()
                .unwrap()
                .unwrap()
                .contains(&format!(r#""id":{},"#, id + 7))
        );
    }
    assert!(server.wait().unwrap().success());
    began.elapsed().as_secs_f64() / count as f64
}
