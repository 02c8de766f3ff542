//! Putting runs on record.

use super::session::stored;
use super::{Session, scan_and_attribute, scanning};
use anyhow::Result;
use smtw_base::clock::{self, Micros};
use smtw_base::process;
use smtw_project::Project;
use smtw_project::checks::{self, Run, RunKind, Strength, Verdict};
use smtw_project::ledger::roster::List;
use smtw_project::ledger::{Call, Evidence, Ledger, Ran, Record, Work, Writes};
use smtw_syntax::runners::Language;

/// Scans first, so that the ledgers hold the content that the runs saw.
/// `shared`: they saw the tree as it stands, so their passes also count for every other session with a debt.
pub fn record_runs(session: &mut Session, mut runs: Vec<Ran>, shared: bool) -> Result<()> {
    runs.iter_mut().for_each(|ran| hide_secrets(&mut ran.run));
    if runs.iter().any(|ran| !ran.run.rests_on.is_empty() || ran.run.needs_build) {
        session.flush()?;
        // A script may have been written by a call that named no file, which only a scan shows.
        if let Err(error) = scan_and_lend(&session.project, Some(&session.ledger), std::iter::empty()) {
            session.notice(scanning::failed(&error, session.lang()));
        }
        let work = session.work()?;
        runs.retain(|ran| !ran.run.rests_on.iter().any(|script| was_written_by(&work, script)));
        runs.iter_mut().filter(|ran| is_older_than_the_change(&work, &ran.run)).for_each(|ran| ran.run.was_not_built());
    }
    if runs.iter().any(|ran| ran.run.strength != Strength::Script) {
        session.flush()?;
        let lent = runs.iter().filter(|ran| shared && ran.run.verdict == Verdict::Passed);
        if let Err(error) = scan_and_lend(&session.project, Some(&session.ledger), lent) {
            session.notice(scanning::failed(&error, session.lang()));
        }
    }
    runs.into_iter().for_each(|ran| session.record(Record::Ran(ran.into())));
    Ok(())
}

fn was_written_by(work: &Work, script: &str) -> bool {
    work.files.get(script).is_some_and(|file| file.owed().next().is_some() && file.now() != file.baseline())
}

/// Whether a pass is of binaries that nothing has built since the session changed their source.
fn is_older_than_the_change(work: &Work, run: &Run) -> bool {
    let sources = work.files.iter().filter(|(path, _)| Language::of(path).is_some() && run.reaches(path));
    let may_have_built = |earlier: &&Evidence| {
        let its = &earlier.ran.run;
        let builds = its.kind() == RunKind::Build
            || its.kind() == RunKind::Tests && its.tool() == run.tool() && !its.needs_build;
        builds
            && !matches!(its.verdict, Verdict::CouldNotStart)
            && (its.verdict != Verdict::Failed || its.counts.is_some())
    };
    let built = work.runs.iter().rfind(may_have_built).map_or(0, |build| build.position);
    run.needs_build
        && run.verdict == Verdict::Passed
        && sources.flat_map(|(_, file)| file.owed()).any(|version| version.position > built)
}

fn hide_secrets(run: &mut Run) {
    run.hide_secrets(|text| stored(text, 4000));
}

fn scan_and_lend<'a>(project: &Project, own: Option<&Ledger>, runs: impl Iterator<Item = &'a Ran>) -> Result<()> {
    let suites = runs.filter(|ran| ran.run.strength != Strength::Script);
    let lent: Vec<Record> = suites.map(|ran| Record::Ran(Ran { borrowed: true, ..ran.clone() }.into())).collect();
    let mut others = if lent.is_empty() { Vec::new() } else { List::Owing.ledgers(&project.state) };
    others.retain(|ledger| Some(ledger) != own && ledger.path().exists());
    scan_and_attribute(project, &others.iter().chain(own).collect::<Vec<_>>())?;
    for ledger in others {
        ledger.append("", lent.clone())?;
    }
    Ok(())
}

/// Runs a check for one of our own commands, and records it as a hook would. `session` is `None` for a person.
pub fn run_check(
    project: &Project,
    session: Option<&mut Session>,
    line: &str,
    options: &process::Options,
) -> Result<(Vec<Run>, process::Finished)> {
    match session {
        Some(session) => run_in_session(project, session, line, options),
        None => run_for_all(project, line, options, &[Verdict::Passed]),
    }
}

/// The same for `smtw verify`. A person who asks about the sessions' work has its failures put on their record too.
pub fn verify(
    project: &Project,
    session: Option<&mut Session>,
    line: &str,
    options: &process::Options,
) -> Result<(Vec<Run>, process::Finished)> {
    match session {
        Some(session) => run_in_session(project, session, line, options),
        None => run_for_all(project, line, options, &[Verdict::Passed, Verdict::Failed]),
    }
}

fn placed(runs: &[Run], as_of: Micros) -> Vec<Ran> {
    runs.iter()
        .map(|run| Ran { run: run.clone(), as_of, blind_to: Vec::new(), borrowed: false, stashed: false })
        .collect()
}

fn run_for_all(
    project: &Project,
    line: &str,
    options: &process::Options,
    lent: &[Verdict],
) -> Result<(Vec<Run>, process::Finished)> {
    let as_of = clock::now();
    let (runs, finished) = checks::execute(project, line, &[], options)?;
    let mut seen = placed(&runs, as_of);
    seen.iter_mut().for_each(|ran| hide_secrets(&mut ran.run));
    scan_and_lend(project, None, seen.iter().filter(|ran| lent.contains(&ran.run.verdict)))?;
    Ok((runs, finished))
}

fn run_in_session(
    project: &Project,
    session: &mut Session,
    line: &str,
    options: &process::Options,
) -> Result<(Vec<Run>, process::Finished)> {
    let (id, as_of) = (format!("smtw-{}-{}", std::process::id(), clock::now()), clock::now());
    let writes = Writes { creates: true, ..Writes::default() };
    session.record(Record::CallOpened(Call {
        id: id.clone(),
        what: stored(line, 400),
        from: clock::file_now(),
        writes,
        ..Call::default()
    }));
    session.flush()?;
    let (runs, finished) = checks::execute(project, line, &[], options)?;
    let exit = if let process::Ending::Exited(code) = finished.ending { Some(code) } else { None };
    session.record(Record::CallClosed { id, exit, rewrites: false });
    record_runs(session, placed(&runs, as_of), true)?;
    session.flush()?;
    Ok((runs, finished))
}
