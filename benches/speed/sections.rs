//! The measurements. Each prints rows of a Markdown table.

use std::os::unix::fs::symlink;
use std::process::Command;
use std::{env, fs, iter};

use crate::inside::{self, request};
use crate::runs;
use crate::setup::{
    BACKENDS, BINARY, command, repeatable, step, with_real_tool, write_lines, write_program,
    write_scenario,
};
use crate::timing::{Comparison, STUB, Usage, against_stub, print_row, timed, timed_with_memory};

/// Memory comes first, since a child's peak starts from this process's own.
const SECTIONS: [(&str, fn()); 13] = [
    ("memory", memory),
    ("growth", crate::growth::growth),
    ("calls", calls),
    ("others", others),
    ("exec", exec),
    ("record", record),
    ("check", runs::check),
    ("sealed", runs::sealed),
    ("parallel", runs::parallel),
    ("test", runs::test),
    ("paths", runs::paths),
    ("conversation", conversation),
    ("loading", loading),
];

pub fn run(chosen: &[String]) {
    // Cargo sets this, and it would slow the start of the stub's shell but not of a static program.
    // SAFETY: no other thread has been started.
    unsafe { env::remove_var("LD_LIBRARY_PATH") };
    let folder = tempfile::tempdir().unwrap();
    env::set_current_dir(&folder).unwrap();
    write_program(STUB, "echo ok");
    let binary = env::var("BENCH_BINARY").unwrap_or(env!("CARGO_BIN_EXE_cli-replay").into());
    symlink(binary, BINARY).unwrap();
    for (name, section) in SECTIONS {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            println!("\n{name}");
            section();
        }
    }
}

fn on_both_backends(name: &str, task: &str, count: usize) {
    let results = BACKENDS.map(|backend| {
        let exec = command(BINARY, &format!("exec --state-backend {backend} s.yaml"));
        inside::measure(exec, task, count)
    });
    print_row(name, &results);
}

