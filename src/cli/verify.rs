//! `smtw verify`.

use super::{Root, print_json};
use crate::reporting::timeline::outcome;
use anyhow::{Result, ensure};
use serde_json::json;
use smtw_base::process::{Ending, Options};
use smtw_base::text::{few, printable};
use smtw_project::Project;
use smtw_project::checks::{Catalogue, Run, Selection, Verdict};
use smtw_settle::coverage::{self, Coverage, Measurement};
use smtw_supervise::{Session, Standing, ask_the_guard};
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    root: Root,
    /// Run every check that a change could owe at Stop, owed or not
    #[arg(long)]
    all: bool,
    /// Then run the tests under a coverage tool, and name the changed lines that none executed
    #[arg(long)]
    coverage: bool,
    /// Give up on a check after this many seconds
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// Print JSON, and not the checks' output
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<u8> {
    let mut project = args.root.open()?;
    let mut session = smtw_supervise::session_of_command(&project)?;
    if let Some(session) = &session {
        project = session.project.clone();
    }
    let options = Options { timeout: args.timeout.map(Duration::from_secs), echo: !args.json, ..Options::default() };
    let lines = args.all.then(|| every_check(&project)).transpose()?;
    let mut runs = Vec::new();
    let mut standings = run_owed(&project, &mut session, lines, &options, &mut runs)?;
    // A block also speaks for the other worktrees that the session has worked in.
    let visited = session.iter().flat_map(|session| &session.turn.worktrees).map(|place| project.root.join(place));
    let mut elsewhere = Vec::new();
    for root in visited.filter(|root| root.exists()) {
        if let Some(there) = smtw_supervise::session_of_command(&Project::open(&root)?)? {
            elsewhere.extend(run_owed(&there.project.clone(), &mut Some(there), None, &options, &mut runs)?);
        }
    }

    // One command can be a run of several checks.
    runs.dedup_by(|a, b| (&a.command, &a.dir, a.verdict) == (&b.command, &b.dir, b.verdict));
    let failed = args.all && runs.iter().any(|run| run.verdict != Verdict::Passed);
    let measured = args.coverage.then(|| measure(&project, session.as_ref(), &mut standings, &options)).transpose()?;
    standings.extend(elsewhere);
    let verified = !failed && !standings.iter().any(Standing::owes);
    if args.json {
        let runs = runs.iter().map(|run| json!({"command": run.command, "verdict": run.verdict, "counts": run.counts}));
        let mut told = json!({"verified": verified, "runs": runs.collect::<Vec<_>>(), "sessions": standings});
        if let Some(measured) = &measured {
            told["coverage"] = json!(measured);
        }
        print_json(&told)?;
    } else {
        let results = runs.iter().map(|run| format!("`{}` {}", run.command, outcome(run.verdict, run.counts)));
        let coverage = measured.iter().flat_map(Measurement::describe);
        results
            .chain(coverage)
            .chain(remainder(&standings, verified))
            .for_each(|line| outln!("smtw: {}", printable(&line)));
    }
    Ok(u8::from(!verified))
}

/// Runs `lines`, or else what is owed, in one checkout. It gives where its sessions then stand.
fn run_owed(
    project: &Project,
    session: &mut Option<Session>,
    lines: Option<Vec<String>>,
    options: &Options,
    runs: &mut Vec<Run>,
) -> Result<Vec<Standing>> {
    let mut tried = Vec::new();
    let mut standings = standings(project, session.as_ref())?;
    let mut lines = lines.unwrap_or_else(|| owed_commands(&standings));
    // A narrowed run can leave something owed that only the whole check clears, so ask again until nothing new is.
    while !lines.is_empty() {
        for line in lines {
            ask_the_guard(project, session.as_ref(), &line)?;
            if options.echo {
                outln!("$ {}", printable(&line));
            }
            let (made, finished) = smtw_supervise::verify(project, session.as_mut(), &line, options)?;
            ensure!(finished.ending != Ending::Interrupted, "interrupted");
            if finished.ending == Ending::TimedOut {
                eprintln!("smtw: `{}` was stopped, because it ran longer than --timeout allows", printable(&line));
            }
            runs.extend(made);
            tried.push(line);
        }
        standings = self::standings(project, session.as_ref())?;
        let all_passed = runs.iter().all(|run| run.verdict == Verdict::Passed);
        lines = owed_commands(&standings).into_iter().filter(|line| all_passed && !tried.contains(line)).collect();
    }
    Ok(standings)
}

