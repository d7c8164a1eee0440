//! How the tokens of well-known vendors look, and the one pass that finds where any detector has
//! something to look at.
//!
//! Every intercepted call searches its arguments, and building an automaton would take longer than
//! the whole call. So the tables are made at compile time.

pub const fn is_base64_digit(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/'
}

/// A credential that begins with a text of its own.
pub struct Token {
    pub description: &'static str,
    pub prefixes: &'static [&'static str],
    /// The body after the prefix is at least this long.
    pub least_length: usize,
    /// The characters that the body may have besides letters and digits.
    pub also: &'static str,
}

const fn token(
    description: &'static str,
    prefixes: &'static [&'static str],
    least_length: usize,
    also: &'static str,
) -> Token {
    Token {
        description,
        prefixes,
        least_length,
        also,
    }
}

const GITHUB: &str = "a GitHub token";
const GITLAB: &str = "a GitLab token";
const SLACK: &str = "a Slack token";
const GOOGLE: &str = "a Google credential";
const API_KEY: &str = "an API key";

const GITLAB_PREFIXES: &[&str] = &[
    "glpat-", "gldt-", "glrt-", "glrtr-", "glcbt-", "glptt-", "gloas-", "glagent-", "glft-",
    "glffct-", "glimt-", "glsoat-", "glwt-",
];
const SLACK_PREFIXES: &[&str] = &[
    "xoxa-",
    "xoxb-",
    "xoxe-",
    "xoxo-",
    "xoxp-",
    "xoxr-",
    "xoxs-",
    "xoxe.xoxb-",
    "xoxe.xoxp-",
];
const MODEL_PREFIXES: &[&str] = &["sk-ant-", "sk-proj-", "sk-svcacct-", "sk-admin-"];
const STRIPE_PREFIXES: &[&str] = &[
    "sk_live_", "sk_test_", "sk_prod_", "rk_live_", "rk_test_", "rk_prod_",
];
const SLACK_HOOKS: &[&str] = &[
    "hooks.slack.com/services/",
    "hooks.slack.com/workflows/",
    "hooks.slack.com/triggers/",
];

/// Most tokens look generated, and need no entry. These have one case, or are common enough to be named.
pub const TOKENS: &[Token] = &[
    token(GITHUB, &["ghp_", "gho_", "ghu_", "ghr_"], 30, "_"),
    // An installation token may be an app's number and a web token.
    token(GITHUB, &["ghs_"], 30, "_-."),
    token(GITHUB, &["github_pat_"], 30, "_"),
    token(GITLAB, GITLAB_PREFIXES, 20, "_-."),
    token(GITLAB, &["GR1348941"], 20, "_-"),
    token("an EKS token", &["k8s-aws-v1."], 40, "_-"),
    token(SLACK, SLACK_PREFIXES, 10, "-"),
    token(SLACK, &["xapp-"], 30, "-"),
    token("a Slack webhook", SLACK_HOOKS, 40, "/"),
    token("a Teams webhook", &["webhook.office.com/"], 40, "/@-"),
    token("a 1Password key", &["A3-"], 36, "-"),
    token(API_KEY, MODEL_PREFIXES, 20, "_-"),
    token(API_KEY, STRIPE_PREFIXES, 20, ""),
    token(API_KEY, &["sk-", "hf_", "npm_", "whsec_"], 32, ""),
    token(API_KEY, &["api_org_"], 34, ""),
    token(API_KEY, &["dapi", "doo_v1_", "dop_v1_", "dor_v1_"], 32, ""),
    token(API_KEY, &["shpat_", "shpca_", "shppa_", "shpss_"], 32, ""),
    token(API_KEY, &["shippo_", "sntryu_", "sgp_", "s-s4t2"], 40, "_-"),
    token(API_KEY, &["pul-", "p8e-", "rdme_", "rubygems_"], 32, ""),
    token(API_KEY, &["PMAK-", "FLWSECK", "xkeysib-"], 18, "_-"),
    token(API_KEY, &["CLOJARS_", "API-"], 26, ""),
    token(API_KEY, &["v1.0-"], 170, "-"),
    token("an age key", &["AGE-SECRET-KEY-"], 50, ""),
    token(GOOGLE, &["AIza"], 35, "_-"),
    token(GOOGLE, &["ya29."], 35, "_-."),
    token(GOOGLE, &["1//0"], 40, "_-"),
    token("a Vault token", &["hvs.", "hvb.", "hvr."], 24, "_-"),
];

/// What may begin at a place.
#[derive(Clone, Copy)]
pub enum Anchor {
    /// The token with this index in [`TOKENS`].
    Token(usize),
    Mark(Sign),
    /// A long run of base64 digits.
    Base64,
}

