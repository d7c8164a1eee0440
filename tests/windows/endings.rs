//! Callers that name a command with its ending, as in `npx.cmd`.

use std::fs;

use crate::sandbox::Sandbox;
use crate::suite::Test;

pub const TESTS: &[(&str, Test)] = &[
    ("every ending is intercepted", every_ending_is_intercepted),
    (
        "an ending keeps arguments, input and exit codes",
        nothing_is_harmed,
    ),
    ("a set of commands covers every ending", sets_cover_endings),
    (
        "a call with an ending is recorded without it",
        endings_are_recorded,
    ),
    (
        "the ending chooses the real tool",
        the_ending_chooses_the_tool,
    ),
    (
        "a real .com ending is intercepted",
        com_files_are_intercepted,
    ),
];

// Wine's cmd expands the result of %~dp0 again, so the state lies in a folder with no percent sign.
const EXEC: &str = r"cli-replay exec --state-dir ..\state s.yaml --";
const RECORD: &str = r"cli-replay record --state-dir ..\state -o s.yaml -c ship --";

fn with_real_ship(sandbox: &Sandbox) -> &Sandbox {
    sandbox
        .real_batch("ship.cmd", "echo cmd")
        .real_batch("ship.bat", "echo bat")
}

fn every_ending_is_intercepted(sandbox: &Sandbox) {
    with_real_ship(sandbox).steps("{match: {argv: [ship, a]}, respond: {stdout: fake}}");
    for name in ["ship.cmd", "SHIP.BAT"] {
        sandbox.script(&format!("call \"{name}\" a"));
        for caller in [
            format!("{name} a"),
            format!("cmd /c {name} a"),
            format!("client spawn {name} a"),
            "script.cmd".into(),
        ] {
            sandbox.expect(&format!("{EXEC} {caller}"), 0, "fake");
        }
    }
    let only_wrappers = EXEC.replace("exec", "exec --installer cmd");
    sandbox.expect(&format!("{only_wrappers} script.cmd"), 0, "fake");
}

fn nothing_is_harmed(sandbox: &Sandbox) {
    fs::write(sandbox.work.join("input"), "in").unwrap();
    sandbox
        .steps(
            r"{match: {argv: [ship, 'a b', '', 'c&d|e', 'f=g,h', 'hi!', 'é', 'i\j'], stdin: in},
            respond: {exit: 255, windows_exit: 3010}}",
        )
        .expect(
            &format!(r#"{EXEC} client spawn ship.cmd "a b" "" "c&d|e" f=g,h hi! é i\j < input"#),
            0,
            "",
        );
    sandbox
        .steps("{match: {argv: [ship]}, calls: {min: 2}, respond: {exit: 255, windows_exit: 3010}}")
        // Wine's `call` turns every failure into 1.
        .script("cmd /c ship.cmd\necho %errorlevel%\nship.bat")
        .expect(&format!("{EXEC} script.cmd"), 3010, "3010\r\n");
}

fn sets_cover_endings(sandbox: &Sandbox) {
    let scenario =
        "meta: {name: case, intercept: ['*']}\nsteps: [{match: {argv: [other]}, calls: {min: 0}}]";
    fs::write(sandbox.work.join("s.yaml"), scenario).unwrap();
    with_real_ship(sandbox)
        .script("call ship.cmd\ncall ship.bat\nexit /b 0")
        .expect(&format!("{EXEC} script.cmd"), 1, "");
}

fn endings_are_recorded(sandbox: &Sandbox) {
    let stdout = r#"["a b", "c=d"]0"#;
    sandbox
        .real_batch("ship.cmd", "tool %*")
        .script("call ship.cmd show \"a b\" c=d\ncall ship.cmd variables _cli_replay\nship.cmd exit 3010")
        .expect(&format!("{RECORD} script.cmd"), 2, stdout);
    let text = fs::read_to_string(sandbox.work.join("s.yaml")).unwrap();
    assert!(!text.contains("ship.cmd"), "{text}");
    fs::remove_file(sandbox.root.path().join("real/ship.cmd")).unwrap();
    sandbox.expect(&format!("{EXEC} script.cmd"), 3010, stdout);
}

fn the_ending_chooses_the_tool(sandbox: &Sandbox) {
    let stdout = "cmd\r\nbat\r\nbat\r\n";
    with_real_ship(sandbox)
        .script("call ship.cmd\ncall ship.bat\ncall ship")
        .expect(&format!("{RECORD} script.cmd"), 0, stdout);
    let scenario = "meta: {name: case, passthrough: [[ship]]}\nsteps: [{match: {argv: [other]}, calls: {min: 0}}]";
    fs::write(sandbox.work.join("s.yaml"), scenario).unwrap();
    sandbox.expect(&format!("{EXEC} script.cmd"), 0, stdout);
}

fn com_files_are_intercepted(sandbox: &Sandbox) {
    let real = sandbox.root.path().join("real");
    fs::rename(real.join("tool.exe"), real.join("tool.com")).unwrap();
    sandbox
        .steps("{match: {argv: [tool, idle]}, calls: {min: 2}, respond: {stdout: fake}}")
        .script("tool.com idle\ntool idle")
        .expect(&format!("{EXEC} script.cmd"), 0, "fakefake");
}
