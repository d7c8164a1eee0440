name: scripts
on: push
jobs:
  replay:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      # From another repository, name this one here instead: OWNER/cli-replay@REF.
      - uses: ./
      - run: cli-replay test examples --report-file junit.xml
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: junit
          path: junit.xml
