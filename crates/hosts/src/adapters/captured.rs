//! Every payload in `tests/fixtures/hosts` and the event that it must become.

use super::{antigravity, claude, codex, copilot, cursor, droid, gemini, opencode, pi, qwen, vscode};
use crate::{Call, CallResult, Change, Event, Host, Kind, Payload, Tool};
use serde_json::Value;
use std::path::{Path, PathBuf};

pub fn folder(host: Host) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/hosts").join(host.name())
}

/// A fixture, with the transcript beside it in place of the one that it names.
pub fn fixture(host: Host, name: &str) -> Value {
    let text = std::fs::read_to_string(folder(host).join(format!("{name}.json"))).unwrap();
    let mut payload: Value = serde_json::from_str(&text).unwrap();
    for key in ["transcript_path", "agent_transcript_path", "transcriptPath"] {
        if let Some(path) = payload.get_mut(key).filter(|path| path.is_string()) {
            *path = folder(host).join("transcript.jsonl").to_str().into();
        }
    }
    payload
}

pub fn event(host: Host, payload: &Value) -> Event {
    Payload::parse(host, None, payload.to_string().as_bytes()).unwrap().event().unwrap()
}

pub fn summary(event: &Event) -> String {
    let kind = match &event.kind {
        Kind::SessionStart { cleared, .. } => format!("start{}", flag(*cleared, " cleared")),
        Kind::Prompt(text) => format!("prompt {text}"),
        Kind::Finished(calls) => {
            format!("finished{}", calls.iter().map(|call| ending(&call.result)).collect::<String>())
        }
        Kind::BeforeTool(call) => format!("before {}", tool(call)),
        Kind::AfterTool(_, result) => format!("after{}", ending(result)),
        Kind::Stop(stop) => format!(
            "stop {:?}{}{}{}{}",
            stop.message,
            stop.running.iter().map(|line| format!(" running {line}")).collect::<String>(),
            flag(stop.subagent_running, " waiting"),
            flag(stop.message_accumulates, " accumulated"),
            stop.finished.iter().map(|call| format!(" {}", call.result.exit.unwrap())).collect::<String>(),
        ),
        Kind::SessionEnd => "end".into(),
        Kind::SettingsChanged(path) => format!("settings {}", path.display()),
        Kind::Ignored => "ignored".into(),
    };
    format!("{}{kind}", flag(event.is_subagent, "child "))
}

fn flag(on: bool, text: &str) -> &str {
    if on { text } else { "" }
}

fn ending(result: &CallResult) -> String {
    let exit = result.exit.map_or("?".into(), |code| code.to_string());
    let output = result.output.lines().last().map(|line| format!(" | {}", line.get(..30).unwrap_or(line).trim()));

    format!(" {exit}{}{}", flag(result.still_running, " running"), output.unwrap_or_default())
}

fn tool(call: &Call) -> String {
    let change = |change: &Change| match change {
        Change::Write(text) => format!("= {text:?}"),
        Change::Replace(all) => all.iter().map(|one| format!("{:?}>{:?}", one.old, one.new)).collect(),
        other => format!("{other:?}"),
    };
    match &call.tool {
        Tool::Shell { line, cwd, background, .. } => format!("{}$ {line}{}", cwd.display(), flag(*background, " &")),
        Tool::Edit(edits) => {
            let each = edits.iter().map(|edit| format!("{} {}", edit.path.display(), change(&edit.change)));
            each.collect::<Vec<_>>().join(", ")
        }
        other => format!("{other:?}"),
    }
}

/// Each row is a fixture's name and its summary. Every fixture must have one.
fn check(host: Host, table: &str) {
    let rows: Vec<_> = table.trim().lines().map(|row| row.trim().split_once(' ').unwrap()).collect();
    let wrong: Vec<_> = rows
        .iter()
        .map(|(name, expected)| (name, expected.trim(), summary(&event(host, &fixture(host, name)))))
        .filter(|(_, expected, got)| expected != got)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
    let files = std::fs::read_dir(folder(host)).unwrap().map(|file| file.unwrap().path());
    assert_eq!(rows.len(), files.filter(|file| file.extension().unwrap() == "json").count());
}

