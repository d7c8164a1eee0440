name: Install cli-replay
description: Puts cli-replay on PATH. Without a release for the version and the platform, it is built, which needs Rust.
inputs:
  version:
    description: The tag of the release. The default is the one that this action is used at.
    default: ""
runs:
  using: composite
  steps:
    - id: install
      shell: bash
      # From inside the checkout, cargo finds the settings that link statically on Linux.
      working-directory: ${{ github.action_path }}
      env:
        RELEASES: ${{ github.server_url }}/${{ github.action_repository }}/releases/download
        VERSION: ${{ inputs.version || github.action_ref }}
        PLATFORM: ${{ runner.os }}-${{ runner.arch }}
      run: |
        case $PLATFORM in
          Linux-X64) name=cli-replay-linux-amd64 ;;
          Linux-ARM64) name=cli-replay-linux-arm64 ;;
          macOS-X64) name=cli-replay-darwin-amd64 ;;
          macOS-ARM64) name=cli-replay-darwin-arm64 ;;
          Windows-X64) name=cli-replay-windows-amd64.exe ;;
          *) name=none ;;
        esac
        root=$RUNNER_TEMP/cli-replay
        mkdir -p "$root/bin"
        status=404
        if [ -n "$VERSION" ]; then
          status=$(curl -sSL --retry 3 -o "$root/sums" -w '%{http_code}' "$RELEASES/$VERSION/SHA256SUMS")
        fi
        case $status in
          200) digest=$(awk -v name="$name" '$2 == name { print $1 }' "$root/sums") ;;
          404) digest= ;;
          *) echo "the list of digests of $VERSION gave HTTP status $status" >&2; exit 1 ;;
        esac
        if [ -z "$digest" ]; then
          cargo install --locked --path . --root "$root"
        else
          curl -fsSL --retry 3 -o "$root/download" "$RELEASES/$VERSION/$name"
          if command -v sha256sum >/dev/null; then sum=(sha256sum); else sum=(shasum -a 256); fi
          if [ "$("${sum[@]}" <"$root/download" | cut -d' ' -f1)" != "$digest" ]; then
            echo "$name does not have the digest that $VERSION lists" >&2
            exit 1
          fi
          chmod +x "$root/download"
          case $name in *.exe) suffix=.exe ;; *) suffix= ;; esac
          mv "$root/download" "$root/bin/cli-replay$suffix"
        fi
        echo "$root/bin" >>"$GITHUB_PATH"
