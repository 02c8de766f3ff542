//! Adding our entries to a host's settings file, and removing them.

use super::project_files::read;
use crate::settings::{self, Entry};
use crate::{Host, calling_host};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use smtw_base::{files, text};
use smtw_project::state;
use std::fs;
use std::path::{Path, PathBuf};

/// What a new settings file starts from.
const EMPTY: &str = "{}\n";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Scope {
    /// The settings that the team shares
    #[default]
    Project,
    /// Your own settings for this project (Claude Code only)
    Local,
}

/// The hosts that this project or this machine shows signs of. None is started.
pub fn found_hosts(root: &Path) -> Vec<Host> {
    let is_found = |&host: &Host| {
        let file = root.join(settings::shared_file(host));
        // Other hosts keep skills in Antigravity's folder.
        let sign = if host == Host::Antigravity { Some(file.as_path()) } else { file.parent() };
        sign.is_some_and(Path::exists) || which::which(host.program()).is_ok() || calling_host() == Some(host)
    };
    Host::ALL.into_iter().filter(is_found).collect()
}

/// One settings file as it is and as it will be. Nothing is written until every host's is known to be good.
pub struct Registration {
    pub host: Host,
    pub file: &'static str,
    /// How many of the Python tool's hooks ours take the place of.
    pub replaces: usize,
    had_ours: bool,
    old: Option<String>,
    new: String,
}

impl Registration {
    pub fn plan(root: &Path, host: Host, scope: Scope) -> Result<Self> {
        let is_local = scope == Scope::Local;
        ensure!(!is_local || host == Host::ClaudeCode, "{} has no local settings. Leave out --scope", host.title());
        let file = if is_local { settings::LOCAL_FILE } else { settings::shared_file(host) };
        let old = read(&root.join(file))?;
        let text = old.as_deref().unwrap_or(EMPTY);
        let unusable = || format!("{file} was left as it is, and needs mending");
        let entries = settings::entries(host, &settings::parse(text).with_context(unusable)?);
        let program = is_local.then(path_if_not_found).flatten().unwrap_or_else(|| "smtw".into());
        let new =
            settings::with_our_hooks(host, text, &settings::wanted(host, &program, false)).with_context(unusable)?;
        let replaces = entries.iter().filter(|entry| entry.is_python_tools()).count();
        Ok(Self { host, file, replaces, had_ours: entries.iter().any(Entry::is_ours), old, new })
    }

    pub fn changes_anything(&self) -> bool {
        self.old.as_ref() != Some(&self.new)
    }

    pub fn write(&self, root: &Path) -> Result<()> {
        if !self.changes_anything() {
            return Ok(());
        }
        files::write_project_file(&root.join(self.file), self.new.as_bytes())
            .with_context(|| format!("could not write {}", self.file))?;
        let is_first = !self.had_ours && self.replaces == 0;
        if let Some(old) = self.old.as_ref().filter(|_| is_first)
            && removed(self.host, &self.new)?.as_ref() != Some(old)
        {
            // Without the note, uninstalling gives the same settings in another layout.
            let _ = Layout { version: 1, installed: digest(&self.new), original: old.clone() }.save(root, self.file);
        }
        Ok(())
    }
}

/// Settings that stay on this machine can name the binary that `PATH` does not lead to.
fn path_if_not_found() -> Option<String> {
    let this = dunce::canonicalize(std::env::current_exe().ok()?).ok()?;
    let is_found = which::which("smtw").is_ok_and(|found| files::resolve(&found) == this);
    let is_named = this.file_stem().is_some_and(|name| name == "smtw");
    (is_named && !is_found).then(|| text::quote(&this.to_string_lossy()).into_owned())
}

/// Takes our entries out of one file. Whether there were any.
pub fn unregister(root: &Path, host: Host, file: &str) -> Result<bool> {
    let path = root.join(file);
    let Some(text) = read(&path)?.filter(|text| text.contains("smtw")) else { return Ok(false) };
    let settings = settings::parse(&text).with_context(|| format!("{file} was left as it is, and needs mending"))?;
    if !settings::entries(host, &settings).iter().any(Entry::is_ours) {
        return Ok(false);
    }
    let noted = Layout::load(root, file).filter(|layout| layout.installed == digest(&text));
    let written = match noted.map(|layout| layout.original).or(removed(host, &text)?) {
        Some(text) => files::write_project_file(&path, text.as_bytes()),
        None if path.is_symlink() => files::write_project_file(&path, EMPTY.as_bytes()),
        None => remove_with_empty_folders(root, &path),
    };
    written.with_context(|| format!("could not write {file}"))?;
    if let Some(note) = Layout::path(root, file) {
        let _ = fs::remove_file(note);
    }
    Ok(true)
}

/// The text without our entries. `None` if they were all that it held.
fn removed(host: Host, text: &str) -> Result<Option<String>> {
    let rest = settings::without_our_hooks(host, text)?;
    Ok(Some(rest).filter(|rest| rest.split_whitespace().collect::<String>() != "{}"))
}

pub(super) fn remove_with_empty_folders(root: &Path, file: &Path) -> std::io::Result<()> {
    fs::remove_file(file)?;
    let _ = file.ancestors().skip(1).take_while(|folder| *folder != root).try_for_each(fs::remove_dir);
    Ok(())
}

/// A file's first bytes, noted only where taking our entries out would not give them back:
/// it was on one line, or had an empty table or list.
#[derive(Serialize, Deserialize)]
struct Layout {
    version: u32,
    /// The digest of the text that we wrote.
    installed: String,
    original: String,
}

impl Layout {
    fn path(root: &Path, file: &str) -> Option<PathBuf> {
        Some(state::folder(root).ok()?.join("cache").join("layouts").join(file[1..].replace('/', "-")))
    }

    fn save(&self, root: &Path, file: &str) -> Option<()> {
        state::prepare(&state::folder(root).ok()?).ok()?;
        files::write_private(&Self::path(root, file)?, &serde_json::to_vec(self).ok()?).ok()
    }

    fn load(root: &Path, file: &str) -> Option<Self> {
        serde_json::from_slice(&fs::read(Self::path(root, file)?).ok()?).ok()
    }
}

fn digest(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}
