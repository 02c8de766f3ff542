use super::*;
use smtw_hosts::Host;

const HEAD: &str = "schema_version = 1\ntitle = 't'\n";
const SESSION: &str = "[[session]]\nname = 's'\nprompt = 'check the widget'\n\
    turns = [{ shell = 'true', id = 'call' }, { say = 'Done.', id = 'end' }]\n";
const SIGNAL: &str = "[[signal]]\nname = 'n'\nkind = 'file'\npath = 'a'\n";

#[track_caller]
fn refused(text: &str, says: &str) {
    let error = format!("{:#}", Scenario::parse("x", None, text).expect_err(text));
    assert!(error.contains(says), "{text}\nwas refused with: {error}");
}

#[test]
fn the_shipped_scenarios_are_valid() {
    assert_eq!(load_all(&[]).unwrap().len(), 5);
    assert_eq!(Scenario::parse("starter", None, STARTER).unwrap().signals.len(), 3);
    let examples = ["unit-test-skill", "component-test-skill", "handoff-harness"]
        .map(|name| PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../examples").join(name));
    assert_eq!(load_all(&examples).unwrap().len(), 3);
}

#[test]
fn a_built_in_scenario_has_a_short_name() {
    assert_eq!(load_all(&["SC4".into()]).unwrap()[0].id, "sc4-hooks");
    assert!(load_all(&["sc9".into()]).unwrap_err().to_string().contains("sc1-init"));
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let text = format!("\u{feff}{}", STARTER.replace('\n', "\r\n"));
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let clean = Scenario::parse("starter", None, STARTER).unwrap();
    for bytes in [text.into_bytes(), utf16] {
        std::fs::write(folder.path().join("a.toml"), bytes).unwrap();
        assert_eq!(load_all(&[folder.path().into()]).unwrap()[0].fixture.files, clean.fixture.files);
    }
}

#[test]
fn a_signal_that_could_not_fail_or_be_read_is_refused() {
    for (signal, says) in [
        ("kind = 'reply'", "unknown variant `reply`"),
        ("kind = 'file'\npath = 'a'\ncontain = 'x'", "unknown field `contain`"),
        ("kind = 'file'\npath = '../a'", "inside the project"),
        ("kind = 'file'\npath = 'a'\ncontains = ''", "empty text"),
        ("kind = 'file'\npath = 'a'\nmatches = '('", "not a regular expression"),
        ("kind = 'file'\npath = { nobody = 'a' }", "unknown host `nobody`"),
        ("kind = 'file'\npath = 'a'\nsession = 'other'", "no session is named"),
        ("kind = 'file'\npath = 'a'\nmin_pass_rate = 0", "above 0"),
        ("kind = 'file'\npath = 'a'\nonly = { hosts = ['claude'], because = 'x' }", "unknown host `claude`"),
        ("kind = 'absent'\npath = 'a'\ncontains = 'x'", "takes no `contains`"),
        ("kind = 'unchanged'\npaths = []", "`paths` is empty"),
        ("kind = 'git'", "give `clean`"),
        ("kind = 'golden'\nfile = 'g'", "either `paths` or `run`"),
        ("kind = 'hook'\nevent = 'stop'\ncommand = 'x'", "have a `command`"),
        ("kind = 'sent'", "give `contains`"),
        ("kind = 'sent'\ncontains = 'widget'", "is in the prompt"),
        ("kind = 'sent'\nmatches = 'w.dget'", "is in the prompt"),
        ("kind = 'sent_back'\nturn = 'missing'", "no turn has"),
        ("kind = 'sent_back'\nturn = 'call'", "must be a `say`"),
        ("kind = 'denied'\nturn = 'end'\ncontains = 'x'", "must be a call"),
        ("kind = 'blocked'\nturn = 'call'", "must be a `prompt`"),
        ("kind = 'shown'", "give `contains`"),
        ("kind = 'stopped'\nturn = 'end'\nhandler = ''", "empty `handler`"),
        ("kind = 'written_tests'\nrun = 'x'\nsources = 'a'\nscorers = ['neat']", "`no_snapshots`"),
    ] {
        refused(&format!("{HEAD}{SESSION}[[signal]]\nname = 'n'\n{signal}"), says);
    }
}

#[test]
fn a_scenario_that_could_not_be_played_is_refused() {
    for (head, says) in [
        ("allow = ['*']", "first words"),
        ("timeout = 0", "at least 1"),
        ("fixture = { from = 'no-such-folder' }", "no folder"),
        ("fixture = { files = { '/etc/x' = '' } }", "inside the project"),
        ("set_up = []", "unknown field `set_up`"),
    ] {
        refused(&format!("{HEAD}{head}\n{SESSION}{SIGNAL}"), says);
    }
    for (turns, says) in [
        ("{ shell = 'true' }", "must be a `say`"),
        ("{ say = 'a', shell = 'b' }", "a turn is one of"),
        ("{ shell = 'true' }, { prompt = 'more' }, { say = 'a' }", "must be a `say`"),
        ("{ agent = 'a', prompt = 'p', turns = [{ shell = 'true' }] }, { say = 'a' }", "must be a `say`"),
        ("{ agent = 'a', prompt = 'p', turns = [{ compact = true }] }, { say = 'a' }", "a subagent has no"),
        ("{ say = 'a', again = true }, { say = 'b' }", "no turn can follow"),
        ("{ shell = 'a', again = true }, { say = 'b' }", "a turn is one of"),
        ("{ edit = 'a', old = 'x', new = 'x' }, { say = 'a' }", "differs from `new`"),
        ("{ write = 'a' }, { say = 'a' }", "a turn is one of"),
        ("{ write = 'a', from = 'no-such-file' }, { say = 'a' }", "no file"),
        ("{ say = 'a', id = 'x' }, { say = 'b', id = 'x' }", "more than one turn"),
    ] {
        refused(&format!("{HEAD}[[session]]\nname = 's'\nprompt = 'p'\nturns = [{turns}]\n{SIGNAL}"), says);
    }
    refused(&format!("{HEAD}signal = []\n{SESSION}"), "could never fail");
    refused(&format!("schema_version = 2\ntitle = 't'\n{SESSION}{SIGNAL}"), "schema_version = 1");
}

#[test]
fn a_prompt_can_differ_by_host() {
    let session = "[[session]]\nname = 's'\nprompt = { codex_cli = '$go', default = '/go' }\n";
    let scenario = Scenario::parse("x", None, &format!("{HEAD}{session}{SIGNAL}")).unwrap();
    let prompts = ["codex_cli", "qwen_code"].map(|host| scenario.sessions[0].prompt.get(Host::named(host).unwrap()));
    assert_eq!(prompts, [Some("$go"), Some("/go")]);
}
