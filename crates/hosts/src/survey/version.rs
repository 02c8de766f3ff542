//! Which release of a host is installed.

use crate::hook_file;
use crate::host::Host;
use smtw_base::{files, process};
use std::process::Command;
use std::time::Duration;

pub struct Installed {
    pub version: String,
    pub is_older_than_tested: bool,
}

/// From the npm package that holds the program on `PATH`, or else, if it may be started, from its `--version`.
pub fn installed_version(host: Host, may_start: bool) -> Option<Installed> {
    let name = host.profile().program?;
    let program = files::resolve(&which::which(name).ok()?);
    let from_package = program.ancestors().skip(1).take(3).find_map(|folder| {
        let package = hook_file::read(&folder.join("package.json"));
        package["bin"].get(name).and(package["version"].as_str()).and_then(find)
    });
    let number = from_package.or_else(|| {
        let mut command = Command::new(may_start.then_some(&program)?);
        command.arg("--version");
        let options =
            process::Options { timeout: Some(Duration::from_secs(10)), split_stderr: true, ..Default::default() };
        find(&process::run(command, &options).ok()?.output)
    })?;
    Some(Installed {
        version: number.map(|part| part.to_string()).join("."),
        is_older_than_tested: host.profile().tested_version.and_then(find).is_some_and(|tested| number < tested),
    })
}

/// The first `1.2.3` in a text.
fn find(text: &str) -> Option<[u64; 3]> {
    text.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(|word| {
        let mut parts = word.split('.').map(|part| part.parse().ok());
        Some([parts.next()??, parts.next()??, parts.next()??])
    })
}
