//! Updates generated scenarios, in many styles, after generated edits of their scripts.

use fastrand::Rng;
use regex::Regex;

use crate::sandbox::Sandbox;
use crate::updating::{ran, updated};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    Block,
    Unindented,
    Wide,
    FlowItems,
    FlowLines,
    Json,
}

/// Step N is `ship wordN a b`, and answers `<N>`.
fn step_text(style: Style, n: usize, random: &mut Rng) -> String {
    let word = match random.usize(..3) {
        0 => format!("word{n}"),
        1 => format!("\"word{n}\""),
        _ => format!("'{{{{ .regex \"^word{n}$\" }}}}'"),
    };
    let flow = format!("{{match: {{argv: [ship, {word}, a, b]}}, respond: {{stdout: <{n}>}}}}");
    match style {
        Style::Block => format!(
            "  # about {n}\n  - match:\n      argv: [ship, {word}, a, b]   # beside {n}\n    respond: &answer{n}\n      stdout: |-\n        <{n}>\n\n"
        ),
        Style::Unindented => format!(
            "- respond: {{stdout: <{n}>}}\n  match:\n    argv:\n    - ship\n    - {word} # beside {n}\n    - a\n    - b\n  # under {n}\n"
        ),
        Style::Wide => format!(
            "    -   # about {n}\n        id: step-{n}\n        match: {{ argv: [ ship,{word},a,b ] }}\n        respond:\n            stdout: '<{n}>'\n"
        ),
        Style::FlowItems => format!("  - {flow}\n"),
        Style::FlowLines => format!("  # about {n}\n  {flow}, # beside {n}\n"),
        Style::Json => format!(
            "    {{\n      \"match\": {{\"argv\": [\"ship\", \"word{n}\", \"a\", \"b\"]}},\n      \"respond\": {{\"stdout\": \"<{n}>\"}}\n    }}"
        ),
    }
}

fn head_and_tail(style: Style) -> (String, &'static str) {
    let head = "# By hand.\nmeta:   {name: \"case\"}\nrun: {command: [sh, script.sh]}\nsteps:";
    match style {
        Style::FlowLines => (format!("{head} [\n"), "]\n"),
        Style::Json => (
            "{\n  \"meta\": {\"name\": \"case\"},\n  \"run\": {\"command\": [\"sh\", \"script.sh\"]},\n  \"steps\": [\n".into(),
            "\n  ]\n}\n",
        ),
        _ => (format!("{head}\n"), "x-end: true # the end"),
    }
}

struct Call {
    line: String,
    step: Option<usize>,
    is_changed: bool,
}

/// The first step always stays, and a removed call is like no added one.
fn edited_calls(count: usize, random: &mut Rng) -> Vec<Call> {
    let call = |n| Call {
        line: format!("ship word{n} a b"),
        step: Some(n),
        is_changed: false,
    };
    let mut calls: Vec<Call> = (0..count).map(call).collect();
    let removes = random.bool();
    let moved = calls.remove(random.usize(1..count));
    calls.insert(random.usize(..count), moved);
    for edit in 0..random.usize(1..4) {
        let at = random.usize(..calls.len());
        if random.bool() && !calls[at].is_changed {
            let arguments = ["a b 'c: d'", "x b", "a", "'#' a b"][random.usize(..4)];
            calls[at].line = calls[at].line.replace("a b", arguments);
            calls[at].is_changed = true;
        } else if removes && calls.len() > 2 {
            calls.remove(at);
        } else if !removes {
            let line = format!("ship added{edit} 'it'\\''s' 1.0");
            calls.insert(
                at,
                Call {
                    line,
                    step: None,
                    is_changed: true,
                },
            );
        }
    }
    let is_as_before = calls.len() == count && (0..count).all(|n| calls[n].line == call(n).line);
    if is_as_before {
        calls.pop();
    }
    calls
}

fn check(seed: u64, style: Style) {
    let random = &mut Rng::with_seed(seed);
    let newline = if random.bool() { "\r\n" } else { "\n" };
    let mark = if random.usize(..4) == 0 {
        "\u{feff}"
    } else {
        ""
    };
    let steps: Vec<String> = (0..random.usize(3..7))
        .map(|n| step_text(style, n, random))
        .collect();
    let (head, tail) = head_and_tail(style);
    let between = if style == Style::Json { ",\n" } else { "" };
    let before = format!("{mark}{head}{}{tail}", steps.join(between));
    let calls = edited_calls(steps.len(), random);
    let script: String = calls
        .iter()
        .map(|call| format!("{}\n", call.line))
        .collect();

    let sandbox = Sandbox::new();
    sandbox.may_warn("is guessed").tripwire("ship", "");
    sandbox
        .write("s.yaml", before.replace('\n', newline))
        .write("script.sh", &script);
    println!("seed {seed}:\n{before}\n{script}");
    updated(&sandbox, "");
    let written = sandbox.read("s.yaml");
    let after = written.replace("\r\n", "\n");
    println!("{after}");
    assert_eq!(after.replace('\n', newline), written);
    assert!(after.starts_with(&format!("{mark}{head}")) && after.ends_with(tail));
    let guessed = Regex::new(r#",\s*"?guessed"?: true"#).unwrap();
    for (n, text) in steps.iter().enumerate() {
        match calls.iter().find(|call| call.step == Some(n)) {
            None => {
                assert!(!after.contains(&format!(" {n}\n")) && !after.contains(&format!("<{n}>")))
            }
            Some(call) if !call.is_changed => assert!(after.contains(text.trim_end()), "step {n}"),
            Some(_) => {
                let is_argument = |line: &&str| {
                    line.contains("argv") || line.ends_with("- a") || line.ends_with("- b")
                };
                let mut others = text.lines().filter(|line| !is_argument(line));
                let after = guessed.replace_all(&after, "");
                assert!(others.all(|line| after.contains(line)), "step {n}");
            }
        }
    }
    if style == Style::Json {
        serde_json::from_str::<serde_json::Value>(&after[mark.len()..]).unwrap();
    }
    let answers: String = calls
        .iter()
        .flat_map(|call| call.step)
        .map(|n| format!("<{n}>"))
        .collect();
    sandbox.sh("cli-replay exec s.yaml").prints(answers);
    assert_eq!(ran(&sandbox), "");
}

#[test]
fn untouched_lines_never_change_and_the_result_passes() {
    use Style::{Block, FlowItems, FlowLines, Json, Unindented, Wide};
    let seeds = if std::env::var_os("CLI_REPLAY_STRESS").is_some() {
        240
    } else {
        24
    };
    let styles = [Block, Unindented, Wide, FlowItems, FlowLines, Json];
    for (seed, style) in (0..seeds).zip(styles.into_iter().cycle()) {
        check(seed, style);
    }
}
