//! Which variables a script may not change unless a step says so.

use std::sync::LazyLock;

use super::selection::REMOTE;
use crate::domain::text::{Glob, is_identifier};

/// The variables that the tools of `@remote` read. The manual links to the list.
pub const REMOTE_VARIABLES: &str = "\
    ALIBABA_CLOUD_* ARM_* AWS_* AZURE_* CDK_* CLOUDFLARE_* CLOUDSDK_* DIGITALOCEAN_* FLY_* \
    GCLOUD_* GOOGLE_* HCLOUD_* HEROKU_* NETLIFY_* OCI_CLI_* OS_AUTH_URL OS_CLOUD OS_PROJECT_* \
    OS_REGION_NAME SCW_* VERCEL_* \
    ANSIBLE_* CONSUL_* NOMAD_* PACKER_* PKR_* PULUMI_* TERRAGRUNT_* TF_* TG_* VAULT_* \
    ARGOCD_* HELM_* HELMFILE_* KOPS_* KUBECONFIG KUBECTL_* SKAFFOLD_* \
    COMPOSE_* CONTAINER_HOST DOCKER_* REGISTRY_AUTH_FILE \
    ETCDCTL_* MYSQL_* PGDATABASE PGHOST PGOPTIONS PGPASSFILE PGPASSWORD PGPORT PGSERVICE \
    PGSSLMODE PGUSER REDISCLI_* \
    GH_* GITHUB_TOKEN GITLAB_HOST GITLAB_TOKEN RCLONE_* RSYNC_* SSHPASS TWINE_* \
    ALL_PROXY HTTPS_PROXY HTTP_PROXY all_proxy http_proxy https_proxy";

/// These describe a machine or a login, so no recording stores them. The manual links to the list.
const MACHINE_VARIABLES: &str = "\
    _ COLORTERM COLUMNS DISPLAY HOME HOSTNAME LANG LANGUAGE LC_* LINES LOGNAME OLDPWD PATH PWD \
    SHELL SHLVL SSH_* TEMP TERM TERMINFO TMP TMPDIR TZ USER XDG_* __* \
    BASH* CLI_REPLAY_* DYLD_* LD_* MAKE* MFLAGS NIX_* PYTEST_CURRENT_TEST SSL_CERT_* \
    ASDF_* BUNDLE_* CARGO_HOME CONDA_* GEM_* GOPATH GOROOT JAVA_HOME MISE_* NODE_OPTIONS NODE_PATH \
    NVM_* PERL5* PYENV_* PYTHON* RBENV_* RUBY* RUSTUP_* VIRTUAL_ENV*";

pub fn describes_machine(name: &str) -> bool {
    !is_identifier(name) || MACHINE_VARIABLES.split(' ').any(|entry| fits(entry, name))
}

fn fits(entry: &str, name: &str) -> bool {
    match entry.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => name == entry,
    }
}

/// Shells, runners and sessions change these without being asked, so no glob covers them.
const NEVER_WATCHED: [&str; 8] = [
    "_",
    "COLUMNS",
    "LINES",
    "OLDPWD",
    "PATH",
    "PWD",
    "PYTEST_CURRENT_TEST",
    "SHLVL",
];

/// The entries of `meta.watch_env`, ready to be asked about names.
pub struct WatchList {
    has_remote: bool,
    globs: Vec<Glob>,
}

impl WatchList {
    /// The loader has refused any entry that is no glob.
    pub fn new(entries: &[String]) -> Self {
        let globs = entries.iter().filter(|entry| *entry != REMOTE);
        Self {
            has_remote: entries.iter().any(|entry| entry == REMOTE),
            globs: globs.filter_map(|entry| entry.parse().ok()).collect(),
        }
    }

    pub fn covers(&self, name: &str) -> bool {
        if NEVER_WATCHED.contains(&name) || name.starts_with("CLI_REPLAY_") {
            return false;
        }
        (self.has_remote && is_remote_variable(name))
            || self.globs.iter().any(|glob| glob.matches(name))
    }
}

fn is_remote_variable(name: &str) -> bool {
    // Every call asks about its whole environment, so the list is split only once.
    static ENTRIES: LazyLock<Vec<&str>> = LazyLock::new(|| REMOTE_VARIABLES.split(' ').collect());
    ENTRIES.iter().any(|entry| fits(entry, name))
}
