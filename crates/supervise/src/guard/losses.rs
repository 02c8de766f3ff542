//! Sorts the bytes that a dry run would lose: git or a tool can give them back, or it matters whose they are.

use super::assessment::Question;
use super::dry_run::DryRun;
use super::git::{self, Standing, Status};
use super::places;
use super::verdict::Row;
use smtw_project::state;
use smtw_project::tree::{ContentId, Objects};
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A package manager's folder is vast, and keeps a checkout no deeper than `node_modules/@scope/name`.
const PACKAGE_DEPTH: usize = 2;

pub struct Loss {
    pub bytes: Bytes,
    pub how: How,
    /// The path that the command was given, which holds these bytes.
    pub operand: PathBuf,
    pub command: Arc<str>,
    /// The reason of a rule that allows the command.
    pub rule: Option<String>,
    /// The file that takes their place, if it looks like a new version of them.
    pub draft: Option<PathBuf>,
}

pub enum Bytes {
    /// A file, or a folder with all that it holds, where it is now.
    Disk(PathBuf),
    /// A version of a file that only git's index, a stash or a branch holds.
    Blob { path: PathBuf, id: ContentId, held_in: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum How {
    Removed,
    Replaced,
    /// Put back to what git holds.
    Discarded,
    InSubmodule,
    /// Gone with a stash or a branch.
    Dropped,
}

/// What one loss comes to.
#[derive(Clone, Debug)]
pub struct Classified {
    pub how: How,
    pub operand: PathBuf,
    /// A peer is writing in the operand.
    pub is_held: bool,
    pub command: Arc<str>,
    pub rule: Option<String>,
    /// If the session wrote this, the loss is an edit.
    pub draft: Option<Question>,
    /// The targets whose row does not depend on an owner.
    pub settled: Vec<(Row, String)>,
    pub stakes: Vec<Stake>,
}

/// Bytes that cannot be had again.
#[derive(Clone, Debug)]
pub struct Stake {
    pub question: Question,
    pub shown: String,
    pub if_the_persons: Row,
    /// It can be copied for `smtw undo`.
    pub is_a_file: bool,
    pub is_held: bool,
}

struct LossClassifier<'r, 'a> {
    dry_run: &'r DryRun<'a>,
    /// For each worktree, the paths in it that are about to be classified.
    scopes: BTreeMap<PathBuf, Vec<PathBuf>>,
    statuses: HashMap<PathBuf, Result<Status, String>>,
    build_folders: HashMap<PathBuf, bool>,
    objects: Objects,
    settled: Vec<(Row, String)>,
    stakes: Vec<Stake>,
}

pub fn classify_losses(dry_run: &DryRun) -> Vec<Classified> {
    let mut classifier = LossClassifier {
        dry_run,
        scopes: BTreeMap::new(),
        statuses: HashMap::new(),
        build_folders: HashMap::new(),
        objects: Objects::new(&dry_run.project.root),
        settled: Vec::new(),
        stakes: Vec::new(),
    };
    let mut worktrees = HashMap::new();
    let mut worktree_of = |path: &'_ Path| {
        let folder = path.parent().unwrap_or(path).to_owned();
        worktrees.entry(folder).or_insert_with_key(|folder| smtw_base::git::top_of(folder).map(Path::to_owned)).clone()
    };
    for loss in &dry_run.losses {
        if let Bytes::Disk(path) = &loss.bytes
            && let Some(top) = worktree_of(path)
        {
            classifier.scopes.entry(top).or_default().push(path.clone());
        }
    }
    let classify = |loss: &Loss| {
        match &loss.bytes {
            Bytes::Disk(path) => classifier.on_disk(path, worktree_of(path).as_deref()),
            Bytes::Blob { path, id, held_in } => classifier.in_git(path, *id, held_in),
        }
        Classified {
            how: loss.how,
            operand: loss.operand.clone(),
            is_held: dry_run.sessions.held_by_open_call(&loss.operand).is_some(),
            command: loss.command.clone(),
            rule: loss.rule.clone(),
            draft: loss.draft.clone().map(|path| Question { path, content: None }),
            settled: std::mem::take(&mut classifier.settled),
            stakes: std::mem::take(&mut classifier.stakes),
        }
    };
    dry_run.losses.iter().map(classify).collect()
}

impl LossClassifier<'_, '_> {
    fn settle(&mut self, row: Row, path: &Path) {
        self.settled.push((row, self.dry_run.shown(path)));
    }

