meta: {name: right}
run: {command: [ship, right]}
steps:
  - match: {argv: [ship, right]}
    respond: {stdout: shipped}
