meta:
  name: recording
  template: none
  cwd: '{{ .CLI_REPLAY_WORKDIR }}'
  watch_env: ['@remote', 'SHIP_*']
  intercept: ['@remote']
  seal: auto
  recorded: {commands: [ship], expect_output: true}
run:
  command: [sh, script.sh]
expect:
  exit: 0
  stdout: |
    code
    2000
    poll
    poll
  stderr: ''
steps:
  - match:
      argv: [ship, clone, '{{ .temp "tmp1" }}/repo']
    respond:
      exit: 0
      stdout: |
        {"password": "REDACTED0001"}
      files:
        - {path: '{{ .capture.tmp1 }}/repo', tree: recording.yaml.fixtures/ship-clone.repo.tree, mode: "0755"}

  - match:
      argv: [ship, list]
    respond:
      exit: 0
      stdout_file: recording.yaml.fixtures/ship-list.stdout

  - match:
      argv: [ship, poll]
    calls: {min: 2, max: 2}
    respond:
      exit: 0
      stdout: |
        poll
