//! Weighs the bytes that a rehearsal would lose: can git or a tool give them back, and if not, whose are they?

use super::fault::{Bytes, Fault, How, Kind, Loss};
use super::git::{Standing, Status};
use super::message::{self, Alternative};
use super::rehearsal::Rehearsal;
use super::{Owner, Ruling, places};
use smtw_base::lang::Lang;
use smtw_base::text::{printable, quote};
use smtw_project::tree::{ContentId, Objects};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

/// A larger file is not read: its name and birth decide whose it is.
const LARGEST_HASHED: u64 = 64 << 20;
/// With this many reasons to deny, the rest need not be found.
const ENOUGH_FAULTS: usize = 500;
/// How far down a scratch folder is searched for repositories.
const SCRATCH_DEPTH: usize = 4;
const LONGEST_SUGGESTION: usize = 200;

/// What one loss comes to.
#[derive(Default)]
struct Weight {
    faults: Vec<(Kind, String)>,
    /// Files that the session may destroy, though git cannot give them back.
    own: Vec<PathBuf>,
    /// The files at fault.
    others: Vec<PathBuf>,
}

struct Scales<'r, 'a> {
    rehearsal: &'r Rehearsal<'a>,
    /// For each worktree, the paths in it that are about to be weighed.
    scopes: BTreeMap<PathBuf, Vec<PathBuf>>,
    statuses: HashMap<PathBuf, Option<Status>>,
    build_folders: HashMap<PathBuf, bool>,
    objects: Objects,
    faults_found: usize,
}

impl Rehearsal<'_> {
    pub fn rule(mut self, lang: Lang) -> Ruling {
        let losses = std::mem::take(&mut self.losses);
        // When the answer is no whoever owns the files, they need not be weighed.
        let weights = if self.faults.iter().any(|fault| fault.kind >= Kind::Repository) {
            Vec::new()
        } else {
            self.weigh(&losses)
        };
        let mut save = std::mem::take(&mut self.save);
        for (loss, weight) in losses.iter().zip(&weights) {
            let fault = |(kind, target): &(Kind, String)| Fault {
                kind: kind.clone(),
                target: target.clone(),
                command: loss.command.clone(),
            };
            self.faults.extend(weight.faults.iter().map(fault));
            save.extend(weight.own.iter().chain(&weight.others).cloned());
        }
        if self.is_out_of_time() && self.faults.iter().all(|fault| fault.kind.is_the_persons_to_give()) {
            let target = losses.first().map_or_else(|| ".".into(), |loss| self.shown(&loss.operand));
            self.fault(Kind::TooMuch, target);
        }
        save.sort_unstable();
        save.dedup();
        self.faults.sort_by(|a, b| b.kind.cmp(&a.kind));
        let Some(worst) = self.faults.first() else { return Ruling::Allow { save } };
        let same_command: Vec<_> =
            losses.iter().zip(&weights).filter(|(loss, _)| loss.command == worst.command).collect();
        let is_about_owners = worst.kind.is_the_persons_to_give() || matches!(worst.kind, Kind::Peer(_));
        let alternative = self.alternative(&same_command).filter(|other| is_about_owners || other.narrower.is_some());
        Ruling::Deny(message::denial(&self.faults, alternative, save, lang))
    }

    fn weigh(&self, losses: &[Loss]) -> Vec<Weight> {
        let mut scales = Scales {
            rehearsal: self,
            scopes: BTreeMap::new(),
            statuses: HashMap::new(),
            build_folders: HashMap::new(),
            objects: Objects::new(&self.project.root),
            faults_found: 0,
        };
        let mut worktrees = HashMap::new();
        let mut worktree_of = |path: &'_ Path| {
            let folder = path.parent().unwrap_or(path).to_owned();
            worktrees.entry(folder).or_insert_with_key(|folder| places::worktree_of(folder).map(Path::to_owned)).clone()
        };
        for loss in losses {
            if let Bytes::Disk(path) = &loss.bytes
                && let Some(top) = worktree_of(path)
            {
                scales.scopes.entry(top).or_default().push(path.clone());
            }
        }
        let weigh = |loss: &Loss| {
            let mut weight = Weight::default();
            match &loss.bytes {
                Bytes::Disk(path) => scales.on_disk(path, worktree_of(path).as_deref(), &mut weight),
                Bytes::Blob { path, id, held_in } => scales.in_git(path, *id, held_in, &mut weight),
            }
            weight
        };
        losses.iter().map(weigh).collect()
    }

    /// The part of a command that touches nobody else's work.
    fn alternative(&self, losses: &[(&Loss, &Weight)]) -> Option<Alternative> {
        let how = losses.iter().find(|(_, weight)| !weight.faults.is_empty()).or(losses.first())?.0.how;
        let at_fault = losses.iter().filter(|(_, weight)| !weight.faults.is_empty()).map(|(loss, _)| &loss.operand);
        let at_fault: HashSet<&PathBuf> = at_fault.collect();
        let mut words: Vec<String> = Vec::new();
        for (loss, weight) in losses.iter().filter(|(loss, _)| loss.how == how) {
            let paths =
                if at_fault.contains(&loss.operand) { &weight.own[..] } else { std::slice::from_ref(&loss.operand) };
            for path in paths.iter().filter(|path| self.owners.held_by_open_call(path).is_none()) {
                let relative = pathdiff::diff_paths(path, &self.cwd)?;
                let word = quote(&relative.to_string_lossy()).into_owned();
                if !words.contains(&word)
                    && printable(&word) == word
                    && words.concat().len() + word.len() < LONGEST_SUGGESTION
                {
                    words.push(word);
                }
            }
        }
        let program = match how {
            How::Removed => Some("rm -r"),
            How::Discarded => Some("git restore --staged --worktree"),
            How::Replaced | How::Dropped => None,
        };
        let narrower = program.filter(|_| !words.is_empty()).map(|program| format!("{program} -- {}", words.join(" ")));
        Some(Alternative { how, narrower })
    }
}

