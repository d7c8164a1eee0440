name: Install cli-replay
description: Builds cli-replay from this action's own source and puts it on PATH. The runner needs Rust.
runs:
  using: composite
  steps:
    # From inside the checkout, cargo finds the settings that link statically on Linux.
    - shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        cargo install --locked --path . --root "$RUNNER_TEMP/cli-replay"
        echo "$RUNNER_TEMP/cli-replay/bin" >> "$GITHUB_PATH"
