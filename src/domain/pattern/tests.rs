//! What patterns match, what they bind, and that no pattern takes long.

use fastrand::Rng;

use super::error::MatchError;
use super::scope::Scope;
use super::variables::Variables;
use crate::domain::scenario::Meta;
use crate::domain::system::Places;
use crate::domain::text::{Bytes, is_identifier};

/// The captures that a match binds, as `name=value` words, or `None` for no match.
fn bound(patterns: &[&str], argv: &[&str]) -> Option<String> {
    let meta = Meta {
        vars: [("ns".into(), "prod".into())].into(),
        ..Meta::default()
    };
    let places = Places {
        workdir: vec!["/link".into(), "/real".into()],
        ..Places::default()
    };
    let variables = Variables::new(&meta, &places, &[]);
    let mut scope = Scope::new(
        &variables,
        &|name| Ok((name == "old").then(|| "r-9".into())),
    );
    let bytes = |texts: &[&str]| {
        texts
            .iter()
            .map(|&text| text.into())
            .collect::<Vec<Bytes>>()
    };
    let matched = scope.matches_argv(&bytes(patterns), &bytes(argv)).unwrap();
    let shown = scope
        .bound
        .iter()
        .filter(|(name, _)| is_identifier(name))
        .map(|(name, value)| format!("{name}={value}"));
    matched.then(|| shown.collect::<Vec<_>>().join(" "))
}

