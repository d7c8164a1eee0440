//! Which variables a script may not change unless a step says so.

use std::sync::LazyLock;

use super::selection::REMOTE;
use crate::domain::text::Glob;

/// The variables that the tools of `@remote` read. The manual repeats the list.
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

/// Shells and sessions change these without being asked, so no glob covers them.
const NEVER_WATCHED: [&str; 7] = ["_", "COLUMNS", "LINES", "OLDPWD", "PATH", "PWD", "SHLVL"];

/// The entries of `meta.watch_env`, ready to be asked about names.
pub struct Watch {
    has_remote: bool,
    globs: Vec<Glob>,
}

impl Watch {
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
    ENTRIES.iter().any(|entry| match entry.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => name == *entry,
    })
}
