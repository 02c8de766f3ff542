//! Codex's transcripts, which hold both what the model sent and what the program did.

use super::{Before, Format, Happening, Relocation, Sink, Skipped, each_record, number_after, plain};
use crate::adapters::codex::HOST;
use crate::event::{Call, CallResult, FinishedCall, Stop, Tool};
use crate::json::{any_text, list, status, string, text};
use crate::reading::{foreign_tool, patch, tools};
use serde::Deserialize;
use serde_json::Value;
use smtw_base::text::quote;
use smtw_syntax::shell::Dialect;
use std::collections::HashMap;
use std::io;
use std::path::Path;

pub(super) const FORMAT: Format = Format {
    host: HOST,
    folder: "sessions",
    heading: |record| {
        let about = Some(&record["payload"]).filter(|_| record["type"] == "session_meta")?;
        Some((text(about, "id")?, text(about, "cwd")?))
    },
    read,
};

#[derive(Deserialize)]
struct Record {
    r#type: String,
    timestamp: Option<String>,
    payload: Value,
}

struct Reader<'a> {
    relocation: &'a Relocation,
    sink: Sink<'a>,
    cwd: Option<String>,
    /// Calls that have no result yet.
    open: HashMap<String, Tool>,
    /// Commands that outlasted their call, by their terminal's number: the call, and the output so far.
    terminals: HashMap<i32, (String, String)>,
    /// The terminal that each open poll asks about.
    polls: HashMap<String, i32>,
    /// A turn's end is told twice.
    has_stopped: bool,
}

fn read(file: &Path, relocation: &Relocation, sink: Sink) -> io::Result<Skipped> {
    let mut reader = Reader {
        relocation,
        sink,
        cwd: None,
        open: HashMap::new(),
        terminals: HashMap::new(),
        polls: HashMap::new(),
        has_stopped: false,
    };
    each_record(file, |record| reader.take(record))
}

