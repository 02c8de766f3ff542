//! Stashes: those that git holds now, and those that the line makes on top of them.

use super::Repository;
use super::index::IndexChange;
use crate::guard::fault::{Bytes, How};
use crate::guard::overlay::Node;
use crate::guard::protected::Outcome;
use crate::guard::rehearsal::Rehearsal;
use smtw_base::git;
use smtw_project::tree::ContentId;
use smtw_syntax::programs::Git;
use smtw_syntax::shell::Word;
use std::path::{Path, PathBuf};

/// The newest first. `None` until a step needs them.
#[derive(Default)]
pub struct Stashes(Option<Vec<Stash>>);

#[derive(Clone)]
struct Stash {
    files: Files,
    /// The step that made it, if the line does.
    made: Option<usize>,
    /// The step that put its files back in the worktree.
    applied: Option<usize>,
    /// The step that took it off the list.
    dropped: Option<usize>,
}

#[derive(Clone)]
enum Files {
    Commit(String),
    Taken(Vec<(PathBuf, Vec<Node>)>),
}

impl Rehearsal<'_> {
    /// Returns whether the step will succeed, where that is sure.
    pub(super) fn stash(&mut self, git: &Git, repository: &Repository) -> Option<bool> {
        let options = &git.options;
        let verb = if options.dashes == Some(0) { "" } else { options.operand(0) };
        match verb {
            "" | "push" | "save" => {
                let paths = if verb == "save" { &[] } else { &options.operands[usize::from(verb == "push")..] };
                return self.push_stash(git, paths, repository);
            }
            "clear" => self.clear_stashes(repository),
            "drop" | "pop" | "apply" | "branch" => {
                for at in self.candidates(options.operands.get(1 + usize::from(verb == "branch")), repository) {
                    match verb {
                        "drop" => self.drop_stash(at, repository),
                        _ => self.apply_stash(at, verb != "apply", repository),
                    }
                }
            }
            _ => {}
        }
        None
    }

    fn stashes(&mut self, repository: &Repository) -> &mut Vec<Stash> {
        self.git.stashes.0.get_or_insert_with(|| {
            let commits = git::text(&repository.cwd, ["rev-list", "--walk-reflogs", "refs/stash"]).unwrap_or_default();
            let stash =
                |commit: &str| Stash { files: Files::Commit(commit.into()), made: None, applied: None, dropped: None };
            commits.lines().map(stash).collect()
        })
    }

    /// The stashes that a name may stand for, given that earlier steps may or may not have made and dropped some.
    fn candidates(&mut self, name: Option<&Word>, repository: &Repository) -> Vec<usize> {
        let number = |name: &str| {
            name.trim_start_matches("refs/").trim_start_matches("stash@{").trim_end_matches('}').parse().ok()
        };
        let wanted: Option<usize> = name.map_or(Some(0), |name| name.known().and_then(number));
        let (mut surely_before, mut possibly_before, mut found) = (0, 0, Vec::new());
        for (at, stash) in self.stashes(repository).clone().into_iter().enumerate() {
            if stash.dropped.is_some_and(|step| self.files.holds(step)) {
                continue;
            }
            if wanted.is_none_or(|wanted| (surely_before..=possibly_before).contains(&wanted)) {
                found.push(at);
            }
            possibly_before += 1;
            surely_before +=
                usize::from(stash.dropped.is_none() && stash.made.is_none_or(|step| self.files.holds(step)));
        }
        found
    }

    fn push_stash(&mut self, git: &Git, paths: &[Word], repository: &Repository) -> Option<bool> {
        let (options, files) = (&git.options, repository.select(paths));
        let takes_untracked = options.has("-u --include-untracked -a --all");
        if options.has("-a --all") && files.select(&self.project.state) && self.project.state.exists() {
            self.protect_records(&self.project.state);
        }
        let takes_whole_files = files.exact && !options.has("-p --patch -S --staged");
        let mut states = self.states(repository);
        states.retain(|(path, state)| {
            files.select(path) && !state.is_committed() && (state.in_index || state.in_head || takes_untracked)
        });
        let mut taken = Vec::new();
        for (path, state) in &states {
            let mut nodes = self.files.at(path);
            nodes.extend(state.only_in_index.map(|id| Node::Blob { path: path.clone(), id }));
            if !state.in_head {
                self.protect(path, &Outcome::Gone);
            }
            taken.push((path.clone(), nodes));
        }
        let is_sure = |path: &PathBuf| {
            takes_untracked || states.iter().filter(|(other, _)| other == path).all(|(_, state)| state.in_head)
        };
        for (path, state) in states.iter().filter(|_| takes_whole_files) {
            if state.in_head {
                self.files.carry(path, path, true);
            } else if self.git.index.is_empty() || is_sure(path) {
                self.files.put(path, vec![Node::Absent]);
            }
        }
        // With nothing to take, git succeeds and makes no stash.
        let surely_made = taken.iter().flat_map(|(_, nodes)| nodes).any(Node::is_precious) && self.git.index.is_empty();
        let made = self.files.step.filter(|_| surely_made).or(Some(usize::MAX));
        if takes_whole_files && !options.has("-k --keep-index") {
            self.change_index(files, IndexChange::Unstage);
        }
        self.stashes(repository).insert(0, Stash { files: Files::Taken(taken), made, applied: None, dropped: None });
        (paths.is_empty() && takes_whole_files && !repository.status.mid_operation).then_some(true)
    }

    fn apply_stash(&mut self, at: usize, drops: bool, repository: &Repository) {
        let step = self.files.step;
        let stash = &mut self.stashes(repository)[at];
        (stash.applied, stash.dropped) = (step, step.filter(|_| drops).or(stash.dropped));
        for (path, mut nodes) in contents(&stash.files.clone(), &repository.status.top) {
            nodes.extend(self.files.at(&path).into_iter().filter(Node::is_precious));
            self.files.put(&path, nodes);
        }
    }

    pub(super) fn clear_stashes(&mut self, repository: &Repository) {
        for at in self.candidates(Some(&Word::Unknown(String::new())), repository) {
            self.drop_stash(at, repository);
        }
    }

    fn drop_stash(&mut self, at: usize, repository: &Repository) {
        let (step, top) = (self.files.step, &repository.status.top);
        let stash = self.stashes(repository)[at].clone();
        self.stashes(repository)[at].dropped = step;
        if stash.applied.is_some_and(|step| self.files.holds(step)) {
            return;
        }
        for (path, nodes) in contents(&stash.files, top) {
            for node in nodes {
                match node {
                    // The stash is no loss if the file holds the same and will go on doing so.
                    Node::Blob { path, id }
                        if self.files.at(&path) != [Node::Disk { path: path.clone(), spare: false }] =>
                    {
                        self.lose_bytes(Bytes::Disk(path.clone()), How::Dropped, &path);
                        self.lose_node(Node::Blob { path, id }, How::Dropped, top);
                    }
                    node => self.lose_node(node, How::Dropped, &path),
                }
            }
        }
    }
}

