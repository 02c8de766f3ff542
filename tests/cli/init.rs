//! `smtw init` and `smtw uninstall`.

use crate::support::{CONFIG, SMTW, Scratch};
use serde_json::{Value, json};

pub const HOSTS: [(&str, &str); 9] = [
    ("claude_code", ".claude/settings.json"),
    ("codex_cli", ".codex/hooks.json"),
    ("gemini_cli", ".gemini/settings.json"),
    ("qwen_code", ".qwen/settings.json"),
    ("copilot_cli", ".github/hooks/smtw.json"),
    ("droid", ".factory/settings.json"),
    ("cursor", ".cursor/hooks.json"),
    ("vscode", ".github/hooks/smtw-vscode.json"),
    ("antigravity", ".agents/hooks.json"),
];
/// The hosts that take a plugin of ours instead.
pub const SCRIPTS: [(&str, &str); 2] = [("opencode", ".opencode/plugins/smtw.js"), ("pi", ".pi/extensions/smtw.js")];

/// Starts a line whose PATH holds smtw, git, a shell and what the test put in `~/bin`, but no real agent CLI.
pub const ALONE: &str =
    r#"mkdir -p ~/bin && for p in smtw git sh; do ln -sf "$(command -v $p)" ~/bin; done; PATH=~/bin;"#;

#[test]
fn it_writes_what_the_python_tool_wrote_and_no_state() {
    let project = Scratch::with(&[(".gitignore", "target\r\n/.smtw/")]);
    let report = project.json(&format!("{ALONE} smtw init --json"));
    for (key, value) in [("result", json!("initialized")), ("gitignore", json!("updated")), ("hosts", json!([]))] {
        assert_eq!(report[key], value);
    }
    assert_eq!(report["config"], project.root.join(".smtw.toml").to_str().unwrap());
    assert_eq!(project.read(".smtw.toml"), CONFIG);
    assert_eq!(
        project.read(".gitignore"),
        "target\r\n/.smtw/\r\n/.fable-lite/\r\n/.smtw.migrating-*\r\n/.smtw-migration.lock\r\n\
         /.smtw-migration-receipt.json\r\n"
    );
    assert_eq!(project.ok("ls -A"), ".gitignore\n.smtw.toml\n");

    let again = project.json("mkdir sub && cd sub && smtw init --host claude_code --json");
    assert_eq!((&again["result"], &again["gitignore"]), (&json!("already_configured"), &json!("unchanged")));
    assert_eq!(again["project_root"], report["project_root"]);
}

#[test]
fn the_config_can_go_in_pyproject() {
    let project = Scratch::with(&[("pyproject.toml", "\u{feff}[project] # ours\r\nname = 'a'")]);
    project.ok("smtw init --config pyproject --no-gitignore --host claude_code");
    assert_eq!(
        project.read("pyproject.toml"),
        "\u{feff}[project] # ours\r\nname = 'a'\r\n\r\n[tool.smtw]\r\nschema_version = 1\r\nsupervision = true\r\n"
    );
    assert_eq!(project.ok("ls -A"), ".claude\npyproject.toml\n");
}

