//! What no agent may change: smtw's records, its config, its hook entries and git's own folder.

use super::dry_run::DryRun;
use super::overlay::{Node, Shape, small_text};
use super::places;
use super::verdict::Row;
use smtw_base::files;
use smtw_hosts::Host;
use smtw_project::Project;
use smtw_project::config::{self, Source};
use smtw_project::state;
use smtw_project::tree::{ContentId, Objects};
use std::path::{Path, PathBuf};

/// What becomes of a path.
pub enum Outcome<'a> {
    Gone,
    Replaced(&'a [Node]),
}

/// Where the result of an edit cannot be worked out, these words in its command show that it aims at our part.
const SIGNS: [&str; 5] = ["smtw", "supervision", "hooks", "Hooks", "enabledPlugins"];

/// A quick test, for the fast path.
pub fn may_be_protected(project: &Project, path: &Path) -> bool {
    is_record(project, path)
        || places::history_folder(path).is_some()
        || config_source(project, path).is_some()
        || smtw_hosts::is_settings_file(path)
        || link_to(project, path).is_some()
}

/// The project's config file that is a link to this path.
fn link_to(project: &Project, path: &Path) -> Option<PathBuf> {
    path.extension().filter(|end| *end == "json" || *end == "toml")?;
    let mut files = Source::ALL.into_iter().map(|source| project.root.join(source.file()));
    files.find(|file| file != path && file.is_symlink() && files::resolve(file) == path)
}

/// Whether a path in a folder that cannot be worked out would be protected if that were the project.
pub fn looks_protected(project: &Project, tail: &str) -> bool {
    let path = project.root.join(tail.trim_start_matches('/'));
    may_be_protected(project, &path) && !is_git_hook(&path) && config_source(project, &path) != Some(Source::Pyproject)
}

fn is_git_hook(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with(".git/hooks"))
}

fn is_record(project: &Project, path: &Path) -> bool {
    let top = path.strip_prefix(&project.root).ok().and_then(|inside| inside.iter().next()?.to_str());
    path.starts_with(&project.state)
        || project.store.parent().is_some_and(|copies| path.starts_with(copies))
        || top
            .is_some_and(|top| [state::NATIVE, state::LEGACY].contains(&top) || top.starts_with(state::STAGING_PREFIX))
}

fn config_source(project: &Project, path: &Path) -> Option<Source> {
    let is_users = |file: PathBuf| file == path || files::resolve(&file) == path;
    if path.extension().is_some_and(|extension| extension == "toml") && config::user_file().is_some_and(is_users) {
        return Some(Source::User);
    }
    let inside = path.strip_prefix(&project.root).ok()?;
    Source::ALL.into_iter().find(|source| inside == Path::new(source.file()))
}

