//! The lists behind `*` and `@remote`. The manual repeats both.

/// `*` leaves these shells and interpreters alone.
pub const INTERPRETERS: &str = "\
    ash bash bats busybox cmd csh dash fish ksh mksh powershell pwsh rbash sh tcsh zsh \
    awk gawk lua mawk nawk node nodejs perl php python ruby tclsh";

/// `*` leaves these alone too: the standard text and file utilities, and the version managers, whose
/// shims count as the programs that they start.
pub const STANDARD_PROGRAMS: &str = "\
    asdf mise nodenv plenv pyenv rbenv volta \
    [ b2sum base32 base64 basename bc bunzip2 bzcat bzip2 cat chgrp chmod chown cksum clear cmp column comm cp \
    csplit cut date dd diff dirname du echo egrep env envsubst expand expr false fgrep file find findstr flock fmt \
    fold getconf getopt grep groups gunzip gzip head hexdump hostname iconv id install join jq kill less link ln \
    locale ls md5sum mkdir mkfifo mktemp more mv nice nl nohup nproc numfmt od paste patch pr printenv printf ps pwd \
    readlink realpath rev rm rmdir sed seq setsid sha1sum sha224sum sha256sum sha384sum sha512sum shasum shuf sleep \
    sort split stat stdbuf stty sum sync tac tail tar tee test time timeout touch tput tr true truncate tsort tty \
    uname unexpand uniq unlink unxz unzip wc where which whoami xargs xxd xz xzcat yes zcat zip";

/// These are interpreters with a version number too, as in `python3.12`.
pub const VERSIONED_INTERPRETERS: [&str; 6] = ["lua", "perl", "php", "python", "ruby", "tclsh"];

/// These run scripts too.
pub const TASK_RUNNERS: [&str; 3] = ["gmake", "just", "make"];

/// What `@remote` stands for: tools that act on other machines, or on the whole of this one.
pub const REMOTE_TOOLS: &str = "\
    aliyun aws az azcopy azd bq cdk cf doctl eksctl firebase flyctl gcloud gsutil hcloud heroku \
    ibmcloud linode-cli netlify oci openstack sam scw serverless vercel wrangler \
    ansible ansible-playbook consul nomad packer pulumi salt terraform terragrunt tofu vagrant vault \
    argocd flux helm helmfile istioctl k3d kind kops kubeadm kubectl minikube oc skaffold velero \
    buildah crane crictl ctr docker docker-compose nerdctl oras podman skopeo \
    clickhouse-client cqlsh etcdctl mariadb mongo mongodump mongorestore mongosh mysql mysqladmin \
    mysqldump pg_dump pg_restore psql redis-cli sqlcmd \
    curl ftp gh glab lftp nc ncat rclone rsync s3cmd scp sendmail sftp ssh sshpass telnet twine wget \
    apk apt apt-get brew crontab dnf iptables launchctl mount nft pacman poweroff reboot service \
    shutdown snap systemctl ufw umount yum zypper";
