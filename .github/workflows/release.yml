name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        include:
          - {os: ubuntu-latest, name: cli-replay-linux-amd64, suffix: ""}
          - {os: ubuntu-24.04-arm, name: cli-replay-linux-arm64, suffix: ""}
          - {os: macos-15-intel, name: cli-replay-darwin-amd64, suffix: ""}
          - {os: macos-latest, name: cli-replay-darwin-arm64, suffix: ""}
          - {os: windows-latest, name: cli-replay-windows-amd64, suffix: .exe}
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      NAME: ${{ matrix.name }}${{ matrix.suffix }}
      SUFFIX: ${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup update stable && rustup default stable
      - run: scripts/package.sh
      - name: Take the bare program from the wheel
        run: |
          python3 -m zipfile --extract dist/*.whl wheel
          cp wheel/*.data/scripts/"cli-replay$SUFFIX" "dist/$NAME"
          chmod +x "dist/$NAME"
          "dist/$NAME" --version
      - if: runner.os == 'Linux'
        run: file "dist/$NAME" | grep 'statically linked'
      - name: Leave the package that every platform shares to one of them
        if: matrix.os != 'ubuntu-latest'
        run: rm dist/cli-replay-[0-9]*.tgz
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.name }}
          path: dist
  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum cli[-_]replay-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes cli[-_]replay-* SHA256SUMS
