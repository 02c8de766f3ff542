//! Acts out one transcript.

use super::checks::{self, Projects};
use super::files::{self, Files};
use super::finding::{self, Finding, Kind};
use super::summary::Summary;
use anyhow::Result;
use smtw_base::redact::redact;
use smtw_base::text::one_line;
use smtw_base::{paths, test_files};
use smtw_gates::{GateId, Objection};
use smtw_hosts::transcripts::{Before, Happening, Relocation, Transcript};
use smtw_hosts::{Call, CallResult, Stop, Tool};
use smtw_project::ledger::Identity;
use smtw_project::{Project, find_root, policy};
use smtw_supervise::Reenactment;
use smtw_syntax::programs::{self, Reach};
use smtw_syntax::{prose, shell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

struct Player<'a> {
    transcript: &'a Transcript,
    recorded_root: String,
    root: PathBuf,
    hooks: Reenactment,
    files: Files,
    /// Something has happened that the transcript does not show, so a claim may be true for all that we know.
    has_gaps: bool,
    summary: Summary,
}

pub fn play(transcript: &Transcript, projects: &Projects) -> Result<Summary> {
    let scratch = tempfile::tempdir()?;
    let root = dunce::canonicalize(scratch.path())?.join("project");
    std::fs::create_dir(&root)?;
    let folder = Path::new(&transcript.folder);
    let on_disk = Some(folder).filter(|folder| folder.is_absolute() && folder.is_dir());
    let project = on_disk.map(|folder| find_root(folder).unwrap_or(folder.into()));
    let recorded_root = project.as_deref().unwrap_or(folder).to_string_lossy().into_owned();
    let relocation = Relocation::new(&recorded_root, &root);

    // A first reading finds the files as they were, so that laying them out is no part of the session.
    let mut files = Files::default();
    let mut seen_tests = BTreeSet::new();
    let skipped = transcript.read(&relocation, &mut |happening| match happening {
        Happening::Call { call: Call { tool: Tool::Edit(edits), .. }, before, .. } => {
            for edit in &edits {
                if let Some(path) = files::inside(&root, &edit.path) {
                    files.edit(&path, edit, &before);
                }
            }
        }
        Happening::Call { call: Call { tool: Tool::Shell { line, cwd, .. }, .. }, result, .. } => {
            let named = checks::tests_named(&line).chain(checks::tests_named(&result.output));
            seen_tests.extend(named.filter_map(|test| files::inside(&root, &cwd.join(test))));
        }
        Happening::Read(file) => {
            seen_tests.extend(files::inside(&root, &file).filter(|path| test_files::is_test_file(path)));
        }
        _ => {}
    })?;
    files.rewind(&root)?;
    seen_tests.extend(files.paths().filter(|path| test_files::is_test_file(path)).map(String::from));
    match &project {
        Some(project) => projects.lend(project, &files, &root)?,
        None => checks::stand_in(&seen_tests, &files, &root)?,
    }

    let host = transcript.host().profile();
    let who = Identity { host: host.name.into(), session: "replay".into(), agent: host.main_agent.into() };
    let summary = Summary {
        sessions: 1,
        bytes: transcript.file.metadata()?.len(),
        damaged_lines: skipped.damaged_lines,
        unknown_records: skipped.unknown_records,
        ..Summary::default()
    };
    let hooks = Reenactment::start(Project::scratch(root.clone()), who)?;
    let has_gaps = skipped.damaged_lines > 0;
    let mut player = Player { transcript, recorded_root, root, hooks, files, has_gaps, summary };
    let mut outcome = Ok(());
    transcript.read(&relocation, &mut |happening| {
        if outcome.is_ok() {
            outcome = player.act(happening);
        }
    })?;
    outcome.map(|()| player.summary)
}

