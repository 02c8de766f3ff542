//! `smtw doctor` and `smtw status`.

use crate::hosts::{DONE, GOOD, StandIn};
use crate::init::ALONE;
use crate::support::Scratch;
use serde_json::{Value, json};

fn installed(host: &str) -> Scratch {
    let project = Scratch::repo(&[("sub/a.txt", "")]);
    project.put(
        "../home/.gemini/trustedFolders.json",
        &json!({project.root.to_str().unwrap(): "TRUST_FOLDER"}).to_string(),
    );
    project.ok(&format!("smtw init --host {host}"));
    project
}

fn set(project: &Scratch, file: &str, pointer: &str, value: Value) {
    let text = std::fs::read_to_string(project.root.join(file)).unwrap_or("{}".into());
    let mut settings: Value = serde_json::from_str(&text).unwrap();
    let step = |parent, key: &str| match key.parse::<usize>() {
        Ok(index) => Value::get_mut(parent, index).unwrap(),
        Err(_) => &mut parent[key],
    };
    *pointer.split('/').fold(&mut settings, step) = value;
    project.put(file, &settings.to_string());
}

#[test]
fn a_healthy_project_has_every_key_and_gains_no_state() {
    let project = installed("claude_code");
    let report = project.json("smtw doctor --json");
    let keys = "tool_version module_version distribution_version module_path distribution_path version_mismatch \
        python_version python_path project_root host plugin_registration activation_status config_source config_digest \
        runtime_env_source env_conflict env_conflict_keys state_layout authoritative_state_dir migration_readiness \
        active_turns open_invocations ledger_health provenance_health quarantine_count quarantine_bytes \
        last_probe_receipt host_support_status current_turn block_counters verification_freshness \
        coordination_degraded warnings errors status exit_code";
    keys.split(' ').for_each(|key| assert!(report.get(key).is_some(), "{key}"));
    assert_eq!((&report["status"], &report["last_probe_receipt"]), (&json!("healthy"), &json!("passed")), "{report}");
    // Of {"schema_version":1,"supervision":true}.
    assert_eq!(report["config_digest"], "a900f8ac3ebbcd7214608cb6f465646a476cf0dae9cf51c1ccf472cc826a17cd");
    assert!(!project.root.join(".smtw").exists());
}

#[test]
fn what_a_person_sees() {
    let project = installed("claude_code,pi");
    set(&project, ".claude/settings.json", "hooks/Stop/0/hooks/0/async", json!(true));
    let said = project.exits(2, &format!("{ALONE} smtw doctor"));
    let said = said.replace(project.root.to_str().unwrap(), "/project").replace(env!("CARGO_PKG_VERSION"), "VERSION");
    insta::assert_snapshot!("doctor", said);
}

#[test]
fn a_named_host_is_shown_the_hooks_that_it_runs_from_anothers_file() {
    let said = installed("claude_code").exits(2, "smtw doctor --host copilot_cli");
    assert!(said.contains("starts") && said.contains("Start `copilot` here") && !said.contains("No hook"), "{said}");
}

#[test]
fn a_config_that_another_hides_is_named() {
    let project = installed("claude_code");
    project.put("pyproject.toml", "[tool.smtw]\nschema_version = 1\nsupervision = true\nprofile = 'strict'\n");
    assert!(project.sh("smtw doctor").output.contains("pyproject.toml is not read"));
}

#[test]
fn it_says_when_each_hook_last_fired() {
    let project = installed("qwen_code");
    let agent = StandIn::start(&project, "qwen_code", "s");
    let report = project.json("smtw doctor --json");
    let fired = report["hosts"][0]["hooks"].as_array().unwrap().iter().filter(|hook| hook["last_fired"].is_string());
    assert_eq!(fired.map(|hook| &hook["event"]).collect::<Vec<_>>(), ["SessionStart", "UserPromptSubmit"]);
    assert_eq!((&report["current_turn"], &report["ledger_health"]), (&json!("qwen_code:s:qwen"), &json!("healthy")));

    project.ok("for f in .smtw/*/*.jsonl; do echo damage >> $f; done");
    agent.prompt("Go on");
    assert!(project.exits(1, "smtw doctor").contains("cannot be read"));
}