#[test]
fn claude_code() {
    check(
        claude::HOST,
        r#"
        session-start-startup                     start
        session-start-compact                     start
        session-start-clear                       start cleared
        user-prompt-submit                        prompt go
        pre-bash                                  before /project$ echo hi; echo err >&2
        post-bash-ok                              after 0 | err
        failure-bash-exit-3                       after 3 | bad
        post-bash-exit-1-counted-as-success       after 1
        post-bash-pipe-hides-failure              after 0
        post-bash-timeout-moved-to-background     after ? running | started
        failure-bash-timeout-background-disabled  after ? | started
        pre-bash-background                       before /project$ ./slow.sh &
        post-bash-background                      after ? running
        stop-background-shell-running             stop "Waiting." running ./slow.sh
        prompt-task-notification-failed           finished 1
        prompt-task-notification-completed        finished 0
        prompt-task-notification-subagent         finished ?
        post-bash-large-output                    after 0 | ... [output truncated] ...
        post-bash-cd                              after 0 | /project/sub
        pre-write                                 before /project/a.txt = "one\ntwo\n"
        pre-edit                                  before /project/a.txt "two">"2"
        post-edit                                 after 0
        pre-notebook-edit                         before /project/n.ipynb Other
        pre-read                                  before Harmless
        failure-read-missing                      after 1
        pre-agent                                 before Harmless
        post-agent-background                     after 0
        subagent-start                            child ignored
        subagent-pre-bash                         child before /project$ pwd
        subagent-pre-write                        child before /project/s.txt = "s"
        subagent-stop                             child stop "Sub done."
        subagent-stop-from-compaction             child ignored
        stop-background-subagent-running          stop "Done." waiting
        pre-monitor                               before /project$ ./m.sh &
        stop-first                                stop "Done."
        stop-without-message                      stop ""
        session-end                               end
        config-change                             settings /project/.claude/settings.local.json
        "#,
    );
}

#[test]
fn codex_cli() {
    check(
        codex::HOST,
        r#"
        session-start                start
        session-start-ephemeral      start
        prompt                       prompt Fix a.txt
        pre-shell-ok                 before /project$ echo ok
        post-shell-ok                after 0 | ok
        post-shell-exit-3            after 3 | err
        pre-shell-workdir            before /project/sub$ pwd
        post-shell-workdir           after 0 | /project/sub
        post-shell-yielded-exit-4    after 4 | late
        post-shell-tty-exit-6        after 6 | exit
        pre-apply-patch              before /project/a.txt "one">"two", /project/b.txt = "new\n"
        post-apply-patch             after 0
        pre-shell-heredoc-patch      before Harmless
        pre-nested-apply-patch       before /project/c.txt = "c\n"
        post-code-mode-shell-exit-3  after 3 | out
        permission-request           ignored
        pre-spawn-agent              before Harmless
        subagent-start               child ignored
        pre-subagent-shell-exit-2    child before /project$ echo $CODEX_SESSION_ID $CODEX_THREAD_ID; exit 2
        post-subagent-shell-exit-2   child after 2 | 01a2ace0-6a8c-7402-977c-4041f6
        subagent-stop                child stop "Child done." 2
        stop                         stop "Done." 0 3 0 4
        session-end                  end
        "#,
    );
}

