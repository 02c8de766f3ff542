//! What a migration reports, under the Python tool's keys.

use super::manifest::Manifest;
use serde::Serialize;
use serde_json::{Value, json};
use smtw_project::state::{self, LEGACY, Layout};
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ready,
    Migrated,
    AlreadyMigrated,
    NotNeeded,
    Conflict,
    Failed,
    Deferred,
    HomeRefused,
}

#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    pub status: Status,
    pub reason_code: &'static str,
    pub detail: String,
    pub migration_id: String,
    pub source_digest: String,
    pub file_count: u64,
    pub total_bytes: u64,
    pub published: bool,
    pub failed_stage: String,
    pub error_type: String,
    /// `none`, an identity, or `N active`.
    pub active_turn: String,
}

impl Status {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Ready | Self::Migrated | Self::AlreadyMigrated | Self::NotNeeded => 0,
            Self::Conflict | Self::Failed => 1,
            Self::Deferred | Self::HomeRefused => 2,
        }
    }
}

impl Outcome {
    pub(super) fn new(status: Status, reason_code: &'static str, detail: impl Into<String>) -> Self {
        Self {
            status,
            reason_code,
            detail: detail.into(),
            migration_id: String::new(),
            source_digest: String::new(),
            file_count: 0,
            total_bytes: 0,
            published: false,
            failed_stage: String::new(),
            error_type: String::new(),
            active_turn: "none".into(),
        }
    }

    pub(super) fn with(self, source: &Manifest) -> Self {
        Self { source_digest: source.digest(), file_count: source.files(), total_bytes: source.bytes(), ..self }
    }

    /// The status in capitals.
    pub fn result(&self) -> String {
        json!(self.status).as_str().unwrap_or_default().to_uppercase()
    }

    /// Its own fields, and the layout as it now stands.
    pub fn to_json(&self, root: &Path, check: bool) -> Value {
        let layout: Layout = state::layout(root);
        let mut all = json!(self);
        for (key, value) in [
            ("result", json!(self.result())),
            ("ok", json!(self.status.exit_code() == 0)),
            ("layout", json!(layout)),
            ("current_layout", json!(layout)),
            ("root", json!(root.to_string_lossy())),
            ("files", json!(self.file_count)),
            ("bytes", json!(self.total_bytes)),
            ("authority", json!(layout.authority().unwrap_or("none"))),
            ("legacy_retained", json!(if root.join(LEGACY).is_dir() { LEGACY } else { "none" })),
            ("check", json!(check)),
        ] {
            all[key] = value;
        }
        all
    }
}
