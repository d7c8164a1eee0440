use std::io::{self, Read, Write};
use std::os::windows::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

type Test = fn(&Sandbox);

const TESTS: &[(&str, Test)] = &[
    (
        "replays and verifies on both backends",
        replays_on_both_backends,
    ),
    ("names have no case and no extension", names_have_no_case),
    (
        "a direct spawn finds the .exe intercept",
        a_direct_spawn_is_intercepted,
    ),
    (
        "the .cmd wrapper passes arguments and exit codes",
        the_cmd_wrapper_works,
    ),
    ("parallel calls are each served once", parallel_calls),
    ("run and verify work in cmd", run_in_cmd),
    ("the child's whole tree is ended", the_tree_is_ended),
    ("recordings replay byte for byte", recordings_replay),
    (
        "unread stdin is left, and conversations replay",
        conversations_replay,
    ),
];

pub fn main() {
    if env::current_exe()
        .unwrap()
        .file_stem()
        .is_some_and(|name| name == "tool" || name == "client")
    {
        return act_as_tool(&Vec::from_iter(env::args().skip(1)));
    }
    for (name, test) in TESTS {
        test(&Sandbox::new());
        println!("test {name} ... ok");
    }
    println!("test result: ok. {} passed", TESTS.len());
}

fn act_as_tool(arguments: &[String]) {
    let spawn = |argv: &[String]| Command::new(&argv[0]).args(&argv[1..]).spawn().unwrap();
    match &*arguments[0] {
        "bytes" => io::stdout().write_all(b"a\r\nb\n\0\xff\x1a{{").unwrap(),
        "count" => print!("{}", io::stdin().read_to_end(&mut Vec::new()).unwrap()),
        "write" => fs::write(&arguments[1], "made").unwrap(),
        "serve" => io::stdin()
            .lines()
            .for_each(|line| println!("re {}", line.unwrap())),
        "idle" => print!("-"),
        "spawn" => drop(spawn(&arguments[1..]).wait()),
        "parallel" => Vec::from_iter((0..16).map(|_| spawn(&arguments[1..])))
            .iter_mut()
            .for_each(|child| drop(child.wait())),
        "detach" => drop(spawn(&arguments[1..])),
        "later" => {
            thread::sleep(Duration::from_secs(2));
            fs::write("survived", "").unwrap();
        }
        "share" => {
            let (mut reader, mut writer) = io::pipe().unwrap();
            writer.write_all(b"left").unwrap();
            Command::new(&arguments[1])
                .arg("idle")
                .stdin(reader.try_clone().unwrap())
                .status()
                .unwrap();
            drop(writer);
            io::copy(&mut reader, &mut io::stdout()).unwrap();
        }
        "client" => {
            let mut server = Command::new(&arguments[1])
                .arg("serve")
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
                .unwrap();
            let mut replies = io::BufRead::lines(io::BufReader::new(server.stdout.take().unwrap()));
            for word in &arguments[2..] {
                server
                    .stdin
                    .as_ref()
                    .unwrap()
                    .write_all(format!("{word}\n").as_bytes())
                    .unwrap();
                print!(
                    "{};",
                    replies.next().and_then(Result::ok).unwrap_or_default()
                );
            }
            server.wait().unwrap();
        }
        other => panic!("unknown action {other}"),
    }
}

struct Sandbox {
    root: tempfile::TempDir,
    work: PathBuf,
}

impl Sandbox {
    fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let work = root.path().join("it's 100% a $dir");
        for folder in [&work, &root.path().join("bin"), &root.path().join("real")] {
            fs::create_dir(folder).unwrap();
        }
        fs::copy(
            env!("CARGO_BIN_EXE_cli-replay"),
            root.path().join("bin/cli-replay.exe"),
        )
        .unwrap();
        fs::copy(
            env::current_exe().unwrap(),
            root.path().join("real/tool.exe"),
        )
        .unwrap();
        fs::copy(
            env::current_exe().unwrap(),
            root.path().join("bin/client.exe"),
        )
        .unwrap();
        Self { root, work }
    }

    fn steps(&self, steps: &str) -> &Self {
        fs::write(
            self.work.join("s.yaml"),
            format!("meta: {{name: case}}\nsteps: [{steps}]"),
        )
        .unwrap();
        self
    }

    fn script(&self, lines: &str) -> &Self {
        fs::write(
            self.work.join("script.cmd"),
            format!("@echo off\n{lines}\n").replace('\n', "\r\n"),
        )
        .unwrap();
        self
    }

    #[track_caller]
    fn expect(&self, line: &str, code: i32, stdout: impl AsRef<[u8]>) -> &Self {
        let path = format!(
            "{0}\\bin;{0}\\real;{1}",
            self.root.path().display(),
            env::var("PATH").unwrap()
        );
        let output = Command::new("cmd")
            .arg("/c")
            .raw_arg(line)
            .current_dir(&self.work)
            .env("PATH", path)
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let shown = format!(
            "{line}\n{}\n{}",
            output.stdout.escape_ascii(),
            String::from_utf8_lossy(&output.stderr)
        );
        assert!(
            output.status.code() == Some(code) && output.stdout == stdout.as_ref(),
            "{}: {shown}",
            output.status
        );
        let state = fs::read_dir(self.work.join(".cli-replay"))
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path());
        assert!(
            !{ state }.any(|path| path.is_dir()),
            "a session was left: {shown}"
        );
        self
    }
}

