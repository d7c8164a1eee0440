meta:
  name: git-release
  description: The tag's message lists the changes, and the tag that was made is the one that is pushed.
  seal: auto
  intercept: [gh, "@remote"]
run: {command: [./release.sh]}
expect: {stdout: released v2.3.10}
steps:
  - group:
      mode: unordered
      name: checks
      steps:
        - match:
            argv: [git, status, --porcelain]
        - match:
            argv: [git, describe, --tags, --abbrev=0]
          respond:
            stdout: "v2.3.9\n"

  - match:
      argv: [git, log, "--format=- %s", v2.3.9..HEAD]
    respond:
      stdout: |
        - Retry on timeouts
        - Fix the help text

  - match:
      argv: [git, tag, --annotate, --file, "-", '{{ .regex "^(?P<tag>v2\.3\.10)$" }}']
      stdin: |
        Release {{ .capture.tag }}

        - Retry on timeouts
        - Fix the help text

  - match:
      argv: [git, push, origin, "{{ .capture.tag }}"]
    respond:
      stderr: " * [new tag]  {{ .capture.tag }} -> {{ .capture.tag }}\n"
