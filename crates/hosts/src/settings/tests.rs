use super::*;
use Host::{ClaudeCode, CodexCli, GeminiCli};
use serde_json::{Value, json};

fn installed(host: Host, text: &str) -> String {
    with_our_hooks(host, text, &wanted(host, "smtw", false)).unwrap()
}

fn stop_commands(host: Host, text: &str) -> Vec<((usize, usize), String)> {
    let stops = entries(host, &parse(text).unwrap()).into_iter().filter(|entry| entry.event == "Stop");
    stops.map(|entry| (entry.position, if entry.is_ours() { "ours".into() } else { entry.command() })).collect()
}

fn stop_groups(groups: &[&[&str]]) -> String {
    let group =
        |commands: &&[&str]| json!({"hooks": commands.iter().map(|c| json!({"command": c})).collect::<Value>()});
    format!("{:#}", json!({"hooks": {"Stop": groups.iter().map(group).collect::<Value>()}}))
}

#[test]
fn whose_a_hook_is() {
    for (handler, ours, pythons) in [
        (json!({"command": "smtw hook claude_code"}), true, false),
        (json!({"command": "'/a b/smtw' hook codex_cli; true"}), true, false),
        (json!({"command": "uv run smtw.exe hook qwen_code"}), true, false),
        (json!({"command": "smtw", "args": ["hook", "gemini_cli"]}), true, false),
        (json!({"command": "smtw status"}), false, false),
        (json!({"command": "not-smtw hook claude_code"}), false, false),
        (json!({"command": "echo 'smtw hook claude_code'"}), false, false),
        (json!({"command": "python \"/x/adapters/claude_code/stop.py\""}), false, true),
        (json!({"command": r"py C:\x\adapters\codex_cli\stop.py"}), false, true),
        (json!({"command": "/x/launcher Stop", "statusMessage": "smtw stop gate"}), false, true),
        (json!({"command": "smtw check", "statusMessage": "smtw check"}), false, false),
        (json!({"command": "python adapters/lint.py"}), false, false),
    ] {
        let entry = Entry { event: "Stop".into(), matcher: None, position: (0, 0), handler };
        assert_eq!((entry.is_ours(), entry.is_python_tools()), (ours, pythons), "{entry:?}");
    }
}

#[test]
fn other_hooks_keep_their_places_in_codex() {
    let old = stop_groups(&[&["a"], &["python adapters/codex_cli/stop.py"], &["smtw hook codex_cli"], &["b"]]);
    let new = installed(CodexCli, &old);
    assert_eq!(stop_commands(CodexCli, &new), [((0, 0), "a".into()), ((1, 0), "ours".into()), ((3, 0), "b".into())]);
    assert_eq!(installed(CodexCli, &new), new);
    let removed = without_our_hooks(CodexCli, &new).unwrap();
    assert_eq!(stop_commands(CodexCli, &removed), [((0, 0), "a".into()), ((3, 0), "b".into())]);
}

#[test]
fn a_group_that_we_share_loses_only_our_handler() {
    let new = installed(ClaudeCode, &stop_groups(&[&["a", "smtw hook claude_code"]]));
    assert_eq!(stop_commands(ClaudeCode, &new), [((0, 0), "a".into()), ((1, 0), "ours".into())]);
}

#[test]
fn what_disturbs_our_hooks() {
    let ours = installed(ClaudeCode, "{}");
    let with = |key: &str, value: Value| {
        let mut settings = parse(&ours).unwrap();
        *key.split('.').fold(&mut settings, |object, key| &mut object[key]) = value;
        settings.to_string()
    };
    let plugin = |on: bool| json!({"enabledPlugins": {PLUGIN_ID: on}}).to_string();
    let (shared, codex) = (shared_file(ClaudeCode), installed(CodexCli, "{}"));
    let trusted = "[hooks.state.\"k\"]\ntrusted_hash = \"h\"\n";
    let rows: &[(&str, &str, &str, bool)] = &[
        (shared, &ours, &with("permissions.allow", json!(["Bash(ls)"])), false),
        (shared, &ours, &with("hooks.Notification", json!([{"hooks": [{"command": "say"}]}])), false),
        (shared, &ours, &with("disableAllHooks", json!(false)), false),
        (shared, "", &ours, false),
        (shared, "{}", "{", false),
        (shared, &ours, "", true),
        (shared, &ours, &ours[1..], true),
        (shared, &ours, &format!("// a comment\n{ours}"), true),
        (shared, &ours, &with("hooks.Stop", json!([])), true),
        (shared, &ours, &ours.replace("(Read|", "(Bash|Read|"), true),
        (shared, &ours, &with("permissions.allow", json!("Bash")), true),
        (LOCAL_FILE, "", r#"{"disableAllHooks": true}"#, true),
        (LOCAL_FILE, "", &plugin(false), true),
        (LOCAL_FILE, "", &plugin(true), false),
        (LOCAL_FILE, &plugin(true), "{}", true),
        (".vscode/settings.json", "", r#"{"disableAllHooks": true}"#, false),
        (shared_file(GeminiCli), "{}", r#"{"hooksConfig": {"disabled": ["smtw"]}}"#, true),
        (shared_file(GeminiCli), "{}", r#"{"hooksConfig": {"disabled": ["other"]}}"#, false),
        (shared_file(CodexCli), &codex, &codex.replace("\"Stop\": [", "\"Stop\": [{\"hooks\": []},"), true),
        (CODEX_CONFIG, "", "[features]\nhooks = false", true),
        (CODEX_CONFIG, trusted, "", true),
        (CODEX_CONFIG, trusted, &format!("model = \"m\"\n{trusted}"), false),
    ];
    for (file, old, new, expected) in rows {
        assert_eq!(disturbs_our_hooks(&Path::new("/p").join(file), old, new), *expected, "{file}: {new}");
    }
}
