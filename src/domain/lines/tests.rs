//! The lines that count, and what becomes of an exit code.

use super::outline::IgnoredExit;
use super::{LineTrace, ShellScript};
use crate::domain::redaction::Redactor;

/// In each sample, the lines that can run are those with a `+` in the first column.
#[test]
fn only_the_lines_that_can_run_are_counted() {
    for sample in [
        "+cat <<A; cat <<-'B'\n fi $(date)\n A\n \tdone\n \tB\n+true",
        "+echo 'one\n two' \"three\n ${x:-it's} four\" \\\n five",
        "+list=(\n a # first\n \"b c\"\n )\n+declare -A map=([a]=1\n [b]=2)",
        "+case $1 in\n a|b)\n+one;;\n+(c) two ;&\n @(d|e)) ;;\n esac",
        " f() {\n+a |\n b &&\n c\n }\n function g\n {\n+d\n } > out",
        "+if [[ $a =~ ^(b|c)$ &&\n -n $d ]]\n then\n+e\n+elif ((f > (1)))\n then\n+:\n else\n+g\n fi",
        "+x=$(\n+case a in a) b;; esac\n )\n+for ((i=0; i<2; i++))\n do\n+echo $((i << 1)) `date` $#\n done",
        "+while read -r line; do\n+: \"${line##*/}\" $'it\\'s'\n+done < <(ls) 2>&1\n # comment\n (\n+cd /\n )",
    ] {
        let lines = Vec::from_iter(sample.lines());
        let text = String::from_iter(lines.iter().map(|line| format!("{}\n", &line[1..])));
        let scripts = [ShellScript::new("s".into(), text.into())];
        let coverage = LineTrace::new(&scripts, b"0.", &Redactor::default()).coverage();
        let counted = Vec::from_iter(coverage.0["s"].hits.keys().copied());
        let expected = (1..=lines.len()).filter(|line| lines[line - 1].starts_with('+'));
        assert_eq!(counted, Vec::from_iter(expected), "{sample}");
    }
}

#[test]
fn a_script_that_cannot_be_parsed_is_named_with_its_line() {
    for text in [
        "a\nfi\n",
        "a\necho 'b",
        &format!("a\n{}", "$(".repeat(5000)),
    ] {
        let scripts = [ShellScript::new("s".into(), text.into())];
        let redactor = Redactor::default();
        let trace = LineTrace::new(&scripts, b"0.", &redactor);
        assert!(trace.warnings()[0].contains("its line 2 "));
        assert!(trace.coverage().0.is_empty());
    }
}

#[test]
fn each_way_to_lose_an_exit_code_is_named() {
    for (line, options, expected) in [
        ("ship || true", "e", Some(IgnoredExit::Swallowed)),
        ("local v=$(ship)", "e", Some(IgnoredExit::Declaration)),
        (
            "read v < <(ship)",
            "e",
            Some(IgnoredExit::ProcessSubstitution),
        ),
        ("echo \"$(ship)\"", "e", Some(IgnoredExit::Argument)),
        (
            "v=$(ship | cat) # pipefail",
            "e",
            Some(IgnoredExit::Pipeline),
        ),
        ("v=$(ship | cat)", "e|", None),
        ("ship &", "e", Some(IgnoredExit::Background)),
        ("ship && echo done", "e", Some(IgnoredExit::AndList)),
        ("ship && a || exit", "", None),
        ("if ship; then :; fi", "", None),
        ("ship", "", Some(IgnoredExit::NoErrexit)),
    ] {
        let scripts = [ShellScript::new("s".into(), line.into())];
        let (log, redactor) = (
            format!("0.0  {options}\n0.1  {options}\n"),
            Redactor::default(),
        );
        let site = LineTrace::new(&scripts, log.as_bytes(), &redactor).site_of_call(b"0.0,");
        assert_eq!(site.unwrap().ignored_exit, expected, "{line}");
    }
}
