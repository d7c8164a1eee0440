use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

fn with_password(value: &str) -> Redactor {
    Redactor::for_replay(&["PASS*".parse().unwrap()], &[("PASSWORD", value), ("OTHER", "plain")])
}

#[test]
fn a_variable_is_found_in_every_encoding() {
    let redactor = with_password("p@ss w/rd\"1");
    for form in ["p@ss w/rd\"1", "p%40ss%20w%2Frd%221", "p%40ss+w%2frd%221", "p@ss w/rd\\\"1"] {
        assert_eq!(redactor.mask_text(&format!("a {form} plain")), "a REDACTED plain");
    }
    for user in ["", "a", "ab", "abc:"] {
        let encoded = BASE64_STANDARD.encode(format!("{user}p@ss w/rd\"1\n"));
        assert_eq!(redactor.mask_text(&format!("auth={encoded};")), "auth=REDACTED;");
    }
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
        format!("-----BEGIN {0}-----\nabc\n-----END {0}-----", "RSA PRIVATE KEY"),
    ] {
        assert_eq!(redactor.mask_text(&format!("x={secret}.")), "x=REDACTED.");
    }
    assert_eq!(redactor.mask_text("db://me:pw@host:1/"), "db://me:REDACTED@host:1/");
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
    let redactor = Redactor { json_fields: vec!["id".into()], ..Redactor::default() };
    assert_eq!(
        redactor.mask_text(r#"{"id" : "a\"b", "x": [{"id": {"n": 1}}], "s": "{\"id\":\"c\"}", "uid": "id"}"#),
        r#"{"id" : "REDACTED", "x": [{"id": "REDACTED"}], "s": "{\"id\":\"REDACTED\"}", "uid": "id"}"#
    );
}

#[test]
fn a_secret_that_straddles_two_windows_is_found_once() {
    let text = " ".repeat(Redactor::WINDOW - 4) + "tr0ub4dor ";
    let found = with_password("tr0ub4dor").find_in_stream(text.as_bytes()).unwrap();
    assert_eq!(found, [Secret::new(text.len() - 10..text.len() - 1, "$PASSWORD")]);
}
