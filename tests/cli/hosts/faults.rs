//! Bad input, a missing program and double registration.

use super::stand_in::{StandIn, registered, run_hook};
use super::{DONE, GOOD, project};
use crate::init::HOSTS;
use crate::support::Scratch;
use serde_json::{Value, json};

const PLUGIN_HOOKS: &str = include_str!("../../../plugin/hooks/hooks.json");

#[test]
fn bad_input_is_one_warning_and_never_a_block() {
    let project = project("claude_code");
    let huge = vec![b' '; 65 << 20];
    let no_command = br#"{"hook_event_name":"PreToolUse","session_id":"s","tool_name":"Bash","tool_input":{}}"#;
    let inputs: [&[u8]; 6] = [b"", b"\xff\x00{", b"[]", &[b'['; 100_000], br#"{"hook_event_name":"Stop"}"#, no_command];
    let lines = ["claude_code", "codex_cli"].map(|host| format!("smtw hook {host}"));
    let bad_inputs = lines.iter().flat_map(|line| inputs.map(|input| (line.as_str(), input)));
    let usages = ["smtw hook", "smtw hook nobody", "smtw hook qwen_code --what"].map(|line| (line, &b"{}"[..]));
    for (line, input) in bad_inputs.chain(usages).chain([("smtw hook gemini_cli", &huge[..])]) {
        let output = run_hook(&project, line, input);
        let reply: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        assert_eq!(reply.as_object().unwrap().keys().collect::<Vec<_>>(), ["systemMessage"]);
    }
    let output = run_hook(&project, "smtw hook antigravity PreToolUse", b"{");
    assert!(output.status.success() && output.stdout.is_empty() && !output.stderr.is_empty(), "{output:?}");
}

#[test]
fn without_our_binary_there_is_one_notice_and_no_error() {
    let project = project(&HOSTS.map(|(host, _)| host).join(","));
    project.put("../home/python/smtw", "#!/bin/sh\necho 'invalid choice: hook' >&2; exit 2");
    project.ok("chmod +x ~/python/smtw; mkdir ~/none; ln -s \"$(command -v grep)\" ~/none; cp -P ~/none/grep ~/python");
    let noticed = |hooks: &str, path: &str| {
        let mut hooks = registered(hooks);
        hooks.retain(|(_, line)| {
            let output = run_hook(&project, &format!("PATH=~/{path}; {line}"), b"{}");
            assert!(output.status.success(), "{line}: {output:?}");
            serde_json::from_slice::<Value>(&output.stdout).is_ok_and(|reply| reply["systemMessage"].is_string())
        });
        hooks.into_iter().map(|(event, _)| event).collect::<String>()
    };
    for path in ["none", "python"] {
        for (host, file) in HOSTS {
            assert_eq!(
                noticed(&project.read(file), path),
                if matches!(host, "antigravity" | "cursor") { "" } else { "SessionStart" }
            );
        }
        assert_eq!(noticed(PLUGIN_HOOKS, path), "");
    }
    project.ok("smtw uninstall");
    assert_eq!(noticed(PLUGIN_HOOKS, "none"), "SessionStart");
}

#[test]
fn the_plugin_and_the_settings_judge_an_event_once_between_them() {
    let project = project("claude_code");
    StandIn::start(&project, "claude_code", "s").write("calc.sh", GOOD);
    let stop_line = |hooks: &str| registered(hooks).into_iter().find(|(event, _)| event == "Stop").unwrap().1;
    let (plugin, settings) = (stop_line(PLUGIN_HOOKS), stop_line(&project.read(".claude/settings.json")));
    let stop =
        json!({"hook_event_name": "Stop", "session_id": "s", "cwd": project.root, "last_assistant_message": DONE});
    let decisions = |lines: [&String; 2]| {
        let replies = lines.map(|line| run_hook(&project, line, stop.to_string().as_bytes()).stdout);
        let replies = replies.iter().filter_map(|reply| serde_json::from_slice::<Value>(reply).ok());
        replies.map(|reply| reply["decision"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(decisions([&plugin, &settings]), ["block"]);
    assert_eq!(decisions([&settings, &plugin]), ["block"]);
    assert_eq!(decisions([&settings, &plugin]), [Value::Null]);
}

#[test]
fn a_project_that_is_not_supervised_gets_no_answer_and_no_file() {
    for files in [&[][..], &[(".smtw.toml", "schema_version = 1\nsupervision = false\n")]] {
        let project = Scratch::with(files);
        project.ok("git init -q");
        let start = json!({"hook_event_name": "SessionStart", "session_id": "s", "cwd": project.root});
        assert_eq!(run_hook(&project, "smtw hook claude_code --plugin", start.to_string().as_bytes()).stdout, b"");
        assert!(!project.root.join(".smtw").exists());
    }
}
