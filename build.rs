//! Says whether the target has the seal, and has the linker put the code of an intercepted call in one
//! place. See `call-path.ld`.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=call-path.ld");
    let setting = |name| env::var(name).unwrap_or_default();
    println!("cargo::rustc-check-cfg=cfg(has_seal)");
    let target = |part| env::var(format!("CARGO_CFG_TARGET_{part}")).unwrap_or_default();
    let is_known_processor = ["x86_64", "aarch64"].contains(&&*target("ARCH"));
    if target("OS") == "linux" && target("POINTER_WIDTH") == "64" && is_known_processor {
        println!("cargo::rustc-cfg=has_seal");
    }
    let flags = setting("CARGO_ENCODED_RUSTFLAGS");
    // Not every linker reads such a script, so a build that chooses its own goes without.
    let has_own_linker = flags.contains("link") || !setting("RUSTC_LINKER").is_empty();
    let is_static = flags.contains("relocation-model=static");
    let is_release = setting("PROFILE") == "release";
    if is_release && is_static && !has_own_linker && setting("TARGET") == "x86_64-unknown-linux-gnu"
    {
        let folder = setting("CARGO_MANIFEST_DIR");
        println!("cargo::rustc-link-arg-bins=-T{folder}/call-path.ld");
    }
}
