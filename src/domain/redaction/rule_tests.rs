//! The default rules, on invented secrets. In each sample, `@@` is the place of one.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{CallTexts, Redactor};
use crate::domain::text::Bytes;

fn invented(length: usize) -> String {
    "q7Zk2Xw9Tb".chars().cycle().take(length).collect()
}

#[track_caller]
fn assert_found(samples: &[&str], secret: &str) {
    for sample in samples {
        let masked = Redactor::for_credentials().mask_text(&sample.replace("@@", secret));
        assert_eq!(masked, sample.replace("@@", "REDACTED"));
    }
}

#[test]
fn ordinary_text_stays() {
    let text = include_str!("ordinary.txt");
    assert_eq!(Redactor::for_credentials().mask_text(text), text);
}

#[test]
fn a_name_gives_its_value_away() {
    let samples = [
        r#"{"a": {"clientSecret":"@@", "b": 1}}"#,
        r#"{"body": "{\"api_key\": \"@@\"}"}"#,
        r#"{"log": "start\nDB_PASSWORD=@@\nend"}"#,
        "db:\n  password: @@\n",
        "db:\n  password: |\n    @@\n  port: 1\n",
        "export SHIP_TOKEN='@@'\n",
        "$Env:AWS_SESSION_TOKEN=\"@@\"\n",
        "[default]\naws_secret_access_key = @@\n",
        "  admin_password = \"@@\"\n",
        "Server=db;Password=@@;Encrypt=true",
        "https://host/a?access_token=@@&page=2",
        "> X-Api-Key: @@\r\n",
        "Set-Cookie: session=@@; Path=/\n",
        "+ ship --password @@ --force\n",
        "machine host login me password @@\n",
        "\x1b[34;1m\"password\"\x1b[0m: \x1b[32m\"@@\"\x1b[0m",
    ];
    assert_found(&samples, &invented(20));
    assert_found(
        &[
            "password: @@\n",
            "DB_PASSWORD=@@\n",
            r#"{"password": "@@"}"#,
        ],
        "swordfish",
    );
    assert_found(&["password: @@\n", "DB_PASSWORD=@@\n"], "p&ss,w0rd!(x");
}

#[test]
fn only_a_long_number_under_a_password_is_a_secret() {
    let text = r#"{"input_tokens": 1234567, "password": 12345, "db": {"password": 123456}}"#;
    let masked = Redactor::for_credentials().mask_text(text);
    assert_eq!(masked, text.replace("123456}", "0}"));
}

#[test]
fn a_number_under_a_token_is_a_secret_if_it_is_too_long_for_a_count() {
    assert_found(&["SHIP_TOKEN=@@\n"], "8123263456262654");
    let count = "SHIP_TOKEN=8123263\n";
    assert_eq!(Redactor::for_credentials().mask_text(count), count);
}

#[test]
fn a_prefix_gives_away_a_key_of_one_case() {
    let lower = invented(48).to_lowercase();
    assert_found(&["got @@\n"], &format!("api_org_{lower}"));
    assert_found(&["got @@\n"], &format!("A3-{}", lower.to_uppercase()));
    let hook = format!("webhookb2/{lower}@{lower}/IncomingWebhook/{lower}");
    assert_found(&["https://plum.webhook.office.com/@@\n"], &hook);
}

#[test]
fn a_phrase_gives_a_password_away() {
    let samples = [
        "<server><id>a</id><password>@@</password></server>",
        "<apiKey>\n  @@\n</apiKey>",
        "CREATE ROLE app WITH LOGIN PASSWORD '@@';",
        "alter user 'app'@'%' identified with any_plugin by '@@';",
        "machine host\n  login me\n  password @@\n",
        "DSN=root:@@@tcp(db:3306)/app",
    ];
    assert_found(&samples, "plum7tart9");
    let ordinary = [
        "usage: login <user> <password> [host]",
        "<password>${env.DB_PASSWORD}</password>",
        "the build is identified by 'plum7tart9'",
        "the login and password fields are empty",
        "%s:%s@tcp(%s)/app",
    ];
    assert_found(&ordinary, "");
}

#[test]
fn a_table_gives_a_cell_away() {
    let samples = [
        "Key      Value\n---      -----\ntoken    @@\n",
        "=== Data ===\nKey    Value\n---    -----\nuser   admin\nany    @@\n",
        "Name    Password\n------  --------\nweb     @@\n",
        "|  Name  |  SessionToken  |\n+--------+----------------+\n|  web   |  @@  |\n",
        "||  SecretAccessKey |  @@  ||\n",
        "PARAMETER\t/db\tSecureString\t@@\t1\n",
    ];
    assert_found(&samples, &invented(20));
}

#[test]
fn the_structure_of_a_document_gives_a_value_away() {
    let samples = [
        "data:\n  any: @@\nkind: Secret\n---\ndata:\n  any: plain-text\nkind: ConfigMap\n",
        "items:\n- data:\n    any: @@\n  kind: Secret\n- data:\n    any: plain-text\n",
        r#"{"note": "{\"data\":{\"any\":\"@@\"},\"kind\":\"Secret\"}\n"}"#,
        "env:\n- name: DB_PASSWORD\n  value: @@\n- name: MODE\n  value: production\n",
        r#"{"a": {"sensitive": true, "value": ["@@"]}, "b": {"sensitive": false, "value": "plain-text"}}"#,
        r#"{"values": {"result": "@@", "id": "plain-text"}, "sensitive_values": {"result": true}}"#,
        r#"{"id": "https://v.example/secrets/db/1", "value": "@@"}"#,
        r#"{"Name": "/db", "Type": "SecureString", "Value": "@@"}"#,
        r#"{"lease_duration": 0, "data": {"data": {"any": "@@"}, "metadata": {"by": "somebody"}}}"#,
        r#"{"SecretString": "{\"username\":\"admin\",\"any\":\"@@\"}"}"#,
    ];
    assert_found(&samples, &invented(20));
}

