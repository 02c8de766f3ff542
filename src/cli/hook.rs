//! `smtw hook HOST [EVENT] [--local|--user|--plugin]`.

use anyhow::{Result, anyhow, ensure};
use smtw_base::text::one_line;
use smtw_hosts::hook::{self, Registered, Reply};
use smtw_hosts::{Answer, Environment, Event, Host, Kind};
use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

/// Far above the largest file that a model can write in one call.
const INPUT_LIMIT: u64 = 64 << 20;

/// Answers one event on standard input. It never fails: hosts read a non-zero status as a block.
pub fn run(args: &[OsString]) {
    let args: Vec<String> = args.iter().map(|arg| arg.to_string_lossy().into_owned()).collect();
    panic::set_hook(Box::new(|_| {}));
    let reply = reply_or_warning(&args, || {
        let by_path = std::env::args_os().next().is_some_and(|program| Path::new(&program).is_absolute());
        let input = read_input()?;
        let registered = Registered::from_arguments(&args, by_path)?;
        hook::respond(&registered, &input, Environment::current(), judge)
    });
    if let Some(json) = reply.stdout {
        let text = if cfg!(windows) { in_ascii(&json.to_string()) } else { json.to_string() };
        let _ = io::stdout().write_all(format!("{text}\n").as_bytes());
    }
    if let Some(notice) = reply.stderr {
        let _ = writeln!(io::stderr(), "{notice}");
    }
}

/// Under `SMTW_SCORECARD=1`, an allowed stop also shows the session's counts.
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

fn reply_or_warning(args: &[String], respond: impl FnOnce() -> Result<Reply>) -> Reply {
    let outcome = panic::catch_unwind(AssertUnwindSafe(respond)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(anyhow!("internal error: {}", message.unwrap_or("a panic")))
    });
    outcome.unwrap_or_else(|error| {
        let why = one_line(&format!("{error:#}"), 400);
        let warning = format!("smtw could not check this step, and let it go on: {why}. Run `smtw doctor`.");
        Reply::notice(args.first().and_then(|name| Host::named(name)), warning)
    })
}

fn read_input() -> Result<Vec<u8>> {
    ensure!(!io::stdin().is_terminal(), hook::usage());
    let mut input = Vec::with_capacity(8 << 10);
    io::stdin().take(INPUT_LIMIT + 1).read_to_end(&mut input)?;
    ensure!(input.len() as u64 <= INPUT_LIMIT, "the host's input is over {} MiB", INPUT_LIMIT >> 20);
    Ok(input)
}

/// Windows PowerShell passes a program's output on in the console's code page.
fn in_ascii(json: &str) -> String {
    let escaped = |unit: u16| if unit < 128 { char::from(unit as u8).into() } else { format!("\\u{unit:04x}") };
    json.encode_utf16().map(escaped).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    #[test]
    fn an_error_or_a_panic_reaches_the_person_and_refuses_nothing() {
        for host in Host::ALL {
            let args = [host.name().to_owned()];
            let failed = reply_or_warning(&args, || Err(anyhow!("disk \x1b full")));
            for reply in [failed, reply_or_warning(&args, || panic!("disk \x1b full"))] {
                let fields = reply.stdout.as_ref().and_then(Value::as_object).cloned().unwrap_or_default();
                assert!(fields.keys().all(|key| key == "systemMessage" || key == "notice"), "{reply:?}");
                let shown = reply.stderr.as_deref().or(fields.values().next().and_then(Value::as_str));
                assert!(shown.unwrap().contains(r"disk \u{1b} full"), "{reply:?}");
            }
        }
    }

    #[test]
    fn escaping_keeps_the_json_the_same() {
        let reply = json!({"reason": "검증 😀 \"a\""});
        let text = in_ascii(&reply.to_string());
        assert!(text.is_ascii());
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), reply);
    }
}