fn calls() {
    write_scenario("", [repeatable(&step(0))]);
    on_both_backends("1 step", "same", 1000);

    for count in [1000, 10_000] {
        write_scenario("", (0..count).map(step));
        on_both_backends(&format!("{count} steps"), "forwards", count);
    }

    write_scenario("", unordered((0..1000).map(step)));
    on_both_backends("unordered group of 1000", "backwards", 1000);

    write_scenario("order: any", (0..10_000).map(step));
    on_both_backends("order: any, 10000 steps", "backwards", 10_000);

    let templated = step(r#"{{ .regex "^\w+$" }}"#).replace("ok", "{{ .word }}");
    write_scenario("", [repeatable(&templated)]);
    on_both_backends("regex and template", "same", 1000);

    let with_regex = |n| step(format!(r#"{{{{ .regex "^{n}\b" }}}}"#));
    write_scenario("", unordered((0..5000).map(with_regex)));
    on_both_backends("unordered group of 5000 regexes", "backwards", 5000);

    let with_json = |n| step("N").replace("'N'", &format!("{{json: {n}}}"));
    write_scenario("", unordered((0..5000).map(with_json)));
    on_both_backends("unordered group of 5000 JSON values", "backwards", 5000);

    let with_stdin = |n| step(0).replace("]}", &format!("], stdin: row {n}.}}"));
    write_scenario("", unordered((0..5000).map(with_stdin)));
    on_both_backends("unordered group of 5000 inputs", "inputs", 5000);

    let stubs = iter::once("stubs:".to_owned()).chain((0..5000).map(step));
    write_scenario("", iter::once("  []".to_owned()).chain(stubs));
    on_both_backends("5000 stubs", "backwards", 5000);

    let computed = step(0).replace(r#"stdout: "ok\n""#, "run: echo ok");
    write_scenario("", [repeatable(&computed)]);
    on_both_backends("respond.run", "same", 1000);

    write_scenario("session: {ttl: 1h}", [repeatable(&step(0))]);
    for _ in 0..256 {
        timed(&mut command(BINARY, "run --no-trap s.yaml"));
    }
    on_both_backends("a TTL, beside 256 sessions", "same", 1000);
    fs::remove_dir_all(".cli-replay").unwrap();
}

fn unordered(steps: impl Iterator<Item = String>) -> impl Iterator<Item = String> {
    let group = "  - group:\n      mode: unordered\n      steps:".to_owned();
    iter::once(group).chain(steps.map(|step| format!("    {step}")))
}

fn others() {
    if let Ok(binary) = env::var("BENCH_DYNAMIC_BINARY") {
        write_scenario("", [repeatable(&step(0))]);
        let result = inside::measure(command(&binary, "exec s.yaml"), "same", 1000);
        print_row("dynamically linked, 1 step", &[result]);
    }
    if let Ok(binstub) = env::var("BENCH_BATS_MOCK") {
        bats_mock(&binstub);
    }
}

fn bats_mock(binstub: &str) {
    symlink(binstub, "mock").unwrap();
    for steps in [1, 1000, 10_000] {
        write_lines("plan", (0..steps).map(|n| format!("{n} : echo ok")));
        let result = against_stub(20, |_| {
            let _ = fs::remove_file("progress");
            let mut mock = Command::new("./mock");
            mock.arg("0")
                .env("MOCK_STUB_PLAN", "plan")
                .env("MOCK_STUB_RUN", "progress");
            timed(&mut mock)
        });
        print_row(&format!("bats-mock, {steps} steps"), &[result]);
    }
}

fn exec() {
    write_scenario("", [step(0)]);
    print_row("exec, less its child", &BACKENDS.map(exec_overhead));

    fs::create_dir("programs").unwrap();
    for n in 0..2000 {
        write_program(&format!("programs/program-{n}"), "");
    }
    fs::copy("s.yaml", "plain.yaml").unwrap();
    write_scenario("intercept: ['*']", [step(0)]);
    let time_scenario = |file| {
        let mut exec = command(BINARY, &format!("exec {file} -- ship 0"));
        timed(exec.env("PATH", "programs"))
    };
    let added = against_stub(40, |_| {
        time_scenario("s.yaml") - time_scenario("plain.yaml")
    });
    print_row("intercept \"*\" with 2000 programs adds", &[added]);
}

fn exec_overhead(backend: &str) -> Comparison {
    let arguments = format!("exec --state-backend {backend} s.yaml -- /bin/sh -c");
    let mut exec = command(BINARY, &arguments);
    exec.arg("ship 0");
    against_stub(200, |_| {
        let with_exec = timed(&mut exec);
        let child_alone = timed(Command::new("/bin/sh").args(["-c", "./stub 0"]));
        with_exec - child_alone
    })
}

fn record() {
    let record = with_real_tool("record --no-check -o r.yaml -c ship", "echo ok");
    let added = inside::measure(record, "added", 600);
    print_row("recording adds to a call", &[added]);
}

fn memory() {
    let flood = "yes 'a line of output' | head -c 1073741824";
    let record = with_real_tool("record --no-check -o big.yaml -c ship -- ship", flood);
    write_scenario("", [step(0)]);
    let commands = [
        ("exec, 1 step", command(BINARY, "exec s.yaml -- ship 0")),
        ("record 1 GiB of output", record),
        ("replay it", command(BINARY, "exec big.yaml -- ship")),
    ];
    for (name, mut command) in commands {
        let Usage {
            seconds, peak_mib, ..
        } = timed_with_memory(&mut command);
        println!("| {name} | {seconds:.2} s | {peak_mib:.1} MiB |");
    }
    fs::remove_dir_all("big.yaml.fixtures").unwrap();
}

fn conversation() {
    let talk = "  - {match: {argv: [ship]}, respond: {protocol: jsonrpc, script_file: talk.jsonl}}";
    write_scenario("", [talk.to_owned()]);
    for turns in [5000, 50_000] {
        write_lines("talk.jsonl", (0..turns).flat_map(events_of_turn));
        let result = inside::measure(command(BINARY, "exec s.yaml"), "turns", turns);
        let messages = 2 * turns;
        let rate = 1.0 / result.ours;
        let ratio = result.ratio();
        println!("| {messages} messages | {rate:.0} turns/s | {ratio:.2}x the time of cat |");
    }
}

fn events_of_turn(id: usize) -> [String; 2] {
    let expect = format!(r#"{{"expect_json":{}}}"#, request(id, id));
    let reply = format!(r#"{{"stdout":"{{\"jsonrpc\":\"2.0\",\"id\":{id},\"result\":{{}}}}\n"}}"#);
    [expect, reply]
}

fn loading() {
    for count in [1000, 10_000, 100_000] {
        write_scenario("", (0..count).map(step));
        let Usage {
            seconds, peak_mib, ..
        } = timed_with_memory(&mut command(BINARY, "run s.yaml"));
        let millis = seconds * 1e3;
        let micros_each = seconds * 1e6 / count as f64;
        println!(
            "| {count} steps | {millis:.0} ms | {micros_each:.1} µs a step | {peak_mib:.0} MiB |"
        );
    }
}
