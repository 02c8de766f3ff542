//! A tool of an MCP server or an extension. Its name and arguments show whether it is a shell, an editor or a reader.

use super::tools::{edit_any, path_from, replace, write};
use crate::event::{CallResult, Change, FileEdit, Tool};
use crate::json::{any_text, list, status, text};
use serde_json::Value;
use smtw_base::text::quote;
use smtw_syntax::shell::Dialect;
use std::path::Path;

const READS: &str = "get list read search find view show describe lookup grep";
const WRITES: &str = "and or then add apply copy create delete download edit exec execute export fix format generate \
                      insert install move patch remove rename replace run save set sync update write";
const SHELLS: &str = "shell bash sh zsh terminal powershell pwsh cmd";
const RUNS: &str = "run exec execute command process call";
/// Their commands are not a shell's.
const DATABASES: &str = "sql db database redis valkey mongo mongodb postgres mysql sqlite";
/// With one of these arguments, a path is not a file of this machine.
const ELSEWHERE: [&str; 9] =
    ["repo", "owner", "repository", "project_id", "bucket", "host", "container", "url", "vault"];

struct Name {
    /// Of the server and the tool, in lower case.
    all: Vec<String>,
    /// Of the tool alone, where the name shows where that starts.
    own: Vec<String>,
}

impl Name {
    fn of(name: &str) -> Self {
        let own = name.rsplit("__").next().and_then(|own| own.rsplit(':').next()).unwrap_or(name);
        Self { all: words(name), own: words(own.trim_start_matches("mcp_")) }
    }

    fn says(&self, list: &str) -> bool {
        self.own.iter().any(|word| among(list, word))
    }

    fn mentions(&self, list: &str) -> bool {
        self.all.iter().any(|word| among(list, word))
    }

    /// `mcp__github__get_issue` and `mcp_jira_searchIssues`, but not `search_and_replace`.
    fn only_reads(&self) -> bool {
        // The verb comes first, or between a server's name and an object.
        let reads = match &self.own[..] {
            [first, ..] if among(READS, first) => true,
            [_, second, _, ..] => among(READS, second),
            _ => false,
        };
        reads && !self.says(WRITES)
    }
}

fn among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lowercase = false;
    for c in name.chars() {
        if c.is_uppercase() && after_lowercase {
            spaced.push(' ');
        }
        after_lowercase = c.is_lowercase();
        spaced.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(Into::into).collect()
}

pub fn read(tool: &str, input: &Value, cwd: &Path) -> Tool {
    let name = Name::of(tool);
    if name.only_reads() {
        return Tool::Harmless;
    }
    shell(&name, input, cwd).or_else(|| editor(&name, input, cwd)).unwrap_or_else(|| {
        let is_for_database = name.mentions(DATABASES) || name.says("query migration statement");
        let sql =
            text(input, "sql").or(any_text(input, &["query", "statement", "command"]).filter(|_| is_for_database));
        Tool::Unknown { name: tool.into(), sql: sql.map(Into::into) }
    })
}

fn shell(name: &Name, input: &Value, cwd: &Path) -> Option<Tool> {
    if name.mentions(DATABASES) || !(name.says(SHELLS) || name.says(RUNS)) {
        return None;
    }
    let quoted =
        |words: &Value| list(words).iter().filter_map(Value::as_str).map(|word| quote(word).into_owned()).collect();
    let keys = ["command", "cmd", "commandLine", "command_line", "cli_command"];
    let script = || text(input, "script").filter(|_| name.says(SHELLS));
    let mut parts: Vec<String> = match any_text(input, &keys).or_else(script) {
        Some(line) => vec![line.into()],
        None => quoted(&input["command"]),
    };
    parts.first()?;
    parts.extend::<Vec<String>>(quoted(&input["args"]));
    let line = parts.join(" ");
    let folder = any_text(input, &["cwd", "workdir", "working_directory", "workingDirectory", "directory"]);

    // What runs on another machine is put as the line that would take it there.
    let machine = any_text(input, &["host", "hostname", "connectionName"]).or(name.mentions("ssh").then_some("remote"));
    let container = any_text(input, &["container", "container_id", "containerId", "container_name", "pod"]);
    let (line, folder) = match (machine, container) {
        (Some(machine), _) => (format!("ssh {} {}", quote(machine), quote(&line)), None),
        (None, Some(container)) => (format!("docker exec {} sh -c {}", quote(container), quote(&line)), None),
        (None, None) => (line, folder),
    };
    Some(Tool::Shell {
        line,
        dialect: if name.says("powershell pwsh") { Dialect::PowerShell } else { Dialect::Posix },
        cwd: path_from(cwd, folder.unwrap_or(".")),
        background: ["background", "is_background", "run_in_background"].iter().any(|key| input[key] == true),
    })
}

fn editor(name: &Name, input: &Value, cwd: &Path) -> Option<Tool> {
    const PATHS: [&str; 5] = ["path", "file_path", "filePath", "relative_path", "pathInProject"];
    let is_dry_run = input["dryRun"] == true || input["dry_run"] == true;
    if is_dry_run || name.mentions("ssh remote") || ELSEWHERE.iter().any(|key| !input[key].is_null()) {
        return None;
    }
    let is_of_files = name.says("file");
    let change = if name.says("edit replace") {
        Some(replace(input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice)))
            .filter(|change| !matches!(change, Change::Other))?
    } else if is_of_files && name.says("write create") {
        if input["mode"] == "append" || input["append"] == true { Change::Other } else { write(&input["content"]) }
    } else if is_of_files && name.says("delete remove") {
        Change::Delete
    } else if is_of_files && name.says("move rename") {
        let [from, to] = ["source", "destination"].map(|key| Some(path_from(cwd, text(input, key)?)));
        let moved = FileEdit { path: from?, change: Change::MoveTo(to.clone()?) };
        return Some(Tool::Edit(vec![moved, FileEdit { path: to?, change: Change::Other }]));
    } else {
        return None;
    };
    edit_any(input, &PATHS, cwd, change).ok()
}

/// The text of a server's answer, and the status if it has a field for one.
pub fn shell_result(response: &Value) -> CallResult {
    let mut result = CallResult::default();
    gather(response, &mut result);
    result
}

fn gather(value: &Value, result: &mut CallResult) {
    const TEXTS: [&str; 7] = ["content", "llmContent", "text", "result", "output", "stdout", "stderr"];
    const STATUSES: [&str; 4] = ["exit_code", "exitCode", "returncode", "return_code"];
    let status_in = |object: &Value| STATUSES.iter().find_map(|key| status(&object[key]));
    match value {
        Value::String(text) => {
            // Many servers send a report as JSON text. Any other JSON is the command's own output.
            let is_report = |inner: &Value| {
                status_in(inner).is_some() || inner["stdout"].is_string() || inner["content"][0]["type"] == "text"
            };
            match serde_json::from_str(text).ok().filter(is_report) {
                Some(report) => gather(&report, result),
                None if result.output.is_empty() => result.output.push_str(text),
                None => result.output.extend(["\n", text]),
            }
        }
        Value::Array(blocks) => blocks.iter().for_each(|block| gather(block, result)),
        Value::Object(fields) => {
            result.exit = result.exit.or(status_in(value)).or(status_in(&value["structuredContent"]));
            TEXTS.iter().filter_map(|key| fields.get(*key)).for_each(|part| gather(part, result));
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