impl Scales<'_, '_> {
    fn on_disk(&mut self, start: &Path, worktree: Option<&Path>, weight: &mut Weight) {
        let places = &self.rehearsal.places;
        if places.is_home_cache(start) {
            return;
        }
        let top = worktree.unwrap_or(&places.root).to_owned();
        let mut above = start.ancestors().skip(1).take_while(|dir| dir.starts_with(&top) && *dir != top);
        let in_build = above.any(|dir| self.is_build_folder(dir, worktree));
        let mut todo = vec![(start.to_owned(), worktree.map(Path::to_owned), in_build, 0)];
        while let Some((path, mut worktree, mut in_build, depth)) = todo.pop() {
            if self.faults_found > ENOUGH_FAULTS || self.rehearsal.is_out_of_time() {
                return;
            }
            let Ok(file) = path.symlink_metadata() else { continue };
            let is_scratch = worktree.is_none() && places.is_temporary(&path);
            if let Some(folder) = path.ancestors().find(|above| above.ends_with(".git")).filter(|_| !in_build) {
                self.repository(folder, weight);
            } else if !file.is_dir() {
                if !is_scratch && (file.is_file() || file.is_symlink()) {
                    self.file(&path, file.len(), worktree.as_deref(), in_build, weight);
                }
            } else {
                in_build = in_build || self.is_build_folder(&path, worktree.as_deref());
                let is_tracked = |status: &Status| status.tracks_under(&path);
                if in_build && !self.status(worktree.as_deref()).is_some_and(is_tracked)
                    || is_scratch && depth > SCRATCH_DEPTH
                {
                    continue;
                }
                if path.join(".git").exists() {
                    self.scopes.entry(path.clone()).or_default().push(path.clone());
                    worktree = Some(path.clone());
                }
                let children = fs::read_dir(&path).into_iter().flatten().flatten();
                todo.extend(children.map(|child| (child.path(), worktree.clone(), in_build, depth + 1)));
            }
        }
    }

