//! Claude Code's transcripts: one record for each block of a message.

use super::{Before, Format, Happening, Relocation, Sink, Skipped, each_record, number_after, plain};
use crate::adapters::claude::{HOST, tool_named};
use crate::event::{Call, CallResult, FinishedCall, Stop, Tool};
use crate::json::{list, string, text};
use crate::reading::{notification, tools};
use serde::Deserialize;
use serde_json::Value;
use std::collections::{HashMap, HashSet};
use std::io;
use std::path::Path;

pub(super) const FORMAT: Format = Format {
    host: HOST,
    folder: "projects",
    heading: |record| Some((text(record, "sessionId")?, text(record, "cwd")?)),
    read,
};

/// Records that say nothing of the work.
const BOOKKEEPING: &str = "agent-name ai-title bridge-session custom-title file-history-snapshot last-prompt mode \
                           permission-mode pr-link queue-operation summary";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    r#type: String,
    subtype: String,
    timestamp: Option<String>,
    cwd: Option<String>,
    is_sidechain: bool,
    is_meta: bool,
    is_compact_summary: bool,
    message: Value,
    tool_use_result: Value,
    attachment: Attachment,
    #[serde(rename = "parentToolUseID")]
    parent_call: Option<String>,
    data: Progress,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attachment {
    /// What was typed, or what finished, while the agent was busy.
    prompt: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Progress {
    /// Older releases put a subagent's records here.
    message: Value,
}

struct Reader<'a> {
    file: &'a Path,
    relocation: &'a Relocation,
    sink: Sink<'a>,
    /// Calls that have no result yet, with the tool's name.
    open: HashMap<String, (String, Tool)>,
    /// Calls that were read. A resumed session repeats its records.
    seen: HashSet<String>,
    /// The calls that started a subagent whose own calls were shown.
    shown: HashSet<String>,
    /// Background tasks by id: the call, and its line unless it is a subagent.
    running: HashMap<String, (String, Option<String>)>,
    will_wake: bool,
    /// The agent's latest words and their time, unless a call followed them.
    last_words: Option<(String, Option<String>)>,
    turn_is_over: bool,
}

fn read(file: &Path, relocation: &Relocation, sink: Sink) -> io::Result<Skipped> {
    let mut reader = Reader {
        file,
        relocation,
        sink,
        open: HashMap::new(),
        seen: HashSet::new(),
        shown: HashSet::new(),
        running: HashMap::new(),
        will_wake: false,
        last_words: None,
        turn_is_over: false,
    };
    let skipped = each_record(file, |record| reader.take(record))?;
    // A transcript can end in the middle of a turn.
    if reader.turn_is_over {
        reader.stop();
    }
    Ok(skipped)
}

