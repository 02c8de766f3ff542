//! Plays a line over the overlay, step by step, and notes what it would destroy.

use super::losses::{Bytes, How, Loss};
use super::overlay::{Node, Overlay, Shape, script_text};
use super::places::Places;
use super::verdict::{Finding, Row};
use super::{Sessions, containers, exits, find, git, people, rules};
use smtw_base::files;
use smtw_project::Project;
use smtw_syntax::programs::{self, Action, Git, Reach, Risk};
use smtw_syntax::shell::{self, Dialect, Entry, Line, Place, Presence, Step, StepSet, Unreadable, Word, World};
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A host gives up on a slow hook and lets the command run, so the guard must answer first. It counts its work and
/// not the time, so that a busy machine gives the same verdict. This is a few seconds of an idle one.
const BUDGET: usize = 20_000_000;
const COST_OF_A_FILE: usize = 40;

pub struct DryRun<'a> {
    pub project: &'a Project,
    pub sessions: &'a dyn Sessions,
    pub places: Places,
    /// Where the agent is.
    pub cwd: PathBuf,
    pub files: Overlay,
    pub git: git::State,
    pub losses: Vec<Loss>,
    pub findings: Vec<Finding>,
    /// Those of the scripts that it follows. The line's own are known without it.
    pub risks: Vec<Risk>,
    /// Files to copy for `smtw undo`, whoever owns them.
    pub save: Vec<PathBuf>,
    /// The running step, as it was typed.
    pub command: Arc<str>,
    /// A step that may write anything has run, so a file that is absent now may be there by then.
    pub anything_may_exist: bool,
    /// The files that were changed in place, which the overlay does not show, with the steps that append some text.
    pub edited: HashMap<PathBuf, Vec<usize>>,
    /// The files whose content has gone into a substitution, and so perhaps into a variable.
    pub read_into_line: BTreeSet<PathBuf>,
    /// The scripts whose command a rule allows, with its reason.
    pub allowed_scripts: Vec<(PathBuf, String)>,
    /// For each script that is followed, its commands from before this session changed it.
    old_scripts: HashMap<PathBuf, Vec<Step>>,
    /// The step whose code started the line that is being followed, if one did.
    host_step: Option<usize>,
    /// The reason of the rule that allows the running command.
    rule: Option<String>,
}

impl<'a> DryRun<'a> {
    pub fn new(project: &'a Project, line: &Line, sessions: &'a dyn Sessions) -> Self {
        Self {
            project,
            sessions,
            places: Places::new(&project.root, line),
            cwd: files::resolve(&line.cwd),
            files: Overlay::default(),
            git: git::State::default(),
            losses: Vec::new(),
            findings: Vec::new(),
            risks: Vec::new(),
            save: Vec::new(),
            command: "".into(),
            anything_may_exist: false,
            edited: HashMap::new(),
            read_into_line: BTreeSet::new(),
            allowed_scripts: Vec::new(),
            old_scripts: HashMap::new(),
            host_step: None,
            rule: None,
        }
    }

    pub fn follow(&mut self, line: &Arc<Line>) {
        if let Err(Unreadable(why)) = line.follow(self) {
            self.note(Row::Unreadable(why), String::new());
        }
    }

    pub fn is_over_budget(&self) -> bool {
        self.files.spend(0) > BUDGET
    }

    /// Returns whether there was budget left for it.
    pub fn spend_on_a_file(&self) -> bool {
        self.files.spend(COST_OF_A_FILE) <= BUDGET
    }

    /// How messages and records name a path.
    pub fn shown(&self, path: &Path) -> String {
        match (path.strip_prefix(&self.project.root), self.places.home.as_ref().map(|home| path.strip_prefix(home))) {
            (Ok(inside), _) if inside != Path::new("") => self.project.relative(path),
            (_, Some(Ok(inside))) => Path::new("~").join(inside).display().to_string(),
            _ => path.display().to_string(),
        }
    }

    pub fn note(&mut self, row: Row, target: String) {
        let row = self.rule.clone().filter(|_| row.yields_to_a_rule()).map_or(row, Row::AllowRule);
        self.findings.push(Finding { row, target, command: self.command.clone() });
    }

    /// The file that a word names, as the system will find it. An unknown one is denied.
    pub fn target(&mut self, step: &Step, word: &Word, through: bool) -> Option<PathBuf> {
        let path = self.path(step, word, through);
        if path.is_none() && word.known() != Some("") {
            let target = if word.known().is_some() { format!("…/{}", word.text()) } else { word.text().into() };
            self.note(Row::UnknownTarget, target);
        }
        path
    }

