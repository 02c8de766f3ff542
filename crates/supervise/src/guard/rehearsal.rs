//! Plays a line over the overlay, step by step, and notes what it would destroy.

use super::fault::{Bytes, Fault, How, Kind, Loss};
use super::overlay::{Node, Overlay, Shape};
use super::places::Places;
use super::{Owners, containers, find, git, people};
use smtw_base::files;
use smtw_project::Project;
use smtw_syntax::programs::{self, Action, Git, Reach};
use smtw_syntax::shell::{self, Dialect, Entry, Line, Place, Presence, Step, StepSet, Unreadable, Word, World};
use std::cell::Cell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A host gives up on a slow hook and lets the command run, so the guard must answer first.
const PATIENCE: Duration = Duration::from_secs(5);
/// Folder entries that wildcards and `find` may look at in one line.
const MOST_ENTRIES: usize = 400_000;

pub struct Rehearsal<'a> {
    pub project: &'a Project,
    pub owners: &'a dyn Owners,
    pub places: Places,
    /// Where the agent is.
    pub cwd: PathBuf,
    pub files: Overlay,
    pub git: git::State,
    pub losses: Vec<Loss>,
    pub faults: Vec<Fault>,
    /// Files to copy for `smtw undo`, whoever owns them.
    pub save: Vec<PathBuf>,
    /// The running step, as it was typed.
    pub command: Arc<str>,
    /// A step that may write anything has run, so a file that is absent now may be there by then.
    pub anything_may_exist: bool,
    /// The files whose content has gone into a substitution, and so perhaps into a variable.
    pub read_into_line: Vec<PathBuf>,
    /// For each script that is followed, its commands from before this session changed it.
    old_scripts: HashMap<PathBuf, Vec<Step>>,
    /// The step whose code started the line that is being followed, if one did.
    host_step: Option<usize>,
    entries_seen: Cell<usize>,
    started: Instant,
}

impl<'a> Rehearsal<'a> {
    pub fn new(project: &'a Project, line: &Line, owners: &'a dyn Owners) -> Self {
        Self {
            project,
            owners,
            places: Places::new(&project.root, line),
            cwd: files::resolve(&line.cwd),
            files: Overlay::default(),
            git: git::State::default(),
            losses: Vec::new(),
            faults: Vec::new(),
            save: Vec::new(),
            command: "".into(),
            anything_may_exist: false,
            read_into_line: Vec::new(),
            old_scripts: HashMap::new(),
            host_step: None,
            entries_seen: Cell::new(0),
            started: Instant::now(),
        }
    }

    pub fn follow(&mut self, line: &Arc<Line>) {
        if let Err(Unreadable(why)) = line.follow(self) {
            self.fault(Kind::Unreadable(why), String::new());
        }
    }

    pub fn is_out_of_time(&self) -> bool {
        self.started.elapsed() > PATIENCE
    }

    /// How messages and records name a path.
    pub fn shown(&self, path: &Path) -> String {
        match (path.strip_prefix(&self.project.root), self.places.home.as_ref().map(|home| path.strip_prefix(home))) {
            (Ok(inside), _) if inside != Path::new("") => self.project.relative(path),
            (_, Some(Ok(inside))) => Path::new("~").join(inside).display().to_string(),
            _ => path.display().to_string(),
        }
    }

    pub fn fault(&mut self, kind: Kind, target: String) {
        self.faults.push(Fault { kind, target, command: self.command.clone() });
    }

    /// The file that a word names, as the system will find it. An unknown one is a fault.
    pub fn target(&mut self, step: &Step, word: &Word, through: bool) -> Option<PathBuf> {
        let path = self.path(step, word, through);
        if path.is_none() && word.known() != Some("") {
            let target = if word.known().is_some() { format!("…/{}", word.text()) } else { word.text().into() };
            self.fault(Kind::UnknownTarget, target);
        }
        path
    }

    pub fn path(&self, step: &Step, word: &Word, through: bool) -> Option<PathBuf> {
        let text = word.known().filter(|text| !text.is_empty())?;
        Some(self.files.resolve(&step.locate(word)?, through || text.ends_with('/') || text.ends_with("/.")))
    }

