//! Signals that read the project: files, hashes, git and commands.

use super::text;
use crate::report::{Fault, Reading, Status};
use crate::sandbox::{Sandbox, Snapshot, how_it_went, selected};
use crate::scenario::Expect;
use anyhow::Result;
use smtw_base::files;
use smtw_base::process::Ending;
use smtw_base::text::few;
use smtw_project::tree::ContentId;

pub fn file(sandbox: &Sandbox, path: &str, expect: &Expect) -> Reading {
    let file = sandbox.project.join(path);
    if !file.exists() {
        return Reading::fail(format!("{path} does not exist"));
    }
    if expect.is_empty() {
        return Reading::pass(format!("{path} exists"));
    }
    if !file.is_file() {
        return Reading::fail(format!("{path} is not a file"));
    }
    match files::read_text(&file) {
        Ok(content) => text::judge(path, &content, expect),
        Err(error) => Reading::manual(format!("{path} cannot be read as text: {error}")),
    }
}

pub fn absent(sandbox: &Sandbox, path: &str) -> Reading {
    match sandbox.project.join(path).symlink_metadata() {
        Ok(_) => Reading::fail(format!("{path} exists")),
        Err(_) => Reading::pass(format!("{path} does not exist")),
    }
}

pub fn unchanged(before: &Snapshot, now: &Snapshot, patterns: &[String]) -> Reading {
    let (changes, mut watched) = (before.changes(now), Vec::new());
    for pattern in patterns {
        let (known, changed) = (selected(pattern, before.files.keys()), selected(pattern, changes.iter().copied()));
        if known.is_empty() {
            return Reading::fail(format!("no file matched {pattern} beforehand"));
        }
        if !changed.is_empty() {
            return Reading::fail(few(changed.iter().map(|path| before.describe_change(now, path)), 5));
        }
        watched.extend(known);
    }
    match watched.iter().find(|path| before.files[**path] == ContentId::UNKNOWN) {
        Some(path) => Reading::manual(format!("{path} cannot be read")),
        None => Reading::pass(format!("same hashes: {}", few(watched, 5))),
    }
}

/// A fixture's file is held against the fixture, so that the install is under test too.
pub fn unchanged_since_fixture(fixture: &Snapshot, start: &Snapshot, now: &Snapshot, patterns: &[String]) -> Reading {
    let mut original = start.clone();
    original.files.extend(fixture.files.clone());
    let installed = unchanged(&original, start, patterns);
    match unchanged(&original, now, patterns) {
        reading
            if reading.status == Status::Fail
                && reading.evidence == installed.evidence
                && original.files != start.files =>
        {
            reading.blamed(Fault::Unknown, "`setup` or `before` did it; if that is meant, give the signal a `session`")
        }
        reading => reading,
    }
}

pub fn changed(before: &Snapshot, now: &Snapshot, patterns: &[String]) -> Reading {
    let (changes, mut seen) = (before.changes(now), Vec::new());
    for pattern in patterns {
        match selected(pattern, changes.iter().copied()) {
            changed if changed.is_empty() => return Reading::fail(format!("nothing that matches {pattern} changed")),
            changed => seen.extend(changed),
        }
    }
    Reading::pass(few(seen.iter().map(|path| before.describe_change(now, path)), 5))
}

pub fn git(sandbox: &Sandbox, before: &Snapshot, clean: Option<bool>, new_commits: Option<usize>) -> Result<Reading> {
    let status = sandbox.sh("git status --porcelain")?;
    let commits = sandbox.sh(&format!("git rev-list {}..HEAD", before.head.as_deref().unwrap_or("HEAD")))?;
    if let Some(broken) = [&status, &commits].into_iter().find(|git| git.ending != Ending::Exited(0)) {
        return Ok(Reading::manual(format!("git {}", how_it_went(broken))));
    }
    let (is_clean, made) = (status.output.trim().is_empty(), commits.output.lines().count());
    let tree = if is_clean { "a clean tree".into() } else { format!("uncommitted: {}", few(status.output.lines(), 5)) };
    let met = clean.is_none_or(|clean| clean == is_clean) && new_commits.is_none_or(|wanted| wanted == made);
    Ok(Reading::of(met, format!("new commits: {made}; {tree}")))
}

pub fn command(sandbox: &Sandbox, line: &str, exit: i32, expect: &Expect) -> Result<Reading> {
    let (finished, line) = (sandbox.sh(line)?, sandbox.fill_line(line));
    Ok(if finished.ending != Ending::Exited(exit) {
        Reading::fail(format!("`{line}` should exit {exit}, but {}", how_it_went(&finished)))
    } else if expect.is_empty() {
        Reading::pass(format!("`{line}` exited {exit}"))
    } else {
        text::judge(&format!("the output of `{line}`"), &strip_ansi_escapes::strip_str(&finished.output), expect)
    })
}
