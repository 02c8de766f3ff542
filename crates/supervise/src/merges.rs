//! Noticing that the session has joined two lines of its own work, which no run has seen together.

use super::activity::LAST_STEP;
use super::activity::Line;
use super::{Session, place, scan_and_attribute};
use anyhow::Result;
use smtw_base::clock::{Micros, SECOND};
use smtw_base::{git, paths};
use smtw_project::ledger::{Author, FileHistory, Ledger, OpenCall, Record};
use smtw_project::tree::ContentId;
use smtw_project::{policy, state};
use smtw_syntax::programs::Git;
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

/// For a finished line that committed or moved to other commits.
pub fn observe(session: &mut Session, line: &Line, open: &OpenCall) -> Result<()> {
    let root = session.project.root.clone();
    let steps: Vec<(usize, Git)> =
        line.steps().iter().enumerate().filter_map(|(index, step)| Some((index, Git::of(step)?))).collect();
    if steps.iter().any(|(_, git)| git.subcommand == "commit") {
        tell_main_checkout(session)?;
    }
    let joins = |(_, git): &&(usize, Git)| one_of!(git.subcommand.as_str() => merge pull rebase "cherry-pick");
    let Some(&(last, _)) = steps.iter().rfind(joins) else { return Ok(()) };
    let work = session.work()?;
    let written = |file: &FileHistory| -> Vec<ContentId> {
        let own = file.versions.iter().filter(|version| version.by.is_owed() || version.by == Author::Formatter);
        if file.owed().next().is_some() { own.map(|version| version.id).collect() } else { Vec::new() }
    };
    let own: HashSet<ContentId> = work.files.values().flat_map(written).chain(work.committed_elsewhere).collect();
    if own.is_empty() {
        return Ok(());
    }

    let mut pairs = merge_commits_since(&root, open.call.from);
    pairs.extend(steps.iter().filter(joins).flat_map(|(_, git)| joined_without_a_merge_commit(git)));
    let own_since = |base: &str, tip: &str| -> BTreeSet<(String, ContentId)> {
        let changed = contents(&root, &["diff", &format!("{base}...{tip}")]).into_iter();
        changed.filter(|(path, content)| own.contains(content) && !policy::is_never_owed(path)).collect()
    };
    let mut merged = BTreeSet::new();
    for (ours, theirs) in &pairs {
        let (incoming, here) = (own_since(ours, theirs), own_since(theirs, ours));
        if !incoming.is_empty() && !here.is_subset(&incoming) {
            merged.extend(incoming.into_iter().chain(here).map(|(path, _)| path));
        }
    }
    if !merged.is_empty() {
        scan_and_attribute(&session.project, &[&session.ledger])?;
        let as_it_is = |path: String| (ContentId::of_file(&paths::on_disk(&root, &path)), path);
        let files = merged.into_iter().map(as_it_is).map(|(content, path)| (path, content)).collect();
        session.record(Record::Merged { files, when: open.opened + (last as Micros).min(LAST_STEP) });
    }
    Ok(())
}

/// A worktree takes its ledger along when it is removed, so the main checkout is told what was committed there.
fn tell_main_checkout(session: &Session) -> Result<()> {
    let Some(main) = place::main_checkout(&session.project.root) else { return Ok(()) };
    let ledger = Ledger::of(&state::folder(&main)?, &session.who.host, &session.who.session);
    if ledger.path().exists() {
        let committed = contents(&session.project.root, &["diff-tree", "-r", "--no-commit-id", "HEAD"]);
        let contents = committed.into_iter().map(|(_, content)| content).collect();
        ledger.append(&session.who.agent, [Record::CommittedElsewhere { contents }])?;
    }
    Ok(())
}

/// The paths that a diff changes, with their new content. Deleted files are left out.
fn contents(root: &Path, diff: &[&str]) -> Vec<(String, ContentId)> {
    let format = ["--raw", "-z", "--no-abbrev", "--no-renames", "--relative", "--"];
    let rows = git::list(root, diff.iter().chain(&format)).unwrap_or_default();
    let read = |row: &[String]| Some((row.get(1)?.clone(), row[0].split(' ').nth(3)?.parse::<ContentId>().ok()?));
    rows.chunks(2).filter_map(read).filter(|(_, content)| content.exists()).collect()
}

/// The first parent with each of the others.
fn merge_commits_since(root: &Path, time: Micros) -> Vec<(String, String)> {
    let since = format!("--max-age={}", time / SECOND - 1);
    let listed = git::text(root, ["rev-list", "--merges", "--first-parent", "--parents", &since, "HEAD", "--"]);
    let pairs = |line: &str| -> Vec<(String, String)> {
        let parents: Vec<&str> = line.split(' ').skip(1).collect();
        parents.iter().skip(1).map(|&other| (parents[0].into(), other.into())).collect()
    };
    listed.unwrap_or_default().lines().flat_map(pairs).collect()
}

/// The two commits whose work a rebase, a squash or a cherry-pick brings together.
fn joined_without_a_merge_commit(git: &Git) -> Vec<(String, String)> {
    let ours = match git.subcommand.as_str() {
        "rebase" => "ORIG_HEAD",
        "merge" if git.options.has("--squash --no-commit") => "HEAD",
        "cherry-pick" => "HEAD",
        _ => return Vec::new(),
    };
    let named = git.options.operands.iter().filter_map(|word| word.known()?.rsplit("..").next());
    named.filter(|name| !name.starts_with('-')).map(|theirs| (ours.into(), theirs.into())).collect()
}
