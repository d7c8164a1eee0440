//! Keeps the published JSON Schema in step with the loader.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::load::{SCHEMA, parse_scenario};
use super::{criteria, meta, response, scenario};

#[test]
fn the_schema_lists_and_describes_exactly_the_loaders_fields() {
    let schema: Value = serde_json::from_str(SCHEMA).unwrap();
    let definitions = &schema["$defs"];
    let objects = [
        (&schema, scenario::ROOT),
        (&definitions["meta"], meta::META),
        (&definitions["security"], meta::SECURITY),
        (&definitions["session"], meta::SESSION),
        (&definitions["recorded"], super::recorded::RECORDED),
        (&definitions["clock"], super::clock::CLOCK),
        (&definitions["date_answer"], super::clock::ANSWER),
        (&definitions["run"], super::test::RUN),
        (&definitions["workflow"], super::test::WORKFLOW),
        (&definitions["allow"], super::test::ALLOW),
        (&definitions["expect"], super::test::EXPECT),
        (&definitions["branch"], scenario::BRANCH),
        (&definitions["step"], scenario::STEP),
        (&definitions["stub"], scenario::STUB),
        (&definitions["input_file"], criteria::FILE),
        (&definitions["group"], scenario::GROUP),
        (&definitions["match"], criteria::MATCH),
        (&definitions["calls"], scenario::CALLS),
        (&definitions["respond"], response::RESPOND),
        (&definitions["file"], response::FILE),
        (&definitions["event"], response::EVENT),
    ];
    for (object, fields) in objects {
        let properties = object["properties"].as_object().unwrap();
        assert_eq!(
            BTreeSet::from_iter(properties.keys().map(String::as_str)),
            fields.iter().copied().collect()
        );
        for (name, property) in properties {
            let referred = property["$ref"]
                .as_str()
                .and_then(|path| schema.pointer(&path[1..]));
            assert!(
                property
                    .get("description")
                    .or(referred.and_then(|to| to.get("description")))
                    .is_some(),
                "{name}"
            );
        }
    }
}

#[test]
fn the_schema_and_the_loader_agree_on_what_is_valid() {
    let validator = jsonschema::validator_for(&serde_json::from_str(SCHEMA).unwrap()).unwrap();
    let ship = json!({"match": {"argv": ["ship"]}});
    let with = |key: &str, value: Value| {
        let mut step = ship.clone();
        step[key] = value;
        step
    };
    let wide_exit =
        |exit: u8, code: i64| with("respond", json!({"exit": exit, "windows_exit": code}));
    for (step, valid) in [
        (ship.clone(), true),
        (
            with(
                "match",
                json!({"argv": ["ship", 1.5, true], "env": {"A": 1}, "cwd": "/", "stdin": ""}),
            ),
            true,
        ),
        (with("match", json!({"argv": []})), false),
        (with("match", json!({"argv": ["a/ship"]})), false),
        (with("match", json!({"argv": ["ship", null]})), false),
        (
            with(
                "match",
                json!({"argv": ["ship"], "stdin": "a", "stdin_file": "b"}),
            ),
            false,
        ),
        (with("calls", json!({"min": 0, "max": "unlimited"})), true),
        (with("calls", json!({"min": -1})), false),
        (
            with(
                "respond",
                json!({"exit": 255, "delay": "1m.5s", "template": "none"}),
            ),
            true,
        ),
        (with("respond", json!({"exit": 256})), false),
        (wide_exit(255, 3010), true),
        (wide_exit(1, -(1 << 31)), true),
        (wide_exit(1, (1 << 32) - 1), true),
        (wide_exit(1, 1 << 32), false),
        (wide_exit(1, 0), false),
        (wide_exit(0, 3010), false),
        (with("respond", json!({"windows_exit": 3010})), false),
        (with("respond", json!({"run": "a", "delay": "1s"})), true),
        (with("respond", json!({"run": "a", "exit": 0})), true),
        (with("respond", json!({"run": "a", "exit": 1})), false),
        (with("respond", json!({"run": "a", "script": []})), false),
        (
            with("respond", json!({"run": "a", "template": "go"})),
            false,
        ),
        (with("respond", json!({"delay": "1d"})), false),
        (with("respond", json!({"template": "jinja"})), false),
        (
            with("respond", json!({"stdout": "a", "stdout_file": "b"})),
            false,
        ),
        (with("respond", json!({"timeout": "1s"})), false),
        (with("respond", json!({"script": [], "stderr": "a"})), false),
        (
            with(
                "respond",
                json!({"script": [{"wait": "eof"}, {"expect_json": [1]}], "protocol": "jsonrpc"}),
            ),
            true,
        ),
        (
            with(
                "respond",
                json!({"script": [{"stdout": "a", "expect": "b"}]}),
            ),
            false,
        ),
        (
            with(
                "respond",
                json!({"files": [{"path": "a", "folder": true, "mode": "0755"}]}),
            ),
            true,
        ),
        (
            with(
                "respond",
                json!({"files": [{"path": "a", "content": "b", "mode": "0899"}]}),
            ),
            false,
        ),
        (with("respond", json!({"files": [{"path": "a"}]})), false),
        (
            json!({"group": {"mode": "unordered", "steps": [ship]}}),
            true,
        ),
        (
            json!({"group": {"mode": "ordered", "steps": [ship]}}),
            false,
        ),
        (
            json!({"group": {"mode": "unordered", "steps": [{"group": {"mode": "unordered", "steps": [ship]}}]}}),
            false,
        ),
        (
            with("group", json!({"mode": "unordered", "steps": [ship]})),
            false,
        ),
    ] {
        let document = json!({"meta": {"name": "n"}, "steps": [step]});
        assert_eq!(validator.is_valid(&document), valid, "schema on {step}");
        assert_eq!(
            parse_scenario("s", document.to_string().as_bytes())
                .problems
                .errors
                .is_empty(),
            valid,
            "loader on {step}"
        );
    }
}
