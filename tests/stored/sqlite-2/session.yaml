meta: {name: stored}
steps:
  - match: {argv: [ship, '{{ .bind "first" }}']}
  - match: {argv: [ship, second]}
    respond: {stdout: "{{ .capture.first }}"}
