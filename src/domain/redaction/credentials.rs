//! How well-known credentials look.

/// A credential that begins with a text of its own.
pub struct Token {
    pub description: &'static str,
    pub prefixes: &'static [&'static str],
    pub body: Body,
}

/// What follows the prefix of a token.
#[derive(Clone, Copy)]
pub enum Body {
    /// Letters, digits and the characters in `also`.
    AtLeast { length: usize, also: &'static str },
    /// Exactly this many capitals and digits.
    Capitals { length: usize },
}

/// A credential that only the text before it gives away.
pub struct Labelled {
    pub description: &'static str,
    pub labels: &'static [&'static str],
    pub least_length: usize,
}

pub const TOKENS: &[Token] = &[
    Token {
        description: "a GitHub token",
        prefixes: &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        body: Body::AtLeast {
            length: 30,
            also: "_",
        },
    },
    Token {
        description: "a GitLab token",
        prefixes: &["glpat-"],
        body: Body::AtLeast {
            length: 20,
            also: "_-",
        },
    },
    Token {
        description: "an AWS access key",
        prefixes: &["AKIA", "ASIA"],
        body: Body::Capitals { length: 16 },
    },
    Token {
        description: "a Slack token",
        prefixes: &["xoxa-", "xoxb-", "xoxp-", "xoxr-", "xoxs-", "xapp-"],
        body: Body::AtLeast {
            length: 10,
            also: "-",
        },
    },
    Token {
        description: "an API key",
        prefixes: &["sk-ant-", "sk-proj-", "sk_live_", "rk_live_"],
        body: Body::AtLeast {
            length: 20,
            also: "_-",
        },
    },
    Token {
        description: "an API key",
        prefixes: &["sk-", "hf_", "npm_"],
        body: Body::AtLeast {
            length: 32,
            also: "",
        },
    },
    Token {
        description: "a Google credential",
        prefixes: &["AIza", "ya29."],
        body: Body::AtLeast {
            length: 35,
            also: "_-",
        },
    },
    Token {
        description: "a PyPI token",
        prefixes: &["pypi-AgE"],
        body: Body::AtLeast {
            length: 40,
            also: "_-",
        },
    },
    Token {
        description: "a Vault token",
        prefixes: &["hvs."],
        body: Body::AtLeast {
            length: 24,
            also: "_-",
        },
    },
];

pub const LABELLED: &[Labelled] = &[
    Labelled {
        description: "a bearer token",
        labels: &["Bearer ", "bearer "],
        least_length: 8,
    },
    Labelled {
        description: "an Authorization header",
        labels: &["ation: Basic ", "ation: basic ", "ation: token "],
        least_length: 8,
    },
    Labelled {
        description: "an Azure storage key",
        labels: &["AccountKey=", "SharedAccessKey="],
        least_length: 20,
    },
    Labelled {
        description: "an AWS secret key",
        labels: &[
            "SECRET_ACCESS_KEY=",
            "secret_access_key=",
            "secret_access_key = ",
        ],
        least_length: 20,
    },
];

pub const JSON_FIELDS: [&str; 6] = [
    "SecretAccessKey",
    "SessionToken",
    "accessToken",
    "access_token",
    "refresh_token",
    "client_secret",
];
