//! A dry run of `cp`, `mv`, `ln` and `rsync`.

use super::dry_run::DryRun;
use super::losses::How;
use super::overlay::{Made, Node, Shape};
use super::protected::Outcome;
use super::verdict::Row;
use smtw_syntax::programs::{Transfer, TransferKind, remote_host};
use smtw_syntax::shell::{Step, UNKNOWN, Word, matches_name};
use std::path::{Path, PathBuf};
use std::rc::Rc;

impl DryRun<'_> {
    /// Returns whether it is sure to succeed.
    pub fn transfer(&mut self, step: &Step, transfer: &Transfer) -> bool {
        let Some(destination) = self.path(step, &transfer.destination, true) else {
            // What is moved somewhere unknown is not destroyed, but what was there may be.
            let is_one_file = |source: &&Word| {
                let is_a_file = |path: PathBuf| self.files.shape(&path) == Some(Shape::File);
                let is_plain = !transfer.recursive || self.path(step, source, true).is_some_and(is_a_file);
                transfer.kind == TransferKind::Copy && transfer.sources.len() == 1 && is_plain
            };
            let mut outline = step.outline(&transfer.destination);
            if !transfer.overwrites || outline.is_empty() {
                return false;
            }
            if let Some(source) = transfer.sources.first().filter(is_one_file).map(|source| step.outline(source)) {
                if outline.ends_with('/') || transfer.inside == Some(true) {
                    outline = format!("{}/{}", outline.trim_end_matches('/'), smtw_base::paths::name(&source));
                }
                self.replace_unknown(step, &transfer.destination, &outline);
            } else {
                self.target(step, &transfer.destination, true);
            }
            return false;
        };
        let shapes = match self.files.shape(&destination) {
            Some(shape) => vec![shape == Shape::Folder],
            None if self.files.may_be(&destination, Shape::Folder) => vec![true, false],
            None => vec![false],
        };
        let needs_folder = transfer.sources.len() > 1 || transfer.inside == Some(true);
        if needs_folder && shapes == [false] && transfer.kind != TransferKind::Sync && !self.anything_may_exist {
            return false;
        }
        let mut sure = shapes.len() == 1 && (transfer.overwrites || !self.anything_may_exist);
        for source in &transfer.sources {
            if self.is_over_budget() {
                return false;
            }
            // What comes from an unknown folder still lands under its own name.
            let outline = step.outline(source);
            let name = outline.rsplit_once('/').map(|(_, name)| name).filter(|name| !name.is_empty() && *name != ".");
            let is_literal = |name: &&str| source.known().is_none() && !name.contains([UNKNOWN, '*', '?', '[']);
            let named = name.filter(is_literal).map_or_else(|| source.clone(), Word::from);
            let mut landings: Vec<Word> =
                shapes.iter().map(|into_folder| transfer.landing(&named, *into_folder)).collect();
            if transfer.kind == TransferKind::Sync {
                let is_folder =
                    self.path(step, source, false).is_some_and(|path| self.files.may_be(&path, Shape::Folder));
                landings = vec![transfer.landing(source, is_folder || shapes[0])];
            }
            landings.dedup();
            let mut departed = None;
            for landing in &landings {
                let outcome = self.transfer_one(step, transfer, source, landing, &destination);
                sure &= outcome.is_some() && (shapes[0] || !transfer.destination.text().ends_with('/'));
                departed = outcome.or(departed);
            }
            // With `-n`, the source stays if something is in its way.
            if let Some(from) = departed.filter(|_| transfer.kind == TransferKind::Move) {
                self.files.put(&from, vec![Node::Absent]);
            }
        }
        sure
    }

    /// Returns the source's path if it arrives for sure, should the step succeed.
    fn transfer_one(
        &mut self,
        step: &Step,
        transfer: &Transfer,
        source: &Word,
        landing: &Word,
        folder: &Path,
    ) -> Option<PathBuf> {
        let (kind, is_copy) = (transfer.kind, transfer.kind == TransferKind::Copy);
        let Some(to) = self.path(step, landing, is_copy) else {
            // Any name in the folder may be taken.
            if transfer.overwrites
                && !self.places.is_disposable(&folder.join("any"))
                && !self.files.list(folder).is_empty()
            {
                self.note(Row::UnknownTarget, landing.text().into());
            }
            return None;
        };
        let is_remote = kind != TransferKind::Move && remote_host(source).is_some();
        let from = self.path(step, source, is_copy && !transfer.recursive).filter(|_| !is_remote);
        let is_free = self.files.shape(&to) == Some(Shape::Absent);
        if kind == TransferKind::Link {
            let is_symbolic = step.args().iter().any(|arg| arg.text().starts_with('-') && arg.text().contains('s'));
            // `ln` refuses to make a file a link to itself.
            if from.as_ref() == Some(&to) && (!is_symbolic || to.parent() == step.cwd.as_deref()) {
                return None;
            }
            let link = if is_symbolic { Some(PathBuf::from(source.text())) } else { from };
            let sure = self.can_create(&to) && (transfer.overwrites || is_free);
            if transfer.overwrites || is_free {
                self.overwrite(&to, vec![link.map_or_else(|| unknown_file(step), Node::Link)]);
            }
            return sure.then_some(to);
        }
        let is_there = |from: &PathBuf| self.files.shape(from) != Some(Shape::Absent) || from.starts_with("/dev");
        let Some(from) = from.clone().filter(is_there) else {
            let may_exist = from.is_none() || self.anything_may_exist && !source.text().contains('*');
            if may_exist && transfer.overwrites {
                self.receive_unseen(step, transfer, &to, from.is_none());
            }
            return None;
        };
        if from == to || to.starts_with(&from) && kind == TransferKind::Move {
            return None;
        }
        // Whether `-n` fails when it leaves a file alone differs from one system to the next.
        let sure = (transfer.overwrites || is_free)
            && self.files.shape(&from).is_some()
            && (self.can_create(&to) || !is_free && kind != TransferKind::Move);
        if kind == TransferKind::Move {
            // `find` gives its files in no set order, so of those that go to one name, any may be the one written over.
            let is_fed = step.wrappers.iter().any(|wrapper| wrapper == "find" || wrapper == "xargs");
            let has_just_arrived = |node: &Node| matches!(node, Node::Disk { path, .. } if *path != to);
            if is_fed && transfer.overwrites && self.files.at(&to).iter().any(has_just_arrived) {
                self.lose(&from, How::Replaced, &to);
            }
            return self.move_one(transfer, &from, &to).then_some(from).filter(|_| sure || self.anything_may_exist);
        }
        self.copy(transfer, &from, &to, &to);
        // `cp` fails on a folder that it is not told to enter, or that it would copy into itself.
        let fails = self.files.may_be(&from, Shape::Folder) && (!transfer.recursive || to.starts_with(&from));
        (sure && !fails).then_some(from)
    }

    /// Something that we cannot look at is put at `to`. `foreign`: it may well be a whole folder.
    fn receive_unseen(&mut self, step: &Step, transfer: &Transfer, to: &Path, foreign: bool) {
        let covers_folder = transfer.prunes || foreign && transfer.recursive && transfer.kind != TransferKind::Move;
        if !self.files.may_be(to, Shape::Folder) {
            self.overwrite(to, vec![unknown_file(step)]);
        } else if covers_folder && self.protect(to, &Outcome::Gone) {
            self.lose(to, How::Replaced, to);
        }
    }

    fn move_one(&mut self, transfer: &Transfer, from: &Path, to: &Path) -> bool {
        self.check_open_calls(from);
        if !self.protect(from, &Outcome::Gone) {
            return false;
        }
        self.change_ignore_rules(from, |_| None);
        let is_free = self.files.shape(to) == Some(Shape::Absent);
        if to == Path::new("/dev/null") {
            self.lose(from, How::Removed, from);
        } else if !is_free
            && (!transfer.overwrites || self.files.shape(to) == Some(Shape::Folder) && !self.files.list(to).is_empty())
        {
            return false;
        } else if self.files.may_be(from, Shape::Folder) {
            if self.files.shape(to) == Some(Shape::File) {
                return false;
            }
            self.protect_records(to);
            self.files.carry(from, to, false);
        } else if self.files.shape(to) == Some(Shape::Folder) {
            return false;
        } else {
            self.overwrite(to, self.arriving(from, to));
        }
        if self.places.is_disposable(to) && !self.places.is_disposable(&from.join("any")) {
            let files = walkdir::WalkDir::new(from).into_iter().flatten().filter(|entry| !entry.file_type().is_dir());
            self.save.extend(files.map(walkdir::DirEntry::into_path));
        }
        true
    }

    /// What a file's transfer leaves at `to`. If the source turns out to be absent, the step fails.
    fn arriving(&self, from: &Path, to: &Path) -> Vec<Node> {
        let nodes: Vec<Node> = self.files.at(from).into_iter().filter(|node| *node != Node::Absent).collect();
        if nodes.is_empty() { self.files.at(to) } else { nodes }
    }

    fn copy(&mut self, transfer: &Transfer, from: &Path, to: &Path, top: &Path) {
        if from.starts_with("/dev") && !from.starts_with("/dev/shm") {
            return self.overwrite(to, vec![Node::Made(Rc::default())]);
        }
        let is_free = self.files.shape(to) == Some(Shape::Absent);
        if !self.files.may_be(from, Shape::Folder) {
            if transfer.overwrites || is_free {
                self.overwrite(to, self.arriving(from, to).into_iter().map(Node::copied).collect());
            }
            return;
        }
        if !transfer.recursive || self.is_over_budget() {
            return;
        }
        if is_free {
            self.protect_records(to);
            self.ensure_folder(to.parent().unwrap_or(to));
            return self.files.carry(from, to, true);
        }
        if transfer.kind == TransferKind::Sync && self.files.shape(to) == Some(Shape::File) {
            self.remove(to, false);
            return;
        }
        let is_excluded = |path: &Path| {
            let inside = path.strip_prefix(top).unwrap_or(path).to_string_lossy();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let fits = |pattern: &String, text: &str| matches_name(pattern.trim_matches('/'), text) == Some(true);
            transfer
                .excludes
                .iter()
                .any(|pattern| fits(pattern, &inside) || !pattern.starts_with('/') && fits(pattern, &name))
        };
        let counterpart = |path: &Path, folder: &Path| folder.join(path.file_name().unwrap_or_default());
        for (old, _) in if transfer.prunes { self.files.list(to) } else { Vec::new() } {
            if !is_excluded(&old) && self.files.may_be(&counterpart(&old, from), Shape::Absent) {
                self.remove(&old, true);
            }
        }
        for (child, _) in self.files.list(from) {
            let landing = counterpart(&child, to);
            if !is_excluded(&landing) && !top.starts_with(&child) {
                self.copy(transfer, &child, &self.files.resolve(&landing, transfer.kind == TransferKind::Copy), top);
            }
        }
    }
}

fn unknown_file(step: &Step) -> Node {
    Node::Made(Rc::new(Made { command: step.source.clone(), ..Made::default() }))
}
