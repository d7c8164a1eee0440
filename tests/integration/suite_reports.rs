//! The reports of `test`, and HTML.

use crate::sandbox::{Sandbox, has};
use crate::suites::{report, with_tests};

const HOSTILE: &str = r#"printf '\033[2J]]>\377</pre>\n'; ship '<b id="mark">&lt;'"#;

fn mixed() -> Sandbox {
    with_tests(&[
        ("a.yaml", "ship it"),
        ("b<&\".yaml", HOSTILE),
        ("c.yaml", "ship it"),
    ])
}

#[test]
fn text_has_the_diagnosis_and_the_output_of_each_failure() {
    let sandbox = mixed();
    let parts = [
        "PASS",
        "FAIL",
        "First difference",
        r"\x1b[2J]]>",
        "3 tests run: 2 passed, 1 failed",
    ];
    let outcome = sandbox.sh("cli-replay test --report-file r.txt");
    outcome.fails(&parts).printed("");
    assert_eq!(outcome.stderr.matches("First difference").count(), 1);
    assert!(!outcome.stderr.contains('\x1b') && !outcome.stderr.contains("shipped"));
    assert!(
        parts
            .iter()
            .all(|part| sandbox.read("r.txt").contains(part))
    );
}

#[test]
fn junit_has_totals_and_a_timed_case_for_each_test() {
    let sandbox = mixed();
    sandbox
        .sh("cli-replay test -j1 --fail-fast --report-file new/folder/r.xml")
        .fails(&["1 not run"]);
    let xml = sandbox.read("new/folder/r.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let root = document.root_element();
    for element in [root, root.first_element_child().unwrap()] {
        let totals = ["tests", "failures", "skipped"].map(|name| element.attribute(name).unwrap());
        assert_eq!(totals, ["3", "1", "1"]);
    }
    let cases = Vec::from_iter(
        root.descendants()
            .filter(|node| node.has_tag_name("testcase")),
    );
    assert_eq!(cases[1].attribute("name"), Some("b<&\".yaml"));
    assert_ne!(cases[0].attribute("time"), Some("0.000"));
}

#[test]
fn a_call_is_timed_from_the_start_of_its_test() {
    let sandbox = with_tests(&[("a.yaml", "sleep 0.1; ship it")]);
    let test = &report(&sandbox, "", 0)["tests"][0];
    let at = test["calls"][0]["seconds"].as_f64().unwrap();
    assert!((0.1..test["seconds"].as_f64().unwrap()).contains(&at));
}

#[test]
fn exec_writes_html_into_a_new_folder() {
    let sandbox = Sandbox::with_steps("- match: {argv: [ship, it]}");
    sandbox.exec("--report-file new/r.html", "ship it").passes();
    assert!(sandbox.read("new/r.html").contains(">ship it</td>"));
}

#[test]
fn a_browser_shows_failures_first_and_text_as_text() {
    if !has(&["chromium"]) {
        return;
    }
    let sandbox = mixed();
    sandbox
        .sh("cli-replay test --report-file r.html")
        .fails(&["1 failed"]);
    let outcome = sandbox.sh("[ $(id -u) != 0 ] || as_root=--no-sandbox
         chromium $as_root --headless --disable-gpu --disable-quic --no-first-run --disable-sync \
           --disable-background-networking --disable-component-update --user-data-dir=profile \
           --dump-dom \"file://$PWD/r.html\"");
    let page = str::from_utf8(&outcome.passes().stdout).unwrap();
    let place = |text| {
        page.find(text)
            .unwrap_or_else(|| panic!("no {text} in {page}"))
    };
    assert!(place(r#"class="test failed" open"#) < place(r#"class="test passed">"#));
    assert!(place("First difference") < place("style=\"left:"));
    assert!(page.contains(r#"&lt;b id="mark"&gt;&amp;lt;"#));
    for markup in ["<b ", "<script", "src=", "url("] {
        assert!(!page.contains(markup), "{markup}");
    }
    let links = page.matches("href=").count();
    assert_eq!(page.matches("href=\"#").count(), links);
}
