//! The file that makes `.smtw` the authority although `.fable-lite` is still there.

use super::{LEGACY, NATIVE};
use serde::{Deserialize, Serialize};
use smtw_base::files;
use std::io;
use std::path::Path;

pub const FILE: &str = ".smtw-migration.json";
pub const PUBLISHED: &str = "published";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Marker {
    pub schema_version: u32,
    pub phase: String,
    pub migration_id: String,
    pub owner_pid: u32,
    pub root: String,
    pub source: String,
    pub target: String,
    pub source_digest: String,
    pub source_file_count: u64,
    pub source_total_bytes: u64,
    pub started_at: String,
    pub completed_at: String,
    pub tool_version: String,
}

impl Marker {
    pub fn read(folder: &Path) -> io::Result<Option<Self>> {
        match files::read_text(&folder.join(FILE)) {
            Ok(text) => Ok(Some(serde_json::from_str(&text)?)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// The Python tool wrote absolute paths. Only their last parts are compared, so that the project can move.
    pub fn is_published(&self) -> bool {
        let names = |path: &str, folder| path.rsplit(['/', '\\']).next() == Some(folder);
        self.schema_version == 1
            && self.phase == PUBLISHED
            && !self.migration_id.is_empty()
            && names(&self.source, LEGACY)
            && names(&self.target, NATIVE)
    }
}
