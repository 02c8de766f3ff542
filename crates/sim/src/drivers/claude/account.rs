//! What Claude Code's output says of the hooks, with their commands from its log.

use super::MARK;
use super::log::{self, End, Logged};
use crate::drivers::{Traces, json_lines, status, string, text};
use crate::hooks::{Account, Batch, Outcome, Run, is_recorder};
use crate::model::text_in;
use serde_json::{Value, json};
use smtw_base::process::Ending;

/// The hooks that the host started for one event, by their ids.
struct Started<'a> {
    label: &'a str,
    ids: Vec<&'a Value>,
}

pub fn read(traces: &Traces) -> Account {
    let lines: Vec<Value> = json_lines(&traces.finished.output).collect();
    let of_kind = |subtype: &'static str| lines.iter().filter(move |line| line["subtype"] == subtype);
    let (outside, mut logged): (Vec<_>, Vec<_>) = log::runs(traces.log).into_iter().partition(|run| run.is_outside);
    logged.retain(|run| !is_recorder(&run.command));
    let mut batches = Vec::new();
    let silence =
        if traces.finished.ending == Ending::TimedOut { json!({"outcome": "cancelled"}) } else { Value::Null };
    for Started { label, ids } in started(&lines) {
        let (ours, theirs): (Vec<_>, Vec<_>) = of_kind("hook_response")
            .filter(|response| ids.contains(&&response["hook_id"]))
            .partition(|response| is_ours(response));
        // A hook in the background may never be heard from again, and nor is any after one that ends the turn.
        let silent = ids.len().saturating_sub(ours.len() + theirs.len());
        let unanswered = std::iter::repeat_n(&silence, silent.saturating_sub(ours.is_empty().into()));
        let runs = theirs.into_iter().chain(unanswered).map(|response| run(label, response, &mut logged)).collect();
        batches.push(Batch { event: event_of(label).into(), is_recorded: ours.len() + silent > 0, runs });
    }
    let told = lines.iter().filter(|line| line["type"] == "user").map(|line| text_in(&line["message"]));
    batches.extend(outside_batches(&outside, &told.fold(traces.finished.stderr.clone(), |all, one| all + "\0" + &one)));

    let init = of_kind("init").next();
    let errors = init.and_then(|init| init["plugin_errors"].as_array()).into_iter().flatten();
    let errors = errors.map(|error| format!("the plugin {}: {}", text(&error["plugin"]), text(&error["message"])));
    let commands = init.and_then(|init| init["slash_commands"].as_array());
    Account {
        shown: init.map(|_| of_kind("informational").map(|line| format!("{}\n", text(&line["content"]))).collect()),
        faults: errors.chain(log::not_loaded(traces.log)).collect(),
        commands: commands.map(|names| names.iter().filter_map(string).collect()),
        halted: lines.iter().any(|line| text(&line["terminal_reason"]).contains("hook")),
        batches,
    }
}

fn is_ours(response: &Value) -> bool {
    text(&response["stderr"]).trim_end().ends_with(MARK)
}

fn event_of(label: &str) -> &str {
    label.split(':').next().unwrap_or_default()
}

/// An event's hooks start together. The next one's come after a message, or once ours or all of these have answered.
fn started(lines: &[Value]) -> Vec<Started<'_>> {
    let (mut found, mut open, mut waiting) = (Vec::<Started>::new(), 0, Vec::new());
    for line in lines {
        let (label, id) = (text(&line["hook_name"]), &line["hook_id"]);
        match text(&line["subtype"]) {
            "hook_started" => {
                let is_running = |event: &Started| event.ids.iter().any(|id| waiting.contains(id));
                match found[open..].iter_mut().rfind(|event| event.label == label && is_running(event)) {
                    Some(event) => event.ids.push(id),
                    None => found.push(Started { label, ids: vec![id] }),
                }
                waiting.push(id);
            }
            "hook_response" if is_ours(line) => {
                let event = found.iter().find(|event| event.ids.contains(&id));
                waiting.retain(|other| !event.is_some_and(|event| event.ids.contains(other)));
            }
            "hook_response" => waiting.retain(|other| *other != id),
            _ if line["type"] != "system" => open = found.len(),
            _ => {}
        }
    }
    found
}

/// The log has no ids, so a response gets the first command of its event that ended in the same way.
fn run(label: &str, response: &Value, logged: &mut Vec<Logged>) -> Run {
    let (code, outcome) = (status(&response["exit_code"]), text(&response["outcome"]));
    let end = if outcome == "cancelled" { Some(End::TimedOut) } else { code.map(End::Status) };
    let find = |fits: &dyn Fn(End) -> bool| logged.iter().position(|run| run.label == label && fits(run.end));
    let at = find(&|logged| Some(logged) == end).or_else(|| find(&|logged| logged == End::Background));
    let named = at.or_else(|| find(&|_| code.is_some())).map(|at| logged.remove(at));
    let stderr = text(&response["stderr"]);
    let code = match named.as_ref().map(|named| named.end) {
        Some(End::Status(code)) => Some(code),
        _ => code.or((outcome == "success").then_some(0)),
    };
    let in_background = named.as_ref().is_some_and(|named| named.end == End::Background);
    let run =
        Run::exited(&named.map(|named| named.command).unwrap_or_default(), code, text(&response["stdout"]), stderr);
    match outcome {
        "error" if code != Some(2) => Run { outcome: Outcome::Failed, ..run },
        "cancelled" if !in_background => Run { outcome: Outcome::TimedOut, status: None, ..run },
        "error" | "success" if !in_background => Run { outcome: Outcome::Answered, ..run },
        // The host does not wait for it, so it can refuse nothing.
        _ => Run { outcome: Outcome::Agreed, status: None, ..run },
    }
}

/// `told` has `[COMMAND] failed: STDERR` for each that failed.
fn outside_batches(logged: &[Logged], told: &str) -> Vec<Batch> {
    let mut groups = Vec::<Vec<&Logged>>::new();
    for run in logged {
        let latest = groups.iter_mut().rfind(|group| group[0].label == run.label);
        match latest.filter(|group| group.iter().all(|other| other.command != run.command)) {
            Some(group) => group.push(run),
            None => groups.push(vec![run]),
        }
    }
    let run = |Logged { command, end, .. }: &Logged| {
        let stderr = told.split_once(&format!("[{command}] failed: ")).map_or("", |(_, rest)| rest);
        let stderr = ["\0", "\nSessionEnd hook", "\nPreCompact", "\nPostCompact", "</local-command"]
            .iter()
            .fold(stderr, |text, next| text.split(next).next().unwrap_or_default());
        match end {
            End::Status(code) => Run::exited(command, Some(*code), "", stderr),
            End::TimedOut => Run { handler: command.clone(), outcome: Outcome::TimedOut, ..Run::default() },
            End::Background => Run { handler: command.clone(), outcome: Outcome::Agreed, ..Run::default() },
        }
    };
    groups.iter().map(|group| Batch::of(event_of(&group[0].label), group.iter().copied().map(run).collect())).collect()
}
