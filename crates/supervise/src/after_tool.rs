//! What did this call change, and what did it show?

mod git_hooks;
mod git_outcomes;

use super::activity::{Activity, LAST_STEP, Line, both_names};
use super::{Session, evidence, merges, working_rules};
use anyhow::Result;
use smtw_base::clock::{self, Micros};
use smtw_base::files;
use smtw_base::paths;
use smtw_hosts::{Call, CallResult, FinishedCall, Tool};
use smtw_project::checks::{self, Shown};
use smtw_project::ledger::{Author, Change, OpenCall, Ran, Record};
use smtw_project::tree::{self, ContentId, copies};
use smtw_syntax::programs::{Git, Reach};
use smtw_syntax::shell::Dialect;
use std::collections::{HashMap, HashSet};

pub fn observe(session: &mut Session, call: &Call, result: &CallResult) -> Result<()> {
    if matches!(call.tool, Tool::Harmless) {
        return Ok(());
    }
    if session.turn.open_call(&call.id).is_none() {
        // Its start went unseen, so it covers the time since the last event, and the next scan finds what it did.
        let mut opening = Activity::of(&session.project, &call.tool).opening(&session.project, &call.id);
        opening.from = opening.from.min(session.turn.last_event);
        // What its files held before is unknown. Another session's scan may already have passed over the change.
        opening.under.extend(opening.named.extract_if(.., |(.., at)| *at < opening.from).map(|(path, ..)| path));
        opening.named.iter_mut().for_each(|(_, before, at)| (*before, *at) = (ContentId::UNKNOWN, 0));
        session.record(Record::CallOpened(opening));
    }
    if result.still_running {
        session.record(Record::CallDetached { id: call.id.clone() });
        return Ok(());
    }
    let line = if let Tool::Shell { line, dialect, .. } = &call.tool { Some((line.as_str(), *dialect)) } else { None };
    finish(session, &call.id, line, result)
}

pub fn finish_detached(session: &mut Session, calls: &[FinishedCall]) -> Result<()> {
    for call in calls {
        if let Some(line) = session.turn.open_call(&call.id).map(|open| open.call.what.clone()) {
            finish(session, &call.id, Some((&line, Dialect::Posix)), &call.result)?;
        }
    }
    Ok(())
}

fn finish(session: &mut Session, id: &str, line: Option<(&str, Dialect)>, result: &CallResult) -> Result<()> {
    let Some(open) = session.turn.open_call(id).cloned() else { return Ok(()) };
    let project = &session.project;
    let cwd = files::normalize(&paths::on_disk(&project.root, &open.call.dir));
    let line = line.map(|(line, dialect)| Line::read(project, line, dialect, &cwd));
    let shown = Shown { exit: result.exit, output: &result.output, began: Some(open.call.from) };
    let mut runs =
        line.as_ref().map_or_else(Vec::new, |line| checks::judge(project, line.steps(), &line.invocations, shown));
    if let Some(line) = line.as_ref().filter(|_| result.tells_no_status) {
        let unmasked = runs.iter_mut().filter(|(step, _)| line.steps()[*step].status_reaches);
        unmasked.for_each(|(_, run)| run.excuse_missing_status());
    }

    let order = Order::of(session, line.as_ref(), &open, !runs.is_empty());
    let changes = named_changes(session, &order);
    let changed: Vec<String> =
        changes.iter().filter(|change| change.by.is_owed()).map(|change| change.path.clone()).collect();
    changes.into_iter().for_each(|change| session.record(Record::Changed(change)));
    if let Some(line) = line.as_ref() {
        for outcome in git_outcomes::outcomes(line.steps(), result.exit, &result.output) {
            session.record(outcome.into());
        }
        let a_check_failed = runs.iter().any(|(_, run)| run.verdict == checks::Verdict::Failed);
        for outcome in git_hooks::outcomes(line.steps(), result.exit, &result.output, a_check_failed) {
            session.record(outcome.into());
        }
        let is_check = |index: usize| line.invocations.iter().any(|(check, _)| *check == index);
        let remotes = line.effects.iter().enumerate().filter(|(index, _)| !is_check(*index));
        for host in
            remotes.filter_map(|(_, effect)| effect.changes_remote.clone()).filter(|_| result.exit != Some(SSH_FAILED))
        {
            session.record(Record::RemoteChanged { host });
        }
        if (result.exit == Some(0) || !runs.is_empty()) && line.steps().iter().any(checks::builds_image) {
            session.record(Record::ImageBuilt);
        }
    }
    let rewrites = runs.iter().any(|(_, run)| run.updates_snapshots);
    session.record(Record::CallClosed { id: id.into(), exit: result.exit, rewrites });
    if let Some(line) = line.as_ref().filter(|_| open.call.writes.git || open.call.writes.commits) {
        merges::observe(session, line, &open)?;
    }
    // `git stash && pytest && git stash pop` leaves no difference, but its files show that they were written.
    let is_bracketed = runs.iter().any(|(step, _)| order.broad_writers(*step) == (true, true));
    let rewritten = if is_bracketed { rewritten_since(session, open.call.from)? } else { Vec::new() };
    let can_be_stashed = is_bracketed && open.call.writes.stash && is_all_uncommitted(session)?;
    let place = |(step, run)| Ran {
        stashed: can_be_stashed && order.is_under_a_stash(step),
        ..order.place(step, run, &rewritten)
    };
    let runs = runs.into_iter().map(place).collect();
    evidence::record_runs(session, runs, !is_bracketed)?;
    if !changed.is_empty() {
        working_rules::after_change(session, &changed);
    }
    Ok(())
}

