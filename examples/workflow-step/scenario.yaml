meta:
  name: push the image
run:
  workflow: {file: .github/workflows/release.yml, job: publish, step: Push the image}
  with:
    github.ref_name: v1.2.0
    secrets.REGISTRY_TOKEN: '{{ .secret "token" }}'
expect:
  outputs: {digest: "sha256:7f3a"}
steps:
  - match:
      argv: [docker, login, registry.example, --username, ci, --password-stdin]
      stdin: '{{ .secret "token" }}'
  - match:
      argv: [docker, push, "registry.example/web:v1.2.0"]
    respond:
      stdout: "v1.2.0: digest: sha256:7f3a size: 528\n"
