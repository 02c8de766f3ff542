//! Putting runs on record.

use super::session::stored;
use super::{Session, survey};
use crate::checks::{self, Run, Strength, Verdict};
use crate::ledger::roster::List;
use crate::ledger::{Call, Ran, Record, Writes};
use crate::project::Project;
use crate::util::{clock, process};
use anyhow::Result;

/// Scans first, so that the ledger holds the content that the runs saw.
pub fn record_runs(session: &mut Session, mut runs: Vec<Ran>) -> Result<()> {
    if runs.iter().any(|ran| ran.run.strength != Strength::Script) {
        session.flush()?;
        if let Err(error) = survey(&session.project, &[&session.ledger]) {
            session.notice(survey::failed(&error, session.lang()));
        }
    }
    runs.iter_mut().for_each(|ran| hide_secrets(&mut ran.run));
    runs.iter().for_each(|ran| session.record(Record::Ran(ran.clone())));
    lend(&session.project, Some(&session.ledger.name), &runs)
}

fn hide_secrets(run: &mut Run) {
    let names = run.tests.iter_mut().flat_map(|test| [&mut test.id, &mut test.name]);
    for text in names.chain(&mut run.selectors).chain([&mut run.command]) {
        *text = stored(text, 1000);
    }
}

/// A pass is of a state, so it also counts for every other session with a debt.
fn lend(project: &Project, except: Option<&str>, runs: &[Ran]) -> Result<()> {
    let passes = runs.iter().filter(|ran| ran.run.verdict == Verdict::Passed && ran.run.strength != Strength::Script);
    let records: Vec<Record> = passes.map(|ran| Record::Ran(Ran { borrowed: true, ..ran.clone() })).collect();
    if records.is_empty() {
        return Ok(());
    }
    for ledger in List::Owing.ledgers(&project.state).into_iter().filter(|ledger| Some(ledger.name.as_str()) != except)
    {
        if ledger.path().exists() {
            ledger.append("", records.clone())?;
        }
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
        runs.iter()
            .map(|run| Ran { run: run.clone(), as_of, blind_to: Vec::new(), blind: false, borrowed: false })
            .collect()
    };
    let Some(session) = session else {
        let (runs, finished) = checks::execute(project, line, &[], options)?;
        let mut runs_seen = placed(&runs);
        runs_seen.iter_mut().for_each(|ran| hide_secrets(&mut ran.run));
        survey(project, &[])?;
        lend(project, None, &runs_seen)?;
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
    record_runs(session, placed(&runs))?;
    session.flush()?;
    Ok((runs, finished))
}
