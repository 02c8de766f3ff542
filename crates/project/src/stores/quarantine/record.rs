//! One denied command, in the Python tool's format: `# key: value` lines, `# ---`, and the command.

use crate::ledger::Identity;
use serde::Serialize;
use sha2::{Digest, Sha256};
use smtw_base::redact::redact;
use smtw_base::text::one_line;
use std::collections::HashMap;

pub const COMMAND_LIMIT: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Complete,
    /// The command was cut at the limit.
    Incomplete,
    /// The text is not what its header describes.
    Corrupt,
    /// The header has no sizes or hashes to check.
    Unknown,
}

#[derive(Clone, Debug, Serialize)]
pub struct Record {
    pub id: String,
    pub created_at: String,
    pub agent_key: String,
    pub reason_code: String,
    pub target: String,
    /// Where the command was to run, from the root.
    pub folder: String,
    pub size_bytes: u64,
    pub original_bytes: u64,
    pub stored_bytes: u64,
    pub original_sha256: String,
    pub stored_sha256: String,
    pub truncated: bool,
    pub encoding: String,
    pub record_status: Status,
    /// Secrets were taken out of the stored text.
    pub redacted: bool,
    #[serde(skip)]
    pub command: String,
    /// The whole file.
    #[serde(skip)]
    pub text: String,
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub fn render(stamp: &str, who: &Identity, reason_code: &str, target: &str, command: &str, folder: &str) -> String {
    // Redacted with some room to spare, so that a secret which straddles the cut is still recognised.
    let head = &command[..command.floor_char_boundary(COMMAND_LIMIT + 8192)];
    let clean = redact(head);
    let stored = &clean[..clean.floor_char_boundary(COMMAND_LIMIT)];
    let truncated = head.len() < command.len() || stored.len() < clean.len();
    let header = [
        ("blocked_at", stamp.to_owned()),
        ("agent", one_line(&who.to_string(), 500)),
        ("reason_code", one_line(reason_code, 100)),
        ("target", one_line(&redact(target), 1000)),
        ("folder", folder.to_owned()),
        ("notice", "private to this machine; do not commit or send it".to_owned()),
        ("original_bytes", command.len().to_string()),
        ("stored_bytes", stored.len().to_string()),
        ("original_sha256", sha256(command)),
        ("stored_sha256", sha256(stored)),
        ("truncated", truncated.to_string()),
        ("encoding", "utf-8".to_owned()),
        ("record_status", if truncated { "incomplete" } else { "complete" }.to_owned()),
        ("redacted", (clean != head).to_string()),
        ("format_version", "1".to_owned()),
    ];
    header.map(|(key, value)| format!("# {key}: {value}\n")).concat() + "# ---\n" + stored
}

pub fn parse(id: &str, bytes: &[u8]) -> Record {
    let text = String::from_utf8_lossy(bytes).into_owned();
    let mut header = HashMap::new();
    let (mut read, mut body) = (0, None);
    for line in text.split_inclusive('\n') {
        read += line.len();
        if line.trim_end() == "# ---" {
            body = Some(&text[read..]);
            break;
        }
        if let Some((key, value)) = line.strip_prefix("# ").and_then(|line| line.split_once(':')) {
            header.entry(key).or_insert(value.trim());
        }
    }
    let field = |key| header.get(key).copied().unwrap_or_default().to_owned();
    let size = |key| field(key).parse().unwrap_or(body.map_or(0, |body| body.len() as u64));
    let (truncated, redacted) = (field("truncated") == "true", field("redacted") == "true");
    let (original_sha256, stored_sha256) = (field("original_sha256"), field("stored_sha256"));
    let record_status = match body {
        None => Status::Corrupt,
        Some(_) if stored_sha256.is_empty() => Status::Unknown,
        Some(body) if sha256(body) != stored_sha256 || body.len() as u64 != size("stored_bytes") => Status::Corrupt,
        Some(_) if truncated => Status::Incomplete,
        Some(_) if !redacted && original_sha256 != stored_sha256 => Status::Corrupt,
        Some(_) => Status::Complete,
    };
    Record {
        id: id.to_owned(),
        created_at: field("blocked_at"),
        agent_key: field("agent"),
        reason_code: field("reason_code"),
        target: field("target"),
        folder: field("folder"),
        size_bytes: bytes.len() as u64,
        original_bytes: size("original_bytes"),
        stored_bytes: size("stored_bytes"),
        original_sha256,
        stored_sha256,
        truncated,
        encoding: field("encoding"),
        record_status,
        redacted,
        command: body.unwrap_or_default().to_owned(),
        text: text.clone(),
    }
}