#[test]
fn each_part_matches_its_own_kind_of_text() {
    for (pattern, good, captures, bad) in [
        ("a/{{ .ns }}", "a/prod", "", "a/test"),
        ("{{.capture.old}}", "r-9", "", "r-8"),
        ("{{ .CLI_REPLAY_WORKDIR }}/a", "/real/a", "", "/other/a"),
        (
            r#"--out={{ .bind "d" }}/plan"#,
            "--out=a/plan/plan",
            "d=a/plan",
            "--out=a/plans",
        ),
        (r#"{{ .regex "b(?P<n>\d+)" }}"#, "ab12c", "n=12", "abc"),
        (r#"v{{ .regex "^(?P<n>\d+)$" }}!"#, "v12!", "n=12", "v12x!"),
        (r#"{{ .regex "a|ab" }}c"#, "abc", "", "aac"),
        (r#"{{ .regex "say "hi"" }}"#, r#"say "hi""#, "", "say hi"),
        (r#"{{ "{{" }} .any }}"#, "{{ .any }}", "", "x"),
        ("{{{ .ns }}}", "{prod}", "", "prod"),
        ("--format={{.Id}}", "--format={{.Id}}", "", "--format=7"),
        ("{{ .ns }}", "{{ .ns }}", "", "{{.ns}}"),
        ("*", "*", "", "a"),
        (
            r#"{{ .bind "a" }}:{{ .capture.a }}"#,
            "x:y:x:y",
            "a=x:y",
            "x:y",
        ),
        (
            r#"{{ .temp "t" }}/plan"#,
            "/tmp/tmp.k7/plan",
            "t=/tmp/tmp.k7",
            "/etc/plan",
        ),
        (
            r#"{{ .vary "n" "\d+" }}-{{ .vary "n" "\d+" }}"#,
            "12-12",
            "n=12",
            "12-13",
        ),
    ] {
        assert_eq!(
            bound(&[pattern], &[good]).as_deref(),
            Some(captures),
            "{pattern}"
        );
        assert_eq!(bound(&[pattern], &[bad]), None, "{pattern}");
    }
}

#[test]
fn a_wildcard_stays_inside_its_argument() {
    assert_eq!(bound(&["{{ .any }}"], &["a", "b"]), None);
    assert_eq!(bound(&["{{ .any }}"], &[]), None);
    assert!(bound(&["{{ .any }}"], &[""]).is_some());
}

#[test]
fn an_argument_may_look_like_another_elements_pattern() {
    assert!(
        bound(
            &[r#"{{ "{{" }} .any }}"#, "{{ .any }}"],
            &["{{ .any }}", "x"]
        )
        .is_some()
    );
}

#[test]
fn an_unset_capture_matches_nothing() {
    assert_eq!(bound(&["{{ .capture.new }}"], &[""]), None);
}

#[test]
fn two_temporary_paths_must_differ() {
    let patterns = [r#"{{ .temp "a" }}"#, r#"{{ .temp "b" }}"#];
    assert!(bound(&patterns, &["/tmp/x1", "/tmp/x2"]).is_some());
    assert_eq!(bound(&patterns, &["/tmp/x1", "/tmp/x1"]), None);
}

#[test]
fn rest_backtracks_to_a_capture_that_recurs() {
    let patterns = [
        "{{ .rest }}",
        r#"{{ .bind "a" }}"#,
        "{{ .rest }}",
        "{{ .capture.a }}",
    ];
    assert_eq!(
        bound(&patterns, &["x", "y", "z", "y"]).as_deref(),
        Some("a=y")
    );
}

#[test]
fn many_wildcards_do_not_explode() {
    let text = "a".repeat(3000);
    for part in ["{{ .any }}a", r#"{{ .bind "x" }}"#] {
        assert_eq!(bound(&[&(part.repeat(60) + "b")], &[&text]), None);
    }
    assert_eq!(
        bound(
            &[&(r#"{{ .regex "a*" }}"#.repeat(30) + "b")],
            &[&text[..100]]
        ),
        None
    );
    let patterns = [["{{ .rest }}", "{{ .any }}"].repeat(50), vec!["b"]].concat();
    assert_eq!(bound(&patterns, &["a"; 1000]), None);
}

/// A quadratic search would take minutes over this text.
#[test]
fn wildcards_between_regexes_stay_linear() {
    let text = "a".repeat(40_000);
    for regex in ["a*", "(?P<run>a+)", "(aa)*"] {
        let part = format!(r#"{{{{ .any }}}}{{{{ .regex "{regex}" }}}}"#);
        assert_eq!(bound(&[&(part.repeat(2) + "b")], &[&text]), None);
    }
}

#[test]
fn a_search_that_a_recurring_capture_keeps_from_being_linear_is_refused() {
    let meta = Meta::default();
    let places = Places::default();
    let variables = Variables::new(&meta, &places, &[]);
    let mut scope = Scope::new(&variables, &|_| Ok(None));
    let pattern = r#"{{ .any }}{{ .bind "x" }}{{ .any }}{{ .capture.x }}b"#;
    let result = scope.matches(pattern.as_bytes(), &[b'a'; 4000]);
    assert!(matches!(result, Err(MatchError::TooAmbiguous)));
}

#[test]
fn slots_bind_what_one_regex_would() {
    let parts = [
        ("a", "a"),
        ("b", "b"),
        ("{{ .any }}", ".*?"),
        (r#"{{ .regex "(?P<gN>a+)" }}"#, "(?P<gN>a+)"),
        (r#"{{ .regex "(?P<gN>(?:ab)*)" }}"#, "(?P<gN>(?:ab)*)"),
        (r#"{{ .regex "(?P<gN>[ab]{3,40})" }}"#, "(?P<gN>[ab]{3,40})"),
    ];
    let mut random = Rng::with_seed(2);
    let mut matched = 0;
    for _ in 0..300 {
        let (mut pattern, mut whole) = (String::new(), String::new());
        for number in 0..random.usize(2..6) {
            let (part, regex) = parts[random.usize(..parts.len())];
            pattern += &part.replace('N', &number.to_string());
            whole += &regex.replace('N', &number.to_string());
        }
        let runs = (0..6).map(|_| ["a", "b", "ab"][random.usize(..3)].repeat(random.usize(..30)));
        let text: String = runs.collect();
        let regex = regex::Regex::new(&format!("^{whole}$")).unwrap();
        let wanted = regex.captures(&text).map(|groups| {
            let names = regex.capture_names().flatten();
            let words: Vec<_> = names
                .map(|name| format!("{name}={}", &groups[name]))
                .collect();
            words.join(" ")
        });
        matched += usize::from(wanted.is_some());
        assert_eq!(bound(&[&pattern], &[&text]), wanted, "{pattern} on {text}");
    }
    assert!(matched > 30, "only {matched} texts matched");
}

/// Matches words that each end in a space. `*` stands for `.any`, and the word `R` for `.rest`.
fn naive(pattern: &[u8], text: &[u8]) -> bool {
    match pattern {
        [] => text.is_empty(),
        [b'R', b' ', tail @ ..] => {
            (0..=text.len()).any(|n| (n == 0 || text[n - 1] == b' ') && naive(tail, &text[n..]))
        }
        [b'*', tail @ ..] => {
            (0..=text.len()).any(|n| !text[..n].contains(&b' ') && naive(tail, &text[n..]))
        }
        [first, tail @ ..] => text.first() == Some(first) && naive(tail, &text[1..]),
    }
}

fn random_words(random: &mut Rng, pieces: &[&str]) -> Vec<String> {
    let mut words = vec![String::new(); random.usize(..5)];
    for word in &mut words {
        for _ in 0..random.usize(..4) {
            word.push_str(pieces[random.usize(..pieces.len())]);
        }
    }
    words
}

fn spaced(words: &[String]) -> Vec<u8> {
    let text: String = words.iter().map(|word| format!("{word} ")).collect();
    text.into_bytes()
}

fn borrowed(words: &[String]) -> Vec<&str> {
    words.iter().map(String::as_str).collect()
}

#[test]
fn wildcards_agree_with_a_naive_matcher() {
    let mut random = Rng::with_seed(1);
    for _ in 0..5000 {
        let mut patterns = random_words(&mut random, &["a", "b", "*", "*", "R"]);
        let argv = random_words(&mut random, &["a", "b"]);
        for word in &mut patterns {
            if word.contains('R') {
                *word = "R".into();
            }
        }
        let wanted = naive(&spaced(&patterns), &spaced(&argv));
        let real: Vec<_> = patterns
            .iter()
            .map(|word| word.replace('*', "{{ .any }}").replace('R', "{{ .rest }}"))
            .collect();
        let found = bound(&borrowed(&real), &borrowed(&argv));
        assert_eq!(found.is_some(), wanted, "{patterns:?} on {argv:?}");
    }
}