impl Reader<'_> {
    fn take(&mut self, record: Record) -> bool {
        match record.r#type.as_str() {
            "assistant" => self.assistant(&record),
            "user" => self.user(&record),
            "system" if matches!(record.subtype.as_str(), "stop_hook_summary" | "turn_duration") => self.stop(),
            "attachment" => _ = self.notified(&plain(&record.attachment.prompt)),
            "progress" if record.data.message.is_object() => {
                self.shown.extend(record.parent_call);
                let inner = serde_json::from_value::<Record>(record.data.message);
                return inner.is_ok_and(|inner| self.take(Record { is_sidechain: true, cwd: record.cwd, ..inner }));
            }
            "system" | "progress" => {}
            other => return BOOKKEEPING.split(' ').any(|kind| kind == other),
        }
        true
    }

    fn assistant(&mut self, record: &Record) {
        let message = &record.message;
        for block in list(&message["content"]) {
            if block["type"] == "tool_use" && self.seen.insert(string(&block["id"])) {
                let name = string(&block["name"]);
                let tool = tool_named(&name, &block["input"], Path::new("")).unwrap_or(Tool::Harmless);
                let tool = self.relocation.tool(tool, &self.relocation.folder(record.cwd.as_deref()));
                self.open.insert(string(&block["id"]), (name, tool));
                self.last_words.take_if(|_| !record.is_sidechain);
            } else if let Some(words) = text(block, "text").filter(|_| !record.is_sidechain) {
                let is_final = message["model"] != "<synthetic>" && message["stop_reason"] != "tool_use";
                self.last_words = is_final.then(|| (self.relocation.text(words), record.timestamp.clone()));
                self.turn_is_over = message["stop_reason"] == "end_turn";
            }
        }
    }

    fn user(&mut self, record: &Record) {
        let content = &record.message["content"];
        let mut results = list(content).iter().filter(|block| block["type"] == "tool_result").peekable();
        if results.peek().is_some() {
            return results.for_each(|result| self.result(result, &record.tool_use_result));
        }
        let said = plain(content);
        if record.is_sidechain || record.is_compact_summary || record.is_meta && !said.starts_with("Stop hook") {
            return;
        }
        if said.starts_with("[Request interrupted") {
            self.last_words = None;
            return;
        }
        self.stop();
        let is_the_hosts = said.trim_start().starts_with('<') && !said.contains("<command-name>");
        if said.trim_start().starts_with("<bash-input>") {
            // The person ran a command of their own.
            (self.sink)(Happening::UnseenWork);
        } else if !self.notified(&said) && !is_the_hosts && !record.is_meta {
            self.will_wake = false;
            (self.sink)(Happening::Prompt(said));
        }
    }

    fn result(&mut self, result: &Value, details: &Value) {
        let id = string(&result["tool_use_id"]);
        let Some((name, tool)) = self.open.remove(&id) else { return };
        let failed = result["is_error"] == true;
        match name.as_str() {
            "Agent" | "Task" if !failed => return self.delegated(id, details),
            "Read" => {
                let file = text(&details["file"], "filePath").map(|file| self.relocation.folder(Some(file)));
                file.into_iter().for_each(|file| (self.sink)(Happening::Read(file)));
            }
            "ScheduleWakeup" | "CronCreate" | "Monitor" => self.will_wake = true,
            "TaskOutput" | "BashOutput" if matches!(text(&details["task"], "status"), Some("completed" | "failed")) => {
                let task = &details["task"];
                let output = self.relocation.text(&string(&task["output"]));
                let result =
                    CallResult { exit: crate::json::status(&task["exitCode"]), output, ..CallResult::default() };
                self.finish(&string(&task["task_id"]), result);
            }
            "TaskStop" | "KillShell" => self.finish(&string(&details["task_id"]), CallResult::default()),
            _ => {}
        }
        let before = match details["originalFile"].as_str() {
            _ if details["type"] == "create" => Before::Absent,
            Some(text) if !text.is_empty() => Before::Text(text.into()),
            _ => Before::Unknown,
        };
        let outcome = match &tool {
            Tool::Harmless => None,
            Tool::Shell { line, .. } if matches!(name.as_str(), "Bash" | "PowerShell") => {
                self.shell(&id, line, &plain(&result["content"]), failed, details)
            }
            _ if failed => None,
            _ => Some(tools::result_of(&tool, &result["content"], true)),
        };
        if let Some(result) = outcome {
            (self.sink)(Happening::Call { call: Call { id, tool }, result, before });
        }
    }

    /// `None` if the command was refused, and so never ran.
    fn shell(&mut self, id: &str, line: &str, shown: &str, failed: bool, details: &Value) -> Option<CallResult> {
        if failed {
            let (first, output) = shown.split_once('\n').unwrap_or((shown, ""));
            let exit = Some(number_after(first, "Exit code ")?);
            return Some(CallResult { exit, output: self.relocation.text(output), ..CallResult::default() });
        }
        let launched = || shown.split_once("running in background with ID: ")?.1.split(['.', ' ', '\n']).next();
        if let Some(task) = text(details, "backgroundTaskId").or_else(launched) {
            self.running.insert(task.into(), (id.into(), Some(line.into())));
            return Some(CallResult { still_running: true, ..CallResult::default() });
        }
        // The rest of a long output was in a file that is gone.
        if shown.starts_with("<persisted-output>") {
            (self.sink)(Happening::UnseenWork);
        }
        let streams: Vec<&str> = ["stdout", "stderr"].iter().filter_map(|key| text(details, key)).collect();
        let output = if details["stdout"].is_string() { streams.join("\n") } else { shown.into() };
        let exit = (details["interrupted"] != true).then(|| i32::from(details["returnCodeInterpretation"].is_string()));
        Some(CallResult { exit, output: self.relocation.text(&output), ..CallResult::default() })
    }

    fn delegated(&mut self, id: String, details: &Value) {
        let agent = string(&details["agentId"]);
        if details["isAsync"] == true {
            self.running.insert(agent, (id, None));
        } else if self.shown.remove(&id) || self.read_subagent(&agent) {
            return;
        }
        (self.sink)(Happening::UnseenWork);
    }

    /// Whether the subagent has a transcript of its own, and all of it was read.
    fn read_subagent(&mut self, agent: &str) -> bool {
        let file = self.file.with_extension("").join(format!("subagents/agent-{agent}.jsonl"));
        agent.chars().all(char::is_alphanumeric)
            && each_record(&file, |record| self.take(Record { is_sidechain: true, ..record }))
                .is_ok_and(|skipped| skipped.damaged_lines == 0)
    }

    /// Whether this text tells of background work that has ended.
    fn notified(&mut self, said: &str) -> bool {
        let Some(notifications) = notification::all_in(said) else { return false };
        for task in notifications.filter_map(|notification| notification.field("task-id")) {
            // Its output went to a file.
            if self.running.contains_key(&task) {
                self.finish(&task, CallResult::default());
                (self.sink)(Happening::UnseenWork);
            }
        }
        true
    }

    fn finish(&mut self, task: &str, result: CallResult) {
        match self.running.remove(task) {
            Some((id, Some(_))) => (self.sink)(Happening::Finished(FinishedCall { id, result })),
            Some((_, None)) => (self.sink)(Happening::UnseenWork),
            None => {}
        }
    }

    fn stop(&mut self) {
        let Some((message, time)) = self.last_words.take() else { return };
        let stop = Stop {
            message,
            running: self.running.values().filter_map(|(_, line)| line.clone()).collect(),
            subagent_running: self.running.values().any(|(_, line)| line.is_none()),
            wakeup_scheduled: self.will_wake,
            ..Stop::default()
        };
        (self.sink)(Happening::Stop { stop, time });
    }
}