    pub fn path(&self, step: &Step, word: &Word, through: bool) -> Option<PathBuf> {
        let text = word.known().filter(|text| !text.is_empty())?;
        Some(self.files.resolve(&step.locate(word)?, through || text.ends_with('/') || text.ends_with("/.")))
    }

    /// `None` once the line has looked at too many.
    pub fn entries(&self, folder: &Path) -> Option<Vec<(PathBuf, Shape)>> {
        (!self.is_over_budget()).then(|| self.files.list(folder))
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
            Node::Disk { path, spare: false } if self.hand_over_to_a_copy(&path, operand) => {}
            Node::Disk { path, spare: false } => self.lose_bytes(Bytes::Disk(path), how, operand),
            Node::Blob { path, id } => self.lose_bytes(Bytes::Blob { path, id, held_in: "stash".into() }, how, operand),
            _ => {}
        }
    }

    /// After `cp a b`, losing `a` is a move: from here on `b` holds the only copy.
    fn hand_over_to_a_copy(&mut self, origin: &Path, operand: &Path) -> bool {
        let is_safe = |copy: &PathBuf| {
            copy.starts_with(&self.project.root)
                && !copy.starts_with(operand)
                && !self.places.is_disposable(&copy.join("any"))
        };
        // A copy of a folder may lack what an option left out.
        let Some(copy) = self.files.copies_of(origin).find(is_safe).filter(|_| origin.is_file()) else { return false };
        self.files.put(&copy, vec![Node::Disk { path: origin.to_owned(), spare: false }]);
        self.save.push(origin.to_owned());
        self.note(Row::CopyKept, self.shown(origin));
        true
    }

    pub fn lose_bytes(&mut self, bytes: Bytes, how: How, operand: &Path) {
        let (command, rule) = (self.command.clone(), self.rule.clone());
        self.losses.push(Loss { bytes, how, operand: operand.to_owned(), command, rule, draft: None });
    }

    pub fn check_open_calls(&mut self, path: &Path) {
        if let Some(peer) = self.sessions.held_by_open_call(path) {
            self.note(Row::OpenCall(peer), self.shown(path));
        }
    }

    /// Returns whether the step will succeed, where that is sure.
    fn play(&mut self, step: &Step, printed: Option<&str>) -> Option<bool> {
        let allowed = self.allowed_scripts.iter().find(|(script, _)| Some(script) == step.script.as_ref());
        self.rule = allowed.map(|(_, reason)| reason.clone());
        if step.script.is_some() && self.rule.is_none() {
            rules::examine(&self.project.config, step, &mut self.findings, &mut self.risks);
        }
        let opened = self.open_redirects(step, printed);
        if step.captured {
            self.read_into_line.extend(self.inputs(step).collect::<Vec<_>>());
        }
        let mounted = containers::on_this_machine(step);
        let step = mounted.as_ref().or((step.place == Place::Here).then_some(step))?;
        // A redirection is the shell's doing, so a rule for the command does not reach it.
        self.rule = self.rule.take().or_else(|| rules::allowing(&self.project.config, step));
        let step = &*programs::carried(step);
        if let Some(command) = people::only_for_people(self.project, step) {
            self.note(Row::PeopleOnly, command);
        }
        if let Some(name) = printed.filter(|_| step.program() == "mktemp") {
            self.make_temporary(step, name.trim_end());
        }
        let behaviour = programs::behaviour(step);
        for (file, copy) in &behaviour.backups {
            let paths = self.path(step, file, false).zip(self.path(step, copy, false));
            paths.inspect(|(file, copy)| self.files.carry(file, copy, true));
        }
        let git = Git::of(step);
        let only_removes = git.as_ref().is_some_and(|git| git.subcommand == "clean");
        let succeeds = match git {
            Some(git) if git.subcommand != "mv" => self.play_git(&git, step),
            Some(git) => match self.tracks_what_it_moves(&git) {
                Some(false) => Some(false),
                tracks => {
                    let moves = self.act_all(&behaviour.actions, step, printed);
                    self.play_git(&git, step);
                    tracks.filter(|_| moves && !behaviour.actions.is_empty() && git.options.has("-f --force"))
                }
            },
            None if self.lacks_its_input(step) => Some(false),
            None => {
                let foreseen = self.foresee(&behaviour.actions, step, printed);
                let all_work = self.act_all(&behaviour.actions, step, printed);
                foreseen.filter(|succeeds| all_work || !succeeds)
            }
        };
        if let Some(cwd) = &step.cwd {
            programs::shell_lines(step).iter().for_each(|text| self.follow_started(step, text, cwd));
        }
        self.anything_may_exist |= behaviour.reach != Reach::Nothing && !only_removes && succeeds != Some(false);
        succeeds.filter(|_| opened)
    }

    /// Follows a line that a program hands to a shell, as part of that program's step.
    pub fn follow_started(&mut self, step: &Step, text: &str, cwd: &Path) {
        if self.host_step.is_none() && self.rule.is_none() {
            self.host_step = self.files.step;
            // Code that only looks like a command line is no reason to deny.
            let _ = Arc::new(step.line.started(text, cwd)).follow(self);
            self.host_step = None;
        }
    }

    /// Whether the step was in its script before this session changed that script.
    fn is_someone_elses_line(&self, step: &Step) -> bool {
        let old = step.script.as_ref().and_then(|script| self.old_scripts.get(script));
        let same = |old: &Step| {
            let is_open = |step: &Step| step.argv.iter().any(|word| word.known().is_none());
            // A name from `mktemp` differs from one reading to the next.
            let is_temporary = |word: &Word| word.text().starts_with(&*step.line.temp_folder().to_string_lossy());
            let alike = |(old, new): (&Word, &Word)| old == new || is_temporary(old) && is_temporary(new);
            old.source == step.source && (is_open(old) || is_open(step) || old.argv.iter().zip(&step.argv).all(alike))
        };
        old.is_some_and(|old| old.iter().any(same))
    }
}

