//! The files as they will stand part of the way through a line: the disk, under what earlier steps did to it.
//!
//! A change holds for sure only once its step is known to have succeeded. Until then a path may hold either what was
//! there or what the step put there, so a question has several answers.

use smtw_base::files;
use smtw_project::tree::ContentId;
use smtw_syntax::shell::StepSet;
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Read;
use std::ops::Bound;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

const MOST_LINKS: usize = 40;
const LARGEST_TEXT: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Absent,
    Folder,
    Link(PathBuf),
    /// What is at `path` now. `spare`: the bytes are kept elsewhere too.
    Disk {
        path: PathBuf,
        spare: bool,
    },
    /// A file's content from a stash that is gone.
    Blob {
        path: PathBuf,
        id: ContentId,
    },
    Made(Rc<Made>),
}

/// A file that the line wrote.
#[derive(Debug, Default, PartialEq)]
pub struct Made {
    pub text: Option<String>,
    /// The files that it was worked out from.
    pub sources: Vec<PathBuf>,
    pub command: Arc<str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Absent,
    File,
    Folder,
    Link,
}

#[derive(Clone)]
struct Change {
    order: usize,
    step: usize,
    nodes: Vec<Node>,
}

#[derive(Default)]
pub struct Overlay {
    changes: BTreeMap<PathBuf, Vec<Change>>,
    count: usize,
    has_copies: bool,
    /// The work done so far, in units of about a quarter of a microsecond.
    spent: Cell<usize>,
    /// The step that is running, whose own changes hold.
    pub step: Option<usize>,
    pub succeeded: StepSet,
}

impl Node {
    fn on_disk(path: PathBuf, spare: bool) -> Self {
        if shape_on_disk(&path) == Shape::Absent { Self::Absent } else { Self::Disk { path, spare } }
    }

    pub fn shape(&self) -> Shape {
        match self {
            Self::Absent => Shape::Absent,
            Self::Folder => Shape::Folder,
            Self::Link(_) => Shape::Link,
            Self::Blob { .. } | Self::Made(_) => Shape::File,
            Self::Disk { path, .. } => shape_on_disk(path),
        }
    }

    pub fn is_precious(&self) -> bool {
        matches!(self, Self::Disk { spare: false, .. } | Self::Blob { .. })
    }

    pub fn copied(self) -> Self {
        match self {
            Self::Disk { path, .. } => Self::Disk { path, spare: true },
            Self::Blob { .. } => Self::Made(Rc::default()),
            other => other,
        }
    }

    pub fn text(&self) -> Option<String> {
        match self {
            Self::Made(made) => made.text.clone(),
            Self::Disk { path, .. } => small_text(path),
            _ => None,
        }
    }
}

impl From<fs::FileType> for Shape {
    fn from(kind: fs::FileType) -> Self {
        match () {
            _ if kind.is_dir() => Self::Folder,
            _ if kind.is_symlink() => Self::Link,
            _ => Self::File,
        }
    }
}

/// What we may not look at is not absent: the command may run as someone who can.
fn shape_on_disk(path: &Path) -> Shape {
    match path.symlink_metadata() {
        Ok(file) => file.file_type().into(),
        Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => Shape::File,
        Err(_) => Shape::Absent,
    }
}

/// The text of a file that is run, or enough of it to be past the shell model's limit. `None` for a binary.
pub fn script_text(path: &Path) -> Option<String> {
    let mut file = path.is_file().then(|| fs::File::open(path))?.ok()?;
    let mut bytes = Vec::new();
    for length in [512, 2 * LARGEST_TEXT] {
        file.by_ref().take(length).read_to_end(&mut bytes).ok().filter(|_| !bytes.contains(&0))?;
    }
    Some(files::decode(&bytes))
}

pub fn small_text(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST_TEXT)?;
    files::read_text(path).ok()
}

impl Overlay {
    /// Counts some work, and returns the total.
    pub fn spend(&self, work: usize) -> usize {
        self.spent.update(|spent| spent + work);
        self.spent.get()
    }

    pub fn holds(&self, step: usize) -> bool {
        self.succeeded.contains(step) || self.step == Some(step)
    }

    pub fn put(&mut self, path: &Path, nodes: Vec<Node>) {
        self.record(path.to_owned(), self.step.unwrap_or(usize::MAX), nodes);
    }

    fn record(&mut self, path: PathBuf, step: usize, nodes: Vec<Node>) {
        self.count += 1;
        self.has_copies |= matches!(&nodes[..], [Node::Disk { path: source, spare: true }] if *source != path);
        self.changes.entry(path).or_default().push(Change { order: self.count, step, nodes });
    }

    /// Puts what is at `from`, with all that is under it, at `to` as well.
    pub fn carry(&mut self, from: &Path, to: &Path, as_copy: bool) {
        let convert =
            |nodes: Vec<Node>| nodes.into_iter().map(|node| if as_copy { node.copied() } else { node }).collect();
        let inside = |path: &PathBuf| Some((to.join(path.strip_prefix(from).ok()?), convert(self.at(path))));
        let mut carried = vec![(to.to_owned(), convert(self.at(from)))];
        carried.extend(self.changed_under(from).filter_map(inside));
        carried.into_iter().for_each(|(path, nodes)| self.put(&path, nodes));
    }