#[test]
fn a_vendors_token_is_found_alone_and_in_base64() {
    for token in super::detect::credentials::TOKENS {
        for prefix in token
            .prefixes
            .iter()
            .filter(|prefix| !prefix.ends_with('/'))
        {
            let secret = format!("{prefix}{}", invented(token.least_length));
            assert_found(&["@@", "use @@.", "\x1b[1m@@\x1b[0m"], &secret);
            assert_found(
                &["data: @@\n"],
                &BASE64_STANDARD.encode(format!("the value is {secret}")),
            );
        }
    }
}

/// The arguments, the input and the output of a call, each masked.
fn masked_call(line: &str, stdin: &str, stdout: &str) -> String {
    let argv: Vec<Bytes> = line.split(' ').map(Bytes::from).collect();
    let mut redactor = Redactor::for_credentials();
    redactor.learn_public(line.as_bytes());
    redactor.pin_arguments(&argv);
    redactor.learn_call(&CallTexts {
        argv: &argv,
        stdin: stdin.as_bytes(),
        stdout: stdout.as_bytes(),
    });
    let words: Vec<_> = line
        .split(' ')
        .map(|word| redactor.mask_text(word))
        .collect();
    [
        words.join(" "),
        redactor.mask_text(stdin),
        redactor.mask_text(stdout),
    ]
    .concat()
}

#[test]
fn arguments_give_away_even_a_short_secret() {
    for (line, stdin, stdout) in [
        ("t --password @@", "", ""),
        ("t login -p @@", "", ""),
        ("t -u me:@@", "", ""),
        ("t pkey -passout pass:@@", "", ""),
        ("t -list -storepass @@", "", ""),
        ("ssh-keygen -N @@", "", ""),
        ("t exec cache redis-cli -a @@", "", ""),
        ("t exec db mysql -p@@", "", ""),
        ("t create secret generic a --from-literal=any=@@", "", ""),
        ("t configure set db.password @@", "", ""),
        ("t login --password-stdin", "@@\n", ""),
        ("t ecr get-login-password", "", "@@\n"),
        ("t keyvault secret show --query value -o tsv", "", "@@\n"),
        ("t x --query Credentials.SessionToken", "", "\"@@\"\n"),
        ("t kv get -field=any kv/db", "", "@@"),
        ("t get secret db -o jsonpath={.data.any}", "", "@@"),
        ("t output -raw db_password", "", "@@"),
        ("t secrets versions access latest", "", "@@"),
    ] {
        let with = |value| [line, stdin, stdout].map(|text| text.replace("@@", value));
        let [line, stdin, stdout] = with("k9!x");
        assert_eq!(
            masked_call(&line, &stdin, &stdout),
            with("REDACTED").concat()
        );
    }
}

#[test]
fn other_arguments_give_nothing_away() {
    for line in [
        "t run -p 8080:80 -u app:staff image",
        "t -p some/folder --starting-token AbC123dEf456GhI789",
        "t --secret db-login --secret-id prod-db-7 --password-file pw.txt",
        "t get secret db -o jsonpath={.metadata.name}",
        "t output -raw address",
        "t run --name mysql -p3306:3306 image",
        "t pkey -passin env:PW -N web-tls-7",
        "t keyvault secret show --query id",
    ] {
        assert_eq!(masked_call(line, "", "web-1\n"), format!("{line}web-1\n"));
    }
}

#[test]
fn nearly_every_random_value_is_found() {
    let mut random = fastrand::Rng::with_seed(1);
    let redactor = Redactor::for_credentials();
    let mut missed = Vec::new();
    for _ in 0..1000 {
        let bytes = Vec::from_iter((0..random.usize(18..64)).map(|_| random.u8(..)));
        let letters = String::from_iter((0..random.usize(24..48)).map(|_| random.alphanumeric()));
        for value in [BASE64_STANDARD.encode(bytes), letters] {
            if redactor.mask_text(&format!("is {value}.")) != "is REDACTED." {
                missed.push(value);
            }
        }
    }
    assert!(missed.len() <= 10, "{missed:#?}");
}

#[test]
fn a_call_about_secrets_gives_away_values_of_one_case() {
    let (hex, uuid) = (
        "9f2c47ab10de83f65c0b7a91e4d2386f",
        "3f8a1c52-7be4-4d09-a6f3-91c05d2e7b48",
    );
    let answer = format!(r#"{{"key1": "{hex}", "other": "{uuid}", "id": "1{hex}"}}"#);
    let masked = masked_call(
        "t keys list",
        "",
        &answer.replace(&format!("1{hex}"), &"a1".repeat(16)),
    );
    assert_eq!(masked.matches("REDACTED").count(), 2, "{masked}");
    assert!(!masked_call("t --token x list", "", &answer).contains("\"REDACTED"));
}

#[test]
fn a_command_line_inside_an_argument_is_searched() {
    let argv = ["ssh", "host", "cd /; sh -c 'mysql -u me -pk9x db'"].map(Bytes::from);
    let secrets = Redactor::for_credentials().find_in_argument(&argv, 2);
    assert_eq!(Vec::from_iter(secrets.iter().map(|it| &it.text)), [b"k9x"]);
}
