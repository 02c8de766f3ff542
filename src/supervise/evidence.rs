//! Putting runs on record.

use super::session::stored;
use super::{Session, survey};
use crate::checks::{self, Run, Strength, Verdict};
use crate::ledger::roster::List;
use crate::ledger::{Call, Ledger, Ran, Record, Writes};
use crate::project::Project;
use crate::util::{clock, process};
use anyhow::Result;

/// Scans first, so that the ledgers hold the content that the runs saw.
/// `shared`: they saw the tree as it stands, so their passes also count for every other session with a debt.
pub fn record_runs(session: &mut Session, mut runs: Vec<Ran>, shared: bool) -> Result<()> {
    runs.iter_mut().for_each(|ran| hide_secrets(&mut ran.run));
    if runs.iter().any(|ran| ran.run.strength != Strength::Script) {
        session.flush()?;
        if let Err(error) = scan_and_lend(&session.project, Some(&session.ledger), if shared { &runs } else { &[] }) {
            session.notice(survey::failed(&error, session.lang()));
        }
    }
    runs.into_iter().for_each(|ran| session.record(Record::Ran(ran.into())));
    Ok(())
}

fn hide_secrets(run: &mut Run) {
    let names = run.tests.iter_mut().flat_map(|test| [&mut test.id, &mut test.name]);
    for text in names.chain(&mut run.selectors).chain([&mut run.command]) {
        *text = stored(text, 1000);
    }
}

fn scan_and_lend(project: &Project, own: Option<&Ledger>, runs: &[Ran]) -> Result<()> {
    let is_lent = |ran: &&Ran| ran.run.verdict == Verdict::Passed && ran.run.strength != Strength::Script;
    let passes: Vec<Record> =
        runs.iter().filter(is_lent).map(|ran| Record::Ran(Ran { borrowed: true, ..ran.clone() }.into())).collect();
    let mut others = if passes.is_empty() { Vec::new() } else { List::Owing.ledgers(&project.state) };
    others.retain(|ledger| Some(ledger) != own && ledger.path().exists());
    survey(project, &others.iter().chain(own).collect::<Vec<_>>())?;
    for ledger in others {
        ledger.append("", passes.clone())?;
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
    let (id, as_of) = (format!("smtw-{}-{}", std::process::id(), clock::now()), clock::now());
    let placed = |runs: &[Run]| -> Vec<Ran> {
        runs.iter().map(|run| Ran { run: run.clone(), as_of, blind_to: Vec::new(), borrowed: false }).collect()
    };
    let Some(session) = session else {
        let (runs, finished) = checks::execute(project, line, &[], options)?;
        let mut runs_seen = placed(&runs);
        runs_seen.iter_mut().for_each(|ran| hide_secrets(&mut ran.run));
        scan_and_lend(project, None, &runs_seen)?;
        return Ok((runs, finished));
    };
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
    record_runs(session, placed(&runs), true)?;
    session.flush()?;
    Ok((runs, finished))
}
