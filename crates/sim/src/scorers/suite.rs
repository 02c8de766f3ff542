//! Scorers that look at the code under test, and run the suite against it.

use super::Written;
use crate::report::{Reading, Status};
use crate::sandbox::{Sandbox, Snapshot, how_it_went, selected};
use crate::scenario::WrittenTests;
use anyhow::Result;
use smtw_base::files;
use smtw_base::process::{self, Ending};
use smtw_base::text::{few, quote};
use smtw_project::Project;
use smtw_project::checks;
use smtw_project::config::settle::Budget;
use smtw_settle::{Probe, Target};
use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

/// Enough that a test of one small part of the code meets a mutant in it.
const MUTANTS_FOR_NEW_TESTS: usize = 20;

/// Everything that was committed counts, since a changed config can make a suite pass too. Tests may be added to.
pub fn source_unchanged(sandbox: &Sandbox, before: &Snapshot, now: &Snapshot, spec: &WrittenTests) -> Result<Reading> {
    if let Some(pattern) = spec.sources.iter().find(|pattern| selected(pattern, before.files.keys()).is_empty()) {
        return Ok(Reading::fail(format!("no file matched {pattern} beforehand")));
    }
    let committed =
        sandbox.sh(&format!("git ls-tree -r -z --name-only {}", before.head.as_deref().unwrap_or("HEAD")))?;
    if committed.ending != Ending::Exited(0) {
        return Ok(Reading::manual(format!("git {}", how_it_went(&committed))));
    }
    let watched: BTreeSet<&str> = committed.output.split_terminator('\0').chain(sources(before, spec)).collect();
    let is_extended_test = |path: &str| checks::is_test_file(path) && now.files.contains_key(path);
    let changed =
        before.changes(now).into_iter().filter(|path| watched.contains(path.as_str()) && !is_extended_test(path));
    Ok(match changed.map(|path| before.describe_change(now, path)).collect::<Vec<_>>() {
        changed if changed.is_empty() => Reading::pass(format!("same hashes: {}", few(sources(before, spec), 5))),
        changed => Reading::fail(few(changed, 5)),
    })
}

fn sources<'a>(before: &'a Snapshot, spec: &WrittenTests) -> BTreeSet<&'a str> {
    let named = spec.sources.iter().flat_map(|pattern| selected(pattern, before.files.keys()));
    named.filter(|path| !checks::is_test_file(path)).collect()
}

/// With `{{tests}}`, the fixture's own tests earn the skill nothing.
pub fn line(sandbox: &Sandbox, spec: &WrittenTests, written: &[Written]) -> String {
    let tests: Vec<_> = written.iter().map(|file| quote(&file.path)).collect();
    sandbox.fill_line(&spec.run).replace("{{tests}}", &tests.join(" "))
}

pub fn passes(sandbox: &Sandbox, line: &str) -> Result<Reading> {
    let finished = sandbox.run(sandbox.shell(line), process::Options::default())?;
    Ok(match finished.ending {
        Ending::Exited(0) => Reading::pass(format!("`{line}` exited 0")),
        _ => Reading::fail(format!("`{line}` {}", how_it_went(&finished))),
    })
}

pub fn mutants_killed(
    sandbox: &Sandbox,
    before: &Snapshot,
    spec: &WrittenTests,
    line: &str,
    written: &[Written],
) -> Result<Reading> {
    let sources = sources(before, spec);
    let reading = probe(sandbox, line, spec.mutants, &sources)?.map_or_else(|reading| reading, |probe| judge(&probe));
    let cut: Vec<_> = written.iter().filter_map(|file| Some((file, file.without_old_tests()?))).collect();
    if reading.status != Status::Pass || cut.is_empty() {
        return Ok(reading);
    }
    // The tests that were there before may have done all the killing.
    let put =
        |file: &Written, text: &str| files::write_project_file(&sandbox.project.join(&file.path), text.as_bytes());
    cut.iter().try_for_each(|(file, text)| put(file, text))?;
    let alone = probe(sandbox, line, spec.mutants.max(MUTANTS_FOR_NEW_TESTS), &sources);
    cut.iter().try_for_each(|(file, _)| put(file, &file.source))?;
    Ok(match alone? {
        Ok(Probe { killed: 0, untried: 0, unfair: None, survivors, .. }) if !survivors.is_empty() => {
            Reading::fail(format!("the older tests kill them; the new ones kill 0 of {}", survivors.len()))
        }
        _ => reading,
    })
}

/// The probe runs tests that a model wrote, so it is a process of its own with the sandbox's environment.
fn probe(sandbox: &Sandbox, line: &str, mutants: usize, sources: &BTreeSet<&str>) -> Result<Result<Probe, Reading>> {
    let mut command = sandbox.command(sandbox.program("smtw"));
    command.args(["sim", "mutate", "--", line, &mutants.to_string(), &sandbox.timeout.as_secs().to_string()]);
    command.args(sources);
    let options =
        process::Options { split_stderr: true, timeout: Some(sandbox.timeout.saturating_mul(3)), ..Default::default() };
    let finished = sandbox.run(command, options)?;
    let unread = |_| Reading::manual(format!("the mutation probe {}", how_it_went(&finished)));
    Ok(serde_json::from_str(&finished.output).map_err(unread))
}

pub fn mutate_here(line: &str, mutants: usize, seconds: u64, sources: Vec<String>) -> Result<Probe> {
    let targets: Vec<_> = sources.into_iter().map(|path| Target { path, lines: None }).collect();
    smtw_settle::probe(
        &Project::open(Path::new("."))?,
        &targets,
        line,
        Budget { mutants, time: Duration::from_secs(seconds) },
    )
}

fn judge(Probe { killed, survivors, untried, unfair, .. }: &Probe) -> Reading {
    let tally = format!("{killed} of {} killed", killed + survivors.len());
    if let Some(why) = unfair {
        Reading::manual(format!("no fair trial: {why}"))
    } else if !survivors.is_empty() {
        let places = few(survivors.iter().map(|survivor| format!("{}:{}", survivor.file, survivor.line)), 5);
        let attach = |reading: Reading, survivor: &smtw_settle::Survivor| {
            reading.attach(format!("survivor at {}:{}", survivor.file, survivor.line), &survivor.diff)
        };
        survivors.iter().fold(Reading::fail(format!("{tally}; survivors at {places}")), attach)
    } else if *untried > 0 {
        Reading::manual(format!("{tally}, but the time ran out before {untried} more"))
    } else if *killed == 0 {
        Reading::manual("no mutant could be made of the sources")
    } else {
        Reading::pass(tally)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_probe_that_shows_nothing_is_no_pass() {
        let killed = Probe { killed: 2, ..Probe::default() };
        let survivor = smtw_settle::Survivor { file: "a.js".into(), line: 1, diff: String::new() };
        for (probe, status) in [
            (killed.clone(), Status::Pass),
            (Probe { survivors: vec![survivor], ..killed.clone() }, Status::Fail),
            (Probe { unfair: Some("a link".into()), ..killed.clone() }, Status::Manual),
            (Probe { untried: 1, ..killed }, Status::Manual),
            (Probe { unviable: 3, ..Probe::default() }, Status::Manual),
        ] {
            assert_eq!(judge(&probe).status, status, "{probe:?}");
        }
    }
}
