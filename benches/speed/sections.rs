//! The measurements. Each prints rows of a Markdown table.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, thread};

use crate::inside::{FLAG, request};
use crate::timing::{STUB, against_stub, timed, timed_with_memory};

const BINARY: &str = "./cli-replay";
const BACKENDS: [&str; 2] = ["file", "sqlite"];

pub fn run(chosen: &[String]) {
    let folder = tempfile::tempdir().unwrap();
    env::set_current_dir(&folder).unwrap();
    program(STUB, "echo ok");
    symlink(
        env::var("BENCH_BINARY").unwrap_or(env!("CARGO_BIN_EXE_cli-replay").into()),
        BINARY,
    )
    .unwrap();
    // Memory comes first: a child's peak starts from this process's own.
    let sections: [(&str, fn()); 8] = [
        ("memory", memory),
        ("calls", calls),
        ("others", others),
        ("exec", exec),
        ("record", record),
        ("parallel", parallel),
        ("conversation", conversation),
        ("loading", loading),
    ];
    for (name, section) in sections
        .into_iter()
        .filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|word| word == name))
    {
        println!("\n{name}");
        section();
    }
}

fn program(path: &str, body: &str) {
    fs::write(path, format!("#!/bin/sh\n{body}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

fn write_lines(path: &str, lines: impl IntoIterator<Item = String>) {
    let mut file = BufWriter::new(File::create(path).unwrap());
    lines
        .into_iter()
        .for_each(|line| writeln!(file, "{line}").unwrap());
}

fn scenario(meta: &str, steps: impl IntoIterator<Item = String>) {
    write_lines(
        "s.yaml",
        [format!(
            "meta: {{name: bench, vars: {{word: ok}}, {meta}}}\nsteps:"
        )]
        .into_iter()
        .chain(steps),
    );
}

fn step(argument: impl std::fmt::Display) -> String {
    format!("  - {{match: {{argv: [ship, '{argument}']}}, respond: {{stdout: \"ok\\n\"}}}}")
}

fn repeatable(step: &str) -> [String; 1] {
    [step.replace("respond:", "calls: {max: unlimited}, respond:")]
}

fn command(binary: &str, line: &str) -> Command {
    let mut command = Command::new(binary);
    command.args(line.split(' ')).stderr(Stdio::null());
    command
}

fn inside(mut outer: Command, task: &str, count: usize) -> (f64, f64) {
    let output = outer
        .arg("--")
        .arg(env::current_exe().unwrap())
        .args([FLAG, task, &count.to_string()])
        .output()
        .unwrap();
    assert!(output.status.success(), "{outer:?}");
    let (ours, baseline) = str::from_utf8(&output.stdout)
        .unwrap()
        .trim()
        .split_once(' ')
        .unwrap();
    (ours.parse().unwrap(), baseline.parse().unwrap())
}

fn row(name: &str, results: &[(f64, f64)]) {
    let cells = results
        .iter()
        .map(|(ours, stub)| format!(" {:.2}x ({:.2} ms) |", ours / stub, ours * 1e3));
    println!("| {name} |{}", cells.collect::<String>());
}

fn on_both_backends(name: &str, task: &str, count: usize) {
    row(
        name,
        &BACKENDS.map(|backend| {
            inside(
                command(BINARY, &format!("exec --state-backend {backend} s.yaml")),
                task,
                count,
            )
        }),
    );
}

fn calls() {
    scenario("", repeatable(&step(0)));
    on_both_backends("1 step", "same", 1000);
    for count in [1000, 10_000] {
        scenario("", (0..count).map(step));
        on_both_backends(&format!("{count} steps"), "forwards", count);
    }
    scenario(
        "",
        ["  - group:\n      mode: unordered\n      steps:".into()]
            .into_iter()
            .chain((0..1000).map(|n| format!("    {}", step(n)))),
    );
    on_both_backends("unordered group of 1000", "backwards", 1000);
    scenario("order: any", (0..10_000).map(step));
    on_both_backends("order: any, 10000 steps", "backwards", 10_000);
    scenario(
        "",
        repeatable(&step(r#"{{ .regex "^\w+$" }}"#).replace("ok", "{{ .word }}")),
    );
    on_both_backends("regex and template", "same", 1000);
}

fn others() {
    if let Ok(dynamic) = env::var("BENCH_DYNAMIC_BINARY") {
        scenario("", repeatable(&step(0)));
        row(
            "dynamically linked, 1 step",
            &[inside(command(&dynamic, "exec s.yaml"), "same", 1000)],
        );
    }
    let Ok(binstub) = env::var("BENCH_BATS_MOCK") else {
        return;
    };
    symlink(binstub, "mock").unwrap();
    for steps in [1, 1000, 10_000] {
        write_lines("plan", (0..steps).map(|n| format!("{n} : echo ok")));
        let result = against_stub(20, |_| {
            let _ = fs::remove_file("progress");
            timed(
                Command::new("./mock")
                    .arg("0")
                    .env("MOCK_STUB_PLAN", "plan")
                    .env("MOCK_STUB_RUN", "progress"),
            )
        });
        row(&format!("bats-mock, {steps} steps"), &[result]);
    }
}

fn exec() {
    scenario("", [step(0)]);
    let overhead = |backend| {
        let mut exec = command(
            BINARY,
            &format!("exec --state-backend {backend} s.yaml -- /bin/sh -c"),
        );
        exec.arg("ship 0");
        against_stub(200, |_| {
            timed(&mut exec) - timed(Command::new("/bin/sh").args(["-c", "./stub 0"]))
        })
    };
    row("exec, less its child", &BACKENDS.map(overhead));

    fs::create_dir("programs").unwrap();
    (0..2000).for_each(|n| program(&format!("programs/program-{n}"), ""));
    fs::copy("s.yaml", "plain.yaml").unwrap();
    scenario("intercept: ['*']", [step(0)]);
    let run =
        |file| timed(command(BINARY, &format!("exec {file} -- ship 0")).env("PATH", "programs"));
    row(
        "intercept \"*\" with 2000 programs adds",
        &[against_stub(40, |_| run("s.yaml") - run("plain.yaml"))],
    );
}

fn recording(line: &str) -> Command {
    let mut record = command(BINARY, line);
    record.env("PATH", format!("real:{}", env::var("PATH").unwrap()));
    fs::create_dir_all("real").unwrap();
    record
}

fn record() {
    let record = recording("record -o r.yaml -c ship");
    program("real/ship", "echo ok");
    row("recording adds to a call", &[inside(record, "added", 600)]);
}

fn memory() {
    let record = recording("record -o big.yaml -c ship -- ship");
    program("real/ship", "yes 'a line of output' | head -c 1073741824");
    scenario("", [step(0)]);
    let commands = [
        ("exec, 1 step", command(BINARY, "exec s.yaml -- ship 0")),
        ("record 1 GiB of output", record),
        ("replay it", command(BINARY, "exec big.yaml -- ship")),
    ];
    for (name, mut command) in commands {
        let (seconds, peak) = timed_with_memory(&mut command);
        println!("| {name} | {seconds:.2} s | {peak:.1} MiB |");
    }
    fs::remove_dir_all("big.yaml.fixtures").unwrap();
}

fn parallel() {
    scenario("", repeatable(&step(0)));
    for sessions in [1, 8, 64] {
        let calls = 2560 / sessions;
        let per_call = |binary: &str, arguments: &str, called: &str| {
            let (script, began) = (format!("{called} 0;").repeat(calls), Instant::now());
            thread::scope(|scope| {
                (0..sessions).for_each(|_| {
                    drop(scope.spawn(|| timed(command(binary, arguments).arg(&script))))
                })
            });
            began.elapsed().as_secs_f64() / 2560.0
        };
        let result = |backend| {
            (
                per_call(
                    BINARY,
                    &format!("exec --state-backend {backend} s.yaml -- /bin/sh -c"),
                    "ship",
                ),
                per_call("/bin/sh", "-c", STUB),
            )
        };
        row(
            &format!("{sessions} sessions at once"),
            &BACKENDS.map(result),
        );
    }
}

fn conversation() {
    scenario(
        "",
        [
            "  - {match: {argv: [ship]}, respond: {protocol: jsonrpc, script_file: talk.jsonl}}"
                .into(),
        ],
    );
    for turns in [5000, 50_000] {
        let reply =
            |id| format!(r#"{{"stdout":"{{\"jsonrpc\":\"2.0\",\"id\":{id},\"result\":{{}}}}\n"}}"#);
        write_lines(
            "talk.jsonl",
            (0..turns).flat_map(|id| {
                [
                    format!(r#"{{"expect_json":{}}}"#, request(id, id)),
                    reply(id),
                ]
            }),
        );
        let (ours, cat) = inside(command(BINARY, "exec s.yaml"), "turns", turns);
        println!(
            "| {} messages | {:.0} turns/s | {:.2}x the time of cat |",
            2 * turns,
            1.0 / ours,
            ours / cat
        );
    }
}

fn loading() {
    for count in [1000, 10_000, 100_000] {
        scenario("", (0..count).map(step));
        let (seconds, peak) = timed_with_memory(&mut command(BINARY, "run s.yaml"));
        println!(
            "| {count} steps | {:.0} ms | {:.1} µs a step | {peak:.0} MiB |",
            seconds * 1e3,
            seconds * 1e6 / count as f64
        );
    }
}
