//! An agent's CLI, run headless in an empty folder, under whatever sign-in the person has given it.

use super::api::{anthropic_usage, count};
use super::brief::INSTRUCTIONS;
use super::{NoVerdict, Remedy, Reply, Usage};
use crate::output::telling_line;
use anyhow::{Context, Result, bail};
use serde_json::Value;
use smtw_base::process::{self, Ending, Finished};
use smtw_project::config::settle::VerifierSettings;
use std::process::Command;

pub fn claude_code(settings: &VerifierSettings, brief: &str) -> Result<Reply> {
    let no_extras = ["--tools", "", "--strict-mcp-config", "--settings", r#"{"disableAllHooks":true}"#];
    // On Windows npm installs a `.cmd` file, which cannot be given an argument with a line break.
    let instructions = INSTRUCTIONS.replace('\n', " ");
    let arguments = ["-p", "--output-format", "json", "--no-session-persistence", "--system-prompt", &instructions];
    let finished = run(settings, "claude", &[&arguments[..], &no_extras].concat(), brief)?;
    // With `verbose` in the person's settings it prints a list of every message.
    let printed = events(&finished).into_iter().flat_map(|event| event.as_array().cloned().unwrap_or(vec![event]));
    let Some(result) = printed.rev().find(|event| event["type"] == "result") else { bail!(failure(&finished)) };
    let text = result["result"].as_str().unwrap_or_default().to_owned();
    let whole = result["subtype"] == "success" && result["is_error"] != true && result["stop_reason"] != "max_tokens";
    Ok(Reply {
        cut_off: (!whole || finished.ending != Ending::Exited(0)).then(|| unfinished("claude", &text)),
        model: result["modelUsage"].as_object().and_then(|models| models.keys().next_back().cloned()),
        usage: anthropic_usage(&result["usage"]),
        text,
    })
}

pub fn codex(settings: &VerifierSettings, brief: &str) -> Result<Reply> {
    let arguments = ["exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"];
    let finished =
        run(settings, "codex", &arguments, &format!("{INSTRUCTIONS}\n\nUse no tools. The document:\n{brief}"))?;
    let events = events(&finished);
    let last = |kind: &str| events.iter().rfind(|event| event["type"] == kind);
    let Some(completed) = last("turn.completed").filter(|_| finished.ending == Ending::Exited(0)) else {
        let told = last("turn.failed").and_then(|event| event["error"]["message"].as_str());
        bail!(told.map_or_else(|| failure(&finished), |why| unfinished("codex", why)));
    };
    let message = events.iter().rfind(|event| event["item"]["type"] == "agent_message");
    let usage = &completed["usage"];
    Ok(Reply {
        text: message.and_then(|event| event["item"]["text"].as_str()).unwrap_or_default().to_owned(),
        usage: Usage { input_tokens: count(&usage["input_tokens"]), output_tokens: count(&usage["output_tokens"]) },
        ..Reply::default()
    })
}

fn run(settings: &VerifierSettings, usual: &str, arguments: &[&str], input: &str) -> Result<Finished> {
    let name = settings.program.as_deref().unwrap_or(usual);
    let program = which::which(name).with_context(|| format!("`{name}` is not installed"))?;
    let _interrupts = process::defer_interrupts();
    let folder = tempfile::tempdir()?;
    let mut command = Command::new(program);
    command.args(arguments).args(settings.model.iter().flat_map(|model| ["--model", model])).current_dir(folder.path());
    let options = process::Options {
        timeout: Some(settings.timeout()),
        split_stderr: true,
        stdin: Some(input.into()),
        echo: false,
    };
    process::run(command, &options).with_context(|| format!("could not start `{name}`"))
}

fn events(finished: &Finished) -> Vec<Value> {
    finished.output.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

fn unfinished(program: &str, why: &str) -> NoVerdict {
    let is_too_long = why.contains("too long") || why.contains("context window");
    NoVerdict::new(
        if is_too_long { Remedy::LessInput } else { Remedy::Retry },
        format!("{program} did not finish: {why}"),
    )
}

fn failure(finished: &Finished) -> NoVerdict {
    let seen = telling_line(&format!("{}\n{}", finished.output, finished.stderr));
    match finished.ending {
        Ending::TimedOut => NoVerdict::new(Remedy::MoreTime, "the CLI timed out"),
        _ => NoVerdict::new(Remedy::Retry, format!("the CLI gave no result: {seen}")),
    }
}
