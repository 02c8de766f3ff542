use super::*;
use crate::adapters::claude::PLUGIN_ID;
use crate::adapters::{claude, codex, gemini, pi};
use crate::hook_file::{entries, parse, with_hooks, without_hooks};
use crate::host::Wanted;
use crate::launch::{Program, is_unedited};
use serde_json::{Value, json};

const LOCAL_FILE: &str = ".claude/settings.local.json";
const CODEX_CONFIG: &str = ".codex/config.toml";

fn shared_file(host: Host) -> &'static str {
    host.profile().files.project
}

fn installed(host: Host, text: &str) -> String {
    match host.wanted(&Launcher::new(Program::OnPath, host.name(), None)) {
        Wanted::Entries(wanted) => with_hooks(host.profile().files.layout, text, &wanted, &[]).unwrap(),
        Wanted::Script(script) => script,
    }
}

fn stop_commands(host: Host, text: &str) -> Vec<((usize, usize), String)> {
    let stops =
        entries(host.profile().files.layout, &parse(text).unwrap()).into_iter().filter(|entry| entry.event == "Stop");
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
    let new = installed(codex::HOST, &old);
    assert_eq!(stop_commands(codex::HOST, &new), [((0, 0), "a".into()), ((1, 0), "ours".into()), ((3, 0), "b".into())]);
    assert_eq!(installed(codex::HOST, &new), new);
    let removed = without_hooks(codex::HOST.profile().files.layout, &new, &[]).unwrap();
    assert_eq!(stop_commands(codex::HOST, &removed), [((0, 0), "a".into()), ((3, 0), "b".into())]);
}

#[test]
fn a_group_that_we_share_loses_only_our_handler() {
    let new = installed(claude::HOST, &stop_groups(&[&["a", "smtw hook claude_code"]]));
    assert_eq!(stop_commands(claude::HOST, &new), [((0, 0), "a".into()), ((1, 0), "ours".into())]);
}

#[test]
fn what_disturbs_our_hooks() {
    let ours = installed(claude::HOST, "{}");
    let with = |key: &str, value: Value| {
        let mut settings = parse(&ours).unwrap();
        *key.split('.').fold(&mut settings, |object, key| &mut object[key]) = value;
        settings.to_string()
    };
    let plugin = |on: bool| json!({"enabledPlugins": {PLUGIN_ID: on}}).to_string();
    let (shared, codex) = (shared_file(claude::HOST), installed(codex::HOST, "{}"));
    let script = installed(pi::HOST, "");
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
        (shared_file(gemini::HOST), "{}", r#"{"hooksConfig": {"disabled": ["smtw"]}}"#, true),
        (shared_file(gemini::HOST), "{}", r#"{"hooksConfig": {"disabled": ["other"]}}"#, false),
        (shared_file(codex::HOST), &codex, &codex.replace("\"Stop\": [", "\"Stop\": [{\"hooks\": []},"), true),
        (shared_file(pi::HOST), &script, &script.replace('\n', "\r\n"), false),
        (shared_file(pi::HOST), &script, &script.replace("block: true", "block: false"), true),
        (CODEX_CONFIG, "", "[features]\nhooks = false", true),
        (CODEX_CONFIG, trusted, "", true),
        (CODEX_CONFIG, trusted, &format!("model = \"m\"\n{trusted}"), false),
    ];
    for (file, old, new, expected) in rows {
        assert_eq!(disturbs_our_hooks(&Path::new("/p").join(file), old, new), *expected, "{file}: {new}");
    }
}

#[test]
fn every_line_that_init_writes_is_known_again_as_ours_and_unedited() {
    let programs = [Program::OnPath, Program::CopyFirst, Program::At("/my tools/it's/smtw".into())];
    for (host, program) in Host::ALL.into_iter().flat_map(|host| programs.clone().map(|program| (host, program))) {
        let launcher = Launcher::new(program.clone(), host.name(), Some("--user"));
        let found = match host.wanted(&launcher) {
            Wanted::Script(script) => {
                assert_eq!(Launcher::of_script(&script).unwrap().program, program);
                super::entries(host, &script, &Value::Null)
            }
            Wanted::Entries(wanted) => {
                let layout = host.profile().files.layout;
                entries(layout, &parse(&with_hooks(layout, "{}", &wanted, &[]).unwrap()).unwrap())
            }
        };
        assert_eq!(found.len(), host.profile().events.len());
        for entry in found {
            assert!(entry.is_ours() && !entry.is_edited(), "{}", entry.command());
            assert!(!is_unedited(&format!("{}; notify-send done", entry.command())));
        }
    }
    assert!(is_unedited("'/a b/smtw' hook claude_code 2>/dev/null || [ $? -lt 128 ]"));
    assert!(!is_unedited("uv run smtw hook claude_code"));
}
