meta: {name: stored, dirs: {DATA: /cli-replay-sample/data}}
steps:
  - match: {argv: [ship, first, '{{ .temp "path" "name" }}']}
  - match: {argv: [ship, second, '{{ .fresh "name" }}', "{{ .DATA }}"]}
    respond:
      protocol: jsonrpc
      ignore_json: [params.trace]
      order: any
      strict_json: true
      script:
        - expect_json: {id: 1, method: pack, params: {}}
        - files: [{path: old, remove: true}]
        - send_json: {id: 1, result: "{{ .capture.name }}"}