#[test]
fn gemini_cli() {
    check(
        gemini::HOST,
        r#"
        session-start                     start
        prompt                            prompt Fix a.txt
        pre-shell-ok                      before /project$ echo ok
        post-shell-ok                     after 0 | ok
        post-shell-exit-3                 after 3 | err
        pre-shell-workdir                 before /project/sub$ pwd
        post-shell-workdir                after 0 | /project/sub
        pre-shell-background              before /project$ sleep 1; exit 4 &
        post-shell-background             after ? running | Command moved to background (P
        post-shell-signal                 after ?
        post-shell-timeout                after ? | started
        post-shell-prints-exit-code-line  after 0 | Exit Code: 9
        post-shell-exit-9                 after 9 | a
        pre-write-file                    before /project/b.txt = "new\n"
        post-write-file                   after 0
        pre-replace                       before /project/a.txt "one">"two"
        post-replace                      after 0
        post-replace-fails                after 1
        pre-invoke-agent                  before Harmless
        post-invoke-agent                 after 0
        notification                      ignored
        stop                              stop "Done." accumulated
        stop-after-block-and-tool         stop "Done.\nDone." accumulated
        session-end                       end
        "#,
    );
}

#[test]
fn qwen_code() {
    check(
        qwen::HOST,
        r#"
        session-start            start
        prompt                   prompt Fix a.txt
        prompt-refired-by-tool   ignored
        prompt-refired-by-block  prompt MARK run the tests
        pre-shell-ok             before /project$ echo ok
        post-shell-ok            after 0 | ok
        post-shell-exit-3        after 3 | err
        post-shell-grep-exit-1   after 1
        pre-shell-workdir        before /project/sub$ pwd
        post-shell-workdir       after 0 | /project/sub
        pre-shell-background     before /project$ sleep 1; exit 4 &
        post-shell-background    after ? running
        post-shell-timeout       after ? | Command timed out after 500ms
        pre-write-file           before /project/b.txt = "new\n"
        post-write-file          after 0
        pre-edit                 before /project/a.txt "one">"two"
        post-edit                after 0
        post-edit-fails          after 1
        pre-agent                before Harmless
        subagent-start           child ignored
        pre-subagent-shell       child before /project$ echo child
        subagent-stop            child stop "Child done."
        stop                     stop "Done."
        "#,
    );
}

#[test]
fn antigravity() {
    check(
        antigravity::HOST,
        r#"
        session-start            start
        first-invocation         prompt Fix a.txt
        later-invocation         ignored
        pre-shell                before /project/sub$ make test
        post-shell-exit-2        after 2 | The command exited with code 0
        post-shell-not-recorded  after ?
        post-without-call        after 0 | ok
        pre-write                before /project/b.txt = "new\n"
        pre-edit-new-name        before /project/a.txt Other
        stop                     stop "Done."
        stop-not-idle            stop "Done." waiting
        stop-cancelled           ignored
        "#,
    );
}

#[test]
fn copilot_cli() {
    check(
        copilot::HOST,
        r#"
        session-start                 start
        prompt                        prompt Fix a.txt
        pre-bash                      before /project$ echo ok
        post-bash-ok                  after 0 | ok
        post-bash-exit-3              after 3 | err
        post-bash-prints-status-line  after 1 | <shellId: 0 completed with exi
        post-bash-large-output        after 7 | ... [output truncated] ...
        post-bash-background          after ? running
        post-read-bash                after 0
        prompt-background-finished    finished
        pre-write                     before /project/b.txt = "new\n"
        post-write                    after 0
        pre-edit                      before /project/a.txt "one">"two"
        post-edit                     after 0
        failure-edit                  after 1
        pre-patch                     before /project/a.txt "one">"two"
        post-patch                    after 0
        subagent-prompt               child ignored
        subagent-pre-bash             child before /project$ echo child
        subagent-own-stop             child ignored
        subagent-stop                 child stop "Child done."
        stop-first                    stop "All tests pass."
        prompt-refired-by-block       prompt MARK run the tests
        stop-after-block              stop "All tests pass."
        session-end                   end
        camel-pre-bash                before /project$ echo ok
        camel-post-bash-exit-3        after 3 | err
        camel-stop                    stop "All tests pass."
        "#,
    );
}

#[test]
fn droid() {
    check(
        droid::HOST,
        r#"
        session-start                   start
        pre-execute                     before /project$ echo ok
        post-execute-ok                 after 0 | ok
        pre-execute-exit-3-has-no-post  before /project$ echo out; echo err >&2; exit 3
        pre-create                      before /project/b.txt = "new\n"
        post-create                     after 0
        pre-edit                        before /project/a.txt "one">"two"
        post-edit                       after 0
        stop-first                      stop "Done."
        stop-after-block                stop ""
        session-end                     end
        "#,
    );
}

#[test]
fn opencode() {
    check(
        opencode::HOST,
        r#"
        prompt                   prompt Fix a.txt
        before-bash              before /project$ echo ok
        after-bash-ok            after 0 | ok
        after-bash-exit-3        after 3 | err
        after-bash-workdir       after 0 | /project/sub
        after-bash-timeout       after ? | </shell_metadata>
        before-write             before /project/b.txt = "new\n"
        after-write              after 0
        before-edit              before /project/a.txt "one">"two"
        after-edit               after 0
        subagent-before-bash     child before /project$ echo child
        stop                     stop "Done."
        prompt-refired-by-block  prompt MARK run the tests
        "#,
    );
}

#[test]
fn pi() {
    check(
        pi::HOST,
        r#"
        session-start       start
        input               prompt Fix a.txt
        call-bash           before /project$ echo ok
        result-bash-ok      after 0 | ok
        result-bash-exit-3  after 3 | err
        call-write          before /project/b.txt = "new\n"
        call-edit           before /project/a.txt "one">"two"
        result-edit         after 0
        before-settle       stop "Done."
        shutdown            end
        "#,
    );
}

#[test]
fn cursor() {
    check(
        cursor::HOST,
        r#"
        session-start          start
        prompt                 prompt Fix a.txt
        pre-shell              before /project/sub$ make test
        post-shell-ok          after 0 | ok
        post-shell-exit-2      after 2 | 1 failed
        post-shell-background  after ? running
        failure-shell          after 1 | 1 failed
        failure-shell-timeout  after ? | Timed out
        pre-write              before /project/b.txt = "new\n"
        response               ignored
        stop                   stop "Done."
        stop-aborted           ignored
        "#,
    );
}

#[test]
fn vscode() {
    check(
        vscode::HOST,
        r#"
        session-start         start
        prompt                prompt Fix a.txt
        pre-terminal          before /project$ make test
        post-terminal         after ? | 3 passed
        post-terminal-exit-2  after 2 | 1 failed
        pre-replace           before /project/a.txt "one">"two"
        pre-edit-camel-case   before /project/a.txt Other
        pre-read              before Harmless
        stop                  stop "Done."
        "#,
    );
}
