meta:
  name: recording
  template: none
steps:
  - match:
      argv: [ship, get, '{{ .temp "tmp1" }}']
    respond:
      exit: 0
      stdout_file: recording.yaml.fixtures/ea5dbf9596d187e9500f.stdout
      files:
        - {path: '{{ .capture.tmp1 }}', content: "made\n", mode: "0600"}

  - match:
      argv: [ship, rpc]
    respond:
      exit: 0
      protocol: jsonrpc
      strict_json: true
      script:
        - expect_json: {id: 1, jsonrpc: '2.0', method: ping}
        - wait: eof
        - stdout: |
            {"jsonrpc":"2.0","id":1,"result":{}}
