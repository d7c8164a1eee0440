//! The files that a call made.

use super::run::{Recorded, invoke};
use crate::domain::scenario::{FileEffect, FileSource, Template};

fn only_source(recorded: &Recorded) -> &FileSource {
    let files = &recorded.only_step().response.files;
    assert_eq!(files.len(), 1);
    &files[0].source
}

#[test]
fn a_short_text_file_is_inline() {
    let recorded = invoke("ship").writes("log", "sailed\n").record();
    assert_eq!(
        *only_source(&recorded),
        FileSource::Content("sailed\n".into())
    );
    assert_eq!(recorded.only_step().response.template, None);
}

#[test]
fn a_longer_or_binary_file_is_a_fixture() {
    for content in [vec![b'a'; 513], vec![0xff, 0]] {
        let recorded = invoke("ship").writes("log", &content).record();
        assert_eq!(*only_source(&recorded), FileSource::From("1.file".into()));
        assert_eq!(recorded.fixture("1.file"), content);
    }
}

#[test]
fn a_file_with_a_varying_value_is_an_inline_template_whatever_its_length() {
    let padding = " ".repeat(600);
    let recorded = invoke("ship")
        .writes("log", format!("{padding}/home/ada"))
        .record();
    let template = padding + "{{ .CLI_REPLAY_HOME }}";
    assert_eq!(
        *only_source(&recorded),
        FileSource::Content(template.into())
    );
    assert_eq!(recorded.only_step().response.template, Some(Template::Go));
}

#[test]
fn paths_and_link_targets_follow_the_captures_and_modes_are_kept() {
    let recorded = invoke("ship /tmp/tmp.k7Qx91")
        .makes("/tmp/tmp.k7Qx91/box", FileSource::Folder, Some(0o700))
        .makes(
            "latest",
            FileSource::Link("/tmp/tmp.k7Qx91/box".into()),
            None,
        )
        .record();
    let folder = FileEffect {
        path: "{{ .capture.tmp1 }}/box".into(),
        source: FileSource::Folder,
        mode: Some(0o700),
    };
    let link = FileEffect {
        path: "latest".into(),
        source: FileSource::Link("{{ .capture.tmp1 }}/box".into()),
        mode: None,
    };
    assert_eq!(recorded.only_step().response.files, [folder, link]);
}

#[test]
fn a_secret_that_a_file_gives_away_is_left_out_of_it_and_of_the_arguments() {
    let value = "a1".repeat(8);
    let recorded = invoke(&format!("ship {value}"))
        .writes("auth", format!("Bearer {value}"))
        .record();
    assert_eq!(
        *only_source(&recorded),
        FileSource::Content("Bearer REDACTED0001".into())
    );
    assert_eq!(
        recorded.command_lines(),
        [r#"ship {{ .secret "secret1" }}"#]
    );
}