    /// The paths strictly under a folder that the line has changed.
    pub fn changed_under<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        let after = self.changes.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
        after.map(|(path, _)| path).take_while(move |path| path.starts_with(folder))
    }

    /// Everything that may be at a path whose links are resolved, the latest first.
    pub fn at(&self, path: &Path) -> Vec<Node> {
        let mut changes = Vec::new();
        for (above, made) in path.ancestors().filter_map(|above| self.changes.get_key_value(above)) {
            let rest = path.strip_prefix(above).ok().filter(|_| above != path);
            changes.extend(made.iter().map(|change| (change, rest)));
        }
        let depth = path.iter().count();
        self.spend(8 + depth + depth * depth / 8 + changes.len() / 2);
        changes.sort_unstable_by_key(|(change, _)| std::cmp::Reverse(change.order));
        let mut nodes = Vec::new();
        let mut add = |node: Node| nodes.extend((!nodes.contains(&node)).then_some(node));
        for (change, rest) in changes {
            for node in &change.nodes {
                add(match (node, rest) {
                    (node, None) => node.clone(),
                    (Node::Disk { path, spare }, Some(rest)) => Node::on_disk(path.join(rest), *spare),
                    _ => Node::Absent,
                });
            }
            if self.holds(change.step) {
                return nodes;
            }
        }
        add(Node::on_disk(path.to_owned(), false));
        nodes
    }

    /// The paths at which the line has surely left a copy of the file that is at `origin` now.
    pub fn copies_of<'a>(&'a self, origin: &'a Path) -> impl Iterator<Item = PathBuf> {
        let within = move |(path, changes): (&PathBuf, &Vec<Change>)| match &changes.last()?.nodes[..] {
            [Node::Disk { path: source, spare: true }] if source != path => {
                origin.strip_prefix(source).ok().map(|rest| path.iter().chain(rest).collect::<PathBuf>())
            }
            _ => None,
        };
        self.spend(if self.has_copies { self.changes.len() } else { 0 });
        let copy = [Node::Disk { path: origin.to_owned(), spare: true }];
        self.changes.iter().take_while(|_| self.has_copies).filter_map(within).filter(move |path| self.at(path) == copy)
    }

    /// Whether the file that is there now will surely still be, as the only copy.
    pub fn is_in_place(&self, path: &Path) -> bool {
        self.at(path) == [Node::Disk { path: path.to_owned(), spare: false }]
    }

    /// Its shape, if that is sure.
    pub fn shape(&self, path: &Path) -> Option<Shape> {
        let nodes = self.at(path);
        let shape = nodes.first()?.shape();
        nodes[1..].iter().all(|node| node.shape() == shape).then_some(shape)
    }

    pub fn may_be(&self, path: &Path, shape: Shape) -> bool {
        self.at(path).iter().any(|node| node.shape() == shape)
    }

    /// The file's text, if that is sure. An absent file is passed over.
    pub fn text(&self, path: &Path) -> Option<String> {
        let mut nodes = self.at(path).into_iter().filter(|node| *node != Node::Absent);
        nodes.next()?.text().filter(|_| nodes.next().is_none())
    }

    /// Whatever a folder may hold, by name.
    pub fn list(&self, folder: &Path) -> Vec<(PathBuf, Shape)> {
        let mut entries = Vec::new();
        let nodes = self.at(folder);
        for node in &nodes {
            let Node::Disk { path, .. } = node else { continue };
            let found = fs::read_dir(path).into_iter().flatten().flatten();
            entries.extend(
                found.filter_map(|entry| Some((folder.join(entry.file_name()), entry.file_type().ok()?.into()))),
            );
        }
        let changed = self.changed_under(folder).filter(|path| path.parent() == Some(folder));
        let changed: BTreeSet<&PathBuf> = changed.collect();
        entries.retain(|(path, _)| !changed.contains(path));
        for path in changed {
            let shape = self.at(path).iter().map(Node::shape).find(|shape| *shape != Shape::Absent);
            entries.extend(shape.map(|shape| (path.clone(), shape)));
        }
        entries.sort_unstable_by(|a, b| a.0.as_os_str().cmp(b.0.as_os_str()));
        entries.dedup();
        self.spend(40 + entries.len() * 8);
        entries
    }

    /// Follows the links in an absolute path as the system would. A link at its end is followed only with `through`.
    pub fn resolve(&self, path: &Path, through: bool) -> PathBuf {
        let (mut done, mut todo) = (PathBuf::new(), path.to_owned());
        for _ in 0..MOST_LINKS {
            let mut parts = todo.components();
            let redirected = loop {
                match parts.next() {
                    None => return done,
                    Some(Component::CurDir) => {}
                    Some(Component::ParentDir) => drop(done.pop()),
                    Some(part) => {
                        done.push(part);
                        let follows = through || parts.clone().next().is_some();
                        if let Some(target) = follows.then(|| self.link(&done)).flatten() {
                            done.pop();
                            break target.join(parts.as_path());
                        }
                    }
                }
            };
            todo = redirected;
        }
        done.join(todo)
    }

    fn link(&self, path: &Path) -> Option<PathBuf> {
        self.at(path).into_iter().find_map(|node| match node {
            Node::Link(target) => Some(target),
            Node::Disk { path, .. } => fs::read_link(path).ok(),
            _ => None,
        })
    }
}
