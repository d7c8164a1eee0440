meta:
  name: a release has every file, and their digests
run:
  workflow: {file: ../../.github/workflows/release.yml, job: publish, step: Publish}
  with:
    github.token: '{{ .secret "token" }}'
    github.ref_name: v1.2.0
    github.repository: owner/cli-replay
  files:
    - {path: cli-replay-linux-amd64, content: program}
    - {path: cli_replay-1.2.0.whl, content: wheel}
steps:
  - match:
      argv: [gh, release, create, v1.2.0, --repo, owner/cli-replay, --generate-notes, '{{ .any }}', '{{ .any }}', SHA256SUMS]
      env: {GH_TOKEN: '{{ .secret "token" }}'}
      files:
        - {path: SHA256SUMS, content: '{{ .regex "(?m)^[0-9a-f]{64}  cli-replay-linux-amd64$" }}'}
        - {path: SHA256SUMS, content: '{{ .regex "(?m)^[0-9a-f]{64}  cli_replay-1.2.0.whl$" }}'}
