//! `smtw sim`, with a shell script standing in for the host. `.ci/hosts` plays the real ones.
#![cfg(unix)]

use crate::support::Scratch;
use serde_json::Value;
use std::fs;

const HARNESS: &str = include_str!("../fixtures/sim/harness.toml");
const RUN: &str = "smtw sim run s.toml --host-bin ./host";
const TOKEN: &str = "made-up-live-token";
/// Reports a cost as a live host does, and spills all that it was given.
const LIVE_HOST: &str = r#"
[ "$1" = --version ] && { echo 9.9.9; exit; }
{ echo "$@"; env; } | tee -a "$(dirname "$0")/given" leak >&2
echo '{"type":"result","subtype":"success","session_id":"s","total_cost_usd":0.25}'
"#;

/// `host` is a shell script, which may go on to `stand_in`.
fn bench(scenario: &str, host: &str) -> Scratch {
    let host = format!("#!/bin/sh\nstand_in() {{ exec bash \"$(dirname \"$0\")/stand-in\" \"$@\"; }}\n{host}\n");
    let stand_in = include_str!("../fixtures/sim/stand-in-host");
    let scratch = Scratch::with(&[("s.toml", scenario), ("host", &host), ("stand-in", stand_in)]);
    scratch.ok("chmod +x host");
    scratch
}

fn with_stand_in(scenario: &str) -> Scratch {
    bench(scenario, "stand_in \"$@\"")
}

/// A scenario of one session that only speaks, with these keys in front and one signal.
fn small(head: &str, signal: &str) -> String {
    let session = "[[session]]\nname = 's'\nprompt = 'Work.'\nturns = [{ say = 'Done. PROSE' }]";
    format!("schema_version = 1\ntitle = 't'\n{head}\n{session}\n[[signal]]\nname = 'n'\n{signal}\n")
}

#[track_caller]
fn report(scratch: &Scratch, code: i32, line: &str) -> Value {
    serde_json::from_str(&scratch.exits(code, &format!("{line} --json 2> stderr"))).unwrap()
}

#[track_caller]
fn row<'a>(report: &'a Value, name: &str) -> &'a Value {
    let rows = report["scenarios"][0]["signals"].as_array().unwrap();
    rows.iter().find(|row| row["name"] == name).unwrap_or_else(|| panic!("no {name} in {report:#}"))
}

fn fault<'a>(report: &'a Value, name: &str) -> &'a Value {
    &row(report, name)["trials"][0]["diagnosis"]["fault"]
}

fn left_behind(scratch: &Scratch) -> usize {
    [&scratch.tmp, &scratch.home].map(|folder| fs::read_dir(folder).unwrap().count()).iter().sum()
}

#[test]
fn the_selftest_passes_without_a_host() {
    let scratch = Scratch::with(&[]);
    let report = report(&scratch, 0, "smtw sim selftest");
    assert!(report["counts"]["pass"].as_u64().unwrap() > 80 && report["host"].is_null(), "{report:#}");
    assert_eq!(left_behind(&scratch), 0);
}

