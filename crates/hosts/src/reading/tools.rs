//! What a call of a host's own tool does.

use super::{foreign_tool, patch};
use crate::event::{CallResult, Change, FileEdit, Replacement, Tool};
use crate::host::Payload;
use crate::json::{any_text, text};
use anyhow::{Context, Result};
use serde_json::Value;
use sha1::{Digest, Sha1};
use smtw_base::files;
use smtw_syntax::shell::Dialect;
use std::path::{Path, PathBuf};

pub fn path_from(cwd: &Path, path: &str) -> PathBuf {
    files::normalize(&cwd.join(path))
}

/// A tool that is neither the host's shell nor its editor.
pub fn other(payload: &Payload, name: &str, input: &Value, cwd: &Path) -> Tool {
    if payload.host.profile().is_harmless(name) { Tool::Harmless } else { foreign_tool::read(name, input, cwd) }
}

/// The shell of a host that uses `windows` there and a POSIX one elsewhere.
pub fn native(windows: Dialect) -> Dialect {
    if cfg!(windows) { windows } else { Dialect::Posix }
}

/// A call whose line is in `command`. A missing one is an error, since the guard would have nothing to judge.
pub fn shell(input: &Value, dialect: Dialect, cwd: PathBuf, background: bool) -> Result<Tool> {
    let line = input["command"].as_str().context("the shell call has no `command`")?;
    Ok(Tool::Shell { line: line.into(), dialect, cwd, background })
}

/// The folder that the optional argument `key` names.
pub fn folder(input: &Value, key: &str, cwd: &Path) -> PathBuf {
    path_from(cwd, text(input, key).unwrap_or("."))
}

/// A call that changes the one file that the argument `key` names.
pub fn edit(input: &Value, key: &str, cwd: &Path, change: Change) -> Result<Tool> {
    let path = text(input, key).with_context(|| format!("the edit has no `{key}`"))?;
    Ok(Tool::Edit(vec![FileEdit { path: path_from(cwd, path), change }]))
}

pub fn patched(name: &str, patch: &str, cwd: &Path) -> Tool {
    match patch::edits(patch, cwd) {
        edits if edits.is_empty() => Tool::Unknown { name: name.into(), sql: None },
        edits => Tool::Edit(edits),
    }
}

pub fn write(content: &Value) -> Change {
    content.as_str().map_or(Change::Other, |content| Change::Write(content.into()))
}

/// Edits given as an old and a new text, under any of the names that hosts have for those.
pub fn replace(edits: &[Value]) -> Change {
    const NAMES: [(&str, &str); 4] =
        [("old_string", "new_string"), ("old_str", "new_str"), ("oldString", "newString"), ("oldText", "newText")];
    const EVERYWHERE: [&str; 4] = ["replace_all", "replaceAll", "allow_multiple", "change_all"];
    let replacement = |edit: &Value| {
        let (old, new) = NAMES.iter().find_map(|(old, new)| Some((edit[old].as_str()?, edit[new].as_str()?)))?;
        Some(Replacement { old: old.into(), new: new.into(), all: EVERYWHERE.iter().any(|key| edit[key] == true) })
    };
    let Some(replacements) = edits.iter().map(replacement).collect::<Option<Vec<_>>>() else { return Change::Other };
    match &replacements[..] {
        // An empty old text makes a new file.
        [only] if only.old.is_empty() => Change::Write(only.new.clone()),
        all if all.is_empty() || all.iter().any(|one| one.old.is_empty()) => Change::Other,
        _ => Change::Replace(replacements),
    }
}

/// The result of a tool that has no exit status of its own.
pub fn outcome(succeeded: bool) -> CallResult {
    CallResult { exit: Some(i32::from(!succeeded)), ..CallResult::default() }
}

/// The result of any call but one of the host's own shell. A server's success says nothing of its command's status.
pub fn result_of(tool: &Tool, response: &Value, succeeded: bool) -> CallResult {
    if !matches!(tool, Tool::Shell { .. }) {
        return outcome(succeeded);
    }
    let result = foreign_tool::shell_result(response);
    let exit = result.exit.filter(|&code| succeeded || code != 0);
    CallResult { exit, tells_no_status: succeeded && exit.is_none(), ..result }
}

/// An id for a call that has none, from the parts of its input that stay the same until it ends.
pub fn derived_id(parts: &[&str]) -> String {
    hex::encode(&Sha1::digest(parts.join("\0"))[..8])
}

/// The host's id for the call, or else a derived one.
pub fn id_or_derived(id: Option<&str>, name: &str, input: &Value) -> String {
    id.map_or_else(|| derived_id(&[name, &input.to_string()]), Into::into)
}

/// For a host that has no ids. The person may change an edit's text before it is made, but not its file.
pub fn id_by_input(tool: &Tool, name: &str, input: &Value, agent: &str) -> String {
    match tool {
        Tool::Shell { line, cwd, .. } => derived_id(&[name, line, &cwd.to_string_lossy(), agent]),
        Tool::Edit(edits) => {
            let paths: Vec<_> = edits.iter().map(|edit| edit.path.to_string_lossy()).collect();
            derived_id(&[name, &paths.join("\0"), agent])
        }
        Tool::Harmless | Tool::Unknown { .. } => derived_id(&[name, &input.to_string(), agent]),
    }
}

/// The text before a last line `PREFIX…SUFFIX`, and what stands between the two. Output can imitate any earlier line.
pub fn closing_line<'a>(report: &'a str, prefix: &str, suffix: &str) -> Option<(&'a str, &'a str)> {
    let report = report.trim_end();
    let (before, last) = report.rsplit_once('\n').unwrap_or(("", report));
    Some((before.trim_end(), last.strip_prefix(prefix)?.strip_suffix(suffix)?))
}

/// The file that one of several arguments names.
pub fn edit_any(input: &Value, keys: &[&str], cwd: &Path, change: Change) -> Result<Tool> {
    let path = any_text(input, keys).context("the edit names no file")?;
    Ok(Tool::Edit(vec![FileEdit { path: path_from(cwd, path), change }]))
}