#[test]
fn a_refusal_has_its_code_and_writes_nothing() {
    let legacy = (".fable-lite/config.json", r#"{"schema_version": 1, "supervision": true}"#);
    let hosts = "--host claude_code --host qwen_code";
    for (file, flags, result, code) in [
        (("a", ""), "--root a", "invalid_root", 1),
        (("a", ""), "--root ~", "exact_home_refused", 2),
        ((".smtw.toml", "supervision = yes"), hosts, "invalid_existing_config", 1),
        (("pyproject.toml", "tool = {}"), "--config pyproject --host qwen_code", "write_failed", 1),
        (legacy, "", "legacy_config_detected", 2),
        ((".qwen/settings.json", "{\"a\": 1 \"b\": 2}"), hosts, "invalid_host_settings", 1),
        ((".qwen/settings.json", "{\"hooks\": []}"), hosts, "invalid_host_settings", 1),
        ((".qwen/settings.json", "{\0}\0"), hosts, "invalid_host_settings", 1),
        ((".pi/extensions/smtw.js", "// mine"), "--host pi", "invalid_host_settings", 1),
        (("a", ""), "--host codex_cli --scope local", "invalid_host_settings", 1),
    ] {
        let project = Scratch::with(&[file]);
        let report: Value = serde_json::from_str(&project.exits(code, &format!("smtw init {flags} --json"))).unwrap();
        assert_eq!((&report["result"], &report["exit_code"]), (&json!(result), &json!(code)), "{report}");
        assert_eq!(project.ok("find . ~ -type f"), format!("./{}\n", file.0));
        assert_eq!(project.read(file.0), file.1);
    }

    let project = Scratch::with(&[legacy]);
    project.ok("smtw init --host claude_code && test -f .claude/settings.json && test ! -e .smtw.toml");
}

#[test]
fn uninstall_gives_back_the_bytes() {
    let theirs = r#"{"hooks": [{"type": "command", "command": "true theirs"}]}"#;
    let originals = [
        format!(
            "{{\n    \"model\": \"opus\",\n    \"hooks\": {{\n        \"Stop\": [\n            {theirs}\n        \
             ]\n    }}\n}}\n"
        ),
        format!("{{\"hooks\": {{\"Stop\": [{theirs}], \"PreToolUse\": []}}}}"),
        "\u{feff}{\r\n\t// why\r\n\t\"a\": \"한글\" // so\r\n}\r\n".into(),
        "{\n  \"a\": [1, 2],\n}".into(),
        "{\n  \"hooks\": {}\n}\n".into(),
        "{\n  \"permissions\": {\n    \"allow\": [\"Bash(make)\", \"Bash(smtw log:*)\"]\n  }\n}\n".into(),
        "{}\n".into(),
        String::new(),
    ];
    for original in &originals {
        let project = Scratch::with(&HOSTS.map(|(_, file)| (file, original.as_str())));
        let init = format!("smtw init --host {}", HOSTS.map(|(host, _)| host).join(","));
        project.ok(&init);
        let installed = HOSTS.map(|(_, file)| project.read(file));
        for (text, (host, _)) in installed.iter().zip(HOSTS) {
            assert!(text.contains(&format!("smtw hook {host}")), "{text}");
            assert!(
                ["\u{feff}", "// why", "// so", "true theirs"]
                    .iter()
                    .all(|kept| text.contains(kept) == original.contains(kept))
            );
            assert!(
                !original.contains('\r')
                    || text.split_inclusive('\n').all(|line| line.ends_with("\r\n") && !line.starts_with(' '))
            );
        }
        project.ok(&init);
        assert_eq!(HOSTS.map(|(_, file)| project.read(file)), installed);
        project.ok("smtw uninstall && smtw uninstall");
        HOSTS.iter().for_each(|(_, file)| assert_eq!(project.read(file), *original, "{file}"));
    }
}

#[test]
fn uninstall_leaves_later_edits_and_removes_what_only_we_made() {
    let project = Scratch::repo(&[]);
    let hosts: Vec<_> = HOSTS.iter().chain(&SCRIPTS).map(|(host, _)| *host).collect();
    project.ok(&format!("smtw init --no-gitignore --host {}", hosts.join(",")));
    let edited = project.read(".claude/settings.json").replacen('{', "{\n  \"model\": \"opus\",", 1);
    project.put(".claude/settings.json", &edited);
    project.put(".qwen/commands/smtw/loop.md", "my own words");
    project.ok("smtw init --no-gitignore --host qwen_code");

    assert!(project.exits(2, "CLAUDECODE=1 smtw uninstall").contains("for people"));
    project.ok("smtw uninstall --host antigravity && test -f .agents/skills/smtw-loop/agents/openai.yaml");
    project.ok("smtw uninstall");
    assert_eq!(project.read(".claude/settings.json"), "{\n  \"model\": \"opus\"\n}\n");
    assert_eq!(
        project.ok("git ls-files -o; ls -A"),
        ".claude/settings.json\n.qwen/commands/smtw/loop.md\n.claude\n.git\n.qwen\n.smtw.toml\n"
    );
}

#[test]
fn it_finds_hosts_without_starting_them() {
    let project = Scratch::with(&[
        (".gemini/GEMINI.md", ""),
        (".agents/skills/a/SKILL.md", ""),
        ("../home/bin/codex", "#!/bin/sh\n: > started"),
    ]);
    let report = project.json(&format!("chmod +x ~/bin/codex; {ALONE} smtw init --json"));
    let hosts = report["hosts"].as_array().unwrap();
    assert_eq!(hosts.iter().map(|host| &host["host"]).collect::<Vec<_>>(), ["codex_cli", "gemini_cli"]);
    assert!(hosts.iter().all(|host| host["steps"].to_string().contains("not trusted")), "{report}");
    assert_eq!(project.ok("test ! -e started && ls -A ~"), "bin\n");
    let command: toml::Table = project.read(".gemini/commands/smtw/simulate.toml").parse().unwrap();
    assert!(command["prompt"].as_str().unwrap().contains("smtw sim run --host gemini_cli"));
}

#[test]
fn only_local_settings_name_a_binary_that_is_off_the_path() {
    let project = Scratch::with(&[]);
    project.ok(&format!("mkdir ~/'my tools' && cp '{SMTW}' ~/'my tools'/"));
    project.ok("~/'my tools'/smtw init --host claude_code && ~/'my tools'/smtw init --scope local");
    assert!(!project.read(".claude/settings.json").contains("my tools"));
    assert!(project.read(".claude/settings.local.json").contains("my tools"));
    project.ok("smtw uninstall --scope project && smtw doctor && smtw uninstall && test ! -e .claude");
}

#[test]
fn the_python_tools_hooks_are_replaced_and_its_plugin_is_named() {
    let old = json!({"hooks": {"Stop": [{"hooks": [{"command": "python3 \"/x/adapters/claude_code/stop.py\""}]}]}})
        .to_string();
    let id = "show-me-the-work@show-me-the-work";
    let project = Scratch::with(&[
        (".claude/settings.json", &old),
        ("../home/.claude/settings.json", &json!({"enabledPlugins": {id: true}}).to_string()),
        (
            "../home/.claude/plugins/installed_plugins.json",
            &json!({"plugins": {id: [{"scope": "user", "version": "2.6.2"}]}}).to_string(),
        ),
    ]);
    let said = project.ok("smtw init --host claude_code");
    assert!(
        said.contains("in place of the Python tool's") && said.contains(&format!("claude plugin uninstall {id}")),
        "{said}"
    );
    assert!(!project.read(".claude/settings.json").contains("stop.py"));
    assert!(project.exits(2, "smtw doctor").contains("only one supervisor"));
}

#[test]
fn only_our_harmless_commands_are_allowed_and_doctor_names_a_missing_rule() {
    let project = Scratch::repo(&[(".claude/settings.json", "{\n  \"permissions\": {\n    \"deny\": []\n  }\n}\n")]);
    assert!(project.ok("smtw init --host claude_code").contains("allowed, since they run no project code"));
    let settings: Value = serde_json::from_str(&project.read(".claude/settings.json")).unwrap();
    for rule in settings["permissions"]["allow"].as_array().unwrap() {
        let words = rule.as_str().unwrap().strip_prefix("Bash(").unwrap().strip_suffix(":*)").unwrap();
        let barred = ["verify", "settle", "undo", "diff", "report", "audit", "doctor", "init"];
        assert!(words != "smtw goals" && !barred.iter().any(|command| words.contains(command)), "{words}");
        project.ok(&format!("{words} --help"));
    }
    let said = project.ok("sed -i.old '/smtw intent/d' .claude/settings.json && smtw doctor");
    assert!(said.contains("these allow rules: Bash(smtw intent:*)."), "{said}");
    project.ok("smtw uninstall && git diff --exit-code .claude");
}

#[test]
fn it_updates_a_line_of_release_3_0_and_keeps_one_that_the_person_edited() {
    let old = "smtw hook claude_code 2>/dev/null || [ $? -lt 128 ]";
    let group = |line: &str| json!([{"hooks": [{"type": "command", "command": line}]}]);
    let edited = format!("{old}; say done");
    let settings = json!({"hooks": {"SubagentStop": group(old), "Stop": group(&edited)}}).to_string();
    let project = Scratch::repo(&[(".claude/settings.json", &settings)]);
    let before = project.sh("smtw doctor").output;
    assert!(before.contains("are from 3.0") && before.contains("SubagentStop        starts"), "{before}");

    assert!(project.ok("smtw init --host claude_code").contains(&edited));
    let hooks = &serde_json::from_str::<Value>(&project.read(".claude/settings.json")).unwrap()["hooks"];
    assert_eq!((&hooks["Stop"], &hooks["SubagentStop"]), (&group(&edited), &hooks["UserPromptSubmit"]));
    assert!(project.ok("smtw uninstall").contains("say done"));
}

#[test]
fn observing_sets_one_key_and_is_not_an_agents_to_choose() {
    let theirs = "[tool.other]\r\nmode = 'fast'\r\nsupervision = 1\r\n\
                  [tool.smtw]\r\nschema_version = 1\r\nsupervision = true\r\n";
    let project = Scratch::with(&[("pyproject.toml", theirs)]);
    assert!(project.exits(2, "CLAUDECODE=1 smtw init --observe --host claude_code").contains("for people"));
    project.ok("smtw init --observe --host claude_code && smtw init --observe --host claude_code");
    assert_eq!(project.read("pyproject.toml"), format!("{theirs}mode = \"observe\"\r\n"));

    let fresh = Scratch::with(&[]);
    assert!(fresh.ok("smtw init --observe --host claude_code").contains("nothing is blocked"));
    assert_eq!(fresh.read(".smtw.toml"), format!("{CONFIG}mode = \"observe\"\n"));
}

#[test]
fn the_personal_scopes_leave_git_status_clean_until_the_project_is_shared() {
    let project = Scratch::with(&[("../home/.claude/settings.json", "{\"model\": \"small\"}")]);
    let hosts: Vec<_> = HOSTS.iter().chain(&SCRIPTS).map(|(host, _)| *host).collect();
    project.ok(&format!("git init -q && (cd ~ && smtw init --scope user --host {})", hosts.join(",")));
    assert_eq!(project.json("smtw doctor --host claude_code --json")["status"], "healthy");
    project.ok("smtw uninstall --scope user");
    assert_eq!(project.ok("cd ~ && find . -type f | sort"), "./.claude/settings.json\n./.config/smtw/config.toml\n");
    assert_eq!(project.read("../home/.claude/settings.json"), "{\"model\": \"small\"}");

    project.ok("smtw init --scope local --host claude_code,copilot_cli");
    assert_eq!(project.ok("git status --porcelain"), "");
    project.ok("smtw init --host claude_code");
    assert_eq!(project.ok("git ls-files -o --exclude-standard"), ".claude/settings.json\n.gitignore\n.smtw.toml\n");
}

#[test]
fn hooks_from_an_npm_package_outlive_it_and_follow_a_global_upgrade() {
    let project = Scratch::with(&[]);
    let packaged = "~/lib/node_modules/platform/bin/smtw";
    project.ok(&format!("mkdir -p $(dirname {packaged}) && cp '{SMTW}' {packaged}"));
    let said =
        project.ok(&format!("{ALONE} /bin/rm ~/bin/smtw; {packaged} init --host claude_code,qwen_code,droid,pi"));
    assert!(said.contains("Add ~/.local/share/smtw/bin to your PATH"), "{said}");
    assert!(!project.read(".claude/settings.json").contains(project.home.to_str().unwrap()));

    let start = r#"echo '{"hook_event_name": "SessionStart", "session_id": "s"}'"#;
    let copy = "~/.local/share/smtw/bin/smtw";
    project.ok(&format!(
        "echo >> {packaged}; {start} | CLAUDE_ENV_FILE=~/env {copy} hook claude_code; cmp {packaged} {copy}"
    ));
    assert_eq!(
        project.ok("rm -r ~/lib; PATH=/none; . ~/env; command -v smtw").trim(),
        copy.replace('~', project.home.to_str().unwrap())
    );
    let report = project.json(&format!("PATH=/usr/bin:/bin '{SMTW}' doctor --json"));
    assert_eq!(report["last_probe_receipt"], "passed", "{report}");

    // A teammate with a binary of their own leaves the shared lines as they are.
    let shared = project.read(".claude/settings.json");
    project.ok("rm -r ~/.local && smtw init --host claude_code && smtw doctor --host claude_code");
    assert_eq!(project.read(".claude/settings.json"), shared);
}

#[test]
fn one_file_is_not_given_two_agents_hooks() {
    let project = Scratch::with(&[("agents.json", "{}")]);
    project.ok("mkdir .claude .qwen && ln -s ../agents.json .claude/settings.json && smtw init --host claude_code");
    let said = project.exits(1, "ln -s ../agents.json .qwen/settings.json && smtw init --host qwen_code");
    assert!(said.contains("are one file"), "{said}");
    project.ok("smtw uninstall && test -L .claude/settings.json");
    assert_eq!(project.read("agents.json"), "{}");
}
