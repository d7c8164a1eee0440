//! The stand-in for real tools and their clients. Its first argument chooses what it does.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

pub fn act(arguments: &[String]) {
    let (action, rest) = arguments.split_first().unwrap();
    match action.as_str() {
        "bytes" => io::stdout().write_all(b"a\r\nb\n\0\xff\x1a{{").unwrap(),
        "count" => print!("{}", io::stdin().read_to_end(&mut Vec::new()).unwrap()),
        "write" => fs::write(&rest[0], "made").unwrap(),
        "serve" => {
            for line in io::stdin().lines() {
                println!("re {}", line.unwrap());
            }
        }
        "idle" => print!("-"),
        "show" => print!("{rest:?}"),
        "variables" => {
            let names = std::env::vars().map(|(name, _)| name);
            print!(
                "{}",
                names.filter(|name| name.starts_with(&rest[0])).count()
            );
        }
        "export" => {
            let function = format!("BASH_FUNC_{}%%", rest[0]);
            let mut command = Command::new(&rest[1]);
            command.args(&rest[2..]).env(function, "() { :; }");
            command.status().unwrap();
        }
        "exit" => std::process::exit(rest[0].parse().unwrap()),
        "spawn" => {
            spawn(rest).wait().unwrap();
        }
        "parallel" => {
            let children: Vec<Child> = (0..16).map(|_| spawn(rest)).collect();
            for mut child in children {
                child.wait().unwrap();
            }
        }
        "detach" => drop(spawn(rest)),
        "later" => {
            thread::sleep(Duration::from_secs(2));
            fs::write("survived", "").unwrap();
        }
        "share" => share_stdin_with(&rest[0]),
        "client" => converse_with(&rest[0], &rest[1..]),
        other => panic!("unknown action {other}"),
    }
}

fn spawn(argv: &[String]) -> Child {
    Command::new(&argv[0]).args(&argv[1..]).spawn().unwrap()
}

/// Gives a program input that it does not read, and then prints what is left of it.
fn share_stdin_with(program: &str) {
    let (mut reader, mut writer) = io::pipe().unwrap();
    writer.write_all(b"left").unwrap();
    Command::new(program)
        .arg("idle")
        .stdin(reader.try_clone().unwrap())
        .status()
        .unwrap();
    drop(writer);
    io::copy(&mut reader, &mut io::stdout()).unwrap();
}

/// Sends each word after the reply to the last. A missing reply is printed as an empty one.
fn converse_with(program: &str, words: &[String]) {
    let mut server = Command::new(program)
        .arg("serve")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut requests = server.stdin.take().unwrap();
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    for word in words {
        requests.write_all(format!("{word}\n").as_bytes()).unwrap();
        let reply = replies.next().and_then(Result::ok).unwrap_or_default();
        print!("{reply};");
    }
    drop(requests);
    server.wait().unwrap();
}
