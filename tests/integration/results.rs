//! What `--results` stores.

use rusqlite::Connection;

use crate::sandbox::{PROJECT, Sandbox};

const STEP: &str = "- {match: {argv: [ship, a]}}";
const TOKEN: &str = concat!("ghp_", "R7mK2pQ9xL4vT8nB3cW6yH1jD5sF0gZ2aE9u");

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with_steps(STEP).env("CLI_REPLAY_RESULTS", "r.db");
    sandbox.tool("ship", "echo REAL");
    sandbox
}

/// The first column of each row, from `r.db`.
pub fn column(sandbox: &Sandbox, query: &str) -> Vec<String> {
    let database = Connection::open(sandbox.work.join("r.db")).unwrap();
    let mut statement = database.prepare(query).unwrap();
    let rows = statement.query_map([], |row| row.get(0)).unwrap();
    rows.map(Result::unwrap).collect()
}

fn statuses(sandbox: &Sandbox) -> Vec<String> {
    let query = "SELECT command || ' ' || status FROM verdicts JOIN runs ON runs.id = run
        ORDER BY verdicts.rowid";
    column(sandbox, query)
}

#[test]
fn each_command_stores_its_verdict_and_calls_in_one_file() {
    let sandbox = sandbox();
    let test = format!("meta: {{name: t}}\nrun: {{command: [ship, a]}}\nsteps:\n{STEP}");
    sandbox.write("t.yaml", test);
    sandbox.replay("ship a").passes();
    sandbox.replay("ship b").fails(&["unexpected"]);
    sandbox.sh("cli-replay test t.yaml").passes();
    sandbox
        .sh("eval \"$(cli-replay run s.yaml)\"; cd /; ship a; cli-replay verify")
        .passes();
    let finished = sandbox.sh("echo finish | cli-replay session s.yaml");
    assert_eq!(finished.code, 1);
    sandbox.sh("echo r.db*").prints("r.db\n");

    let wanted = "exec passed, exec failed, test passed, verify passed, session failed";
    assert_eq!(statuses(&sandbox).join(", "), wanted);
    let wrong = column(
        &sandbox,
        "SELECT argv FROM calls WHERE outcome != 'matched'",
    );
    assert_eq!(wrong, [r#"["ship","b"]"#]);
    assert_eq!(column(&sandbox, "SELECT command FROM calls"), ["ship"; 4]);
}

#[test]
fn a_run_that_cannot_start_or_report_is_stored_as_a_failure() {
    let sandbox = sandbox();
    for (command, cause) in [
        ("exec gone.yaml -- true", "gone.yaml"),
        ("session gone.yaml", "gone.yaml"),
        ("verify s.yaml", "no session"),
        ("exec --report-file s.yaml/r s.yaml -- ship a", "s.yaml/r"),
        ("test --filter nothing .", "no test"),
        ("exec --report-file s.yaml s.yaml -- true", "overwrite"),
        ("test --report-file s.yaml", "overwrite"),
        ("verify", "scenario"),
        ("session - <<< '['", "(inline)"),
        ("session --redcat s.yaml", "argument"),
    ] {
        let run = format!("rm -f r.db; cli-replay {command}");
        sandbox.sh(&run).fails(&[cause]);
        sandbox.sh("cli-replay report r.db").fails(&[cause]);
    }
}

#[test]
fn a_killed_run_is_a_failure() {
    let sandbox = sandbox();
    sandbox.replay("ship a").passes();
    sandbox.replay("ship a; kill -9 $PPID").ends(137, &[]);
    assert_eq!(statuses(&sandbox), ["exec passed", "exec unfinished"]);
    sandbox
        .sh("cli-replay report r.db")
        .fails(&["1 passed, 1 failed", "was killed"]);
}

#[test]
fn a_cancelled_session_fails_and_a_withdrawn_one_only_uses_its_scenario() {
    let sandbox = sandbox();
    sandbox
        .sh(
            "cp s.yaml other.yaml; echo withdraw | cli-replay session other.yaml
            cli-replay exec s.yaml -- ship a; cli-replay report r.db --unused .",
        )
        .ends(0, &["1 test run"]);
    sandbox
        .sh("cli-replay session s.yaml; cli-replay report r.db")
        .fails(&["not finished"]);
}

#[test]
fn an_inline_scenario_is_known_by_its_name_and_has_no_path() {
    let sandbox = sandbox();
    let scenario = r#"{"meta":{"name":"idle"},"steps":[{"match":{"argv":["ship"]},"calls":{"min":0,"max":1}}]}"#;
    let session = format!("printf '%s\\n' '{scenario}' finish | cli-replay session - | sed -n 1p");
    let greeting = sandbox.sh(&format!("{session}; cli-replay report r.db"));
    let database = sandbox.work.join("r.db");
    assert_eq!(
        greeting.passes().json()["env"]["CLI_REPLAY_RESULTS"],
        database.to_str().unwrap()
    );
    let query = "SELECT file FROM verdicts WHERE path IS NULL";
    assert_eq!(column(&sandbox, query), ["(inline) idle"]);
}

#[test]
fn a_file_that_is_not_ours_is_refused_before_anything_runs() {
    let sandbox = sandbox();
    sandbox.replay("ship a").passes();
    sandbox.sh("cp r.db newer.db; cp s.yaml text.db").passes();
    for (file, change) in [
        ("newer.db", "PRAGMA user_version = 2"),
        ("other.db", "PRAGMA journal_mode = WAL; CREATE TABLE t (c)"),
    ] {
        let database = Connection::open(sandbox.work.join(file)).unwrap();
        database.execute_batch(change).unwrap();
    }
    let listing = || sandbox.sh("cksum *.db*; ls").stdout;
    let before = listing();
    for (file, cause) in [
        ("text.db", "not a results database"),
        ("other.db", "not a results database"),
        ("newer.db", "newer cli-replay"),
        (".", "not a regular file"),
    ] {
        for command in [
            format!("exec --results {file} s.yaml -- touch ran"),
            format!("test --results {file}"),
            format!("session --results {file} s.yaml"),
            format!("verify --results {file} s.yaml"),
            format!("report {file}"),
        ] {
            sandbox.sh(&format!("cli-replay {command}")).fails(&[cause]);
        }
    }
    assert_eq!(listing(), before);
    for command in [
        "exec --report-file r.db s.yaml -- true",
        "test --report-file r.db",
        "report r.db --report-file r.db",
    ] {
        let command = format!("cli-replay {command}");
        sandbox.sh(&command).fails(&["overwrite the results"]);
    }
    assert_eq!(statuses(&sandbox), ["exec passed"]);
}

#[test]
fn a_verdict_that_cannot_be_stored_fails_its_run_and_the_report() {
    for damage in ["rm r.db", ": > r.db"] {
        let sandbox = sandbox();
        sandbox
            .replay(&format!("ship a; {damage}"))
            .fails(&["cannot store results"]);
        sandbox.replay("ship a").passes();
        sandbox
            .sh("cli-replay report r.db")
            .fails(&["1 passed", "cannot store results"]);
    }
}

#[test]
fn dry_runs_and_the_runs_of_a_script_store_nothing() {
    let sandbox = sandbox();
    sandbox
        .sh(
            "cli-replay exec --dry-run s.yaml -- true && cli-replay session --dry-run s.yaml &&
            ! test -e r.db",
        )
        .passes();
    sandbox
        .replay("! cli-replay exec s.yaml -- true; ship a")
        .passes();
    assert_eq!(statuses(&sandbox), ["exec passed"]);
}

#[test]
fn no_secret_is_stored_by_a_replay_or_a_recording() {
    let sandbox = sandbox().env("DEPLOY_WORD", "plover-xyzzy-41");
    sandbox.tool("ship", "cat; echo \"$@\"");
    let script = format!(
        "echo {TOKEN} $DEPLOY_WORD | ship --password hunter2hunter2 {TOKEN} $DEPLOY_WORD
        echo {TOKEN} $DEPLOY_WORD | tee /dev/stderr; exit $1"
    );
    sandbox.write("script.sh", script).write(
        "t.yaml",
        format!(
            "meta: {{name: t, redact_env: [DEPLOY_WORD]}}\nrun: {{command: [sh, script.sh, '0']}}\n\
             expect: {{stdout: other}}\nsteps:\n{STEP}"
        ),
    );
    let record = "cli-replay exec --record all -c ship --redact-env DEPLOY_WORD";
    let runs = format!(
        "cli-replay test t.yaml; cli-replay exec t.yaml; cli-replay exec t.yaml -- sh script.sh 0
        {record} new.yaml -- sh script.sh 0; {record} new.yaml -- sh script.sh 1"
    );
    assert_eq!(sandbox.sh(&runs).code, 1);
    assert_eq!(statuses(&sandbox).len(), 5);
    let stored = sandbox.read("r.db");
    assert!(stored.contains("--password"));
    for secret in [TOKEN, "hunter2hunter2", "plover-xyzzy-41"] {
        assert!(!stored.contains(secret), "{secret}");
    }
}

#[test]
fn a_recording_does_not_take_the_writes_of_other_runs_for_those_of_its_tool() {
    let sandbox = sandbox();
    let neighbour = "env -i \"$(command -v cli-replay)\" verify --results r.db s.yaml 2> /dev/null";
    sandbox.tool("ship", &format!("{neighbour}; touch r.db-journal made"));
    sandbox
        .sh("cli-replay exec --record all -c ship --capture-files '*' new.yaml -- sh -c ship")
        .passes();
    assert_eq!(statuses(&sandbox), ["exec passed", "verify failed"]);
    let recording = sandbox.read("new.yaml");
    assert!(recording.contains("made") && !recording.contains("r.db"));
}

#[test]
fn the_manual_names_every_column_and_its_queries_work() {
    let sandbox = sandbox();
    sandbox.replay("ship a").passes();
    sandbox.replay("ship b").fails(&["unexpected"]);
    let page = std::fs::read_to_string(format!("{PROJECT}/docs/ci.md")).unwrap();
    let query = "SELECT c.name FROM sqlite_schema s, pragma_table_info(s.name) c";
    for name in column(&sandbox, query) {
        assert!(page.contains(&format!("`{name}`")), "{name}");
    }
    let blocks = page.split("```sql").skip(1);
    let queries = blocks.map(|block| block.split_once("```").unwrap().0);
    let answers = Vec::from_iter(queries.map(|query| column(&sandbox, query)));
    assert_eq!(answers, [["s.yaml"]]);
}
