meta:
  name: kubectl-rollout
  description: The pods become ready on the third poll, so nothing is rolled back.
  seal: auto
  vars:
    namespace: prod
run: {command: [./deploy.sh]}
expect:
  stdout: |
    deployment.apps/web image updated
    web is ready after 2 retries
steps:
  - id: set-image
    match:
      argv: [kubectl, -n, "{{ .namespace }}", set, image, deployment/web, 'web=web:{{ .regex "\d+\.\d+\.\d+" }}']
    respond:
      stdout: "deployment.apps/web image updated\n"

  - match: &poll
      argv: [kubectl, -n, "{{ .namespace }}", get, deployment/web, -o, "jsonpath={.status.readyReplicas}"]
    calls: {min: 2, max: 2}
    respond:
      stdout: "1"

  - match: *poll
    respond:
      stdout: "3"

branches:
  - name: the pods never become ready
    at: set-image
    steps:
      - match: *poll
        calls: {min: 30, max: 30}
        respond:
          stdout: "1"
      - match:
          argv: [kubectl, -n, "{{ .namespace }}", rollout, undo, deployment/web]
    expect: {exit: 1}