fn contents(files: &Files, top: &Path) -> Vec<(PathBuf, Vec<Node>)> {
    let commit = match files {
        Files::Taken(taken) => return taken.clone(),
        Files::Commit(commit) => commit,
    };
    // A stash's parents are the commit that it was made on, the index and the untracked files.
    let [base, index, untracked] = ["^1", "^2", "^3"].map(|parent| format!("{commit}{parent}"));
    let versions = [vec![&base[..], commit], vec![&base, &index], vec!["--root", &untracked]];
    let mut blobs: Vec<_> = versions.iter().flat_map(|commits| changed_blobs(top, commits)).collect();
    blobs.sort();
    blobs.dedup();
    let node = |(path, id): &(PathBuf, ContentId)| Node::Blob { path: path.clone(), id: *id };
    blobs
        .chunk_by(|a, b| a.0 == b.0)
        .map(|versions| (versions[0].0.clone(), versions.iter().map(node).collect()))
        .collect()
}

/// The files that `git diff-tree` finds added or changed, with their new content.
pub(super) fn changed_blobs(top: &Path, commits: &[&str]) -> Vec<(PathBuf, ContentId)> {
    let args = ["diff-tree", "-r", "-z", "--no-commit-id", "--no-renames", "--diff-filter=d"];
    let entries = git::list(top, args.iter().chain(commits)).unwrap_or_default();
    let blob = |pair: &[String]| {
        Some((top.join(pair.get(1)?), pair[0].split(' ').nth(3)?.parse().unwrap_or(ContentId::UNKNOWN)))
    };
    entries.chunks(2).filter_map(blob).collect()
}
