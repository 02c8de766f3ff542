//! A settings file's first bytes, noted only where taking our entries out would not give them back: it was on one line,
//! had an empty table or list, or already had one of our allow rules.

use crate::environment::Environment;
use crate::host::{Host, Scope};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use smtw_base::files;
use smtw_project::state;
use std::fs;
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize)]
struct Noted {
    version: u32,
    /// The digest of the text that we wrote.
    installed: String,
    original: String,
}

/// Where one file's note is kept. Without the note, uninstalling gives the same settings in another layout.
pub struct Original {
    path: PathBuf,
    /// The project's state folder, if the note is in it.
    state: Option<PathBuf>,
}

impl Original {
    pub fn of(root: &Path, host: Host, scope: Scope, env: &Environment) -> Option<Self> {
        if scope == Scope::User {
            return Some(Self { path: env.in_home(".local/share/smtw/layouts")?.join(host.name()), state: None });
        }
        let file = host.file(scope, Path::new(""), env)?.to_string_lossy()[1..].replace('/', "-");
        let state = state::folder(root).ok()?;
        Some(Self { path: state.join("cache").join("layouts").join(file), state: Some(state) })
    }

    pub fn save(&self, original: String, installed: &str) -> Option<()> {
        self.state.iter().try_for_each(|state| state::prepare(state)).ok()?;
        let noted = Noted { version: 1, installed: digest(installed), original };
        files::write_private(&self.path, &serde_json::to_vec(&noted).ok()?).ok()
    }

    /// `None` if the file has changed since we wrote it.
    pub fn load(&self, now: &str) -> Option<String> {
        let noted: Noted = serde_json::from_slice(&fs::read(&self.path).ok()?).ok()?;
        (noted.installed == digest(now)).then_some(noted.original)
    }

    pub fn forget(&self) {
        let _ = fs::remove_file(&self.path);
    }
}

fn digest(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}
