//! The registered lines in the shells that hosts give them to.

use super::project;
use crate::init::HOSTS;
use crate::support::{SMTW, Scratch};
use serde_json::Value;
use std::collections::BTreeSet;

const PROBE: &str = r#"{"smtw_probe": "host", "hook_event_name": "Stop"}"#;

/// Every different line of these hosts, from the first of `keys` that a handler has.
fn lines(project: &Scratch, hosts: &[&str], keys: &[&str]) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for (_, file) in HOSTS.iter().filter(|(host, _)| hosts.contains(host)) {
        let settings: Value = serde_json::from_str(&project.read(file)).unwrap();
        for items in settings["hooks"].as_object().unwrap().values() {
            let handler = items.pointer("/0/hooks/0").unwrap_or(&items[0]);
            found.insert(keys.iter().find_map(|key| handler[key].as_str()).unwrap().to_owned());
        }
    }
    found
}

fn answers(project: &Scratch, shell: &str, line: &str, path: &str) -> bool {
    let run = format!("echo '{PROBE}' | PATH={path} {shell} -c \"$LINE\" 2> /dev/null");
    let ran = project.sh_with(&run, &[("LINE", line), ("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1")]);
    assert_eq!(ran.code, 0, "{line}: {}", ran.output);
    serde_json::from_str::<Value>(&ran.output).is_ok_and(|reply| reply["smtw"].is_string())
}

/// `.ci/run` provides `pwsh`.
#[test]
#[ignore = "needs PowerShell"]
fn each_line_for_windows_runs_in_powershell_with_or_without_smtw() {
    let hosts = ["claude_code", "codex_cli", "gemini_cli", "copilot_cli", "cursor", "vscode"];
    let project = project(&hosts.join(","));
    let pwsh = format!("{} -NoProfile -NonInteractive", project.ok("command -v pwsh").trim());
    let plain = lines(&project, &hosts, &["commandWindows", "powershell", "command"]);
    project.ok(&format!(
        "mkdir ~/node_modules && cp '{SMTW}' ~/node_modules && ~/node_modules/smtw init --host claude_code,codex_cli"
    ));
    for line in plain.union(&lines(&project, &hosts, &["commandWindows", "powershell", "command"])) {
        // Windows PowerShell 5.1 has no `||`, except inside what it reads as a variable's name.
        let mut read = line.split("${").map(|part| part.split_once('}').map_or(part, |(_, after)| after));
        assert!(read.all(|part| !part.contains("||")), "{line}");
        assert!(answers(&project, &pwsh, line, "$PATH"), "{line}");
    }
    for line in plain.iter().filter(|line| line.contains("claude_code") || line.contains("copilot_cli")) {
        assert!(!answers(&project, &pwsh, line, "/usr/bin:/bin"), "{line}");
    }
}

#[test]
fn each_line_runs_in_sh_and_bash_with_a_space_in_the_home() {
    let hosts = ["claude_code", "codex_cli", "gemini_cli", "qwen_code", "copilot_cli", "droid", "cursor", "vscode"];
    let project = Scratch::with(&[]);
    let install = format!("mkdir ~/node_modules && cp '{SMTW}' ~/node_modules && ~/node_modules/smtw init");
    project.ok(&format!("mkdir ~/'my home' && export HOME=~/'my home' && {install} --host {}", hosts.join(",")));
    for line in lines(&project, &hosts, &["bash", "command"]) {
        for shell in ["HOME=~/'my home' /bin/sh", "HOME=~/'my home' /bin/bash"] {
            assert!(answers(&project, shell, &line, "/usr/bin:/bin"), "{line}");
        }
    }
}
