//! What a call is about to do, from the shell model and the table of programs.

use super::session::stored;
use smtw_base::clock::{self, Micros};
use smtw_base::files;
use smtw_base::paths;
use smtw_hosts::{Change, Tool};
use smtw_project::Project;
use smtw_project::checks::{self, Invocation};
use smtw_project::ledger::{Call, Writes};
use smtw_project::tree;
use smtw_project::tree::copies;
use smtw_syntax::programs::{self, Effect, Reach};
use smtw_syntax::shell::{self, Dialect, Step, Unreadable};
use std::path::{Path, PathBuf};

/// The scan knows a larger file by its stamp, so it is left to the scan.
const LARGEST_HASHED: u64 = 256 << 20;

/// Within one line, step `n` is dated `n` microseconds after the call opened. Writes that no step names come after all.
pub const LAST_STEP: Micros = 400;

pub struct Line {
    pub steps: Result<Vec<Step>, Unreadable>,
    /// One for each step.
    pub effects: Vec<Effect>,
    pub invocations: Vec<(usize, Invocation)>,
}

impl Line {
    pub fn read(project: &Project, line: &str, dialect: Dialect, cwd: &Path) -> Self {
        let steps = shell::read(line, dialect, cwd);
        let (mut effects, mut invocations) = (Vec::new(), Vec::new());
        for (index, step) in steps.iter().flatten().enumerate() {
            let mut effect = programs::effect(step);
            let (found, reach) = Invocation::in_step(project, step);
            if effect.reach == Reach::Anything {
                effect.reach = reach;
            }
            effects.push(effect);
            invocations.extend(found.into_iter().map(|invocation| (index, invocation)));
        }
        Self { steps, effects, invocations }
    }

    pub fn steps(&self) -> &[Step] {
        self.steps.as_deref().unwrap_or_default()
    }

    pub fn runs_tests(&self) -> bool {
        self.invocations.iter().any(|(_, invocation)| invocation.is_check())
    }

    /// It starts a server or a watcher, which will never report back.
    pub fn serves(&self) -> bool {
        let serves = |index: usize| {
            let has = |is_listed: fn(&str) -> bool| self.steps()[index].argv.iter().any(|word| is_listed(word.text()));
            let stays_up = words! {dev serve server start watch "--watch" runserver "http.server" up preview uvicorn
            gunicorn vite nodemon};
            let comes_back = has(words! {systemctl service launchctl "-d" "--detach" build})
                || has(words! {docker podman}) && has(words! {start});
            has(stays_up) && !comes_back || has(words! {"-f" "-F" "--follow"}) && has(words! {tail journalctl logs})
        };
        !self.runs_tests() && (0..self.effects.len()).any(serves)
    }

    pub fn has_word(&self, index: usize, word: &str) -> bool {
        self.steps()[index].argv.iter().any(|argument| argument.text() == word)
    }

    /// Whether the step is a check, or takes a check's output from a pipe.
    pub fn is_check_output(&self, index: usize) -> bool {
        let spans = |check: usize| (check..=check + self.steps()[check].piped_to.len()).contains(&index);
        self.invocations.iter().any(|(check, invocation)| invocation.is_check() && spans(*check))
    }

    fn writes(&self) -> Writes {
        let builds = self.invocations.iter().any(|(_, invocation)| invocation.strength == checks::Strength::Build);
        let mut writes =
            Writes { anything: self.steps.is_err(), creates: self.runs_tests(), builds, ..Writes::default() };
        for (index, effect) in self.effects.iter().enumerate() {
            match effect.reach {
                Reach::Nothing => {}
                Reach::Formats => writes.formats = true,
                Reach::Commits => writes.commits = true,
                Reach::GitMoves if self.has_word(index, "stash") || self.has_word(index, "--autostash") => {
                    writes.stash = true
                }
                Reach::GitMoves => writes.git = true,
                Reach::Creates => writes.creates = true,
                Reach::Anything => writes.anything = true,
            }
        }
        writes
    }
}

pub struct Activity<'a> {
    pub tool: &'a Tool,
    pub line: Option<Line>,
}

impl<'a> Activity<'a> {
    pub fn of(project: &Project, tool: &'a Tool) -> Self {
        let line = match tool {
            Tool::Shell { line, dialect, cwd, .. } => Some(Line::read(project, line, *dialect, cwd)),
            _ => None,
        };
        Self { tool, line }
    }

    /// The absolute paths that it names as ones that it writes.
    pub fn named(&self) -> Vec<&PathBuf> {
        match (self.tool, &self.line) {
            (Tool::Edit(edits), _) => {
                let destinations = edits
                    .iter()
                    .filter_map(|edit| if let Change::MoveTo(path) = &edit.change { Some(path) } else { None });
                edits.iter().map(|edit| &edit.path).chain(destinations).collect()
            }
            (_, Some(line)) => line.effects.iter().flat_map(|effect| &effect.named).collect(),
            _ => Vec::new(),
        }
    }

    pub fn writes(&self) -> Writes {
        let anything = matches!(self.tool, Tool::Unknown { .. });
        self.line.as_ref().map_or(Writes { anything, ..Writes::default() }, Line::writes)
    }

    pub fn may_write(&self) -> bool {
        !self.writes().is_none() || !self.named().is_empty()
    }

    /// Its record, with the files that it names as they are now.
    pub fn opening(&self, project: &Project, id: &str) -> Call {
        let checks = self.line.as_ref().is_some_and(|line| !line.invocations.is_empty());
        let mut call =
            Call { id: id.into(), from: clock::file_now(), writes: self.writes(), checks, ..Call::default() };
        match self.tool {
            // A background check is read again from this text when it ends.
            Tool::Shell { line, cwd, .. } => {
                (call.what, call.dir) = (stored(line, if checks { 4000 } else { 400 }), project.relative(cwd))
            }
            Tool::Unknown { name, .. } => call.what = stored(name, 100),
            Tool::Edit(_) | Tool::Harmless => call.what = "edit".into(),
        }
        let mut paths: Vec<String> = self.named().into_iter().flat_map(|path| both_names(project, path)).collect();
        paths.sort();
        paths.dedup();
        for path in paths {
            let full = paths::on_disk(&project.root, &path);
            let is_heavy = full.symlink_metadata().is_ok_and(|file| file.is_dir() || file.len() > LARGEST_HASHED);
            if is_heavy {
                call.under.push(path);
            } else {
                call.named.push((path.clone(), copies::keep(project, &path), tree::changed_at(&full).unwrap_or(0)));
            }
        }
        call
    }
}

/// A path as it was declared, and where it leads if that is elsewhere.
pub fn both_names(project: &Project, path: &Path) -> Vec<String> {
    let declared = path
        .parent()
        .zip(path.file_name())
        .map_or_else(|| path.to_owned(), |(folder, name)| files::resolve(folder).join(name));
    let resolved = declared.is_symlink().then(|| files::resolve(&declared));
    [Some(declared), resolved].into_iter().flatten().map(|path| project.relative(&path)).collect()
}

/// For when there is no project to ask. Running tests changes nothing that matters.
pub fn may_write(tool: &Tool) -> bool {
    match tool {
        Tool::Harmless => false,
        Tool::Edit(_) | Tool::Unknown { .. } => true,
        Tool::Shell { line, dialect, cwd, .. } => shell::read(line, *dialect, cwd).map_or(true, |steps| {
            steps
                .iter()
                .map(programs::effect)
                .any(|effect| !effect.named.is_empty() || !matches!(effect.reach, Reach::Nothing | Reach::Creates))
        }),
    }
}
