#!/bin/sh
# Prepares a sysroot from which `cargo -Zbuild-std` builds for Windows and macOS, for machines
# where `rustup target add` is not available.
#
# Usage: cross-sysroot.sh RUST_SRC DESTINATION
# RUST_SRC is the rust-src component of the installed toolchain: the folder that holds `library`.
set -eu

source=$1
sysroot=$2
target=x86_64-pc-windows-gnu

rm -rf "$sysroot"
mkdir -p "$sysroot"
installed=$(rustc --print sysroot)
cp -R "$installed/bin" "$installed/lib" "$sysroot"
rm -rf "$sysroot/lib/rustlib/src"
mkdir -p "$sysroot/lib/rustlib/src" "$sysroot/lib/rustlib/$target/lib"
cp -R "$source" "$sysroot/lib/rustlib/src/rust"

# build-std does not make the start-up objects that the MinGW target links.
for object in rsbegin rsend; do
    RUSTC_BOOTSTRAP=1 "$sysroot/bin/rustc" --target "$target" --emit obj \
        -o "$sysroot/lib/rustlib/$target/lib/$object.o" "$source/library/rtstartup/$object.rs"
done