    fn on_disk(&mut self, start: &Path, worktree: Option<&Path>) {
        let places = &self.dry_run.places;
        if places.is_home_cache(start) {
            return self.settle(Row::BuildOutput, start);
        }
        if worktree.is_none() && places.is_temporary(start) && !start.join(".git").exists() {
            self.settle(Row::Scratch, start);
        }
        let top = worktree.unwrap_or(&places.root).to_owned();
        let mut above = start.ancestors().skip(1).take_while(|dir| dir.starts_with(&top) && *dir != top);
        let in_build = above.any(|dir| self.is_build_folder(dir, worktree));
        let mut todo = vec![(start.to_owned(), worktree.map(Path::to_owned), in_build)];
        while let Some((path, mut worktree, mut in_build)) = todo.pop().filter(|_| self.dry_run.spend_on_a_file()) {
            let is_scratch = worktree.is_none() && places.is_temporary(&path);
            let file = match path.symlink_metadata() {
                Ok(file) => file,
                Err(error) if error.kind() == ErrorKind::PermissionDenied && !in_build && !is_scratch => {
                    self.settle(Row::Unlisted, path.parent().unwrap_or(&path));
                    continue;
                }
                Err(_) => continue,
            };
            if let Some(folder) = places::history_folder(&path).filter(|_| !in_build) {
                self.repository(folder);
            } else if !file.is_dir() {
                if !is_scratch && (file.is_file() || file.is_symlink()) {
                    self.file(&path, worktree.as_deref(), in_build);
                }
            } else if !(is_records_of_a_worktree(&path) || is_scratch && places::is_generated(&path)) {
                in_build = in_build || self.is_build_folder(&path, worktree.as_deref());
                let is_tracked = |status: Result<&Status, &String>| status.is_ok_and(|it| it.tracks_under(&path));
                if in_build && !self.status(worktree.as_deref()).is_some_and(is_tracked) {
                    self.build_folder(&path);
                    continue;
                }
                if path.join(".git").exists() {
                    self.scopes.entry(path.clone()).or_default().push(path.clone());
                    worktree = Some(path.clone());
                    in_build = false;
                }
                match fs::read_dir(&path) {
                    Ok(all) => todo.extend(all.flatten().map(|child| (child.path(), worktree.clone(), in_build))),
                    Err(_) if in_build || is_scratch => {}
                    Err(_) => self.settle(Row::Unlisted, &path),
                }
            }
        }
    }

    /// It is a tool's output, apart from the work that someone has done in a checkout inside it.
    fn build_folder(&mut self, folder: &Path) {
        self.settle(Row::BuildOutput, folder);
        let is_vast = places::is_generated(folder) || places::is_tagged_as_cache(folder);
        let depth = if is_vast { PACKAGE_DEPTH + 1 } else { usize::MAX };
        let mut entries = walkdir::WalkDir::new(folder).max_depth(depth).into_iter();
        while let Some(entry) = entries.next() {
            let Ok(entry) = entry else { continue };
            let is_folder = entry.file_type().is_dir();
            if let Some(top) = entry.path().parent().filter(|_| entry.file_name() == ".git") {
                self.checkout_in_build_folder(top);
            }
            if is_folder && entry.depth() > 0 && (entry.file_name() == ".git" || places::is_generated(entry.path())) {
                entries.skip_current_dir();
            }
        }
    }

    fn checkout_in_build_folder(&mut self, top: &Path) {
        if git::has_unpushed_work(top) {
            self.repository(&top.join(".git"));
        }
        self.scopes.entry(top.to_owned()).or_default().push(top.to_owned());
        let changed = self.status(Some(top)).and_then(Result::ok).map(|status| status.changed.clone());
        let is_linked = smtw_base::git::is_linked_worktree(top);
        for (path, _) in changed.into_iter().flatten().filter(|(path, it)| (it.in_index || is_linked) && path.exists())
        {
            self.file(&path, Some(top), false);
        }
    }

