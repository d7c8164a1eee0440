//! How the tokens of well-known vendors look.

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
const BEDROCK: &str = "an Amazon Bedrock key";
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

pub const TOKENS: &[Token] = &[
    token(GITHUB, &["ghp_", "gho_", "ghu_", "ghr_"], 30, "_"),
    // An installation token may be an app's number and a web token.
    token(GITHUB, &["ghs_"], 30, "_-."),
    token(GITHUB, &["github_pat_"], 30, "_"),
    token(GITLAB, GITLAB_PREFIXES, 20, "_-."),
    token(GITLAB, &["GR1348941"], 20, "_-"),
    token(BEDROCK, &["ABSK"], 100, "+/="),
    token(BEDROCK, &["bedrock-api-key-"], 40, "+/="),
    token("an EKS token", &["k8s-aws-v1."], 40, "_-"),
    token(SLACK, SLACK_PREFIXES, 10, "-"),
    token(SLACK, &["xapp-"], 30, "-"),
    token("a Slack webhook", SLACK_HOOKS, 40, "/"),
    token(API_KEY, MODEL_PREFIXES, 20, "_-"),
    token(API_KEY, STRIPE_PREFIXES, 20, ""),
    token(API_KEY, &["whsec_"], 24, "+/="),
    token(API_KEY, &["sk-"], 32, ""),
    token(API_KEY, &["hf_"], 32, ""),
    token(API_KEY, &["api_org_"], 32, ""),
    token(API_KEY, &["npm_"], 32, ""),
    token(GOOGLE, &["AIza"], 35, "_-"),
    token(GOOGLE, &["ya29."], 35, "_-."),
    token(GOOGLE, &["GOCSPX-"], 24, "_-"),
    token(GOOGLE, &["1//0"], 40, "_-"),
    token("a PyPI token", &["pypi-AgE"], 40, "_-"),
    token("a Vault token", &["hvs.", "hvb.", "hvr."], 24, "_-"),
    token("a Docker token", &["dckr_pat_", "dckr_oat_"], 24, "_-"),
];
