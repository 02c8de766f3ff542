//! The debt that a stop would answer for, looked at before a push.

use crate::activity::Line;
use crate::{ProjectFacts, Session, scan_and_attribute, scanning};
use smtw_gates::GateId;
use smtw_project::ledger::Record;
use smtw_project::policy::{self, Gate, Level, Tier};
use smtw_syntax::programs::Git;
use smtw_syntax::shell::Step;

pub fn before_push(session: &mut Session, line: &Line) {
    let Some(at) = (0..line.steps().len()).find(|&at| is_push(session, line, at)) else { return };
    let level_at = |tier| policy::level(&session.project.config, Gate::Push, tier);
    if Tier::ALL.map(level_at) == [Level::Off; 3] || waits_on_a_check(session, line, at) {
        return;
    }
    if let Err(error) = judge(session, line, at) {
        session.notice(scanning::failed(&error, session.lang()));
    }
}

fn is_push(session: &Session, line: &Line, at: usize) -> bool {
    let step = &line.steps()[at];
    step.program() == "git"
        && Git::of(step).is_some_and(|git| {
            let is_here = git.cwd.as_ref().is_some_and(|cwd| cwd.starts_with(&session.project.root));
            git.subcommand == "push" && is_here && !git.is_dry() && !git.options.has("-d --delete")
        })
}

/// In `pytest && git push`, a failure stops the push. That is so if it would fail the line cut short at the push.
fn waits_on_a_check(session: &Session, line: &Line, push: usize) -> bool {
    let Step { line: whole, source, .. } = &line.steps()[push];
    let Some(before) = whole.text.rfind(&**source).map(|at| &whole.text[..at]) else { return false };
    let cut = Line::read(&session.project, &format!("{before}true"), whole.dialect, &whole.cwd);
    cut.steps().iter().enumerate().any(|(at, step)| {
        let verifies = step.program() == "smtw" && cut.has_word(at, "verify");
        step.status_reaches && (verifies || cut.invocations.iter().any(|(index, it)| *index == at && it.is_check()))
    })
}

fn judge(session: &mut Session, line: &Line, push: usize) -> anyhow::Result<()> {
    session.record(Record::Looked);
    session.flush()?;
    let tree = scan_and_attribute(&session.project, &[&session.ledger])?;
    let work = session.work()?;
    let project = session.project.clone();
    let paths = if work.files.is_empty() { Vec::new() } else { tree.paths() };
    let knowledge = ProjectFacts::new(&project, &tree, &paths);

    // What is neither committed nor about to be stays behind.
    let commits = line.steps()[..push].iter().filter_map(Git::of).any(|git| git.subcommand == "commit");
    let is_pushed = |path: &&str| commits || !knowledge.objects.is_at_head(path, work.files[*path].baseline());
    let mut owed = knowledge.debt(&work).owed;
    owed.iter_mut().for_each(|owed| owed.files.retain(|path| work.files.contains_key(*path) && is_pushed(path)));
    owed.retain(|owed| !owed.files.is_empty());

    let command = owed.iter().find_map(|owed| knowledge.command(owed, &work)).unwrap_or("smtw status".into());
    let Some(objection) = smtw_gates::push::objection(&owed, &command, session.lang()) else {
        session.met(GateId::Push);
        return Ok(());
    };
    let contents: String =
        owed.iter().flat_map(|it| &it.files).map(|path| work.files[*path].now().to_string()).collect();
    let objection = objection.once_for(contents);
    match policy::level(&project.config, Gate::Push, knowledge.tier(&work).0) {
        Level::Off | Level::Advice => {}
        Level::Block | Level::Required if !session.turn.checks_forbidden => session.refuse_up_to_cap(objection),
        _ => session.tell(objection.lowered()),
    }
    Ok(())
}