#[derive(Clone, Copy)]
pub enum Sign {
    /// A part of a name that may label a secret.
    Label,
    /// A sign of a document whose structure says what is secret.
    Document,
    Bearer,
    WebToken,
    PrivateKey,
    PrintedKey,
    Url,
    AwsKey,
    IdentifiedBy,
    DatabaseAddress,
}

/// The words are in lower case, and are found in any case.
const MARKS: &[(Sign, &[&str])] = &[
    (Sign::Label, &["pass"]),
    (Sign::Label, &["pwd"]),
    (Sign::Label, &["secret"]),
    (Sign::Label, &["token"]),
    (Sign::Label, &["key"]),
    (Sign::Label, &["auth"]),
    (Sign::Label, &["credential"]),
    (Sign::Label, &["cookie"]),
    (Sign::Label, &["sig=", "signature=", "session="]),
    (
        Sign::Document,
        &["sensitive\"", "sensitive\\", "sensitive:"],
    ),
    (Sign::Document, &["sensitive_values", "securestring"]),
    (Sign::Document, &["lease_duration"]),
    (Sign::Document, &["= data ="]),
    (Sign::Bearer, &["bearer "]),
    (Sign::WebToken, &["eyj"]),
    (Sign::PrivateKey, &["begin "]),
    (Sign::PrintedKey, &["private-key:"]),
    (Sign::Url, &["://"]),
    (Sign::AwsKey, &["akia", "asia", "abia"]),
    (Sign::AwsKey, &["acca", "a3t"]),
    (Sign::IdentifiedBy, &["y '"]),
    (Sign::DatabaseAddress, &["@tcp("]),
];

const SHORTEST_BASE64: u64 = 20;

/// For one byte, a bit for each anchor that can have it in its first, second and third place.
#[derive(Clone, Copy)]
struct Row {
    places: [u64; 3],
    /// It has every bit set if the byte is a base64 digit.
    base64: u64,
}

static ROWS: [Row; 256] = rows();

const fn rows() -> [Row; 256] {
    let mut rows = [Row {
        places: [0; 3],
        base64: 0,
    }; 256];
    let mut byte = 0;
    while byte < rows.len() {
        if is_base64_digit(byte as u8) {
            rows[byte].base64 = u64::MAX;
        }
        byte += 1;
    }
    let mut bit = 0;
    while bit < TOKENS.len() + MARKS.len() {
        if bit < TOKENS.len() {
            enter(&mut rows, bit, TOKENS[bit].prefixes, false);
        } else {
            enter(&mut rows, bit, MARKS[bit - TOKENS.len()].1, true);
        }
        bit += 1;
    }
    rows
}

const fn enter(rows: &mut [Row; 256], bit: usize, words: &[&str], any_case: bool) {
    let mut index = 0;
    while index < words.len() * 3 {
        let place = index % 3;
        let byte = words[index / 3].as_bytes()[place];
        rows[byte as usize].places[place] |= 1 << bit;
        if any_case {
            rows[byte.to_ascii_uppercase() as usize].places[place] |= 1 << bit;
        }
        index += 1;
    }
}

/// Visits each anchor with the offset at which it begins.
pub fn scan(text: &[u8], visit: &mut dyn FnMut(Anchor, usize)) {
    let (mut after_one, mut after_two, mut digits) = (0, 0, 0);
    for (at, &byte) in text.iter().enumerate() {
        let row = &ROWS[usize::from(byte)];
        let after_three = after_two & row.places[2];
        after_two = after_one & row.places[1];
        after_one = row.places[0];
        digits = (digits + 1) & row.base64;
        if after_three != 0 {
            confirm(text, at - 2, after_three, visit);
        }
        if digits == SHORTEST_BASE64 {
            visit(Anchor::Base64, at + 1 - SHORTEST_BASE64 as usize);
        }
    }
}

#[cold]
fn confirm(text: &[u8], at: usize, mut bits: u64, visit: &mut dyn FnMut(Anchor, usize)) {
    let is_here = |word: &&str| {
        let found = text.get(at..at + word.len());
        found.is_some_and(|found| found.eq_ignore_ascii_case(word.as_bytes()))
    };
    while bits != 0 {
        let bit = bits.trailing_zeros() as usize;
        bits &= bits - 1;
        if bit < TOKENS.len() {
            visit(Anchor::Token(bit), at);
            continue;
        }
        let (mark, words) = MARKS[bit - TOKENS.len()];
        if words.iter().any(is_here) {
            visit(Anchor::Mark(mark), at);
        }
    }
}
