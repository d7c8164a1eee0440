meta: {name: stored, vars: {word: earlier}, security: {deny_env_vars: [word]}, session: {ttl: 1000h}}
steps:
  - match: {argv: [ship, '{{ .bind "first" }}']}
  - match: {argv: [ship, second]}
    respond: {stdout: "{{ .capture.first }} {{ .word }}"}
