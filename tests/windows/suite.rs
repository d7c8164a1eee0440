//! The tests, and the loop that runs them.

use std::time::Duration;
use std::{env, fs, thread};

use crate::sandbox::Sandbox;
use crate::{endings, shadows, tool};

pub type Test = fn(&Sandbox);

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
    ("exit codes keep all their bits", wide_exit_codes),
    ("parallel calls are each served once", parallel_calls),
    ("run and verify work in cmd", run_in_cmd),
    ("run converts PATH for Git Bash", run_for_git_bash),
    (
        "an exported bash function gives way",
        exported_functions_are_unset,
    ),
    ("the child's whole tree is ended", the_tree_is_ended),
    ("test runs a suite in workers", a_suite_runs),
    ("a test has a copy and a home", a_test_is_isolated),
    ("recordings replay byte for byte", recordings_replay),
    (
        "unread stdin is left, and conversations replay",
        conversations_replay,
    ),
];

pub fn main() {
    let program = env::current_exe().unwrap();
    let name = program.file_stem().unwrap_or_default();
    if name == "tool" || name == "client" || name == "bash" {
        let arguments: Vec<String> = env::args().skip(1).collect();
        tool::act(&arguments);
        return;
    }
    let filter = env::args()
        .nth(1)
        .filter(|word| !word.starts_with('-'))
        .unwrap_or_default();
    let mut tests = [TESTS, endings::TESTS, shadows::TESTS].concat();
    tests.retain(|(name, _)| name.contains(&filter));
    for (name, test) in &tests {
        test(&Sandbox::new());
        println!("test {name} ... ok");
    }
    println!("test result: ok. {} passed", tests.len());
}

const EXEC: &str = "cli-replay exec s.yaml -- script.cmd";

fn a_suite_runs(sandbox: &Sandbox) {
    let test = "meta: {name: case}\nrun: {command: [ship, a]}\nsteps: [{match: {argv: [ship, a]}}]";
    fs::write(sandbox.work.join("s.yaml"), test).unwrap();
    sandbox.expect("cli-replay test -j2 --repeat 4", 0, "");
    fs::write(sandbox.work.join("t.yaml"), test.replacen("a]", "b]", 1)).unwrap();
    sandbox.expect("cli-replay test -j2", 1, "");
}

fn a_test_is_isolated(sandbox: &Sandbox) {
    let test = "meta: {name: case}\nrun: {command: [script.cmd], files: [{path: ~/rc, content: a}]}\n\
                steps: [{match: {argv: [ship, a]}}]";
    fs::write(sandbox.work.join("s.yaml"), test).unwrap();
    fs::write(sandbox.work.join("notes"), "mine").unwrap();
    sandbox.script("if not exist notes exit /b 1\ndel notes\nif exist \"%HOME%\\rc\" ship a");
    sandbox.expect("cli-replay test -j1 --repeat 2", 0, "");
    sandbox.expect("cli-replay faults s.yaml", 1, "");
    sandbox.expect("cli-replay faults --unconfined s.yaml", 0, "");
    assert!(sandbox.work.join("notes").exists());
}

fn replays_on_both_backends(sandbox: &Sandbox) {
    sandbox.steps(
        "{match: {argv: [ship, a]}, respond: {stdout: A}}, {match: {argv: [ship, b]}, \
         respond: {stdout: B}}",
    );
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
        "cli-replay exec --installer cmd --state-dir ..\\state --expect-exit 7 s.yaml -- \
         script.cmd",
        0,
        "fake",
    );
}

fn wide_exit_codes(sandbox: &Sandbox) {
    let codes = [256, 3010, -1_073_741_819];
    for code in codes {
        let record = format!("cli-replay record -o s{code}.yaml -- tool exit {code}");
        sandbox.expect(&record, 2, "");
    }
    fs::remove_file(sandbox.root.path().join("real/tool.exe")).unwrap();
    for code in codes {
        let text = fs::read_to_string(sandbox.work.join(format!("s{code}.yaml"))).unwrap();
        assert!(text.contains(" exit: 255\n"), "{text}");
        let call = format!("s{code}.yaml -- tool exit {code}");
        sandbox
            .expect(&format!("cli-replay exec {call}"), code, "")
            .expect(
                &format!("cli-replay exec --state-backend sqlite {call}"),
                code,
                "",
            )
            .expect(
                &format!("cli-replay exec --expect-exit {code} {call}"),
                0,
                "",
            )
            .expect(&format!("cli-replay exec --expect-exit 255 {call}"), 1, "");
    }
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
    let enter = "cli-replay run FILE > enter.cmd\ncall enter.cmd\nif errorlevel 1 exit /b 5\nship\n\
        cli-replay verify\nif errorlevel 1 exit /b 6\ncli-replay clean";
    sandbox.steps("{match: {argv: [ship]}, respond: {stdout: fake}}");
    sandbox
        .script(&enter.replace("FILE", "s.yaml"))
        .expect("script.cmd", 0, "fake");
    sandbox
        .script(&enter.replace("FILE", "typo.yaml"))
        .expect("script.cmd", 5, "");
}

fn run_for_git_bash(sandbox: &Sandbox) {
    sandbox.steps("{match: {argv: [ship]}}");
    for shell in ["bash", "fish"] {
        let run = format!("cli-replay run --shell {shell} --session one s.yaml > enter");
        sandbox
            .script(&format!("{run}\ncli-replay clean --session one s.yaml"))
            .expect("script.cmd", 0, "");
        let code = fs::read_to_string(sandbox.work.join("enter")).unwrap();
        let names_intercepts = |line: &&str| line.contains(r"\bin'");
        let lines: Vec<&str> = code.lines().filter(names_intercepts).collect();
        assert!(
            matches!(lines[..], [only] if only.contains("cygpath")),
            "{code}"
        );
        assert!(code.contains("/bin/cli-replay.exe' 'clean'"), "{code}");
    }
}

fn exported_functions_are_unset(sandbox: &Sandbox) {
    sandbox
        .steps("{match: {argv: [ship]}, calls: {min: 0}}")
        .expect(
            "client export ship cli-replay exec s.yaml -- client variables BASH_FUNC",
            0,
            "0",
        )
        .expect(
            "client export other cli-replay exec s.yaml -- client variables BASH_FUNC",
            0,
            "1",
        );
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