#[test]
fn it_finds_a_setting_that_silences_the_hooks() {
    let (claude, gemini) = (".claude/settings.json", ".gemini/settings.json");
    let policy = "../home/.claude/remote-settings.json";
    for (host, file, pointer, value, says) in [
        ("claude_code", claude, "disableAllHooks", json!(true), "`disableAllHooks` is true"),
        ("claude_code", ".claude/settings.local.json", "disableAllHooks", json!(true), "settings.local.json"),
        ("claude_code", "../home/.claude/settings.json", "disableAllHooks", json!(true), "home/.claude"),
        ("claude_code", claude, "permissions/allow", json!("Bash"), "`permissions.allow` is not a list"),
        ("claude_code", claude, "permissions/defaultMode", json!("yolo"), "cannot be"),
        ("claude_code", claude, "hooks/Stop", json!([]), "registered for Stop"),
        ("claude_code", claude, "hooks/PreToolUse/0/matcher", json!("Edit"), "matcher"),
        ("claude_code", claude, "hooks/Stop/0/hooks/0/async", json!(true), "async"),
        (
            "claude_code",
            claude,
            "hooks/Stop/0/hooks/0/command",
            json!("/gone/smtw hook claude_code"),
            "does not answer",
        ),
        (
            "claude_code",
            claude,
            "hooks/Stop/0/hooks/0/command",
            json!("echo hi; smtw hook claude_code"),
            "does not answer",
        ),
        ("claude_code", claude, "hooks/Stop/0/hooks/0/command", json!("smtw hook gemini_cli"), "does not answer"),
        ("gemini_cli", gemini, "hooksConfig/enabled", json!(false), "`hooksConfig.enabled` is false"),
        ("gemini_cli", gemini, "hooksConfig/disabled", json!(["smtw"]), "lists smtw"),
        ("gemini_cli", gemini, "hooks/AfterAgent/0/hooks/0/timeout", json!(30), "under a second"),
        ("qwen_code", ".qwen/settings.json", "disableAllHooks", json!(true), "`disableAllHooks` is true"),
        ("claude_code", policy, "allowManagedHooksOnly", json!(true), "remote-settings.json"),
        ("claude_code", policy, "strictPluginOnlyCustomization", json!(["hooks"]), "only from plugins"),
        ("claude_code", policy, "disableAllHooks", json!(true), "Your organisation"),
        ("droid", ".factory/hooks.json", "Stop", json!([]), "hides our hooks for Stop"),
        ("droid", ".factory/settings.json", "hooks/hooksDisabled", json!(true), "`hooks.hooksDisabled` is true"),
        ("antigravity", ".agents/hooks.json", "smtw/enabled", json!(false), "`smtw.enabled` is false"),
    ] {
        let project = installed(host);
        project.ok("smtw doctor");
        set(&project, file, pointer, value);
        let said = project.exits(2, "smtw doctor");
        assert!(said.contains(says) && said.contains("action_required"), "{pointer}: {said}");
    }
}

