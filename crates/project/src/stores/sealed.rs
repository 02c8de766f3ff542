//! Records that may hold a password and are still needed word for word: a config, and a story's command. The state
//! folder gets them redacted, and the exact words lie among the private copies.

use crate::project::Project;
use crate::tree::{ContentId, copies};
use anyhow::{Context, Result};
use serde_json::Value;
use smtw_base::redact::redact;

/// The key with the id of the exact config.
const EXACT: &str = "$exact";
/// Comes between a redacted command line and the id of the exact one.
const EXACT_LINE: &str = " # exact: ";

pub fn seal_line(project: &Project, line: &str) -> Result<String> {
    let hidden = redact(line);
    if hidden == line {
        return Ok(line.to_owned());
    }
    let id = ContentId::of_bytes(line.as_bytes());
    copies::put(project, id, line.as_bytes())
        .context("the command holds a secret, and no private copy could be made")?;
    Ok(format!("{hidden}{EXACT_LINE}{id}"))
}

pub fn open_line(project: &Project, stored: &str) -> Result<String> {
    let Some(id) = stored.rsplit_once(EXACT_LINE).and_then(|(_, id)| id.parse().ok()) else { return Ok(stored.into()) };
    let bytes =
        copies::get(project, id).context("the command held a secret, and its private copy is gone; give it again")?;
    Ok(String::from_utf8(bytes)?)
}

pub fn seal(project: &Project, config: &mut Value) {
    let exact = config.clone();
    hide(config);
    if *config != exact {
        let bytes = exact.to_string().into_bytes();
        let id = ContentId::of_bytes(&bytes);
        if let Some(fields) = config.as_object_mut().filter(|_| copies::put(project, id, &bytes).is_ok()) {
            fields.insert(EXACT.into(), id.to_string().into());
        }
    }
}

fn hide(value: &mut Value) {
    match value {
        Value::String(text) => *text = redact(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(hide),
        Value::Object(fields) => fields.values_mut().for_each(hide),
        _ => {}
    }
}

/// If the copy is gone, the redacted config is what is left.
pub fn open(project: &Project, config: &mut Value) {
    let id = config.as_object_mut().and_then(|fields| fields.remove(EXACT));
    let bytes = id.and_then(|id| copies::get(project, id.as_str()?.parse().ok()?));
    if let Some(exact) = bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
        *config = exact;
    }
}