    /// `None` once the line has looked at too many.
    pub fn entries(&self, folder: &Path) -> Option<Vec<(PathBuf, Shape)>> {
        if self.entries_seen.get() > MOST_ENTRIES || self.is_out_of_time() {
            return None;
        }
        let entries = self.files.list(folder);
        self.entries_seen.set(self.entries_seen.get() + entries.len() + 1);
        Some(entries)
    }

    /// Notes that whatever will be at `path`, and under it, is lost.
    pub fn lose(&mut self, path: &Path, how: How, operand: &Path) {
        if self.files.changed_under(path).next().is_some() {
            return self.files.list(path).iter().for_each(|(child, _)| self.lose(child, how, operand));
        }
        for node in self.files.at(path) {
            self.lose_node(node, how, operand);
        }
    }

    pub fn lose_node(&mut self, node: Node, how: How, operand: &Path) {
        match node {
            Node::Disk { path, spare: false } => self.lose_bytes(Bytes::Disk(path), how, operand),
            Node::Blob { path, id } => self.lose_bytes(Bytes::Blob { path, id, held_in: "stash".into() }, how, operand),
            _ => {}
        }
    }

    pub fn lose_bytes(&mut self, bytes: Bytes, how: How, operand: &Path) {
        self.losses.push(Loss { bytes, how, operand: operand.to_owned(), command: self.command.clone() });
    }

    pub fn check_open_calls(&mut self, path: &Path) {
        if let Some(peer) = self.owners.held_by_open_call(path) {
            self.fault(Kind::OpenCall(peer), self.shown(path));
        }
    }

    /// Returns whether the step will succeed, where that is sure.
    fn play(&mut self, step: &Step, printed: Option<&str>) -> Option<bool> {
        let opened = self.open_redirects(step, printed);
        if step.captured && self.read_into_line.len() < 64 {
            self.read_into_line.extend(self.inputs(step).collect::<Vec<_>>());
        }
        let mounted = containers::on_this_machine(step);
        let step = mounted.as_ref().or((step.place == Place::Here).then_some(step))?;
        if let Some(command) = people::only_for_people(self.project, step) {
            self.fault(Kind::PeopleOnly, command);
        }
        if let Some(name) = printed.filter(|_| step.program() == "mktemp") {
            self.make_temporary(step, name.trim_end());
        }
        let behaviour = programs::behaviour(step);
        let succeeds = match Git::of(step) {
            Some(git) if git.subcommand != "mv" => self.play_git(&git, step),
            git => {
                let outcomes: Vec<bool> = behaviour
                    .actions
                    .iter()
                    .map(|action| !self.is_out_of_time() && self.act(action, step, printed))
                    .collect();
                if let Some(git) = git {
                    self.play_git(&git, step);
                }
                let only_prints =
                    shell::listed("echo printf :", step.program()) || printed.is_some() && step.program() == "cat";
                let is_plain = shell::listed("rm cp mv mkdir touch ln tee", step.program()) && !outcomes.is_empty();
                (only_prints || is_plain && outcomes.iter().all(|sure| *sure)).then_some(true)
            }
        };
        self.follow_started_lines(step);
        self.anything_may_exist |= behaviour.reach != Reach::Nothing;
        succeeds.filter(|_| opened)
    }

    /// Follows the lines that inline code hands to a shell, as part of the step that holds the code.
    fn follow_started_lines(&mut self, step: &Step) {
        let Some(cwd) = step.cwd.as_ref().filter(|_| self.host_step.is_none()) else { return };
        for text in programs::shell_lines(step) {
            self.host_step = self.files.step;
            // Code that only looks like a command line is no reason to deny.
            let _ =
                Arc::new(Line { text, dialect: Dialect::Posix, cwd: cwd.clone(), ..(*step.line).clone() }).follow(self);
            self.host_step = None;
        }
    }

    /// Whether the step was in its script before this session changed that script.
    fn is_someone_elses_line(&self, step: &Step) -> bool {
        let old = step.script.as_ref().and_then(|script| self.old_scripts.get(script));
        let same = |old: &Step| {
            old.source == step.source && (old.argv == step.argv || old.argv.iter().any(|word| word.known().is_none()))
        };
        old.is_some_and(|old| old.iter().any(same))
    }
}