impl Reader<'_> {
    fn take(&mut self, Record { r#type, timestamp, payload }: Record) -> bool {
        let item = &payload["item"];
        match (r#type.as_str(), text(&payload, "type").unwrap_or_default()) {
            ("session_meta" | "turn_context", _) => self.cwd = text(&payload, "cwd").map(Into::into),
            (_, "user_message") => self.prompt(string(&payload["message"])),
            (_, "item_completed") if item["type"] == "UserMessage" => self.prompt(plain(&item["content"])),
            (_, "item_completed") if item["type"] == "CommandExecution" => self.ended(&string(&item["id"]), item),
            (_, "exec_command_end") => self.ended(&string(&payload["call_id"]), &payload),
            (_, "function_call" | "custom_tool_call") => self.call(&payload),
            (_, "function_call_output" | "custom_tool_call_output") => {
                self.output(string(&payload["call_id"]), plain(&payload["output"]));
            }
            (_, "agent_message") if payload["phase"] == "final_answer" => self.stop(&payload["message"], timestamp),
            (_, "task_complete") => self.stop(&payload["last_agent_message"], timestamp),
            (kind, _) => return matches!(kind, "event_msg" | "response_item" | "compacted"),
        }
        true
    }

    fn prompt(&mut self, text: String) {
        self.has_stopped = false;
        (self.sink)(Happening::Prompt(text));
    }

    fn call(&mut self, call: &Value) {
        self.has_stopped = false;
        let id = string(&call["call_id"]);
        let name = text(call, "name").unwrap_or_default();
        let input: Value = serde_json::from_str(text(call, "arguments").unwrap_or_default()).unwrap_or_default();
        let here = Path::new("");
        let cwd = self.relocation.folder(self.cwd.as_deref());
        let cwd = self.relocation.path(&cwd, text(&input, "workdir").unwrap_or("."));
        let tool = match (name, line_of(&input)) {
            ("apply_patch", _) => {
                tools::patched(name, text(call, "input").or(text(&input, "input")).unwrap_or_default(), here)
            }
            ("exec_command" | "shell_command" | "shell", Some(line)) if patch::is_whole_line(&line) => {
                tools::patched(name, &line, here)
            }
            ("exec_command" | "shell_command" | "shell", Some(line)) => {
                let dialect = if self.relocation.is_windows() { Dialect::PowerShell } else { Dialect::Posix };
                Tool::Shell { line, dialect, cwd: here.into(), background: false }
            }
            ("write_stdin", _) => return self.polls.extend(status(&input["session_id"]).map(|number| (id, number))),
            // The last runs a script of the model's, which may make calls of its own.
            ("spawn_agent" | "wait_agent" | "wait" | "exec", _) => return (self.sink)(Happening::UnseenWork),
            _ if HOST.profile().is_harmless(name) => return,
            _ => foreign_tool::read(name, &input, here),
        };
        self.open.insert(id, self.relocation.tool(tool, &cwd));
    }

    /// The program's own record of a command's end, which has all of its output.
    fn ended(&mut self, id: &str, end: &Value) {
        let Some(output) = text(end, "aggregated_output") else { return };
        let exit = status(&end["exit_code"]).filter(|&code| code >= 0);
        let result = CallResult { exit, output: self.relocation.text(output), ..CallResult::default() };
        if let Some(tool) = self.open.remove(id) {
            (self.sink)(Happening::Call { call: Call { id: id.into(), tool }, result, before: Before::Unknown });
        } else if self.terminals.extract_if(|_, (call, _)| call.as_str() == id).count() > 0 {
            (self.sink)(Happening::Finished(FinishedCall { id: id.into(), result }));
        }
    }

    /// What the model was shown.
    fn output(&mut self, id: String, shown: String) {
        let (head, body) = shown.split_once("Output:\n").unwrap_or(("", &shown));
        // Early releases wrapped it in JSON.
        let wrapped: Value = serde_json::from_str(&shown).unwrap_or_default();
        let exit = ["exited with code ", "Exit code: "].iter().find_map(|label| number_after(head, label));
        let exit = exit.or(status(&wrapped["metadata"]["exit_code"]));
        let output = self.relocation.text(text(&wrapped, "output").unwrap_or(body));
        if let Some(number) = self.polls.remove(&id) {
            return self.polled(number, exit, &output);
        }
        let Some(tool) = self.open.remove(&id) else { return };
        let terminal = number_after(head, "running with session ID ");
        let result = match tool {
            Tool::Edit(_) if output.contains("Success") => tools::outcome(true),
            Tool::Edit(_) => return,
            Tool::Shell { .. } => {
                CallResult { exit, output, still_running: terminal.is_some(), ..CallResult::default() }
            }
            _ => CallResult::default(),
        };
        self.terminals.extend(terminal.map(|number| (number, (id.clone(), result.output.clone()))));
        (self.sink)(Happening::Call { call: Call { id, tool }, result, before: Before::Unknown });
    }

    fn polled(&mut self, terminal: i32, exit: Option<i32>, more: &str) {
        let Some((id, mut output)) = self.terminals.remove(&terminal) else { return };
        output += more;
        if exit.is_some() {
            let result = CallResult { exit, output, ..CallResult::default() };
            (self.sink)(Happening::Finished(FinishedCall { id, result }));
        } else {
            self.terminals.insert(terminal, (id, output));
        }
    }

    fn stop(&mut self, message: &Value, time: Option<String>) {
        if let Some(message) = message.as_str().filter(|_| !self.has_stopped) {
            self.has_stopped = true;
            let stop = Stop { message: self.relocation.text(message), ..Stop::default() };
            (self.sink)(Happening::Stop { stop, time });
        }
    }
}

/// A command is a line, or in early releases a list of words.
fn line_of(input: &Value) -> Option<String> {
    let words: Vec<_> = list(&input["command"]).iter().filter_map(Value::as_str).map(quote).collect();
    any_text(input, &["cmd", "command"]).map(Into::into).or_else(|| (!words.is_empty()).then(|| words.join(" ")))
}
