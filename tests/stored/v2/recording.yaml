meta:
  name: recording
  template: none
  cwd: '{{ .CLI_REPLAY_WORKDIR }}'
  env:
    API_TOKEN: {default: placeholder-for-API_TOKEN}
    SHIP_STAGE: {unset: true}
  watch_env: ['@remote', 'SHIP_*']
  intercept: ['@remote']
  seal: auto
stubs:
  - match:
      argv: [ship, version]
    respond:
      exit: 0
      stdout: |
        version
steps:
  - match:
      argv: [ship, apply, -f, '{{ .temp "tmp1" }}', --token, '{{ .secret "API_TOKEN" }}', session.yaml]
      env: {SHIP_STAGE: test}
      files:
        - path: '{{ .capture.tmp1 }}'
          content: |
            replicas: 3
        - {path: session.yaml, unchanged: true}
    respond:
      exit: 0
      stdout: |
        apply
