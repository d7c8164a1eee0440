#!/bin/sh
# Lints and cross-builds for Windows, runs tests/windows under Wine, and type-checks for macOS.
#
# Needs MinGW and Wine, and either `rustup target add` for the two targets below, or CROSS_SYSROOT set to a
# folder that cross-sysroot.sh prepared.
set -eu
cd "$(dirname "$0")/.."

windows=x86_64-pc-windows-gnu
macos=aarch64-apple-darwin
export CARGO_TARGET_DIR="$PWD/target/cross"

build_std=
if [ -n "${CROSS_SYSROOT-}" ]; then
    export PATH="$CROSS_SYSROOT/bin:$PATH" RUSTC_BOOTSTRAP=1
    build_std=-Zbuild-std
fi

export WINEPREFIX="$CARGO_TARGET_DIR/wine" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8
export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine
mkdir -p "$WINEPREFIX"
trap 'wineserver --kill || :' EXIT
wineboot --init >/dev/null 2>&1

# Rust's standard library takes its random numbers from a DLL that Wine 8 lacks.
dll=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
[ -e "$dll" ] || x86_64-w64-mingw32-gcc -shared -o "$dll" -x c - -ladvapi32 <<'SOURCE'
unsigned char SystemFunction036(void *buffer, unsigned long length);
__declspec(dllexport) int ProcessPrng(void *buffer, unsigned long long length) {
    return SystemFunction036(buffer, length);
}
SOURCE

cargo test --locked ${build_std:+"$build_std"} --target "$windows" --test windows

# Nothing is linked, so the dependencies' C and assembly, which need Apple's SDK, are left out.
export CC_aarch64_apple_darwin=true AR_aarch64_apple_darwin=true
export LIBSQLITE3_SYS_USE_PKG_CONFIG=1 CARGO_TARGET_DIR="$CARGO_TARGET_DIR/check"
for target in "$windows" "$macos"; do
    cargo clippy --locked ${build_std:+"$build_std"} --target "$target" --all-targets -- -D warnings
done