/// Whether a stash would take away everything that the session has left unfinished.
fn is_all_uncommitted(session: &mut Session) -> Result<bool> {
    let objects = tree::Objects::new(&session.project.root);
    let work = session.work()?;
    let mut unfinished = work.changed().filter(|(_, file)| file.owed().any(|it| it.position > file.finished.through));
    Ok(unfinished.all(|(path, file)| !objects.is_at_head(path, file.now())))
}

fn rewritten_since(session: &mut Session, time: Micros) -> Result<Vec<String>> {
    let paths = session.work()?.files.into_keys();
    Ok(paths
        .filter(|path| tree::changed_at(&paths::on_disk(&session.project.root, path)).is_none_or(|at| at >= time))
        .collect())
}

/// The status of an `ssh` or `scp` that never reached its host.
const SSH_FAILED: i32 = 255;

/// What a line wrote before and after each of its checks.
struct Order<'a> {
    line: Option<&'a Line>,
    open: &'a OpenCall,
    checks: bool,
    /// The steps that name each path. Only worked out for a line that runs checks or names files.
    named: HashMap<String, Vec<usize>>,
    /// The steps that name a folder.
    naming_folders: HashSet<usize>,
}

impl<'a> Order<'a> {
    fn of(session: &Session, line: Option<&'a Line>, open: &'a OpenCall, has_runs: bool) -> Self {
        // A wrapper shows only by its output that it ran a check.
        let checks = has_runs || open.call.checks;
        let line = line.filter(|line| checks || !line.invocations.is_empty() || !open.call.named.is_empty());
        let effects = line.iter().flat_map(|line| line.effects.iter().enumerate());
        let paths = effects.flat_map(|(index, effect)| effect.named.iter().map(move |path| (path, index)));
        let mut named: HashMap<String, Vec<usize>> = HashMap::new();
        for (path, index) in paths {
            both_names(&session.project, path).into_iter().for_each(|name| named.entry(name).or_default().push(index));
        }
        let files: HashSet<&String> = open.call.named.iter().map(|named| &named.0).collect();
        let naming_folders =
            named.iter().filter(|(path, _)| !files.contains(path)).flat_map(|(_, steps)| steps.clone());
        Self { line, open, checks, naming_folders: naming_folders.collect(), named }
    }

