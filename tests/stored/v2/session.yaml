meta: {name: stored, env: {SHIP_STAGE: test}, watch_env: ["SHIP_*"]}
stubs:
  - match: {argv: [ship, version]}
    respond: {stdout: "stub "}
steps:
  - match: {argv: [ship, first, '{{ .secret "key" }}'], files: [{path: session.yaml, nonempty: true}]}
  - id: second
    match: {argv: [ship, second], flags: [["-k|--key", '{{ .secret "key" }}']]}
    respond: {stdout: second}
