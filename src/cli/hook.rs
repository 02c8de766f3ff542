//! `smtw hook HOST [EVENT] [--plugin]`.

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;
use smtw_base::text::one_line;
use smtw_hosts::traces::{Registration, Traces};
use smtw_hosts::{Answer, Event, Host, Kind, Payload};
use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

/// Far above the largest file that a model can write in one call.
const INPUT_LIMIT: u64 = 64 << 20;
const USAGE: &str = "a host runs `smtw hook claude_code|codex_cli|gemini_cli|qwen_code|antigravity` with an event on \
                     standard input";

/// Answers one event on standard input. It never fails: hosts read a non-zero status as a block.
pub fn run(args: &[OsString]) {
    let args: Vec<String> = args.iter().map(|arg| arg.to_string_lossy().into_owned()).collect();
    panic::set_hook(Box::new(|_| {}));
    let reply = reply_or_warning(&args, || respond(&args, &read_input()?, judge));
    if let Some(reply) = reply {
        let _ = io::stdout().write_all(format!("{reply}\n").as_bytes());
    }
}

fn judge(event: &Event) -> Result<Answer> {
    let mut answer = smtw_supervise::handle(event)?;
    let is_allowed_stop = matches!(event.kind, Kind::Stop(_)) && answer.refusal.is_none() && !event.is_subagent;
    if is_allowed_stop
        && smtw_project::state::env("SCORECARD").is_some_and(|value| value == "1")
        && let Some((ledger, lang)) = smtw_supervise::ledger_of(event)
    {
        let summary = crate::reporting::history::session_summary(&ledger, lang);
        answer.notice = Some(format!("{}{summary}", answer.notice.map_or("smtw: ".into(), |notice| notice + "\n")));
    }
    Ok(answer)
}

fn reply_or_warning(args: &[String], respond: impl FnOnce() -> Result<Option<Value>>) -> Option<Value> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(respond)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(anyhow!("internal error: {}", message.unwrap_or("a panic")))
    });
    outcome.unwrap_or_else(|error| {
        let why = one_line(&format!("{error:#}"), 400);
        let warning = format!("smtw could not check this step, and let it go on: {why}. Run `smtw doctor`.");
        // Every host but one shows the same form, which is the best guess when the name is wrong.
        let host = args.first().and_then(|name| Host::named(name)).unwrap_or(Host::ClaudeCode);
        let reply = Payload::warning(host, &warning);
        if reply.is_none() {
            let _ = writeln!(io::stderr(), "{warning}");
        }
        reply
    })
}

fn read_input() -> Result<Vec<u8>> {
    ensure!(!io::stdin().is_terminal(), USAGE);
    let mut input = Vec::with_capacity(8 << 10);
    io::stdin().take(INPUT_LIMIT + 1).read_to_end(&mut input)?;
    ensure!(input.len() as u64 <= INPUT_LIMIT, "the host's input is over {} MiB", INPUT_LIMIT >> 20);
    Ok(input)
}

fn respond(args: &[String], input: &[u8], judge: impl FnOnce(&Event) -> Result<Answer>) -> Result<Option<Value>> {
    let host = args.first().and_then(|name| Host::named(name)).ok_or_else(|| anyhow!(USAGE))?;
    let (name, registration) = match &args[1..] {
        [] => (None, registration_in_settings()),
        [flag] if flag == "--plugin" => (None, Registration::Plugin),
        [name] if !name.starts_with('-') => (Some(name.as_str()), registration_in_settings()),
        _ => return Err(anyhow!(USAGE)),
    };
    let payload = Payload::parse(host, name, input)?;
    let event = payload.event()?;
    if let Some(reply) = payload.probe_reply() {
        return Ok(Some(reply));
    }

    let traces = Traces::of(&event, host);
    if let Some(traces) = &traces {
        if host == Host::ClaudeCode && traces.already_judged(input, registration) {
            return Ok(None);
        }
        traces.stamp(&payload.name);
    }
    let mut answer = if matches!(event.kind, Kind::Ignored) { Answer::default() } else { judge(&event)? };
    if host == Host::Antigravity {
        if let Some(notice) = &answer.notice {
            let _ = writeln!(io::stderr(), "{notice}");
        }
        if let Some(traces) = &traces {
            defer_advice(traces, &payload, &event.who.session, &mut answer);
        }
    }
    Ok(payload.reply(&answer))
}

fn registration_in_settings() -> Registration {
    let by_path = std::env::args_os().next().is_some_and(|program| Path::new(&program).is_absolute());
    if by_path { Registration::SettingsByPath } else { Registration::Settings }
}

/// For a host that takes advice only before a model call.
fn defer_advice(traces: &Traces, payload: &Payload, session: &str, answer: &mut Answer) {
    if payload.carries_advice() {
        let all = traces.take_advice(session).into_iter().chain(answer.advice.take());
        answer.advice = all.reduce(|held, new| format!("{held}\n{new}"));
    } else if let Some(advice) = answer.advice.take() {
        traces.hold_advice(session, &advice);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn reply(host: &str, judge: fn(&Event) -> Result<Answer>) -> Option<Value> {
        let folder = tempfile::tempdir().unwrap();
        let input =
            json!({"session_id": "s", "conversationId": "s", "cwd": folder.path(), "hook_event_name": "SessionStart"});
        let args = [host.to_owned()];
        reply_or_warning(&args, || respond(&args, input.to_string().as_bytes(), judge))
    }

    #[test]
    fn an_error_or_a_panic_is_a_warning_and_nothing_else() {
        for host in ["claude_code", "codex_cli", "gemini_cli", "qwen_code"] {
            for reply in [reply(host, |_| Err(anyhow!("disk \x1b full"))), reply(host, |_| panic!("disk \x1b full"))] {
                let reply = reply.unwrap();
                assert_eq!(reply.as_object().unwrap().len(), 1);
                assert!(reply["systemMessage"].as_str().unwrap().contains(r"disk \u{1b} full"), "{reply}");
            }
            assert_eq!(reply(host, |_| Ok(Answer::default())), None);
        }
        assert_eq!(reply("antigravity", |_| panic!("any object could deny the call")), None);
    }
}
