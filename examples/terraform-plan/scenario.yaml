meta:
  name: terraform-plan
  description: The plan goes to a temporary file, and that same file must be applied.
  seal: auto
run: {command: [./apply.sh]}
expect: {stdout: '{{ .regex "Applied 1 resource" }}'}
steps:
  - match:
      argv: [terraform, init]
      flags: [[-input, "false"]]

  - id: plan
    match:
      argv: [terraform, plan, -detailed-exitcode, '-out={{ .bind "plan" }}']
    respond:
      exit: 2
      stdout: "Plan: 1 to add, 0 to change, 0 to destroy.\n"
      files:
        - {path: "{{ .capture.plan }}", content: "a plan\n"}

  - match:
      argv: [terraform, apply, "{{ .capture.plan }}"]
    respond:
      stdout: "Applied 1 resource.\n"

branches:
  - name: nothing has changed
    at: plan
    respond:
      stdout: "No changes.\n"