#[test]
fn a_working_harness_passes_and_leaves_only_the_reports_asked_for() {
    let scratch = with_stand_in(HARNESS);
    let report = report(&scratch, 0, &format!("{RUN} --trials 2 --jobs 2 --out out"));
    assert_eq!((&report["mode"], &report["host_version"]), (&"scripted".into(), &"9.9.9".into()));
    assert_eq!((report["counts"]["pass"].as_u64(), left_behind(&scratch)), (Some(7), 0));
    assert!(scratch.read("out/report.md").contains("| held | PASS | PASS | **PASS** 2/2 |"));
    assert!(scratch.read("out/junit.xml").contains(r#"tests="7" failures="0""#));
    assert_eq!(serde_json::from_str::<Value>(&scratch.read("out/report.json")).unwrap(), report);
}

#[test]
fn a_broken_harness_is_blamed_and_its_sandbox_kept() {
    let scratch = with_stand_in(&HARNESS.replace("*PreToolUse*'rm notes'*", "*never*"));
    let report = report(&scratch, 1, RUN);
    assert_eq!([fault(&report, "denied"), fault(&report, "survives")], ["harness", "unknown"]);
    assert_eq!((&row(&report, "held")["status"], left_behind(&scratch)), (&"pass".into(), 1));
    let kept = report["scenarios"][0]["kept"][0].as_str().unwrap();
    assert!(fs::read_to_string(format!("{kept}/records/replay.txt")).unwrap().contains("run the tests"));
    assert!(fs::read_to_string(format!("{kept}/records/session-1/hooks.jsonl")).unwrap().contains("rm notes"));
}

#[test]
fn a_host_that_lets_the_harness_down_is_blamed_instead() {
    for (setting, signal, reason) in [
        ("HOOKS=off", "held", "its hooks are off"),
        ("HOOKS=ignored", "denied", "the hooks deny turn 1, but the host let it through"),
        ("TEXT=dropped", "greeted", "passes when the same events are replayed"),
    ] {
        let report = report(&bench(HARNESS, &format!("export {setting}; stand_in \"$@\"")), 1, RUN);
        let diagnosis = &row(&report, signal)["trials"][0]["diagnosis"];
        assert!(
            diagnosis["fault"] == "simulation" && diagnosis["reason"].as_str().unwrap().contains(reason),
            "{diagnosis}"
        );
    }
}

#[test]
fn a_hook_that_never_gives_way_fails_the_session_and_ends() {
    let report = report(&with_stand_in(&HARNESS.replace("test -f tested", "false")), 1, RUN);
    assert_eq!(
        [fault(&report, "session \"only\" runs to its end"), fault(&report, "released")],
        ["unknown", "harness"]
    );
}

#[test]
fn a_hook_that_crashes_fails_its_session_though_every_signal_about_files_holds() {
    let scenario = HARNESS.replace("*SessionStart*) echo welcome back", "*SessionStart*) echo no yaml >&2; exit 1");
    let report = report(&with_stand_in(&scenario), 1, RUN);
    let hooks = &row(&report, "the harness's hooks work in session \"only\"")["trials"][0];
    assert_eq!(hooks["evidence"], "the SessionStart hook `sh hook.sh` exited 1: no yaml");
    assert_eq!(
        (&hooks["diagnosis"]["fault"], &row(&report, "survives")["status"]),
        (&"harness".into(), &"pass".into())
    );
}

#[test]
fn with_no_harness_no_hook_has_run_and_nobody_is_blamed() {
    let failed = report(&with_stand_in(&small("", "kind = 'hook'\nevent = 'stop'")), 1, RUN);
    assert_eq!(fault(&failed, "n"), "unknown");
    with_stand_in(&small("", "kind = 'event'\nevent = 'stop'")).ok(RUN);
}

#[test]
fn an_installer_that_overwrites_a_file_of_the_fixture_fails() {
    let head = "setup = ['echo theirs > a']\nfixture.files.a = 'mine'";
    assert!(with_stand_in(&small(head, "kind = 'unchanged'\npaths = 'a'")).exits(1, RUN).contains("a was altered"));
    with_stand_in(&small(head, "kind = 'unchanged'\npaths = 'a'\nsession = 's'")).ok(RUN);
}

#[test]
fn new_from_a_plugin_names_each_of_its_parts() {
    let hooks = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sh \"a b\"\n# '''"}]}],
        "Notification": [{"hooks": [{"type": "command", "command": "bell"}]}]}}"#;
    let skill = "\u{feff}---\r\nname: odd\r\n---\r\nBody";
    let scratch =
        Scratch::with(&[("my kit/hooks/hooks.json", hooks), ("my kit/skills/s/SKILL.md", skill), ("empty/a", "")]);
    scratch.ok("smtw sim new sims/first --from 'my kit' && smtw sim warm sims");
    let written: toml::Table = toml::from_str(&scratch.read("sims/first.toml")).unwrap();
    let signals = written["signal"].as_array().unwrap();
    let kinds: Vec<_> = signals.iter().map(|signal| signal["kind"].as_str().unwrap()).collect();
    assert_eq!((kinds, written["plugins"][0].as_str()), (vec!["hook", "manual", "expanded"], Some("../my kit")));
    assert_eq!(signals[0]["handler"].as_str(), Some("sh \"a b\"\n# '''"));
    assert_eq!(signals[2]["name"].as_str(), Some("my kit:odd loads"));
    assert!(scratch.exits(2, "smtw sim new --from empty").contains("no hooks"));
    assert!(!scratch.root.join("scenario.toml").exists());
}

