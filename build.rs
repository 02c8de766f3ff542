//! Links the binary as a static PIE on Linux, where the C library allows it. A hook starts on every tool call, and the
//! dynamic loader is a large part of that start. `+crt-static` would do it, but needs `--target` on every build.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Best first. Packed relocations are a smaller table to read at each start, and need glibc 2.36.
const LINKS: [&[&str]; 2] = [&["-static-pie", "-Wl,-z,pack-relative-relocs"], &["-static-pie"]];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name: &str| env::var(name).unwrap_or_default();
    let is_native = setting("TARGET") == setting("HOST") && setting("RUSTC_LINKER").is_empty();
    if !is_native || !setting("TARGET").ends_with("linux-gnu") {
        return;
    }
    let folder = PathBuf::from(setting("OUT_DIR"));
    let (Some(libc), Some(libm), Some(libgcc), Some(unwinder), Some(flags)) = (
        find("libc.a"),
        find("libm.a"),
        find("libgcc.a"),
        find("libgcc_eh.a"),
        LINKS.into_iter().find(|flags| gives_a_working_program(&folder, flags)),
    ) else {
        return;
    };
    // rustc asks for these three by name. Scripts that are found first hand the linker the static archives instead.
    let runtime = format!("{libc:?} {libgcc:?} {unwinder:?}");
    for (name, archives) in [("c", &runtime), ("gcc_s", &runtime), ("m", &format!("{libm:?}"))] {
        fs::write(folder.join(format!("lib{name}.a")), format!("GROUP({archives})\n")).expect("OUT_DIR is writable");
    }
    println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
    flags.iter().for_each(|flag| println!("cargo::rustc-link-arg-bins={flag}"));
}

fn gives_a_working_program(folder: &Path, flags: &[&str]) -> bool {
    let succeeds = |command: &mut Command| command.output().is_ok_and(|ran| ran.status.success());
    let mut compile = Command::new("cc");
    // A linker only warns of a flag that it does not know.
    compile.current_dir(folder).args(["-fPIE", "-Wl,--fatal-warnings", "probe.c", "-o", "probe"]).args(flags);
    fs::write(folder.join("probe.c"), "int main(void) { return 0; }\n").is_ok()
        && succeeds(&mut compile)
        && succeeds(&mut Command::new(folder.join("probe")))
}

fn find(file: &str) -> Option<String> {
    let output = Command::new("cc").arg(format!("-print-file-name={file}")).output().ok()?;
    let path = String::from_utf8(output.stdout).ok()?.trim().to_owned();
    Path::new(&path).is_absolute().then_some(path)
}
