//! Reports for programs.

use serde_json::json;

use crate::sandbox::Sandbox;

fn sandbox() -> Sandbox {
    Sandbox::with_steps(
        "
        - {match: {argv: [ship, a], stdin: '{{ .any }}'}, respond: {exit: 2}}
        - group:
            mode: unordered
            name: pre
            steps: [{match: {argv: [ship, b]}, calls: {max: unlimited}}]",
    )
}

#[test]
fn json_has_the_steps_and_the_journal() {
    let sandbox = sandbox();
    let outcome = sandbox.sh(
        "eval \"$(cli-replay run --session s1 s.yaml)\"; cd /; echo in | ship a; \
         cli-replay verify --format json",
    );
    let wanted = json!({
        "scenario": "case", "session": "s1", "passed": true, "sealed": false, "confined": false,
        "total_steps": 2, "consumed_steps": 1,
        "steps": [
            {"index": 0, "label": "ship a", "call_count": 1, "min": 1, "max": 1, "passed": true},
            {
                "index": 1, "label": "[group:pre] ship b", "group": "pre",
                "call_count": 0, "min": 0, "max": null, "passed": true,
            },
        ],
        "calls": [{
            "argv": ["ship", "a"], "cwd": "/", "outcome": "matched",
            "step": 0, "exit": 2, "stdin": "in\n",
        }],
    });
    assert_eq!(outcome.passes().json(), wanted);
}

#[test]
fn junit_is_well_formed_whatever_the_calls_held() {
    let sandbox = sandbox();
    sandbox
        .exec(
            "--report-file r.xml",
            r#"ship a; ship $'\e]]><&"\xff\xef\xbf\xbf'; exit 3"#,
        )
        .ends(3, &[]);
    let xml = sandbox.read("r.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let cases = document
        .descendants()
        .filter(|node| node.has_tag_name("testcase"));
    let cases: Vec<_> = cases
        .map(|case| {
            (
                case.attribute("name").unwrap(),
                case.first_element_child()
                    .map(|child| child.tag_name().name()),
            )
        })
        .collect();
    let unexpected = r#"unexpected call[1]: ship \x1b]]><&"\xff\u{ffff}"#;
    assert_eq!(
        cases,
        [
            ("step[0]: ship a", None),
            ("[group:pre] step[1]: ship b", Some("skipped")),
            (unexpected, Some("failure")),
            ("child process", Some("failure"))
        ]
    );
}

#[test]
fn no_report_of_a_pass_survives_a_failure() {
    let sandbox = sandbox();
    sandbox
        .exec("--report-file r.json", "ship a; true")
        .passes();
    sandbox
        .exec("--report-file script.sh/r.json", "ship a; true")
        .fails(&["script.sh/r.json"]);
    sandbox
        .exec("--report-file s.yaml", "ship a; true")
        .fails(&["overwrite"]);
    sandbox
        .write("s.yaml", "[")
        .exec("--report-file r.json", "true")
        .fails(&["invalid YAML"]);
    assert_eq!(sandbox.sh("cat r.json").json()["passed"], false);
    let report = sandbox
        .sh("cli-replay verify s.yaml --format json")
        .ends(1, &[])
        .json();
    assert_eq!(report["passed"], false);
    let error = report["error"].as_str().unwrap();
    assert!(error.contains("there is no session"), "{error}");
}

#[test]
fn validate_lists_each_file() {
    let sandbox = Sandbox::with_steps("- {match: {argv: [ship]}, respond: {stdout: '{{ .who }}'}}");
    let report = sandbox
        .sh("cli-replay validate --format json s.yaml gone.yaml")
        .ends(1, &[])
        .json();
    assert_eq!(report[0]["valid"], true);
    assert_eq!(report[0]["errors"], json!([]));
    assert_eq!(report[1]["valid"], false);
    let error = report[1]["errors"][0].as_str().unwrap();
    assert!(
        error.starts_with("gone.yaml: cannot read the scenario"),
        "{error}"
    );
    assert!(
        report[0]["warnings"][0]
            .as_str()
            .unwrap()
            .starts_with("s.yaml:3: stdout: meta.vars does not declare \"who\"")
    );
}