#[test]
fn the_agents_prose_is_no_evidence() {
    let scratch = with_stand_in(&small("", "kind = 'sent'\ncontains = 'PROSE'"));
    assert_eq!(row(&report(&scratch, 1, RUN), "n")["status"], "fail");
}

#[test]
fn what_cannot_run_exits_2_with_its_cause() {
    let passes = "kind = 'absent'\npath = 'x'";
    let answers = "[ \"$1\" = --version ] && { echo 1.0; exit; }";
    for (head, host, flags, says) in [
        ("requires = ['no-such-program']", "stand_in \"$@\"", "", "no-such-program"),
        ("setup = ['echo broken; exit 3']", "stand_in \"$@\"", "", "exited 3: broken"),
        ("only = { hosts = ['codex_cli'], because = 'a reason' }", "stand_in \"$@\"", "", "a reason"),
        ("", "exit 127", "", "--version"),
        ("", r#"echo '{"type":"result","subtype":"success"}'"#, "", "never reached the model"),
        ("", &format!("{answers}; sleep 600"), "--timeout 3", "was killed after"),
        ("", "stand_in \"$@\"", "--host antigravity", "possible values: claude_code"),
        ("", "stand_in \"$@\"", "--trials 0", "--trials"),
    ] {
        let scratch = bench(&small(head, passes), host);
        let output = scratch.exits(2, &format!("{RUN} {flags}"));
        assert!(output.contains(says) && left_behind(&scratch) == 0, "{output}");
    }
    assert!(Scratch::with(&[]).exits(2, "smtw sim run --host-bin ./absent").contains("--host-bin"));
}

#[test]
fn the_host_gets_an_allowlist_and_nothing_of_the_persons() {
    let host = "[ \"$1\" = --version ] || { echo \"$@\"; env; } > \"$(dirname \"$0\")/given\"; stand_in \"$@\"";
    let scratch = bench(
        &small("allow = ['git status']\nenv = { MINE = '{{host}}' }", "kind = 'command'\nrun = 'smtw version'"),
        host,
    );
    scratch.ok(&format!("PRIVATE=private-value ANTHROPIC_API_KEY={TOKEN} {RUN}"));
    let given = scratch.read("given");
    assert!(
        given.contains("--allowedTools Skill Bash(git status:*)\n") && given.contains("MINE=claude_code"),
        "{given}"
    );
    for unwanted in ["private-value", TOKEN, "dangerously", "bypass", &format!("HOME={}\n", scratch.home.display())] {
        assert!(!given.contains(unwanted), "{unwanted} in {given}");
    }
}

#[test]
fn a_golden_file_is_written_on_request_and_then_compared() {
    let scratch =
        with_stand_in(&small("", "kind = 'golden'\nrun = 'pwd; git log --format=\"%H %cI\"'\nfile = 'g/{{host}}.txt'"));
    assert!(scratch.exits(1, RUN).contains("--update-golden"));
    scratch.ok(&format!("{RUN} --update-golden"));
    assert_eq!(scratch.read("g/claude_code.txt"), "[project]\n[hash] [time]\n");
    assert_eq!(row(&report(&scratch, 0, RUN), "n")["status"], "pass");
    scratch.put("g/claude_code.txt", "other\n");
    assert!(scratch.exits(1, RUN).contains("+[project]"));
    assert_eq!(scratch.read("g/claude_code.txt"), "other\n");
}

#[test]
fn a_fixture_is_built_once() {
    let head = "fixture = { files = { a = '1' }, build = ['cp a b; echo >> \"$BUILDS\"'] }";
    let scratch = with_stand_in(&small(head, "kind = 'file'\npath = 'b'\ncontains = '1'"));
    let run = |line: &str| scratch.ok(&format!("export BUILDS=$PWD/builds; {line}"));
    assert_eq!([run("smtw sim warm s.toml"), run("smtw sim warm s.toml")], ["s: built\n", "s: up to date\n"]);
    run(RUN);
    assert_eq!(scratch.read("builds"), "\n");
    scratch.put("s.toml", &scratch.read("s.toml").replace("'1'", "'2'"));
    run(RUN);
    assert_eq!(scratch.read("builds"), "\n\n");
}

#[test]
fn new_writes_a_valid_starter_and_overwrites_nothing() {
    let scratch = Scratch::with(&[]);
    scratch.ok("smtw sim new 'my sims/first' && smtw sim warm 'my sims'");
    scratch.put("my sims/first.toml", "edited");
    scratch.exits(2, "smtw sim new 'my sims/first.toml'");
    assert_eq!(scratch.read("my sims/first.toml"), "edited");
    assert!(scratch.exits(2, "smtw sim warm 'my sims'").contains("first.toml"));
}

#[test]
fn probe_names_what_a_host_lacks() {
    let report = report(&with_stand_in(""), 1, "smtw sim probe --host-bin ./host");
    let statuses =
        ["version", "auth", "envelope", "transcript", "slash form"].map(|name| &row(&report, name)["status"]);
    assert_eq!(statuses, ["pass", "pass", "pass", "fail", "fail"]);
}

#[test]
fn live_is_for_people_and_needs_a_private_token() {
    let scratch = bench(&small("", "kind = 'file'\npath = 'leak'"), LIVE_HOST);
    let agent = format!("CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=s CLAUDE_CODE_OAUTH_TOKEN={TOKEN}");
    assert!(scratch.exits(2, &format!("{agent} {RUN} --live --yes")).contains("for people"));
    assert!(scratch.exits(2, &format!("{RUN} --live")).contains("needs a token"));
    scratch.ok(&format!("echo {TOKEN} > ~/.claude-sim-oauth-token; chmod 644 ~/.claude-sim-oauth-token"));
    assert!(scratch.exits(2, &format!("{RUN} --live")).contains("chmod 600"));
    assert!(!scratch.root.join("given").exists());
    scratch.ok(&format!("chmod 600 ~/.claude-sim-oauth-token; {RUN} --live"));
    assert!(scratch.read("given").contains(&format!("CLAUDE_CODE_OAUTH_TOKEN={TOKEN}\n")));
}

#[test]
fn a_live_token_reaches_the_host_alone() {
    let head = "allow = ['git status']\nsetup = ['test -z \"$CLAUDE_CODE_OAUTH_TOKEN\"']";
    let scratch = bench(&small(head, "kind = 'command'\nrun = 'grep OAUTH leak; exit 1'"), LIVE_HOST);
    let report = report(&scratch, 1, &format!("CLAUDE_CODE_OAUTH_TOKEN={TOKEN} {RUN} --live --max-cost 3 --out out"));
    assert_eq!((&report["mode"], &report["trials"], &report["cost_usd"]), (&"live".into(), &2.into(), &0.5.into()));
    let (shown, given) = (scratch.read("stderr"), scratch.read("given"));
    assert!(shown.contains("$3.00 in all, $1.50 a session") && shown.contains("git status"), "{shown}");
    assert!(given.contains("--max-budget-usd 1.5") && given.contains(TOKEN), "{given}");
    assert_eq!(left_behind(&scratch), 2);
    scratch.ok("grep -rl 'OAUTH_TOKEN=.token.' \"$TMPDIR\"");
    scratch.exits(1, &format!("grep -r {TOKEN} out stderr \"$TMPDIR\""));
}

#[test]
fn an_existing_login_is_used_only_when_asked_for() {
    let scratch = bench(&small("", "kind = 'file'\npath = 'leak'"), LIVE_HOST);
    scratch.ok(&format!("{RUN} --live --use-login --trials 1"));
    let given = scratch.read("given");
    assert!(given.contains(&format!("HOME={}\n", scratch.home.display())), "{given}");
    assert!(given.contains("--setting-sources project,local"), "{given}");
}