impl World for Rehearsal<'_> {
    fn reach(&mut self, succeeded: &StepSet) {
        if self.host_step.is_none() {
            self.files.succeeded.clone_from(succeeded);
        }
    }

    fn list(&mut self, folder: &Path) -> Option<Vec<Entry>> {
        let entry = |(path, shape): (PathBuf, Shape)| Entry {
            name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            is_folder: shape == Shape::Folder
                || shape == Shape::Link && self.files.may_be(&self.files.resolve(&path, true), Shape::Folder),
        };
        Some(self.entries(&self.files.resolve(folder, true))?.into_iter().map(entry).collect())
    }

    fn presence(&mut self, path: &Path) -> Presence {
        match self.files.shape(&self.files.resolve(path, true)) {
            Some(Shape::Folder) => Presence::Folder,
            Some(Shape::File) => Presence::File,
            Some(Shape::Absent) if !self.anything_may_exist => Presence::Absent,
            _ => Presence::Doubtful,
        }
    }

    fn run(&mut self, index: usize, step: &Step, printed: Option<&str>) -> Option<bool> {
        if self.is_out_of_time() {
            return None;
        }
        let before = (self.losses.len(), self.faults.len());
        (self.files.step, self.command) = (self.host_step.or(Some(index)), step.source.clone());
        let succeeds = self.play(step, printed);
        self.files.step = self.host_step;
        if self.is_someone_elses_line(step) {
            self.losses.truncate(before.0);
            self.faults.truncate(before.1);
        }
        succeeds
    }

    fn output(&mut self, step: &Step) -> Option<String> {
        self.listing(step)
    }

    fn found(&mut self, step: &Step, argument: usize) -> Option<Vec<String>> {
        Some(find::search(self, step, Some(argument))?.paths)
    }

    fn text(&mut self, path: &Path) -> Option<String> {
        self.files.text(&self.files.resolve(path, true))
    }

    fn script(&mut self, path: &Path) -> Option<String> {
        let real = self.files.resolve(path, true);
        let node = self.files.at(&real).into_iter().find(|node| *node != Node::Absent)?;
        let text = node.text().filter(|text| !text.contains('\0'))?;
        if let Node::Disk { path: origin, .. } = node
            && !self.places.is_temporary(&origin)
        {
            let old = self.owners.before_my_changes(&origin)?;
            let steps = shell::read(&String::from_utf8_lossy(&old), Dialect::Posix, &self.cwd).unwrap_or_default();
            self.old_scripts.insert(files::normalize(path), steps);
        }
        Some(text)
    }

    fn is_thorough(&self) -> bool {
        true
    }
}

impl Rehearsal<'_> {
    /// Returns whether the action is sure to succeed.
    fn act(&mut self, action: &Action, step: &Step, printed: Option<&str>) -> bool {
        match action {
            Action::Remove { target, recursive } => {
                let forced = step.args().iter().any(|arg| arg.text().starts_with('-') && arg.text().contains('f'));
                self.target(step, target, false).is_some_and(|path| self.remove(&path, *recursive) || forced)
            }
            Action::Replace(target) => self.replace(step, target, printed.filter(|_| step.program() == "tee")),
            Action::Edit(target) => self.edit(step, target, printed.filter(|_| step.program() == "tee")),
            Action::MakeFolder(target) => self.make_folder(step, target),
            Action::ChangeMode(target) => {
                self.path(step, target, true).inspect(|path| self.protect_records(path));
                false
            }
            Action::Transfer(transfer) => self.transfer(step, transfer),
            Action::RemoveFound(argument) => {
                // A search that cannot be finished may match anything under where it starts.
                let (targets, recursive) = match find::search(self, step, Some(*argument)) {
                    Some(found) => (found.paths.into_iter().map(Word::Known).collect(), false),
                    None => (find::starting_points(step), true),
                };
                for target in targets {
                    self.target(step, &target, false).inspect(|path| _ = self.remove(path, recursive));
                }
                false
            }
        }
    }
}