    fn steps_naming(&self, path: &str) -> impl Iterator<Item = usize> {
        self.named.get(path).into_iter().flatten().copied()
    }

    fn time_of(&self, step: usize) -> Micros {
        self.open.opened + (step as Micros).min(LAST_STEP)
    }

    /// Whether steps before it, and after it, may write files that they do not name.
    fn broad_writers(&self, step: usize) -> (bool, bool) {
        let effects = self.line.map_or(&[][..], |line| &line.effects);
        let is_broad = |index: usize| {
            let names_folder = self.naming_folders.contains(&index);
            index != step && (matches!(effects[index].reach, Reach::Anything | Reach::GitMoves) || names_folder)
        };
        ((0..step).any(is_broad), (step..effects.len()).any(is_broad))
    }

    /// Whether the last `git stash` before the step put work away, and did not bring it back.
    fn is_under_a_stash(&self, step: usize) -> bool {
        let earlier = self.line.map_or(&[][..], |line| &line.steps()[..step]);
        let stash = earlier.iter().filter_map(Git::of).rfind(|git| git.subcommand == "stash");
        stash.is_some_and(|git| git.options.operands.len() <= 1 && one_of!(git.options.operand(0) => "" push save))
    }

    fn place(&self, step: usize, run: checks::Run, rewritten: &[String]) -> Ran {
        let (broad_before, broad_after) = self.broad_writers(step);
        let is_uncertain = |path: &str| {
            let (before, after) =
                (self.steps_naming(path).any(|index| index < step), self.steps_naming(path).any(|index| index > step));
            let is_output =
                self.steps_naming(path).all(|index| self.line.is_some_and(|line| line.is_check_output(index)));
            !is_output && (before && (after || broad_after) || after && broad_before)
        };
        let uncertain = self.open.call.named.iter().map(|named| &named.0).filter(|path| is_uncertain(path));
        let as_of = if broad_before && !broad_after { clock::now() } else { self.time_of(step) };
        Ran { run, as_of, blind_to: uncertain.chain(rewritten).cloned().collect(), borrowed: false, stashed: false }
    }
}

fn named_changes(session: &Session, order: &Order) -> Vec<Change> {
    let mut changes = Vec::new();
    for (path, before, before_when) in &order.open.call.named {
        // The copy tells later whether what the person has made of the file still holds this edit.
        let after = copies::keep(&session.project, path);
        let step = order.steps_naming(path).max();
        let in_line = order.line.zip(step);
        let by = match in_line {
            Some((line, _)) if order.steps_naming(path).all(|index| line.is_check_output(index)) => Author::Check,
            Some((line, _)) if order.steps_naming(path).all(|index| line.effects[index].reach == Reach::Formats) => {
                Author::Formatter
            }
            _ => Author::Named,
        };
        let when = step.filter(|_| order.checks).map_or_else(clock::now, |step| order.time_of(step));
        if after != *before {
            changes.push(Change {
                path: path.clone(),
                before: *before,
                after,
                by,
                when,
                before_when: Some(*before_when).filter(|_| *before != ContentId::UNKNOWN),
                from: None,
            });
        }
    }
    super::scanning::trace_moves(&mut changes, []);
    // A file that was moved and then edited in the same call still holds what was moved.
    let is_move = order.line.is_none_or(|line| (0..line.effects.len()).any(|index| line.has_word(index, "mv")));
    let moved: HashSet<&String> = changes.iter().filter_map(|change| change.from.as_ref()).collect();
    let lost = changes.iter().find(|change| !change.after.exists() && !moved.contains(&change.path));
    if let Some((from, content)) = lost.filter(|_| is_move).map(|change| (change.path.clone(), change.before))
        && let Some(index) = changes.iter().position(|change| !change.before.exists() && change.from.is_none())
    {
        let arrival = Change { after: content, from: Some(from), ..changes[index].clone() };
        changes[index].before = content;
        changes.insert(index, arrival);
    }
    changes
}
