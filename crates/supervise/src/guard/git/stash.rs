//! Stashes: those that git holds now, and those that the line makes on top of them.

use super::discards::committed_text;
use super::index::IndexChange;
use super::pathspec::Pathspecs;
use super::{Repository, query};
use crate::guard::dry_run::DryRun;
use crate::guard::losses::{Bytes, How};
use crate::guard::overlay::Node;
use crate::guard::protected::Outcome;
use anyhow::Result;
use smtw_base::git;
use smtw_syntax::programs::Git;
use smtw_syntax::shell::Word;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Stashes {
    /// For each repository whose stashes a step has needed, the newest first.
    of: HashMap<PathBuf, Vec<Stash>>,
    /// The repository of the running step.
    present: PathBuf,
}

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
    Taken(Contents),
}

#[derive(Clone)]
struct Contents {
    all: Vec<(PathBuf, Vec<Node>)>,
    /// Those that were in the index and not in `HEAD`.
    new: Vec<PathBuf>,
}

impl DryRun<'_> {
    /// Whether every stash that is there now will be there when the line has run.
    pub fn keeps_the_stashes(&self) -> bool {
        self.git.stashes.of.values().flatten().all(|stash| stash.dropped.is_none())
    }

    /// Returns whether the step will succeed, where that is sure.
    pub(super) fn stash(&mut self, git: &Git, repository: &Repository) -> Result<Option<bool>> {
        self.read_stashes(repository)?;
        let options = &git.options;
        let verb = if options.dashes == Some(0) { "" } else { options.operand(0) };
        match verb {
            "" | "push" | "save" => {
                let paths = if verb == "save" { &[] } else { &options.operands[usize::from(verb == "push")..] };
                return Ok(self.push_stash(git, paths, repository));
            }
            "clear" => return self.clear_stashes(repository).map(|()| (options.operands.len() == 1).then_some(true)),
            "drop" | "pop" | "apply" | "branch" => {
                let candidates = self.candidates(options.operands.get(1 + usize::from(verb == "branch")));
                if candidates.is_empty() && !self.anything_may_exist {
                    return Ok(Some(false));
                }
                for at in candidates {
                    match verb {
                        "drop" => self.drop_stash(at, repository)?,
                        _ => self.apply_stash(at, verb != "apply", repository)?,
                    }
                }
            }
            _ => {}
        }
        Ok(None)
    }

    fn read_stashes(&mut self, repository: &Repository) -> Result<()> {
        let top = &repository.status.top;
        if !self.git.stashes.of.contains_key(top) {
            let commits = git::text(top, ["rev-list", "--ignore-missing", "--walk-reflogs", "refs/stash", "--"])?;
            let stash =
                |commit: &str| Stash { files: Files::Commit(commit.into()), made: None, applied: None, dropped: None };
            self.git.stashes.of.insert(top.clone(), commits.lines().map(stash).collect());
        }
        self.git.stashes.present.clone_from(top);
        Ok(())
    }

    fn stashes(&mut self) -> &mut Vec<Stash> {
        self.git.stashes.of.entry(self.git.stashes.present.clone()).or_default()
    }

    /// The stashes that a name may stand for, given that earlier steps may or may not have made and dropped some.
    fn candidates(&mut self, name: Option<&Word>) -> Vec<usize> {
        let number = |name: &str| {
            name.trim_start_matches("refs/").trim_start_matches("stash@{").trim_end_matches('}').parse().ok()
        };
        let wanted: Option<usize> = name.map_or(Some(0), |name| name.known().and_then(number));
        let (mut surely_before, mut possibly_before, mut found) = (0, 0, Vec::new());
        for (at, stash) in self.stashes().clone().into_iter().enumerate() {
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
        let known = self.knows(paths, repository, None);
        if !takes_untracked && known == Some(false) {
            return Some(false);
        }
        if options.has("-a --all") && files.select(&self.project.state) && self.project.state.exists() {
            self.protect_records(&self.project.state);
        }
        let names_what_is_there = paths.is_empty() || known == Some(true);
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
            self.change_ignore_rules(path, |_| committed_text(path, &repository.status.top));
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
        let new = states.into_iter().filter(|(_, it)| it.in_index && !it.in_head).map(|(path, _)| path).collect();
        self.stashes()
            .insert(0, Stash { files: Files::Taken(Contents { all: taken, new }), made, applied: None, dropped: None });
        (names_what_is_there && takes_whole_files && repository.is_at_rest()).then_some(true)
    }

    fn apply_stash(&mut self, at: usize, drops: bool, repository: &Repository) -> Result<()> {
        let step = self.files.step;
        let stash = &mut self.stashes()[at];
        (stash.applied, stash.dropped) = (step, step.filter(|_| drops).or(stash.dropped));
        let (files, top) = (stash.files.clone(), &repository.status.top);
        let Contents { all, new } = contents(&files, top)?;
        // A new file that was staged is staged again, and so within the reach of a reset.
        for path in new {
            self.change_index(Pathspecs::under(&path), IndexChange::Add);
        }
        for (path, mut nodes) in all {
            nodes.extend(self.files.at(&path).into_iter().filter(Node::is_precious));
            self.files.put(&path, nodes);
        }
        Ok(())
    }

    pub(super) fn clear_stashes(&mut self, repository: &Repository) -> Result<()> {
        self.read_stashes(repository)?;
        let all = self.candidates(Some(&Word::Unknown(String::new())));
        all.into_iter().try_for_each(|at| self.drop_stash(at, repository))
    }

    fn drop_stash(&mut self, at: usize, repository: &Repository) -> Result<()> {
        let (step, top) = (self.files.step, &repository.status.top);
        let stash = self.stashes()[at].clone();
        self.stashes()[at].dropped = step;
        if stash.applied.is_some_and(|step| self.files.holds(step)) {
            return Ok(());
        }
        for (path, nodes) in contents(&stash.files, top)?.all {
            for node in nodes {
                match node {
                    // The stash is no loss if the file holds the same and will go on doing so.
                    Node::Blob { path, id } if !self.files.is_in_place(&path) => {
                        self.lose_bytes(Bytes::Disk(path.clone()), How::Dropped, &path);
                        self.lose_node(Node::Blob { path, id }, How::Dropped, top);
                    }
                    node => self.lose_node(node, How::Dropped, &path),
                }
            }
        }
        Ok(())
    }
}

fn contents(files: &Files, top: &Path) -> Result<Contents> {
    let commit = match files {
        Files::Taken(taken) => return Ok(taken.clone()),
        Files::Commit(commit) => commit,
    };
    // A stash's parents are the commit that it was made on, the index and any untracked files.
    let parents = git::text(top, ["rev-parse", &format!("{commit}^@")])?;
    let mut parents = parents.lines();
    let base = parents.next();
    let tracked = query::changed_blobs(top, base, commit)?;
    let new = tracked.iter().filter(|blob| blob.is_new).map(|blob| blob.path.clone()).collect();
    let mut blobs: Vec<_> = tracked.into_iter().map(|blob| (blob.path, blob.id)).collect();
    for (base, commit) in [base, None].into_iter().zip(parents) {
        blobs.extend(query::changed_blobs(top, base, commit)?.into_iter().map(|blob| (blob.path, blob.id)));
    }
    blobs.sort();
    blobs.dedup();
    let file = |versions: &[(PathBuf, _)]| {
        let nodes = versions.iter().map(|(path, id)| Node::Blob { path: path.clone(), id: *id });
        (versions[0].0.clone(), nodes.collect())
    };
    Ok(Contents { all: blobs.chunk_by(|a, b| a.0 == b.0).map(file).collect(), new })
}
