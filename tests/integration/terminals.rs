//! Scripts that prompt and listen at a terminal.

use crate::sandbox::Sandbox;
use crate::typist::Typist;

const LOGIN: &str = r#"
- match: {argv: [login]}
  respond:
    script:
      - tty: "User: "
      - expect_tty: ada
      - terminal: hidden
      - tty: "Password: "
      - expect_tty: letmein
      - terminal: keys
      - tty: "\nStay? "
      - expect_keys: "y"
      - stdout: "in\n"
"#;

fn at_password(sandbox: &Sandbox, script: &str) -> Typist {
    sandbox.write("script.sh", script);
    Typist::run(sandbox, "cli-replay exec s.yaml -- bash script.sh")
        .answers("User: ", "ada\r")
        .sees("Password: ")
}

#[test]
fn prompts_reach_the_terminal_past_every_redirection() {
    let sandbox = Sandbox::with_steps(LOGIN);
    let typist = at_password(&sandbox, "echo data | login >out 2>err");
    let screen = typist.types("letmein\r").answers("Stay? ", "y").ends(0);
    assert!(
        screen.starts_with("User: ada\r\nPassword: \r\nStay? y"),
        "{screen:?}"
    );
    assert_eq!(sandbox.read("out") + &sandbox.read("err"), "in\n");
}

#[test]
fn a_wrong_hidden_answer_fails_and_is_not_shown() {
    let sandbox = Sandbox::with_steps(LOGIN);
    let screen = at_password(&sandbox, "login; true")
        .types("hunter2\r")
        .ends(1);
    assert!(
        screen.contains("wrong answer") && !screen.contains("hunter2"),
        "{screen}"
    );
}

#[test]
fn echo_comes_back_after_a_signal() {
    let sandbox = Sandbox::with_steps(LOGIN);
    let script = "trap : INT; login; echo \"gone $?\"";
    at_password(&sandbox, script)
        .types("\x03")
        .sees("gone 1")
        .sees("signal 2");
    let typist = at_password(&sandbox, "echo $$ >pid; exec login");
    sandbox.sh("kill -TERM $(cat pid)").passes();
    assert!(typist.ends(1).contains("signal 15"));
}

#[test]
fn stdin_does_not_stand_in_for_a_terminal() {
    let sandbox = Sandbox::with_steps(LOGIN);
    sandbox.write("script.sh", "printf 'ada\\nletmein\\ny' | login");
    sandbox
        .sh("setsid -w cli-replay exec s.yaml -- bash script.sh </dev/null")
        .fails(&["needs a terminal"]);
}
