//! A dry run of the removal, replacement or edit of one file.

use super::dry_run::DryRun;
use super::losses::How;
use super::overlay::{Made, Node, Shape};
use super::protected::{Outcome, looks_protected};
use super::sed;
use super::verdict::Row;
use smtw_syntax::shell::{Options, Place, Step, UNKNOWN, Word, listed};
use std::path::{Path, PathBuf};
use std::rc::Rc;

impl DryRun<'_> {
    /// Returns whether there is surely something there that it can remove.
    pub fn remove(&mut self, path: &Path, recursive: bool) -> bool {
        let shape = self.files.shape(path);
        if shape == Some(Shape::Folder) && !recursive {
            return false;
        }
        self.check_open_calls(path);
        self.change_ignore_rules(path, |_| None);
        if shape != Some(Shape::Absent) {
            if self.protect(path, &Outcome::Gone) {
                self.lose(path, How::Removed, path);
            }
        } else if let Some(folder) = path.parent() {
            // Nothing is there, but the command aims at a folder in which something may be at any moment.
            if path.ends_with("*") && Some(folder) == self.places.home.as_deref() {
                self.note(Row::Vital, self.shown(path));
            } else if folder.starts_with(&self.project.state) {
                self.protect_records(path);
            } else {
                self.note(Row::Absent, self.shown(path));
            }
        }
        self.files.put(path, vec![Node::Absent]);
        shape.is_some_and(|shape| shape != Shape::Absent)
    }

    /// Plays what the shell writes for a step. Returns whether every file is sure to open.
    pub fn open_redirects(&mut self, step: &Step, printed: Option<&str>) -> bool {
        let mut opens = true;
        let mut inherited = step.stdout_to.clone().filter(|file| !file.starts_with("/dev"));
        for redirect in step.redirects.iter().filter(|redirect| redirect.here) {
            let is_stdout = inherited.take_if(|file| step.path(&redirect.target).as_ref() == Some(file)).is_some();
            let text = if is_stdout { printed } else { None };
            let target = &redirect.target;
            opens &= if redirect.keeps { self.edit(step, target, text) } else { self.replace(step, target, text) };
        }
        if let Some(file) = inherited.filter(|_| step.place == Place::Here) {
            self.edit(step, &Word::Known(file.to_string_lossy().into()), printed);
        }
        opens
    }

    /// One file is written at a path of which only this outline is known.
    pub fn replace_unknown(&mut self, step: &Step, target: &Word, outline: &str) {
        let (folder, name) = outline.split_at(outline.rfind('/').map_or(0, |slash| slash + 1));
        let start = name.split(UNKNOWN).next().unwrap_or("");
        let end = name.rsplit(UNKNOWN).next().unwrap_or("");
        let tail = outline.rsplit(UNKNOWN).next().unwrap_or("");
        let only_destroys = listed("shred truncate", step.program());
        let could_be_anything = folder.is_empty() && start.is_empty() && end.is_empty();
        if only_destroys || could_be_anything {
            self.target(step, target, true);
        } else if let Some(folder) = self.path(step, &format!("{folder}.")[..].into(), true) {
            // For `run-$n.log`, each file that it could be.
            let fits = |name: &str| name.starts_with(start) && name.ends_with(end);
            let mut files =
                if self.places.is_disposable(&folder.join("any")) { Vec::new() } else { self.files.list(&folder) };
            files.retain(|(path, _)| path.file_name().is_some_and(|name| fits(&name.to_string_lossy())));
            self.protect_records(&folder);
            for (path, _) in files {
                self.replace(step, &Word::Known(path.to_string_lossy().into()), None);
            }
        } else if looks_protected(self.project, tail) {
            self.target(step, target, true);
        } else {
            self.note(Row::UnknownFolder, target.text().into());
        }
    }

    /// Returns whether the write is sure to succeed.
    pub fn replace(&mut self, step: &Step, target: &Word, text: Option<&str>) -> bool {
        let Some(path) = self.path(step, target, true) else {
            self.replace_unknown(step, target, &step.outline(target));
            return false;
        };
        let mut made = self.made_by(step, text.map(String::from));
        // A redirection empties the file before the program can read it.
        if !listed("echo printf sponge", step.program()) && !self.was_read_earlier(step, &path) {
            made.sources.retain(|source| *source != path);
        } else if step.source.contains('$') || step.input.is_some() && step.program() == "sponge" {
            made.sources.extend(self.read_into_line.iter().cloned());
        }
        let sure = self.can_create(&path);
        self.overwrite(&path, vec![Node::Made(Rc::new(made))]);
        sure
    }

    /// Puts a file's new content in place of what is at `path`.
    pub fn overwrite(&mut self, path: &Path, new: Vec<Node>) {
        if path.starts_with("/dev") && !path.starts_with("/dev/shm") {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if ["sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk"].iter().any(|disk| name.starts_with(disk)) {
                self.note(Row::Vital, self.shown(path));
            }
            return;
        }
        if self.files.shape(path) == Some(Shape::Folder) {
            return;
        }
        self.check_open_calls(path);
        self.change_ignore_rules(path, |_| new.first()?.text());
        if self.protect(path, &Outcome::Replaced(&new)) {
            for old in self.files.at(path) {
                match old {
                    Node::Disk { path: origin, .. } if origin.symlink_metadata().is_ok_and(|file| file.len() == 0) => {}
                    Node::Disk { path: origin, spare: false } if self.is_transform(&new, path, &origin) => {
                        self.note(Row::Edited, self.shown(&origin));
                        self.save.extend((!self.places.is_temporary(&origin)).then_some(origin));
                    }
                    Node::Absent => self.note(Row::Absent, self.shown(path)),
                    old => {
                        let draft = self.draft_of(&new, &old);
                        let start = self.losses.len();
                        self.lose_node(old, How::Replaced, path);
                        self.losses[start..].iter_mut().for_each(|loss| loss.draft.clone_from(&draft));
                    }
                }
            }
        }
        self.files.put(path, new);
    }

    /// Whether the new content was worked out from the file that it replaces, which makes it an edit.
    fn is_transform(&self, new: &[Node], path: &Path, origin: &Path) -> bool {
        new.iter().any(|node| match node {
            Node::Made(made) => made.sources.iter().any(|source| source == path || source == origin),
            Node::Disk { path: source, .. } => {
                source == origin || self.places.is_temporary(source) && self.is_draft_of(source, origin)
            }
            _ => false,
        })
    }

    /// The file that arrives, if it looks like a new version of the one that it replaces.
    fn draft_of(&self, new: &[Node], old: &Node) -> Option<PathBuf> {
        match (new, old) {
            ([Node::Disk { path: draft, .. }], Node::Disk { path, spare: false }) => {
                self.is_draft_of(draft, path).then(|| draft.clone())
            }
            _ => None,
        }
    }

    /// Whether `draft` was written from `original`, to judge by the lines that they share.
    fn is_draft_of(&self, draft: &Path, original: &Path) -> bool {
        let Some((new, old)) = super::overlay::small_text(draft).zip(super::overlay::small_text(original)) else {
            return false;
        };
        let kept: std::collections::HashSet<&str> = new.lines().map(str::trim).collect();
        let lines: Vec<&str> = old.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        let is_committed = || {
            let objects = smtw_project::tree::Objects::new(&self.project.root);
            objects.is_committed(&self.project.relative(original), smtw_project::tree::ContentId::of_file(draft))
        };
        lines.iter().filter(|line| kept.contains(*line)).count() * 2 > lines.len() && !is_committed()
    }

    /// An append or an edit in place. `added` is what it appends, where that is known.
    pub fn edit(&mut self, step: &Step, target: &Word, added: Option<&str>) -> bool {
        let Some(path) = self.path(step, target, true) else { return false };
        let nodes = self.files.at(&path);
        let adds = added.is_some_and(|text| !text.replace(UNKNOWN, "").is_empty());
        self.edited.entry(path.clone()).or_default().extend(self.files.step.filter(|_| adds));
        let added = added.or((step.program() == "touch").then_some(""));
        let edited = |dry_run: &Self| {
            let old = if nodes == [Node::Absent] { String::new() } else { dry_run.files.text(&path)? };
            added.map(|added| old.clone() + added).or_else(|| sed::apply(step, &old))
        };
        self.change_ignore_rules(&path, |dry_run| {
            let old = dry_run.ignore_rules(&path);
            // An append takes no rule away.
            let appended = added.map(|added| format!("{old}\n{added}"));
            appended
                .or_else(|| step.redirects.iter().any(|it| it.keeps).then(|| old.clone()))
                .or_else(|| sed::apply(step, &old))
        });
        let is_new = !nodes.iter().any(|node| matches!(node, Node::Disk { .. } | Node::Blob { .. }));
        if is_new || super::protected::may_be_protected(self.project, &path) {
            let mut made = self.made_by(step, edited(self));
            made.sources.extend(self.sources_of(&path));
            made.sources.sort_unstable();
            made.sources.dedup();
            let new = vec![Node::Made(Rc::new(made))];
            self.protect(&path, &Outcome::Replaced(&new));
            if is_new && !path.starts_with("/dev") && self.files.shape(&path) != Some(Shape::Folder) {
                self.files.put(&path, new);
            }
        }
        self.can_create(&path)
    }

    pub fn make_folder(&mut self, step: &Step, target: &Word) -> bool {
        let Some(path) = self.path(step, target, true) else { return false };
        let with_parents = step.args().iter().any(|arg| listed("-p -pv -vp --parents", arg.text()));
        let sure = match with_parents {
            true => !path.ancestors().any(|above| self.files.may_be(above, Shape::File)),
            false => self.can_create(&path) && self.files.shape(&path) == Some(Shape::Absent),
        };
        self.ensure_folder(&path);
        sure
    }

    pub fn make_temporary(&mut self, step: &Step, name: &str) {
        let is_folder = Options::parse(step.args(), "-p").has("-d --directory");
        if let Some(path) = self.path(step, &name.into(), false) {
            let empty = Made { text: Some(String::new()), ..Made::default() };
            self.files.put(&path, vec![if is_folder { Node::Folder } else { Node::Made(Rc::new(empty)) }]);
        }
    }

    /// From here on there is a folder at `path`, which may be one that was there already.
    pub fn ensure_folder(&mut self, path: &Path) {
        let missing: Vec<&Path> =
            path.ancestors().take_while(|above| self.files.may_be(above, Shape::Absent)).collect();
        for folder in missing.into_iter().rev() {
            let nodes =
                self.files.at(folder).into_iter().map(|node| if node == Node::Absent { Node::Folder } else { node });
            let inside: Vec<_> =
                self.files.changed_under(folder).map(|path| (path.clone(), self.files.at(path))).collect();
            self.files.put(folder, nodes.collect());
            inside.into_iter().for_each(|(path, nodes)| self.files.put(&path, nodes));
        }
    }

    pub fn can_create(&self, path: &Path) -> bool {
        path.parent().is_some_and(|parent| self.files.shape(parent) == Some(Shape::Folder))
            && !self.files.may_be(path, Shape::Folder)
    }

    fn made_by(&self, step: &Step, text: Option<String>) -> Made {
        let sources = self.inputs(step).flat_map(|input| self.sources_of(&input)).collect();
        self.files.spend(self.read_into_line.len());
        Made { text: text.filter(|text| !text.contains(UNKNOWN)), sources, command: step.source.clone() }
    }

    /// The files that a step may read.
    pub fn inputs(&self, step: &Step) -> impl Iterator<Item = PathBuf> {
        let reads_operands = !listed("echo printf git tee sponge truncate shred dd wc ls", step.program());
        let operands = step.args().iter().filter(move |_| reads_operands);
        let operands = operands.filter(|arg| arg.text().len() < 1024).filter_map(|arg| self.path(step, arg, true));
        operands.chain(step.input_files.iter().map(|file| self.files.resolve(file, true)))
    }

    /// The file itself, if it is there, and the files that it came from.
    fn sources_of(&self, path: &Path) -> Vec<PathBuf> {
        let sources = |node: Node| match node {
            Node::Made(made) => made.sources.clone(),
            Node::Disk { path: origin, .. } if origin != path => vec![origin, path.to_owned()],
            Node::Disk { path, .. } | Node::Blob { path, .. } => vec![path],
            _ => Vec::new(),
        };
        self.files.at(path).into_iter().flat_map(sources).collect()
    }

    /// Whether the step reads another file that was made from this one.
    fn was_read_earlier(&self, step: &Step, path: &Path) -> bool {
        self.inputs(step).any(|input| input != path && self.sources_of(&input).iter().any(|source| source == path))
    }
}
