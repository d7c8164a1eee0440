name: scripts
on: push
jobs:
  replay:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # From another repository, name this one here instead: OWNER/cli-replay@REF.
      - uses: ./
      - run: cli-replay exec --report-file junit.xml examples/kubectl-rollout/scenario.yaml -- examples/kubectl-rollout/deploy.sh
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: junit
          path: junit.xml