    fn status(&mut self, worktree: Option<&Path>) -> Option<Result<&Status, &String>> {
        let top = worktree?;
        let scope = self.scopes.get(top).map_or(&[][..], Vec::as_slice);
        let read = || Status::read(top, scope).map_err(|error| error.to_string());
        Some(self.statuses.entry(top.to_owned()).or_insert_with(read).as_ref())
    }

    fn is_build_folder(&mut self, folder: &Path, worktree: Option<&Path>) -> bool {
        let in_project = folder.starts_with(&self.dry_run.places.root);
        *self.build_folders.entry(folder.to_owned()).or_insert_with(|| {
            let is_ignored = |top: &Path| git::ignores(top, &folder.join("any-file")).unwrap_or(false);
            places::is_generated(folder) && (in_project || worktree.is_some())
                || in_project && places::is_tagged_as_cache(folder)
                || places::is_build_output(folder) && worktree.is_some_and(is_ignored)
        })
    }

    /// The history of a repository other than the project's. As a file, `.git` only points at one.
    fn repository(&mut self, folder: &Path) {
        // Each of these is written once, as the repository is made.
        let witnesses = ["description", "config", "repo/store/type", "requires", "format"];
        let witness = witnesses.iter().map(|name| folder.join(name)).find(|file| file.is_file());
        if let Some(path) = witness.or_else(|| folder.join("repo").is_dir().then(|| folder.join("repo"))) {
            let question = Question { path, content: None };
            let shown = self.dry_run.shown(folder);
            self.stakes.push(Stake {
                question,
                shown,
                if_the_persons: Row::Repository,
                is_a_file: false,
                is_held: false,
            });
        }
    }

    fn file(&mut self, path: &Path, worktree: Option<&Path>, in_build: bool) {
        let is_output = in_build || places::is_generated(path);
        let is_outside = !path.starts_with(&self.dry_run.places.root);
        let row = match self.status(worktree).map(|status| status.map(|status| (status.standing(path), status))) {
            Some(Ok((Standing::Clean, _))) => Row::Committed,
            Some(Ok((Standing::Changed, status))) if status.git_can_write_again(path) => Row::Committed,
            Some(Ok((Standing::Changed, _))) if !is_outside => Row::Person,
            Some(Ok((Standing::Changed, _))) => Row::Outside,
            Some(Ok((Standing::Ignored, _))) if places::is_compiled_file(path) => Row::BuildOutput,
            _ if is_output => Row::BuildOutput,
            Some(Err(why)) => Row::QueryFailed(why.clone()),
            _ if is_outside => Row::Outside,
            Some(Ok((Standing::Ignored, _))) => Row::Ignored,
            _ => Row::Person,
        };
        if row.allows() {
            return self.settle(row, path);
        }
        if self.dry_run.keeps_the_stashes()
            && self.status(worktree).is_some_and(|it| it.is_ok_and(|it| it.is_stashed(path)))
        {
            return self.settle(Row::CopyKept, path);
        }
        self.stakes.push(Stake {
            question: Question { path: path.to_owned(), content: None },
            shown: self.dry_run.shown(path),
            if_the_persons: row,
            is_a_file: true,
            is_held: self.dry_run.sessions.held_by_open_call(path).is_some(),
        });
    }

    fn in_git(&mut self, path: &Path, id: ContentId, held_in: &str) {
        let shown = format!("{} ({held_in})", self.dry_run.shown(path));
        if ContentId::of_file(path) == id || held_in == "stash" && self.dry_run.keeps_the_stashes() {
            self.settled.push((Row::CopyKept, shown));
        } else if self.objects.is_at_head(&self.dry_run.project.relative(path), id) {
            self.settled.push((Row::Committed, shown));
        } else {
            let question = Question { path: path.to_owned(), content: Some(id) };
            self.stakes.push(Stake { question, shown, if_the_persons: Row::Person, is_a_file: false, is_held: false });
        }
    }
}

/// Our records of a linked worktree mean nothing once it is gone.
fn is_records_of_a_worktree(folder: &Path) -> bool {
    folder.ends_with(state::NATIVE) && folder.parent().is_some_and(smtw_base::git::is_linked_worktree)
}
