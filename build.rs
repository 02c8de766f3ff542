//! Links the binary so that it starts quickly on Linux, since a hook starts on every tool call.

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
    link_statically(&folder);
    // Ordering takes the linker some seconds. Flags may choose one, such as mold, that refuses the script.
    if setting("PROFILE") == "release" && !setting("CARGO_ENCODED_RUSTFLAGS").contains("link") {
        put_hook_functions_together(&folder);
    }
}

/// As a static PIE, where the C library allows it: the dynamic loader would be a large part of a start.
/// `+crt-static` would do it, but needs `--target` on every build.
fn link_statically(folder: &Path) {
    let (Some(libc), Some(libm), Some(libgcc), Some(unwinder), Some(flags)) = (
        find("libc.a"),
        find("libm.a"),
        find("libgcc.a"),
        find("libgcc_eh.a"),
        LINKS.into_iter().find(|flags| gives_a_working_program(folder, flags)),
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

/// The kernel maps code in 64 kB pieces as it is first run, and a hook's functions would be strewn over most of them.
fn put_hook_functions_together(folder: &Path) {
    let patterns = include_str!("hook-functions.txt").lines().filter(|line| !line.starts_with('#'));
    let sections: String = patterns.map(|name| format!("*(.text.{name} .text.unlikely.{name})\n")).collect();
    let script = folder.join("hooks.ld");
    fs::write(&script, format!("SECTIONS {{ .text.hooks : {{\n{sections}}} }} INSERT BEFORE .text;\n"))
        .expect("OUT_DIR is writable");
    let flag = format!("-T{}", script.display());
    if gives_a_working_program(folder, &[&flag]) {
        println!("cargo::rustc-link-arg-bins={flag}");
    }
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