#[test]
fn it_finds_trouble_around_the_hooks() {
    let python = format!("{ALONE} /bin/rm ~/bin/smtw; echo 'exit 2' > ~/bin/smtw; /bin/chmod +x ~/bin/smtw");
    for (host, before, code, says) in [
        ("claude_code", "cd sub", 2, "subfolder"),
        ("claude_code", "smtw init --scope local; cd sub", 0, "healthy"),
        ("gemini_cli", "cd sub", 2, "subfolder"),
        ("gemini_cli", "rm ~/.gemini/trustedFolders.json", 2, "not trusted"),
        ("claude_code", "echo '// note' >> .claude/settings.json", 2, "it has comments"),
        ("claude_code", "echo '}' >> .claude/settings.json", 2, "not valid JSON"),
        ("claude_code", "smtw uninstall", 2, "smtw init"),
        ("claude_code", &format!("{ALONE} /bin/rm ~/bin/smtw"), 2, "not on PATH"),
        ("claude_code", &python, 2, "Python tool"),
        ("claude_code", "rm .smtw.toml", 2, "inactive"),
        ("claude_code", "echo 'profile = 3' >> .smtw.toml", 1, ".smtw.toml:3"),
        ("claude_code", "mkdir .smtw .fable-lite", 1, "CONFLICT"),
        ("claude_code", "mkdir .fable-lite", 2, "smtw migrate"),
        ("claude_code", "export SMTW_SCORECARD=1 FABLE_LITE_SCORECARD=0", 1, "FABLE_LITE_SCORECARD"),
        (
            "claude_code",
            "d=~/.claude/projects/${PWD//[^a-zA-Z0-9]/-}; mkdir -p $d; sleep 0.02; : > $d/s.jsonl",
            0,
            "fired none",
        ),
        ("claude_code", "echo 'profil = 3' >> .smtw.toml", 0, "`profil`"),
        ("claude_code", "echo '{}' > ~/.claude.json", 0, "until the folder is trusted"),
        ("copilot_cli", "true", 2, "not trusted"),
        (
            "copilot_cli",
            r#"mkdir ~/.copilot; echo "{\"trustedFolders\": [\"$PWD\"]}" > ~/.copilot/config.json"#,
            0,
            "healthy",
        ),
        ("pi", "true", 2, "not trusted"),
        ("pi", r#"mkdir -p ~/.pi/agent; echo "{\"$PWD\": true}" > ~/.pi/agent/trust.json"#, 0, "healthy"),
        ("opencode", "echo '// mine' >> .opencode/plugins/smtw.js", 0, "was edited"),
        ("opencode", "export OPENCODE_PURE=1", 2, "OPENCODE_PURE is set"),
        ("antigravity", "true", 0, "untested on a live host"),
    ] {
        let said = installed(host).exits(code, &format!("smtw=$(command -v smtw); {before}; \"$smtw\" doctor"));
        assert!(said.contains(says), "{before}: {said}");
    }
}

#[test]
fn it_compares_codexs_trust_with_the_hooks() {
    let project = installed("codex_cli");
    assert!(project.exits(2, "smtw doctor").contains("This project is not trusted"));
    // As `codex app-server` 0.177.3 gave them. If one changes, every user must trust that hook again.
    let hashes = [
        ("pre_tool_use", "2ea13326aac220b8a9087e1430b71864d720fc50129b2f6338999f3bb4b1e71f"),
        ("post_tool_use", "f56091986f346305c9f3bf1ee9508a12075225b5becf107f04be8e5602a501fd"),
        ("session_start", "7233ec20e51a531a0df996a5b508461949bf640752096a7b4f6e900824488b46"),
        ("session_end", "88260e1b99da6409ac98bde419e9ef4a9e87a8333d6fa1a4682627d3f7fcf04f"),
        ("user_prompt_submit", "09024141160d3c2b47c9cc16fd4eafed964bb245a0d6fba6324c4d476b12a554"),
        ("subagent_stop", "48f7573bae5bae61b1184e4e45db905b7822a81ae57af2e8ae7fe0315fd9dee7"),
        ("stop", "11b18b56eac07cbd220181c42af1b608e7558aef24064014458a0132a3697f47"),
    ];
    let root = project.root.display();
    let mut config = format!("[projects.'{root}']\ntrust_level = 'trusted'\n");
    for (event, hash) in hashes {
        config += &format!("[hooks.state.'{root}/.codex/hooks.json:{event}:0:0']\ntrusted_hash = 'sha256:{hash}'\n");
    }
    project.put("../home/.codex/config.toml", &config);
    project.ok("cd sub && smtw doctor");

    project.put("../home/.codex/config.toml", &format!("{config}enabled = false\n"));
    set(&project, ".codex/hooks.json", "hooks/PreToolUse/0/hooks/0/timeout", json!(31));
    let said = project.exits(2, "smtw doctor");
    assert!(said.contains("changed since: PreToolUse.") && said.contains("disabled: Stop."), "{said}");
}

#[test]
fn it_asks_only_a_named_host_for_its_version() {
    let project = installed("claude_code");
    project.put("../home/bin/claude", "#!/bin/sh\necho '2.0.400 (Claude Code)'");
    project.ok("chmod +x ~/bin/claude");
    assert!(project.ok(&format!("{ALONE} smtw doctor")).contains("version unknown"));
    assert!(project.ok(&format!("{ALONE} smtw doctor --host claude_code")).contains("2.0.400 is older than"));
}

#[test]
fn status_shows_who_owes_what_and_the_last_evidence() {
    let project = crate::hosts::project("claude_code");
    let freshness = || project.json("smtw status --json")["verification_freshness"].clone();
    assert_eq!(freshness(), "not_applicable");
    let agent = StandIn::start(&project, "claude_code", "s");
    agent.write("calc.sh", GOOD);
    agent.stop(DONE).unwrap();
    let said = project.ok("smtw status");
    assert!(
        ["Claude Code (s), still running", "calc.sh", "run: sh check.sh"].iter().all(|part| said.contains(part)),
        "{said}"
    );
    let status = project.json("smtw status --json");
    assert_eq!(status["block_counters"], json!({"stop": 1, "goals": 0, "intent": 0, "design": 0}));
    assert_eq!((&status["active"], &status["layout"], freshness()), (&json!(true), &json!("NATIVE"), json!("stale")));

    agent.run("sh check.sh");
    let said = project.ok("smtw draft new sums && smtw status");
    assert!(
        ["owes nothing", "last run: `sh check.sh`", "is at DRAFT"].iter().all(|part| said.contains(part)),
        "{said}"
    );
    assert_eq!(freshness(), "fresh");
}

#[test]
fn status_has_doctors_exit_codes_and_starts_no_hook() {
    let project = installed("claude_code");
    set(&project, ".claude/settings.json", "hooks/Stop/0/hooks/0/command", json!(": > started; smtw hook claude_code"));
    project.ok("(cd sub && smtw status) && test ! -e started");
    project.exits(2, "smtw status --host codex_cli");
    set(&project, ".claude/settings.json", "disableAllHooks", json!(true));
    project.exits(2, "smtw status");
    assert!(project.ok("rm -r .claude; smtw status").contains("No host"));
    project.exits(1, "echo nonsense > .smtw.toml; smtw status");
    project.exits(2, "rm .smtw.toml; smtw status");
}