    fn status(&mut self, worktree: Option<&Path>) -> Option<&Status> {
        let top = worktree?;
        let scope = self.scopes.get(top).map_or(&[][..], Vec::as_slice);
        self.statuses.entry(top.to_owned()).or_insert_with(|| Status::read(top, scope)).as_ref()
    }

    fn is_build_folder(&mut self, folder: &Path, worktree: Option<&Path>) -> bool {
        let in_project = folder.starts_with(&self.rehearsal.places.root);
        *self.build_folders.entry(folder.to_owned()).or_insert_with(|| {
            places::is_generated(folder) && (in_project || worktree.is_some())
                || in_project && places::is_tagged_as_cache(folder)
                || places::is_build_output(folder)
                    && worktree.is_some_and(|top| super::git::ignores_contents(top, folder))
        })
    }

    /// The `.git` of a repository other than the project's. As a file, it only points at one.
    fn repository(&mut self, folder: &Path, weight: &mut Weight) {
        // git writes `description` or `config` once, as it makes the repository.
        let witness = ["description", "config"].map(|name| folder.join(name)).into_iter().find(|file| file.exists());
        let is_foreign = |file: PathBuf| self.rehearsal.owners.of(&file, ContentId::of_file(&file)) != Owner::Mine;
        if folder.is_dir() && witness.is_some_and(is_foreign) {
            weight.faults.push((Kind::Repository, self.rehearsal.shown(folder)));
        }
    }

    fn file(&mut self, path: &Path, size: u64, worktree: Option<&Path>, in_build: bool, weight: &mut Weight) {
        let standing = self.status(worktree).map(|status| status.standing(path));
        let is_output = match standing {
            Some(Standing::Clean) => return,
            Some(Standing::Changed) => false,
            Some(Standing::Ignored) => in_build || places::is_generated(path) || places::is_compiled_file(path),
            Some(Standing::Untracked) | None => in_build || places::is_generated(path),
        };
        if is_output {
            return;
        }
        let id = if size > LARGEST_HASHED { ContentId::UNKNOWN } else { ContentId::of_file(path) };
        if self.status(worktree).is_some_and(|status| status.git_can_write_again(path, id)) {
            return;
        }
        let persons = match standing {
            _ if !path.starts_with(&self.rehearsal.places.root) => Kind::Outside,
            Some(Standing::Ignored) => Kind::Ignored,
            _ => Kind::Person,
        };
        match self.objection(path, id, persons) {
            None => weight.own.push(path.to_owned()),
            Some(kind) => {
                weight.faults.push((kind, self.rehearsal.shown(path)));
                weight.others.push(path.to_owned());
            }
        }
    }

    fn in_git(&mut self, path: &Path, id: ContentId, held_in: &str, weight: &mut Weight) {
        let relative = self.rehearsal.project.relative(path);
        let is_kept = ContentId::of_file(path) == id || self.objects.is_at_head(&relative, id);
        if !is_kept
            && !self.rehearsal.is_out_of_time()
            && let Some(kind) = self.objection(path, id, Kind::Person)
        {
            weight.faults.push((kind, format!("{} ({held_in})", self.rehearsal.shown(path))));
        }
    }

    fn objection(&mut self, path: &Path, id: ContentId, persons: Kind) -> Option<Kind> {
        let kind = match self.rehearsal.owners.of(path, id) {
            Owner::Mine | Owner::Settled => return None,
            Owner::Person => persons,
            Owner::Peer { identity, open_call: true } => Kind::OpenCall(identity),
            Owner::Peer { identity, open_call: false } => Kind::Peer(identity),
        };
        self.faults_found += 1;
        Some(kind)
    }
}
