//! Scripts put together at random record, and replay on another machine with the same output.
//!
//! `CLI_REPLAY_TEST_SEEDS=100..500` tries other seeds.

use std::ops::Range;

use fastrand::Rng;

use crate::sandbox::Sandbox;

const TOOLS: [(&str, &str); 7] = [
    ("emit", r#"echo "$1 one"; echo "$1 two""#),
    ("upper", "tr a-z A-Z"),
    ("relay", r#"while read -r line; do echo "$1: $line"; done"#),
    (
        "first",
        r#"read -r line; echo "first $line"; cat >/dev/null"#,
    ),
    ("show", r#"cat "$@""#),
    (
        "store",
        r#"mkdir -p "$1"; cat > "$1/data"; echo "stored $1" >&2"#,
    ),
    ("wipe", r#"rm -r "$1"; exit 3"#),
];

/// Bash garbles a here-document that stands inside a substitution, so this one is in a function.
const DOCUMENT: &str = "document() { upper <<END\n$1\n$(emit \"$2\")\nEND\n}";

/// What it writes prints the same whatever the scheduling.
struct Author {
    random: Rng,
    names: u32,
}

impl Author {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    /// There are few, so that calls often have equal arguments.
    fn word(&mut self) -> &'static str {
        ["red", "green", "'two words'"][self.random.usize(..3)]
    }

    fn filter(&mut self) -> String {
        match self.random.u8(..6) {
            0 => "upper".into(),
            1 => format!("relay {}", self.word()),
            2 => "first".into(),
            3 => "sort".into(),
            4 => format!("tee {}", self.name()),
            _ => r#"while read -r line; do emit "$line" </dev/null; done"#.into(),
        }
    }

    fn simple(&mut self) -> String {
        let word = self.word();
        match self.random.u8(..5) {
            0 => format!("echo {word}"),
            1 => format!("document {word} {}", self.word()),
            2 => format!("relay red <<< {word}"),
            _ => format!("emit {word}"),
        }
    }

    /// A command in braces, which prints something.
    fn command(&mut self, depth: u32) -> String {
        if depth == 0 {
            return format!("{{ {}; }}", self.simple());
        }
        let one = self.command(depth - 1);
        let other_depth = self.random.u32(..depth);
        let other = self.command(other_depth);
        let (file, second) = (self.name(), self.name());
        let text = match self.random.u8(..13) {
            0 => format!("{one} | {}", self.filter()),
            1 => format!("{one} | {} | {}", self.filter(), self.filter()),
            2 => format!("( {one}; {other} )"),
            3 => format!("show <( {one} ) <( {other} )"),
            4 => format!("{file}=$( {one} ); emit \"${file}\""),
            5 => format!("for turn in 1 2; do {one}; done"),
            6 => format!("( {one} > {file} & {other} > {second} & wait ); cat {file} {second}"),
            // Nothing shows whether the shell's own later calls came before its `wait` or after.
            7 => format!("( {one} > {file} & ( {other} ); wait ); show {file}"),
            8 => format!("{one} > {file}; {other} >> {file}; upper < {file}"),
            9 => format!(
                "{one} | store {file} 2>&1; cat {file}/data; wipe {file} || echo $?; test ! -e {file}"
            ),
            10 => format!("while read -r line; do echo \"got $line\"; done < <( {one} )"),
            11 => format!("mkdir {file}; (cd {file}; emit red); rmdir {file}"),
            _ => format!("{one} && {other}"),
        };
        format!("{{ {text}; }}")
    }
}

fn script(seed: u64) -> String {
    let mut author = Author {
        random: Rng::with_seed(seed),
        names: 0,
    };
    let commands = [author.command(2), author.command(3)];
    format!(
        "set -e\n{DOCUMENT}\nemit start\n{}\nrm -rf n[0-9]*\n",
        commands.join("\n")
    )
}

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("CLI_REPLAY_TEST_SEEDS") else {
        return 0..12;
    };
    let (from, to) = range.split_once("..").unwrap();
    from.parse().unwrap()..to.parse().unwrap()
}

fn fault_with(seed: u64) -> Option<String> {
    let script = script(seed);
    let sandbox = Sandbox::new();
    let mut flags = String::new();
    for (name, body) in TOOLS {
        sandbox.tool(name, body);
        flags += &format!(" -c {name}");
    }
    let recorded = sandbox.record(&flags, &script);
    if recorded.code != 0 {
        return Some(format!(
            "seed {seed} was not recorded:\n{script}\n{}",
            recorded.stderr
        ));
    }
    let sandbox = sandbox.moved();
    let replayed = sandbox.replay(&script);
    let is_faithful = replayed.code == 0 && replayed.stdout == recorded.stdout;
    let scenario = sandbox.read("s.yaml");
    (!is_faithful).then(|| {
        format!(
            "seed {seed} replayed differently:\n{script}\n{}\n{scenario}",
            replayed.stderr
        )
    })
}

#[test]
fn generated_scripts_replay_elsewhere() {
    let faults: Vec<String> = seeds().filter_map(fault_with).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