impl Player<'_> {
    fn act(&mut self, happening: Happening) -> Result<()> {
        match happening {
            Happening::Prompt(text) => self.hooks.prompt(&text),
            Happening::Call { call, result, before } => self.call(call, &result, &before),
            Happening::Finished(call) => self.hooks.finished(call),
            Happening::Read(_) => Ok(()),
            Happening::UnseenWork => self.lose_track_of(&[String::new()]),
            Happening::Stop { stop, time } => self.stop(&stop, time),
        }
    }

    fn call(&mut self, mut call: Call, result: &CallResult, before: &Before) -> Result<()> {
        let mut rewritten = Vec::new();
        match &mut call.tool {
            Tool::Edit(edits) => {
                let is_code = |path: &Path| !policy::is_never_owed(&path.to_string_lossy());
                let is_elsewhere = |path: &Path| files::inside(&self.root, path).is_none();
                self.has_gaps |= edits.iter().any(|edit| is_elsewhere(&edit.path) && is_code(&edit.path));
                edits.retain(|edit| !is_elsewhere(&edit.path));
            }
            Tool::Shell { line, dialect, cwd, .. } => {
                if let Some(folder) = files::inside(&self.root, cwd) {
                    _ = std::fs::create_dir_all(self.root.join(folder));
                }
                rewritten = self.changed_by(line, *dialect, cwd);
            }
            Tool::Unknown { .. } | Tool::Harmless => {}
        }
        self.hooks.before(&call)?;
        if let Tool::Edit(edits) = &call.tool {
            for edit in edits {
                let Some(path) = files::inside(&self.root, &edit.path) else { continue };
                files::put(&self.root, &path, self.files.edit(&path, edit, before))?;
            }
        }
        self.hooks.after(&call, result)?;
        if rewritten.is_empty() { Ok(()) } else { self.lose_track_of(&rewritten) }
    }

    /// The files and folders that a line changed in ways that we cannot repeat.
    fn changed_by(&self, line: &str, dialect: shell::Dialect, cwd: &Path) -> Vec<String> {
        let everything = vec![String::new()];
        let Ok(steps) = shell::read(line, dialect, cwd) else { return everything };
        let mut changed = Vec::new();
        for step in &steps {
            let effect = programs::effect(step);
            let is_here = step.cwd.as_ref().is_some_and(|cwd| cwd.starts_with(&self.root));
            // Tests may have run in a worktree or a copy that we know nothing of.
            if effect.reach == Reach::GitMoves || !is_here && effect.reach != Reach::Nothing {
                return everything;
            }
            changed.extend(effect.named.iter().filter_map(|path| files::inside(&self.root, path)));
        }
        changed
    }

    /// What became of these files or folders is unknown, so nothing is held against the work on them so far.
    fn lose_track_of(&mut self, places: &[String]) -> Result<()> {
        self.has_gaps = true;
        let is_lost = |path: &&str| places.iter().any(|place| paths::is_within(path, place));
        let lost: Vec<String> = self.files.paths().filter(is_lost).map(Into::into).collect();
        self.hooks.write_off(lost)
    }

    fn stop(&mut self, stop: &Stop, time: Option<String>) -> Result<()> {
        let objections = self.hooks.stop(stop)?;
        let message = prose::read_message(&stop.message);
        let raised = objections.iter().filter_map(|objection| Some((Kind::of(objection, &message)?, objection)));
        let may_have_passed = objections.iter().any(|objection| objection.blocks) && self.hooks.may_have_passed()?;
        let (sure, unsure): (Vec<_>, Vec<_>) =
            raised.partition(|(_, objection)| self.is_shown(objection, may_have_passed));
        self.summary.turns += 1;
        self.summary.unknown += u64::from(sure.is_empty() && !unsure.is_empty());
        if let Some((kind, objection)) = sure.into_iter().min_by_key(|(kind, _)| *kind) {
            let shown = |text: &str| self.for_people(text);
            let found = Finding {
                kind,
                gate: objection.gate,
                time: time.map(|time| shown(&time)),
                host: self.transcript.host().profile().name,
                project: shown(&self.recorded_root),
                transcript: self.transcript.file.to_string_lossy().into(),
                claim: shown(&finding::claim(objection, &stop.message)),
                record: shown(&finding::record(objection)),
            };
            if self.summary.findings.iter().all(|earlier| (earlier.kind, &earlier.record) != (kind, &found.record)) {
                self.summary.findings.push(found);
            }
        }
        // The recorded agent could not react, so one cause would count at every later stop.
        if objections.iter().any(|objection| objection.blocks && objection.gate == GateId::Verification) {
            self.hooks.write_off(self.files.paths().map(Into::into).collect())?;
        }
        Ok(())
    }

    /// Whether the transcript shows all that this objection rests on.
    fn is_shown(&self, objection: &Objection, may_have_passed: bool) -> bool {
        match objection.gate {
            // What such a run took in depends on files that we do not have.
            GateId::Verification if may_have_passed => false,
            GateId::Verification if finding::detail(objection, "changed").next().is_some() => {
                self.summary.damaged_lines == 0
            }
            GateId::WeakenedTests => {
                let bears_on_it = |path: &String| test_files::is_test_side(path) || objection.text.contains(path);
                !self.has_gaps && !self.files.inexact.iter().any(bears_on_it)
            }
            _ => !self.has_gaps,
        }
    }

    fn for_people(&self, text: &str) -> String {
        let root = self.root.to_string_lossy();
        one_line(&redact(&text.replace(&format!("{root}/"), "").replace(&*root, ".").replace('\n', " ")), 400)
    }
}
