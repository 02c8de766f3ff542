//! Links a release binary statically on Linux, where the C library allows it: a hook starts on every tool call, and
//! the dynamic loader is a large part of that start. `+crt-static` would do it, but needs `--target` on every build.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name: &str| env::var(name).unwrap_or_default();
    let is_native = setting("TARGET") == setting("HOST") && setting("RUSTC_LINKER").is_empty();
    if !is_native || !setting("TARGET").ends_with("linux-gnu") || setting("PROFILE") != "release" {
        return;
    }
    let (Some(libc), Some(libm), Some(libgcc), Some(unwinder), Some(_)) =
        (find("libc.a"), find("libm.a"), find("libgcc.a"), find("libgcc_eh.a"), find("crtbeginT.o"))
    else {
        return;
    };
    // rustc asks for these three by name. Scripts that are found first hand the linker the static archives instead.
    let (folder, runtime) = (PathBuf::from(setting("OUT_DIR")), format!("{libc:?} {libgcc:?} {unwinder:?}"));
    for (name, archives) in [("c", &runtime), ("gcc_s", &runtime), ("m", &format!("{libm:?}"))] {
        fs::write(folder.join(format!("lib{name}.a")), format!("GROUP({archives})\n")).expect("OUT_DIR is writable");
    }
    println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
    // At a fixed address, because relocating the binary's tables would double the cost of a hook.
    println!("cargo::rustc-link-arg-bins=-static");
    println!("cargo::rustc-link-arg-bins=-no-pie");
}

fn find(file: &str) -> Option<String> {
    let output = Command::new("cc").arg(format!("-print-file-name={file}")).output().ok()?;
    let path = String::from_utf8(output.stdout).ok()?.trim().to_owned();
    Path::new(&path).is_absolute().then_some(path)
}
