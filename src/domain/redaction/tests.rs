//! What is masked, and what is left alone.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::detect::secret::{Secret, SecretOrigin};
use super::mask::redactor::Redactor;

fn with_password(value: &str) -> Redactor {
    Redactor::for_replay(
        &["PASS*".parse().unwrap()],
        &[("PASSWORD", value), ("OTHER", "plain")],
    )
}

#[test]
fn a_variable_is_found_in_every_encoding() {
    let redactor = with_password("p@ss w/rd\"1");
    for form in [
        "p@ss w/rd\"1",
        "p%40ss%20w%2Frd%221",
        "p%40ss+w%2frd%221",
        "p@ss w/rd\\\"1",
    ] {
        assert_eq!(
            redactor.mask_text(&format!("a {form} plain")),
            "a REDACTED plain"
        );
    }
    for user in ["", "a", "ab", "abc:"] {
        let encoded = BASE64_STANDARD.encode(format!("{user}p@ss w/rd\"1\n"));
        assert_eq!(
            redactor.mask_text(&format!("auth={encoded};")),
            "auth=REDACTED;"
        );
    }
}

#[test]
fn other_writers_json_and_wrapped_or_indented_forms_are_found() {
    assert_eq!(
        with_password("a&é/1").mask_text(r"a\u0026é/1 a&\u00e9/1 a&é\/1"),
        "REDACTED REDACTED REDACTED"
    );
    assert_eq!(
        with_password("a+é\"1==").mask_text(r#"a\u002B\u00E9\u00221== a+é\"1\u003d\u003d"#),
        "REDACTED REDACTED"
    );
    assert_eq!(
        with_password("first line\nsecond line").mask_text("  first line\n  second line"),
        "  REDACTED\n  REDACTED"
    );
    let encoded = BASE64_STANDARD.encode(" ".repeat(52) + "tr0ub4dor");
    assert_eq!(
        with_password("tr0ub4dor").mask_text(&format!(
            "key:\n{}\n{}\n",
            &encoded[..76],
            &encoded[76..]
        )),
        "key:\nREDACTED\n"
    );
}

#[test]
fn a_number_keeps_json_valid_and_a_switch_is_no_secret() {
    assert_eq!(
        with_password("4711").mask_text(r#"{"a": 4711, "b": "4711", "c": 47110}"#),
        r#"{"a": 0, "b": "REDACTED", "c": 47110}"#
    );
    assert_eq!(with_password("1").mask_text("1"), "1");
}

#[test]
fn what_a_named_field_holds_is_found_elsewhere() {
    let mut redactor = Redactor {
        json_fields: vec!["auth".into()],
        ..Redactor::default()
    };
    redactor
        .learn(
            &br#"{"auth": "s3cret"} {"auth": 4711} {"auth": {"key": "inner-one"}} {"auth": true}"#
                [..],
        )
        .unwrap();
    assert_eq!(
        redactor.mask_text("s3cret 4711 inner-one true"),
        "REDACTED REDACTED REDACTED true"
    );
}

#[test]
fn a_field_name_does_not_make_other_short_secrets_worth_learning() {
    let mut redactor = Redactor::for_credentials();
    redactor.json_fields.push("URL".into());
    redactor.learn(&b"db://me:admin@host/"[..]).unwrap();
    assert_eq!(redactor.mask_text("administer"), "administer");
}

#[test]
fn a_short_value_is_a_secret_only_as_a_word() {
    assert_eq!(with_password("ab").mask_text("ab cab"), "REDACTED cab");
}

#[test]
fn detectors_find_credentials_and_leave_prose() {
    let redactor = Redactor::for_replay(&[], &[]);
    for secret in [
        format!("ghp_{}", "a1".repeat(18)),
        format!("AKIA{}", "A1".repeat(8)),
        format!("eyJ{0}.eyJ{0}.{0}", "a1".repeat(8)),
        format!(
            "-----BEGIN {0}-----\nabc\n-----END {0}-----",
            "RSA PRIVATE KEY"
        ),
    ] {
        assert_eq!(redactor.mask_text(&format!("x={secret}.")), "x=REDACTED.");
    }
    assert_eq!(
        redactor.mask_text("db://me:pw@host:1/"),
        "db://me:REDACTED@host:1/"
    );
    for plain in [
        "Bearer authentication failed.",
        "http://host:80/a@b",
        "npm_config_cache",
        "task-0123456789abcdef0123456789abcdef",
    ] {
        assert_eq!(redactor.mask_text(plain), plain);
    }
}

#[test]
fn json_fields_stay_valid_json() {
    let redactor = Redactor {
        json_fields: vec!["id".into()],
        ..Redactor::default()
    };
    assert_eq!(
        redactor.mask_text(
            r#"{"id" : "a\"b", "x": [{"id": {"n": 1}}], "s": "{\"id\":\"c\"}", "uid": "id"}"#
        ),
        r#"{"id" : "REDACTED", "x": [{"id": "REDACTED"}], "s": "{\"id\":\"REDACTED\"}", "uid": "id"}"#
    );
}

#[test]
fn a_secret_that_straddles_two_windows_is_found_once() {
    let text = " ".repeat(Redactor::WINDOW - 4) + "tr0ub4dor ";
    let found = with_password("tr0ub4dor")
        .find_in_stream(text.as_bytes())
        .unwrap();
    assert_eq!(
        found,
        [Secret {
            text: "tr0ub4dor".into(),
            ..Secret::new(
                text.len() - 10..text.len() - 1,
                SecretOrigin::Variable("PASSWORD".into())
            )
        }]
    );
}
