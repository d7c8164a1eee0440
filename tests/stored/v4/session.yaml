meta: {name: stored}
steps:
  - match: {argv: [ship, first]}
    respond: {run: exit 3}
  - match: {argv: [ship, second, "{{ .any }}"]}
    respond: {run: 'echo "$2 $(ship version)"'}
stubs:
  - match: {argv: [ship, version]}
    respond: {run: echo "$0 1.0"}
