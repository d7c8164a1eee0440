//! The half of the benchmark that runs as the child of `exec` or `record`. It prints two numbers.

use std::env;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::timing::{Comparison, STUB, against_stub, timed, timed_reading};

pub const FLAG: &str = "--inside";
const INPUT: &str = "input";

pub fn request(id: usize, n: usize) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"echo","params":{{"n":{n}}}}}"#)
}

/// Has `outer` run a task of this module as its child, and reads the two numbers back.
pub fn measure(mut outer: Command, task: &str, count: usize) -> Comparison {
    let output = outer
        .arg("--")
        .arg(env::current_exe().unwrap())
        .args([FLAG, task, &count.to_string()])
        .output()
        .unwrap();
    assert!(output.status.success(), "{outer:?}");
    let printed = str::from_utf8(&output.stdout).unwrap();
    let (ours, baseline) = printed.trim().split_once(' ').unwrap();
    Comparison {
        ours: ours.parse().unwrap(),
        baseline: baseline.parse().unwrap(),
    }
}

pub fn run(task: &str, count: usize) {
    // The intercept is found only once, since a shell would remember where it is.
    let path = env::var_os("PATH").unwrap();
    let intercepts = env::split_paths(&path).next().unwrap();
    let ship = intercepts.join("ship");
    let call = |argument: usize| timed(Command::new(&ship).arg(argument.to_string()));
    let result = match task {
        "same" => against_stub(count, |_| call(0)),
        "forwards" => against_stub(count, call),
        "backwards" => against_stub(count, |round| call(count - 1 - round)),
        "inputs" => against_stub(count, |round| {
            fs::write(INPUT, format!("row {}.", count - 1 - round)).unwrap();
            timed_reading(
                Command::new(&ship).arg("0"),
                File::open(INPUT).unwrap().into(),
            )
        }),
        "added" => against_stub(count, |_| call(0) - timed(&mut Command::new(STUB))),
        "turns" => Comparison {
            ours: seconds_per_turn(Command::new(&ship), count),
            baseline: seconds_per_turn(Command::new("cat"), count),
        },
        other => panic!("unknown task {other}"),
    };
    println!("{} {}", result.ours, result.baseline);
}

/// A turn is one request and its reply.
fn seconds_per_turn(mut server: Command, count: usize) -> f64 {
    let mut server = server
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut requests = server.stdin.take().unwrap();
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    let began = Instant::now();
    for turn in 0..count {
        // The ids differ from the script's, so every reply is rewritten.
        let id = turn + 7;
        let line = request(id, turn) + "\n";
        requests.write_all(line.as_bytes()).unwrap();
        let reply = replies.next().unwrap().unwrap();
        assert!(reply.contains(&format!(r#""id":{id},"#)));
    }
    drop(requests);
    assert!(server.wait().unwrap().success());
    began.elapsed().as_secs_f64() / count as f64
}