const EXEC: &str = "cli-replay exec s.yaml -- script.cmd";

fn replays_on_both_backends(sandbox: &Sandbox) {
    sandbox.steps("{match: {argv: [ship, a]}, respond: {stdout: A}}, {match: {argv: [ship, b]}, respond: {stdout: B}}");
    for backend in ["file", "sqlite"] {
        let exec = format!("cli-replay exec --state-backend {backend} s.yaml -- script.cmd");
        sandbox.script("ship a\nship b").expect(&exec, 0, "AB");
        sandbox
            .script("ship b\nship a\nexit /b 0")
            .expect(&exec, 1, "A");
    }
    sandbox.expect("cli-replay exec s.yaml -- nowhere", 127, "");
}

fn names_have_no_case(sandbox: &Sandbox) {
    sandbox
        .steps("{match: {argv: [Ship.EXE, A]}, calls: {min: 2}, respond: {stdout: .}}")
        .script("SHIP A\nship.exe A")
        .expect(EXEC, 0, "..");
}

fn a_direct_spawn_is_intercepted(sandbox: &Sandbox) {
    sandbox
        .steps("{match: {argv: [ship, 'a é']}, respond: {stdout: fake}}")
        .expect(
            "cli-replay exec s.yaml -- tool spawn ship \"a é\"",
            0,
            "fake",
        );
}

fn the_cmd_wrapper_works(sandbox: &Sandbox) {
    sandbox
        .steps("{match: {argv: [ship, 'a b', c]}, respond: {stdout: fake, exit: 7}}")
        .script("ship \"a b\" c");
    // Wine's cmd expands the result of %~dp0 again, so this folder has no percent sign.
    sandbox.expect(
        "cli-replay exec --installer cmd --state-dir ..\\state --expect-exit 7 s.yaml -- script.cmd",
        0,
        "fake",
    );
}

fn parallel_calls(sandbox: &Sandbox) {
    sandbox.steps("{match: {argv: [ship]}, calls: {min: 16}, respond: {stdout: .}}");
    for backend in ["file", "sqlite"] {
        sandbox.expect(
            &format!("cli-replay exec --state-backend {backend} s.yaml -- tool parallel ship"),
            0,
            ".".repeat(16),
        );
    }
}

fn run_in_cmd(sandbox: &Sandbox) {
    let enter = "cli-replay run FILE > enter.cmd\ncall enter.cmd\nif errorlevel 1 exit /b 5\nship\ncli-replay verify\nif errorlevel 1 exit /b 6\ncli-replay clean";
    sandbox.steps("{match: {argv: [ship]}, respond: {stdout: fake}}");
    sandbox
        .script(&enter.replace("FILE", "s.yaml"))
        .expect("script.cmd", 0, "fake");
    sandbox
        .script(&enter.replace("FILE", "typo.yaml"))
        .expect("script.cmd", 5, "");
}

fn the_tree_is_ended(sandbox: &Sandbox) {
    sandbox
        .steps("{match: {argv: [ship]}, calls: {min: 0}}")
        .expect(
            "cli-replay exec s.yaml -- tool detach tool spawn tool later",
            0,
            "",
        );
    thread::sleep(Duration::from_secs(3));
    assert!(!sandbox.work.join("survived").exists());
}

fn recordings_replay(sandbox: &Sandbox) {
    fs::write(sandbox.work.join("input"), "12345\r\n").unwrap();
    let stdout = b"a\r\nb\n\0\xff\x1a{{7made";
    sandbox.script("tool bytes\ntool count < input\ntool write out.txt\ntype out.txt\ndel out.txt");
    sandbox.expect("cli-replay record -o direct.yaml -- tool idle", 0, "-");
    sandbox.expect(
        "cli-replay record -o s.yaml -c tool -- script.cmd",
        0,
        stdout,
    );
    fs::remove_file(sandbox.root.path().join("real/tool.exe")).unwrap();
    sandbox
        .expect(EXEC, 0, stdout)
        .expect("cli-replay exec direct.yaml -- tool idle", 0, "-");
    fs::write(sandbox.work.join("input"), "54321\r\n").unwrap();
    sandbox
        .script("tool bytes\ntool count < input\nexit /b 0")
        .expect(EXEC, 1, &stdout[..10]);
}

fn conversations_replay(sandbox: &Sandbox) {
    sandbox.expect(
        "cli-replay record -o s.yaml -c tool -- client client tool one two",
        0,
        "re one;re two;",
    );
    sandbox.expect(
        "cli-replay record -o idle.yaml -c tool -- client share tool",
        0,
        "-left",
    );
    fs::remove_file(sandbox.root.path().join("real/tool.exe")).unwrap();
    sandbox.expect(
        "cli-replay exec s.yaml -- client client tool one two",
        0,
        "re one;re two;",
    );
    sandbox.expect(
        "cli-replay exec s.yaml -- client client tool one six",
        1,
        "re one;;",
    );
    sandbox.expect("cli-replay exec idle.yaml -- client share tool", 0, "-left");
}