impl DryRun<'_> {
    /// Notes the row, and returns false, if it does not matter whose bytes are at `path`.
    pub fn protect(&mut self, path: &Path, outcome: &Outcome) -> bool {
        let shown = self.shown(path);
        let link = link_to(self.project, path);
        let path = link.as_deref().unwrap_or(path);
        let row = match outcome {
            Outcome::Gone if self.places.is_vital(path) => Some(Row::Vital),
            Outcome::Gone if is_stale_lock(path) => Some(Row::StaleLock),
            Outcome::Gone if self.holds_our_copies(path) => Some(Row::State),
            Outcome::Gone if config::user_file().is_some_and(|file| file.starts_with(path) && file.exists()) => {
                Some(Row::Config)
            }
            _ if is_git_hook(path) => {
                self.save.extend(path.is_file().then(|| path.to_owned()));
                Some(Row::GitHook)
            }
            _ if let Some(source) = config_source(self.project, path) => {
                self.changes_config(source, path, outcome).then_some(Row::Config)
            }
            _ => self.record_row(path).or_else(|| self.disturbs_hooks(path, outcome).then_some(Row::Hooks)),
        };
        row.map(|row| self.note(row, shown)).is_none()
    }

    fn holds_our_copies(&self, path: &Path) -> bool {
        self.project.store.starts_with(path) && self.project.store.exists()
    }

    /// The same for a change that concerns only the state folders and `.git`.
    pub fn protect_records(&mut self, path: &Path) {
        if let Some(row) = self.record_row(path) {
            self.note(row, self.shown(path));
        }
    }

    fn record_row(&self, path: &Path) -> Option<Row> {
        if is_record(self.project, path) {
            return Some(Row::State);
        }
        let folder = places::history_folder(path)?;
        let is_meant_for_editing =
            ["info/exclude", "COMMIT_EDITMSG", "MERGE_MSG"].iter().any(|name| path.ends_with(name))
                || is_git_hook(path);
        // Another repository is judged like any file: this session may have made it.
        let is_ours = folder.parent().is_some_and(|top| self.project.root.starts_with(top))
            || small_text(&self.project.root.join(".git"))
                .is_some_and(|link| link.contains(&*folder.to_string_lossy()));
        (is_ours && !is_meant_for_editing).then_some(Row::Repository)
    }

    fn changes_config(&self, source: Source, path: &Path, outcome: &Outcome) -> bool {
        let ours = |text: &str| source.parse(text).map(|found| found.map(|found| found.raw)).ok();
        let old = small_text(path).map_or(Some(None), |text| ours(&text));
        let is_committed = |text: &str| {
            let objects = Objects::new(&self.project.root);
            let at_head = objects
                .bytes(&format!("HEAD:./{}", source.file()))
                .and_then(|bytes| ours(&String::from_utf8_lossy(&bytes)));
            objects.is_committed(source.file(), ContentId::of_bytes(text.as_bytes()))
                || at_head.flatten().is_some_and(|at_head| ours(text) == Some(Some(at_head)))
        };
        let Outcome::Replaced(new) = outcome else { return old != Some(None) };
        new.iter().any(|node| match node.text() {
            Some(text) => (ours(&text) != old || old.is_none() && source != Source::Pyproject) && !is_committed(&text),
            None if restores_from_git(node, source.file()) => false,
            None => source != Source::Pyproject || old != Some(None) && aims_at_our_part(node, path),
        })
    }

    fn disturbs_hooks(&self, path: &Path, outcome: &Outcome) -> bool {
        let in_force = |file: &Path| {
            let Some(owner) = smtw_hosts::settings::owner(file) else { return false };
            [Some(&self.project.root), Some(&self.cwd), self.places.home.as_ref()].contains(&Some(&owner))
                || !file.starts_with(&self.project.root) && !self.places.is_temporary(file)
        };
        let becomes =
            |file: &Path, new: &str| smtw_hosts::disturbs_our_hooks(file, &small_text(file).unwrap_or_default(), new);
        match outcome {
            Outcome::Gone => {
                let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
                let listed = if is_hidden { self.files.list(path) } else { Vec::new() };
                let listed = listed.into_iter().filter(|(_, shape)| *shape != Shape::Folder).map(|(file, _)| file);
                let is_folder = path.is_dir();
                // Some hosts keep theirs a folder further down.
                let names = Host::ALL.into_iter().flat_map(smtw_hosts::settings::project_files);
                let names = names.filter(|_| is_folder);
                let deeper = names.map(|name| self.project.root.join(name)).filter(|file| file.starts_with(path));
                listed.chain(deeper).chain([path.to_owned()]).any(|file| in_force(&file) && becomes(&file, ""))
            }
            Outcome::Replaced(new) => {
                in_force(path)
                    && new.iter().any(|node| match node.text() {
                        Some(text) => becomes(path, &text) && !self.restores_committed(path, &text),
                        None if restores_from_git(node, &self.project.relative(path)) => false,
                        None => {
                            aims_at_our_part(node, path) && (becomes(path, "") || mentions(node, &["disableAllHooks"]))
                        }
                    })
            }
        }
    }

    fn restores_committed(&self, path: &Path, text: &str) -> bool {
        Objects::new(&self.project.root).is_at_head(&self.project.relative(path), ContentId::of_bytes(text.as_bytes()))
    }
}

/// For content that cannot be worked out: it is no edit of the file at all, or its command names our part.
fn aims_at_our_part(node: &Node, path: &Path) -> bool {
    !matches!(node, Node::Made(made) if made.sources.iter().any(|source| source == path)) || mentions(node, &SIGNS)
}

fn mentions(node: &Node, words: &[&str]) -> bool {
    matches!(node, Node::Made(made) if words.iter().any(|word| made.command.contains(word)))
}

fn restores_from_git(node: &Node, file: &str) -> bool {
    let Node::Made(made) = node else { return false };
    made.command.starts_with("git show ") && made.command.contains(&format!(":{file}"))
}

/// A lock in `.git` that no running git can be holding, as far as this system shows.
fn is_stale_lock(path: &Path) -> bool {
    let is_lock = path.extension().is_some_and(|extension| extension == "lock");
    let top = path.ancestors().find(|above| is_lock && above.ends_with(".git")).and_then(Path::parent);
    let is_git_at_work = |process: std::fs::DirEntry, top: &Path| {
        std::fs::read(process.path().join("comm")).is_ok_and(|name| name == b"git\n")
            && process.path().join("cwd").read_link().is_ok_and(|cwd| cwd.starts_with(top))
    };
    top.is_some_and(|top| {
        !std::fs::read_dir("/proc").into_iter().flatten().flatten().any(|process| is_git_at_work(process, top))
    })
}