impl World for DryRun<'_> {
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
        if self.is_over_budget() {
            return None;
        }
        let (losses, findings, risks) = (self.losses.len(), self.findings.len(), self.risks.len());
        (self.files.step, self.command) = (self.host_step.or(Some(index)), step.source.clone());
        let succeeds = self.play(step, printed);
        self.files.step = self.host_step;
        self.rule = None;
        if self.is_someone_elses_line(step) {
            self.losses.truncate(losses);
            self.findings.truncate(findings);
            self.risks.truncate(risks);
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
        let text = if let Node::Disk { path, .. } = &node { script_text(path) } else { node.text() }?;
        if let Node::Disk { path: origin, .. } = node
            && !self.places.is_temporary(&origin)
        {
            let old = self.sessions.before_my_changes(&origin)?;
            let steps = shell::read(&files::decode(&old), Dialect::Posix, &self.cwd).unwrap_or_default();
            self.old_scripts.insert(files::normalize(path), steps);
        }
        Some(text)
    }

    fn is_thorough(&self) -> bool {
        true
    }
}

impl DryRun<'_> {
    /// Returns whether each is sure to succeed.
    fn act_all(&mut self, actions: &[Action], step: &Step, printed: Option<&str>) -> bool {
        let unsure = actions.iter().filter(|action| self.is_over_budget() || !self.act(action, step, printed));
        unsure.count() == 0
    }

    /// Returns whether the action is sure to succeed.
    fn act(&mut self, action: &Action, step: &Step, printed: Option<&str>) -> bool {
        match action {
            Action::Remove { target, recursive } => {
                let forced = exits::is_forced(step);
                let Some(path) = self.target(step, target, false) else { return false };
                let is_refused = !recursive && self.files.may_be(&path, Shape::Folder);
                self.remove(&path, *recursive) || forced && !is_refused
            }
            Action::Replace(target) => self.replace(step, target, printed.filter(|_| step.program() == "tee")),
            Action::Edit(target) if programs::filters_in_place(step) => {
                let file = self.path(step, target, true);
                self.save.extend(file.filter(|file| file.is_file() && !self.places.is_disposable(file)));
                self.edit(step, target, None)
            }
            Action::Edit(target) => self.edit(step, target, printed.filter(|_| step.program() == "tee")),
            Action::MakeFolder(target) => self.make_folder(step, target),
            Action::ChangeMode(target) => {
                self.path(step, target, true).inspect(|path| self.protect_records(path));
                false
            }
            Action::Transfer(transfer) => self.transfer(step, transfer),
            Action::RemoveFound(argument) => {
                // A search that cannot be finished may match anything under where it starts.
                let mut is_sure = true;
                let (targets, recursive) = match find::search(self, step, Some(*argument)) {
                    Some(found) => (found.paths.into_iter().map(Word::Known).collect(), false),
                    None => (find::starting_points(step), true),
                };
                for target in targets {
                    is_sure &= self.target(step, &target, false).is_some_and(|path| self.remove(&path, recursive));
                }
                is_sure && !recursive
            }
        }
    }
}