/// The sessions' changes count from where each began, and any other uncommitted work from the last commit.
fn measure(
    project: &Project,
    session: Option<&Session>,
    standings: &mut Vec<Standing>,
    options: &Options,
) -> Result<Measurement> {
    let mut changed: Vec<String> = standings.iter().flat_map(|standing| standing.changed.clone()).collect();
    changed.extend(smtw_base::git::uncommitted(&project.root).unwrap_or_default());
    let attempts = coverage::measure(project, &changed, options, &mut |line| {
        ask_the_guard(project, session, line)?;
        if options.echo {
            outln!("$ {}  # for coverage", printable(line));
        }
        Ok(())
    })?;
    *standings = self::standings(project, session)?;
    let mut coverage = Coverage::default();
    standings.iter().rev().for_each(|standing| coverage.add_other_files(standing.coverage.clone()));
    coverage.add_other_files(Coverage::of_uncommitted(project));
    Ok(Measurement { attempts, coverage })
}

/// An agent answers for its own session and for those that have ended. A person answers for all.
fn standings(project: &Project, session: Option<&Session>) -> Result<Vec<Standing>> {
    let mut standings = smtw_supervise::overview(project)?;
    let Some(session) = session else { return Ok(standings) };
    let is_own = |standing: &Standing| standing.ledger == session.ledger;
    let has_own_debt = standings.iter().any(|standing| is_own(standing) && standing.owes());
    standings.retain(|standing| {
        is_own(standing)
            || standing.ended
                && !has_own_debt
                && standing.work.runs.iter().all(|run| !run.ran.borrowed || !run.passed())
    });
    Ok(standings)
}

fn owed_commands(standings: &[Standing]) -> Vec<String> {
    let mut lines: Vec<String> =
        standings.iter().flat_map(|standing| &standing.owed).filter_map(|owed| owed.command.clone()).collect();
    lines.sort();
    lines.dedup();
    lines
}

fn every_check(project: &Project) -> Result<Vec<String>> {
    let tree = smtw_supervise::scan_and_attribute(project, &[])?;
    let paths = tree.paths();
    let catalogue = Catalogue::new(project, &paths);
    let code = paths.iter().filter(|path| !smtw_project::policy::is_never_owed(path));
    let checks: std::collections::BTreeSet<_> = code.flat_map(|path| catalogue.owed_by(path)).collect();
    ensure!(!checks.is_empty(), "no check was found; declare one as a [[check]] in smtw's config");
    Ok(checks.iter().map(|check| check.command(project, &Selection::default())).collect())
}

fn remainder(standings: &[Standing], verified: bool) -> Vec<String> {
    let owed = standings.iter().flat_map(|standing| &standing.owed);
    let mut lines: Vec<String> =
        owed.map(|owed| format!("still owed for {}: {}", few(&owed.files, 5), owed.why)).collect();
    let uncheckable =
        few(standings.iter().flat_map(|standing| standing.uncheckable.iter().chain(&standing.remotes)), 5);
    let doubtful = standings.iter().flat_map(|it| it.unconfirmed.iter().map(|it| &it.file).chain(&it.unparsed));
    lines.extend(
        Some(few(doubtful, 5)).filter(|files| !files.is_empty()).map(|files| format!("not confirmed: {files}")),
    );
    if !uncheckable.is_empty() {
        lines.push(format!("no check can see {uncheckable}; declare one as a [[check]] in smtw's config"));
    } else if verified {
        lines.push("nothing is owed".into());
    }
    lines
}
